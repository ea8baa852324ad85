"""A family's deviance and its first two derivatives in the linear predictor, on a tile of rows.

Each function may overwrite `eta`. Derivatives are those of half the deviance, the first with its sign turned.
"""

from typing import NamedTuple

import numpy as np

from glmstab.arrays import Floats
from glmstab.families import Family
from glmstab.families.links import EDGE, LARGEST_EXPONENT


class Derivatives(NamedTuple):
    deviance: Floats  # (m,)
    residual: Floats  # (m, rows)
    curvature: Floats | None  # (m, rows)


def least_curvature(eta: Floats) -> Floats | float:
    """Separated rows keep a trace of curvature, so that a Hessian never loses rank. Wild rows must not magnify it."""
    return 1e-14 if eta.min() > -50 and eta.max() < 50 else 1e-14 / np.maximum(1, eta**2 / 2500)


def squares(y: Floats, weights: Floats, eta: Floats, curved: bool) -> Derivatives:
    gap = np.subtract(y, eta, out=eta)
    residual = gap * weights
    return Derivatives(np.vecdot(residual, gap), residual, weights if curved else None)


def logit(y: Floats, weights: Floats, eta: Floats, curved: bool) -> Derivatives:
    """The deviance lacks the saturated model's part, which does not depend on `eta`."""
    deviance, floor = np.zeros(len(eta)), least_curvature(eta) if curved else 0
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
    mu += floor
    mu *= weights
    return Derivatives(deviance, residual, mu)


def poisson(y: Floats, weights: Floats, eta: Floats, curved: bool) -> Derivatives:
    floor = least_curvature(eta) if curved else 0
    mu = np.exp(eta.clip(None, LARGEST_EXPONENT, out=eta))
    residual = y - mu
    eta -= np.log(np.maximum(y, 1e-30))
    eta *= y
    eta += residual
    residual *= weights
    return Derivatives(-2 * np.vecdot(weights, eta), residual, (mu + floor) * weights if curved else None)


def harmless(family: Family, weights: Floats, eta: Floats) -> Floats:
    """The linear predictor, with a value that every family can have in rows of weight 0."""
    return np.where(weights > 0, eta, family.link.linear(np.array(0.5)))


def positive_mean(family: Family, eta: Floats) -> Floats:
    """NaN where the mean is not positive."""
    mu = family.link.mean(eta)
    return np.where(eta > 0 if family.link.name == "sqrt" else mu > 0, mu, np.nan)


def general(
    family: Family, y: Floats, weights: Floats, eta: Floats, theta: Floats, curvature: str | None, keeps_sign: bool
) -> Derivatives:
    """Any family and link, with the `expected` or `observed` curvature. A binomial deviance is as in `logit`."""
    link, eta = family.link, harmless(family, weights, eta)
    variance: Floats
    if family.distribution == "binomial":
        mu, rest = link.mean(eta), link.complement(eta)
        # A row so far on the wrong side that its probability underflows would look like a minimum.
        impossible = (rest < 0) | (np.where(y < 1, rest, 1) < 1e-300) | (np.where(y > 0, mu, 1) < 1e-300)
        mu, rest = np.maximum(mu, 1e-300), np.where(impossible, np.nan, np.maximum(rest, 1e-300))
        variance, gap = mu * rest, y * rest - (1 - y) * mu
        deviance = -2 * np.vecdot(weights, y * np.log(mu) + (1 - y) * np.log(rest))
    else:
        any_sign = family.distribution == "gaussian" and not keeps_sign
        mu = link.mean(eta) if any_sign else positive_mean(family, eta)
        variance, gap = family.variance(mu, theta), y - mu
        deviance = np.vecdot(weights, family.unit_deviance(y, mu, theta))
    slope = link.slope(eta)
    gain = slope / variance
    if curvature is None:
        return Derivatives(deviance, weights * gain * gap, None)
    information = gain * slope
    if curvature == "observed":
        # A row in which the loss is not convex counts as nearly flat, which can only shorten a step.
        observed = information - gap * (
            link.second_derivative(eta) / variance - gain**2 * family.variance_slope(mu, theta)
        )
        information = np.maximum(observed, 1e-6 * information)
    return Derivatives(deviance, weights * gain * gap, weights * (information + least_curvature(eta) * family.discrete))


def mean_and_variance(family: Family, eta: Floats) -> tuple[Floats, Floats]:
    """For `logit` and `poisson`, with the variance that their curvature has."""
    floor = least_curvature(eta)
    mu = np.exp(eta.clip(None, LARGEST_EXPONENT, out=eta), out=eta)
    if family.distribution == "poisson":
        return mu, mu + floor
    variance = mu + 1
    mu /= variance
    np.divide(mu, variance, out=variance)
    variance += floor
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
    return mu.clip(1e-300, 1 - EDGE if family.distribution == "binomial" else 1e300)
