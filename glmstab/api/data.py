"""`data` as a path."""

import os
from pathlib import Path
from typing import Any

from glmstab.procedure import Procedure
from glmstab.readers.files import read_data
from glmstab.readers.request import Request


def frame_of(data: Any, *procedures: Procedure) -> Any:
    """A path is read as the command reads it, for the columns of all the procedures. Anything else is unchanged."""
    if not isinstance(data, str | os.PathLike):
        return data
    return read_data(Path(os.fsdecode(data)), Request(procedures))
