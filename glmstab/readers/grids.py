"""Delimited text and workbooks: grids of cells, in which the table has still to be found."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, compress, islice
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from glmstab.errors import GlmstabError
from glmstab.readers.cells import MISSING, clean, decimal_mark, table
from glmstab.readers.request import Request
from glmstab.report.wording import counted

# What spreadsheets and R write. Among more code pages than these, a few accents are too little to tell by.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_TOP_ROWS = 50  # the header is among these
_SAMPLE_CHARACTERS = 10_000  # CleverCSV is slow, and needs no more
_SAMPLE_CELLS = 100_000  # enough to tell the decimal mark by
_WORD = re.compile(r"\w+")
_EVERY_DIGIT = {"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}  # later it is the default


def encoding_of(content: bytes) -> str:
    import chardet

    encoding = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise GlmstabError("The file is not text.", fix="Give it the extension of its format, such as .xlsx.")
    return encoding


def read_text(content: bytes, request: Request) -> pd.DataFrame:
    """pandas reads the rows. It would pad a short row and follow a stray quote, so they are checked first."""
    lines = io.TextIOWrapper(io.BytesIO(content), request.encoding or encoding_of(content)).readlines() or [""]
    lines[0] = lines[0].removeprefix("\ufeff")
    delimiter = _delimiter(lines, request)
    aligned = delimiter == " " and not _single_spaced(lines)
    if aligned:
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": aligned or delimiter != " "}
    records = _records(lines, dialect)
    top = list(islice(records, _TOP_ROWS))
    at = _header_row([row for _, _, row in top], request)[1]
    header = top[at][2]
    top = [*top[at + 1 :], *islice(records, _SAMPLE_CELLS // len(header))]
    names = _names(header, [row for _, _, row in top], request)
    body: list[str] = []
    for start, end, row in chain(top, records):
        if len(row) != len(names):
            raise GlmstabError(
                f"Line {start + 1} has {counted(len(row), 'field')}, and the header has {len(names)}: "
                f"{lines[start].rstrip()[:60]!r}",
                fix=f"Remove the line if it is a note, and put quotes around a value that holds {delimiter!r}.",
            )
        body += lines[start:end]
    sample = np.array([row for _, _, row in top], object)
    decimal = decimal_mark(names, sample, delimiter, request)
    # Only measurements are left to pandas: it would make numbers of ids and codes too.
    fraction = re.compile(rf"\s*-?\d*\{decimal}\d+([eE].\d+)?\s*").fullmatch
    text = [at for at, name in enumerate(names) if name in request.labels or not any(map(fraction, sample[:, at]))]
    options: Any = dialect | _EVERY_DIGIT | {"keep_default_na": False, "na_values": MISSING, "low_memory": False}
    source = io.BytesIO("".join(body).encode())
    del lines, body
    cells = pd.read_csv(source, header=None, dtype=dict.fromkeys(text, object), decimal=decimal, **options)
    return table(names, cells, decimal, request)


def _delimiter(lines: list[str], request: Request) -> str:
    """CleverCSV's choice among the marks in the lines that may be the header."""
    import clevercsv

    top, wanted = lines[:_TOP_ROWS], set(_WORD.findall(" ".join(request.names).casefold()))
    named = [len(wanted.intersection(_WORD.findall(line.casefold()))) for line in top]
    headers = "".join(compress(top, (count == max(named) for count in named)))
    marks = [mark for mark in ",;\t| " if mark in headers] or ["\t", " "]  # one name may stand above row names
    sample = "".join(lines[: 2 * _TOP_ROWS]).replace("\0", "")
    dialect = clevercsv.Detector().detect(sample[: sample.find("\n", _SAMPLE_CHARACTERS) + 1 or None], marks)
    return (dialect and dialect.delimiter) or ","


def _single_spaced(lines: list[str]) -> bool:
    """Whether two spaces enclose an empty cell, and do not align columns."""
    rows = filter(None, csv.reader(lines, delimiter=" "))
    header = next(rows)
    return all(header) and "\t" not in "".join(lines) and all(len(row) == len(header) for row in rows)


def _records(lines: list[str], dialect: dict[str, Any]) -> Iterator[tuple[int, int, list[str]]]:
    """The rows that are not empty, each after the range of its lines."""
    reader, start = csv.reader(lines, **dialect), 0
    try:
        for row in reader:
            end = reader.line_num
            if end > start + 1 or end == len(lines):  # a quote may hold a line break, or have swallowed rows
                spanned = [line for line in lines[start:end] if line.strip()]
                if len(spanned) > 1 and all(line.count(dialect["delimiter"]) >= len(row) - 1 for line in spanned):
                    raise csv.Error
                if len(spanned) > 1 or "".join(spanned).count('"') % 2:
                    next(csv.reader(spanned, strict=True, **dialect))
            if row and (row[0].strip() or "".join(row).strip()):
                yield start, end, row
            start = end
    except csv.Error:
        raise GlmstabError(
            f"A quote opens in line {start + 1} and does not close there: {lines[start].rstrip()[:60]!r}",
            fix='Remove it, or put the cell in quotes and write its own quote twice, as "".',
        ) from None


def read_workbook(content: bytes, request: Request) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if request.sheet is not None and request.sheet not in book.sheet_names:
        raise GlmstabError(f"There is no sheet {request.sheet}.", fix=f"The sheets are {', '.join(book.sheet_names)}.")
    sheets = {}
    for name in [request.sheet] if request.sheet else book.sheet_names:
        grid = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        if rows := [row for row in grid if any(map(clean, row))]:
            sheets[name] = (*_header_row(rows[:_TOP_ROWS], request), rows)
    most = max((matches for matches, _, _ in sheets.values()), default=0)
    best = [name for name, (matches, _, _) in sheets.items() if matches == most]
    if len(best) > 1 and most:
        fix = request.advice("Name one with --sheet.")
        raise GlmstabError(f"The sheets {', '.join(best)} all have these columns.", fix=fix)
    _, at, rows = sheets[best[0]] if best else (*_header_row([], request), [])
    names, cells = _names(rows[at], rows[at + 1 :], request), np.array(rows[at + 1 :], object)
    decimal = decimal_mark(names, cells[: _TOP_ROWS + _SAMPLE_CELLS // len(names)], ",", request)
    return table(names, pd.DataFrame(cells, dtype=object), decimal, request, in_sheet=True)


def _header_row(rows: Sequence[Sequence[Any]], request: Request) -> tuple[int, int]:
    """The most of the procedure's columns that a row names, and the first well filled row that does."""
    if not rows:
        raise GlmstabError("The file holds no table.")
    names = [set(map(clean, row)) for row in rows]
    folded = {name.casefold() for name in request.names}
    recased = [len(folded) > 1 and folded <= set(map(str.casefold, row)) for row in names]
    matches = [len(folded) if whole else len(request.names & row) for whole, row in zip(recased, names, strict=True)]
    filled = [sum(bool(clean(cell)) for cell in row) for row in rows]
    at = max(range(len(rows)), key=lambda row: (matches[row], 2 * filled[row] > max(filled)))
    return matches[at], at


def _names(header: Sequence[Any], rows: Sequence[Sequence[Any]], request: Request) -> list[str]:
    """A name per column, which is empty where the header has none."""
    names = request.matched(list(map(clean, header)))
    if not rows:
        raise GlmstabError("The file has a header, and no rows of data.")
    if request.names.isdisjoint(names) and 2 * pd.to_numeric(pd.Series(names), errors="coerce").count() >= len(names):
        raise GlmstabError("The file has no header: its first row holds numbers.", fix="Add a row of column names.")
    width = mode(map(len, rows))
    if width == len(names) + 1 and not any(row[-1] for row in rows):  # a delimiter ends each row
        return [*names, ""]
    if width == len(names) + 1 and len({row[0] for row in rows}) == len(rows):  # row names, from R's write.table
        return ["", *names]
    return names if any(names[width:]) else names[:width]
