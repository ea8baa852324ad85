"""Log likelihoods as R's `glm` has them: a dispersion is estimated by the deviance over the number of rows."""

import numpy as np
from scipy import special

from glmstab.arrays import Floats, Ints
from glmstab.fit.negbin import log_gamma_ratio
from glmstab.fit.problem import Problem

_SERIES_FROM = 1e4


def minus_two_log_l(problem: Problem, replicate: Ints, deviance: Floats) -> Floats:
    """Minus twice the log likelihood, but for a constant of each replicate. It rises with the deviance.

    A prior weight divides a row's variance and is no sample size, so the weights are rescaled to average 1.
    """
    if problem.family.discrete:
        return deviance
    deviance, rows = np.maximum(deviance, problem.rounding[replicate] / 2 + 1e-300), problem.size[replicate]
    if problem.family.name != "gamma":
        return rows * np.log(deviance)
    return rows * _gamma_shape_part(problem.total_weight[replicate] / deviance)


def _gamma_shape_part(shape: Floats) -> Floats:
    """What a gamma's shape adds to a row's -2 log L. For a large one its terms cancel: Stirling's series takes over."""
    series = 0.5 * np.log(shape / (2 * np.pi)) - 1 / (12 * shape)
    return -2 * np.where(shape < _SERIES_FROM, shape * np.log(shape) - special.gammaln(shape) - shape, series)


def other_parameters(problem: Problem) -> int:
    """How many parameters a model has besides its coefficients."""
    return int(problem.family.estimates_dispersion or problem.has_auxiliary)


def aic(problem: Problem, mu: Floats, rank: int, theta: float, trials: Floats | None) -> float:
    """The AIC of one model of a problem with one replicate, from its (n,) means; NaN for a quasi family."""
    family = problem.family
    if family.quasi:
        return np.nan
    used = problem.weights[0] > 0
    y, mu, weights = problem.y.reshape(-1)[used], mu[used], problem.weights[0, used]
    counts, prior, total = problem.counts[0, used], problem.prior[used], problem.total_weight[0]
    deviance = weights @ family.unit_deviance(y, mu, theta)
    with np.errstate(divide="ignore"):
        match family.name:
            case "gaussian":
                value = counts.sum() * (np.log(2 * np.pi * deviance / counts.sum()) + 1) - counts @ np.log(prior)
            case "inverse.gaussian":
                value = total * (np.log(2 * np.pi * deviance / total) + 1) + 3 * weights @ np.log(y)
            case "gamma":
                value = total * (_gamma_shape_part(total / deviance) + 1) + 2 * weights @ np.log(y)
            case "binomial":
                # Without `cbind`, R takes the prior weights for numbers of trials, and rounds them.
                size = trials[used] if trials is not None and (trials > 1).any() else prior
                hits, misses = np.round(size * y), np.round(size) - np.round(size * y)
                ways = -special.betaln(hits + 1, misses + 1) - np.log1p(hits + misses)
                value = -2 * (weights / size) @ (ways + special.xlogy(hits, mu) + special.xlog1py(misses, -mu))
            case _:
                each = special.xlogy(y, mu) - special.gammaln(y + 1)
                if np.isfinite(theta):
                    each += log_gamma_ratio(y, np.array([theta])) - (y + theta) * np.log1p(mu / theta)
                value = -2 * weights @ (each if np.isfinite(theta) else each - mu)
    return float(value) + 2 * (rank + other_parameters(problem))
