"""Cutting batches short where they would keep the progress bar, an interrupt or the workers waiting."""

import time
from collections import deque
from typing import Any

import numpy as np

from glmstab.arrays import Ints
from glmstab.engine.job import Job, Reduce

_SECONDS = 1.0  # for a batch
_ON_A_WORKER = 2.0  # the same, by a pace that was measured on smaller and so less efficient batches
_QUICK = 0.1  # seconds for a replicate
_TICK = 1e-6  # a coarse clock may not have moved
_GROWTH = 32  # from one batch's size to the next, since a few replicates say little of the rest


class Pacer:
    """Holds the batches that are waiting. The clock cuts only those that would take over a second, so a quick run's
    batches, and with them its last digits, are the same every time.
    """

    def __init__(self, job: Job, batches: list[Ints]) -> None:
        self.job, self.waiting = job, deque(batches)
        self._most = 1 if job.may_be_slow else job.batch_size
        self._seconds_each, self._done = 0.0, 0  # of the last batch's replicates; and the number of batches

    @property
    def knows_pace(self) -> bool:
        """The first batch pays for imports and set-up, and one quick replicate is mostly overhead."""
        return self._done > 1 + (self._seconds_each < _QUICK) or not self.job.may_be_slow

    def _affordable(self, seconds: float) -> int:
        return max(1, int(seconds / max(self._seconds_each, _TICK)))

    def run_next(self, reduce: Reduce[Any], seconds: float = _SECONDS) -> tuple[Ints, Any]:
        """The next batch, cut to about so many seconds; and its reduction."""
        batch, rest = np.split(self.waiting.popleft(), [min(self._most, self._affordable(seconds))])
        if len(rest):
            self.waiting.appendleft(rest)
        began = time.monotonic()
        reduced = self.job.reduced(batch, reduce)
        self._most = max(self._most, _GROWTH * len(batch) * (self._done > 0))
        self._seconds_each, self._done = (time.monotonic() - began) / len(batch), self._done + 1
        return batch, reduced

    def recut(self, workers: int) -> list[Ints]:
        """All that is waiting, in batches that suit the pace so far, and of which each worker gets as many."""
        numbers, size = np.concatenate(self.waiting), min(max(map(len, self.waiting)), self._affordable(_ON_A_WORKER))
        self.waiting = deque(np.array_split(numbers, min(len(numbers), workers * -(-len(numbers) // (size * workers)))))
        return list(self.waiting)
