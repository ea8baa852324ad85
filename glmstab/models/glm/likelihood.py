"""The likelihood of a generalised linear model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np

from glmstab.arrays import TINY, Bools, Floats, Ints, Texts
from glmstab.fit import Likelihood, Solutions
from glmstab.fit.likelihood import IMPOSSIBLE, Borders, Derivatives, Onwards, Sums
from glmstab.fit.linalg import inverse, times
from glmstab.fit.matrix import Tile
from glmstab.models.glm.duality import dual_floor
from glmstab.models.glm.links import EDGE
from glmstab.models.glm.losses import Canonical, Loss
from glmstab.models.glm.starts import fit_with_care

_ALL_EVENTS = 1 - 1e-12  # a mean proportion


@dataclass(frozen=True, eq=False, kw_only=True)
class GLM(Likelihood):
    family: Any
    fixed: Floats | None = None  # (b, q) the family's auxiliary parameters, where they are not estimated
    positive: bool = False  # whether Gaussian means must be positive, and so may not cross the inverse link's pole

    by_replicate = (*Likelihood.by_replicate, "fixed")
    exact_hessian: ClassVar[bool] = True  # under a canonical link

    @cached_property
    def loss(self) -> Loss:
        return replace(self.family.loss, positive=True) if self.positive else self.family.loss

    def _loss_on(self, tile: Tile, beta: Floats) -> Loss:
        return self.loss if self.fixed is None else self.family.given(self.fixed[tile.replicate, None]).loss

    def derivatives(self, tile: Tile, beta: Floats, curved: bool = True, expected: bool = False) -> Derivatives:
        y, weights, eta = tile.of(self.y), tile.of(self.weights), self.linear(tile, beta)
        curvature: Any = None if not curved else "expected" if expected else "observed"
        return self._loss_on(tile, beta).derivatives(y, weights, eta, curvature)

    def _at_estimates(self, tile: Tile, beta: Floats) -> Derivatives:
        """With Fisher's curvature. Rounding may put an optimum at the edge just past it, and that row still counts."""
        eta = self.linear(tile, beta)
        if self.bounded:
            low, high = self.family.linear_range
            eta = np.where(eta <= low, low + EDGE, np.where(eta >= high, high - EDGE, eta))
        return self._loss_on(tile, beta).derivatives(tile.of(self.y), tile.of(self.weights), eta, "expected")

    def evaluate(self, replicate: Ints, columns: Ints, beta: Floats, curved: bool) -> Sums:
        known = self.quadratic and curved and self.recalls_grams(replicate, columns)
        summed = curved and not known
        deviance, score, hessian = self.add_up(replicate, columns, summed, lambda t: self.derivatives(t, beta, summed))
        hessian = self.gram(replicate, columns) if known else hessian
        if not self.loss.from_saturated:
            deviance += self.saturated[replicate]
        return deviance, score, hessian

    @cached_property
    def saturated(self) -> Floats:
        """(b,) the part of the deviance that belongs to the saturated model."""
        rows = self.loss.saturated(self.y.astype(float, copy=False))
        return 2 * np.vecdot(self.weights, rows.astype(self.y.dtype, copy=False))

    @cached_property
    def mean_response(self) -> Floats:
        """(b,) moved half a row inside the range of a count or a proportion if it lies on the edge."""
        mean = np.vecdot(self.weights, self.y) / self.total_weight
        if self.family.has_edge:
            mean = np.where(mean > 0, mean, 0.5 / (self.size + 1))
        if self.family.highest == 1:
            mean = np.where(mean < _ALL_EVENTS, mean, 1 - 0.5 / (self.size + 1))
        return mean

    def with_offset(self, offset: Floats) -> Self:
        """It shares the sums over the rows, none of which involves an offset."""
        other = replace(self, offset=offset)
        shared = ("total_weight", "mean_response", "rounding", *["saturated"] * (not self.loss.from_saturated))
        vars(other).update({name: getattr(self, name) for name in shared})
        return other

    def failures(self) -> Texts:
        failures = super().failures()
        if self.family.highest == 1:  # equal proportions still hold both outcomes
            failures[np.vecdot(self.weights, self.y * (1 - self.y)) > 0] = ""
        return failures

    # What the solver may assume

    @property
    def convex(self) -> bool:
        return self.family.link.name in self.family.convex_links

    @property
    def quadratic(self) -> bool:
        return self.loss.quadratic

    @property
    def self_concordant(self) -> bool:
        return self.loss.self_concordant and self.exact_hessian

    @property
    def _canonical(self) -> bool:
        return isinstance(self.loss, Canonical) and self.exact_hessian

    @property
    def separable(self) -> bool:
        return self.family.has_edge and self.family.link.unitless

    @property
    def bounded(self) -> bool:
        """Whether the optimum can lie where a finite linear predictor gives a mean at the edge of its range."""
        return self.family.has_edge and bool(np.isfinite(self.family.linear_range).any())

    @cached_property
    def rounding(self) -> Floats:
        return self.family.rounding(self.y, self.weights, self.total_weight, self.mean_response)

    def unit(self, replicate: Ints, deviance: Floats) -> Floats:
        return deviance / self.size[replicate] if self.fits_variance else super().unit(replicate, deviance)

    @cached_property
    def approximate(self) -> Self:
        """In single precision, where that is quicker."""
        if not self._canonical or self.matrix.single is None:
            return self
        arrays = {"y": self.y, "offset": self.offset, "prior": self.prior, "counts": self.counts}
        singles: dict[str, Any] = {name: v.astype(np.float32) for name, v in arrays.items() if v is not None}
        return replace(self, matrix=self.matrix.single, **singles)

    def start(self, replicate: Ints, columns: Ints, as_in_r: bool = False) -> tuple[Floats, Floats | None]:
        """Coefficients and covariance from one weighted regression on the responses, much as R's `glm` begins."""
        link, family = self.family.link, self.family.given(np.ones(self.matrix.auxiliaries + 1))

        def working(tile: Tile) -> Derivatives:
            y, weights = tile.of(self.y), tile.of(self.weights)
            if not self.quadratic:
                centre = self.mean_response[tile.replicate, None]
                mu = (y + centre) / 2 if self.family.has_edge else np.where(y > 0, y, centre)
                if as_in_r:
                    prior = tile.of(self.prior)
                    mu = (prior * y + 0.5) / (prior + 1) if self.family.has_edge else mu
                eta = link.linear(mu)
                slope = link.slope(eta)
                y, weights = eta + (y - mu) / slope, weights * slope**2 / family.variance(mu)
            if self.offset is not None:
                y = y - tile.of(self.offset)
            return Derivatives(np.zeros(1), weights * y, weights)

        _, target, hessian = self.add_up(replicate, columns, True, working)
        covariance = inverse(hessian)
        return times(covariance, target), None if self.matrix.auxiliaries else covariance

    def null_start(self, replicate: Ints, columns: Ints) -> Floats:
        """The intercept alone, which gives valid means where a regression on the responses may not."""
        level = self.family.link.linear(self.mean_response)
        if self.offset is not None:
            drawn = np.where(self.weights > 0, self.offset, np.nan)
            level = level - (np.nanmax if self.family.link.name == "log" else np.nanmin)(drawn, axis=1)
        first = (columns == 0) & self.matrix.intercept
        return np.where(first, level[replicate, None] * self.matrix.scale[:1].prod(), 0.0)

    def fit_with_care(self, replicate: Ints, columns: Ints, precision: float, ridged: bool) -> Solutions | None:
        return fit_with_care(self, replicate, columns, precision, ridged) if self.bounded or not self.convex else None

    # Bounds

    def rough_move(self, replicate: Ints, columns: Ints, beta: Floats, change: Floats) -> Floats:
        return self.matrix.rough_move(columns, change) * (not self.quadratic)

    def longest_move(self, replicate: Ints, columns: Ints, beta: Floats, change: Floats) -> Floats:
        if self.quadratic:
            return np.zeros(len(change))
        return self.matrix.longest_move(self.sources(replicate), columns, change)

    def exact_move(self, replicate: Ints, columns: Ints, beta: Floats, change: Floats) -> Floats:
        if self.quadratic:
            return np.zeros(len(change))
        return np.abs(self.range_of_moves(replicate, columns, change)).max(0)

    @property
    def dual_floor(self) -> Callable[[Solutions, Bools, Onwards], Floats] | None:
        return partial(dual_floor, self) if self.loss.has_tangents and self.exact_hessian else None

    def borders(self, parents: Solutions, outside: Ints, owner: Ints) -> Borders:
        """In one pass over the rows, since each row's curvature is one number."""
        if self.matrix.held_sparse:
            return super().borders(parents, outside, owner)
        (count, k), c, lags = parents.columns.shape, len(outside), int(np.bincount(owner).max())
        # Pairs within a term are neighbours in `outside`, so they lie on a few diagonals.
        pairs = [np.flatnonzero(owner[lag:] == owner[: c - lag]) for lag in range(lags)]
        score, cross, band = np.zeros((count, c)), np.zeros((count, c, k)), np.zeros((count, c, lags))
        for tile in self.tiles(parents.replicate, parents.columns, curved=True):
            _, residual, curvature = self.derivatives(tile, parents.beta)
            assert curvature is not None
            values = self.matrix.gather(tile.source, outside, tile.rows)
            score[tile.models] += _against(residual[:, None], values)[:, 0]
            cross[tile.models] += _against(tile.gathered * curvature[:, None], values).swapaxes(1, 2)
            for lag, first in enumerate(pairs):
                products = values**2 if lag == 0 else values[..., first, :] * values[..., first + lag, :]
                band[tile.models, first, lag] += _against(curvature[:, None], products)[:, 0]
        return Borders(score, cross, band)

    def without_perfect_rows(self, models: Solutions, reached: Floats) -> Self:
        """Those are the rows whose means have reached a response at the edge of the range."""
        counts = self.counts[models.replicate]
        for tile in self.tiles(models.replicate, models.columns):
            y, mu = tile.of(self.y), self.family.link.mean(self.linear(tile, models.beta))
            at_edge = (y == self.family.lowest) | (y == self.family.highest)
            counts[tile.models, tile.rows] *= ~at_edge | (tile.of(self.weights) * np.abs(y - mu) > reached[tile.models])
        return self.subset(models.replicate, counts)

    # Criteria and tests

    @property
    def estimates_dispersion(self) -> bool:
        return self.family.estimates_dispersion

    @property
    def shares_dispersion(self) -> bool:
        return self.family.quasi

    @property
    def fits_variance(self) -> bool:
        return not self.family.has_edge

    @property
    def tests_by_log_l(self) -> bool:
        return self.family.tests_by_log_l

    def minus_two_log_l(self, replicate: Ints, deviance: Floats) -> Floats:
        """A prior weight divides a row's variance and is no sample size, so the weights are rescaled to average 1."""
        if not self.fits_variance:
            return deviance
        deviance = np.maximum(deviance, self.rounding[replicate] / 2 + TINY)
        return self.family.profiled(deviance, self.size[replicate], self.total_weight[replicate])

    def dispersion(self, replicate: Ints, columns: Ints, beta: Floats) -> Floats:
        """(m,) Pearson's statistic over the residual degrees of freedom."""
        pearson = np.zeros(len(replicate))
        for tile in self.tiles(replicate, columns):
            _, residual, curvature = self._at_estimates(tile, beta)
            assert curvature is not None
            pearson[tile.models] += np.vecdot(residual, residual / np.maximum(curvature, TINY))
        left = self.size[replicate] - (columns < self.matrix.p).sum(1)
        return pearson / np.where(left > 0, left, np.nan)

    def notable_change(self, tau: float) -> Floats:
        """Under the identity link, `tau` standard deviations of the response."""
        if self.family.link.name != "identity":
            return super().notable_change(tau)
        squares = np.vecdot(self.weights, (self.y - self.mean_response[:, None]) ** 2)
        return tau * np.sqrt(squares / self.total_weight * self.size / (self.size - 1))

    def held_out_deviance(self, held: Self, replicate: Ints, active: Bools, raw: Floats, auxiliary: Floats) -> Floats:
        columns, total = self.matrix.indices(active), np.zeros(len(replicate))
        beta = self.matrix.from_raw_units(columns, raw)
        for tile in self.tiles(replicate, columns):
            weights, eta = tile.of(held.weights), self.linear(tile, beta)
            model, row = np.divmod(cells := np.flatnonzero(weights > 0), weights.shape[1])
            y, family = tile.of(self.y), self.family.given(auxiliary[tile.models][model])
            deviance = family.comparable_deviance(
                y[row] if y.ndim == 1 else y.take(cells), family.link.mean(eta.take(cells))
            )
            deviance = weights.take(cells) * np.nan_to_num(deviance, nan=IMPOSSIBLE, posinf=IMPOSSIBLE)
            total[tile.models] += np.bincount(model, deviance, len(weights))
        return total

    # Estimates as they are reported

    @property
    def hessian_is_information(self) -> bool:
        return self.quadratic or self._canonical

    def information(self, replicate: Ints, columns: Ints, beta: Floats) -> Floats:
        """Fisher's, on the coefficients."""
        return self.add_up(replicate, columns, True, lambda tile: self._at_estimates(tile, beta))[2]

    def row_parts(self, replicate: Ints, columns: Ints, beta: Floats) -> tuple[Floats, Floats]:
        scores, roots = np.empty((2, len(columns), self.matrix.n, columns.shape[1]))
        for tile in self.tiles(replicate, columns, curved=True):
            (_, residual, curvature), X = self._at_estimates(tile, beta), tile.gathered.swapaxes(1, 2)
            assert curvature is not None
            scores[tile.models, tile.rows] = X * residual[:, :, None]
            roots[tile.models, tile.rows] = X * np.sqrt(curvature)[:, :, None]
        return scores, roots[:, :, None]


def _against(left: Floats, values: Floats) -> Floats:
    """(m, k, c) inner products of (m, k, rows) with columns that are shared, (c, rows), or not, (m, c, rows)."""
    if values.ndim == 3:
        return left @ values.swapaxes(1, 2)
    return (left.reshape(-1, left.shape[2]) @ values.T).reshape(*left.shape[:2], -1)
