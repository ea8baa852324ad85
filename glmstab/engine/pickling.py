"""Pickling users' code as it is in this process, since a worker that imported it would get what is on disk."""

import dis
import io
import os
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

# What a job is made of when it holds no learner, loss, step or function of the user's.
_BUILT_IN = {"glmstab", "numpy", "scipy", "pandas", "pyarrow", "formulaic", "cloudpickle", "pytz", "dateutil"}
_CACHED_FUNCTION = type(cache(abs))
_REGISTRY_LOCK = threading.Lock()  # cloudpickle has one register of the modules that go by value


class NeedsImport(Exception):
    """A worker would have to read one of the user's modules from disk."""

    def __init__(self, module: str) -> None:
        super().__init__(f"a worker would have to import `{module}`, and its file may not be what is loaded here")


class Pickler(cloudpickle.Pickler):
    """Sends by value all that comes from `own`, the user's modules, and notes whether it met any code of a user's."""

    def __init__(self, file: io.BytesIO, own: frozenset[str]) -> None:
        super().__init__(file)
        self.own, self.met_users_code = own, False

    def reducer_override(self, value: Any) -> Any:
        module = value.__module__ if isinstance(value, type | FunctionType | _CACHED_FUNCTION) else "builtins"
        package = str(module).partition(".")[0]
        self.met_users_code |= package not in _BUILT_IN and package not in sys.stdlib_module_names
        if isinstance(value, CodeType):
            self.met_users_code = True
            for name in (step.argval for step in dis.get_instructions(value) if step.opname == "IMPORT_NAME"):
                # The code does not say which package a relative import starts from.
                if found := [own for own in self.own if not name or f".{own}".endswith(f".{name}")]:
                    raise NeedsImport(name or min(found))
        elif isinstance(value, ModuleType) and value.__name__ in self.own:
            # Contents as the state, so that modules may refer to each other.
            contents = {name: item for name, item in vars(value).items() if not name.startswith("__")}
            return ModuleType, (value.__name__,), contents | {"__file__": getattr(value, "__file__", None)}
        elif isinstance(value, _CACHED_FUNCTION) and (module in self.own or module == "__main__"):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


@contextmanager
def by_value() -> Iterator[frozenset[str]]:
    """Have cloudpickle copy the functions and classes of the user's modules, whose names this gives."""
    own = {name: module for name, module in list(sys.modules.items()) if _is_users(name, module)}
    with _REGISTRY_LOCK:
        added = [own[name] for name in own.keys() - cloudpickle.list_registry_pickle_by_value()]
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield frozenset(own)
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)


def _is_users(name: str, module: Any) -> bool:
    """Whether a module is in a working folder or an editable install, and not among installed packages."""
    package = name.partition(".")[0]
    if package in _BUILT_IN or package == "__main__" or type(module) is not ModuleType:
        return False
    attributes = vars(module)
    if attributes.get("__name__") != name:
        return False
    with suppress(Exception):  # some libraries keep odd things under these names
        if (file := attributes.get("__file__")) is None:  # a package with no `__init__.py`, or built in
            return any(not _installed(os.path.dirname(folder)) for folder in attributes.get("__path__", ()))
        return file.endswith(".py") and not _installed(os.path.dirname(file))
    return False


@cache
def _installed(folder: str) -> bool:
    if folder == sysconfig.get_path("stdlib") or os.path.basename(folder) in ("site-packages", "dist-packages"):
        return True
    if folder in sys.path:  # as after `pip install --target`
        with suppress(OSError):
            if any(name.endswith(".dist-info") for name in os.listdir(folder)):
                return True
    parent = os.path.dirname(folder)
    return parent != folder and _installed(parent)
