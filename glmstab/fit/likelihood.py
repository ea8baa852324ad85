"""All that the solver and the searches know of a model: its likelihood, on a batch of resamples of one design."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, Responses, Texts, in_parts, rows_of
from glmstab.fit.linalg import ONLY_ROUNDING, diagonal
from glmstab.fit.matrix import Matrix, Tile
from glmstab.fit.solutions import Solutions

CONSTANT_RESPONSE = "constant response"
NO_CONVERGENCE = "a fit did not converge"
IMPOSSIBLE = 1e100  # the deviance of a held-out row that a model rules out, so that the model cannot win
ROUNDING_PER_ROW = 1e-14  # in a deviance
# Separated rows keep this trace of curvature, so that a Hessian never loses rank.
LEAST_CURVATURE = 1e-14
_NARROW = 24  # columns, whose Gram matrix is as quickly summed again as looked up
_BORDER_WIDTH = 24  # outside columns per Hessian: more would waste work on their pairs, and fewer on the rows

Sums = tuple[Floats, Floats, Floats]  # (m,) objective, (m, k) score, (m, k, k) Hessian
# A change in the rows' slopes: that of an (m, k) step in the parameters, or that from some fits to others.
Onwards = Floats | tuple[Solutions, Solutions] | None


class Derivatives(NamedTuple):
    """A tile's deviance, and the derivatives of half of it in each linear predictor, the first with its sign turned."""

    deviance: Floats  # (m,)
    residual: Floats  # (m, rows)
    curvature: Floats | None  # (m, rows)


class Borders(NamedTuple):
    """What c more columns, at coefficients of 0, add to the models' scores and Hessians."""

    score: Floats  # (m, c)
    cross: Floats  # (m, c, k) with the models' own columns
    band: Floats  # (m, c, lags) with each other: place j with place j + lag, where both are of one term


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Methods take a batch of models as `replicate` (m,), `columns` (m, k) and the solver's parameters `beta` (m, k).

    A subclass must give `evaluate`. Every shortcut is opt-in, and its default is slow and right.
    """

    matrix: Matrix
    y: Responses  # (n,) or (b, n)
    offset: Floats | None  # (n,) or (b, n)
    prior: Floats  # (n,) the weight of one copy of a row
    counts: Floats  # (b, n)
    source: Ints | None = None  # (b,) each replicate's design, where designs differ and are not in that order

    by_replicate: ClassVar[tuple[str, ...]] = ("y", "offset")  # the fields that may have a row per replicate
    nested: ClassVar[bool] = True  # whether more columns never raise the deviance
    counts_auxiliaries: ClassVar[bool] = True  # against the residual degrees of freedom
    finest_precision: ClassVar[float] = np.inf  # a precision that every fit needs
    jitter: ClassVar[float] = 0  # rounding in the objective, beyond that of a sum over rows

    # The objective

    def evaluate(self, replicate: Ints, columns: Ints, beta: Floats, curved: bool) -> Sums:
        """The deviance that the solver lowers, and of half of it minus the gradient and, if `curved`, the Hessian."""
        raise NotImplementedError

    def deviance(self, replicate: Ints, columns: Ints, beta: Floats, objective: Floats) -> Floats:
        """What criteria judge a fit by, given the objective that it reached."""
        return objective

    def failures(self) -> Texts:
        """(b,) why a resample has nothing to model, or ""."""
        heaviest = self.weights.argmax(1)
        some = self.y[heaviest] if self.y.ndim == 1 else self.y[np.arange(len(heaviest)), heaviest]
        return np.where(np.vecdot(self.weights, self.y != some[:, None]) == 0, CONSTANT_RESPONSE, "").astype(object)

    def columns(self, replicate: Ints, active: Bools) -> Ints:
        """(m, k) the (m, p) `active` columns, and after them the auxiliary parameters that the replicates estimate."""
        return self.matrix.indices(np.hstack([active, self.estimated_auxiliaries[replicate]]))

    @cached_property
    def estimated_auxiliaries(self) -> Bools:
        """(b, q)"""
        return np.ones((len(self.counts), self.matrix.auxiliaries), bool)

    # The resamples

    def subset(self, replicate: Ints, counts: Floats | None = None) -> Self:
        """The same for some replicates, which may repeat, and with other counts if these are given."""
        own = {name: rows_of(getattr(self, name), replicate) for name in self.by_replicate}
        counts = self.counts[replicate] if counts is None else counts
        return replace(self, counts=counts, source=self.sources(replicate), **own)

    def sources(self, replicate: Ints) -> Ints:
        return replicate if self.source is None else self.source[replicate]

    @cached_property
    def weights(self) -> Floats:
        return self.counts if (self.prior == 1).all() else self.counts * self.prior

    @cached_property
    def size(self) -> Floats:
        """(b,) the number of rows, copies included, that have any weight."""
        return self.total_weight if self.weights is self.counts else self.counts @ (self.prior > 0).astype(float)

    @cached_property
    def total_weight(self) -> Floats:
        return np.vecdot(self.counts, self.prior)

    # What the solver may assume

    @property
    def convex(self) -> bool:
        """Whether every start leads to the same fit, so that a model may start from its neighbour."""
        return False

    @property
    def quadratic(self) -> bool:
        """Whether this is least squares, so that one Newton step is exact."""
        return False

    @property
    def self_concordant(self) -> bool:
        """Whether the Hessian is exact, and `longest_move` limits how it changes; see docs/development/numerics.md."""
        return False

    @property
    def separable(self) -> bool:
        """Whether coefficients can diverge. If so, `without_perfect_rows` must say which do."""
        return False

    @property
    def ill_conditioned(self) -> bool:
        """Whether collinearity and separation together could leave a Hessian without a correct digit."""
        return (self.separable or self.jitter > 0) and self.matrix.nearly_collinear

    def inflation(self, replicate: Ints, covariance: Floats) -> Floats:
        """(m,) about the condition numbers of the Hessians that have these inverses."""
        return np.abs(diagonal(covariance)).max(1) * self.total_weight[replicate]

    @cached_property
    def rounding(self) -> Floats:
        """(b,) a deviance, or a change in one, that is rounding alone."""
        return ROUNDING_PER_ROW * self.total_weight

    def unit(self, replicate: Ints, deviance: Floats) -> Floats:
        """The deviance that is worth about one point of AIC."""
        return np.minimum(1, self.total_weight / self.size)[replicate]

    def most_gain(self, replicate: Ints, objective: Floats) -> Floats:
        """About how much of the objective is left to gain."""
        return np.abs(objective) + 1

    @property
    def approximate(self) -> Self:
        """A quicker and less precise likelihood, for steps that only bring a start nearer."""
        return self

    def start(self, replicate: Ints, columns: Ints) -> tuple[Floats, Floats | None]:
        """Parameters to begin from, and a covariance for the first steps if one comes cheaply."""
        return self.null_start(replicate, columns), None

    def null_start(self, replicate: Ints, columns: Ints) -> Floats:
        """Parameters at or near those of the model with no terms, at which the objective is finite."""
        return np.zeros(columns.shape)

    def fit_with_care(self, replicate: Ints, columns: Ints, precision: float, ridged: bool) -> Solutions | None:
        """Fits from scratch, where Newton's method alone may stall or find a local minimum; None if it will do."""
        return None

    # Bounds

    def rough_move(self, replicate: Ints, columns: Ints, beta: Floats, change: Floats) -> Floats:
        """(m,) a bound on `longest_move` that needs no pass over the rows."""
        raise NotImplementedError

    def longest_move(self, replicate: Ints, columns: Ints, beta: Floats, change: Floats) -> Floats:
        """(m,) how far a change from `beta` moves any row, in units over which its curvature can fall by a factor e."""
        return self.rough_move(replicate, columns, beta, change)

    def exact_move(self, replicate: Ints, columns: Ints, beta: Floats, change: Floats) -> Floats:
        """`longest_move` at its tightest, for a pass over the rows."""
        return self.longest_move(replicate, columns, beta, change)

    @property
    def dual_floor(self) -> Callable[[Solutions, Bools, Onwards], Floats] | None:
        """A tighter and dearer bound than the one from `longest_move`, if the likelihood has one."""
        return None

    @property
    def unpenalised(self) -> "Likelihood | None":
        """If estimates are penalised but judged by their deviance: the likelihood whose best deviance bounds that."""
        return None

    def holding(self, column: Ints) -> Self:
        """For fits that each lack a column (b,), whose part is in the offset. A penalty may still depend on it."""
        return self

    def borders(self, parents: Solutions, outside: Ints, owner: Ints) -> Borders:
        """For the `outside` columns, whose terms are `owner`. A few whole terms at a time join each model."""
        (count, k), lags = parents.columns.shape, int(np.bincount(owner).max())
        found = Borders(*(np.zeros((count, len(outside), *last)) for last in ((), (k,), (lags,))))
        firsts = np.flatnonzero(np.diff(owner, prepend=-1))
        firsts = firsts[np.unique(firsts // max(_BORDER_WIDTH, k), return_index=True)[1]]
        for block in np.split(np.arange(len(outside)), firsts[1:]):
            for at in in_parts(count, (k + len(block)) ** 2):
                replicate, own = parents.replicate[at], parents.columns[at]
                inside = (own[:, :, None] == outside[block]).any(1)
                columns = np.hstack([own, np.where(inside, self.matrix.pad, outside[block])])
                beta = np.pad(parents.beta[at], ((0, 0), (0, len(block))))
                _, score, hessian = self.evaluate(replicate, columns, beta, True)
                found.score[at, block], found.cross[at, block] = score[:, k:], hessian[:, k:, :k]
                for lag in range(min(lags, len(block))):
                    found.band[at, block[: len(block) - lag], lag] = hessian[:, k:, k:].diagonal(lag, 1, 2)
        return found

    # Ranks and separation

    def identifying_rows(self, replicate: Ints, columns: Ints) -> Floats:
        """(m, k, n) weighted columns, of which a combination is zero just if it leaves the likelihood as it is."""
        return self.matrix.gather(self.sources(replicate), columns) * np.sqrt(self.weights[replicate, None])

    def gram(self, replicate: Ints, columns: Ints) -> Floats:
        """(m, k, k) the inner products of the `identifying_rows`."""
        if self.recalls_grams(replicate, columns):
            size = self.matrix.pad + 1
            return self._whole_grams.take(((size * replicate[:, None] + columns) * size)[:, :, None] + columns[:, None])
        return self._summed_grams(replicate, columns)

    def recalls_grams(self, replicate: Ints, columns: Ints) -> bool:
        """Whether the Gram matrices of all the columns are at hand, or would cost little more than these."""
        worth = 2 * len(replicate) >= len(self.counts) and _NARROW < self.matrix.p <= 1.3 * columns.shape[1]
        return worth or "_whole_grams" in vars(self)

    @cached_property
    def _whole_grams(self) -> Floats:
        count = len(self.counts)
        return self._summed_grams(np.arange(count), np.tile(np.arange(self.matrix.pad + 1), (count, 1)))

    def _summed_grams(self, replicate: Ints, columns: Ints) -> Floats:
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
        varies = diagonal(centred) > ONLY_ROUNDING * diagonal(grams)
        return centred * (varies[:, :, None] & varies[:, None, :]) / total[:, :, None] * size / (size - 1)

    def without_perfect_rows(self, models: Solutions, reached: Floats) -> Self:
        """A replicate per model, without what the model fits to within a (m, 1) deviance `reached` of perfection."""
        raise NotImplementedError

    # Criteria and tests

    @property
    def sample_size(self) -> Floats:
        """(b,) the n of a criterion."""
        return self.size

    @property
    def other_parameters(self) -> Ints:
        """(b,) how many parameters a model has besides its coefficients."""
        return self.estimated_auxiliaries.sum(1) + self.estimates_dispersion

    def complete_df(self, replicate: Ints, rank: Ints) -> Floats:
        """(m,) the residual degrees of freedom, as mice counts them for pooling."""
        auxiliaries = self.estimated_auxiliaries[replicate].sum(1) * self.counts_auxiliaries
        return np.maximum(self.sample_size[replicate] - rank - auxiliaries, 1)

    @property
    def estimates_dispersion(self) -> bool:
        """Whether covariances must be multiplied by `dispersion`."""
        return False

    @property
    def shares_dispersion(self) -> bool:
        """Whether there is only a quasi-likelihood, so that all models are judged by the largest one's dispersion."""
        return False

    @property
    def fits_variance(self) -> bool:
        """Whether the deviance is in the response's units, and so is no -2 log L until a variance is fitted."""
        return False

    @property
    def tests_by_log_l(self) -> bool:
        """Whether a likelihood-ratio test compares `minus_two_log_l`, and not deviances over a dispersion."""
        return False

    def minus_two_log_l(self, replicate: Ints, deviance: Floats) -> Floats:
        """Minus twice the log likelihood, but for a constant of each replicate. It rises with the deviance."""
        return deviance

    def dispersion(self, replicate: Ints, columns: Ints, beta: Floats) -> Floats:
        return np.ones(len(replicate))

    def notable_change(self, tau: float) -> Floats:
        """(b,) the change in the linear predictor that is a relative change of `tau` in its effect."""
        return np.full(len(self.counts), np.log1p(tau))

    def held_out_deviance(self, held: Self, replicate: Ints, active: Bools, raw: Floats, auxiliary: Floats) -> Floats:
        """(m,) the deviance of the rows that are `held` out of the replicates, under `raw` estimates from the rest."""
        return held.deviance_under(replicate, active, raw, auxiliary)

    def deviance_under(self, replicate: Ints, active: Bools, raw: Floats, auxiliary: Floats) -> Floats:
        """(m,) the deviance at given estimates, which are as `finish` reports them."""
        columns = self.matrix.indices(np.hstack([active, np.ones(auxiliary.shape, bool)]))
        beta = self.parameters(replicate, columns, raw, auxiliary)
        return self.evaluate(replicate, columns, beta, False)[0]

    # Estimates as they are reported

    @property
    def hessian_is_information(self) -> bool:
        """Whether the solver's Hessian is the one that standard errors come from."""
        return True

    def information(self, replicate: Ints, columns: Ints, beta: Floats) -> Floats:
        """(m, k, k) the matrix whose inverse is the covariance at a dispersion of 1."""
        return self.evaluate(replicate, columns, beta, True)[2]

    def row_parts(self, replicate: Ints, columns: Ints, beta: Floats) -> tuple[Floats, Floats]:
        """Each row's (m, n, k) share of the score, and (m, n, r, k) roots of its share of the information.

        Nuisance parameters may follow the k columns.
        """
        raise NotImplementedError

    def reported(self, columns: Ints, beta: Floats) -> Floats:
        """(m, k) the parameters that are reported and tested, where the solver works with others."""
        return beta

    def reported_covariance(self, columns: Ints, beta: Floats, covariance: Floats) -> Floats:
        return covariance

    def coefficients(self, columns: Ints, beta: Floats) -> Floats:
        """(m, p) in raw units."""
        return self.matrix.raw_coefficients(columns, self.reported(columns, beta))

    def auxiliary(self, replicate: Ints, columns: Ints, beta: Floats) -> Floats:
        """(m, q) what predictions need besides the coefficients."""
        return np.zeros((len(replicate), 0))

    def parameters(self, replicate: Ints, columns: Ints, raw: Floats, auxiliary: Floats) -> Floats:
        """(m, k) the reverse of `coefficients` and `auxiliary`."""
        return self.matrix.from_raw_units(columns, raw)

    # Help for a subclass

    def tiles(self, replicate: Ints, columns: Ints, curved: bool = False, whole_rows: bool = False) -> Iterator[Tile]:
        return self.matrix.tiles(replicate, self.sources(replicate), columns, curved, whole_rows)

    def linear(self, tile: Tile, beta: Floats) -> Floats:
        eta = tile.linear(beta)
        if self.offset is not None:
            eta += tile.of(self.offset)
        return eta

    def all_linear(self, replicate: Ints, columns: Ints, beta: Floats) -> Floats:
        """(m, n) the linear predictors."""
        linear = np.empty((len(replicate), self.matrix.n))
        for tile in self.tiles(replicate, columns):
            linear[tile.models, tile.rows] = self.linear(tile, beta)
        return linear

    def range_of_moves(self, replicate: Ints, columns: Ints, change: Floats) -> tuple[Floats, Floats]:
        """(m,) the least and the greatest change in a row's linear predictor."""
        low, high = np.empty((2, len(replicate)))
        for tile in self.tiles(replicate, columns, whole_rows=True):
            moves = tile.linear(change)
            low[tile.models], high[tile.models] = moves.min(1), moves.max(1)
        return low, high

    def add_up(self, replicate: Ints, columns: Ints, curved: bool, on_tile: Callable[[Tile], Derivatives]) -> Sums:
        """Deviance, score and, if `curved`, Hessian, from their parts per row."""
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
