"""Another scheme's resamples, with the counts of equal rows added up."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from glmstab.arrays import Floats, Ints
from glmstab.resample.resamples import Resamples
from glmstab.resample.scheme import Scheme

_COUNTS_AT_ONCE = 200_000  # which stay in the cache


@dataclass(frozen=True, eq=False)
class ByPattern(Scheme):
    """The rows are drawn as they would be without it, so that merging them changes no replicate."""

    rows: Scheme
    pattern: Ints  # (n,) of each row

    @property
    def description(self) -> str:
        return self.rows.description

    @property
    def out_of_bag(self) -> bool:
        return self.rows.out_of_bag

    def counts(self, numbers: Ints) -> Floats:
        return self.draw(numbers).counts

    def draw(self, numbers: Ints | range | list[int]) -> Resamples:
        numbers = np.asarray(numbers, np.int64)
        both = self.of_rows(numbers, lambda rows: np.column_stack([rows.probability, self.added(rows.counts)]))
        return _Merged(
            numbers,
            np.ascontiguousarray(both[:, 1:]),
            self.units.population,
            self.units.cell_of_row,
            both[:, 0],
            self.seed,
            external=self.rows.external,
            scheme=self,
        )

    def of_rows(self, numbers: Ints, function: Callable[[Resamples], np.ndarray]) -> np.ndarray:
        """What the function gives for the resamples of the rows, which are drawn a few at a time."""
        size = max(1, _COUNTS_AT_ONCE // len(self.pattern))
        parts = (numbers[first : first + size] for first in range(0, len(numbers), size))
        return np.concatenate([function(self.rows.draw(part)) for part in parts])

    def added(self, counts: Floats) -> Floats:
        """(..., patterns) from (..., n)."""
        return (self._members @ counts.reshape(-1, len(self.pattern)).T).T.reshape(*counts.shape[:-1], -1)

    @cached_property
    def _members(self) -> sparse.csc_array:
        n = len(self.pattern)
        return sparse.csc_array((np.ones(n), self.pattern.astype(np.int32), np.arange(n + 1, dtype=np.int32)))


@dataclass(frozen=True, eq=False)
class _Merged(Resamples):
    """What depends on the rows themselves is found from them, when it is wanted."""

    scheme: ByPattern = field(kw_only=True)

    @property
    def left_out(self) -> Floats:
        return self.scheme.of_rows(self.numbers, lambda rows: self.scheme.added(rows.left_out))

    def permutations(self, size: int) -> Ints:
        return self.scheme.of_rows(self.numbers, lambda rows: rows.permutations(size))

    def fold_counts(self, count: int) -> Floats:
        return self.scheme.of_rows(self.numbers, lambda rows: self.scheme.added(rows.fold_counts(count)))
