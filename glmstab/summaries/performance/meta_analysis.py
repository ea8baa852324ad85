"""A random-effects summary of centres' scores."""

from typing import Any

import numpy as np
from scipy import special

from glmstab.arrays import Floats
from glmstab.metrics import Metric


def random_effects(metric: Metric, scores: Floats, errors: Floats, level: float) -> dict[str, float]:
    """The mean with Hartung and Knapp's limits, and the interval in which a new centre's own score should lie.

    A score between 0 and 1 is pooled as a logit, and a positive one as a logarithm. A centre whose score or error is
    undefined there is left out, and `centres` counts the others.
    """
    scales: dict[tuple[float, float], tuple[Any, Any, Any]] = {
        (0, 1): (special.logit, special.expit, scores * (1 - scores)),
        (0, np.inf): (np.log, np.exp, scores),
    }
    to, back, slope = scales.get(metric.limits, (np.positive, np.positive, 1))
    values, variances = to(scores), (errors / slope) ** 2
    usable = np.isfinite(values + variances) & (variances > 0)
    values, variances, count = values[usable], variances[usable], int(usable.sum())
    if count < 2:
        return {"centres": count}
    between = _by_restricted_likelihood(values, variances)
    weights = 1 / (variances + between)
    mean = weights @ values / weights.sum()
    # It is not let fall below the usual variance, as it can by chance when there are few centres.
    variance = max(1, weights @ (values - mean) ** 2 / (count - 1)) / weights.sum()
    reach = special.stdtrit([count - 1, count - 2], (1 + level) / 2) * np.sqrt([variance, variance + between])
    figures = back(mean + np.array([0, -reach[0], reach[0], -reach[1], reach[1]])).clip(*metric.limits)
    names = "corrected", "lower", "upper", "prediction_lower", "prediction_upper"
    return dict(zip(names, figures.tolist(), strict=True)) | {"tau": float(np.sqrt(between)), "centres": count}


def _by_restricted_likelihood(values: Floats, variances: Floats) -> float:
    """The variance between centres."""
    from scipy import optimize  # which is slow to import

    def deviance(between: float) -> float:
        weights = 1 / (variances + between)
        residuals = values - weights @ values / weights.sum()
        return float(np.log(weights.sum()) - np.log(weights).sum() + weights @ residuals**2)

    # The likelihood can have several maxima, so a grid finds the right one first.
    grid = np.append(0, np.geomspace(1e-4 * variances.min(), 4 * np.ptp(values) ** 2 + variances.min(), 80))
    best = int(np.argmin([deviance(each) for each in grid]))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    found = optimize.minimize_scalar(deviance, bounds=bounds, method="bounded", options={"xatol": 1e-9 * bounds[1]})
    return 0.0 if deviance(0) <= found.fun else float(found.x)
