"""What the cells of a text file or a sheet mean. Where that is in doubt, the user is asked."""

import re
import unicodedata

import numpy as np
import pandas as pd

from glmstab.errors import GlmstabError
from glmstab.readers.request import Request

# Not `None`, `n/a` or `null`: each can be a level.
MISSING = ("", "NA", "NaN", "nan", "#N/A")

_GROUPING = {".": ",' \xa0\u202f", ",": ".' \xa0\u202f"}
_NUMBER = {
    mark: re.compile(
        rf"[-+\u2212]?(?=[.,]?\d)([1-9]\d\d?|[1-9])(([{marks}])\d{{3}})+(\{mark}\d*)?"
        rf"|[-+\u2212]?((\d+\{mark}?\d*|\{mark}\d+)([eE][-+]?\d+)?|Inf)",
        re.ASCII,
    )
    for mark, marks in _GROUPING.items()
}
_TOTAL = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)


def clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())


def decimal_mark(names: list[str], rows: list[list[str]], delimiter: str, request: Request) -> str:
    """The mark that more columns need. `1,234` needs neither, so it cannot decide."""
    votes, doubtful = dict.fromkeys(_NUMBER, 0), []
    for name, column in zip(names, zip(*rows, strict=False), strict=False):
        cells = [cell for cell in map(str.strip, column) if "," in cell or "." in cell]
        fits = {mark: sum(map(bool, map(number.fullmatch, cells))) for mark, number in _NUMBER.items()}
        marks = [mark for mark in fits if 2 * fits[mark] > len(cells) and fits[mark] == max(fits.values())]
        if len(marks) == 1:
            votes[marks[0]] += 1
        elif marks:
            doubtful.append((name, cells[0]))
    for name, cell in doubtful:
        if votes[","]:
            clear = not votes["."] and (delimiter == ";" or "," in cell)
        else:
            clear = votes["."] > 0 or (delimiter != ";" and "." in cell)
        if not clear and request.uses(name):
            raise GlmstabError(
                f"In the column {name}, {cell} may have a decimal mark or a thousands mark.",
                fix="Say which is the decimal mark: `--decimal .` or `--decimal ,`.",
            )
    return max(votes, key=votes.__getitem__)


def typed(column: pd.Series, decimal: str, missing: tuple[str, ...]) -> pd.Series:
    """Text without its padding, and as numbers or truths if every cell is one."""
    codes, distinct = pd.factorize(column)
    cells = [None if (cell := clean(str(each))) in MISSING or cell in missing else cell for each in distinct]
    present = [cell for cell in cells if cell is not None]
    plain = str.maketrans(decimal + "\u2212", ".-", _GROUPING[decimal])
    numbers = {cell: cell.translate(plain) for cell in present if _NUMBER[decimal].fullmatch(cell)}
    values: pd.Series
    if all(cell in numbers for cell in present):
        values = pd.Series([float(numbers[cell]) if cell else np.nan for cell in cells], dtype=float)
    elif 2 * len(numbers) > len(present):  # spelled plainly, so that only the stray cells are called stray
        values = pd.Series([cell and numbers.get(cell, cell) for cell in cells], dtype="string")
    elif all(cell.lower() in ("true", "false") for cell in present):
        values = pd.Series([cell and cell.lower() == "true" for cell in cells], dtype="boolean")
    else:
        values = pd.Series(cells, dtype="string")
    return pd.Series(values.array.take(codes, allow_fill=True), column.index)


def refuse_totals(frame: pd.DataFrame) -> None:
    """A spreadsheet's last row often sums the others, and would be analysed as one more unit."""
    if len(frame) < 5:
        return
    numbers = frame.select_dtypes("number").to_numpy(float)
    last, given = numbers[-1], np.isfinite(numbers[-1])
    with np.errstate(all="ignore"):
        sums = np.isclose(last, np.nansum(numbers[:-1], axis=0), rtol=1e-4, atol=0)[given]
    summed = sums.size > 1 and sums.all() and (np.count_nonzero(numbers[:-1, given], axis=0) > 3).any()
    words: pd.DataFrame = frame.select_dtypes("string")
    labelled = any(
        _TOTAL.fullmatch(str(cell)) and not words.iloc[:-1, at].eq(cell).any() for at, cell in enumerate(words.iloc[-1])
    )
    if summed or labelled:
        raise GlmstabError("The last row holds totals of the others, and not data.", fix="Remove it from the file.")
