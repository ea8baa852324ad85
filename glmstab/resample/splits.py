"""Drawing units without replacement: subsamples, complementary pairs and cross-validation."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.resample import streams
from glmstab.resample.dealing import deal, even_hands
from glmstab.resample.scheme import Scheme


@dataclass(frozen=True, eq=False)
class Split(Scheme):
    """Each stratum is shuffled and dealt into hands, and each hand makes one replicate."""

    @property
    @abstractmethod
    def hands(self) -> Ints:
        """(k, S) how many units each hand gets from each stratum."""

    @property
    def out_of_bag(self) -> bool:
        return True

    @property
    def group(self) -> int:
        return len(self.hands)

    def counts(self, numbers: Ints) -> Floats:
        return self.units.spread(self._dealt(numbers))

    @cached_property
    def _hand_of_place(self) -> Ints:
        """(total,) the hand that gets each place of the shuffled strata; `group` for the places left over."""
        sizes = np.vstack([self.hands, self.units.sizes - self.hands.sum(axis=0)])
        return np.repeat(np.tile(np.arange(len(sizes)), sizes.shape[1]), sizes.T.ravel())

    def _dealt(self, numbers: Ints) -> Ints:
        """(b, lots) each replicate's hand."""
        units = self.units
        splits, split = np.unique(self.groups(numbers), return_inverse=True)
        hand = numbers % self.group
        if units.bulky:
            randoms = streams.generators(self.seed, "units", splits)
            deals = np.array([deal(random, units.stock, units.stratum_of_lot, self.hands) for random in randoms])
            return deals[split, hand]
        keys = streams.uniforms(self.seed, "units", splits, units.total)
        if units.strata is not None:
            keys += 2 * units.stratum_of_lot[units.slots]
        hand_of_slot = np.empty(keys.shape, np.intp)
        np.put_along_axis(hand_of_slot, keys.argsort(axis=1), self._hand_of_place, axis=1)
        return units.tally_marked(hand_of_slot[split] == hand[:, None])


@dataclass(frozen=True, eq=False)
class Subsample(Split):
    draws: Ints  # (S,)

    @property
    def description(self) -> str:
        return f"subsamples {self._of_units}, {self.draws.sum():,} out of {self.units.total:,}"

    @property
    def hands(self) -> Ints:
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
    def hands(self) -> Ints:
        return np.tile(self.units.sizes // 2, (2, 1))

    @property
    def halves(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class Folds(Split):
    """Repeated cross-validation: a replicate is all the units but its hand."""

    folds: int

    @property
    def description(self) -> str:
        if self.complete:
            return f"training sets, each leaving out one of the {self.units.noun}"
        return f"training sets from {self.folds}-fold cross-validation {self._of_units}"

    @property
    def hands(self) -> Ints:
        return even_hands(self.units.sizes, self.folds)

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
            return units.spread(units.stock - self._dealt(numbers))
        lot = np.searchsorted(np.cumsum(units.stock), numbers, side="right")
        return units.spread(units.stock - (lot[:, None] == np.arange(len(units.stock))))
