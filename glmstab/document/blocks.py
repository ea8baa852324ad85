"""The parts of a document. Their strings are plain text, which each format escapes."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Code:
    label: str
    text: str


@dataclass(frozen=True)
class Listing:
    """Lines that keep their layout."""

    title: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Facts:
    items: tuple[tuple[str, str], ...]  # a name and what is said of it


@dataclass(frozen=True)
class Paragraph:
    text: str
    title: str = ""


@dataclass(frozen=True)
class Notes:
    title: str
    items: tuple[str, ...]


@dataclass(frozen=True)
class Footnote:
    text: str


@dataclass(frozen=True)
class Image:
    """A figure. Only HTML holds the picture; other formats give its caption."""

    caption: str
    png: bytes


@dataclass(frozen=True)
class Table:
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    labels: int = 1  # how many leading columns hold words, and align left
    starred: frozenset[int] = frozenset()  # rows
    remark: str = ""  # under the table: what was left out, or how to read it

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, title: str = "", remark: str = "") -> "Table":
        """The whole of a frame, its index first."""
        levels = range(frame.index.nlevels)
        columns = [[str(label) for label in frame.index.get_level_values(level)] for level in levels]
        columns += [list(map(_cell, column.tolist())) for _, column in frame.items()]
        header = tuple("" if name is None else str(name) for name in (*frame.index.names, *frame.columns))
        return cls(title, header, tuple(zip(*columns, strict=True)), len(levels), remark=remark)


Block = Code | Listing | Facts | Paragraph | Notes | Footnote | Image | Table


def format_numbers(values: Iterable[float]) -> list[str]:
    """Numbers that are read together, with shared decimals: three, or as the size of the largest calls for."""
    values = list(values)
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0) or 1
    digits = math.floor(math.log10(largest))
    style = f"z.{max(min(3, 4 - digits), 1 - digits, 0)}f" if -5 <= digits <= 6 else "z.2e"
    return [format(value, style) if math.isfinite(value) else _not_finite(value) for value in values]


def figure(value: float) -> str:
    """Three decimals; below 0.001, as many as two digits need."""
    if not math.isfinite(value) or value == 0:
        return f"{value:z.3f}"
    digits = math.floor(math.log10(abs(value)))
    return (
        f"{value:.{max(min(3, 5 - digits), 0) if digits >= -3 else 1 - digits}f}"
        if -8 <= digits <= 11
        else f"{value:.2g}"
    )


def _cell(value: object) -> str:
    """Each number has its own decimals, since a frame's rows may be in any units, and none may pass for 0."""
    if not isinstance(value, float):
        return str(value)
    return figure(value) if math.isfinite(value) else _not_finite(value)


def _not_finite(value: float) -> str:
    return "NA" if math.isnan(value) else "Inf" if value > 0 else "-Inf"


def one_line(text: str) -> str:
    """Text with line breaks and other control characters written out, so that a label cannot break a layout."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else " " if char == "\xa0" else repr(char)[1:-1] for char in text)


def with_code(prose: str, escape: Callable[[str], str], code: Callable[[str], str]) -> str:
    """In sentences, what stands between backticks is code."""
    return "".join((code if at % 2 else escape)(part) for at, part in enumerate(re.split("`([^`]+)`", prose)))


def starred_rows(table: Table) -> list[tuple[str, ...]]:
    """The header and then the rows, each on one line, with a last column of stars if any row has one."""
    rows = [tuple(map(one_line, row)) for row in (table.header, *table.rows)]
    if not table.starred:
        return rows
    return [(*row, "*" if index in table.starred else "") for index, row in enumerate(rows, -1)]
