"""The moving-block bootstrap, for ordered data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.resample import streams
from glmstab.resample.scheme import Scheme
from glmstab.resample.units import Units


@dataclass(frozen=True, eq=False)
class Blocks(Scheme):
    """Each stratum is a series. Runs of `length` periods, from random starts, are joined and cut to its length."""

    periods: Units  # the rows of a period are a cluster, and clusters are numbered in order within a stratum
    length: int

    @property
    def description(self) -> str:
        single_rows = self.periods.total == len(self.units.frequencies)
        noun = "clusters" if self.units.clusters is not None else "rows" if single_rows else "periods"
        within = "" if self.units.strata is None else " within strata"
        return f"moving-block bootstrap samples, in blocks of {self.length} {noun}{within}"

    @property
    def replaces(self) -> bool:
        return True

    @property
    def _splits_rows(self) -> bool:
        return False

    @cached_property
    def _layout(self) -> tuple[Ints, Ints, Ints]:
        """Each block's number of possible starts; then for each slot, its block and its slot if that start is 0."""
        sizes, starts = self.periods.sizes, self.periods.starts
        blocks = -(-sizes // self.length)
        first = np.repeat(starts, sizes)
        block, step = np.divmod(np.arange(self.periods.total) - first, self.length)
        block += np.repeat(np.cumsum(blocks) - blocks, sizes)
        return np.repeat(sizes - self.length + 1, blocks), block, first + step

    def counts(self, numbers: Ints) -> Floats:
        choices, block, slot = self._layout
        starts = (streams.uniforms(self.seed, "units", numbers, len(choices)) * choices).astype(np.intp)
        return self.periods.row_counts(self.periods.tally(starts.take(block, axis=1) + slot))
