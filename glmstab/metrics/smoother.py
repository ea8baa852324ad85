"""The smooth curve of responses against predictions."""

import numpy as np

from glmstab.arrays import TINY, Floats
from glmstab.metrics.scored import Calibration, Scored

_SPAN = 2 / 3
_BLOCK = 8192  # rows weighed at a time, which bounds the memory
_NO_SPREAD, _WHOLE = 1e-3, 1e-7  # R's: of the range of x, and of a number of rows
_EQUAL, _ROUNDING = 1e-9, 1e-12  # relative: between predictions, and in a sum of weights
_ICI_POINTS = 50


def smooth(curve: Calibration, at: Floats) -> Floats:
    """(b, points) the smoothed response at some predicted values, (points,) or (b, points)."""
    order = np.argsort(curve.predicted, axis=1)
    columns = (np.take_along_axis(np.broadcast_to(values, order.shape), order, axis=1) for values in curve)
    points = np.broadcast_to(at, (len(order), at.shape[-1]))
    return np.array([lowess(*row) for row in zip(*columns, points, strict=True)])


def calibration_index(scored: Scored) -> Floats:
    """Austin and Steyerberg's (2019) ICI: the mean distance between the predictions and their smoothed responses."""
    (curve,) = scored.calibrations().values()
    seen = np.where(curve.weights > 0, curve.predicted, np.nan)
    grids = np.linspace(np.fmin.reduce(seen, axis=1), np.fmax.reduce(seen, axis=1), _ICI_POINTS, axis=1)
    curves = smooth(curve, grids)
    # A point whose neighbours all lie at the very edge of its window has no value, and is bridged.
    smoothed = [
        np.interp(mean, grid[known], values[known]) if known.any() else mean * np.nan
        for mean, grid, values, known in zip(curve.predicted, grids, curves, ~np.isnan(curves), strict=True)
    ]
    return scored.average(np.abs(np.array(smoothed) - curve.predicted))


def lowess(x: Floats, y: Floats, weights: Floats, at: Floats) -> Floats:
    """R's `lowess(x, y, iter = 0)` at given points, for ascending `x` whose rows are repeated by their `weights`.

    It is NaN outside the range of x.
    """
    kept = weights > 0
    x, y, weights = x[kept], y[kept], weights[kept]
    if not len(x):
        return np.full(len(at), np.nan)
    width = x[-1] - x[0]
    slack = _EQUAL * max(abs(x[0]), abs(x[-1]))
    radius = np.maximum(_radii(x, weights, at), slack + TINY)
    centre = x[len(x) // 2]
    x, at = x - centre, at - centre
    terms = np.empty((5, len(x)))
    terms[0], terms[1], terms[3] = weights, weights * x, weights * y
    terms[2], terms[4] = terms[1] * x, terms[1] * y
    sums = sum(
        terms[:, first : first + _BLOCK] @ _tricube(x[first : first + _BLOCK], at, radius).T
        for first in range(0, len(x), _BLOCK)
    )
    mean_x, mean_square, mean_y, mean_product = np.asarray(sums)[1:] / np.asarray(sums)[0]
    variance = mean_square - mean_x**2
    # As in R, a neighbourhood with next to no spread gives a mean and not a line.
    slope = np.where(variance > (_NO_SPREAD * width) ** 2 + slack**2, (mean_product - mean_x * mean_y) / variance, 0)
    return np.where((at >= x[0] - slack) & (at <= x[-1] + slack), mean_y + slope * (at - mean_x), np.nan)


def _radii(x: Floats, weights: Floats, at: Floats) -> Floats:
    """How far from each point one must go to take in the span's share of the weight."""
    running = weights.cumsum()
    needed = _SPAN * running[-1]
    if (weights == np.rint(weights)).all():
        needed = max(np.floor(needed + _WHOLE), 1)
    last = running.searchsorted(running - weights + needed * (1 - _ROUNDING))
    right = x[last[last < len(x)]]
    left = x[: len(right)]
    after = np.minimum((left + right).searchsorted(2 * at), len(right) - 1)
    before = np.maximum(after - 1, 0)
    return np.minimum(*(np.maximum(at - left[window], right[window] - at) for window in (before, after)))


def _tricube(x: Floats, at: Floats, radius: Floats) -> Floats:
    """(points, rows) the kernel's weights."""
    # As a matrix product, (x - at) / radius takes a fraction of the time that it takes by broadcasting.
    distance = (np.array([np.ones(len(at)), -at]) / radius).T @ np.array([x, np.ones(len(x))])
    np.minimum(np.abs(distance, out=distance), 1, out=distance)
    kernel = distance * distance
    kernel *= distance
    np.subtract(1, kernel, out=distance)
    np.multiply(distance, distance, out=kernel)
    kernel *= distance
    return kernel
