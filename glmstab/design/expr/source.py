"""Users' data, read a column at a time as R's vectors."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from glmstab.arrays import Bools, Floats, Ints
from glmstab.design.expr.values import LOGICAL_LEVELS, Value, collated
from glmstab.errors import GlmstabError, did_you_mean
from glmstab.language import deparse, format_number
from glmstab.language.syntax import Name

_NUMBER_LIKE = re.compile(r"\s*[-+]?[$€£]?[\d.,]*\d([eE][-+]?\d+)?\s*%?\s*")
# As accounts spell numbers: (1.5), 1.5- or 12 €.
_AMOUNT_LIKE = re.compile(r"\s*\(?[-+\u2212]?[$€£]?\s?([\d.,']|\s(?=\d{3}))*\d([eE][-+]?\d+)?\s*[-%$€£]?\)?\s*")
_MISSING_MARKS = {"", ".", "-", "--", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "missing"}
# Text with at most so many distinct whole numbers may well be codes: "0", "1", "2+".
_MOST_CODES = 10
_MOST_CODES_BESIDE_WORDS = 5
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME_LIKE = re.compile(
    rf"""\s*([a-z]+day,?\ |(mon|tue|wed|thu|fri|sat|sun),?\ )?(
        (\d{{4}}[-/.]\d\d?[-/.]\d\d? | \d\d?[-/.]\ ?\d\d?[-/.]\ ?(\d\d){{1,2}})([T,\ ].*)?  # 24/08/2022 14:30
      | (19|20)\d\d([-/](0?[1-9]|1[0-2]) | [-\ ]?(Q[1-4]|W\d\d)) | \d\d?/(19|20)\d\d  # 2022-08, 2022Q3, 8/2022
      | (\d+(st|nd|rd|th)?\W*{_MONTH} | {_MONTH}\W*\d+(st|nd|rd|th)?)(\W*\d.*)?  # 24 Aug 2022, Aug-22
      | \d\d?\W+(de\ )?[^\W\d]{{3,}}\W+(de\ )?(19|20)\d\d | \d{{4}}[年년].*  # months in other languages
      | -?(\d+\ days?,?\ \+?)?\d+(:[0-5]\d){{1,2}}([.,]\d+)?\ ?([ap]\.?m\.?|h|Z)? | \d\d?(\.\d\d)?\ ?[ap]m  # 14:30
      | (PT?)?([\d.]+\ ?(weeks?|d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?)[T,\ ]*)+(\d\d)?  # 2h 30m
    )\s*""",
    re.IGNORECASE | re.VERBOSE,
)
_EPOCH = pd.Timestamp(0, tz="UTC").as_unit("s")  # in nanoseconds, dates before 1677 would overflow
_LARGEST_EXACT = 2**53  # beyond it, whole numbers that differ can be one float
_NO_ROWS = np.empty((1, 0))


def as_frame(data: Any) -> pd.DataFrame:
    """A pandas frame with text for column names. It shares what it can with `data`, which stays as it was."""
    if type(data).__module__.partition(".")[0] == "polars" and hasattr(data, "get_columns"):
        data = {column.name: _from_polars(column) for column in data.get_columns()}
    if isinstance(data, Mapping):
        try:
            data = pd.DataFrame(_by_position(data))
        except (ValueError, TypeError) as error:
            raise GlmstabError(
                f"The dict cannot be read as a table: {error}.", fix="Give columns that all have the same length."
            ) from error
    if not isinstance(data, pd.DataFrame):
        raise GlmstabError(
            f"The data must be a pandas frame, a polars frame or a dict of columns, not {type(data).__name__}."
        )
    if all(isinstance(name, str) for name in data.columns.tolist()):
        return data
    return data.set_axis([str(name) for name in data.columns], axis=1)


def _by_position(columns: Mapping[Any, Any]) -> dict[Any, Any]:
    series = [column for column in columns.values() if isinstance(column, pd.Series)]
    if all(column.index.equals(series[0].index) for column in series):
        return dict(columns)
    return {name: column.array if isinstance(column, pd.Series) else column for name, column in columns.items()}


def _from_polars(column: Any) -> Any:
    # `to_pandas` needs pyarrow, and would make an Enum, which only lists levels, an ordered factor.
    if hasattr(column.dtype, "categories") and type(column.dtype).__name__ == "Enum":
        return pd.Categorical(column.to_list(), categories=column.dtype.categories.to_list())
    if column.dtype.is_integer() and column.null_count():  # as floats, long ids would merge
        return pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
    return column.to_list() if column.dtype.is_nested() else column.to_numpy()


def label_of(cell: Any) -> str:
    """A cell as R would write it."""
    if isinstance(cell, bool | np.bool_):
        return LOGICAL_LEVELS[int(cell)]
    return format_number(float(cell)) if isinstance(cell, float | np.floating) else str(cell)


def read_series(column: pd.Series) -> Value:
    """Dates, times of day and durations are read as days."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        return Value("logical" if dtype.kind == "b" else "number", column.to_numpy(dtype=float)[None])
    if isinstance(dtype, pd.ArrowDtype) and str(dtype).startswith("dictionary"):
        column = column.array.__arrow_array__().to_pandas()  # type: ignore[attr-defined]
    if isinstance(column.dtype, pd.CategoricalDtype):
        factor = _coded(column.cat.codes.to_numpy(), column.cat.categories)
        return replace(
            factor.relevelled(tuple(dict.fromkeys(factor.levels))), kind="factor", ordered=bool(column.cat.ordered)
        )
    if isinstance(dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if types.is_bool_dtype(dtype) or (types.is_numeric_dtype(dtype) and dtype.kind != "c"):
        return Value("logical" if dtype.kind == "b" else "number", column.to_numpy(float, na_value=np.nan)[None])
    codes, cells = pd.factorize(column)
    match types.infer_dtype(cells):
        case "boolean":
            return Value("logical", np.append(cells.to_numpy(float), np.nan)[codes][None])
        case "integer" if max(map(abs, cells.tolist())) > _LARGEST_EXACT:  # ids
            return _coded(codes, cells).relevelled(tuple(map(label_of, sorted(cells.tolist()))))
        case "integer" | "floating" | "mixed-integer-float" | "decimal" | "empty":
            numbers = cells.to_numpy(float)
        case "datetime64" | "datetime" | "date":
            numbers = ((pd.to_datetime(cells, utc=True) - _EPOCH) / pd.Timedelta(days=1)).to_numpy()
        case "timedelta64" | "timedelta":
            numbers = (pd.to_timedelta(cells) / pd.Timedelta(days=1)).to_numpy()
        case "time":
            clock = [cell.replace(tzinfo=None).isoformat() for cell in cells]
            numbers = (pd.to_timedelta(clock) / pd.Timedelta(days=1)).to_numpy()
        case "complex":
            raise TypeError("it holds complex numbers")
        case _:
            text = _coded(codes, cells)
            return text.relevelled(collated(text.levels))
    return Value("number", np.append(numbers, np.nan)[codes][None])


def _coded(codes: Any, cells: pd.Index) -> Value:
    return Value("text", np.where(codes < 0, np.nan, codes)[None], levels=tuple(map(label_of, cells.tolist())))


def parse_numbers(labels: tuple[str, ...]) -> Floats:
    """NaN for a label that is no number."""
    return pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce").to_numpy(float)


@dataclass(eq=False)
class Source:
    """A frame's columns. One that is in `schema` is read as the same kind, with the same levels."""

    frame: pd.DataFrame
    row_labels: pd.Index
    schema: dict[str, Value] = field(default_factory=dict)
    sortings: dict[Hashable, list[tuple[Ints, Floats]]] = field(default_factory=dict)  # for `Sample`
    _read: dict[str, Value] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.row_labels)

    def __contains__(self, name: str) -> bool:
        return name in self.frame.columns

    def first_row(self, rows: Bools) -> str:
        """Words for the first of the marked rows."""
        position = int(np.argmax(rows))
        others = np.count_nonzero(rows) - 1
        return f"row {self.row_labels[position]}" + (f" (and {others:,} more)" if others else "")

    def series(self, node: Name) -> pd.Series:
        if node.name not in self:
            fix = did_you_mean(node.name, self.frame.columns)
            names = ", ".join(f"`{name}`" for name in self.frame.columns[:10])
            listing = f"The columns are {names}{', ...' if self.frame.shape[1] > 10 else '.'}" if names else None
            raise GlmstabError(f"The data have no column `{node.name}`.", node.span, fix or listing)
        column = self.frame[node.name]
        if isinstance(column, pd.DataFrame):
            raise GlmstabError(f"The data have several columns named `{node.name}`.", node.span, "Rename all but one.")
        return column

    def column(self, node: Name) -> Value:
        if node.name not in self._read:
            try:
                value = read_series(self.series(node))
            except (TypeError, ValueError, NotImplementedError) as error:
                raise GlmstabError(
                    f"The column `{node.name}` cannot be used: {error}.",
                    node.span,
                    "A column must hold numbers, booleans, text, categories or dates.",
                ) from error
            value.node = node
            if stored := self.frame.attrs.get("contrasts", {}).get(node.name):
                value.contrasts = pd.DataFrame(**stored)
            known = self.schema.get(node.name)
            self._read[node.name] = value if known is None else self._conformed(value, known)
        value = self._read[node.name]
        return value if value.node is node else replace(value, node=node)

    def described(self) -> dict[str, Value]:
        """The schema of the columns read so far."""
        plain = Value("number", _NO_ROWS)
        return self.schema | {
            name: plain if value.kind == "number" else replace(value, data=_NO_ROWS)
            for name, value in self._read.items()
        }

    def _conformed(self, value: Value, known: Value) -> Value:
        if known.labelled and value.kind == "number":  # 100000 is the level "100000", and 1 the level "01"
            spelling = dict(zip(map(label_of, parse_numbers(known.levels)), known.levels, strict=True))
            value = value.with_labels()
            value.levels = tuple(spelling.get(level, level) for level in value.levels)
        if known.kind == "factor":
            return replace(self.among(value, known.levels), kind="factor", ordered=known.ordered)
        if known.kind == "text":
            return replace(value.with_labels(), kind="text", ordered=False)
        numbers = value.lookup(parse_numbers(value.levels)) if value.labelled else value.data
        wrong = np.isnan(numbers) if known.kind == "number" else ~np.isin(numbers, (0, 1))
        if (rows := (wrong & ~value.missing())[0]).any():
            wanted = "numbers" if known.kind == "number" else "booleans"
            raise value.error(f"must hold {wanted}, as it did in the original data, but is {self.cell(value, rows)}.")
        return Value(known.kind, numbers, node=value.node)

    def cell(self, value: Value, rows: Bools) -> str:
        """Words for what a value is in the first of the marked rows, and where."""
        cell = value.data[0, int(np.argmax(rows))]
        shown = f"`{value.levels[int(cell)]}`" if value.labelled else format_number(float(cell))
        return f"{shown} in {self.first_row(rows)}"

    def among(self, value: Value, levels: tuple[str, ...]) -> Value:
        """A value's labels among known levels, where any other is an error."""
        value = value.with_labels()
        placed = value.relevelled(levels)
        if placed is not value and (rows := (placed.missing() & ~value.missing())[0]).any():
            raise value.error(
                f"is {self.cell(value, rows)}, a level that the original data lack.",
                f"Its levels are {', '.join(levels[:10])}{', ...' if len(levels) > 10 else '.'}",
            )
        return placed

    def refuse_spoiled(self, value: Value) -> None:
        """Refuse text that looks like a numeric column with stray cells, or like dates."""
        if not value.labelled or not isinstance(value.node, Name):
            return
        self._refuse_times(value, deparse(value.node))
        classes = all(level.endswith(("-", "+")) for level in value.levels)  # such as the ages 0-, 15-, 45+
        spelling = _NUMBER_LIKE if classes or len(value.levels) <= _MOST_CODES else _AMOUNT_LIKE
        alike = sum(bool(spelling.fullmatch(level)) for level in value.levels)
        marks = sum(level.strip().casefold() in _MISSING_MARKS for level in value.levels)
        if not alike or 2 * alike < len(value.levels) - marks:
            return
        numbers = parse_numbers(value.levels)
        stray = np.isnan(numbers)
        if value.kind == "factor" and (alike <= _MOST_CODES or not stray.any()):
            return
        few = alike <= (_MOST_CODES_BESIDE_WORDS if stray.any() else _MOST_CODES)
        whole = np.count_nonzero(numbers == np.round(numbers)) == alike
        censored = any(level.lstrip().startswith("<") for level in value.levels)
        if few and whole and not marks and not censored:
            return
        name = deparse(value.node)
        rows = value.lookup(stray)[0] == 1
        keep = f"or write `factor({name})` if the values are categories."
        if rows.any():
            # Of a factor, `as.numeric` would give the codes.
            blank = f"or write `as.numeric({name})` to make them missing, " * (value.kind == "text")
            raise value.error(
                f"looks like numbers, but is {self.cell(value, rows)}.", f"Mend such cells, {blank}{keep}"
            )
        if value.kind == "text":
            raise value.error("holds numbers as text.", f"Convert the column, or write `as.numeric({name})`, {keep}")

    def _refuse_times(self, value: Value, name: str) -> None:
        """A few dates may well be the waves of a study, and so a factor. Many are not."""
        if value.kind != "text" or len(value.levels) <= _MOST_CODES:
            return
        alike = np.array([bool(_TIME_LIKE.fullmatch(level)) for level in value.levels])
        if 2 * alike.sum() <= len(alike):
            return
        times, stray = (value.lookup(marks)[0] == 1 for marks in (alike, ~alike))
        beside = f", beside {self.cell(value, stray)}" if stray.any() else ""
        raise value.error(
            f"holds dates, times or durations as text, such as {self.cell(value, times)}{beside}.",
            "In a file, spell every cell as 2024-01-31 or 14:30:00; in a frame, use `pd.to_datetime` or "
            f"`pd.to_timedelta`. Or write `factor({name})` for a factor of {len(alike):,} levels.",
        )
