"""What a summary points out: only what the user should act on."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from glmstab.arrays import Bools
from glmstab.design import Design
from glmstab.engine import Run
from glmstab.learners import Fitted, remedy_for
from glmstab.metrics import Metric
from glmstab.models.base import FitFacts
from glmstab.procedure import Procedure
from glmstab.report.facts import NOT_ESTIMABLE, met_on
from glmstab.report.wording import abridged, counted, listed
from glmstab.summaries.pairs import strongest_stand_ins
from glmstab.summaries.tally import Tally

_FEW_CLUSTERS = 20
_FEW_EVENTS = 10  # per parameter
_FEW_ROWS = 5  # per parameter
_TOO_FEW_FOR_D1 = 5
_MUCH_MISSING = 0.2  # of a column
_MANY = 0.05  # of the replicates


def on_fit(procedure: Procedure, design: Design, fitted: Fitted, metrics: tuple[Metric, ...] = ()) -> Iterator[str]:
    yield from design.notes
    if (lost := met_on(fitted, NOT_ESTIMABLE, design)).any():
        yield f"Not estimable, as the other terms leave it nothing to add: {_named(design, lost)}."
    if (judged := met_on(fitted, "judged by ratio", design)).any():
        yield f"Separation leaves no Wald test for {_named(design, judged)}, so likelihood ratios were used."
    if (aliased := met_on(fitted, "aliased", design) & ~lost).any():
        yield f"Aliased columns or empty cells, so degrees of freedom are by rank: {_named(design, aliased)}."
    if (separating := met_on(fitted, "separated", design)).any():
        advice = design.kind.against_separation
        yield f"Separation by {_named(design, separating)}: some coefficients are infinite. {advice}"
    if design.datasets == _TOO_FEW_FOR_D1 and procedure.test in ("wald", "robust"):
        yield (
            "With five imputations, the pooled Wald test of one coefficient has 4 degrees of freedom, as in mice's "
            "`D1`, and so little power. Use more imputations."
        )
    by_criterion = procedure.criterion is not None and procedure.levels is None
    gaps = [name for name, count in design.imputed.items() if count > _MUCH_MISSING * design.n]
    if design.datasets > 1 and by_criterion and gaps:
        yield (
            f"Many values are imputed in {listed(gaps)}. The criterion takes them as known, and so favours those "
            "terms. Pooled tests, as with `alpha=0.157`, allow for them."
        )
    yield from design.kind.notes(_facts(procedure, design, fitted, metrics))
    if fitted.has_coefficients:
        yield from _little_data(procedure, design)


def on_run(run: Run) -> Iterator[str]:
    replicates, design = run.replicates, run.design
    share = replicates.probability / replicates.probability.sum()
    if replicates.partial:
        yield f"Partial run: interrupted after {counted(len(replicates), 'replicate')}. `extend` continues it."
    if (failed := replicates.failure != "").any():
        yield _failures(run, failed, share @ failed > _MANY)
    if design.cluster_labels is not None and len(design.cluster_labels) < _FEW_CLUSTERS:
        clusters = counted(len(design.cluster_labels), "cluster")
        yield f"Only {clusters}, so the frequencies could be quite different in another study."
    yield from on_fit(run.procedure, design, run.original, run.metrics)
    if "separated" in replicates.events and not met_on(run.original, "separated", design).any():
        separated = share @ (np.diff(replicates.events["separated"].indptr) > 0)
        if separated > _MANY:
            advice = design.kind.against_separation
            yield f"Separation in {separated:.0%} of replicates gives infinite coefficients. {advice}"


def on_tally(tally: Tally) -> Iterator[str]:
    if pair := strongest_stand_ins(tally):
        yield (
            f"{pair.first} and {pair.second} stand in for each other: together in {pair.together:.0%} of replicates, "
            f"against {pair.expected:.0%} if independent; one or both in {pair.either:.0%}. See `pairs()`."
        )


def _named(design: Design, terms: Bools) -> str:
    return listed([design.terms.labels[term] for term in np.flatnonzero(terms)])


def _failures(run: Run, failed: Bools, many: bool) -> str:
    reasons = Counter(run.replicates.failure[failed].tolist()).most_common()
    causes = listed([f"{abridged(reason, 120).rstrip('.')} ({count:,})" for reason, count in reasons], 3)
    said = f"{'Many replicates failed' if many else 'Failures'}: {causes}."
    if not run.scheme.simulates and (remedy := remedy_for(reasons[0][0], run.design)):
        said += f" {remedy}"
    return f"{said} See `failures()` and `replicate({run.replicates.numbers[failed.argmax()]})`."


def _facts(procedure: Procedure, design: Design, fitted: Fitted, metrics: tuple[Metric, ...]) -> FitFacts:
    allowed_for = procedure.criterion is not None and procedure.criterion.name in ("qaic", "cv")
    return FitFacts(
        fitted.fits.predictions,
        design.family_inferred,
        design.response_label,
        grouped=design.binomial_trials is not None,
        clustered=design.clusters is not None,
        dispersion=None if allowed_for else fitted.dispersion,
        residual_df=float(design.population @ (design.weights > 0)) - (fitted.rank or 0),
        users_metrics=() if fitted.has_coefficients else tuple(metric.name for metric in metrics),
    )


def _little_data(procedure: Procedure, design: Design) -> Iterator[str]:
    terms = design.terms
    parameters = (
        int(terms.largest.sum()) - terms.intercept + sum(max(2 * each.degree - 1, 0) for each in terms.flexible)
    )
    if events := design.kind.events(design.y, design.units):
        hits, others = events
        amount, noun, enough = min(hits, others), "event" if hits <= others else "non-event", _FEW_EVENTS
    else:
        amount, noun, enough = float(design.population @ (design.weights > 0)), "row", _FEW_ROWS
    if amount < enough * parameters and not (procedure.searching.penalised or procedure.shrink):
        yield (
            f"Only {counted(float(amount), noun)} for {counted(parameters, 'candidate parameter')}: "
            f"expect overfitting. Consider fewer candidates{', or `lasso`' * ('lasso' in design.kind.supports)}."
        )
