"""The one type that every resampling scheme gives."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.resample import streams
from glmstab.resample.partition import even_parts, partition
from glmstab.resample.units import tally

ORIGINAL = -1


@dataclass(frozen=True, eq=False)
class Resamples:
    """A batch of resamples, each a count per row. The original data are one more, numbered ORIGINAL."""

    numbers: Ints  # (b,)
    counts: Floats  # (b, n)
    population: Floats  # (n,) the counts of the original data
    units: Ints  # (n,) each row's cluster, or its own position
    probability: Floats  # (b,) up to a factor shared by the whole run
    seed: int
    responses: Floats | None = None  # (b, n) simulated responses, which replace the observed ones
    fresh_responses: Floats | None = None  # (b, n) a second, independent draw, for the test score
    strata: Ints | None = None  # (n,)
    members: Floats | None = None  # (n,) how many separate units each row stands for, if any stands for several
    replaced: bool = False  # whether a unit can be drawn twice
    external: bool = False  # whether they are R's resamples or the user's, and so may be run in R too

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, index: Any) -> "Resamples":
        """Part of the batch, chosen by a slice, a mask or positions."""
        batched = ("numbers", "counts", "probability", "responses", "fresh_responses")
        return replace(
            self, **{name: getattr(self, name)[index] for name in batched if getattr(self, name) is not None}
        )

    def of_rows(self, rows: Ints) -> "Resamples":
        by_row = ("counts", "population", "units", "responses", "fresh_responses", "strata", "members")
        return replace(self, **{name: v[..., rows] for name in by_row if (v := getattr(self, name)) is not None})

    @property
    def left_out(self) -> Floats:
        """(b, n) out-of-bag counts. Of the units of one row, the number expected to be left out given its count."""
        if self.members is None:
            return self.population * (self.counts == 0)
        if self.replaced:
            return self.population * (1 - 1 / np.maximum(self.members, 1)) ** self.counts
        return self.population - self.counts

    def generator(self, index: int, purpose: str) -> np.random.Generator:
        """Random numbers for one resample of the batch, which depend on the seed, its number and the purpose alone."""
        return streams.generator(self.seed, purpose, int(self.numbers[index]))

    def uniforms(self, purpose: str, width: int) -> Floats:
        """(b, width) values in [0, 1) with the same guarantee, far cheaper than a generator for each resample."""
        return streams.uniforms(self.seed, purpose, self.numbers, width)

    def permutations(self, size: int) -> Ints:
        """(b, size) an arbitrary order for each resample. The same rows get the same one, whatever the seed."""
        if self.responses is not None:
            return self.uniforms("order", size).argsort(axis=1)
        return streams.hashed(self.counts.astype(np.int64), size).argsort(axis=1)

    def folds(self, count: int) -> Ints:
        """(b, n) a cross-validation fold for each row, the same for all copies of a unit; -1 for rows left out.

        The folds' numbers of distinct units differ by at most one, overall and in each stratum.
        A row is never split: where it stands for several units (`members`), use `fold_counts`.
        """
        size = int(self.units.max()) + 1
        drawn = self.counts > 0
        present = tally(np.where(drawn, self.units, size), size + 1)[:, :size] > 0
        keys = self.uniforms("folds", size)
        if self.strata is not None:
            stratum = np.zeros(size)
            stratum[self.units] = self.strata
            keys += 2 * stratum
        keys[~present] = np.inf
        folds = np.empty(keys.shape, np.intp)
        np.put_along_axis(folds, keys.argsort(axis=1), np.arange(size) % count, axis=1)
        return np.where(drawn, folds[:, self.units], -1)

    def fold_counts(self, count: int) -> Floats:
        """(b, count, n) the counts that each fold holds out, which sum to `counts`."""
        if self.members is None:
            return self.counts[:, None] * (self.folds(count)[:, None] == np.arange(count)[:, None])
        return np.stack([self._split_rows(index, count, self.members) for index in range(len(self))])

    def _split_rows(self, index: int, count: int, members: Floats) -> Floats:
        random, counts = self.generator(index, "folds"), self.counts[index].astype(np.int64)
        strata = np.zeros(len(counts), np.intp) if self.strata is None else self.strata
        units = np.where(counts > 0, members, 0).astype(np.int64) if self.replaced else counts
        assigned = partition(random, units, strata, even_parts(np.bincount(strata, units).astype(np.int64), count))
        if self.replaced:  # each draw of a row was of one of its units, and goes where that unit went
            assigned = random.multinomial(counts, (assigned / np.maximum(units, 1)).T).T
        return assigned.astype(float)
