"""The negative binomial, whose theta is estimated with each model's coefficients, as `MASS::glm.nb` does."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse, special

from glmstab.arrays import TINY, Floats, Ints
from glmstab.fit.likelihood import LEAST_CURVATURE, Derivatives, Sums
from glmstab.fit.linalg import solution
from glmstab.fit.matrix import Tile
from glmstab.models.base import RCall
from glmstab.models.glm.counts import Counts, Poisson
from glmstab.models.glm.likelihood import GLM
from glmstab.models.glm.losses import Loss, least_curvature

_LOG_THETA_RANGE = (-30.0, 45.0)
_AS_POISSON = 1e6  # theta over the mean count, beyond which it is reported as infinite
_FLAT = 1e3  # the same, beyond which a slope in log theta may be too small to notice
_FAR_SMALLER = 20  # a ratio of two thetas
_SERIES_FROM = 12


@dataclass(frozen=True, eq=False)
class _WithTheta(GLM):
    """The auxiliary parameter is log theta, and the deviance is measured from the saturated Poisson model.

    That baseline is the same for every theta, so differences in deviance are likelihood ratios. Without overdispersion
    log theta diverges as a separated coefficient does, and the deviance tends to the Poisson's.
    """

    counts_auxiliaries = False

    def _theta(self, columns: Ints, beta: Floats) -> Floats:
        return np.exp(np.vecdot(beta, columns == self.matrix.p).clip(*_LOG_THETA_RANGE))

    def auxiliary(self, replicate: Ints, columns: Ints, beta: Floats) -> Floats:
        theta = self._theta(columns, beta)
        return np.where(theta > _AS_POISSON * (1 + self.mean_response[replicate]), np.inf, theta)[:, None]

    def _loss_on(self, tile: Tile, beta: Floats) -> Loss:
        return self.family.given(self._theta(tile.columns, beta[tile.models])[:, None, None]).loss

    @cached_property
    def _tally(self) -> tuple[Floats, Floats]:
        """The distinct responses (u,) and their weights (b, u): gamma functions are too dear to take row by row."""
        values, which = np.unique(self.y, return_inverse=True)
        replicate = np.broadcast_to(np.arange(len(self.counts))[:, None], self.counts.shape)
        which = np.broadcast_to(which.reshape(self.y.shape), self.counts.shape)
        return values, sparse.coo_array((self.weights.ravel(), (replicate.ravel(), which.ravel()))).toarray()

    def evaluate(self, replicate: Ints, columns: Ints, beta: Floats, curved: bool) -> Sums:
        theta = self._theta(columns, beta)[:, None]
        values, tally = self._tally
        # The log likelihood's part that is free of the means, and its derivatives in log theta.
        shape = np.stack([np.vecdot(tally[replicate], part) for part in _gamma_ratio(values, theta)])
        mixed, at_poisson = np.zeros_like(beta), np.zeros((2, len(beta)))
        flat = curved & (theta[:, 0] > _FLAT * (1 + self.mean_response[replicate]))

        def on_tile(tile: Tile) -> Derivatives:
            y, weights, own = tile.of(self.y), tile.of(self.weights), theta[tile.models]
            eta = self.loss.harmless(weights, self.linear(tile, beta))
            mu = self.loss.positive_mean(eta)
            slope = mu if self.family.link.name == "log" else self.family.link.slope(eta)
            total = mu + own
            share, shrink, gap = own / total, np.log1p(mu / own), (y - mu) / total
            shape[1, tile.models] -= np.vecdot(weights, own * (shrink + gap) - y)
            shape[2, tile.models] -= np.vecdot(weights, own * (shrink + gap) - share * (mu + own * gap))
            deviance = 2 * np.vecdot(weights, y * (np.log(np.maximum(y, TINY) / mu) - 1 + shrink) + own * shrink)
            residual = weights * own * gap * slope / mu
            if flat.any():
                at_poisson[:, tile.models] += np.vecdot(weights, [(y - mu) ** 2 - y, mu**2]) / 2
            if self.family.link.name != "log":
                return Derivatives(deviance, residual, weights * (share * slope**2 / mu))
            if curved:
                mixed[tile.models] -= tile.cross(residual * mu / total)
            return Derivatives(deviance, residual, weights * (share * mu * (1 + gap) + least_curvature(eta)))

        deviance, score, hessian = self.add_up(replicate, columns, curved, on_tile)
        model, slot = np.nonzero(columns == self.matrix.p)
        score[model, slot] = shape[1]
        if curved:
            # Far from the optimum the profile likelihood need not be concave: then go uphill by a bounded step.
            following = solution(hessian, mixed)
            explained, slope = np.vecdot(mixed, following), shape[1] - np.vecdot(score, following)
            information = explained + np.maximum(-shape[2] - explained, np.abs(slope) / 2 + LEAST_CURVATURE)
            hessian[model, slot, :] = hessian[model, :, slot] = mixed
            hessian[model, slot, slot] = information
            if flat.any():
                _leave_the_flat(score, hessian, slot, theta[:, 0], *(at_poisson * flat))
        return deviance - 2 * shape[0], score, hessian


def _leave_the_flat(
    score: Floats, hessian: Floats, slot: Ints, theta: Floats, slope: Floats, information: Floats
) -> None:
    """At a huge theta the likelihood is flat in log theta, and would pass for a maximum even under overdispersion.

    The `slope` and `information` of 1 / theta at 0 tell, as in the score test. Where they point to a far
    smaller theta, the score and the Hessian are set to give that step, with the gain that it promises.
    """
    at = np.flatnonzero(slope * theta > _FAR_SMALLER * information)
    step, gain = np.log(information[at] / (slope * theta)[at]), slope[at] ** 2 / information[at]
    hessian[at, slot[at], :] = hessian[at, :, slot[at]] = 0
    score[at, slot[at]], hessian[at, slot[at], slot[at]] = gain / step, gain / step**2


@dataclass(frozen=True, eq=False)
class NegativeBinomial(Counts):
    theta: Any = np.inf  # in any shape that broadcasts; infinity is the Poisson limit

    name, convex_links = "negbin", ("log",)
    supports = frozenset({"likelihood criteria", "learner", "parametric", "statsmodels"})
    likelihood_class = _WithTheta

    @property
    def auxiliary_names(self) -> tuple[str, ...]:
        return ("theta",)

    def averaged(self, auxiliary: Floats, mean: Callable[[Floats], Floats], shift: Floats) -> Floats:
        return 1 / mean(1 / auxiliary)  # theta may be infinite

    def given(self, auxiliary: Floats | None) -> Self:
        return replace(self, theta=np.inf if auxiliary is None else auxiliary[..., 0])

    @property
    def _finite(self) -> Floats:
        return np.minimum(self.theta, np.exp(_LOG_THETA_RANGE[1]))

    def variance(self, mu: Floats) -> Floats:
        return mu + mu**2 / self.theta

    def variance_slope(self, mu: Floats) -> Floats:
        return 1 + 2 * mu / self.theta

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (special.rel_entr(y, mu) - (y + self._finite) * np.log1p((y - mu) / (mu + self._finite)))

    def comparable_deviance(self, y: Floats, mu: Floats) -> Floats:
        theta = np.atleast_1d(self._finite)
        return 2 * (special.rel_entr(y, mu) - y + (y + theta) * np.log1p(mu / theta) - _gamma_ratio(y, theta)[0])

    def minus_two_log_l(self, y: Floats, mu: Floats, counts: Floats, prior: Floats, trials: Floats | None) -> float:
        return float((counts * prior) @ self.comparable_deviance(y, mu)) + Poisson().minus_two_log_l(
            y, y, counts, prior, trials
        )

    def draw(self, random: np.random.Generator, mean: Floats, weights: Floats, dispersion: float) -> Floats:
        if np.isinf(self.theta):
            return Poisson().draw(random, mean, weights, dispersion)
        return random.poisson(random.gamma(weights * self.theta, mean / self.theta, (2, len(mean)))) / weights

    def statsmodels_family(self, families: Any, link: Any) -> Any:
        if np.isinf(self.theta):
            return families.Poisson(link, check_link=False)
        return families.NegativeBinomial(link, alpha=1 / float(self.theta), check_link=False)

    @property
    def deviance_basis(self) -> Any:
        """Each run's deviances are on the scale of its own theta."""
        return object()

    @property
    def r_call(self) -> RCall:
        return RCall("MASS::glm.nb", f"link = {self.link.name}", "MASS::stepAIC")


def _gamma_ratio(y: Floats, theta: Floats) -> tuple[Floats, Floats, Floats]:
    """log(gamma(y + theta) / gamma(theta) / theta^y) and its first two derivatives in log theta, for any theta."""
    total, rise = y + theta, np.log1p(y / theta)
    upper, lower = _stirling(total), _stirling(theta)
    value = (total - 0.5) * rise - y + upper[0] - lower[0]
    first = theta * (rise + upper[1] - lower[1]) - y + y / (2 * total)
    second = theta * (rise - y / total - y / (2 * total**2) + upper[1] - lower[1] + theta * (upper[2] - lower[2]))
    return value, first, second


def _stirling(x: Floats) -> tuple[Floats, Floats, Floats]:
    """The error of Stirling's formula for log gamma(x), and its first two derivatives."""
    r = 1 / np.maximum(x, _SERIES_FROM)
    r2 = r * r
    error = r * (1 / 12 - r2 * (1 / 360 - r2 * (1 / 1260 - r2 * (1 / 1680 - r2 / 1188))))
    first = -r2 * (1 / 12 - r2 * (1 / 120 - r2 * (1 / 252 - r2 * (1 / 240 - r2 / 132))))
    second = r * r2 * (1 / 6 - r2 * (1 / 30 - r2 * (1 / 42 - r2 / 30)))
    small = x < _SERIES_FROM
    s = x[small]
    error[small] = special.gammaln(s) - (s - 0.5) * np.log(s) + s - 0.5 * np.log(2 * np.pi)
    first[small] = special.digamma(s) - np.log(s) + 0.5 / s
    second[small] = special.zeta(2, s) - 1 / s - 0.5 / s**2
    return error, first, second
