"""Blocks as plain text within 80 columns."""

import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise

from glmstab.document.blocks import (
    Block,
    Code,
    Facts,
    Footnote,
    Image,
    Listing,
    Notes,
    Paragraph,
    Table,
    one_line,
    starred_rows,
)

WIDTH = 80
_GAP = "  "
_NARROWEST_LABELS = 24


def render(blocks: Iterable[Block]) -> str:
    lines: list[str] = []
    for block in blocks:
        if lines and not isinstance(block, Footnote):
            lines.append("")
        lines += _lines(block)
    return "\n".join(line.rstrip() for line in lines)


def _lines(block: Block) -> list[str]:
    match block:
        case Code(label, text):
            return _wrap(text, f"{label}: ")
        case Listing(title, lines):
            return [one_line(title), *map(one_line, lines)]
        case Facts(items):
            width = max((len(name) for name, _ in items), default=0) + 2
            return [line for name, said in items for line in _wrap(said, f"{name}:".ljust(width))]
        case Paragraph(text, title):
            return _heading(title) + _wrap(text)
        case Notes(title, items):
            return _heading(title) + [line for item in items for line in _wrap(item, "- ")]
        case Footnote(text):
            return ["---", *_wrap(text)]
        case Image(caption):
            return _wrap(caption, "Figure: ")
        case Table():
            return _heading(block.title) + _table(block) + _wrap(block.remark)


def _heading(title: str) -> list[str]:
    return _wrap(f"{title}:") if title else []


def _wrap(text: str, first: str = "", width: int = WIDTH) -> list[str]:
    text = one_line(text)
    if len(first) + len(text) <= width:
        return [first + text] if first or text else []
    return textwrap.wrap(text, width, initial_indent=first, subsequent_indent=" " * len(first), break_on_hyphens=False)


def _width(text: str) -> int:
    """The columns of a terminal that the text takes."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _table(table: Table) -> list[str]:
    """Long labels wrap, and figures that still do not fit continue below, as R prints a wide matrix."""
    rows = starred_rows(table)
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    labels = [_join(row[: table.labels], widths) for row in rows]
    gaps = [" " if column == len(table.header) else _GAP for column in range(len(widths))]
    needs = [width + len(gap) for width, gap in zip(widths, gaps, strict=True)]
    room = min(max(map(_width, labels)), max(WIDTH - sum(needs[table.labels :]), _NARROWEST_LABELS))
    cuts, used = [table.labels], room
    for column in range(table.labels, len(widths)):
        if used + needs[column] > WIDTH and column > cuts[-1]:
            cuts.append(column)
            used = room
        used += needs[column]
    indent = sum(needs[: table.labels - 1]) + len(_GAP)  # a folded label stays in its own column
    lines = []
    for start, stop in pairwise([*cuts, len(widths)]):
        for label, row in zip(labels, rows, strict=True):
            label = label.rstrip()
            first, *rest = [label] if _width(label) <= room else _fold(label, room, indent)
            figures = "".join(_pad(row[column], needs[column], left=False) for column in range(start, stop))
            lines += [_pad(first, room, left=True) + figures, *rest]
    return lines


def _fold(label: str, room: int, indent: int) -> list[str]:
    letters = room if label.isascii() else max(4, room * len(label) // max(_width(label), len(label)))
    return textwrap.wrap(label, letters, subsequent_indent=" " * min(indent, letters // 2), break_on_hyphens=False)


def _join(cells: Sequence[str], widths: Sequence[int]) -> str:
    return _GAP.join(_pad(cell, width, left=True) for cell, width in zip(cells, widths, strict=False))


def _pad(cell: str, width: int, left: bool) -> str:
    blank = " " * (width - _width(cell))
    return cell + blank if left else blank + cell
