"""The design matrix as the solver sees it: centred, scaled, and visited in tiles that fit the cache."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from glmstab.arrays import TINY, Bools, Floats, Ints
from glmstab.fit.linalg import ONLY_ROUNDING, diagonal, standardised, times
from glmstab.fit.ranks import factored
from glmstab.fit.sparsity import Sparsity, Split, pair_places

_TILE_FLOATS = 131_072
_TILE_ROWS = 512
_GATHERED_FLOATS = 262_144
_PRODUCT_FLOATS = 16_000_000
_CACHED_FLOATS = 4_000_000
_SINGLE_PRECISION_FLOATS = 8_000_000
_FEWEST_SPARSE = 32  # columns
_SAMPLED_ROWS = 1001
_CANCELLED = 1e-7  # a sum this small, beside its largest term, is taken for 0
_COLLINEAR = 1e5  # a variance inflation factor
_MOST_STUDIED = 300  # columns, beyond which that factor would cost more than the fits that it guards
_LEVERAGE_SLACK = 1.02  # for the rounding in a leverage, and for columns that are only nearly aliased


class Matrix:
    """X of shape (n, p), shared by all replicates, or (b, n, p).

    A model names its columns by a row of indices. Columns of zeros follow the real ones: one for each of the
    `auxiliaries`, which are parameters but no coefficients, and `pad`, which fills the rows of smaller models.
    Columns are centred if there is an intercept, or something else that `absorbs` a constant.
    """

    held_sparse = False

    def __init__(self, X: Floats, intercept: bool, auxiliaries: int = 0, absorbs: bool = False) -> None:
        self.n, self.p = X.shape[-2:]
        self.auxiliaries, self.pad = auxiliaries, self.p + auxiliaries
        self.intercept, self.shared = intercept, X.ndim == 2
        # Centre and scale change only the rounding. Medians keep rare indicators sparse and ignore wild rows.
        sample = X[..., :: max(1, self.n // _SAMPLED_ROWS), :]
        sample = sample if self.shared else np.concatenate(sample[:3])
        self.centre = np.zeros(self.p)
        if intercept or absorbs:
            self.centre[intercept:] = np.sort(sample[:, intercept:], axis=0)[len(sample) // 2]
        self.values = np.zeros((*X.shape[:-2], self.pad + 1, self.n))
        real = self.values[..., : self.p, :]
        np.subtract(X.swapaxes(-1, -2), self.centre[:, None], out=real)
        over = -1 if self.shared else (0, 2)
        reach = np.maximum(real.max(over), -real.min(over))
        shares = (sample - self.centre) / (reach + TINY)  # whose squares cannot overflow
        typical = reach * np.sqrt(np.einsum("rp,rp->p", shares, shares) / len(sample))
        self.scale = np.exp2(np.frexp(np.where(typical > 0, typical, reach))[1].astype(float))
        varies = reach > ONLY_ROUNDING * np.abs(self.centre)
        real *= (varies / self.scale)[:, None]
        self.reach = np.concatenate([reach / self.scale, np.ones(auxiliaries), [0]])

    def indices(self, chosen: Bools) -> Ints:
        """(m, k) the columns that (m, p) `chosen` marks, in order and padded."""
        sizes = chosen.sum(1)
        columns = np.full((len(chosen), max(1, sizes.max(initial=0))), self.pad)
        columns[np.arange(columns.shape[1]) < sizes[:, None]] = np.nonzero(chosen)[1]
        return columns

    def scatter(self, columns: Ints, values: Floats | Bools | Ints) -> np.ndarray:
        """(m, pad + 1) values at their columns, and zero elsewhere."""
        wide = np.zeros((len(columns), self.pad + 1), values.dtype)
        wide[np.arange(len(columns))[:, None], columns] = values
        return wide

    def in_raw_units(self, coefficients: Floats) -> Floats:
        """(..., p) coefficients for the columns as they were given."""
        raw = coefficients / self.scale
        if self.intercept:
            raw[..., 0] -= raw @ self.centre
        return raw

    def raw_support(self, vectors: Floats) -> Bools:
        """(m, p) the raw coefficients that any of (m, d, p) changes in the solver's coefficients moves."""
        moved = vectors != 0
        if self.intercept:
            shift = vectors / self.scale * np.append(1, -self.centre[1:])
            moved[:, :, 0] = np.abs(shift.sum(2)) > _CANCELLED * np.abs(shift).max(2, initial=0)
        return np.count_nonzero(moved, axis=1) > 0

    def from_raw_units(self, columns: Ints, coefficients: Floats) -> Floats:
        """(m, k) the reverse of `raw_coefficients`."""
        beta = np.pad(coefficients * self.scale, ((0, 0), (0, self.auxiliaries + 1)))
        if self.intercept:
            beta[:, 0] += coefficients @ self.centre * self.scale[0]
        return np.take_along_axis(beta, columns, axis=1)

    def raw_coefficients(self, columns: Ints, beta: Floats) -> Floats:
        """(m, p) from (m, k) coefficients."""
        return self.in_raw_units(self.scatter(columns, beta)[:, : self.p])

    def raw_variances(self, columns: Ints, covariance: Floats) -> Floats:
        """(m, p) the variances of `raw_coefficients`."""
        variances = self.scatter(columns, diagonal(covariance))[:, : self.p] / self.scale**2
        if self.intercept:
            share = np.concatenate(
                [1 / self.scale[:1], -self.centre[1:] / self.scale[1:], np.zeros(self.auxiliaries + 1)]
            )[columns]
            variances[:, 0] = np.vecdot(share, times(covariance, share))
        return variances

    def raw_covariance(self, columns: Ints, covariance: Floats) -> Floats:
        """(c, c) one model's whole covariance in raw units, for the real columns among its (k,) `columns`."""
        real = columns < self.p
        to_raw = np.diag(1 / self.scale[columns[real]])
        if self.intercept:
            to_raw[0] -= self.centre[columns[real]] @ to_raw
        return to_raw @ covariance[np.ix_(real, real)] @ to_raw.T

    @cached_property
    def products(self) -> tuple[Floats, Ints]:
        """Each pair of columns multiplied, so that one matrix product gives many Hessians; and each pair's place."""
        place = pair_places(self.p, self.pad + 1)
        products = np.zeros((place.max() + 1, self.n))
        for j in range(self.p):
            np.multiply(self.values[j], self.values[j : self.p], out=products[place[j, j] : place[j, self.p - 1] + 1])
        return products, place

    @cached_property
    def sparsity(self) -> Sparsity:
        return Sparsity.of(self.values, self._split.full)

    @cached_property
    def _split(self) -> Split:
        return Split(np.count_nonzero(self.values[: self.p], axis=1) / self.n, self.n)

    def _sparse_for(self, width: int) -> bool:
        return self.shared and _FEWEST_SPARSE <= self.p <= 3 * width + 6 and self._split.pays_for(width)

    @cached_property
    def single(self) -> "Matrix | None":
        """The same in single precision, unless a copy would take too much memory, or sums are sparse."""
        if self._sparse_for(self.p) or self.values.size > _SINGLE_PRECISION_FLOATS:
            return None
        single = copy(self)
        single.values = self.values.astype(np.float32)
        return single

    # Over all rows, unweighted, for each of the s designs that it holds

    @cached_property
    def _grams(self) -> Floats:
        """(s, pad + 1, pad + 1)"""
        values = self.values.reshape(-1, self.pad + 1, self.n)
        return values @ values.swapaxes(1, 2)

    @cached_property
    def _whitening(self) -> Floats:
        scaled, length = standardised(self._grams)
        return factored(scaled).whitening / length[:, None, :]

    @cached_property
    def _leverage(self) -> Floats:
        """(s,) the largest of any row."""
        values = self.values.reshape(-1, self.pad + 1, self.n)
        at_once = max(_TILE_ROWS, _GATHERED_FLOATS // values[:, :, 0].size)
        parts = (self._whitening @ values[:, :, first : first + at_once] for first in range(0, self.n, at_once))
        return np.max([np.einsum("skr,skr->sr", part, part).max(1) for part in parts], axis=0)

    @cached_property
    def nearly_collinear(self) -> bool:
        """By the largest variance inflation factor among the columns that are not aliased."""
        if self.p > min(self.n + 30, _MOST_STUDIED):
            return False
        inflation = np.einsum("sjk,sjk->sk", self._whitening, self._whitening) * diagonal(self._grams)
        return bool(inflation.max() > _COLLINEAR)

    def rough_move(self, columns: Ints, change: Floats) -> Floats:
        """(m,) a bound on how far a change in the parameters moves any row's linear predictor."""
        return np.vecdot(np.abs(change), self.reach[columns])

    def longest_move(self, source: Ints, columns: Ints, change: Floats) -> Floats:
        """The same, but tighter: a row's share of the sum of squared moves is at most its leverage."""
        rough = self.rough_move(columns, change)
        if self.p > 4 * change.shape[1] + 20:  # the product would cost more than it saves
            return rough + TINY
        grams, leverage, wide = self._grams, self._leverage, self.scatter(columns, change)
        squares = np.vecdot(wide, wide @ grams[0] if self.shared else times(grams[source], wide))
        return np.fmin(rough, np.sqrt(_LEVERAGE_SLACK * leverage[0 if self.shared else source] * squares)) + TINY

    def gather(self, source: Ints, columns: Ints, rows: slice = slice(None)) -> Floats:
        """(c,) or (m, c) columns, as (c, rows) or (m, c, rows)."""
        return self.values[columns, rows] if self.shared else self.values[source[:, None], columns, rows]

    def tiles(self, replicate: Ints, source: Ints, columns: Ints, curved: bool, whole_rows: bool) -> Iterator["Tile"]:
        """Cover all models and rows. `source` picks each model's X, and `curved` says that Hessians are wanted."""
        count, width = columns.shape
        if self._sparse_for(width):
            height = max(1, _TILE_FLOATS // self.n)
            for models in (slice(first, first + height) for first in range(0, count, height)):
                own = replicate[models]
                yield _SparseTile(self, own, own, columns[models], models, slice(0, self.n), True, True)
            return
        whole = self.shared and self.p <= 12 * width + 12
        paired = whole and count > 3 and self.p <= 3 * width + 6 and self.n * self.p**2 <= 2 * _PRODUCT_FLOATS
        # Products that are not in the cache take longer to read than a few Hessians take to sum.
        paired &= self.n * self.p**2 <= _CACHED_FLOATS or count * width * (width + 40) > 30 * self.p**2
        floats = _TILE_FLOATS if whole and (paired or not curved) else min(_TILE_FLOATS, _GATHERED_FLOATS // width)
        shortest = self.n if whole_rows else max(_TILE_ROWS, 2 * width)
        height = max(1, min(count, max(floats // self.n, floats // shortest)))
        length = max(shortest, floats // height)
        for first in range(0, count, height):
            models = slice(first, first + height)
            own = replicate[models]
            for start in range(0, self.n, length):
                rows = slice(start, start + length)
                yield self._tile(
                    own, own if source is replicate else source[models], columns[models], models, rows, whole, paired
                )

    def _tile(self, replicate: Ints, *others: Any) -> "Tile":
        return Tile(self, replicate, *others)


@dataclass
class Tile:
    """Some models on some rows. Where few columns go unused, multiplying by all beats gathering each model's."""

    matrix: Matrix
    replicate: Ints
    source: Ints
    columns: Ints
    models: slice
    rows: slice
    whole: bool
    paired: bool

    def of(self, values: np.ndarray) -> np.ndarray:
        """The tile's part of (n,) or (b, n) values, which must not be written to."""
        return values[self.rows] if values.ndim == 1 else values[self._replicates, self.rows]

    @cached_property
    def _replicates(self) -> Ints | slice:
        """A run of replicates needs no copy."""
        first, count = int(self.replicate[0]), len(self.replicate)
        run = self.replicate[-1] - first == count - 1 and (self.replicate[1:] > self.replicate[:-1]).all()
        return slice(first, first + count) if run else self.replicate

    @cached_property
    def gathered(self) -> Floats:
        """(m, k, rows) each model's own columns."""
        return self.matrix.gather(self.source, self.columns, self.rows)

    def linear(self, beta: Floats) -> Floats:
        """X times the tile's part of `beta`."""
        beta = beta[self.models].astype(self.matrix.values.dtype, copy=False)
        if self.whole:
            return self.matrix.scatter(self.columns, beta) @ self.matrix.values[:, self.rows]
        return (beta[:, None] @ self.gathered)[:, 0]

    def cross(self, values: Floats) -> Floats:
        """X' times (m, rows) values."""
        if self.whole:
            return (values @ self.matrix.values[:, self.rows].T)[np.arange(len(values))[:, None], self.columns]
        return (self.gathered @ values[:, :, None])[:, :, 0]

    def gram(self, weights: Floats) -> Floats:
        """X' W X for (m, rows) weights."""
        if self.paired:
            packed, place = self._summed_products(weights)
            if (self.columns == self.columns[0]).all():
                return packed[:, place[np.ix_(self.columns[0], self.columns[0])]]
            return packed.take(self._places(place, packed.shape[1]))
        # BLAS needs only half the work for a matrix times its own transpose.
        rooted = self.matrix.gather(self.source, self.columns, self.rows) if self.whole else self.gathered.copy()
        rooted *= np.sqrt(np.maximum(weights, 0))[:, None, :]
        return rooted @ rooted.swapaxes(1, 2)

    def quadratic_forms(self, matrices: Floats) -> Floats:
        """(m, rows) x' A x for each row x, and (m, k, k) symmetric A."""
        if not self.paired or type(self) is not Tile:
            return np.einsum("mkr,mkr->mr", matrices @ self.gathered, self.gathered)
        products, place = self.matrix.products
        packed = np.bincount(
            self._places(place, len(products)).ravel(), matrices.ravel(), len(matrices) * len(products)
        )
        return packed.reshape(len(matrices), -1) @ products[:, self.rows]

    def _places(self, place: Ints, pairs: int) -> Ints:
        """(m, k, k) where each pair of a model's columns is in an (m, pairs) array."""
        at = place.take((self.columns * len(place))[:, :, None] + self.columns[:, None, :])
        return at + np.arange(0, len(at) * pairs, pairs)[:, None, None]

    def _summed_products(self, weights: Floats) -> tuple[Floats, Ints]:
        products, place = self.matrix.products
        return weights @ products[:, self.rows].T, place


class _SparseTile(Tile):
    """Some models on all the rows."""

    def linear(self, beta: Floats) -> Floats:
        return self.matrix.sparsity.linear(self.matrix.scatter(self.columns, beta[self.models]))

    def cross(self, values: Floats) -> Floats:
        return np.take_along_axis(self.matrix.sparsity.cross(values), self.columns, axis=1)

    def _summed_products(self, weights: Floats) -> tuple[Floats, Ints]:
        return self.matrix.sparsity.summed_products(weights, self.columns)
