"""Cox's partial likelihood. Copies of a row are tied events, as they would be with the resample written out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from glmstab.arrays import TINY, Bools, Floats, Ints, Texts
from glmstab.fit import Solutions
from glmstab.fit.likelihood import LEAST_CURVATURE, Sums
from glmstab.fit.linalg import inverse
from glmstab.fit.within_groups import WithinGroups, centred_within, linked
from glmstab.models.survival.times import NO_EVENTS, RiskSets

_LARGEST_PREDICTOR = 1e12  # beyond this, rounding decides the order of the risks


def log_hazards(
    sets: RiskSets, efron: bool, linear: Floats, counts: Floats, prior: Floats, variances: bool = False
) -> Floats:
    """(b, E) the logarithms of the baseline hazard's jumps, as `survfit` has them, or of the jumps' `variances`."""
    from glmstab.models.survival import loops

    out = np.empty((len(linear), len(sets.times)))
    arrays = (np.require(values, float, ["C", "W"]) for values in (np.nan_to_num(linear), counts, prior))
    loops.log_hazards(sets.setting(efron), *arrays, 1 + variances, out)
    return out


@dataclass(frozen=True, eq=False, kw_only=True)
class PartialLikelihood(WithinGroups):
    sets: RiskSets
    efron: bool

    convex = self_concordant = separable = True

    def evaluate(self, replicate: Ints, columns: Ints, beta: Floats, curved: bool) -> Sums:
        from glmstab.models.survival.loops import derivatives

        (count, width), matrix = columns.shape, self.matrix
        deviance, score, hessian = np.empty(count), np.empty((count, width)), np.empty((count, *[width * curved] * 2))
        X, prior = matrix.values.reshape(-1, matrix.pad + 1, matrix.n), np.require(self.prior, float, ["C", "W"])
        for tile in self.tiles(replicate, columns, whole_rows=True):
            eta, at = self.linear(tile, beta), tile.models
            wild = ~(np.maximum(eta.max(1), -eta.min(1)) < _LARGEST_PREDICTOR)
            eta[wild] = 0
            design = X, tile.source * (not matrix.shared), np.ascontiguousarray(tile.columns[:, : width * curved])
            rows = eta, np.require(tile.of(self.counts), float, ["C", "W"]), prior
            derivatives(self.sets.setting(self.efron), *rows, *design, LEAST_CURVATURE, deviance[at], hessian[at])
            score[at] = tile.cross(eta)
            deviance[at][wild] = np.nan
        return deviance, score, hessian

    @cached_property
    def sample_size(self) -> Floats:
        """The number of events, as in R's `nobs`."""
        return self.counts @ (self.sets.status * (self.prior > 0))

    def failures(self) -> Texts:
        return np.where(self.sample_size == 0, NO_EVENTS, "").astype(object)

    def rough_move(self, replicate: Ints, columns: Ints, beta: Floats, change: Floats) -> Floats:
        return 2 * self.matrix.rough_move(columns, change)

    def longest_move(self, replicate: Ints, columns: Ints, beta: Floats, change: Floats) -> Floats:
        """A row moves against the mean of a risk set, and so by at most the range of all the moves."""
        low, high = self.range_of_moves(replicate, columns, change)
        return high - low

    def _spans(self) -> tuple[Bools, Ints, Ints]:
        """The (b, E) event times that each resample has, and each row's (b, n) first and last among them."""
        present = self.sets.events_by_time(self.weights) > 0
        before = np.pad(present.cumsum(1), ((0, 0), (1, 0)))
        return present, before.take(self.sets.first, axis=1), before.take(self.sets.last + 1, axis=1) - 1

    def find_groups(self) -> Ints:
        return linked(*self._spans()[1:], self.weights > 0)

    def without_perfect_rows(self, models: Solutions, reached: Floats) -> Self:
        """A row counts only at the times at which it expects any event."""
        from glmstab.models.survival.rivals import rival_groups

        own = self.subset(models.replicate)
        linear = own.all_linear(np.arange(len(models)), models.columns, models.beta)
        jumps, groups = (
            log_hazards(self.sets, self.efron, linear, own.counts, self.prior),
            np.empty(linear.shape, np.intp),
        )
        least = np.where(own.weights > 0, np.log(reached / (own.weights + TINY)) - linear, np.inf)
        for model, (present, first, last) in enumerate(zip(*own._spans(), strict=True)):
            rival_groups(_running_maxima(jumps[model, present]), least[model], first, last, groups[model])
        return replace(own, given_groups=groups)

    def held_out_deviance(self, held: Self, replicate: Ints, active: Bools, raw: Floats, auxiliary: Floats) -> Floats:
        """What the rows add to the deviance of the others, after Verweij and van Houwelingen (1993)."""
        both, estimates = (
            self.subset(replicate, self.counts[replicate] + held.counts[replicate]),
            (active, raw, auxiliary),
        )
        return both.deviance_under(np.arange(len(replicate)), *estimates) - self.deviance_under(replicate, *estimates)

    def row_parts(self, replicate: Ints, columns: Ints, beta: Floats) -> tuple[Floats, Floats]:
        """A row has no share of its own in the information.

        So its leverage is that in the Poisson model of the expected events, with an intercept as a nuisance, and its
        score is rescaled to give the Cox model's change.
        """
        from glmstab.models.survival.loops import score_residuals

        (count, k), X = columns.shape, self.matrix.gather(self.sources(replicate), columns)
        scores, counts = np.empty((count, self.matrix.n, k + 1)), np.ascontiguousarray(self.counts[replicate])
        rows = self.all_linear(replicate, columns, beta), counts, np.require(self.prior, float, ["C", "W"])
        score_residuals(self.sets.setting(self.efron), *rows, np.ascontiguousarray(X), scores)
        expected = scores[:, :, k].clip(0)
        roots = np.concatenate([centred_within(X, expected, self.groups[replicate]), np.ones_like(X[:, :1])], axis=1)
        roots = (roots * np.sqrt(expected[:, None])).swapaxes(1, 2)
        poisson = roots[:, :, :k].swapaxes(1, 2) @ roots[:, :, :k]
        scores[:, :, :k] = scores[:, :, :k] @ inverse(self.information(replicate, columns, beta)) @ poisson
        scores[:, :, k] = self.weights[replicate] * self.sets.status - expected
        return scores, roots[:, :, None]


def _running_maxima(values: Floats) -> Floats:
    """(powers, E) the greatest of the 1, 2, 4, ... values from each place."""
    maxima = [values]
    while (half := 2 ** (len(maxima) - 1)) < len(values):
        maxima.append(np.append(np.maximum(maxima[-1][:-half], maxima[-1][half:]), maxima[-1][-half:]))
    return np.array(maxima)
