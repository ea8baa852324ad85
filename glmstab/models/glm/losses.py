"""A family's deviance and its first two derivatives in the linear predictor, on a tile of rows."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from glmstab.arrays import LARGEST_EXPONENT, TINY, Floats
from glmstab.fit.likelihood import LEAST_CURVATURE, Derivatives
from glmstab.models.glm.links import EDGE

Curvature = Literal["observed", "expected"] | None

_WILD = 50  # a linear predictor
_NEARLY_FLAT = 1e-6  # of the expected curvature
_NO_COUNT = 1e-30  # stands for 0 in a logarithm, also in single precision


def least_curvature(eta: Floats, greatest: float | None = None) -> Floats | float:
    """Wild rows must not magnify the trace of curvature that separated rows keep."""
    tame = eta.min() > -_WILD and (eta.max() if greatest is None else greatest) < _WILD
    return LEAST_CURVATURE if tame else LEAST_CURVATURE / np.maximum(1, (eta / _WILD) ** 2)


@dataclass(frozen=True, eq=False)
class Loss:
    """For any family and link. Methods may overwrite `eta`."""

    family: Any
    positive: bool = False  # whether means must be positive, although the family allows any

    quadratic: ClassVar[bool] = False
    from_saturated: ClassVar[bool] = True  # or else the deviance lacks `saturated`, which does not depend on `eta`

    def derivatives(self, y: Floats, weights: Floats, eta: Floats, curvature: Curvature) -> Derivatives:
        family, link, eta = self.family, self.family.link, self.harmless(weights, eta)
        mu, variance, gap, deviances = self._moments(y, eta)
        deviance, slope = np.vecdot(weights, deviances), link.slope(eta)
        gain = slope / variance
        if curvature is None:
            return Derivatives(deviance, weights * gain * gap, None)
        information = gain * slope
        if curvature == "observed":
            # A row in which the loss is not convex counts as nearly flat, which can only shorten a step.
            observed = information - gap * (
                link.second_derivative(eta) / variance - gain**2 * family.variance_slope(mu)
            )
            information = np.maximum(observed, _NEARLY_FLAT * information)
        return Derivatives(
            deviance, weights * gain * gap, weights * (information + least_curvature(eta) * family.has_edge)
        )

    def _moments(self, y: Floats, eta: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Each row's mean, variance, residual and deviance."""
        family = self.family
        mu = self.positive_mean(eta) if self.positive or family.lowest == 0 else family.link.mean(eta)
        return mu, family.variance(mu), y - mu, family.unit_deviance(y, mu)

    def harmless(self, weights: Floats, eta: Floats) -> Floats:
        """The linear predictor, with a value that every family can have in rows of weight 0."""
        return np.where(weights > 0, eta, self.family.link.linear(np.array(0.5)))

    def positive_mean(self, eta: Floats) -> Floats:
        """NaN where the mean is not positive."""
        link = self.family.link
        mu = link.mean(eta)
        return np.where(eta > 0 if link.name == "sqrt" else mu > 0, mu, np.nan)

    def saturated(self, y: Floats) -> Floats:
        """Half of each row's part of the deviance that belongs to the saturated model."""
        raise NotImplementedError


class Squares(Loss):
    quadratic = True

    def derivatives(self, y: Floats, weights: Floats, eta: Floats, curvature: Curvature) -> Derivatives:
        gap = np.subtract(y, eta, out=eta)
        residual = gap * weights
        return Derivatives(np.vecdot(residual, gap), residual, weights if curvature else None)


class BinomialLoss(Loss):
    from_saturated = False

    def _moments(self, y: Floats, eta: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        mu, rest = self.family.link.mean(eta), self.family.link.complement(eta)
        # A row so far on the wrong side that its probability underflows would look like a minimum.
        impossible = (rest < 0) | (np.where(y < 1, rest, 1) < TINY) | (np.where(y > 0, mu, 1) < TINY)
        mu, rest = np.maximum(mu, TINY), np.where(impossible, np.nan, np.maximum(rest, TINY))
        return mu, mu * rest, y * rest - (1 - y) * mu, -2 * (y * np.log(mu) + (1 - y) * np.log(rest))

    def saturated(self, y: Floats) -> Floats:
        return self.conjugate(self.inside(y))

    def inside(self, mu: Floats) -> Floats:
        return mu.clip(TINY, 1 - EDGE)

    def conjugate(self, mu: Floats) -> Floats:
        own, rest = np.log(mu), 1 - mu
        own *= mu
        own += np.multiply(rest, np.log(rest), out=rest)
        return own


class Canonical(Loss):
    """Under the link that makes a row's gradient its residual: convex, self-concordant, and with a known conjugate."""

    def mean_and_variance(self, eta: Floats) -> tuple[Floats, Floats]:
        """With the variance that the curvature has."""
        raise NotImplementedError

    def inside(self, mu: Floats) -> Floats:
        """The nearest means that are strictly inside their range."""
        raise NotImplementedError

    def conjugate(self, mu: Floats) -> Floats:
        """The loss's convex conjugate, at means that are `inside`."""
        raise NotImplementedError

    def saturated(self, y: Floats) -> Floats:
        return self.conjugate(self.inside(y))


class Logit(BinomialLoss, Canonical):
    def derivatives(self, y: Floats, weights: Floats, eta: Floats, curvature: Curvature) -> Derivatives:
        deviance, greatest = np.zeros(len(eta)), eta.max()
        floor = least_curvature(eta, greatest) if curvature else 0
        if greatest > LARGEST_EXPONENT:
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
        if not curvature:
            return Derivatives(deviance, residual, None)
        mu /= total
        mu += floor
        mu *= weights
        return Derivatives(deviance, residual, mu)

    def mean_and_variance(self, eta: Floats) -> tuple[Floats, Floats]:
        floor = least_curvature(eta)
        mu = np.exp(eta.clip(None, LARGEST_EXPONENT, out=eta), out=eta)
        variance = mu + 1
        mu /= variance
        np.divide(mu, variance, out=variance)
        variance += floor
        return mu, variance


class PoissonLog(Canonical):
    def derivatives(self, y: Floats, weights: Floats, eta: Floats, curvature: Curvature) -> Derivatives:
        greatest = eta.max()
        floor = least_curvature(eta, greatest) if curvature else 0
        mu = np.exp(eta if greatest < LARGEST_EXPONENT else eta.clip(None, LARGEST_EXPONENT, out=eta))
        residual = y - mu
        eta -= np.log(np.maximum(y, _NO_COUNT))
        eta *= y
        eta += residual
        residual *= weights
        if curvature:
            mu += floor
            mu *= weights
        return Derivatives(-2 * np.vecdot(weights, eta), residual, mu if curvature else None)

    def mean_and_variance(self, eta: Floats) -> tuple[Floats, Floats]:
        floor = least_curvature(eta)
        mu = np.exp(eta.clip(None, LARGEST_EXPONENT, out=eta), out=eta)
        return mu, mu + floor

    def inside(self, mu: Floats) -> Floats:
        return mu.clip(TINY, 1 / TINY)

    def conjugate(self, mu: Floats) -> Floats:
        own = np.log(mu)
        own *= mu
        own -= mu
        return own
