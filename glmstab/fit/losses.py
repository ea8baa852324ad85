"""A family's deviance and its first two derivatives in the linear predictor, on a tile of rows.

Each function may overwrite `eta`. Derivatives are those of half the deviance, the first with its sign turned.
"""

from typing import NamedTuple

import numpy as np

from glmstab.arrays import Floats
from glmstab.families import Family
from glmstab.families.links import LARGEST_EXPONENT

# Separated rows keep a trace of curvature, so that a Hessian never loses rank.
_LEAST_VARIANCE = 1e-14
_EDGE = np.finfo(float).eps


class Derivatives(NamedTuple):
    deviance: Floats  # (m,)
    residual: Floats  # (m, rows)
    curvature: Floats | None  # (m, rows)


def squares(y: Floats, weights: Floats, eta: Floats, curved: bool) -> Derivatives:
    gap = np.subtract(y, eta, out=eta)
    residual = gap * weights
    return Derivatives(np.vecdot(residual, gap), residual, weights if curved else None)


def logit(y: Floats, weights: Floats, eta: Floats, curved: bool) -> Derivatives:
    """The deviance lacks the saturated model's part, which does not depend on `eta`."""
    deviance = np.zeros(len(eta))
    if eta.max() > LARGEST_EXPONENT:
        deviance += 2 * np.vecdot(weights * (1 - y), np.maximum(eta - LARGEST_EXPONENT, 0))
        eta.clip(None, LARGEST_EXPONENT, out=eta)
    odds = np.exp(eta)
    total = odds + 1
    eta *= y
    deviance -= 2 * np.vecdot(weights, eta)
    deviance += 2 * np.vecdot(weights, np.log(total, out=eta))
    mu = np.divide(odds, total, out=odds)
    residual = np.subtract(y, mu, out=eta)
    residual *= weights
    if not curved:
        return Derivatives(deviance, residual, None)
    mu /= total
    mu += _LEAST_VARIANCE
    mu *= weights
    return Derivatives(deviance, residual, mu)


def poisson(y: Floats, weights: Floats, eta: Floats, curved: bool) -> Derivatives:
    eta.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT, out=eta)
    mu = np.exp(eta)
    residual = y - mu
    eta -= np.log(np.maximum(y, 1e-300))
    eta *= y
    eta += residual
    residual *= weights
    return Derivatives(-2 * np.vecdot(weights, eta), residual, (mu + _LEAST_VARIANCE) * weights if curved else None)


def means(family: Family, weights: Floats, eta: Floats) -> tuple[Floats, Floats]:
    """The mean, NaN where the family cannot have it, and its slope. Rows of weight 0 get harmless values."""
    eta = np.where(weights > 0, eta, family.link.linear(np.array(0.5)))
    mu, slope = family.link.mean(eta), family.link.slope(eta)
    if family.distribution == "binomial":
        return np.where(mu <= 1, mu.clip(1e-300, 1 - _EDGE), np.nan), slope
    if family.distribution == "gaussian":
        return mu, slope
    return np.where(eta > 0 if family.link.name == "sqrt" else mu > 0, mu, np.nan), slope


def general(family: Family, y: Floats, weights: Floats, eta: Floats, theta: Floats | float = np.inf) -> Derivatives:
    """Any family and link. The curvature is Fisher's information."""
    mu, slope = means(family, weights, eta)
    gain = slope / family.variance(mu, theta)
    curvature = gain * slope
    if family.discrete:
        curvature += _LEAST_VARIANCE
    deviance = np.vecdot(weights, family.unit_deviance(y, mu, theta))
    return Derivatives(deviance, weights * gain * (y - mu), weights * curvature)


def mean_and_variance(family: Family, eta: Floats) -> tuple[Floats, Floats]:
    """For `logit` and `poisson`, with the variance that their curvature has."""
    mu = np.exp(eta.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT, out=eta), out=eta)
    if family.distribution == "poisson":
        return mu, mu + _LEAST_VARIANCE
    variance = mu + 1
    mu /= variance
    np.divide(mu, variance, out=variance)
    variance += _LEAST_VARIANCE
    return mu, variance


def negentropy(family: Family, mu: Floats) -> Floats:
    """The convex conjugate of the loss of `logit` or `poisson`, at means strictly inside their range."""
    own = np.log(mu)
    own *= mu
    if family.distribution == "poisson":
        own -= mu
    else:
        rest = 1 - mu
        own += np.multiply(rest, np.log(rest), out=rest)
    return own


def inside(family: Family, mu: Floats) -> Floats:
    return mu.clip(1e-300, 1 - _EDGE if family.distribution == "binomial" else 1e300)
