"""The data and the model, as an author would describe them."""

from collections.abc import Iterator, Mapping

from glmstab.design import Design
from glmstab.design.imputation.plan import ByChainedEquations
from glmstab.engine import Run
from glmstab.language import deparse
from glmstab.language.syntax import Call, walk
from glmstab.report import facts
from glmstab.report.wording import abridged, counted, joined

_MOST_TERMS, _MOST_CAUSES = 40, 8
_CURVES = {
    "rcs": "a restricted cubic spline with the number or the places of its knots",
    "ns": "a natural cubic spline",
    "bs": "a B-spline",
    "lsp": "a linear spline",
}


def sentences(run: Run) -> Iterator[str]:
    if subset := run.procedure.subset:
        left_out = counted(run.design.outside, "row") if run.design.outside else "none"
        yield f"Only rows with {abridged(deparse(subset), 200)} were eligible, which left out {left_out}."
    yield from _data(run.design, run.procedure.cluster)
    yield from _model(run)
    yield from _learned(run.design)


def _data(design: Design, cluster: str | None) -> Iterator[str]:
    said = counted(units := design.population.sum(), "observation")
    said += f" (tabulated in {counted(design.n, 'row')})" * bool(units != design.n)
    if design.cluster_labels is not None:
        said += f" in {counted(len(design.cluster_labels), 'cluster')} defined by {cluster}"
    if events := design.kind.events(design.y, design.units):
        said += f", with {counted(events[0], 'event')}"
    after = f", after excluding {counted(design.dropped, 'row')} ({_by_cause(design.dropped_by)})"
    yield f"We analysed {said}{after * bool(design.dropped)}."


def _by_cause(counts: Mapping[str, int]) -> str:
    ordered = sorted(counts, key=counts.__getitem__, reverse=True)
    return joined([f"{cause} in {counts[cause]:,}" for cause in ordered], _MOST_CAUSES)


def _model(run: Run) -> Iterator[str]:
    procedure, design, labels = run.procedure, run.design, run.design.terms.labels
    outcome = design.response_label + (f" (with {design.event} as the event)" if design.event is not None else "")
    outcome += f" (ordered as {abridged(' < '.join(design.kind.levels), 80)})" * bool(design.kind.levels)
    model = design.kind.model_name + ", fitted by Firth's penalised likelihood" * procedure.firth
    model = model if run.original.has_coefficients else "a learner of our own"
    weights = f", with observations weighted by {procedure.weights}" * bool(procedure.weights)
    yield f"We modelled {outcome} by {model}{weights}."
    noun = "candidate term" if procedure.selects else "term"
    if labels:
        subject = f"{noun} was" if len(labels) == 1 else f"{len(labels):,} {noun}s were"
        yield f"The {subject} {joined(labels, _MOST_TERMS)}."
    calls = (part for each in design.recipe.variables.values() for part in walk(each.node) if isinstance(part, Call))
    if curves := [name for name in dict.fromkeys(call.function for call in calls) if name in _CURVES]:
        yield f"There, {joined([f'{name} stands for {_CURVES[name]}' for name in curves])}."
    if procedure.split:
        yield "Each column of a factor, a curve or an interaction counted as a term of its own."
    if fixed := list(map(deparse, design.recipe.in_every_model)):
        yield f"Every model included {joined(fixed)}."
    if run.original.has_coefficients and not (design.terms.intercept or design.kind.absorbs_intercept):
        yield "The models had no intercept."


def _learned(design: Design) -> Iterator[str]:
    if design.preparation is not None:
        yield f"The predictors were first preprocessed by {facts.prepared(design.preparation)}."
    if not design.imputed:
        return
    missing, imputation = f"Missing values ({_by_cause(design.imputed)})", design.recipe.imputation
    if imputation is None:
        yield f"{missing} were replaced by the median, or for a categorical predictor by the most common value."
        return
    if isinstance(imputation, ByChainedEquations):
        yield (
            f"{missing} were imputed {design.datasets} times by chained equations with predictive mean matching "
            f"({counted(imputation.sweeps, 'iteration')}), from the outcome and all candidate predictors."
        )
    else:
        yield f"{missing} had been imputed {design.datasets} times beforehand, which was not repeated in the resamples."
    yield (
        "Whenever a model predicted or was scored, a missing predictor instead took its expected value given the "
        "other predictors, without the outcome."
    )
