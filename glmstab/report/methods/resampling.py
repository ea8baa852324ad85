"""The resampling and the validation, as an author would describe them."""

from collections.abc import Iterator

from glmstab.engine import Run
from glmstab.procedure import Auto
from glmstab.report import facts
from glmstab.report.wording import joined
from glmstab.summaries.performance import performance
from glmstab.summaries.performance.overview import by_estimator, guard_sentences
from glmstab.summaries.performance.pooling import pool_size
from glmstab.summaries.performance.study import study_of

_METRICS = {
    "auc": "the area under the ROC curve",
    "c": "the concordance index",
    "brier": "the Brier score",
    "log_loss": "the logarithmic loss",
    "rps": "the ranked probability score",
    "misclassification": "the misclassification rate",
    "mse": "the mean squared error",
    "mae": "the mean absolute error",
    "deviance": "the mean deviance",
    "oe": "the ratio of observed to expected outcomes",
    "citl": "calibration in the large",
    "slope": "the calibration slope",
    "ici": "the integrated calibration index",
}
_AT_THE_HORIZON = ("auc", "brier", "oe", "ici")
_FAILURES = {
    "count": "counted as selecting no term",
    "drop": "left out, so that the results are conditional on success",
    "null": "replaced by the null model where that could be fitted",
    "full": "replaced by the full model where that could be fitted",
}


def sentences(run: Run) -> Iterator[str]:
    p, design, replicates = run.procedure, run.design, run.replicates
    aims = ["the stability of the selection"] * p.selects + ["internal validity"] * bool(run.metrics)
    learned = design.learns or design.recipe.offset_learned or design.recipe.response.learned
    steps = "every step above" + ", including all that was estimated from the data to prepare the predictors," * learned
    if design.datasets > 1 and p.imputed:
        steps = "every step above but the multiple imputation"
    strata = f", with strata defined by {p.strata}" * bool(p.strata)
    seed = f"random seed {p.seed}" + (f" in R's generator, with its {p.rng.sample} sampler" if p.rng else "")
    purpose = f"To assess {joined(aims)}, we" if aims else "We"
    yield f"{purpose} repeated {steps} on {len(replicates):,} {run.scheme.description}{strata} ({seed})."
    if replicates.partial:
        yield "The run was interrupted at that number."
    elif isinstance(p.B, Auto):
        yield f"That number gave every inclusion frequency a Monte Carlo error of at most {p.B.se:g}."
    if (failed := replicates.failure != "").any():
        times = facts.how_often(failed, replicates.probability)
        verb = "was" if times == "1" else "were"
        yield f"The procedure failed in {times} of them, which {verb} {_FAILURES[p.failures]}."
    else:
        yield "The procedure failed in none of them."
    if p.selects:
        yield "A term's inclusion frequency is the share of the resamples in which it was selected."
    if p.probes:
        copies = "a permuted copy" if p.probes == 1 else f"{p.probes} permuted copies"
        yield f"For comparison with noise, a second pass on the same resamples added {copies} of each candidate."
    if run.metrics:
        yield from _validation(run)


def _validation(run: Run) -> Iterator[str]:
    table, kind = performance(run), run.design.kind
    names = {name: _METRICS.get(name, name) for name in table.index} | {"r2": f"r2 ({kind.r2_is})"}
    yield f"We measured performance by {joined([names[name] for name in table.index])}."
    if kind.horizon is not None and (timed := [names[name] for name in table.index if name in _AT_THE_HORIZON]):
        yield f"We took {joined(timed)} at time {kind.horizon:g}, allowing for censoring."
    test = "fresh responses simulated at the same design" if run.scheme.simulates else "the original data"
    pooled = ", pooled over the folds" * (run.scheme.out_of_bag and pool_size(study_of(run)) > 1)
    wording = {
        "optimism": "We corrected {} for optimism, estimated as the mean difference between the performance of each "
        f"resample's model on that resample and on {test}.",
        "oob": f"We estimated {{}} out-of-bag, on the observations that each resample left out{pooled}.",
        ".632+": "We estimated {} by the .632+ bootstrap of Efron and Tibshirani.",
    }
    estimators = by_estimator(table)
    for method, own in estimators.items():
        yield wording[method].format("each measure" if len(estimators) == 1 else joined([names[name] for name in own]))
    yield from guard_sentences(table.rename(index=_METRICS))
    yield "Confidence limits were t intervals from the spread of the resampled estimates, widened for residual bias."
