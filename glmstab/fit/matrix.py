"""The design matrix as the solver sees it: centred, scaled, and visited in tiles that fit the cache."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.linalg import cholesky_inverse, diagonal, standardised, times

_TILE_FLOATS = 65_536
_TILE_ROWS = 512
_GATHERED_FLOATS = 262_144
_PRODUCT_FLOATS = 16_000_000
_SAMPLED_ROWS = 1001


class RowGeometry(NamedTuple):
    """Over all rows, unweighted, for each of the s designs that a Matrix holds."""

    grams: Floats  # (s, p + 2, p + 2)
    leverage: Floats  # (s,) the largest of any row
    inflation: float  # the largest variance inflation factor, among columns that are not aliased


class Matrix:
    """X of shape (n, p), shared by all replicates, or (b, n, p).

    A model names its columns by a row of indices. Two columns of zeros follow the real ones: `auxiliary`, for a
    parameter that is no coefficient, and `pad`, which fills the rows of smaller models.
    """

    def __init__(self, X: Floats, intercept: bool) -> None:
        self.n, self.p = X.shape[-2:]
        self.auxiliary, self.pad = self.p, self.p + 1
        self.intercept, self.shared = intercept, X.ndim == 2
        # Centre and scale change only the rounding. Medians keep rare indicators sparse and ignore wild rows.
        sample = X[..., :: max(1, self.n // _SAMPLED_ROWS), :]
        sample = sample if self.shared else np.concatenate(sample[:3])
        self.centre = np.zeros(self.p)
        if intercept:
            self.centre[1:] = np.sort(sample[:, 1:], axis=0)[len(sample) // 2]
        self.values = np.zeros((*X.shape[:-2], self.p + 2, self.n))
        real = self.values[..., : self.p, :]
        np.subtract(X.swapaxes(-1, -2), self.centre[:, None], out=real)
        over = -1 if self.shared else (0, 2)
        reach = np.maximum(real.max(over), -real.min(over))
        typical = np.hypot.reduce(sample - self.centre, axis=0) / np.sqrt(len(sample))
        self.scale = np.exp2(np.frexp(np.where(typical > 0, typical, reach))[1].astype(float))
        varies = reach > 1e-13 * np.abs(self.centre)  # and not by rounding alone
        real *= (varies / self.scale)[:, None]
        self.reach = np.append(reach / self.scale, [1, 0])

    def indices(self, chosen: Bools, auxiliary: bool = False) -> Ints:
        """(m, k) the columns that (m, p) `chosen` marks, in order and padded."""
        if auxiliary:
            chosen = np.concatenate([chosen, np.ones((len(chosen), 1), bool)], axis=1)
        sizes = chosen.sum(1)
        columns = np.full((len(chosen), max(1, sizes.max(initial=0))), self.pad)
        columns[np.arange(columns.shape[1]) < sizes[:, None]] = np.nonzero(chosen)[1]
        return columns

    def scatter(self, columns: Ints, values: Floats | Bools | Ints) -> np.ndarray:
        """(m, p + 2) values at their columns, and zero elsewhere."""
        wide = np.zeros((len(columns), self.p + 2), values.dtype)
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
            moved[:, :, 0] = np.abs(shift.sum(2)) > 1e-7 * np.abs(shift).max(2, initial=0)
        return np.count_nonzero(moved, axis=1) > 0

    def from_raw_units(self, columns: Ints, coefficients: Floats) -> Floats:
        """(m, k) the reverse of `raw_coefficients`."""
        beta = np.pad(coefficients * self.scale, ((0, 0), (0, 2)))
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
            share = np.concatenate([1 / self.scale[:1], -self.centre[1:] / self.scale[1:], [0, 0]])[columns]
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
        first, second = np.triu_indices(self.p)
        place = np.full((self.p + 2, self.p + 2), len(first))
        place[first, second] = place[second, first] = np.arange(len(first))
        products = np.zeros((len(first) + 1, self.n))
        for j in range(self.p):
            np.multiply(self.values[j], self.values[j : self.p], out=products[place[j, j] : place[j, self.p - 1] + 1])
        return products, place

    @cached_property
    def single(self) -> "Matrix":
        """The same in single precision."""
        single = copy(self)
        single.values = self.values.astype(np.float32)
        return single

    @cached_property
    def row_geometry(self) -> RowGeometry:
        values = self.values.reshape(-1, self.p + 2, self.n)
        grams = values @ values.swapaxes(1, 2)
        scaled, length = standardised(grams)
        factor = cholesky_inverse(scaled)[0]
        whitening = factor / length[:, None, :]
        at_once = max(_TILE_ROWS, _GATHERED_FLOATS // values[:, :, 0].size)
        parts = (whitening @ values[:, :, first : first + at_once] for first in range(0, self.n, at_once))
        leverage = np.max([np.einsum("skr,skr->sr", part, part).max(1) for part in parts], axis=0)
        return RowGeometry(grams, leverage, float(np.einsum("sjk,sjk->sk", factor, factor).max()))

    @property
    def in_one_tile(self) -> bool:
        """Whether a tile always holds all rows."""
        return self.n <= _TILE_ROWS

    def tiles(self, replicate: Ints, source: Ints, columns: Ints, curved: bool) -> Iterator["Tile"]:
        """Cover all models and rows. `source` picks each model's X, and `curved` says that Hessians are wanted."""
        count, width = columns.shape
        whole = self.shared and self.p <= 12 * width + 12
        paired = whole and count > 3 and self.p <= 3 * width + 6 and self.n * self.p**2 <= 2 * _PRODUCT_FLOATS
        floats = _TILE_FLOATS if whole and (paired or not curved) else min(_TILE_FLOATS, _GATHERED_FLOATS // width)
        shortest = max(_TILE_ROWS, 2 * width)
        height = max(1, min(count, max(floats // self.n, floats // shortest)))
        length = max(shortest, floats // height)
        for first in range(0, count, height):
            models = slice(first, first + height)
            for start in range(0, self.n, length):
                rows = slice(start, start + length)
                yield Tile(self, replicate[models], source[models], columns[models], models, rows, whole, paired)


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

    def of(self, values: Floats) -> Floats:
        """The tile's part of (n,) or (b, n) values."""
        return values[self.rows] if values.ndim == 1 else values[self.replicate, self.rows]

    @cached_property
    def gathered(self) -> Floats:
        """(m, k, rows) each model's own columns."""
        return self.values(self.columns)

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
            products, place = self.matrix.products
            packed = weights @ products[:, self.rows].T
            if (self.columns == self.columns[0]).all():
                return packed[:, place[np.ix_(self.columns[0], self.columns[0])]]
            at = place.take((self.columns * len(place))[:, :, None] + self.columns[:, None, :])
            at += np.arange(0, packed.size, len(products))[:, None, None]
            return packed.take(at)
        return (self.gathered * weights[:, None, :]) @ self.gathered.swapaxes(1, 2)

    def values(self, columns: Ints) -> Floats:
        """The tile's rows of (c,) or (m, c) columns, as (c, rows) or (m, c, rows)."""
        if self.matrix.shared:
            return self.matrix.values[columns, self.rows]
        return self.matrix.values[self.source[:, None], columns, self.rows]
