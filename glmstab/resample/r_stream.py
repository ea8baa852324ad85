"""R's default generator, and the two ways in which `sample` uses it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from glmstab.arrays import Ints

_REFILL = 8192


@dataclass(frozen=True, eq=False)
class Bookmark:
    """A place in the stream: the twister's state, and outputs that it has made but that are still unused."""

    state: Any
    unused: Ints

    @classmethod
    def after_set_seed(cls, seed: int) -> "Bookmark":
        scrambled = [seed]
        for _ in range(51 + 624):
            scrambled.append((69069 * scrambled[-1] + 1) % 2**32)
        key = np.array(scrambled[-624:], np.uint32)
        return cls({"bit_generator": "MT19937", "state": {"key": key, "pos": 624}}, np.empty(0, np.int64))


class RStream:
    def __init__(self, bookmark: Bookmark, rounding: bool) -> None:
        self._twister = np.random.MT19937(0)
        self._twister.state = bookmark.state
        self._unused, self._rounding = bookmark.unused, rounding

    def bookmark(self) -> Bookmark:
        return Bookmark(self._twister.state, self._unused.copy())

    def _peek(self, count: int) -> Ints:
        """The next 32-bit outputs, which stay unused."""
        if len(self._unused) < count:
            more = self._twister.random_raw(max(count - len(self._unused), _REFILL))
            self._unused = np.concatenate([self._unused, np.asarray(more).view(np.int64)])
        return self._unused[:count]

    def _scaled(self, sizes: Ints | int, count: int) -> Ints:
        values = (self._peek(count) / 2**32 * sizes).astype(np.int64)
        self._unused = self._unused[count:]
        return values

    def _trials(self, size: int, count: int) -> tuple[Ints, int]:
        """The next candidates for a draw below `size`, still unused, and the outputs that each takes."""
        bits = (size - 1).bit_length()
        words = bits // 16 + 1
        tops = self._peek(count * words) >> 16
        joined = tops[::words]
        for word in range(1, words):
            joined = joined << 16 | tops[word::words]
        return joined & (2**bits - 1), words

    def with_replacement(self, size: int, count: int) -> Ints:
        """`sample(size, count, replace=TRUE) - 1`."""
        if self._rounding:
            return self._scaled(size, count)
        trials = int(1.02 * count * 2 ** (size - 1).bit_length() / size) + 64
        candidates, words = self._trials(size, trials)
        accepted = np.flatnonzero(candidates < size)[:count]
        if len(accepted) < count:
            self._unused = self._unused[trials * words :]
            return np.concatenate([candidates[accepted], self.with_replacement(size, count - len(accepted))])
        self._unused = self._unused[(accepted[-1] + 1) * words :]
        return candidates[accepted]

    def without_replacement(self, size: int, count: int) -> list[int]:
        """`sample(size, count) - 1`: each pick is taken out, and the last of the pool takes its place."""
        pool, taken = list(range(size)), []
        for pick in self._falling(size, count):
            taken.append(pool[pick])
            pool[pick] = pool[-1]
            pool.pop()
        return taken

    def _falling(self, size: int, count: int) -> list[int]:
        """Draws below `size`, `size - 1` and so on."""
        if self._rounding:
            return self._scaled(size - np.arange(count), count).tolist()
        picks, stop = [], size - count
        while size > stop:
            # The candidates hold until the size falls to a power of two, where a draw takes a bit less.
            floor = max(stop, 2 ** (size - 1).bit_length() // 2)
            candidates, words = self._trials(size, 2 * (size - floor) + 8)
            used = 0
            for candidate in candidates.tolist():
                used += words
                if candidate < size:
                    picks.append(candidate)
                    size -= 1
                    if size == floor:
                        break
            self._unused = self._unused[used:]
        return picks
