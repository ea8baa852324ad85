"""Running batches on joblib's workers, which get the job once and then only replicate numbers."""

import sys
import threading
import uuid
import warnings
from collections.abc import Generator, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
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


def _dask_client() -> Any:
    from joblib.parallel import get_active_backend

    return getattr(get_active_backend()[0], "client", None)


def requested(n_jobs: int | None) -> int | None:
    """The number of workers that `n_jobs` or a `joblib.parallel_config` asks for, or None if neither does."""
    if n_jobs == 1 or inside_worker():
        return 1
    if n_jobs is None and "joblib" not in sys.modules:
        return None
    from joblib import effective_n_jobs
    from joblib.parallel import get_active_backend

    if n_jobs is None and get_active_backend()[1] is None and _dask_client() is None:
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
    if (client := _dask_client()) is not None:
        # As a task's result, and unlike scattered data, it survives the death of every worker that holds it.
        with _ignoring("Sending large graph"):
            parcel = client.submit(np.asarray, parcel, key=f"glmstab-job-{token}")
    # Workers that are threads share this process's BLAS, and would race to restore its setting.
    with threadpool_limits(1):
        parts = Parallel(workers, return_as="generator")(delayed(_work)(token, parcel, batch) for batch in batches)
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
