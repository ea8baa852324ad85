"""A job packed for workers, and unpacked by one that then shows that it computes what the sender does."""

import io
import os
import pickle
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

from glmstab.arrays import Ints
from glmstab.engine.job import Job, Reduce
from glmstab.engine.settings import Settings
from glmstab.errors import GlmstabError

# A worker has one BLAS thread and perhaps another processor, so it may round differently.
_RELATIVE_ROUNDING, _ABSOLUTE_ROUNDING = 1e-6, 1e-9
_SESSION = uuid.uuid4().hex  # a process id alone may recur on another machine


class CannotSend(GlmstabError):
    """The job does not pickle."""


class WouldDiffer(GlmstabError):
    """Workers cannot be trusted to give this process's results. The message is a clause that says why."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A batch that has been run in the sending process."""

    numbers: Ints
    reduced: Any


@dataclass(frozen=True, eq=False)
class Parcel:
    content: Any  # an array of bytes, which joblib shares between local workers through one mapped file
    has_users_code: bool


def pack(job: Job, reduce: Reduce[Any], trial: Trial | None, same_machine: bool) -> Parcel:
    """A job that holds users' code goes with this process's settings, and with the trial that a worker must repeat."""
    from glmstab.engine import pickling

    file = io.BytesIO()
    try:
        with pickling.by_value() as own:
            pickler = pickling.Pickler(file, own)
            pickler.dump((job, reduce))
            settings = Settings.here(same_machine) if pickler.met_users_code else None
    except Exception as error:  # a user's object may raise anything when pickled
        _refuse_if_no_pickle(job, reduce)
        reason = str(error) if isinstance(error, pickling.NeedsImport) else f"your modules cannot be copied ({error})"
        raise WouldDiffer(reason) from error
    cover = pickle.dumps((_process(), own, settings, None if settings is None else trial))
    return Parcel(np.frombuffer(cover + file.getbuffer(), np.uint8), settings is not None)


def _refuse_if_no_pickle(job: Job, reduce: Reduce[Any]) -> None:
    import cloudpickle

    try:
        cloudpickle.dumps((job, reduce))
    except Exception as error:
        raise CannotSend(
            f"The run cannot be sent to workers: {error}",
            fix="Create locks, connections and open files inside your function, or use `n_jobs=1`.",
        ) from error


def _process() -> tuple[str, int]:
    return _SESSION, os.getpid()


class Unpacked:
    """A job on a worker."""

    def __init__(self, content: Any) -> None:
        from threadpoolctl import ThreadpoolController

        file = io.BytesIO(content)
        sender, own, self._settings, trial = pickle.load(file)
        self._own_process = sender != _process()
        try:
            with self._as_sender():
                self._job, self._reduce = _Unpickler(file, own if self._own_process else frozenset()).load()
            self._pools = ThreadpoolController()
            agrees = trial is None or _same(self.reduced(trial.numbers), trial.reduced)
        except Exception as error:  # it ran in the sending process, so the fault is in the worker's surroundings
            raise WouldDiffer(f"a worker cannot run it ({type(error).__name__}: {error})") from error
        if not agrees:
            raise WouldDiffer("a worker that repeated its start got another result")

    def reduced(self, numbers: Ints) -> Any:
        with self._as_sender(), self._pools.limit(limits=1):
            return self._job.reduced(numbers, self._reduce)

    @contextmanager
    def _as_sender(self) -> Iterator[None]:
        with nullcontext() if self._settings is None else self._settings.applied(self._own_process):
            yield


class _Unpickler(pickle.Unpickler):
    """An object with its own way to be pickled may name one of the user's modules, in spite of `pickling.by_value`."""

    def __init__(self, file: io.BytesIO, own: frozenset[str]) -> None:
        super().__init__(file)
        self._own = own

    def find_class(self, module: str, name: str) -> Any:
        if module in self._own:
            raise ImportError(f"`{module}.{name}` cannot be copied, and its file may not be what is loaded here")
        return super().find_class(module, name)


def _same(one: Any, other: Any) -> bool:
    """Whether two reductions of a batch agree, up to rounding."""
    if type(one) is not type(other):
        return False
    if is_dataclass(one):
        return all(_same(getattr(one, field.name), getattr(other, field.name)) for field in fields(one))
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    one, other = (value.toarray() if hasattr(value, "toarray") else np.asarray(value) for value in (one, other))
    if one.dtype.kind == "f" and one.shape == other.shape:
        return np.allclose(one, other, _RELATIVE_ROUNDING, _ABSOLUTE_ROUNDING, equal_nan=True)
    return np.array_equal(one, other)
