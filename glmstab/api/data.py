"""`data` as a path, or as a list of imputed copies; and what only the data can add to a procedure."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from glmstab.design.expr.source import as_frame
from glmstab.design.expr.values import column_names
from glmstab.design.imputation.copies import NUMBER, ROW, stacked
from glmstab.design.positions import has_places, named
from glmstab.errors import GlmstabError
from glmstab.language.syntax import Group, walk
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


def with_names(procedure: Procedure, frame: Any) -> Procedure:
    """With the names of the columns that it picks by their places, so that the result says which they were."""
    formula, lists = procedure.formula, {"start": procedure.start, "keep": procedure.keep}
    if not any(map(has_places, filter(None, [formula, *lists.values()]))):
        return procedure
    added = (procedure.imputed, ROW) if procedure.imputed else ()
    columns = [name for name in as_frame(frame).columns if name not in added]
    response = named(formula.response, columns)
    if has_places(formula.response) and any(
        isinstance(part, Group) and part not in walk(formula) for part in walk(response)
    ):
        raise GlmstabError("The response must be one column.", formula.response.span)
    reserved = column_names(response)
    whole = replace(
        procedure, formula=replace(formula, response=response, right=named(formula.right, columns, reserved))
    )
    return whole.updated(**{option: named(node, columns, reserved) for option, node in lists.items() if node})


def _are_copies(data: Any) -> bool:
    return isinstance(data, list | tuple) and bool(data) and all(hasattr(each, "columns") for each in data)
