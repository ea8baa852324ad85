"""A design matrix that is mostly zeros, as with a factor of many levels. Sums over the rows then skip the zeros."""

from functools import cached_property

import numpy as np
from scipy import sparse

from glmstab.arrays import Floats, Ints

_MOST_PRODUCTS = 12_000_000
# Nanoseconds per row of one Hessian: for each product that is not zero; and if dense, per column and per pair of them.
_PER_PRODUCT, _PER_COLUMN, _PER_PAIR = 0.8, 1.0, 0.025
_THIN = 0.12  # the share of cells that are not zero, below which a linear predictor too is quicker to sum sparsely


def pair_places(p: int, size: int) -> Ints:
    """(size, size) a number for each pair of the first p columns, and one more number for all other pairs."""
    first, second = np.triu_indices(p)
    place = np.full((size, size), len(first))
    place[first, second] = place[second, first] = np.arange(len(first))
    return place


class Sparsity:
    """Of (size, n) `values`, whose first p rows are the design's columns."""

    def __init__(self, values: Floats, p: int) -> None:
        self._values, self._p = values, p
        filled = np.count_nonzero(values, axis=0)
        self._products_per_row = float(np.mean(filled * (filled + 1) / 2))
        self.thin = bool(filled.mean() < _THIN * p)

    def pays_for(self, width: int) -> bool:
        """Whether Hessians of so many columns are quicker to sum this way."""
        fits = self._products_per_row * self._values.shape[1] <= _MOST_PRODUCTS
        return fits and _PER_PRODUCT * self._products_per_row < width * (_PER_COLUMN + _PER_PAIR * width)

    @cached_property
    def rows(self) -> sparse.csr_array:
        """(n, size)"""
        return sparse.csr_array(self._values.T)

    @cached_property
    def products(self) -> tuple[sparse.csr_array, Ints]:
        """As `Matrix.products`."""
        rows, place = self.rows, pair_places(self._p, len(self._values))
        # Each cell is paired with itself and with the later cells of its row.
        cell, filled = np.arange(rows.nnz), np.diff(rows.indptr)
        partners = np.repeat(rows.indptr[1:], filled) - cell
        starts = np.append(0, partners.cumsum())
        first = np.repeat(cell, partners)
        second = np.arange(len(first)) - np.repeat(starts[:-1] - cell, partners)
        by_row = rows.data[first] * rows.data[second], place[rows.indices[first], rows.indices[second]]
        shape = place.max() + 1, rows.shape[0]
        return sparse.csc_array((*by_row, starts[rows.indptr]), shape).tocsr(), place
