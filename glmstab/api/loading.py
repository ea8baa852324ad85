"""`load`."""

import os
import pickle
from pathlib import Path
from typing import Any

from glmstab.errors import GlmstabError
from glmstab.results import Frequencies, Result, Selection
from glmstab.results.comparison import Comparison
from glmstab.results.external import ExternalValidation
from glmstab.results.shown import Shown
from glmstab.storage import archive

_KINDS: dict[str, type[Shown]] = {
    "result": Result,
    "selection": Selection,
    "comparison": Comparison,
    "frequencies": Frequencies,
    "validation": ExternalValidation,
}
_NAMES_ITS_CLASS_WITHIN = 80  # bytes, at the start of a pickle


def load(path: str | os.PathLike[str], *, allow_pickle: bool = True) -> Any:
    """Open a file that `save` wrote.

    Files from earlier versions of glmstab open too, as do results written by `pickle.dump`. No search is run again.

    Parameters
    ----------
    path : str or path
        The file.
    allow_pickle : bool, default True
        Whether to load pickles, which can run any code. Use False for a file that you do not trust. A file from `save`
        holds pickles only if the run had `learner=`, `loss=`, `prepare=` or `functions=`.

    Returns
    -------
    Result or Selection or Comparison or ExternalValidation or Frequencies
        The object that was saved.

    Examples
    --------
    >>> res = gs.bootstrap("y ~ age * trt | B=200, seed=1", gs.example("clinics"))
    >>> res.save("clinics.glmstab")
    >>> again = gs.load("clinics.glmstab", allow_pickle=False)
    >>> again.inclusion().equals(res.inclusion())
    True
    """
    if not isinstance(path, str | os.PathLike):
        raise GlmstabError(f"`load` takes the name of a file, not {type(path).__name__}.")
    try:
        return _from_bytes(Path(path).expanduser().read_bytes(), allow_pickle)
    except OSError as error:
        raise GlmstabError(f"Cannot read {path}: {error.strerror}.") from None
    except GlmstabError as error:
        raise GlmstabError(f"Cannot load {path}. {error.message}", error.span, error.fix) from error.__cause__


def _from_bytes(data: bytes, allow_pickle: bool) -> Any:
    if data.startswith(archive.ZIP_MARK):
        record = archive.from_bytes(data, allow_pickle)
        loaded = object.__new__(_KINDS[record["kind"]])
        loaded._restore(record)
        return loaded
    if b"glmstab.results." not in data[:_NAMES_ITS_CLASS_WITHIN]:
        raise GlmstabError("It is no stored result." if data else "It is empty.", fix="`res.save(path)` writes one.")
    if not allow_pickle:
        raise GlmstabError("It is a pickle, and `allow_pickle` is false.")
    try:
        return pickle.loads(data)
    except (pickle.UnpicklingError, EOFError) as error:
        raise archive.damaged(error) from error
    except (ImportError, AttributeError) as error:
        raise GlmstabError(f"It is a pickle of something that is not here: {error}.") from error
