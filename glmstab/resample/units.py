"""What is resampled: rows, the units that a row stands for, or clusters; within strata or not."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from glmstab.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Units:
    """Schemes draw from cells. A cell is a cluster, or else a row, and holds `stock` interchangeable units."""

    frequencies: Floats  # (n,) how many observations each row stands for
    clusters: Ints | None = None  # (n,) codes from 0, none unused
    strata: Ints | None = None  # (n,) the same, and constant within a cluster
    copies: Ints | None = None  # (cells,) the stock of a resample that is itself resampled

    @property
    def noun(self) -> str:
        return "clusters" if self.clusters is not None else "units" if self.divisible else "rows"

    @cached_property
    def divisible(self) -> bool:
        """Whether a row stands for several units, of which a resample may hold some and leave out others."""
        return self.clusters is None and bool((self.frequencies > 1).any())

    @cached_property
    def cell_of_row(self) -> Ints:
        return np.arange(len(self.frequencies)) if self.clusters is None else self.clusters

    @cached_property
    def stock(self) -> Ints:
        if self.copies is not None:
            return self.copies
        if self.clusters is None:
            return self.frequencies.astype(np.int64)
        return (np.bincount(self.clusters, self.frequencies) > 0).astype(np.int64)

    @cached_property
    def total(self) -> int:
        return int(self.stock.sum())

    @cached_property
    def population(self) -> Floats:
        """(n,) the counts of the data that are resampled."""
        return self.row_counts(self.stock[None])[0]

    @cached_property
    def stratum_of_cell(self) -> Ints:
        strata = np.zeros(len(self.stock), np.intp)
        if self.strata is not None:
            strata[self.cell_of_row] = self.strata
        return strata

    @cached_property
    def sizes(self) -> Ints:
        """(S,) the number of units in each stratum."""
        return np.bincount(self.stratum_of_cell, self.stock).astype(np.int64)

    @cached_property
    def starts(self) -> Ints:
        """(S,) where each stratum begins in `slots`."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def slots(self) -> Ints:
        """(total,) each unit's cell, stratum by stratum."""
        cells = np.argsort(self.stratum_of_cell, kind="stable")
        return np.repeat(cells, self.stock[cells])

    @cached_property
    def cells_by_stratum(self) -> list[Ints]:
        cells = np.argsort(self.stratum_of_cell, kind="stable")
        return np.split(cells, np.cumsum(np.bincount(self.stratum_of_cell))[:-1])

    @property
    def bulky(self) -> bool:
        """Whether units so outnumber cells that drawing a count a cell beats drawing unit by unit."""
        return self.total > 20 * len(self.stock) + 5000

    @cached_property
    def _slot_is_cell(self) -> bool:
        return self.strata is None and bool((self.stock == 1).all())

    @cached_property
    def _cells_are_weighted(self) -> bool:
        return self.clusters is not None and bool((self.frequencies != 1).any())

    def tally(self, slots: Ints) -> Ints:
        """(b, cells) how often each cell is among the (b, m) drawn `slots`."""
        cells = slots if self._slot_is_cell else self.slots[slots]
        return tally(cells, len(self.stock))

    def tally_marked(self, marked: Bools) -> Ints:
        """(b, cells) how many of each cell's slots are marked in (b, total) `marked`."""
        if self._slot_is_cell:
            return marked.view(np.int8)
        cells = len(self.stock)
        return tally(np.where(marked, self.slots, cells), cells + 1)[:, :cells]

    def row_counts(self, drawn: Ints) -> Floats:
        """(b, n) counts per row, from (b, cells) counts per cell."""
        counts = drawn.astype(float)
        if self.clusters is not None:
            counts = counts.take(self.clusters, axis=1)
        return counts * self.frequencies if self._cells_are_weighted else counts

    def of_rows(self, rows: Ints) -> "Units":
        """Those of some rows, without strata. The rows of a lone cluster are units themselves."""
        codes = None if self.clusters is None else np.unique(self.clusters[rows], return_inverse=True)[1]
        return Units(self.frequencies[rows], codes if codes is not None and codes.any() else None)

    def holding(self, drawn: Ints) -> "Units":
        """These units as a resample has them, given its (cells,) counts."""
        return replace(self, copies=drawn)


def tally(values: Ints, size: int) -> Ints:
    """(b, size) how often each of 0, ..., size - 1 is in each row of `values`."""
    shifted = values + np.arange(len(values))[:, None] * size
    return np.bincount(shifted.ravel(), minlength=len(values) * size).reshape(-1, size)
