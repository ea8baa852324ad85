"""Confidence intervals for the selected model's performance on new data."""

from dataclasses import replace

import numpy as np
from scipy import special

from glmstab.arrays import Floats, Ints
from glmstab.errors import GlmstabError
from glmstab.metrics import Metric
from glmstab.summaries.performance.averages import central, weighted_mean
from glmstab.summaries.performance.estimators import Estimate
from glmstab.summaries.performance.nesting import outer_estimates
from glmstab.summaries.performance.study import Study

INTERVALS = ("shifted", "two-stage")

# These were chosen on half of the designs of `benchmarks/simulation.py`, and are checked on the other half.
_INFLATION = 1.3  # of the spread: a sample that flatters a model also tends to understate how much scores vary
_INFLATION_WITHOUT_OUTLIERS = 1.15  # less so where no response can be an outlier
_DOUBT, _DOUBT_OF_A_SLOPE = 0.25, 0.9  # the share of the optimism that may be left uncorrected
# The share of it by which a score on left-out rows may be too gloomy, as those fits had fewer rows.
_LEARNING, _LEARNING_OF_A_SLOPE = 0.3, 0.6
_MOST_OPTIMISM = 3  # in spreads, beyond which neither share grows
_UNLIKE = 0.3  # the share of all the optimism that is in doubt, on either side, where most replicates separate
_NEAREST = 2  # in spreads: nearer to a limit than this, a log scale would make an interval absurdly long


def default_interval(study: Study, found: Estimate, level: float) -> Floats:
    """(2, metrics) Student's t times the spread of the replicates' estimates, more on the side where bias may lie."""
    found = replace(found, spread=np.maximum(found.spread, study.least_spread()))
    t = special.stdtrit(degrees_of_freedom(study, found), (1 + level) / 2)
    spread = np.hypot(inflation(study) * found.spread, _doubt_under_separation(study, found))
    good, bad = t * np.hypot(spread, doubts(study, found))
    losses = study.signs > 0
    steps = np.array([-np.where(losses, good, bad), np.where(losses, bad, good)])
    limits = np.transpose(
        [
            _within(metric, *each)
            for metric, *each in zip(study.metrics, found.corrected, found.spread, steps.T, strict=True)
        ]
    )
    # Some models really are catastrophic on new data, so what a median set aside still counts on the bad side.
    low, high = central(found.extremes, study.replicates.probability, level)
    lower = np.where(losses, limits[0], np.fmin(limits[0], low))
    upper = np.where(losses, np.fmax(limits[1], high), limits[1])
    return np.where(np.isnan(found.corrected), np.nan, [lower, upper])


def inflation(study: Study) -> Floats:
    tame = np.array([not (study.kind.has_outliers or metric.ranks) for metric in study.metrics])
    return np.where(tame, _INFLATION_WITHOUT_OUTLIERS, _INFLATION)


def doubts(study: Study, found: Estimate) -> Floats:
    """(2, metrics) how far the estimate may be too gloomy, and how far it may still flatter."""
    optimism = np.nan_to_num(np.minimum(np.abs(found.corrected - study.apparent), _MOST_OPTIMISM * found.spread))
    slopes = np.array([metric.ranks and metric.calibrates for metric in study.metrics])
    left_out = np.array([not method.startswith("optimism") for method in found.method])
    gloom = np.where(slopes, _LEARNING_OF_A_SLOPE, _LEARNING) * left_out
    return np.array([gloom, np.where(slopes, _DOUBT_OF_A_SLOPE, _DOUBT)]) * optimism


def _doubt_under_separation(study: Study, found: Estimate) -> Floats:
    """Separated fits are alike in being perfect, so their spread hides how much the original's overfit could vary."""
    mostly = np.average(study.separated, weights=study.replicates.probability) > 0.5
    return _UNLIKE * mostly * np.nan_to_num(np.abs(found.corrected - study.apparent), posinf=0)


def degrees_of_freedom(study: Study, found: Estimate) -> Floats:
    """One less than Kish's effective number of clusters or rows, or than the replicates behind the spread."""
    units = study.job.scheme.units
    sizes = np.bincount(units.cell_of_row, study.population) / np.maximum(units.stock, 1)
    effective = (units.stock @ sizes) ** 2 / (units.stock @ sizes**2)
    draws = np.inf if study.job.scheme.out_of_bag else found.n
    return np.maximum(np.minimum(effective, draws) - 1, np.ones(len(found.n)))


def _within(metric: Metric, centre: float, spread: float, steps: Floats) -> Floats:
    """The centre plus each step. Scores vary less near a limit, so steps are taken in the log of the distance to it."""
    low, high = metric.limits
    limit, away = (high, -1) if np.isfinite(high) and not metric.is_loss else (low, 1)
    if not spread > 0 or np.isinf(limit):
        return centre + steps
    distance, outwards = max(away * (centre - limit), 0), away * steps
    scale = max(distance, _NEAREST * spread)
    ends = centre + away * np.where(outwards > 0, scale, distance) * np.expm1(outwards / scale)
    return np.clip(ends, min(low, centre), max(high, centre))


def check_interval(study: Study, interval: str) -> None:
    scheme = study.job.scheme
    if scheme.out_of_bag or (interval == "two-stage" and not scheme.nests):
        raise GlmstabError(
            f'interval="{interval}" is not defined for {scheme.description}.',
            fix="Use the ordinary bootstrap of rows or clusters.",
        )


def shifted(study: Study, corrected: Floats, level: float) -> Floats:
    """(2, metrics) the percentiles of the training scores, moved as the apparent score was (Noma and others, 2021)."""
    scores, probability = study.scores, study.replicates.probability
    spread = scores.training - study.apparent
    if study.job.scheme.simulates:  # training scores centre on the simulating model's, which is not the apparent one
        spread = scores.training - weighted_mean(scores.training, probability[:, None])
    # A model is calibrated on its training rows by construction, so there the uncertainty is all in the optimism.
    gaps = scores.test - scores.training
    gaps = gaps - weighted_mean(gaps, probability[:, None])
    calibrates = [metric.calibrates for metric in study.metrics]
    return corrected + central(np.where(calibrates, gaps, spread), probability, level)


def two_stage(study: Study, corrected: Floats, level: float, *settings: str | int | None) -> tuple[Floats, Ints]:
    """(2, metrics) the percentiles of the corrected scores of an outer bootstrap, and how many were defined."""
    estimates, truths = study.remember(outer_estimates, *settings)
    # A corrected slope hardly varies, but the true one does. An outer model's true score is that on the original data.
    values = np.where([metric.calibrates for metric in study.metrics], corrected + truths - estimates, estimates)
    return central(values, np.ones(len(values)), level), (~np.isnan(values)).sum(axis=0)
