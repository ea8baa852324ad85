"""Means and percentiles over replicates, which need not be equally likely."""

import numpy as np

from glmstab.arrays import Floats
from glmstab.summaries.quantiles import quantiles


def weighted_mean(values: Floats, weights: Floats) -> Floats:
    """Down the columns of (B, k) `values`, leaving out NaN. `weights` is (B, 1) or (B, k)."""
    known = ~np.isnan(values) & (weights > 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(known, values * weights, 0).sum(axis=0) / (known * weights).sum(axis=0)


def central(values: Floats, probability: Floats, level: float) -> Floats:
    """(2, k) the ends of the central `level` of each column of (B, k) `values`, leaving out NaN."""
    return quantiles(values, probability, [(1 - level) / 2, (1 + level) / 2])
