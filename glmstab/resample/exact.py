"""Every distinct bootstrap sample, with its probability."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from glmstab.arrays import Ints
from glmstab.resample.bootstrap import Bootstrap
from glmstab.resample.resamples import Resamples


@dataclass(frozen=True, eq=False)
class Exact(Bootstrap):
    """A resample is a way to share each stratum's draws among its cells, and its number is its rank among them."""

    @property
    def description(self) -> str:
        return f"distinct {super().description}: all that are possible, weighted by their probabilities"

    @property
    def nests(self) -> bool:
        return False

    @property
    def complete(self) -> bool:
        return True

    @property
    def log10_limit(self) -> float:
        """The logarithm of `limit`, which is quick however large that is."""
        cells = np.maximum(np.bincount(self.units.stratum_of_cell, self.units.stock > 0), 1)
        return float((gammaln(self._draws + cells) - gammaln(self._draws + 1) - gammaln(cells)).sum() / math.log(10))

    @cached_property
    def limit(self) -> int:
        return math.prod(math.comb(draws + len(cells) - 1, draws) for cells, draws in self._strata)

    @cached_property
    def _strata(self) -> list[tuple[Ints, int]]:
        stocked = (cells[self.units.stock[cells] > 0] for cells in self.units.cells_by_stratum)
        return [(cells, draws) for cells, draws in zip(stocked, self._draws.tolist(), strict=True) if draws]

    def _drawn(self, numbers: Ints) -> Ints:
        drawn = np.zeros((len(numbers), len(self.units.stock)), np.int64)
        for cells, draws in self._strata:
            numbers, rank = np.divmod(numbers, math.comb(draws + len(cells) - 1, draws))
            drawn[:, cells] = _shares(rank, draws, len(cells))
        return drawn

    def draw(self, numbers: Ints | range | list[int]) -> Resamples:
        units, numbers = self.units, np.asarray(numbers, np.int64)
        drawn = self._drawn(numbers)
        # The number of ordered draws that give each resample, and the number of ordered draws there are.
        log_ways = (
            gammaln(self._draws + 1).sum() - gammaln(drawn + 1).sum(axis=1) + drawn @ np.log(np.maximum(units.stock, 1))
        )
        log_all = self._draws @ np.log(np.maximum(units.sizes, 1))
        if log_all < 30:  # small enough to round to the whole numbers that they are
            probability = np.rint(np.exp(log_ways)) / np.rint(np.exp(log_all))
        else:
            probability = np.exp(log_ways - log_all)
        return replace(self._resamples(numbers, units.row_counts(drawn), True), probability=probability)


def _shares(rank: Ints, draws: int, cells: int) -> Ints:
    """(b, cells) the ways of these ranks to share `draws` among the cells, with the first share falling."""
    if cells == 1:
        return np.full((len(rank), 1), draws)
    # fewer[k][s]: the number of ways to share fewer than s draws among k + 1 cells.
    fewer = [np.arange(draws + 2)]
    for _ in range(cells - 2):
        fewer.append(np.cumsum(fewer[-1]))
    left = [np.full(len(rank), draws)]
    for ways in reversed(fewer):
        left.append(np.searchsorted(ways, rank, side="right") - 1)
        rank = rank - ways[left[-1]]
    return -np.diff(left, axis=0, append=0).T
