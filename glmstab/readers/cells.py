"""What the cells of a text file or a sheet mean. Where that is in doubt, the user is asked."""

import re
import unicodedata
import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from glmstab.errors import GlmstabError, GlmstabWarning
from glmstab.readers.request import Request

MISSING = ("", "NA", "NaN", "nan", "#N/A")  # not `None`, `n/a` or `null`: each can be a level
_TOTAL_ROUNDING = 1e-4  # a total is often shown with fewer digits than its parts
_GROUPING = {".": ",' \xa0\u202f", ",": ".' \xa0\u202f"}
_PLAIN = {mark: str.maketrans(mark + "\u2212", ".-", marks) for mark, marks in _GROUPING.items()}
_NUMBER = {
    mark: re.compile(
        rf"[-+\u2212]?(((\d+\{mark}?\d*|\{mark}\d+)([eE][-+]?\d+)?|[Ii]nf(inity)?)|[1-9]\d?\d?([{marks}]\d{{3}})+(\{mark}\d*)?)",
        re.ASCII,
    )
    for mark, marks in _GROUPING.items()
}
_EXACT_DIGITS = 15  # a float is sure to hold so many
_CODE = re.compile(rf"0\d+|\d{{{_EXACT_DIGITS}}}\d+")
_WHOLE = re.compile(rf"0|-?[1-9]\d{{0,{_EXACT_DIGITS - 1}}}", re.ASCII)
_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d|(\d\d?\W*\w+|[A-Za-z]+\W+\d\d?)\W+\d{4}\b|\d\d?[A-Za-z]{3}\d{4}")
_DURATION = re.compile(r"(\d+ days?,? )?\d+:[0-5]\d:[0-5]\d(\.\d+)?")
_TOTAL = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)


def clean(cell: Any) -> str:
    return unicodedata.normalize("NFC", cell.strip()) if isinstance(cell, str) else str(cell).removesuffix(".0")


def table(
    names: list[str], cells: pd.DataFrame, decimal: str, request: Request, in_sheet: bool = False
) -> pd.DataFrame:
    """Rows count from 1, unless a nameless first column holds row names, as R and pandas write them."""
    met: set[str] = set()
    columns = {at: _typed(name, cells[at], decimal, in_sheet, request, met) for at, name in enumerate(names)}
    for code in sorted(set(request.missing).difference(met, MISSING)):
        warnings.warn(f"No cell is {code!r}, which --missing names.", GlmstabWarning, stacklevel=1)
    kept = [at for at, name in enumerate(names) if name or columns[at].notna().any()]
    named = names[kept[0]] in ("", "Unnamed: 0") and columns[kept[0]].is_unique
    index = pd.Index(columns[kept.pop(0)].to_numpy()) if named else pd.RangeIndex(1, len(cells) + 1)
    frame = pd.DataFrame({at: columns[at].array for at in kept}, index)
    _refuse_totals(frame)
    return frame.set_axis([names[at] or f"V{at + 1}" for at in kept], axis=1)


def decimal_mark(names: list[str], rows: np.ndarray, delimiter: str, request: Request) -> str:
    """The mark that more columns of text need. `1,234` needs neither, so it cannot decide."""
    if request.decimal:
        return request.decimal
    votes, doubtful = dict.fromkeys(_NUMBER, 0), []
    for name, column in zip(names, rows.T, strict=True):
        cells = [cell.strip() for cell in column if isinstance(cell, str) and ("," in cell or "." in cell)]
        fits = {mark: sum(map(bool, map(number.fullmatch, cells))) for mark, number in _NUMBER.items()}
        marks = [mark for mark in fits if 2 * fits[mark] > len(cells) and fits[mark] == max(fits.values())]
        if len(marks) == 1:
            votes[marks[0]] += 1
        elif marks and request.uses(name):
            doubtful.append((name, cells[0]))
    for name, cell in doubtful:
        by_comma = not votes["."] and (delimiter == ";" or "," in cell)
        if not (by_comma if votes[","] else votes["."] or (delimiter != ";" and "." in cell)):
            fix = request.advice("Say which is the decimal mark: `--decimal .` or `--decimal ,`.")
            raise GlmstabError(f"In the column {name}, {cell} may have a decimal mark or a thousands mark.", fix=fix)
    return max(votes, key=votes.__getitem__)


def _typed(name: str, column: pd.Series, decimal: str, in_sheet: bool, request: Request, met: set[str]) -> pd.Series:
    """Numbers, truths or dates if every cell is one, and else text. `met` gains the missing codes that occur."""

    def number(text: str) -> float:
        return float(text.translate(_PLAIN[decimal])) if _NUMBER[decimal].fullmatch(text) else np.nan

    def is_missing(values: Any, texts: Any) -> np.ndarray:
        hits = {code: (values == number(code.replace(".", decimal))) | (texts == code) for code in request.missing}
        met.update(code for code, hit in hits.items() if hit.any())
        return np.any([np.zeros(len(values), bool), *hits.values()], axis=0)

    if column.dtype.kind == "f":
        return column.mask(is_missing(column, column))
    codes, cells = pd.factorize(column)
    if not (in_sheet or request.missing) and all(map(_WHOLE.fullmatch, cells.tolist())):  # wide files have thousands
        numbers = pd.Series(np.append(cells.to_numpy(float), np.nan)[codes])
        return numbers if codes.min() < 0 else numbers.astype("int64")
    texts = pd.Series(list(map(clean, cells)), dtype=object)
    stored = np.array([type(cell) in (int, float) for cell in cells], bool)  # a sheet's own numbers
    numbers = pd.Series(np.where(stored, cells, texts.map(number)), dtype=float)
    present = ~(texts.isin(MISSING) | is_missing(numbers.to_numpy(), texts.to_numpy()))
    texts, numbers, spelled = texts[present], numbers[present], texts[present & ~stored & numbers.notna()]
    merges = spelled.nunique() > numbers[spelled.index].nunique()  # as 1.1 and 1.10 do
    is_code = (merges and (in_sheet or name in request.labels)) or (
        not (numbers % 1 > 0).any() and any(map(_CODE.fullmatch, spelled))
    )
    typed: pd.Series = texts.astype("string")
    if 2 * numbers.count() >= len(texts) and not is_code:
        # Among stray cells the numbers are spelled plainly, so that only the stray cells are called stray.
        typed = numbers if numbers.notna().all() else typed.mask(numbers.notna(), numbers.map(clean))
    elif all(text.lower() in ("true", "false") for text in texts):
        typed = typed.str.lower() == "true"
    elif all(map(_DURATION.fullmatch, texts)) and name not in request.labels:
        typed = pd.to_timedelta(texts)
    elif all(map(_DATE.match, texts)) and name not in request.labels:
        typed = _dates(name, typed, request)
    typed = pd.Series(typed.reindex(range(len(cells))).array.take(codes, allow_fill=True))
    whole = typed.dtype.kind == "f" and (typed % 1 == 0).all() and typed.abs().max() < 10**_EXACT_DIGITS
    return typed.astype("int64") if whole else typed


def _dates(name: str, texts: pd.Series, request: Request) -> pd.Series:
    """Dates, if one spelling fits every cell. Text that stays text is refused when it is used as a term."""
    first = texts.iloc[0]
    with warnings.catch_warnings(action="ignore"):  # pandas warns when the order that it is given does not fit
        guesses = {guess_datetime_format(first, dayfirst=order) for order in (False, True)}
    spellings = {"ISO8601"} if first[:4].isdigit() else guesses - {None}
    readings = [pd.to_datetime(texts, format=each, errors="coerce", utc=True) for each in spellings]
    readings = [dates.dt.tz_localize(None) for dates in readings if dates.notna().all()]
    if len(readings) < 2 or readings[0].equals(readings[1]):
        return readings[0] if readings else texts
    if request.uses(name):
        raise GlmstabError(
            f"In the column {name}, dates such as {first} may have the day or the month first.",
            fix=f"Spell them as 2024-01-31, or write `factor({name})` if they are categories.",
        )
    return texts


def _refuse_totals(frame: pd.DataFrame) -> None:
    """A spreadsheet's last row often sums the others, and would be analysed as one more unit."""
    if len(frame) < 5:
        return
    numbers = frame.select_dtypes(["float64", "int64"]).to_numpy(float)
    last, given = numbers[-1], np.isfinite(numbers[-1])
    with np.errstate(all="ignore"):
        sums = np.isclose(last, np.nansum(numbers[:-1], axis=0), rtol=_TOTAL_ROUNDING, atol=0)[given]
    summed = sums.size > 1 and sums.all() and (np.count_nonzero(numbers[:-1, given], axis=0) > 3).any()
    words: list[pd.Series] = [frame[at] for at in frame if frame[at].dtype == "string"]
    if summed or any(_TOTAL.fullmatch(str(word := each.iloc[-1])) and each.eq(word).sum() == 1 for each in words):
        raise GlmstabError("The last row holds totals of the others, and not data.", fix="Remove it from the file.")
