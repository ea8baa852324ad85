"""Means, percentiles and spreads over replicates, which need not be equally likely."""

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.summaries.quantiles import quantiles

_MAD_TO_SD = 1.4826  # for a normal distribution
_WILD = 5  # such standard deviations from the median
_EQUAL = 1e-11  # a relative difference that is rounding


def weighted_mean(values: Floats, weights: Floats) -> Floats:
    """Down the columns of (B, k) `values`, leaving out NaN. `weights` is (B, 1) or (B, k)."""
    known = ~np.isnan(values) & (weights > 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(known, values * weights, 0).sum(axis=0) / (known * weights).sum(axis=0)


def central(values: Floats, probability: Floats, level: float) -> Floats:
    """(2, k) the ends of the central `level` of each column of (B, k) `values`, leaving out NaN."""
    return quantiles(values, probability, [(1 - level) / 2, (1 + level) / 2])


def median_and_mad(values: Floats, probability: Floats) -> tuple[Floats, Floats]:
    """Of each column. The median absolute deviation is scaled to estimate a standard deviation.

    In it, equal values count once. Or else the replicates that select nothing, which all score alike, could shrink it
    until every other replicate looked wild.
    """
    (median,) = quantiles(values, probability, [0.5])
    deviations = np.where(_repeats(values), np.nan, np.abs(values - median))
    return median, _MAD_TO_SD * quantiles(deviations, probability, [0.5])[0]


def _repeats(values: Floats) -> Bools:
    """In each column, all but one of each set of equal values."""
    order, repeats = values.argsort(axis=0, kind="stable"), np.zeros(values.shape, bool)
    rising = np.take_along_axis(values, order, axis=0)
    with np.errstate(invalid="ignore"):
        np.put_along_axis(repeats, order[1:], np.diff(rising, axis=0) <= _EQUAL * np.abs(rising[:-1]), axis=0)
    return repeats & np.isfinite(values)


def winsorised(values: Floats, median: Floats, mad: Floats) -> Floats:
    """With wild values pulled in. Where all are equal there is no scale by which to call any wild."""
    reach = np.where(mad > 0, _WILD * mad, np.inf)
    return np.clip(values, median - reach, median + reach)


def standard_deviation(values: Floats, probability: Floats) -> Floats:
    weights, count = probability[:, None], (~np.isnan(values)).sum(axis=0)
    squares = weighted_mean((values - weighted_mean(values, weights)) ** 2, weights)
    return np.sqrt(squares * np.where(count > 1, count / (count - 1), np.nan))
