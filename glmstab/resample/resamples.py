"""The one type that every resampling scheme gives."""

from dataclasses import dataclass

import numpy as np

from glmstab.arrays import Floats, Ints

ORIGINAL = -1


@dataclass(frozen=True, eq=False)
class Resamples:
    """A batch of resamples, each a count a row. The original data are one more, numbered ORIGINAL."""

    numbers: Ints  # (b,)
    counts: Floats  # (b, n)
    population: Floats  # (n,) the counts of the original data
    units: Ints  # (n,) each row's cluster, or its own position
    probability: Floats  # (b,) up to a factor shared by the whole run
    seed: int
    responses: Floats | None = None  # (b, n) simulated responses, which replace the observed ones
    fresh_responses: Floats | None = None  # (b, n) a second, independent draw, for the test score

    def __len__(self) -> int:
        return len(self.numbers)

    def generator(self, index: int, purpose: str) -> np.random.Generator:
        """Random numbers for one resample of the batch, which depend on the seed, its number and the purpose alone."""
        return np.random.default_rng([self.seed, int(self.numbers[index]) + 1, *purpose.encode()])

    def folds(self, count: int) -> Ints:
        """(b, n) a cross-validation fold for each row, the same for all copies of a unit; -1 for rows left out."""
        folds = np.full(self.counts.shape, -1)
        for index, counts in enumerate(self.counts):
            drawn = counts > 0
            present, unit = np.unique(self.units[drawn], return_inverse=True)
            folds[index, drawn] = (self.generator(index, "folds").permutation(len(present)) % count)[unit]
        return folds
