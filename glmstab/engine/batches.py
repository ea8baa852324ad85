"""Running replicates in batches, here or on workers."""

import multiprocessing
import time
from collections.abc import Generator
from contextlib import closing
from typing import Any

import numpy as np

from glmstab.arrays import Ints
from glmstab.engine import workers
from glmstab.engine.job import Job, Part, Reduce
from glmstab.engine.joining import holds_total, join
from glmstab.engine.progress import Progress

# By default a job starts here, and the rest goes to workers if its pace shows that they would repay their start.
_TRIAL_SECONDS = 0.3
_SECONDS_A_WORKER = 2.5
# Each worker holds its own copy of the design, so past this many cells workers are used only on request.
_LARGEST_COPIED = 2_000_000


def run(job: Job, numbers: Ints | range, reduce: Reduce[Part]) -> Part:
    """Fit the replicates `numbers`, call `reduce(resamples, fits)` on each batch, and `join` what it returns."""
    parts: list[Part] = []
    collect(job, numbers, reduce, parts)
    return join(parts)


def collect(job: Job, numbers: Ints | range, reduce: Reduce[Part], parts: list[Part]) -> None:
    """Add the batches' reductions to `parts` in order, so that the caller has the finished ones after an interrupt."""
    numbers = np.asarray(numbers)
    progress = Progress(len(numbers), False if workers.inside_worker() else job.progress)
    with closing(progress), closing(_reductions(job, numbers, reduce)) as reductions:
        for batch, part in reductions:
            parts[-1:] = [join([*parts[-1:], part])] if holds_total(part) else [*parts[-1:], part]
            progress.advance(len(batch))


def _reductions(job: Job, numbers: Ints, reduce: Reduce[Any]) -> Generator[tuple[Ints, Any], None, None]:
    count = workers.requested(job.n_jobs)
    if count is not None and count > 1:
        yield from _on_workers(workers.pack(job, reduce), job.cut(numbers, count), count)
        return
    batches, left = job.cut(numbers), len(numbers)
    may_move = count is None and job.design.n * len(job.design.terms.owner) <= _LARGEST_COPIED
    for done, batch in enumerate(batches, 1):
        yield batch, job.reduced(batch, reduce)
        left -= len(batch)
        if done == 1:  # the first batch pays for imports and set-up, and says little about the pace
            started, left_then = time.monotonic(), left
        elif may_move and (elapsed := time.monotonic() - started) > _TRIAL_SECONDS:
            count = _worth_starting(elapsed / (left_then - left) * left, len(batches) - done)
            if count > 1:
                try:
                    parcel = workers.pack(job, reduce)
                except workers.CannotSend:
                    may_move = False
                else:
                    yield from _on_workers(parcel, batches[done:], count)
                    return


def _worth_starting(seconds: float, batches: int) -> int:
    count = min(int(seconds / _SECONDS_A_WORKER), batches)
    if count < 2 or multiprocessing.parent_process():  # in someone's worker, the other cores are spoken for
        return 1
    return min(count, workers.requested(-1) or 1)


def _on_workers(parcel: Any, batches: list[Ints], count: int) -> Generator[tuple[Ints, Any], None, None]:
    with closing(workers.on_workers(parcel, batches, count)) as parts:
        yield from zip(batches, parts, strict=True)
