"""The likelihood of an accelerated failure time model: log time is eta plus `scale` times a standard variable.

The solver works with 1 / scale, its auxiliary parameter, and with the coefficients over the scale. In those the
standardised residual z is linear, and so the deviance is convex.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from glmstab.arrays import TINY, Floats, Ints, Texts
from glmstab.fit import Likelihood, Solutions
from glmstab.fit.likelihood import LEAST_CURVATURE, Derivatives, Sums
from glmstab.fit.matrix import Tile
from glmstab.models.latent import Latent
from glmstab.models.survival.times import NO_EVENTS

_LEAST_SCALE = 1e-7  # a fit that goes below it reproduces every event time, and has no maximum
_LEAST_START = 0.01  # for the scale


@dataclass(frozen=True, eq=False, kw_only=True)
class AcceleratedLikelihood(Likelihood):
    """The deviance is -2 log L of the times themselves, as in `survreg`. With no auxiliary, the scale is 1."""

    latent: Latent
    origin: float  # of log time, which the intercept takes back

    convex = self_concordant = separable = True

    @cached_property
    def _status(self) -> Floats:
        return np.ascontiguousarray(self.y["status"])

    @cached_property
    def _log_time(self) -> Floats:
        """Less the origin and the offset."""
        return np.log(self.y["time"]) - (self.origin if self.offset is None else self.origin + self.offset)

    @cached_property
    def _events(self) -> Floats:
        """(b,) their weight."""
        return np.vecdot(self.weights, self._status)

    @cached_property
    def _jacobian(self) -> Floats:
        return np.vecdot(self.weights, self._status * np.log(self.y["time"]))

    def failures(self) -> Texts:
        return np.where(self._events == 0, NO_EVENTS, "").astype(object)

    def _slot(self, columns: Ints) -> Floats:
        """(m, k) 1 at the auxiliary parameter."""
        return 1.0 * ((columns == self.matrix.p) & (columns < self.matrix.pad))

    def _inverse_scale(self, columns: Ints, beta: Floats, fixed: float = 1.0) -> Floats:
        return np.vecdot(self._slot(columns), beta) if self.matrix.auxiliaries else np.full(len(beta), fixed)

    def _residuals(self, tile: Tile, beta: Floats, inverse_scale: Floats) -> Floats:
        z = tile.of(self._log_time) * inverse_scale[tile.models, None]
        z -= tile.linear(beta)
        return z

    def evaluate(self, replicate: Ints, columns: Ints, beta: Floats, curved: bool) -> Sums:
        inverse_scale, events = self._inverse_scale(columns, beta), self._events[replicate]
        own_score, own_curvature, mixed = events / inverse_scale, events / inverse_scale**2, np.zeros_like(beta)

        def on_tile(tile: Tile) -> Derivatives:
            weights, log_time = tile.of(self.weights), tile.of(self._log_time)
            loss, first, second = self.latent.losses(self._residuals(tile, beta, inverse_scale), tile.of(self._status))
            first *= weights
            own_score[tile.models] -= np.vecdot(first, log_time)
            if curved:
                second += LEAST_CURVATURE
                second *= weights
                timed = second * log_time
                own_curvature[tile.models] += np.vecdot(timed, log_time)
                mixed[tile.models] -= tile.cross(timed)
            return Derivatives(2 * np.vecdot(weights, loss), first, second)

        deviance, score, hessian = self.add_up(replicate, columns, curved, on_tile)
        deviance += 2 * (self._jacobian[replicate] - events * np.log(inverse_scale))
        model, slot = np.nonzero(self._slot(columns))
        score[model, slot] = own_score[model]
        if curved:
            hessian[model, slot, :] = hessian[model, :, slot] = mixed[model]
            hessian[model, slot, slot] = own_curvature[model]
        return np.where(inverse_scale * _LEAST_SCALE < 1, deviance, np.nan), score, hessian

    def most_gain(self, replicate: Ints, objective: Floats) -> Floats:
        """A density has no greatest value, so the objective may be near 0 by chance."""
        return np.abs(objective - 2 * self._jacobian[replicate]) + self.total_weight[replicate]

    def null_start(self, replicate: Ints, columns: Ints) -> Floats:
        """The scale is the spread of the log times, and the intercept is the best for a Weibull of that scale."""
        weights, log_time, total = self.weights, self._log_time, self.total_weight
        mean = np.vecdot(weights, log_time)[:, None] / total[:, None] * self.matrix.intercept
        spread = np.maximum(np.sqrt(np.vecdot(weights, (log_time - mean) ** 2) / total), _LEAST_START)
        inverse_scale = 1 / spread if self.matrix.auxiliaries else np.ones(len(total))
        z = np.where(weights > 0, log_time * inverse_scale[:, None], -np.inf)
        level = z.max(1) + np.log(np.vecdot(weights, np.exp(z - z.max(1, keepdims=True))) / (self._events + TINY))
        first = (columns == 0) & self.matrix.intercept
        return (
            first * level[replicate, None] * self.matrix.scale[:1].prod()
            + self._slot(columns) * inverse_scale[replicate, None]
        )

    # Bounds

    def _scale_move(self, columns: Ints, beta: Floats, change: Floats) -> Floats:
        """That of the term -log(1 / scale), whose curvature falls as a square."""
        return 2 * np.abs(self._inverse_scale(columns, change, 0)) / self._inverse_scale(columns, beta)

    @cached_property
    def _furthest_time(self) -> float:
        return float(np.abs(self._log_time).max())

    def rough_move(self, replicate: Ints, columns: Ints, beta: Floats, change: Floats) -> Floats:
        rows = (
            self.matrix.rough_move(columns, change)
            + np.abs(self._inverse_scale(columns, change, 0)) * self._furthest_time
        )
        return np.maximum(rows * self.latent.most_decay, self._scale_move(columns, beta, change))

    def longest_move(self, replicate: Ints, columns: Ints, beta: Floats, change: Floats) -> Floats:
        longest = self._scale_move(columns, beta, change)
        now, moved = self._inverse_scale(columns, beta), self._inverse_scale(columns, change, 0)
        for tile in self.tiles(replicate, columns):
            moves = np.abs(self._residuals(tile, change, moved))
            if self.latent.most_decay != 1:
                moves *= self.latent.decay(self._residuals(tile, beta, now), tile.of(self._status))
            longest[tile.models] = np.maximum(longest[tile.models], moves.max(1))
        return longest

    def without_perfect_rows(self, models: Solutions, reached: Floats) -> Self:
        """Those are the censored rows that were certain to survive."""
        counts, inverse_scale = self.counts[models.replicate], self._inverse_scale(models.columns, models.beta)
        for tile in self.tiles(models.replicate, models.columns):
            risk = self.latent.at(self._residuals(tile, models.beta, inverse_scale))[0]
            counts[tile.models, tile.rows] *= (tile.of(self._status) > 0) | (
                tile.of(self.weights) * risk > reached[tile.models]
            )
        return self.subset(models.replicate, counts)

    # Estimates as they are reported

    def row_parts(self, replicate: Ints, columns: Ints, beta: Floats) -> tuple[Floats, Floats]:
        (count, k), inverse_scale, slot = (
            columns.shape,
            self._inverse_scale(columns, beta),
            self._slot(columns)[:, None],
        )
        scores, roots = np.empty((count, self.matrix.n, k)), np.empty((count, self.matrix.n, 2, k))
        for tile in self.tiles(replicate, columns, curved=True):
            at, weights, status = (tile.models, tile.rows), tile.of(self.weights), tile.of(self._status)
            _, first, second = self.latent.losses(self._residuals(tile, beta, inverse_scale), status)
            gradient = tile.of(self._log_time)[..., None] * slot[tile.models] - tile.gathered.swapaxes(1, 2)  # of z
            of_log = slot[tile.models] / inverse_scale[tile.models, None, None]
            scores[at] = (weights * status)[..., None] * of_log - (weights * first)[..., None] * gradient
            parts = np.sqrt(weights * second)[..., None] * gradient, np.sqrt(weights * status)[..., None] * of_log
            roots[at] = np.stack(parts, axis=2)
        return scores, roots

    def _origin(self, columns: Ints) -> Floats:
        return ((columns == 0) & self.matrix.intercept) * self.origin * self.matrix.scale[:1].prod()

    def reported(self, columns: Ints, beta: Floats) -> Floats:
        """The coefficients of log time, and the log of the scale."""
        inverse_scale = self._inverse_scale(columns, beta)[:, None]
        return np.where(self._slot(columns), -np.log(inverse_scale), beta / inverse_scale + self._origin(columns))

    def reported_covariance(self, columns: Ints, beta: Floats, covariance: Floats) -> Floats:
        """By the delta method, which at the optimum gives the inverse of the observed information."""
        scale, slot = 1 / self._inverse_scale(columns, beta)[:, None, None], self._slot(columns)
        by_scale = np.where(slot, 2 / scale[:, 0], beta)[:, :, None] * slot[:, None, :]
        jacobian = scale * (np.eye(columns.shape[1]) - scale * by_scale)
        return jacobian @ covariance @ jacobian.swapaxes(1, 2)

    def auxiliary(self, replicate: Ints, columns: Ints, beta: Floats) -> Floats:
        return 1 / self._inverse_scale(columns, beta)[:, None][:, : self.matrix.auxiliaries]

    def parameters(self, replicate: Ints, columns: Ints, raw: Floats, auxiliary: Floats) -> Floats:
        beta = self.matrix.from_raw_units(columns, raw) - self._origin(columns) + self._slot(columns)
        return beta / auxiliary if self.matrix.auxiliaries else beta
