"""The settings of this process that users' code may read, and how a worker takes them on for a while."""

import os
import pickle
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Surroundings:
    """What means something only on this machine, and so goes only to its own workers."""

    environment: dict[str, str]
    folder: str
    path: list[str]

    @classmethod
    def here(cls) -> "Surroundings":
        return cls(_environment(), os.getcwd(), list(sys.path))

    @contextmanager
    def applied(self) -> Iterator[None]:
        environment, path = _environment(), list(sys.path)
        _set_environment(self.environment)
        sys.path[:] = self.path
        try:
            with chdir(self.folder):
                yield
        finally:
            _set_environment(environment)
            sys.path[:] = path


def _environment() -> dict[str, str]:
    """All but the limits on threads, which joblib sets for each worker."""
    return {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}


def _set_environment(wanted: dict[str, str]) -> None:
    present = _environment()
    for name in present.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(wanted.items() - present.items())


@dataclass(frozen=True, eq=False)
class Settings:
    numpy: dict[str, Any]
    sklearn: dict[str, Any] | None
    # These are pickled one by one, since a cluster may lack the library that one of them names.
    pandas: list[bytes]
    filters: list[bytes]
    surroundings: Surroundings | None

    # A worker's threads share all but NumPy's and scikit-learn's settings, so the last to finish puts them back.
    _lock: ClassVar = threading.Lock()
    _undo: ClassVar = ExitStack()
    _threads: ClassVar[set[int]] = set()

    @classmethod
    def here(cls, same_machine: bool) -> "Settings":
        sklearn = sys.modules["sklearn"].get_config() if sys.modules.get("sklearn") else None
        pandas, filters = _pickled(_pandas_options().items()), _pickled(warnings.filters)
        return cls(dict(np.geterr()), sklearn, pandas, filters, Surroundings.here() if same_machine else None)

    @contextmanager
    def applied(self, own_process: bool) -> Iterator[None]:
        """`own_process` is false for a worker that is a thread of the process whose settings these are."""
        with ExitStack() as stack:
            if own_process:
                stack.enter_context(self._shared_by_threads())
            if self.sklearn is not None and find_spec("sklearn"):
                from sklearn import config_context

                stack.enter_context(config_context(**self.sklearn))
            with np.errstate(**self.numpy):
                yield

    @contextmanager
    def _shared_by_threads(self) -> Iterator[None]:
        try:
            with self._lock:
                self._threads.add(threading.get_ident())
                if len(self._threads) == 1:
                    self._apply_to_process()
            yield
        finally:
            with self._lock:
                self._threads.discard(threading.get_ident())
                if not self._threads:
                    self._undo.close()

    def _apply_to_process(self) -> None:
        if self.surroundings is not None:
            self._undo.enter_context(self.surroundings.applied())
        filters = _unpickled(self.filters)  # first, since a library that this imports may add filters of its own
        self._undo.enter_context(warnings.catch_warnings(action="ignore"))  # of options that are deprecated
        for name, value in _unpickled(self.pandas):
            with suppress(KeyError, ImportError, ValueError):  # another release of pandas, or no plotting library
                if pd.get_option(name) != value:
                    self._undo.enter_context(pd.option_context(name, value))
        self._undo.enter_context(warnings.catch_warnings())
        warnings.resetwarnings()
        warnings.filters.extend(filters)  # type: ignore[attr-defined]


def _pandas_options(group: Any = pd.options, prefix: str = "") -> dict[str, Any]:
    options: dict[str, Any] = {}
    with warnings.catch_warnings(action="ignore"):  # of options that are deprecated
        for name in dir(group):
            value = getattr(group, name)
            inner = isinstance(value, type(pd.options))
            options |= _pandas_options(value, f"{prefix}{name}.") if inner else {prefix + name: value}
    return options


def _pickled(items: Any) -> list[bytes]:
    import cloudpickle

    pickles = []
    for item in items:
        with suppress(Exception):  # what cannot be sent is left to the check of the worker's first result
            pickles.append(cloudpickle.dumps(item))
    return pickles


def _unpickled(pickles: list[bytes]) -> list[Any]:
    items = []
    for item in pickles:
        with suppress(ImportError, AttributeError):
            items.append(pickle.loads(item))
    return items
