"""What is fitted: one family and design, and a batch of replicates that differ in their weights."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.families import Family
from glmstab.fit import losses
from glmstab.fit.linalg import diagonal, inverse, times
from glmstab.fit.losses import Derivatives
from glmstab.fit.matrix import Matrix, Tile

Sums = tuple[Floats, Floats, Floats]

_SINGLE_PRECISION_FLOATS = 8_000_000

_CONVEX_LINKS = {
    "gaussian": ("identity",),
    "binomial": ("logit", "probit", "cloglog", "log"),
    "poisson": ("log", "identity", "sqrt"),
    "negbin": ("log",),
    "gamma": ("inverse", "log"),
    "inverse.gaussian": ("1/mu^2", "inverse"),
}


@dataclass(frozen=True, eq=False)
class Problem:
    """Methods take a batch of models as `replicate` (m,), `columns` (m, k) and coefficients `beta` (m, k)."""

    matrix: Matrix
    family: Family
    y: Floats  # (n,) or (b, n)
    offset: Floats | None  # (n,) or (b, n)
    prior: Floats  # (n,) the weight of one copy of a row
    counts: Floats  # (b, n)
    source: Ints | None = None  # (b,) each replicate's design, where designs differ and are not in that order
    keeps_sign: bool = False  # whether Gaussian means must be positive, and so may not cross the inverse link's pole

    has_auxiliary: ClassVar[bool] = False  # whether models carry a parameter besides their coefficients
    nested: ClassVar[bool] = True  # whether more columns never raise the deviance
    exact_hessian: ClassVar[bool] = True  # where the loss is canonical
    finest_precision: ClassVar[float] = np.inf  # a precision that every fit needs
    jitter: ClassVar[float] = 0  # rounding in the objective, beyond that of a sum over rows

    def subset(self, replicate: Ints, counts: Floats | None = None) -> Self:
        """The same problem for some replicates, which may repeat, and with other counts if these are given."""
        y, offset = (v if v is None or v.ndim == 1 else v[replicate] for v in (self.y, self.offset))
        assert y is not None
        counts = self.counts[replicate] if counts is None else counts
        return replace(self, y=y, offset=offset, counts=counts, source=self.sources(replicate))

    @cached_property
    def single_precision(self) -> Self:
        """The problem in single precision where that is quicker, for steps that only bring a start nearer."""
        if not (self.logit_or_poisson and self.exact_hessian) or self.matrix.values.size > _SINGLE_PRECISION_FLOATS:
            return self
        arrays = {"y": self.y, "offset": self.offset, "prior": self.prior, "counts": self.counts}
        singles: dict[str, Any] = {name: v.astype(np.float32) for name, v in arrays.items() if v is not None}
        return replace(self, matrix=self.matrix.single, **singles)

    def sources(self, replicate: Ints) -> Ints:
        return replicate if self.source is None else self.source[replicate]

    @cached_property
    def weights(self) -> Floats:
        return self.counts if (self.prior == 1).all() else self.counts * self.prior

    @cached_property
    def size(self) -> Floats:
        """(b,) the number of rows, copies included, that have any weight."""
        return self.counts @ (self.prior > 0).astype(float)

    @cached_property
    def total_weight(self) -> Floats:
        return self.counts @ self.prior

    @cached_property
    def mean_response(self) -> Floats:
        """(b,) moved half a row inside the range of a count or a proportion if it lies on the edge."""
        mean = np.vecdot(self.weights, self.y) / self.total_weight
        if self.family.discrete:
            mean = np.where(mean > 0, mean, 0.5 / (self.size + 1))
        if self.family.distribution == "binomial":
            mean = np.where(mean < 1 - 1e-12, mean, 1 - 0.5 / (self.size + 1))
        return mean

    @cached_property
    def rounding(self) -> Floats:
        """(b,) a deviance, or a change in one, that is rounding alone."""
        if self.family.discrete:
            return 1e-14 * self.total_weight * (1 + self.mean_response)
        squares = np.vecdot(self.weights, self.y**2 / self.family.variance(self.y))
        return squares * (1e-14 if self.family.distribution == "gamma" else 1e-26)

    def unit(self, replicate: Ints, deviance: Floats) -> Floats:
        """The deviance that is worth about one point of AIC."""
        if self.family.discrete:
            return np.minimum(1, self.total_weight / self.size)[replicate]
        return deviance / self.size[replicate]

    @property
    def logit_or_poisson(self) -> bool:
        """Whether the loss is `logit` or `poisson`: convex, with an exact Hessian and a known conjugate."""
        return self.family.canonical and self.family.discrete

    @property
    def separable(self) -> bool:
        """Whether coefficients can diverge."""
        return self.family.discrete and self.family.link.name not in ("identity", "sqrt")

    @property
    def convex(self) -> bool:
        """Whether every start leads to the same fit."""
        return self.family.link.name in _CONVEX_LINKS[self.family.distribution]

    @property
    def bounded(self) -> bool:
        """Whether the optimum can lie where a finite linear predictor gives a mean at the edge of its range."""
        links = ("log",) if self.family.distribution == "binomial" else ("identity", "sqrt")
        return self.family.discrete and self.family.link.name in links

    @property
    def ill_conditioned(self) -> bool:
        """Whether collinearity and separation together could leave a Hessian without a correct digit."""
        matrix = self.matrix
        return (
            (self.separable or self.jitter > 0)
            and matrix.p <= min(matrix.n + 30, 300)
            and matrix.row_geometry.inflation > 1e5
        )

    @property
    def hessian_is_information(self) -> bool:
        """Whether the solver's Hessian is Fisher's information."""
        return self.family.least_squares or (self.logit_or_poisson and self.exact_hessian)

    @cached_property
    def saturated(self) -> Floats:
        """(b,) for a binomial or Poisson loss, the part of the deviance that belongs to the saturated model."""
        inside = losses.inside(self.family, self.y.astype(float, copy=False))
        return 2 * np.vecdot(self.weights, losses.negentropy(self.family, inside).astype(self.y.dtype, copy=False))

    def tiles(self, replicate: Ints, columns: Ints, curved: bool = False) -> Iterator[Tile]:
        return self.matrix.tiles(replicate, self.sources(replicate), columns, curved)

    def linear(self, tile: Tile, beta: Floats) -> Floats:
        eta = tile.linear(beta)
        if self.offset is not None:
            eta += tile.of(self.offset)
        return eta

    def derivatives(self, tile: Tile, beta: Floats, curved: bool = True, expected: bool = False) -> Derivatives:
        y, weights, eta = tile.of(self.y), tile.of(self.weights), self.linear(tile, beta)
        if self.family.least_squares:
            return losses.squares(y, weights, eta, curved)
        if self.logit_or_poisson:
            return (losses.logit if self.family.link.name == "logit" else losses.poisson)(y, weights, eta, curved)
        theta = self.theta(tile.columns, beta[tile.models])[:, None]
        curvature = None if not curved else "expected" if expected else "observed"
        return losses.general(self.family, y, weights, eta, theta, curvature, self.keeps_sign)

    def theta(self, columns: Ints, beta: Floats) -> Floats:
        """(m,) the negative binomial's shape."""
        return np.full(len(beta), np.inf)

    def add_up(self, replicate: Ints, columns: Ints, curved: bool, on_tile: Callable[[Tile], Derivatives]) -> Sums:
        """Deviance, score and, if `curved`, Hessian, from their parts a row."""
        count, width = columns.shape
        deviance, score = np.zeros(count), np.zeros((count, width))
        hessian = np.zeros((count, width, width) if curved else (count, 0, 0))
        for tile in self.tiles(replicate, columns, curved):
            part = on_tile(tile)
            deviance[tile.models] += part.deviance
            score[tile.models] += tile.cross(part.residual)
            if curved and part.curvature is not None:
                hessian[tile.models] += tile.gram(part.curvature)
        return deviance, score, hessian

    def evaluate(self, replicate: Ints, columns: Ints, beta: Floats, curved: bool) -> Sums:
        """The objective that the solver lowers, with its score and Hessian."""
        deviance, score, hessian = self.add_up(replicate, columns, curved, lambda t: self.derivatives(t, beta, curved))
        if self.family.distribution == "binomial":
            deviance += self.saturated[replicate]
        return deviance, score, hessian

    def information(self, replicate: Ints, columns: Ints, beta: Floats) -> Floats:
        """Fisher's information on the coefficients."""
        return self.add_up(replicate, columns, True, lambda tile: self.derivatives(tile, beta, expected=True))[2]

    def deviance(self, replicate: Ints, columns: Ints, beta: Floats, objective: Floats) -> Floats:
        """What criteria judge a fit by, given the objective that it reached."""
        return objective

    def gram(self, replicate: Ints, columns: Ints) -> Floats:
        """X' W X under the replicates' own weights."""
        grams = np.zeros((*columns.shape, columns.shape[1]))
        for tile in self.tiles(replicate, columns, curved=True):
            grams[tile.models] += tile.gram(tile.of(self.weights))
        return grams

    def covariances(self, replicate: Ints, chosen: Bools) -> Floats:
        """(m, k, k) the weighted covariances of the scaled columns that (m, p) `chosen` marks."""
        columns = self.matrix.indices(chosen)
        total, size = self.total_weight[replicate, None], self.size[replicate, None, None]
        _, sums, grams = self.add_up(
            replicate, columns, True, lambda t: Derivatives(np.zeros(1), *[t.of(self.weights)] * 2)
        )
        centred = grams - sums[:, :, None] * (sums / total)[:, None, :]
        varies = diagonal(centred) > 1e-13 * diagonal(grams)  # and not by rounding alone
        return centred * (varies[:, :, None] & varies[:, None, :]) / total[:, :, None] * size / (size - 1)

    def comparable_deviance(self, y: Floats, mu: Floats, theta: Floats) -> Floats:
        """Each row's deviance, from a baseline that all models share."""
        return self.family.unit_deviance(y, mu)

    def start(self, replicate: Ints, columns: Ints, as_in_r: bool = False) -> tuple[Floats, Floats | None]:
        """Coefficients and covariance from one weighted regression on the responses, much as R's `glm` begins."""
        link = self.family.link

        def working(tile: Tile) -> Derivatives:
            y, weights = tile.of(self.y), tile.of(self.weights)
            if not self.family.least_squares:
                centre = self.mean_response[tile.replicate, None]
                mu = (y + centre) / 2 if self.family.discrete else np.where(y > 0, y, centre)
                if as_in_r:
                    prior = tile.of(self.prior)
                    mu = (prior * y + 0.5) / (prior + 1) if self.family.discrete else mu
                eta = link.linear(mu)
                slope = link.slope(eta)
                y, weights = eta + (y - mu) / slope, weights * slope**2 / self.family.variance(mu, theta=1)
            if self.offset is not None:
                y = y - tile.of(self.offset)
            return Derivatives(np.zeros(1), weights * y, weights)

        _, target, hessian = self.add_up(replicate, columns, True, working)
        covariance = inverse(hessian)
        return times(covariance, target), None if self.has_auxiliary else covariance

    def safe_start(self, replicate: Ints, columns: Ints) -> Floats:
        """The intercept alone, which gives valid means where a regression on the responses may not."""
        level = self.family.link.linear(self.mean_response)
        if self.offset is not None:
            drawn = np.where(self.weights > 0, self.offset, np.nan)
            level = level - (np.nanmax if self.family.link.name == "log" else np.nanmin)(drawn, axis=1)
        first = (columns == 0) & self.matrix.intercept
        return np.where(first, level[replicate, None] * self.matrix.scale[:1].prod(), 0.0)

    def dispersion(self, replicate: Ints, columns: Ints, beta: Floats) -> Floats:
        """(m,) Pearson's statistic over the residual degrees of freedom."""
        pearson = np.zeros(len(replicate))
        for tile in self.tiles(replicate, columns):
            _, residual, curvature = self.derivatives(tile, beta, expected=True)
            assert curvature is not None
            pearson[tile.models] += np.vecdot(residual, residual / np.maximum(curvature, 1e-300))
        left = self.size[replicate] - (columns < self.matrix.p).sum(1)
        return pearson / np.where(left > 0, left, np.nan)
