"""A design matrix with columns that are mostly zeros, as a factor of many levels has. Sums then skip those zeros."""

from functools import cached_property

import numpy as np
from scipy import sparse

from glmstab.arrays import Bools, Floats, Ints

_MOST_PRODUCTS = 30_000_000
# Nanoseconds per row of one Hessian: for each product that is not zero; and if dense, per column and per pair of them.
_PER_PRODUCT, _PER_COLUMN, _PER_PAIR = 0.8, 1.0, 0.025
_OF_A_DENSE_BLOCK = 10_000  # nanoseconds, whatever its size


def pair_places(p: int, size: int) -> Ints:
    """(size, size) a number for each pair of the first p columns, and one more number for all other pairs."""
    first, second = np.triu_indices(p)
    place = np.full((size, size), len(first), np.int32)
    place[first, second] = place[second, first] = np.arange(len(first))
    return place


def _dense_cost(width: Ints | int) -> Floats | float:
    return width * (_PER_COLUMN + _PER_PAIR * width)


class Split:
    """Which of p columns, with these shares of n rows that are not zero, are `full` enough to be summed densely."""

    def __init__(self, shares: Floats, n: int) -> None:
        falling, count = np.argsort(-shares, kind="stable"), np.arange(len(shares) + 1)
        filled = np.append(0, shares[falling].cumsum())
        rest = filled[-1] - filled
        products = rest * (filled + (rest + 1) / 2)
        costs = _PER_PRODUCT * products + _dense_cost(count) + _OF_A_DENSE_BLOCK / n * (count > 0)
        best = int(np.where(products * n <= _MOST_PRODUCTS, costs, np.inf).argmin())
        self.full: Bools = np.isin(count[:-1], falling[:best])
        self._sparse_cost = costs[best] - _dense_cost(best)

    def pays_for(self, width: int) -> bool:
        """Whether Hessians of so many columns are quicker to sum this way."""
        return bool(self._sparse_cost + _dense_cost(width * self.full.mean()) < _dense_cost(width) * 0.9)


class Sparsity:
    """(size, n) values as a `dense` block of the rows `full`, and a sparse `rest` that is 0 there."""

    def __init__(self, full: Ints, dense: Floats, rest: sparse.csr_array, p: int) -> None:
        self.full, self.dense, self.rest = full, dense, rest
        self._place = pair_places(p, rest.shape[0])

    @classmethod
    def of(cls, values: Floats, full: Bools) -> "Sparsity":
        rest = sparse.diags_array(np.pad(~full, (0, len(values) - len(full))) * 1.0) @ sparse.csr_array(values)
        return cls(np.flatnonzero(full), values[np.flatnonzero(full)], rest, len(full))

    def linear(self, beta: Floats) -> Floats:
        """(m, n) from (m, size) coefficients."""
        linear = beta[:, self.full] @ self.dense
        linear += (self.rest.T @ beta.T).T
        return linear

    def cross(self, values: Floats) -> Floats:
        """(m, size) from (m, n) values."""
        sums = (self.rest @ values.T).T
        sums[:, self.full] = values @ self.dense.T
        return sums

    def gather(self, columns: Ints, rows: slice) -> Floats:
        """(c, rows)"""
        values, inside = self.rest[columns][:, rows].toarray(), np.isin(columns, self.full)
        values[inside] = self.dense[self.full.searchsorted(columns[inside]), rows]
        return values

    def summed_products(self, weights: Floats, columns: Ints) -> tuple[Floats, Ints]:
        """For (m, n) weights, the sums of each pair of the (m, k) columns multiplied; and each pair's place."""
        packed = np.ascontiguousarray((self._products @ weights.T).T)
        if len(self.full):
            wanted = (columns[:, :, None] == self.full).any(1)
            for sums, own, root in zip(packed, wanted, np.sqrt(np.maximum(weights, 0)), strict=True):
                rooted, full = self.dense[own], self.full[own]
                rooted *= root
                sums[self._place[full[:, None], full]] = rooted @ rooted.T
        return packed, self._place

    @cached_property
    def _products(self) -> sparse.csr_array:
        """(pairs, n) for the pairs that have a sparse column."""
        by_row, place = self.rest.T.tocsr(), self._place
        # Each cell is paired with itself, with the later cells of its row, and with the row's dense cells.
        cell, filled = np.arange(by_row.nnz), np.diff(by_row.indptr)
        row, partners = (
            np.repeat(np.arange(len(filled), dtype=np.int32), filled),
            np.repeat(by_row.indptr[1:], filled) - cell,
        )
        first = np.repeat(cell, partners)
        second = np.arange(len(first)) - np.repeat(partners.cumsum() - partners - cell, partners)
        parts = [
            (by_row.data[first] * by_row.data[second], place[by_row.indices[first], by_row.indices[second]], row[first])
        ]
        for column, values in zip(self.full, self.dense, strict=True):
            at = np.flatnonzero(values[row])
            parts.append((by_row.data[at] * values[row[at]], place[column, by_row.indices[at]], row[at]))
        data, pair, rows = map(np.concatenate, zip(*parts, strict=True))
        return sparse.csr_array((data, (pair, rows)), (place.max() + 1, len(filled)))
