"""Drawing units with replacement."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.resample import streams
from glmstab.resample.scheme import Scheme


@dataclass(frozen=True, eq=False)
class Bootstrap(Scheme):
    """Each stratum gives `draws` of its units; by default as many as it has."""

    draws: Ints | None = None  # (S,)

    @property
    def description(self) -> str:
        if self.draws is None:
            return f"bootstrap samples {self._of_units}"
        return f"bootstrap samples {self._of_units}, {self.draws.sum():,} out of {self.units.total:,}"

    @property
    def out_of_bag(self) -> bool:
        return self.draws is not None

    @property
    def replaces(self) -> bool:
        return True

    @property
    def nests(self) -> bool:
        return self.draws is None

    @property
    def _draws(self) -> Ints:
        return self.units.sizes if self.draws is None else self.draws

    @cached_property
    def _ranges(self) -> tuple[Ints, Ints]:
        """For each draw, the first slot of its stratum and the number of slots there."""
        return np.repeat(self.units.starts, self._draws), np.repeat(self.units.sizes, self._draws)

    def counts(self, numbers: Ints) -> Floats:
        return self.units.row_counts(self._drawn(numbers))

    def _drawn(self, numbers: Ints) -> Ints:
        """(b, cells) how many units of each cell are drawn."""
        if self.units.bulky:
            return np.array([self._multinomial(random) for random in streams.generators(self.seed, "units", numbers)])
        picks = streams.uniforms(self.seed, "units", numbers, int(self._draws.sum()))
        if self.units.strata is None:
            picks *= self.units.total
            return self.units.tally(picks.astype(np.intp))
        starts, sizes = self._ranges
        picks *= sizes
        return self.units.tally(picks.astype(np.intp) + starts)

    def _multinomial(self, random: np.random.Generator) -> Ints:
        stock = self.units.stock
        drawn = np.zeros_like(stock)
        for cells, draws, size in zip(self.units.cells_by_stratum, self._draws, self.units.sizes, strict=True):
            drawn[cells] = random.multinomial(draws, stock[cells] / max(size, 1))
        return drawn

    def within(self, number: int) -> Scheme:
        if not self.nests:
            return super().within(number)
        units = self.units.holding(self._drawn(np.array([number]))[0])
        return Bootstrap(units, streams.child_seed(self.seed, "within", number))
