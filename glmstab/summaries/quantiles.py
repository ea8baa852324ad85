"""Percentiles over replicates."""

from collections.abc import Sequence

import numpy as np

from glmstab.arrays import SHARE_ROUNDING, Floats


def quantiles(values: Floats, probability: Floats, levels: Sequence[float]) -> Floats:
    """(levels, k) quantiles of each column of (B, k) `values`. NaN and a probability of 0 are left out; Inf counts.

    Equally likely replicates are a sample, and get R's default rule. Others are a distribution, which is inverted.
    """
    if not (counted := probability > 0).all():
        values, probability = values[counted], probability[counted]
    if not len(values):
        return np.full((len(levels), values.shape[1]), np.nan)
    known, columns = (~np.isnan(values)).sum(axis=0), np.arange(values.shape[1])
    if (probability != probability[0]).any():
        order = np.argsort(values, axis=0)
        mass = np.cumsum(probability[order], axis=0)
        ranks = [(mass < level * mass[known - 1, columns] * (1 - SHARE_ROUNDING)).sum(axis=0) for level in levels]
        return values[order[ranks, columns], columns]
    ordered = np.sort(values.T, axis=1)
    place = np.multiply.outer(levels, np.maximum(known - 1, 0)).round(9)
    below, above = ordered[columns, np.floor(place).astype(int)], ordered[columns, np.ceil(place).astype(int)]
    with np.errstate(invalid="ignore"):
        return np.where(below == above, below, (1 - place % 1) * below + place % 1 * above)
