"""R's saved data. Only the chosen frame is converted, and a column only if all its classes are known."""

from typing import Any

import numpy as np
import pandas as pd

from glmstab.design.expr.contrasts import CONTRASTS, contrast_table
from glmstab.errors import GlmstabError
from glmstab.readers.grids import encoding_of
from glmstab.readers.request import Request
from glmstab.readers.stored import labelled

_CLASSES = {
    *("logical", "integer", "numeric", "double", "character", "AsIs", "matrix", "array", "table", "ts", "vctrs_vctr"),
    *("factor", "ordered", "labelled", "haven_labelled", "haven_labelled_spss", "labelled_spss", "integer64"),
    *("Date", "IDate", "POSIXct", "POSIXt", "difftime", "hms", "ITime"),
}
_PER_DAY = {"secs": 86_400, "mins": 1_440, "hours": 24, "days": 1, "weeks": 1 / 7}
_LATIN1, _UTF8, _ASCII = 4, 8, 64  # R's marks on a string


def read_r(content: bytes, request: Request) -> pd.DataFrame:
    from glmstab.readers.r_parser import parse

    try:
        parsed = parse(content)
    except (NotImplementedError, KeyError, ValueError) as error:
        fix = "In R, save the data frame alone, with the columns that you need."
        raise GlmstabError(f"Cannot read the file as R data, or an object in it: {error}.", fix=fix) from None
    native = request.encoding or parsed.extra.encoding
    objects = _pairs(parsed.object, native) or {"": parsed.object}
    frames = {name: each for name, each in objects.items() if "data.frame" in _classes(each)}
    if not frames:
        raise GlmstabError("The file holds no data frame.", fix="In R, save `as.data.frame()` of the data.")
    if request.sheet not in frames and (request.sheet or len(frames) > 1):
        fix = request.advice("Name one with --sheet.")
        raise GlmstabError(f"The file's data frames are {', '.join(frames)}.", fix=fix)
    frame = frames[request.sheet or next(iter(frames))]
    about = _pairs(frame.attributes, native)
    names, columns = request.matched(list(map(str, _vector(about["names"], native)))), dict[int, Any]()
    rows = _vector(about["row.names"], native)
    index = pd.RangeIndex(1, abs(rows[1]) + 1) if len(rows) == 2 and pd.isna(rows[0]) else pd.Index(rows.to_numpy())
    contrasts = {}
    for at, (name, column) in enumerate(zip(names, frame.value, strict=True)):
        try:
            columns[at] = _column(name, column, len(index), native, request).array
            if stored := _pairs(column.attributes, native).get("contrasts"):
                contrasts[name] = _contrasts(name, stored, list(columns[at].categories), native)
        except (GlmstabError, UnicodeError):
            if request.uses(name):
                raise
            if name in request.names:  # `. - name` needs it to be there
                columns[at] = pd.array(np.full(len(index), np.nan))
    data = pd.DataFrame(columns, index).set_axis([names[at] for at in columns], axis=1)
    data.attrs = {"contrasts": contrasts} if contrasts else {}
    return data


def _contrasts(name: str, stored: Any, levels: list[str], native: str | None) -> dict[str, Any]:
    """A matrix, or the name of the function that makes it, as the arguments of a frame with a row per level."""
    words: Any = None
    if stored.info.type.name == "STR" and (kind := _vector(stored, native)[0]) in CONTRASTS:
        table = contrast_table(kind, levels)
        matrix, words = table.to_numpy(), list(table.columns)
    elif stored.info.type.name in ("INT", "REAL"):
        matrix = _vector(stored, native).to_numpy(float).reshape(-1, len(levels)).T
        dimnames = _pairs(stored.attributes, native).get("dimnames")
        words = dimnames and dimnames.value[1].value and list(_vector(dimnames.value[1], native))
    else:
        fix = f"In R, store them as a matrix: `contrasts(data${name}) <- as.matrix(contrasts(data${name}))`."
        raise GlmstabError(f"The contrasts of the factor {name} are of an unknown kind.", fix=fix)
    columns = words or [str(at + 1) for at in range(matrix.shape[1])]
    return {"data": matrix.tolist(), "index": levels, "columns": columns}


def _column(name: str, column: Any, rows: int, native: str | None, request: Request) -> pd.Series:
    """Dates, times and durations become days, as they do in a pandas frame."""
    about, classes, storage = _pairs(column.attributes, native), _classes(column), column.info.type.name
    if not _CLASSES.issuperset(classes) or storage not in ("LGL", "INT", "REAL", "STR") or len(column.value) != rows:
        unknown = [each for each in classes if each not in _CLASSES]
        kind = unknown[0] if unknown else {"VEC": "list", "CPLX": "complex", "RAW": "raw"}.get(storage, "matrix")
        fix = "In R, make it plain numbers, text or a factor; or leave it out of the formula."
        raise GlmstabError(f"The column {name} has the R class {kind}, which cannot be read.", fix=fix)
    values = _vector(column, native)
    if "factor" in classes:
        levels = pd.Index(_vector(about["levels"], native).fillna("NA"))  # `addNA` makes NA a level
        return pd.Series(pd.Categorical.from_codes(np.asarray(values.fillna(0), int) - 1, levels, "ordered" in classes))
    if "integer64" in classes:
        whole = np.asarray(column.value, float).view(np.int64)
        return pd.Series(pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min))
    if not {"POSIXct", "ITime", "difftime"}.isdisjoint(classes):
        return values / _PER_DAY[_vector(about["units"], native)[0] if "difftime" in classes else "secs"]
    if "na_values" in about:
        values = values.mask(values.isin(_vector(about["na_values"], native)))
    if "na_range" in about:
        values = values.mask(values.between(*_vector(about["na_range"], native)))
    if "labels" in about and (words := _pairs(about["labels"].attributes, native).get("names")):
        labels = dict(zip(_vector(about["labels"], native), _vector(words, native), strict=True))
        return labelled(name, values, labels, request)
    return values


def _vector(vector: Any, native: str | None) -> pd.Series:
    if (storage := vector.info.type.name) != "STR":
        numbers = pd.Series(np.ma.filled(np.ma.asarray(vector.value, float), np.nan))
        return numbers.astype("boolean" if storage == "LGL" else "Int64") if storage != "REAL" else numbers
    unmarked = [cell.value for cell in vector.value if cell.value and not cell.info.gp & (_LATIN1 | _UTF8 | _ASCII)]
    native = (native or encoding_of(b"\n".join(unmarked))) if unmarked else "ascii"  # old files do not say
    by_mark = {_LATIN1: "cp1252", _UTF8: "utf-8", 0: native}
    cells = ((cell.value, by_mark[cell.info.gp & (_LATIN1 | _UTF8)]) for cell in vector.value)
    return pd.Series([None if cell is None else cell.decode(encoding) for cell, encoding in cells], dtype="string")


def _pairs(pairlist: Any, native: str | None) -> dict[str, Any]:
    """A workspace's objects, or an object's attributes, by name."""
    pairs = {}
    while pairlist and pairlist.info.type.name == "LIST" and pairlist.tag:
        name = (pairlist.tag.referenced_object or pairlist.tag).value.value.decode(native or "utf-8", "replace")
        pairs[name], pairlist = pairlist.value
    return pairs


def _classes(stored: Any) -> list[str]:
    named = _pairs(stored.attributes, None).get("class")
    return _vector(named, "utf-8").tolist() if named else []
