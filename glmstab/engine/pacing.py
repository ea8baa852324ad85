"""Cutting batches short where they would keep the progress bar, an interrupt or the workers waiting."""

import time
from collections import deque
from typing import Any

import numpy as np

from glmstab.arrays import Ints
from glmstab.engine.job import Job, Reduce

_SECONDS = 1.0  # for a batch
_TICK = 1e-6  # a coarse clock may not have moved
_GROWTH = 8  # from one batch's size to the next, since a few replicates say little of the rest


class Pacer:
    """Holds the batches that are waiting. The clock cuts only those that would take over a second, so a quick run's
    batches, and with them its last digits, are the same every time.
    """

    def __init__(self, job: Job, batches: list[Ints]) -> None:
        self.job, self.waiting = job, deque(batches)
        self._most = 1 if job.may_be_slow else job.batch_size
        self._affordable, self._warm = job.batch_size, False

    def run_next(self, reduce: Reduce[Any], most: int | None = None) -> tuple[Ints, Any]:
        """The next batch, and its reduction."""
        batch, rest = np.split(self.waiting.popleft(), [most or min(self._most, self._affordable)])
        if len(rest):
            self.waiting.appendleft(rest)
        began = time.monotonic()
        reduced = self.job.reduced(batch, reduce)
        # The first batch pays for imports and set-up, so a second shows the pace.
        self._most, self._warm = max(self._most, _GROWTH * len(batch) * self._warm), True
        self._affordable = max(1, int(len(batch) * _SECONDS / max(time.monotonic() - began, _TICK)))
        return batch, reduced

    def recut(self) -> list[Ints]:
        """All that is waiting, in batches that suit the pace so far."""
        parts = (np.array_split(batch, -(-len(batch) // self._affordable)) for batch in self.waiting)
        self.waiting = deque(batch for some in parts for batch in some)
        return list(self.waiting)
