"""What every resampling scheme offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.errors import GlmstabError
from glmstab.resample.resamples import ORIGINAL, Resamples
from glmstab.resample.units import Units


@dataclass(frozen=True, eq=False)
class Scheme(ABC):
    """Resample number i, counted from 0, depends on the scheme, the seed and i alone."""

    units: Units
    seed: int

    @property
    @abstractmethod
    def description(self) -> str:
        """What the resamples are, to follow their number: "bootstrap samples of whole clusters"."""

    @abstractmethod
    def counts(self, numbers: Ints) -> Floats:
        """(b, n) how often each row is in each resample."""

    @property
    def out_of_bag(self) -> bool:
        """Whether resamples are smaller than the data, so that performance must be out-of-bag."""
        return False

    @property
    def replaces(self) -> bool:
        """Whether a unit can be drawn twice."""
        return False

    @property
    def simulates(self) -> bool:
        """Whether responses are simulated at a fixed design, so that no row is ever left out."""
        return False

    @property
    def external(self) -> bool:
        """Whether the resamples are R's or the user's own."""
        return False

    @property
    def halves(self) -> bool:
        """Whether resamples are random halves, for which the bound on false selections holds."""
        return False

    @property
    def nests(self) -> bool:
        """Whether `within` is defined."""
        return False

    @property
    def group(self) -> int:
        """How many replicates in a row come from one random split, and so are not independent."""
        return 1

    @property
    def limit(self) -> int | None:
        """The number of resamples, where there is no other to draw."""
        return None

    @property
    def complete(self) -> bool:
        """Whether those are all the possible resamples, so that a mean over them has no Monte Carlo error."""
        return False

    @property
    def floats_needed(self) -> int:
        """About how many floats drawing one resample keeps alive."""
        return 2 * len(self.units.frequencies) + (0 if self.units.bulky else 2 * self.units.total)

    def draw(self, numbers: Ints | range | list[int]) -> Resamples:
        numbers = np.asarray(numbers, np.int64)
        return self._resamples(numbers, self.counts(numbers), self.replaces)

    def original(self) -> Resamples:
        counts = self.units.population[None].copy()
        return self._resamples(np.array([ORIGINAL]), counts, self.units.copies is not None)

    def within(self, number: int) -> "Scheme":
        """This scheme applied to resample `number`, which is the result's `original()` and its `population`."""
        raise GlmstabError(
            f"A resample cannot be resampled under this scheme ({self.description}).",
            fix="Use the ordinary bootstrap of rows or clusters.",
        )

    def groups(self, numbers: Ints) -> Ints:
        """(B,) the split that each replicate comes from. Replicates from different splits are independent."""
        return numbers // self.group

    def mean_error(self, values: Floats | Bools, numbers: Ints, probability: Floats) -> Floats:
        """The Monte Carlo standard error of the weighted mean of (B, ...) `values` over the replicates `numbers`.

        Pass every replicate of the run. A NaN value, or a probability of 0, is left out of the mean.
        """
        shape = values.shape[1:]
        values = values.reshape(len(values), int(np.prod(shape)))
        known = ~np.isnan(values)
        weights = probability[:, None] * known
        values = np.where(known, values, 0.0)
        with np.errstate(invalid="ignore", divide="ignore"):
            weights /= weights.sum(axis=0)
            if self.complete and len(numbers) == self.limit:
                return (0 * weights.sum(axis=0)).reshape(shape)
            contributions = weights * (values - (weights * values).sum(axis=0))
            if self.group == 1:
                variance = np.where((weights > 0).sum(axis=0) > 1, (contributions**2).sum(axis=0), np.nan)
            else:
                starts = np.flatnonzero(np.diff(self.groups(numbers), prepend=-1))
                splits = (np.add.reduceat(weights, starts) > 0).sum(axis=0)
                variance = (np.add.reduceat(contributions, starts) ** 2).sum(axis=0) * splits
                variance = np.where(splits > 1, variance / (splits - 1), np.nan)
        return np.sqrt(variance).reshape(shape)

    def positions(self, numbers: Ints | range | list[int]) -> list[Ints]:
        """Each resample as rising 0-based positions into the analysed rows, as `resamples=` takes them."""
        rows = np.arange(len(self.units.frequencies))
        return [np.repeat(rows, counts.astype(np.intp)) for counts in self.draw(numbers).counts]

    @property
    def _of_units(self) -> str:
        noun = "whole clusters" if self.units.clusters is not None else self.units.noun
        return f"of {noun}" + ("" if self.units.strata is None else " within strata")

    @property
    def _splits_rows(self) -> bool:
        return self.units.divisible

    def _resamples(self, numbers: Ints, counts: Floats, replaced: bool) -> Resamples:
        units = self.units
        return Resamples(
            numbers,
            counts,
            units.population,
            units.cell_of_row,
            np.ones(len(numbers)),
            self.seed,
            strata=units.strata,
            members=units.frequencies if self._splits_rows else None,
            replaced=replaced,
            external=self.external,
        )
