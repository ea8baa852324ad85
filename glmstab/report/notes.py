"""What a summary points out: only what the user should act on."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy import special

from glmstab.arrays import Bools
from glmstab.design import Design
from glmstab.engine import Run
from glmstab.learners import Fitted, remedy_for
from glmstab.procedure import Procedure
from glmstab.report.facts import NOT_ESTIMABLE, events, met_on
from glmstab.report.wording import abridged, counted, listed
from glmstab.summaries.pairs import strongest_stand_ins
from glmstab.summaries.tally import Tally

_FEW_CLUSTERS = 20
_FEW_EVENTS = 10  # per parameter
_FEW_ROWS = 5  # per parameter
_OVERDISPERSED, _OVERDISPERSED_P = 1.5, 0.01
_MANY = 0.05  # of the replicates


def on_fit(procedure: Procedure, design: Design, fitted: Fitted) -> Iterator[str]:
    yield from design.notes
    if design.family_inferred and design.looks_like_counts:
        yield f"{design.response_label} looks like a count, but was taken as gaussian. Consider `poisson` or `negbin`."
    if (lost := met_on(fitted, NOT_ESTIMABLE, design)).any():
        yield f"Not estimable, as the other terms leave it nothing to add: {_named(design, lost)}."
    if (judged := met_on(fitted, "judged by ratio", design)).any():
        yield f"Separation leaves no Wald test for {_named(design, judged)}, so likelihood ratios were used."
    if (aliased := met_on(fitted, "aliased", design) & ~lost).any():
        yield f"Aliased columns or empty cells, so degrees of freedom are by rank: {_named(design, aliased)}."
    if (separating := met_on(fitted, "separated", design)).any():
        yield f"Separation by {_named(design, separating)}: some coefficients are infinite. {_unseparate(design)}"
    if fitted.rank is not None:
        yield from _overdispersion(procedure, design, fitted)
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
    yield from on_fit(run.procedure, design, run.original)
    if "separated" in replicates.events and not met_on(run.original, "separated", design).any():
        separated = share @ (np.diff(replicates.events["separated"].indptr) > 0)
        if separated > _MANY:
            yield f"Separation in {separated:.0%} of replicates gives infinite coefficients. {_unseparate(design)}"


def on_tally(tally: Tally) -> Iterator[str]:
    if pair := strongest_stand_ins(tally):
        yield (
            f"{pair.first} and {pair.second} stand in for each other: together in {pair.together:.0%} of replicates, "
            f"against {pair.expected:.0%} if independent; one or both in {pair.either:.0%}. See `pairs()`."
        )


def _named(design: Design, terms: Bools) -> str:
    return listed([design.terms.labels[term] for term in np.flatnonzero(terms)])


def _unseparate(design: Design) -> str:
    firth = (design.family.name, design.family.link.name) == ("binomial", "logit")
    return "Consider `firth`." if firth else "Consider merging sparse levels."


def _failures(run: Run, failed: Bools, many: bool) -> str:
    reasons = Counter(run.replicates.failure[failed].tolist()).most_common()
    causes = listed([f"{abridged(reason, 120).rstrip('.')} ({count:,})" for reason, count in reasons], 3)
    said = f"{'Many replicates failed' if many else 'Failures'}: {causes}."
    if not run.scheme.simulates and (remedy := remedy_for(reasons[0][0], run.design)):
        said += f" {remedy}"
    return f"{said} See `failures()` and `replicate({run.replicates.numbers[failed.argmax()]})`."


def _overdispersion(procedure: Procedure, design: Design, fitted: Fitted) -> Iterator[str]:
    name, dispersion = design.family.name, fitted.dispersion
    # A response of 0 or 1 cannot be overdispersed. In split person-time, Pearson's statistic only reflects short rows.
    if not (design.y.max() > 1 if name == "poisson" else name == "binomial" and design.binomial_trials is not None):
        return
    if (
        dispersion is None
        or fitted.rank is None
        or (procedure.criterion and procedure.criterion.name in ("qaic", "cv"))
    ):
        return
    df = design.population @ (design.weights > 0) - fitted.rank
    if df > 0 and dispersion > _OVERDISPERSED and special.chdtrc(df, dispersion * df) < _OVERDISPERSED_P:
        remedy = "`negbin`, `quasipoisson` or `qaic`" if name == "poisson" else "`quasibinomial` or `qaic`"
        yield f"Overdispersion: Pearson's statistic is {dispersion:.3g} times its df. Consider {remedy}."


def _little_data(procedure: Procedure, design: Design) -> Iterator[str]:
    terms = design.terms
    parameters = int(terms.largest.sum()) - terms.intercept
    if design.family.discrete:
        hits, others = events(design)
        amount, noun, enough = min(hits, others), "event" if hits <= others else "non-event", _FEW_EVENTS
    else:
        amount, noun, enough = float(design.population @ (design.weights > 0)), "row", _FEW_ROWS
    if amount < enough * parameters and procedure.search.name != "lasso":
        yield (
            f"Only {counted(float(amount), noun)} for {counted(parameters, 'candidate parameter')}: "
            "expect overfitting. Consider fewer candidates, or `lasso`."
        )
