"""The design of a regression on one column that differs between replicates, as a calibration slope is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.fit.matrix import Matrix, Tile

INTERCEPT, SLOPE = range(2)
_NO_COLUMN = 3  # in place of a power of x


@dataclass
class _LineTile(Tile):
    """Three sums take the place of matrix products, which are slow for so few columns."""

    matrix: "Lines"

    @cached_property
    def _x(self) -> Floats:
        return self.of(self.matrix.x) if self.source is self.replicate else self.matrix.x[self.source, self.rows]

    @cached_property
    def _sloped(self) -> bool:
        return bool((self.columns == SLOPE).any())

    def linear(self, beta: Floats) -> Floats:
        wide = self.matrix.scatter(self.columns, beta[self.models])
        if not self._sloped:
            return wide[:, :1].repeat(len(range(self.matrix.n)[self.rows]), axis=1)
        eta = self._x * wide[:, 1:2]
        eta += wide[:, :1]
        return eta

    def cross(self, values: Floats) -> Floats:
        sums = _moments(self._x if self._sloped else None, values, 1)
        return sums[np.arange(len(values))[:, None], self._powers]

    def gram(self, weights: Floats) -> Floats:
        both = np.minimum(self._powers[:, :, None] + self._powers[:, None, :], _NO_COLUMN)
        return _moments(self._x if self._sloped else None, weights, 2)[np.arange(len(weights))[:, None, None], both]

    @cached_property
    def _powers(self) -> Ints:
        return np.where(self.columns > SLOPE, _NO_COLUMN, self.columns)


def _moments(x: Floats | None, values: Floats, highest: int) -> Floats:
    """(m, 4) the sums of the values times the powers of x up to the `highest`, and then zeros."""
    sums = np.zeros((len(values), _NO_COLUMN + 1))
    sums[:, 0] = values @ np.ones(values.shape[1])  # a product is quicker than a sum
    if x is not None:
        sums[:, 1] = np.vecdot(values, x)
        sums[:, 2] = np.vecdot(values * x, x) if highest == 2 else 0
    return sums


def line_sums(x: Floats, residual: Floats, curvature: Floats) -> tuple[Floats, Floats]:
    """The score and the Hessian of the intercept and the slope, from (b, n) parts."""
    return _moments(x, residual, 1)[:, :2], _moments(x, curvature, 2)[:, [[0, 1], [1, 2]]]


class Lines(Matrix):
    """A column of ones, and (b, n) `x`, which lies between -1 and 1. Without an `intercept` the first goes unused."""

    nearly_collinear, single = False, None

    def __init__(self, x: Floats, intercept: bool, auxiliaries: int = 0) -> None:
        self.x, self.n, self.p, self.auxiliaries, self.pad = x, x.shape[1], 2, auxiliaries, 2 + auxiliaries
        self.intercept, self.shared, self.centre, self.scale = intercept, False, np.zeros(2), np.ones(2)
        self.reach = np.append(np.ones(self.pad), 0)

    @cached_property
    def values(self) -> Floats:  # type: ignore[override]
        values = np.zeros((len(self.x), self.pad + 1, self.n))
        values[:, INTERCEPT], values[:, SLOPE] = 1, self.x
        return values

    def _tile(self, replicate: Ints, *others: Any) -> Tile:
        return _LineTile(self, replicate, *others)
