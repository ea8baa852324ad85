"""Running batches on joblib's workers, which get the job once and then only replicate numbers."""

import sys
import threading
import uuid
import warnings
from collections.abc import Generator, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from glmstab.arrays import Ints
from glmstab.engine.job import Job, Reduce
from glmstab.errors import GlmstabError

# Each worker thread keeps the last job it was sent, with whatever its learner has prepared.
_worker = threading.local()


class CannotSend(GlmstabError):
    """The job does not pickle."""


def inside_worker() -> bool:
    return getattr(_worker, "busy", False)


def _dask_backend() -> Any:
    from joblib.parallel import get_active_backend

    backend = get_active_backend()[0]
    return backend if hasattr(backend, "client") else None


def requested(n_jobs: int | None) -> int | None:
    """The number of workers that `n_jobs` or a `joblib.parallel_config` asks for, or None if neither does."""
    if n_jobs == 1 or inside_worker():
        return 1
    if n_jobs is None and "joblib" not in sys.modules:
        return None
    from joblib import effective_n_jobs
    from joblib.parallel import get_active_backend

    if n_jobs is None and get_active_backend()[1] is None and _dask_backend() is None:
        return None
    return int(effective_n_jobs(n_jobs))


def pack(job: Job, reduce: Reduce[Any]) -> Any:
    """The job as an array of bytes, which joblib shares between local workers through one mapped file."""
    import cloudpickle

    try:
        return np.frombuffer(cloudpickle.dumps((job, reduce)), np.uint8)
    except Exception as error:  # a user's object may raise anything when pickled
        raise CannotSend(
            f"The run cannot be sent to workers: {error}",
            fix="Create locks, connections and open files inside your function, or use `n_jobs=1`.",
        ) from error


def on_workers(parcel: Any, batches: list[Ints], workers: int) -> Generator[Any, None, None]:
    """Each batch's reduction, in order."""
    from joblib import Parallel, delayed
    from threadpoolctl import threadpool_limits

    token = uuid.uuid4().hex
    a_task: int | str = "auto"
    if (dask := _dask_backend()) is not None:
        # One scheduler serves every worker, so tasks are few.
        a_task = -(-len(batches) // max(100, 8 * workers))
        # As a task's result, and unlike scattered data, it survives the death of every worker that holds it.
        with _ignoring("Sending large graph"):
            parcel = dask.client.submit(np.asarray, parcel, key=f"glmstab-job-{token}")
    # Workers that are threads share this process's BLAS, and would race to restore its setting.
    with threadpool_limits(1), nullcontext() if dask is None else _reporting_lost_tasks(dask):
        parallel = Parallel(workers, return_as="generator", batch_size=a_task)
        parts = parallel(delayed(_work)(token, parcel, batch) for batch in batches)
        try:
            for part in parts:  # noqa: UP028  `yield from` would close it outside the filter below
                yield part
        except BrokenProcessPool as error:
            raise GlmstabError(
                "A worker process died, perhaps for lack of memory.", fix="Use fewer workers, or `n_jobs=1`."
            ) from error
        finally:
            with _ignoring(r"\d+ tasks"):  # joblib's warning that results went unread
                parts.close()


@contextmanager
def _reporting_lost_tasks(backend: Any) -> Iterator[None]:
    """joblib's Dask backend never calls back for a task that Dask gives up on, so the run would wait for ever."""
    submit = backend.submit

    def watched(task: Any, callback: Any) -> Any:
        def report(future: Any) -> None:
            if (error := future.exception()) is not None:
                callback(GlmstabError(f"Dask gave up on a batch: {error}", fix="See the workers' logs and memory."))

        future = submit(task, callback)
        future.add_done_callback(report)
        return future

    backend.submit = watched
    try:
        yield
    finally:
        del backend.submit


@contextmanager
def _ignoring(message: str) -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message)
        yield


def _work(token: str, parcel: Any, numbers: Ints) -> Any:
    if getattr(_worker, "token", None) != token:
        import cloudpickle
        from threadpoolctl import ThreadpoolController

        _worker.token = _worker.job = _worker.reduce = None  # let go of the last job before loading the next
        _worker.job, _worker.reduce = cloudpickle.loads(parcel)
        _worker.pools, _worker.token = ThreadpoolController(), token
    _worker.busy = True
    try:
        with _worker.pools.limit(limits=1):
            return _worker.job.reduced(numbers, _worker.reduce)
    finally:
        _worker.busy = False
