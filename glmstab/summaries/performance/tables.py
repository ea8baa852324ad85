"""The performance table, each replicate's scores, and paired differences between runs."""

import numpy as np
import pandas as pd

from glmstab.engine import Run
from glmstab.errors import GlmstabError
from glmstab.summaries.arguments import choice, number, whole
from glmstab.summaries.performance.averages import weighted_mean
from glmstab.summaries.performance.estimators import METHODS, Corrections, check_method, corrections, estimate
from glmstab.summaries.performance.intervals import INTERVALS, check_interval, shifted, two_stage
from glmstab.summaries.performance.study import Study, study_of

TWO_STAGE_SIZE = 200
_MOST_IN_A_STAGE = 10_000


def performance(
    run: Run,
    method: str = "optimism",
    interval: str | None = None,
    level: float = 0.95,
    outer: int | None = None,
    inner: int | None = None,
) -> pd.DataFrame:
    study = _scored_study(run)
    choice("method", method, METHODS)
    check_method(study, method)
    number("level", level, 0, 1)
    if interval is not None:
        choice("interval", interval, INTERVALS)
        check_interval(study, interval)
    stages = _stage_size("outer", outer, interval), _stage_size("inner", inner, interval)

    result = study.remember(estimate, method)
    if method == "optimism":
        columns = study.remember(_optimism_columns) | {"n": result.n}
    else:
        columns = {"apparent": study.apparent, "corrected": result.corrected, "n": result.n}
    if interval == "shifted":
        with np.errstate(invalid="ignore"):
            columns["lower"], columns["upper"] = shifted(study, result.corrected, level)
    elif interval == "two-stage":
        limits, n_outer = two_stage(study, result.corrected, level, method, *stages)
        columns |= {"lower": limits[0], "upper": limits[1], "n_outer": n_outer}
    table = pd.DataFrame(columns, _metric_index(study))
    table.attrs["method"] = "oob" if run.scheme.out_of_bag else method
    return table


def scores(run: Run) -> pd.DataFrame:
    study = _scored_study(run)
    index = pd.MultiIndex.from_product([pd.Index(run.replicates.numbers, name="replicate"), _metric_index(study)])
    return pd.DataFrame({"training": study.scores.training.ravel(), "test": study.scores.test.ravel()}, index)


def paired_differences(run: Run, reference: Run) -> pd.DataFrame:
    """Corrected performance less the reference's, over the replicates in which both are defined."""
    study, other = _scored_study(run), _scored_study(reference)
    mine, theirs = study.remember(corrections), other.remember(corrections)
    place = _metric_index(other).get_indexer(_metric_index(study))
    # A deviance has its family's scale, and a negative binomial one also that of its own model's theta.
    families = {run.design.family.distribution, reference.design.family.distribution}
    if run is not reference and (len(families) > 1 or families == {"negbin"}):
        place[_metric_index(study).isin(["deviance", "r2"])] = -1
    with np.errstate(invalid="ignore"):
        gaps = mine.values - np.where(place >= 0, theirs.values[:, place], np.nan)
        paired = Corrections(gaps, mine.weights, mine.weights * ~np.isnan(gaps))
        columns = {
            "difference": weighted_mean(gaps, paired.weights),
            "difference_mc_se": paired.mean_error(study),
            "n_paired": np.count_nonzero(paired.defined, axis=0),
        }
    return pd.DataFrame(columns, _metric_index(study))


def _optimism_columns(study: Study) -> dict[str, np.ndarray]:
    each = study.remember(corrections)
    training, test = (weighted_mean(values, each.defined) for values in (study.scores.training, study.scores.test))
    return {
        "apparent": study.apparent,
        "training": training,
        "test": test,
        "optimism": study.signs * (test - training) + 0.0,  # never minus zero
        "corrected": study.remember(estimate, "optimism").corrected,
        "mc_se": each.mean_error(study),
    }


def _scored_study(run: Run) -> Study:
    if not run.metrics:
        raise GlmstabError(
            "This run scored no metrics.", run.procedure.span_of("metrics"), "Run it again without `metrics=none`."
        )
    return study_of(run)


def _metric_index(study: Study) -> pd.Index:
    return pd.Index([metric.name for metric in study.metrics], name="metric")


def _stage_size(name: str, given: int | None, interval: str | None) -> int:
    if given is None:
        return TWO_STAGE_SIZE
    if interval != "two-stage":
        raise GlmstabError(f"{name}= sizes a two-stage interval.", fix='Add interval="two-stage".')
    return int(number(name, whole(name, given, 2), 1, _MOST_IN_A_STAGE))
