"""Statistics of a variable in each resample, equal to those of its repeated rows, without repeating them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from glmstab.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Sample:
    """Statistics are (b, 1), or (b, k) where there are several."""

    values: Floats  # (1, n) or (b, n), all finite
    counts: Floats  # (b, n)
    sorting: list[tuple[Ints, Floats]] = field(default_factory=list)  # filled once; samples of one variable share it

    @cached_property
    def size(self) -> Floats:
        return self.counts.sum(axis=1, keepdims=True)

    def total(self, values: Floats) -> Floats:
        return (self.counts * values).sum(axis=1, keepdims=True)

    def mean(self) -> Floats:
        # The second pass, as in R, makes the mean of a constant exact.
        rough = self.total(self.values) / self.size
        return rough + self.total(self.values - rough) / self.size

    def sd_about(self, centre: Floats) -> Floats:
        return np.sqrt(self.total((self.values - centre) ** 2) / (self.size - 1))

    @cached_property
    def _sorted(self) -> tuple[Floats, Floats]:
        """The values in rising order, and the running count."""
        if not self.sorting:
            rising = np.argsort(self.values, axis=1)
            self.sorting.append((rising, np.take_along_axis(self.values, rising, axis=1)))
        order, values = self.sorting[0]
        counts = self.counts.take(order[0], 1) if len(order) == 1 else np.take_along_axis(self.counts, order, axis=1)
        running = np.cumsum(counts, axis=1)
        return np.broadcast_to(values, running.shape), running

    def ranked(self, ranks: Floats | Ints) -> Floats:
        """The order statistics of (b, k) ranks, which count from 1."""
        values, running = self._sorted
        # Lifting each resample above the one before lets one search serve them all.
        resample = np.arange(len(running))[:, None]
        lift = resample * (running[:, -1].max() + 1)
        wanted = np.clip(np.nan_to_num(ranks), 1, np.maximum(running[:, -1:], 1))
        places = np.searchsorted((running + lift).ravel(), wanted + lift) - resample * running.shape[1]
        return np.take_along_axis(values, places.clip(0, running.shape[1] - 1), axis=1)

    def extremes(self) -> Floats:
        """(b, 2)"""
        drawn = self.counts > 0
        lowest, highest = np.where(drawn, self.values, np.inf), np.where(drawn, self.values, -np.inf)
        return np.column_stack([lowest.min(axis=1), highest.max(axis=1)])

    def quantiles(self, probabilities: Floats | Sequence[float]) -> Floats:
        """R's default, type 7, with its arithmetic, since a value that equals a knot or a break must stay equal."""
        rank = 1 + (self.size - 1) * np.asarray(probabilities)
        below, above = np.hsplit(self.ranked(np.hstack([np.floor(rank), np.ceil(rank)])), 2)
        share = rank - np.floor(rank)
        return np.where(below == above, below, (1 - share) * below + share * above)

    def table(self) -> tuple[Floats, Floats]:
        """(b, n) rising values, and each distinct value's count at the last of its places, with 0 at the others."""
        values, running = self._sorted
        last = np.diff(values, axis=1, append=np.inf) > 0
        return values, np.diff(np.maximum.accumulate(running * last, axis=1), axis=1, prepend=0)

    def mode(self) -> Floats:
        """The smallest of the commonest values."""
        values, counts = self.table()
        return np.take_along_axis(values, counts.argmax(axis=1)[:, None], axis=1)


def spaced(start: Floats | float, stop: Floats | float, count: int) -> Floats:
    """R's `seq(start, stop, length.out = count)` along the last axis, to the last bit."""
    steps = np.arange(count)
    return np.where(steps == count - 1, stop, start + steps * ((stop - start) / max(count - 1, 1)))
