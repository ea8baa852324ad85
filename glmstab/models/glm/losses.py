"""A family's deviance and its first two derivatives in the linear predictor, on a tile of rows."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from glmstab.arrays import LARGEST_EXPONENT, TINY, Floats
from glmstab.fit.likelihood import LEAST_CURVATURE, Derivatives
from glmstab.models.glm.links import EDGE
from glmstab.models.latent import Latent

Curvature = Literal["observed", "expected"] | None

_WILD = 50  # a linear predictor
_NEARLY_FLAT = 1e-6  # of the expected curvature
_LEAST_RATE = 1e-3  # of the decay of a curvature; so no row is taken to move by over 1,000
_NO_COUNT = 1e-30  # stands for 0 in a logarithm, also in single precision


def least_curvature(eta: Floats, greatest: float | None = None) -> Floats | float:
    """Wild rows must not magnify the trace of curvature that separated rows keep."""
    tame = eta.min() > -_WILD and (eta.max() if greatest is None else greatest) < _WILD
    return LEAST_CURVATURE if tame else LEAST_CURVATURE / np.maximum(1, (eta / _WILD) ** 2)


class Expansion(NamedTuple):
    """Each row's loss, which is half of its deviance at weight 1, about a linear predictor. All are (m, rows)."""

    curvature: Floats  # as the Hessian has it
    # How far the slope can fall and rise, at the least. The curvature shrinks no faster than the room that is left.
    fall: Floats
    rise: Floats | None  # None if there is no end
    # Where the loss has no conjugate in closed form:
    slope: Floats | None = None
    eta: Floats | None = None
    loss: Floats | None = None
    exact_curvature: Floats | None = None


@dataclass(frozen=True, eq=False)
class Loss:
    """For any family and link. Methods may overwrite `eta`."""

    family: Any
    positive: bool = False  # whether means must be positive, although the family allows any

    quadratic: ClassVar[bool] = False
    self_concordant: ClassVar[bool] = False  # whether the curvature changes no faster than its own size
    has_tangents: ClassVar[bool] = False  # whether it gives an `expansion`, for the dual bound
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
        return np.zeros_like(y)

    def expansion(self, y: Floats, weights: Floats, eta: Floats) -> Expansion:
        raise NotImplementedError

    def tangents(self, y: Floats, rows: Expansion, change: Floats) -> tuple[Floats, Floats]:
        """The slopes after as much of a `change` as there is room for, and a bound on the conjugate at those slopes."""
        assert rows.rise is not None and rows.exact_curvature is not None
        assert rows.slope is not None and rows.eta is not None and rows.loss is not None
        change = np.minimum(np.maximum(change, -rows.fall, out=change), rows.rise, out=change)
        used = np.maximum(-change / rows.fall, change / rows.rise)
        charge = (used + 0.5) * used + 1.5  # three times a bound on c(u) / u^2
        charge *= change * change / (3 * rows.exact_curvature)
        change += rows.slope
        return change, change * rows.eta - rows.loss + charge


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Tolerance(BinomialLoss):
    """Under the probit and cloglog links, where a probability is the distribution function of a latent tolerance."""

    latent: Latent
    has_tangents = True

    def _sides(self, y: Floats, eta: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Each row's loss; then for its events and its non-events the size of the slope, and the rate of its decay."""
        mu, rest, density, log_slope = self.latent.at(eta)
        # A row so far on the wrong side that its probability underflows would look like a minimum.
        if min(mu.min(), rest.min()) < TINY:
            impossible = (np.where(y < 1, rest, 1) < TINY) | (np.where(y > 0, mu, 1) < TINY)
            mu, rest = np.maximum(mu, TINY), np.where(impossible, np.nan, np.maximum(rest, TINY))
        event, other = density / mu, np.divide(density, rest, out=density)
        loss = np.log(mu, out=mu)
        loss *= -y
        loss -= np.multiply(np.log(rest, out=rest), 1 - y, out=rest)
        rates = np.maximum(event - log_slope, 0), np.maximum(other + log_slope, 0)
        event *= y
        other *= 1 - y
        return loss, event, other, *rates

    def derivatives(self, y: Floats, weights: Floats, eta: Floats, curvature: Curvature) -> Derivatives:
        if curvature == "expected":
            return super().derivatives(y, weights, eta, curvature)
        eta *= weights > 0
        loss, event, other, event_rate, other_rate = self._sides(y, eta)
        second = weights * (event * event_rate + other * other_rate + least_curvature(eta)) if curvature else None
        event -= other
        event *= weights
        return Derivatives(2 * np.vecdot(weights, loss), event, second)

    def expansion(self, y: Floats, weights: Floats, eta: Floats) -> Expansion:
        eta *= weights > 0
        loss, event, other, event_rate, other_rate = self._sides(y, eta)
        exact = event * event_rate + other * other_rate + TINY
        backwards = np.maximum(self.latent.decay_of_events * (y > 0), _LEAST_RATE)
        fall, rise = (
            exact / np.maximum(other_rate * (y < 1), backwards),
            exact / (event_rate * (y > 0) + _LEAST_RATE),
        )
        return Expansion(exact + least_curvature(eta), fall, rise, other - event, eta, loss, exact)


class GammaLog(Loss):
    """With r = y / mu, the loss is r - log r - 1, its slope 1 - r, and its curvature r."""

    self_concordant = has_tangents = True

    def _excess(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """r - 1, and the loss. Both keep their digits where the fit is nearly perfect."""
        log_ratio = np.subtract(np.log(y), eta, out=eta)
        excess = np.expm1(np.minimum(log_ratio, LARGEST_EXPONENT))
        return excess, np.subtract(excess, log_ratio, out=log_ratio)

    def derivatives(self, y: Floats, weights: Floats, eta: Floats, curvature: Curvature) -> Derivatives:
        excess, loss = self._excess(y, eta)
        excess *= weights
        second = None if curvature is None else weights
        if curvature == "observed":
            second = excess + weights * (1 + LEAST_CURVATURE)
        return Derivatives(2 * np.vecdot(weights, loss), excess, second)

    def expansion(self, y: Floats, weights: Floats, eta: Floats) -> Expansion:
        ratio = self._excess(y, eta)[0] + (1 + LEAST_CURVATURE)
        return Expansion(ratio, ratio / _LEAST_RATE, ratio)

    def tangents(self, y: Floats, rows: Expansion, change: Floats) -> tuple[Floats, Floats]:
        ratio = np.maximum(rows.curvature - change, TINY)
        slope = 1 - ratio
        return slope, slope * (np.log(y) + 1) + ratio * np.log(ratio)


class Canonical(Loss):
    """Under the link that makes a row's gradient its residual: convex, self-concordant, and with a known conjugate."""

    self_concordant = has_tangents = True

    def expansion(self, y: Floats, weights: Floats, eta: Floats) -> Expansion:
        mu, variance = self.mean_and_variance(eta)
        return Expansion(variance, mu, 1 - mu if self.family.highest == 1 else None)

    def tangents(self, y: Floats, rows: Expansion, change: Floats) -> tuple[Floats, Floats]:
        change += rows.fall
        mu = self.inside(change)
        conjugate = self.conjugate(mu)
        mu -= y
        return mu, conjugate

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
