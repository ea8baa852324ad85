"""The likelihood of P(level <= j) = F(threshold j - eta). Levels are numbered from 0."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from glmstab.arrays import TINY, Bools, Floats, Ints
from glmstab.fit import Solutions
from glmstab.fit.likelihood import LEAST_CURVATURE, Derivatives, Sums
from glmstab.fit.linalg import diagonal, times
from glmstab.fit.matrix import Tile
from glmstab.fit.within_groups import WithinGroups, linked
from glmstab.models.latent import Latent, Logistic

_BEYOND = 1e100  # the threshold above the highest level
_IMPOSSIBLE = 1e-120  # a probability: a row so far on the wrong side would look like a minimum


class _Sides(NamedTuple):
    """Of each row's weighted -log probability, in the distances from its predictor to its two thresholds."""

    loss: Floats
    upper: Floats  # minus the first derivative
    lower: Floats  # the first derivative
    upper_curvature: Floats
    lower_curvature: Floats
    mixed: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class CumulativeLikelihood(WithinGroups):
    """The auxiliary parameters are the thresholds. Those on either side of a level that a resample lacks are one."""

    latent: Latent

    convex = separable = True

    @property
    def self_concordant(self) -> bool:
        return isinstance(self.latent, Logistic)

    @cached_property
    def _level(self) -> Ints:
        return self.y.astype(np.intp)

    @cached_property
    def _indicators(self) -> Floats:
        """(levels, n)"""
        return 1.0 * (self._level == np.arange(self.matrix.auxiliaries + 1)[:, None])

    @cached_property
    def _level_weights(self) -> Floats:
        return self.weights @ self._indicators.T

    @cached_property
    def _below_highest(self) -> Bools:
        """(b, thresholds) whether the resample has a level above each."""
        return self._level_weights[:, :0:-1].cumsum(1)[:, ::-1] > 0

    @cached_property
    def estimated_auxiliaries(self) -> Bools:
        return (self._level_weights[:, :-1] > 0) & self._below_highest

    def _thresholds(self, replicate: Ints, columns: Ints, beta: Floats) -> tuple[Floats, Floats]:
        """(m, levels + 1) with the two ends, and (m, k, thresholds) 1 where a parameter is that threshold."""
        numbers = np.arange(self.matrix.p, self.matrix.pad)
        own = (columns[:, :, None] == numbers).any(1)
        owner = np.maximum.accumulate(np.where(own, numbers, -1), axis=1)
        past = ~own & ~self._below_highest[replicate]
        which = 1.0 * (columns[:, :, None] == np.where(past, -1, owner)[:, None, :])
        thresholds = np.full((len(beta), len(numbers) + 2), _BEYOND)
        thresholds[:, 0] = -_BEYOND
        thresholds[:, 1:-1] = np.where(past, _BEYOND, np.where(owner < 0, -_BEYOND, (beta[:, None] @ which)[:, 0]))
        return thresholds, which

    def _distances(self, tile: Tile, beta: Floats, thresholds: Floats) -> tuple[Floats, Floats]:
        eta, level, own = self.linear(tile, beta), tile.of(self._level), thresholds[tile.models]
        return own.take(level + 1, axis=1) - eta, own.take(level, axis=1) - eta

    def _sides(self, tile: Tile, beta: Floats, thresholds: Floats, curved: bool) -> _Sides:
        weights, (to_upper, to_lower) = tile.of(self.weights), self._distances(tile, beta, thresholds)
        below_upper, above_upper, upper, upper_slope = self.latent.at(to_upper)
        below_lower, above_lower, lower, lower_slope = self.latent.at(to_lower)
        # F(a) - F(b), in a form that keeps its digits in both tails
        probability = np.multiply(below_upper, above_lower, out=below_upper)
        probability -= np.multiply(above_upper, below_lower, out=above_upper)
        if probability.min() < _IMPOSSIBLE:
            probability = np.where(weights > 0, np.where(probability < _IMPOSSIBLE, np.nan, probability), 1)
        upper /= probability
        lower /= probability
        loss = -np.vecdot(weights, np.log(probability, out=probability))
        weighted_upper, weighted_lower = weights * upper, weights * lower
        if not curved:
            return _Sides(loss, weighted_upper, weighted_lower, loss, loss, loss)
        upper_curvature, lower_curvature = (
            weighted_upper * (upper - upper_slope),
            weighted_lower * (lower + lower_slope),
        )
        return _Sides(loss, weighted_upper, weighted_lower, upper_curvature, lower_curvature, -weighted_upper * lower)

    def evaluate(self, replicate: Ints, columns: Ints, beta: Floats, curved: bool) -> Sums:
        (thresholds, which), q = self._thresholds(replicate, columns, beta), self.matrix.auxiliaries
        own_score, own_hessian, cross = np.zeros((len(beta), q)), np.zeros((len(beta), q, q)), np.zeros(which.shape)

        def on_tile(tile: Tile) -> Derivatives:
            sides, at, levels = self._sides(tile, beta, thresholds, curved), tile.models, self._indicators[:, tile.rows]
            under, over = levels[:-1], levels[1:]  # the rows just under each threshold, and just over it
            own_score[at] += sides.upper @ under.T - sides.lower @ over.T
            if not curved:
                return Derivatives(2 * sides.loss, sides.lower - sides.upper, None)
            diagonal(own_hessian[at])[:] += sides.upper_curvature @ under.T + sides.lower_curvature @ over.T
            between = sides.mixed @ levels[1:-1].T
            diagonal(own_hessian[at, 1:, :-1])[:] += between
            diagonal(own_hessian[at, :-1, 1:])[:] += between
            upper, lower = sides.upper_curvature + sides.mixed, sides.lower_curvature + sides.mixed
            for threshold in range(q):
                cross[at, :, threshold] -= tile.cross(upper * under[threshold] + lower * over[threshold])
            upper += lower
            upper += LEAST_CURVATURE * tile.of(self.weights)
            return Derivatives(2 * sides.loss, sides.lower - sides.upper, upper)

        deviance, score, hessian = self.add_up(replicate, columns, curved, on_tile)
        score += times(which, own_score)
        if curved:
            diagonal(own_hessian)[:] += LEAST_CURVATURE * self._level_weights[replicate, :-1]
            half = (cross + which @ own_hessian / 2) @ which.swapaxes(1, 2)
            hessian += half + half.swapaxes(1, 2)
        return deviance, score, hessian

    def _placed(self, columns: Ints, thresholds: Floats) -> Floats:
        """(m, k) parameters with these (m, q) thresholds, and coefficients of 0."""
        return np.take_along_axis(np.pad(thresholds, ((0, 0), (self.matrix.p, 1))), columns, axis=1)

    def _mean_linear(self, replicate: Ints, columns: Ints, beta: Floats) -> Floats:
        """(m, 1) with the offset."""
        total = np.zeros(len(replicate))
        for tile in self.tiles(replicate, columns):
            total[tile.models] += np.vecdot(tile.of(self.weights), self.linear(tile, beta))
        return (total / self.total_weight[replicate])[:, None]

    def null_start(self, replicate: Ints, columns: Ints) -> Floats:
        shares = self._level_weights[replicate, :-1].cumsum(1) / self.total_weight[replicate, None]
        shift = 0 if self.offset is None else self._mean_linear(replicate, columns, np.zeros(columns.shape))
        return self._placed(columns, self.latent.quantile(shares) + shift)

    # Bounds, under the logit link

    def _threshold_moves(self, columns: Ints, beta: Floats, change: Floats) -> tuple[Floats, Floats, Floats]:
        """(m,) the least and the greatest, and the longest move of a term -log(1 - exp(-gap between two))."""
        p, pad = self.matrix.p, self.matrix.pad
        own = self.matrix.scatter(columns, np.array(True))[:, p:pad]
        latest = np.maximum.accumulate(np.where(own, np.arange(pad - p), own.argmax(1)[:, None]), axis=1)
        now, moves = (
            np.take_along_axis(self.matrix.scatter(columns, v)[:, p:pad], latest, axis=1) for v in (beta, change)
        )
        gaps = 2 * np.abs(np.diff(moves)) / (TINY - np.expm1(-np.diff(now)))
        return moves.min(1), moves.max(1), gaps.max(1, initial=0)

    def rough_move(self, replicate: Ints, columns: Ints, beta: Floats, change: Floats) -> Floats:
        return np.maximum(self.matrix.rough_move(columns, change), self._threshold_moves(columns, beta, change)[2])

    def longest_move(self, replicate: Ints, columns: Ints, beta: Floats, change: Floats) -> Floats:
        (low, high), (least, greatest, gaps) = (
            self.range_of_moves(replicate, columns, change),
            self._threshold_moves(columns, beta, change),
        )
        return np.max([greatest - low, high - least, gaps], axis=0)

    def without_perfect_rows(self, models: Solutions, reached: Floats) -> Self:
        """A row is tied to a threshold only if it has some chance of lying beyond it."""
        thresholds = self._thresholds(models.replicate, models.columns, models.beta)[0]
        tied_above, tied_below = np.empty((2, len(models), self.matrix.n), bool)
        for tile in self.tiles(models.replicate, models.columns):
            (upper, lower), weights = self._distances(tile, models.beta, thresholds), tile.of(self.weights)
            tied_above[tile.models, tile.rows] = weights * self.latent.at(upper)[1] > reached[tile.models]
            tied_below[tile.models, tile.rows] = weights * self.latent.at(lower)[0] > reached[tile.models]
        # Counted among the thresholds that are estimated, from 1
        above = (self._level_weights[models.replicate] > 0).cumsum(1)[:, self._level]
        groups = linked(above - tied_below, above - ~tied_above, tied_above | tied_below)
        return replace(self.subset(models.replicate), given_groups=groups)

    # Estimates as they are reported

    def row_parts(self, replicate: Ints, columns: Ints, beta: Floats) -> tuple[Floats, Floats]:
        (count, k), (thresholds, which) = columns.shape, self._thresholds(replicate, columns, beta)
        which = np.pad(which, ((0, 0), (0, 0), (1, 1))).swapaxes(1, 2)
        scores, roots = np.empty((count, self.matrix.n, k)), np.empty((count, self.matrix.n, 2, k))
        for tile in self.tiles(replicate, columns, curved=True):
            _, *sides = self._sides(tile, beta, thresholds, True)
            upper, lower, upper_curvature, lower_curvature, mixed = (part[..., None] for part in sides)
            level, X = tile.of(self._level), tile.gathered.swapaxes(1, 2)
            to_upper, to_lower = which[tile.models][:, level + 1] - X, which[tile.models][:, level] - X
            scores[tile.models, tile.rows] = upper * to_upper - lower * to_lower
            # The Cholesky factor of the row's two by two Hessian
            root = np.sqrt(upper_curvature.clip(TINY))
            second = np.sqrt((lower_curvature - (mixed / root) ** 2).clip(0)) * to_lower
            roots[tile.models, tile.rows] = np.stack([root * to_upper + mixed / root * to_lower, second], axis=2)
        return scores, roots

    def auxiliary(self, replicate: Ints, columns: Ints, beta: Floats) -> Floats:
        """The thresholds, measured from the mean linear predictor. An absent level gets the room of half a row."""
        thresholds = self._thresholds(replicate, columns, beta)[0][:, 1:-1] - self._mean_linear(
            replicate, columns, beta
        )
        for model in np.flatnonzero(~self.estimated_auxiliaries[replicate].all(1)):
            weights, half = (
                self._level_weights[replicate[model]],
                0.5 * (self.total_weight / self.size)[replicate[model]],
            )
            present, filled = np.flatnonzero(weights), np.where(weights > 0, weights, half)
            null = self.latent.quantile(filled.cumsum()[:-1] / filled.sum())
            # Each fitted threshold answers to the middle of the null model's thresholds that it stands for.
            knots, fitted = (null[present[:-1]] + null[present[1:] - 1]) / 2, thresholds[model, present[:-1]]
            thresholds[model] = null + (np.interp(null, knots, fitted - knots) if len(knots) else np.nan)
        return thresholds

    def parameters(self, replicate: Ints, columns: Ints, raw: Floats, auxiliary: Floats) -> Floats:
        beta = self.matrix.from_raw_units(columns, raw)
        return beta + self._placed(columns, auxiliary + self._mean_linear(replicate, columns, beta))
