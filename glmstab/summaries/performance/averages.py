"""Means, percentiles and spreads over replicates, which need not be equally likely."""

import numpy as np

from glmstab.arrays import Floats
from glmstab.summaries.quantiles import quantiles

_MAD_TO_SD = 1.4826  # for a normal distribution
_WILD = 5  # such standard deviations from the median


def weighted_mean(values: Floats, weights: Floats) -> Floats:
    """Down the columns of (B, k) `values`, leaving out NaN. `weights` is (B, 1) or (B, k)."""
    known = ~np.isnan(values) & (weights > 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(known, values * weights, 0).sum(axis=0) / (known * weights).sum(axis=0)


def central(values: Floats, probability: Floats, level: float) -> Floats:
    """(2, k) the ends of the central `level` of each column of (B, k) `values`, leaving out NaN."""
    return quantiles(values, probability, [(1 - level) / 2, (1 + level) / 2])


def median_and_mad(values: Floats, probability: Floats) -> tuple[Floats, Floats]:
    """Of each column. The median absolute deviation is scaled to estimate a standard deviation."""
    (median,) = quantiles(values, probability, [0.5])
    return median, _MAD_TO_SD * quantiles(np.abs(values - median), probability, [0.5])[0]


def winsorised(values: Floats, median: Floats, mad: Floats) -> Floats:
    """With wild values pulled in. Where most are equal there is no scale by which to call any wild."""
    reach = np.where(mad > 0, _WILD * mad, np.inf)
    return np.clip(values, median - reach, median + reach)


def standard_deviation(values: Floats, probability: Floats) -> Floats:
    weights, count = probability[:, None], (~np.isnan(values)).sum(axis=0)
    squares = weighted_mean((values - weighted_mean(values, weights)) ** 2, weights)
    return np.sqrt(squares * np.where(count > 1, count / (count - 1), np.nan))
