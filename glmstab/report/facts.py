"""The lines at the head of a summary: what was analysed, and how."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import sparse

from glmstab.arrays import Bools, Floats
from glmstab.design import Design
from glmstab.design.prepare import Preparation
from glmstab.engine import Run
from glmstab.language import deparse
from glmstab.learners import Fitted, search_space
from glmstab.learners.outcomes import TERM_EVENTS
from glmstab.procedure import Procedure, selection_clauses
from glmstab.report.wording import abridged, counted, listed
from glmstab.summaries.forms import powers_of
from glmstab.summaries.labels import model_label

NOT_ESTIMABLE = "not estimable"

_MOST_TERMS = 25
_CASES = {
    "separated": "separation",
    "judged by ratio": "Wald tests replaced by likelihood ratios under separation",
    "out of range": "impossible means brought into range",
    "aliased": "aliased columns",
    "absent level": "an absent level",
    "tied": "a tie",
    NOT_ESTIMABLE: "a term not estimable",
}
_FAILURES = {
    "count": "and stay{s} in every denominator",
    "drop": "and {are} left out: figures are conditional on success",
    "null": "and fall{s} back to the null model",
    "full": "and fall{s} back to the full model",
}


def data(design: Design) -> str:
    rows = counted(design.n, "row")
    if (units := design.population.sum()) != design.n:
        rows += f" for {counted(units, 'unit')}"
    if design.cluster_labels is not None:
        rows += f" in {counted(len(design.cluster_labels), 'cluster')}"
    if design.strata_labels is not None:
        rows += f", {len(design.strata_labels):,} {'stratum' if len(design.strata_labels) == 1 else 'strata'}"
    if events := design.kind.events(design.y, design.units):
        rows += f", {counted(events[0], 'event')}"
    parts = [rows]
    if design.outside:
        parts.append(f"{counted(design.outside, 'row')} outside the subset")
    if design.dropped:
        parts.append(f"{counted(design.dropped, 'row')} dropped ({_by_cause(design.dropped_by)})")
    if design.imputed:
        parts.append(
            f"{counted(sum(design.imputed.values()), 'value')} imputed ({_by_cause(design.imputed, _MOST_TERMS)})"
        )
    if design.datasets > 1 and design.recipe.imputation is not None:
        how = (
            "by chained equations in each resample"
            if design.recipe.imputation.repeated
            else "that were imputed elsewhere, so the imputation was not repeated"
        )
        parts.append(f"{design.datasets} data sets {how}")
    if design.ids:
        parts.append(f"the dot leaves out {listed(design.ids)}, as {'an id' if len(design.ids) == 1 else 'ids'}")
    return "; ".join(parts)


def _by_cause(counts: Mapping[str, int], most: int = 4) -> str:
    ordered = sorted(counts, key=counts.__getitem__, reverse=True)
    return ordered[0] if len(ordered) == 1 else listed([f"{cause}: {counts[cause]:,}" for cause in ordered], most)


def family(procedure: Procedure, design: Design, fitted: Fitted) -> str:
    said = f"{design.kind.name}{' (inferred)' * design.family_inferred}"
    if fitted.has_coefficients:
        said += f", {design.kind.description}" + ", Firth's penalty" * procedure.firth
    if design.kind.levels:
        said += f"; {abridged(' < '.join(design.kind.levels), 80)}"
    return said if design.event is None else f"{said}; the event is {design.event}"


def rule(procedure: Procedure, design: Design, fitted: Fitted) -> str:
    clauses = [] if design.preparation is None else [f"{prepared(design.preparation)} learned first"]
    if not fitted.has_coefficients:
        return "; ".join([*clauses, f"a learner of your own, given {counted(len(design.terms.labels), 'term')}"])
    clauses += [abridged(clause, 200) for clause in selection_clauses(procedure, len(design.terms.labels))]
    if all(len(variables) == 1 for variables in design.terms.variables):
        clauses = [clause for clause in clauses if not clause.startswith("interactions ")]
    if design.terms.lines and procedure.searching.selects:
        clauses.append("a curve needs its straight line")
    if procedure.searching.enumerates and (models := search_space(procedure, design)):
        clauses.append(f"the search covers {counted(models, 'model')}")
    return "; ".join(clauses)


def prepared(preparation: Preparation) -> str:
    return f"{preparation.description} on {listed(preparation.inputs, 10) or 'no predictor'}"


def formula(design: Design, selected: Bools, most: int = _MOST_TERMS) -> str:
    terms = model_label(design.terms.labels, np.flatnonzero(selected), most)
    if not (design.terms.intercept or design.kind.absorbs_intercept):
        terms = f"{terms} - 1" if selected.any() else "0"
    return " + ".join([f"{design.response_label} ~ {terms}", *map(deparse, design.recipe.in_every_model)])


def powers(design: Design, fitted: Fitted) -> str:
    """Of the selected fractional polynomials."""
    if not design.terms.flexible:
        return ""
    found = list(powers_of(design, fitted.fits).items())
    chosen = (found[each.term] for each in design.terms.flexible)
    return "; ".join(f"{name}: {', '.join(f'{power:g}' for power in own)}" for name, own in chosen if own)


def resampling(run: Run) -> str:
    replicates = run.replicates
    said = f"{len(replicates):,} {run.scheme.description}{' (partial run)' * replicates.partial}"
    failed = replicates.failure != ""
    if not failed.any():
        return f"{said}; 0 failed"
    one = np.count_nonzero(failed) == 1
    fate = _FAILURES[run.procedure.failures].format(s="s" if one else "", are="is" if one else "are")
    said += f"; {how_often(failed, replicates.probability)} failed {fate}"
    if run.procedure.failures in ("null", "full") and (lost := ~replicates.usable).any():
        said += f", but for {how_often(lost, replicates.probability)} where that fails too, which are counted"
    return said


def how_often(met: Bools, probability: Floats) -> str:
    """A count of replicates, and their probability where the count would mislead."""
    count = f"{np.count_nonzero(met):,}"
    equal = (probability == probability[0]).all()
    return count if equal else f"{count} (probability {probability @ met / probability.sum():.3g})"


def hard_cases(run: Run) -> Iterator[str]:
    """Each kind that any replicate met, with the terms that met it most."""
    replicates, labels = run.replicates, run.design.terms.labels
    for kind, met in replicates.events.items():
        if met.nnz:
            times = how_often(np.diff(met.indptr) > 0, replicates.probability)
            yield f"{_CASES.get(kind, kind)} in {times}" + (
                f" ({_commonest(met, labels)})" if kind in TERM_EVENTS else ""
            )


def _commonest(met: sparse.csr_array, labels: tuple[str, ...]) -> str:
    terms, counts = np.unique(met.indices, return_counts=True)
    if len(terms) == 1:
        return labels[terms[0]]
    return listed([f"{labels[terms[each]]} {counts[each]:,}" for each in np.argsort(-counts, kind="stable")], 3)


def met_on(fitted: Fitted, kind: str, design: Design) -> Bools:
    """(T,) the terms that met a hard case in one fit."""
    return fitted.fits.events.get(kind, np.zeros((1, len(design.terms.labels)), bool))[0]
