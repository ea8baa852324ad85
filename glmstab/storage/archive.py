"""A record as a zip file: JSON, arrays in NumPy's `.npy` format, and a pickle for each object of the user's own."""

import io
import json
import pickle
import sys
import warnings
import zipfile
import zlib
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from glmstab.errors import GlmstabError, GlmstabWarning

Record = dict[str, Any]  # nested dicts and lists of numbers, text, None, arrays and `Pickled`

VERSION = 1  # raise it when a record changes, and make older records current in `from_bytes`
ZIP_MARK = b"PK\x03\x04"
_CONTENTS = "glmstab.json"
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_BYTECODE = b"_make_function"  # cloudpickle's mark of a function stored by its code, which no other Python can run
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, OSError, NotImplementedError, RuntimeError)


@dataclass(frozen=True)
class Pickled:
    """An object of the user's, which only a pickle can hold."""

    value: Any
    name: str  # for messages, such as "`learner=`"
    essential: bool = False  # whether no table can be made without it


@dataclass(frozen=True)
class Lost:
    """What stands in for a function that could not be stored or loaded."""

    reason: str

    def __call__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise GlmstabError(self.reason)


def to_bytes(record: Record) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:

        def add(name: str, data: bytes, compress: bool = True) -> str:
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED * compress, compresslevel=1)
            return name

        def as_json(value: Any) -> Any:
            number = len(archive.filelist)
            if isinstance(value, np.generic):
                return value.item()
            if isinstance(value, np.ndarray):
                np.save(array := io.BytesIO(), value, allow_pickle=False)
                return {"$array": add(f"arrays/{number}.npy", array.getvalue(), value.dtype.kind != "f")}
            if isinstance(data := _pickle_of(value), Lost):
                return {"$lost": data.reason, "name": value.name}
            member = add(f"pickles/{number}.pickle", data)
            return {"$pickle": member, "name": value.name, "essential": value.essential, "python": _PYTHON}

        add(_CONTENTS, json.dumps({"version": VERSION, "record": record}, default=as_json).encode())
    return buffer.getvalue()


def from_bytes(data: bytes, allow_pickle: bool = True) -> Record:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if _CONTENTS not in archive.namelist():
                raise GlmstabError("It is a zip file, but holds no glmstab result.")
            contents = archive.read(_CONTENTS)
            if (version := json.loads(contents)["version"]) > VERSION:
                message = f"It has version {version} of the format, and this glmstab reads up to version {VERSION}."
                raise GlmstabError(message, fix="Upgrade glmstab.")
            members = {name: archive.read(name) for name in archive.namelist()}  # each is checked before any is run
    except _DAMAGE as error:
        raise damaged(error) from error

    def from_json(value: Record) -> Any:
        if "$array" in value:
            return np.load(io.BytesIO(members[value["$array"]]), allow_pickle=False)
        if "$lost" in value:
            return Pickled(Lost(value["$lost"]), value["name"])
        if "$pickle" in value:
            loaded = _unpickled(members[value["$pickle"]], value, allow_pickle)
            return Pickled(loaded, value["name"], value["essential"])
        return value

    try:
        return json.loads(contents, object_hook=from_json)["record"]
    except _DAMAGE as error:
        raise damaged(error) from error


def damaged(error: Exception) -> GlmstabError:
    return GlmstabError(f"It is damaged or incomplete: {error}.", fix="Copy it again, or repeat the run.")


def _pickle_of(own: Pickled) -> bytes | Lost:
    """By cloudpickle, since a user's learner, loss or step is often a lambda or a closure."""
    import cloudpickle

    if isinstance(own.value, Lost):
        return own.value
    try:
        return cloudpickle.dumps(own.value)
    except Exception as error:  # whatever a user's object raises
        return _lost(f"{own.name} could not be stored: {error}.", own.essential)


def _unpickled(data: bytes, about: Record, allowed: bool) -> Any:
    if not allowed:
        problem = "it is a pickle, and `allow_pickle` is false"
    elif about["python"] != _PYTHON and _BYTECODE in data:
        problem = f"it is code for Python {about['python']}"
    else:
        try:
            return pickle.loads(data)
        except Exception as error:  # such as a module that is not installed here
            problem = f"{type(error).__name__}: {error}"
    return _lost(f"{about['name']} could not be loaded: {problem}.", about["essential"])


def _lost(reason: str, essential: bool) -> Lost:
    if essential:
        raise GlmstabError(reason, fix="The formula's columns cannot be made without it.")
    warnings.warn(f"{reason} What needs it is left out or refused, and the rest is whole.", GlmstabWarning, 2)
    return Lost(reason)
