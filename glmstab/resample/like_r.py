"""The resamples that a loop of calls to `sample` draws in R after `set.seed`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.resample.bootstrap import Bootstrap
from glmstab.resample.r_stream import Bookmark, RStream
from glmstab.resample.splits import Subsample

# Above this, `sample` without replacement changes its method, and unit-by-unit draws take too much memory.
MAX_R_UNITS = 10**7
_STEP_DRAWS = 2**18
_BOOKMARKS = 16


@dataclass(frozen=True, eq=False)
class Replay:
    """Access by number to a stream that can only be read in order. Bookmarks spare it starting over for each batch."""

    seed: int
    rounding: bool
    _bookmarks: dict[int, Bookmark] = field(default_factory=dict, init=False, repr=False)

    def read(self, numbers: Ints, width: int, take: Callable[[RStream, int], Ints]) -> Ints:
        """(b, width) the draws of replicates `numbers`, where `take(stream, count)` draws the next `count`."""
        known = self._bookmarks.copy()
        start = max((number for number in known if number <= numbers.min()), default=0)
        stream = RStream(known.get(start) or Bookmark.after_set_seed(self.seed), self.rounding)
        end = int(numbers.max()) + 1
        draws = np.empty((len(numbers), width), np.intp)
        for first, count in _steps(start, end, max(1, _STEP_DRAWS // width)):
            wanted = (first <= numbers) & (numbers < first + count)
            draws[wanted] = take(stream, count)[numbers[wanted] - first]
        if len(known) >= _BOOKMARKS:
            self._bookmarks.pop(next(iter(known)), None)
        self._bookmarks[end] = stream.bookmark()
        return draws


def _steps(start: int, end: int, step: int) -> Iterator[tuple[int, int]]:
    return ((first, min(step, end - first)) for first in range(start, end, step))


def _by_stratum(
    sample: Callable[[int, int], Ints | list[int]], starts: Ints, sizes: Ints, draws: Ints, count: int
) -> Ints:
    """(count, m) slots, from one call of `sample` a stratum for one replicate after another."""
    calls = [(size, taken) for size, taken in zip(sizes.tolist(), draws.tolist(), strict=True) if taken]
    picks = np.concatenate([sample(size, taken) for _ in range(count) for size, taken in calls])
    return picks.reshape(count, -1) + np.repeat(starts, draws)


@dataclass(frozen=True, eq=False)
class RBootstrap(Bootstrap):
    replay: Replay = field(kw_only=True)

    @property
    def external(self) -> bool:
        return True

    @property
    def floats_needed(self) -> int:
        return 2 * len(self.units.frequencies) + 2 * self.units.total

    def _drawn(self, numbers: Ints) -> Ints:
        return self.units.tally(self.replay.read(numbers, int(self._draws.sum()), self._take))

    def _take(self, stream: RStream, count: int) -> Ints:
        units = self.units
        if units.strata is None:  # calls with one size join into one call
            return stream.with_replacement(units.total, count * int(self._draws[0])).reshape(count, -1)
        return _by_stratum(stream.with_replacement, units.starts, units.sizes, self._draws, count)


@dataclass(frozen=True, eq=False)
class RSubsample(Subsample):
    replay: Replay = field(kw_only=True)

    @property
    def external(self) -> bool:
        return True

    @property
    def floats_needed(self) -> int:
        return 2 * len(self.units.frequencies) + 2 * self.units.total

    def counts(self, numbers: Ints) -> Floats:
        return self.units.row_counts(self.units.tally(self.replay.read(numbers, int(self.draws.sum()), self._take)))

    def _take(self, stream: RStream, count: int) -> Ints:
        return _by_stratum(stream.without_replacement, self.units.starts, self.units.sizes, self.draws, count)
