"""Imputed data sets, which share one decision."""

from dataclasses import dataclass

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, in_parts


@dataclass(frozen=True)
class DataSets:
    """Each `count` consecutive rows of an array are one resample's. A summary of them is repeated for each."""

    count: int = 1

    def grouped(self, values: np.ndarray) -> np.ndarray:
        """(resamples, count, ...)"""
        return values.reshape(len(values) // self.count, self.count, *values.shape[1:])

    def mean(self, values: Floats) -> Floats:
        return values if self.count == 1 else self.grouped(values).mean(1).repeat(self.count, axis=0)

    def any(self, flags: Bools) -> Bools:
        return flags if self.count == 1 else np.repeat(self.grouped(flags).any(1), self.count, axis=0)

    def all(self, flags: Bools) -> Bools:
        return flags if self.count == 1 else ~self.any(~flags)

    def worst(self, failures: np.ndarray) -> np.ndarray:
        """A failure in one data set is the failure of all."""
        return failures if self.count == 1 else self.grouped(failures).max(1).repeat(self.count)

    def of(self, resamples: Ints) -> Ints:
        """The rows of some resamples."""
        return (resamples[:, None] * self.count + np.arange(self.count)).ravel()

    def in_parts(self, rows: int, floats: int) -> list[slice]:
        """Slices of rows that each need so many floats. No resample is cut."""
        parts = in_parts(rows // self.count, floats * self.count)
        return [slice(part.start * self.count, part.stop * self.count) for part in parts]

    def nonzero(self, flags: Bools) -> tuple[Ints, Ints]:
        """As NumPy's, for a table on which the data sets agree, but with those of a resample side by side."""
        resample, column = np.nonzero(flags[:: self.count])
        return self.of(resample), column.repeat(self.count)


ONE = DataSets()
