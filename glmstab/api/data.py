"""`data` as a path, or as a list of imputed copies."""

import os
from pathlib import Path
from typing import Any

from glmstab.design.imputation.copies import NUMBER, stacked
from glmstab.procedure import Procedure
from glmstab.readers.files import read_data
from glmstab.readers.request import Request


def with_copies(procedure: Procedure, data: Any) -> Procedure:
    """The procedure says so if the data are a list of copies."""
    return procedure.updated(imputed=NUMBER) if _are_copies(data) and procedure.imputed is None else procedure


def frame_of(data: Any, *procedures: Procedure) -> Any:
    """A path is read as the command reads it, for the columns of all the procedures. Copies are stacked."""
    if _are_copies(data):
        return stacked(list(data), str(procedures[0].imputed))
    if not isinstance(data, str | os.PathLike):
        return data
    return read_data(Path(os.fsdecode(data)), Request(procedures))


def _are_copies(data: Any) -> bool:
    return isinstance(data, list | tuple) and bool(data) and all(hasattr(each, "columns") for each in data)
