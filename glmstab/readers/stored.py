"""Formats that store each column's type: Stata, SPSS, SAS and Parquet."""

import io
from typing import Any

import pandas as pd

from glmstab.design.expr.source import label_of
from glmstab.errors import GlmstabError
from glmstab.readers.request import Request

LABELLED = {".dta": "dta", ".sav": "sav", ".zsav": "sav", ".por": "por", ".sas7bdat": "sas7bdat", ".xpt": "xport"}


def read_labelled(content: bytes, extension: str, request: Request) -> pd.DataFrame:
    import pyreadstat

    read = getattr(pyreadstat, f"read_{LABELLED[extension]}")
    options = {"encoding": request.encoding} if request.encoding else {}
    frame, about = read(io.BytesIO(content), **options)
    spans = {name for name, form in about.original_variable_types.items() if str(form).startswith(("DTIME", "MTIME"))}
    if clocks := [name for name in frame if name in spans or pd.api.types.infer_dtype(frame[name]) == "time"]:
        # pyreadstat makes a duration a date, or a time of day, which wraps at 24 hours.
        ticks = read(io.BytesIO(content), usecols=clocks, disable_datetime_conversion=True, **options)[0]
        frame[clocks] = ticks[clocks].apply(pd.to_timedelta, unit="ms" if extension == ".dta" else "s")
    frame = frame.mask(frame == "")  # these programs have no other missing text
    columns = {
        name: labelled(name, frame[stored], about.variable_value_labels.get(stored, {}), request).array
        for stored, name in zip(frame, request.matched(list(frame)), strict=True)
    }
    return pd.DataFrame(columns, pd.RangeIndex(1, len(frame) + 1))


def labelled(name: str, column: pd.Series, labels: dict[Any, str], request: Request) -> pd.Series:
    """A factor, in the order of its codes, if each value has a label and the formula does not ask for the values."""
    if not labels or not column.dropna().isin(list(labels)).all():
        return column
    codes = sorted(column.dropna().unique())
    if (as_numbers := request.as_numbers[name]) and codes != list(range(1, len(codes) + 1)):
        if request.mentions[name] > as_numbers + request.as_levels[name]:
            fix = f"Write `factor({name})` where its categories are meant."
            raise GlmstabError(f"The labelled column {name} is used both as its values and as its labels.", fix=fix)
        return column
    levels = [labels[code] for code in codes]
    if len(set(levels)) < len(levels):  # one label on two codes must not merge them
        levels = [f"{labels[code]} ({label_of(code)})" for code in codes]
    return pd.Series(pd.Categorical(column, codes).rename_categories(dict(zip(codes, levels, strict=True))))


def read_parquet(content: bytes, request: Request) -> pd.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
    # As floats, long ids with a gap among them would merge.
    frame = file.read().to_pandas(types_mapper={pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}.get)
    for field in file.schema_arrow if file.metadata.created_by.startswith("Polars") else ():
        if pa.types.is_dictionary(field.type):  # only an Enum's levels have an order, and it is no ordered factor
            is_enum = any(b"ENUM" in key + value for key, value in (field.metadata or {}).items())
            frame[field.name] = frame[field.name].cat.as_unordered() if is_enum else frame[field.name].astype(object)
    return frame.set_axis(request.matched(list(map(str, frame))), axis=1)
