"""A file as a data frame. Each format has one reader, which is imported when it is needed."""

import gzip
import io
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glmstab.errors import GlmstabError, GlmstabWarning, did_you_mean
from glmstab.readers.request import Request

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_LABELLED = {".dta": "dta", ".sav": "sav", ".zsav": "sav", ".por": "por", ".sas7bdat": "sas7bdat", ".xpt": "xport"}


def read_data(name: str, request: Request) -> pd.DataFrame:
    """`-` is standard input. A file with no extension of another format is delimited text."""
    source = "standard input" if name == "-" else name
    try:
        content = sys.stdin.buffer.read() if name == "-" else Path(name).expanduser().read_bytes()
    except OSError as error:
        raise GlmstabError(f"Cannot read {source}: {error.strerror}.", fix=_near(Path(name))) from None
    if not content:
        raise GlmstabError(f"There is nothing in {source}.", fix="Name a file of data, or try `--example clinics`.")
    try:
        return _in_the_procedures_case(_frame(content, Path(name.lower()).suffix, request), request)
    except (GlmstabError, MemoryError):
        raise
    except Exception as error:  # each reader has its own exceptions for a damaged file
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise GlmstabError(f"Cannot read {source}: {reason}", fix="Is the file what its extension says?") from None


def _in_the_procedures_case(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Some programs change the letter case of a whole header. A single name in the wrong case is still an error."""
    if request.names.intersection(frame):
        return frame
    spellings = {
        name: [column for column in frame if str(column).casefold() == name.casefold()] for name in request.names
    }
    found = {columns[0]: name for name, columns in spellings.items() if len(columns) == 1}
    if len(found) < len(spellings) or len(found) < 2:
        return frame
    column = min(found, key=str)
    warnings.warn(
        f"The header is in another letter case: `{column}` is read as `{found[column]}`, and so on.",
        GlmstabWarning,
        stacklevel=1,
    )
    return frame.rename(columns=found)


def _near(path: Path) -> str | None:
    try:
        return did_you_mean(path.name, (each.name for each in path.parent.iterdir() if each.name != path.name))
    except OSError:
        return None


def _frame(content: bytes, extension: str, request: Request) -> pd.DataFrame:
    kind = f"a {extension} file"
    if extension in _LABELLED:
        request.refuse_flags(kind, "encoding")
        return _labelled(content, _LABELLED[extension], request)
    if extension in (".rds", ".rda", ".rdata"):
        request.refuse_flags(kind, "encoding", *(() if extension == ".rds" else ("sheet",)))
        return _from_r(content, extension, request)
    if extension in (".parquet", ".pq"):
        request.refuse_flags(kind)
        return pd.read_parquet(io.BytesIO(content))

    from glmstab.readers import sheets

    if extension in _WORKBOOKS:
        request.refuse_flags(kind, "sheet", "missing", "decimal")
        return sheets.read_workbook(content, request)
    request.refuse_flags("text", "missing", "decimal", "encoding")
    return sheets.read_text(gzip.decompress(content) if extension == ".gz" else content, request)


def _labelled(content: bytes, form: str, request: Request) -> pd.DataFrame:
    """Stata, SPSS and SAS. A column is a factor, in the order of its codes, if each of its values has a label."""
    import pyreadstat

    options = {"encoding": request.encoding} if request.encoding else {}
    frame, about = getattr(pyreadstat, f"read_{form}")(io.BytesIO(content), **options)
    frame = frame.mask(frame == "")  # these programs have no other missing text
    for name, labels in about.variable_value_labels.items():
        codes = sorted(frame[name].dropna().unique())
        if all(code in labels for code in codes):
            levels = [labels[code] for code in codes]
            if len(set(levels)) < len(levels):  # one label on two codes must not merge them
                levels = [f"{labels[code]} ({code})" for code in codes]
            frame[name] = pd.Categorical(frame[name], codes).rename_categories(dict(zip(codes, levels, strict=True)))
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def _from_r(content: bytes, extension: str, request: Request) -> pd.DataFrame:
    import rdata

    def data_frame(columns: dict[str, Any], attributes: Any) -> Any:
        """`scale` leaves a matrix of one column in a frame."""
        flat = {name: np.ravel(each) if np.shape(each)[1:] == (1,) else each for name, each in columns.items()}
        return rdata.conversion.dataframe_constructor(flat, attributes)

    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "data.frame": data_frame}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it warns of each class that it reads as a plainer one, such as a tibble
        parsed = rdata.parser.parse_data(content, extension=".rds" if extension == ".rds" else ".rda")
        stored = rdata.conversion.convert(parsed, classes, default_encoding=request.encoding or "utf-8")
    objects = {"": stored} if extension == ".rds" else stored
    frames = {str(name): each for name, each in objects.items() if isinstance(each, pd.DataFrame)}
    if not frames:
        raise GlmstabError("The file holds no data frame.", fix="In R, save `as.data.frame()` of the data.")
    if request.sheet not in frames and (request.sheet or len(frames) > 1):
        raise GlmstabError(f"The file's data frames are {', '.join(frames)}.", fix="Name one with --sheet.")
    return frames[request.sheet or next(iter(frames))].rename(columns=str)
