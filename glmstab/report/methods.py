"""A run in one paragraph, for the methods section of a paper."""

from importlib.metadata import PackageNotFoundError, version

from glmstab.engine import Run
from glmstab.language import deparse
from glmstab.report import facts
from glmstab.report.wording import abridged, listed
from glmstab.summaries.performance import describe_validation

_MOST_TERMS = 40


def methods(run: Run) -> str:
    procedure, design, labels = run.procedure, run.design, run.design.terms.labels
    cluster = f", with clusters defined by {procedure.cluster}" if procedure.cluster else ""
    strata = f", with strata defined by {procedure.strata}" if procedure.strata else ""
    weights = f", with prior weights {procedure.weights}" if procedure.weights else ""
    offsets = f" The largest model was {abridged(deparse(procedure.formula))}." if design.recipe.in_every_model else ""
    terms = "candidate term was" if len(labels) == 1 else f"{len(labels):,} candidate terms were"
    resamples = f"{len(run.replicates):,} {run.scheme.description}{cluster}{strata}"
    sentences = [
        f"The data were {facts.data(design, in_prose=True)}.",
        f"The response, {design.response_label}, was modelled as {_family(run)}{weights}.{offsets}",
        f"The {terms} {listed(labels, _MOST_TERMS)}." * bool(labels),
        _prepared(run),
        "Missing predictors were filled with their median, or mode, within each resample." * bool(design.imputed),
        f"The selection rule was: {facts.rule(procedure, design, run.original)}.",
        f"The whole procedure was repeated on {resamples}, {_seed(run)}.",
        "The run was interrupted at that number." * run.replicates.partial,
        _failures(run),
        describe_validation(run),
        f"Computations used {_software()}.",
    ]
    return " ".join(filter(None, sentences))


def _family(run: Run) -> str:
    family, event = run.design.kind, run.design.event
    said = family.name + (f" (event: {event})" if event is not None else "")
    if not run.original.has_coefficients:
        return said
    return f"{said} with {family.in_prose}" + ", by Firth's penalised likelihood" * run.procedure.firth


def _prepared(run: Run) -> str:
    step = run.design.preparation
    return "" if step is None else f"A preprocessing step, {facts.prepared(step)}, was learned within each resample."


def _seed(run: Run) -> str:
    rng = run.procedure.rng
    return f"from seed {run.procedure.seed}" + (f" in R's generator ({rng.sample} sampler)" if rng else "")


def _failures(run: Run) -> str:
    failed = run.replicates.failure != ""
    if not failed.any():
        return "No replicate failed."
    fate = {
        "count": "were kept in the denominator of every frequency",
        "drop": "were left out, so that results are conditional on success",
    }.get(run.procedure.failures, f"fell back to the {run.procedure.failures} model where it could be fitted")
    return f"Of the replicates, {facts.how_often(failed, run.replicates.probability)} failed; failures {fate}."


def _software() -> str:
    try:
        return f"glmstab {version('glmstab')}"
    except PackageNotFoundError:
        return "glmstab (from source)"
