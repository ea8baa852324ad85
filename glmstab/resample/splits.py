"""Drawing units without replacement: subsamples, complementary pairs and cross-validation."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.resample import streams
from glmstab.resample.partition import even_parts, partition
from glmstab.resample.scheme import Scheme


@dataclass(frozen=True, eq=False)
class Split(Scheme):
    """Each stratum is shuffled and divided into parts, and each part makes one replicate."""

    @property
    @abstractmethod
    def parts(self) -> Ints:
        """(k, S) how many units each part gets from each stratum."""

    @property
    def out_of_bag(self) -> bool:
        return True

    @property
    def group(self) -> int:
        return len(self.parts)

    def counts(self, numbers: Ints) -> Floats:
        return self.units.row_counts(self._partitioned(numbers))

    @cached_property
    def _part_of_place(self) -> Ints:
        """(total,) the part that gets each place of the shuffled strata; `group` for the places left over."""
        sizes = np.vstack([self.parts, self.units.sizes - self.parts.sum(axis=0)])
        return np.repeat(np.tile(np.arange(len(sizes)), sizes.shape[1]), sizes.T.ravel())

    def _partitioned(self, numbers: Ints) -> Ints:
        """(b, cells) each replicate's part."""
        units = self.units
        splits, split = np.unique(self.groups(numbers), return_inverse=True)
        part = numbers % self.group
        if units.bulky:
            randoms = streams.generators(self.seed, "units", splits)
            partitions = np.array(
                [partition(random, units.stock, units.stratum_of_cell, self.parts) for random in randoms]
            )
            return partitions[split, part]
        keys = streams.uniforms(self.seed, "units", splits, units.total)
        if units.strata is not None:
            keys += 2 * units.stratum_of_cell[units.slots]
        part_of_slot = np.empty(keys.shape, np.intp)
        np.put_along_axis(part_of_slot, keys.argsort(axis=1), self._part_of_place, axis=1)
        return units.tally_marked(part_of_slot[split] == part[:, None])


@dataclass(frozen=True, eq=False)
class Subsample(Split):
    draws: Ints  # (S,)

    @property
    def description(self) -> str:
        return f"subsamples {self._of_units}, {self.draws.sum():,} out of {self.units.total:,}"

    @property
    def parts(self) -> Ints:
        return self.draws[None]

    @property
    def halves(self) -> bool:
        return bool((self.draws == self.units.sizes // 2).all())


@dataclass(frozen=True, eq=False)
class Pairs(Split):
    """Two halves with no unit in common. An odd stratum leaves one unit out of both."""

    @property
    def description(self) -> str:
        return f"half-samples {self._of_units}, in complementary pairs"

    @property
    def parts(self) -> Ints:
        return np.tile(self.units.sizes // 2, (2, 1))

    @property
    def halves(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class Folds(Split):
    """Repeated cross-validation: a replicate is all the units but its part."""

    folds: int

    @property
    def description(self) -> str:
        if self.complete:
            return f"training sets, each leaving out one of the {self.units.noun}"
        return f"training sets from {self.folds}-fold cross-validation {self._of_units}"

    @property
    def parts(self) -> Ints:
        return even_parts(self.units.sizes, self.folds)

    @property
    def group(self) -> int:
        return self.folds

    @property
    def complete(self) -> bool:
        return self.folds == self.units.total

    @property
    def limit(self) -> int | None:
        return self.folds if self.complete else None

    def counts(self, numbers: Ints) -> Floats:
        units = self.units
        if not self.complete:
            return units.row_counts(units.stock - self._partitioned(numbers))
        cell = np.searchsorted(np.cumsum(units.stock), numbers, side="right")
        return units.row_counts(units.stock - (cell[:, None] == np.arange(len(units.stock))))
