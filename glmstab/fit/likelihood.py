"""Log likelihoods as R's `glm` has them: a dispersion is estimated by the deviance over the number of rows."""

import numpy as np
from scipy import special

from glmstab.arrays import Floats, Ints
from glmstab.fit.negbin import log_gamma_ratio
from glmstab.fit.problem import Problem


def minus_two_log_l(problem: Problem, replicate: Ints, deviance: Floats) -> Floats:
    """Minus twice the log likelihood, but for a constant of each replicate. It rises with the deviance."""
    if problem.family.discrete:
        return deviance
    deviance = np.maximum(deviance, problem.rounding[replicate] / 2 + 1e-300)
    if problem.family.name == "gaussian":
        return problem.size[replicate] * np.log(deviance)
    total = problem.total_weight[replicate]
    if problem.family.name == "inverse.gaussian":
        return total * np.log(deviance)
    shape = total / deviance
    # For a large shape the three terms cancel, and Stirling's series takes over.
    series = 0.5 * np.log(shape / (2 * np.pi)) - 1 / (12 * shape)
    return -2 * total * np.where(shape < 1e4, shape * np.log(shape) - special.gammaln(shape) - shape, series)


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
                value = minus_two_log_l(problem, np.array(0), deviance) + total + 2 * weights @ np.log(y)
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
