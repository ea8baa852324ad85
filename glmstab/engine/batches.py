"""Running replicates in batches, here or on workers."""

import multiprocessing
import pickle
import random
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from typing import Any

import numpy as np

from glmstab.arrays import Ints
from glmstab.engine import interrupts, workers
from glmstab.engine.job import Job, Part, Reduce
from glmstab.engine.joining import holds_total, join
from glmstab.engine.pacing import Pacer
from glmstab.engine.parcel import CannotSend, Parcel, Trial, WouldDiffer, pack
from glmstab.engine.progress import Progress
from glmstab.errors import GlmstabWarning

# By default a job starts here, and the rest goes to workers if its pace shows that they would repay their start.
_TRIAL_SECONDS = 0.3
_SECONDS_A_WORKER = 2.5
_WHILE_STARTING = 0.2  # seconds for each batch that runs here, after which the workers may be ready
# Each worker holds its own copy of the design, so past this many cells workers are used only on request.
_LARGEST_COPIED = 2_000_000

Reductions = Generator[tuple[Ints, Any], None, None]  # each batch with its reduction


def run(job: Job, numbers: Ints | range, reduce: Reduce[Part]) -> Part:
    """Fit the replicates `numbers`, call `reduce(resamples, fits)` on each batch, and `join` what it returns."""
    parts: list[Part] = []
    collect(job, numbers, reduce, parts)
    return join(parts)


def collect(
    job: Job,
    numbers: Ints | range,
    reduce: Reduce[Part],
    parts: list[Part],
    watch: Callable[[Part], None] | None = None,
) -> None:
    """Add the batches' reductions to `parts` in order, so that the caller has the finished ones after an interrupt.

    `watch` sees each, and may end the run by raising.
    """
    numbers = np.asarray(numbers)
    progress = Progress(len(numbers), False if workers.inside_worker() else job.progress)
    with interrupts.watching() as check, closing(progress), closing(_reductions(job, numbers, reduce)) as reductions:
        for batch, part in reductions:
            check()  # a batch that was interrupted is not kept, even if it came to an end
            parts[-1:] = [join([*parts[-1:], part])] if holds_total(part) else [*parts[-1:], part]
            progress.advance(len(batch))
            if watch is not None:
                watch(part)


def _reductions(job: Job, numbers: Ints, reduce: Reduce[Any]) -> Reductions:
    count = workers.requested(job.n_jobs)
    pacer = Pacer(job, job.cut(numbers, count or 1))
    if count is None and job.design.n * len(job.design.terms.owner) <= _LARGEST_COPIED:
        with suppress(CannotSend, WouldDiffer):
            yield from _moving_if_long(pacer, reduce)
    elif count is not None and count > 1:
        try:
            yield from _as_requested(pacer, reduce, count)
        except WouldDiffer as reason:
            message = (
                f"The run stays in this process, because {reason.message}. Workers need code that makes its imports at "
                "the top of its module, and takes its random numbers from the `seed` argument."
            )
            warnings.warn(message, GlmstabWarning, stacklevel=2)
            # Cut as for `n_jobs=1`, so that the rounding is the same too.
            left = {number for batch in pacer.waiting for number in batch.tolist()}
            batches = (batch[[number in left for number in batch]] for batch in job.cut(numbers))
            pacer.waiting = deque(filter(len, batches))
    while pacer.waiting:
        yield pacer.run_next(reduce)


# Each of the following takes from the pacer the batches that it has done, and leaves the rest to its caller.


def _moving_if_long(pacer: Pacer, reduce: Reduce[Any]) -> Reductions:
    trial = Trial(*pacer.run_next(reduce))
    yield trial.numbers, trial.reduced
    # The first batch pays for imports and set-up, and says little about the pace.
    started, done, left = time.monotonic(), 0, sum(map(len, pacer.waiting))
    while pacer.waiting:
        streams = _global_streams()
        batch, reduced = pacer.run_next(reduce)
        yield batch, reduced
        if _global_streams() != streams:  # workers have streams of their own, and might pass the trial by luck
            return
        done, left, elapsed = done + len(batch), left - len(batch), time.monotonic() - started
        if elapsed > _TRIAL_SECONDS and (count := _worth_starting(elapsed / done * left, left)) > 1:
            yield from _on_workers(pack(pacer.job, reduce, trial, workers.on_this_machine()), pacer, reduce, count)


def _as_requested(pacer: Pacer, reduce: Reduce[Any], count: int) -> Reductions:
    parcel = pack(pacer.job, reduce, None, workers.on_this_machine())
    if parcel.has_users_code or (pacer.job.may_be_slow and not workers.on_this_machine()):
        trial = Trial(*pacer.run_next(reduce, seconds=0))
        yield trial.numbers, trial.reduced
        if parcel.has_users_code:  # packed again, so that a learner that remembers its earlier calls fails the trial
            parcel = pack(pacer.job, reduce, trial, workers.on_this_machine())
    if pacer.waiting:
        yield from _on_workers(parcel, pacer, reduce, count)


def _on_workers(parcel: Parcel, pacer: Pacer, reduce: Reduce[Any], count: int) -> Reductions:
    if not parcel.has_users_code:  # which, run here again, might move on from the state that was sent
        with workers.starting(count) as idle:
            while pacer.waiting and not pacer.knows_pace:
                yield pacer.run_next(reduce)
            while pacer.waiting and idle():
                yield pacer.run_next(reduce, seconds=_WHILE_STARTING)
    if not pacer.waiting:
        return
    with closing(workers.on_workers(parcel, pacer.recut(count), count)) as parts:
        for part in parts:
            yield pacer.waiting.popleft(), part


def _global_streams() -> tuple[Any, ...]:
    return random.getstate(), pickle.dumps(np.random.get_state(legacy=False))


def _worth_starting(seconds: float, replicates: int) -> int:
    count = min(int(seconds / _SECONDS_A_WORKER), replicates)
    if count < 2 or multiprocessing.parent_process():  # in someone's worker, the other cores are spoken for
        return 1
    return min(count, workers.requested(-1) or 1)
