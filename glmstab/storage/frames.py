"""Frames and their labels as plain data, with each column's type, whatever the version of pandas."""

import datetime
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from glmstab.storage.archive import Pickled, Record

# For each type of cell that JSON lacks: its name in the file, how it is written, and how it is read.
_CELLS: tuple[tuple[type, str, Callable[[Any], Any], Callable[[Any], Any]], ...] = (
    (datetime.datetime, "datetime", lambda cell: cell.isoformat(), pd.Timestamp),
    (datetime.date, "date", str, datetime.date.fromisoformat),
    (datetime.time, "time", str, datetime.time.fromisoformat),
    (datetime.timedelta, "timedelta", lambda cell: pd.Timedelta(cell).isoformat(), pd.Timedelta),
    (Decimal, "decimal", str, Decimal),
    (tuple, "tuple", lambda cell: [*map(cell_record, cell)], lambda parts: tuple(map(cell_from, parts))),
    (
        pd.Interval,
        "interval",
        lambda cell: cell_record((cell.left, cell.right, cell.closed)),
        lambda ends: pd.Interval(*cell_from(ends)),
    ),
)
_READERS = {name: read for _, name, _, read in _CELLS}


def frame_record(frame: pd.DataFrame, keep_objects: bool = False) -> Record:
    """A cell of any other type is stored as its text, which is all that a formula sees, unless `keep_objects`."""
    return {
        "rows": len(frame),
        "columns": [[name, _column_record(column, keep_objects)] for name, column in frame.items()],
        "contrasts": list(frame.attrs.get("contrasts", {}).items()),
    }


def frame_from(record: Record) -> pd.DataFrame:
    columns = {place: _column_from(column) for place, (_, column) in enumerate(record["columns"])}
    frame = pd.DataFrame(columns, pd.RangeIndex(record["rows"])).set_axis([n for n, _ in record["columns"]], axis=1)
    frame.attrs = {"contrasts": dict(record["contrasts"])} if record["contrasts"] else {}
    return frame


def index_record(index: pd.Index) -> Record:
    levels = (pd.Series(index.get_level_values(level)) for level in range(index.nlevels))
    return {"names": [*map(cell_record, index.names)], "levels": [*map(_column_record, levels)]}


def index_from(record: Record) -> pd.Index:
    names, levels = [*map(cell_from, record["names"])], [*map(_column_from, record["levels"])]
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels, names=names)
    return pd.Index(levels[0], name=names[0], tupleize_cols=False)


def cell_record(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.number | np.bool_ | np.str_) else cell
    if cell is None or type(cell) in (str, bool, int, float):
        return cell
    return next(([name, write(cell)] for kind, name, write, _ in _CELLS if isinstance(cell, kind)), str(cell))


def cell_from(record: Any) -> Any:
    return _READERS[record[0]](record[1]) if isinstance(record, list) else record


def _column_record(column: pd.Series, keep_objects: bool = False) -> Record:
    if isinstance(column.dtype, pd.ArrowDtype) and str(column.dtype).startswith("dictionary"):
        column = column.array.__arrow_array__().to_pandas()  # type: ignore[attr-defined]
    dtype: Any = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biufcmM":
        return {"type": "array", "values": column.to_numpy()}
    if isinstance(dtype, pd.CategoricalDtype):
        levels, codes = index_record(column.cat.categories), column.cat.codes.to_numpy()
        return {"type": "factor", "codes": codes, "levels": levels, "ordered": dtype.ordered}
    if isinstance(dtype, pd.DatetimeTZDtype):
        return {"type": "zoned", "values": column.dt.tz_convert(None).to_numpy(), "zone": str(dtype.tz)}
    if isinstance(dtype, pd.PeriodDtype):
        return {
            "type": "period",
            "values": column.dt.to_timestamp().to_numpy(),
            "length": pd.PeriodIndex(column).freqstr,
        }
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        values = column.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return {"type": "nullable", "values": values, "missing": column.isna().to_numpy()}
    known = (str, int, float, np.generic, *(kind for kind, *_ in _CELLS))
    if keep_objects and not all(isinstance(cell, known) for cell in column.dropna()):
        return {"type": "objects", "cells": Pickled(column.tolist(), f"The column `{column.name}`")}
    codes, cells = pd.factorize(column)
    return {"type": "cells", "codes": codes, "cells": [*map(cell_record, cells.tolist())]}


def _column_from(record: Record) -> pd.Series:
    values: Any = pd.Series(record.get("values"))
    match record["type"]:
        case "factor":
            levels = index_from(record["levels"])
            return pd.Series(pd.Categorical.from_codes(record["codes"], levels, record["ordered"]))
        case "zoned":
            moments = values.dt.tz_localize("UTC")
            with suppress(KeyError):  # a zone that has no name here still leaves the same moments
                moments = moments.dt.tz_convert(record["zone"])
            return moments
        case "period":
            return values.dt.to_period(record["length"])
        case "nullable":
            kind = {"b": pd.arrays.BooleanArray, "f": pd.arrays.FloatingArray}.get(record["values"].dtype.kind)
            return pd.Series((kind or pd.arrays.IntegerArray)(record["values"], record["missing"]))
        case "objects":
            cells = record["cells"].value
            return pd.Series(cells if isinstance(cells, list) else None, dtype=object)
        case "cells":
            cells = np.fromiter([*map(cell_from, record["cells"]), np.nan], object)
            return pd.Series(cells[record["codes"]])
    return values
