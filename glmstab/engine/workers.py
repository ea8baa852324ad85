"""Running batches on joblib's or Dask's workers, which get the job once and then only replicate numbers."""

import sys
import threading
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from glmstab.arrays import Ints
from glmstab.engine.parcel import Parcel, Unpacked
from glmstab.errors import GlmstabError

# Each worker thread keeps the last job it was sent, with whatever its learner has prepared.
_worker = threading.local()
# One scheduler serves all of a Dask cluster, so tasks are few: this many in all, or per worker if that is more.
_DASK_TASKS, _DASK_TASKS_PER_WORKER = 100, 8
_ALREADY_RUNNING = 0.03  # seconds, within which workers that an earlier run left have answered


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


def on_this_machine() -> bool:
    from joblib.parallel import BACKENDS, get_active_backend

    return isinstance(get_active_backend()[0], BACKENDS["loky"])


@contextmanager
def starting(workers: int) -> Iterator[Callable[[], bool]]:
    """Start joblib's workers in the background, and give a function that says whether a core is idle meanwhile."""
    from joblib import Parallel, cpu_count, delayed

    def start(parallel: Any) -> None:
        with suppress(Exception):  # the run itself meets the same error, and reports it
            parallel(delayed(inside_worker)() for _ in range(workers))  # to find this, each imports the package

    def idle() -> bool:
        thread.join(_ALREADY_RUNNING)
        return thread.is_alive() and cpu_count() > workers

    if not on_this_machine():
        yield lambda: False
        return
    thread = threading.Thread(target=start, args=[Parallel(workers, batch_size=1)], daemon=True)
    thread.start()
    yield idle
    thread.join()


def on_workers(parcel: Parcel, batches: list[Ints], workers: int) -> Generator[Any, None, None]:
    """Each batch's reduction, in order."""
    from threadpoolctl import threadpool_limits

    token, dask = uuid.uuid4().hex, _dask_backend()
    # Workers that are threads share this process's BLAS, and would race to restore its setting.
    with threadpool_limits(1):
        if dask is None:
            yield from _on_joblib(token, parcel.content, batches, workers)
        else:
            yield from _on_dask(dask, token, parcel.content, batches, workers)


def _on_joblib(token: str, content: Any, batches: list[Ints], workers: int) -> Iterator[Any]:
    from joblib import Parallel, delayed

    parts = Parallel(workers, return_as="generator")(delayed(_work)(token, content, batch) for batch in batches)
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


def _on_dask(backend: Any, token: str, content: Any, batches: list[Ints], workers: int) -> Iterator[Any]:
    """Through the client, since joblib's Dask backend waits for ever for a task that Dask has given up on."""
    from distributed import KilledWorker

    client, options = backend.client, backend.submit_kwargs
    # As a task's result, and unlike scattered data, the job survives the death of every worker that holds it.
    with _ignoring("Sending large graph"):
        sent = client.submit(np.asarray, content, key=f"glmstab-job-{token}", **options)
    size = -(-len(batches) // max(_DASK_TASKS, _DASK_TASKS_PER_WORKER * workers))
    tasks = deque(
        client.submit(_work_through, token, sent, batches[at : at + size], key=f"glmstab-{token}-{at}", **options)
        for at in range(0, len(batches), size)
    )
    try:
        with backend.retrieval_context():  # frees this thread's place, if it is itself a task
            while tasks:
                yield from tasks[0].result()
                tasks.popleft()
    except KilledWorker as error:
        raise GlmstabError(f"Dask gave up on a batch: {error}", fix="See the workers' logs and memory.") from error
    finally:
        client.cancel([*tasks, sent])


@contextmanager
def _ignoring(message: str) -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message)
        yield


def _work_through(token: str, content: Any, batches: list[Ints]) -> list[Any]:
    from joblib import parallel_config

    with parallel_config(backend="threading"):  # for a learner's own `n_jobs`: a Dask worker may not start processes
        return [_work(token, content, batch) for batch in batches]


def _work(token: str, content: Any, numbers: Ints) -> Any:
    _worker.busy = True
    try:
        if getattr(_worker, "token", None) != token:
            _worker.token = _worker.job = None  # let go of the last job before loading the next
            _worker.job, _worker.token = Unpacked(content), token
        return _worker.job.reduced(numbers)
    finally:
        _worker.busy = False
