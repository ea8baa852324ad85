"""Delimited text and workbooks: grids of cells, in which the table has still to be found."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from glmstab.errors import GlmstabError
from glmstab.readers.cells import MISSING, clean, decimal_mark, refuse_totals, typed
from glmstab.readers.request import Request
from glmstab.report.wording import counted

# What spreadsheets and R write. Among more code pages than these, a few accents are too little to tell by.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_DELIMITERS = ",;\t| "
_TOP_ROWS = 50  # the header is among these
_SAMPLE_CELLS = 100_000  # enough to tell the decimal mark by


def read_text(content: bytes, request: Request) -> pd.DataFrame:
    import chardet

    encoding = (
        request.encoding or chardet.detect(content, max_bytes=len(content), include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise GlmstabError("The file is not text.", fix="Give it the extension of its format, such as .xlsx.")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise GlmstabError(
            f"The file cannot be read as {encoding}.", fix="Name its encoding with --encoding."
        ) from None
    return _table(text, _delimiter(text, request), request.decimal, request)


def _delimiter(text: str, request: Request) -> str:
    """The one that sets the most of the procedure's columns apart on a line. CleverCSV chooses among equals."""
    lines = [line.replace('"', "") for line in islice(_lines(text), _TOP_ROWS)]
    found = {
        mark: max((len(request.names.intersection(map(str.strip, line.split(mark)))) for line in lines), default=0)
        for mark in _DELIMITERS
    }
    best = [mark for mark in found if found[mark] == max(found.values())]
    if len(best) == 1:
        return best[0]
    import clevercsv

    sample = text[: text.rfind("\n", 0, 5_000) + 1 or 5_000].replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=best)
    return (dialect and dialect.delimiter) or best[0]


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r".*\n|.+", text))


def read_workbook(content: bytes, request: Request) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if request.sheet is not None and request.sheet not in book.sheet_names:
        raise GlmstabError(f"There is no sheet {request.sheet}.", fix=f"The sheets are {', '.join(book.sheet_names)}.")
    grids, cells, decimal = {}, {}, request.decimal or "."
    for name in [request.sheet] if request.sheet else book.sheet_names:
        cells[name] = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        grids[name] = [[_as_text(cell, decimal) for cell in row] for row in cells[name]]
    matches = {
        name: max((_matches(row, request) for row in grid[:_TOP_ROWS]), default=-1) for name, grid in grids.items()
    }
    best = [name for name in grids if matches[name] == max(matches.values())]
    if len(best) > 1 and matches[best[0]] > 0:
        raise GlmstabError(f"The sheets {', '.join(best)} all have these columns.", fix="Name one with --sheet.")
    if request.decimal is None:
        _refuse_doubtful_text(cells[best[0]], request)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(grids[best[0]])
    return _table(text.getvalue(), ",", decimal, request)


def _refuse_doubtful_text(rows: list[list[Any]], request: Request) -> None:
    """A sheet's true numbers say nothing of how those stored as text are spelled."""
    texts = [[cell if isinstance(cell, str) else "" for cell in row] for row in rows]
    at = max(range(min(len(texts), _TOP_ROWS)), key=lambda i: _matches(texts[i], request), default=0)
    if texts:
        decimal_mark(list(map(clean, texts[at])), texts[at + 1 :], ",", request)


def _as_text(cell: Any, decimal: str) -> str:
    return str(cell).removesuffix(".0").replace(".", decimal) if isinstance(cell, float) else str(cell)


def _matches(row: Sequence[str], request: Request) -> int:
    return len(request.names.intersection(map(clean, row)))


def _table(text: str, delimiter: str, decimal: str | None, request: Request) -> pd.DataFrame:
    """The header is the first row that names the most of the procedure's columns."""
    text = re.sub(rf'\n(?:[ \t{delimiter}]|""(?=[{delimiter}\n]))+(?=\n|\Z)', "\n", text)
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=delimiter != " ")
    top = [(row, reader.line_num) for row in islice(reader, 4 * _TOP_ROWS)]
    filled = [sum(map(bool, row)) for row, _ in top]
    if not any(filled):
        raise GlmstabError("The file holds no table.")
    at = max(range(min(len(top), _TOP_ROWS)), key=lambda i: (_matches(top[i][0], request), 2 * filled[i] > max(filled)))
    names, rows = list(map(clean, top[at][0])), [row for row, _ in top[at + 1 :] if row]
    if not rows:
        raise GlmstabError("The file has a header, and no rows of data.")
    if all(len(row) == len(names) + 1 for row in rows):
        if not any(row[-1] for row in rows):  # a delimiter ends each row
            names.append("")
        elif len({row[0] for row in rows}) == len(rows):  # row names, from R's write.table
            names.insert(0, "")
    decimal = decimal or decimal_mark(names, rows[: max(5, _SAMPLE_CELLS // len(names))], delimiter, request)
    columns = _columns(text, top[at][1], len(names), delimiter, decimal, request)
    for name, dtype in columns.dtypes.items():
        if dtype.kind == "O":
            columns[name] = typed(columns[name], decimal, request.missing)
    frame = _named(columns, names)
    refuse_totals(frame)
    return frame


def _columns(text: str, skip: int, width: int, delimiter: str, decimal: str, request: Request) -> pd.DataFrame:
    ragged: list[Any] = []

    def refuse(row: Any) -> str:
        ragged.append(row)
        return "error"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(
                skip_rows=skip, column_names=list(map(str, range(width))), use_threads=False, block_size=1 << 24
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, invalid_row_handler=refuse),
            pyarrow.csv.ConvertOptions(
                null_values=[*MISSING, *request.missing], true_values=[], false_values=[], decimal_point=decimal
            ),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        line = text.count("\n", 0, text.find("\n" + row.text)) + 2
        raise GlmstabError(
            f"Line {line} has {counted(row.actual_columns, 'field')}, and the header has {width}: {row.text[:60]!r}",
            fix=f"Remove the line if it is a note, and put quotes around a value that holds {delimiter!r}.",
        ) from None
    return table.to_pandas(date_as_object=False)


def _named(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Rows count from 1, unless a nameless first column holds row names, as R and pandas write them."""
    kept = [at for at, name in enumerate(names) if name or frame.iloc[:, at].notna().any()]
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    if names[kept[0]] in ("", "Unnamed: 0") and frame.iloc[:, kept[0]].is_unique:
        frame.index = pd.Index(frame.iloc[:, kept.pop(0)].to_numpy())
    return frame.iloc[:, kept].set_axis([names[at] or f"V{at + 1}" for at in kept], axis=1)
