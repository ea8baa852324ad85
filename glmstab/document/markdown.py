"""Blocks as Markdown with pipe tables."""

import re
from collections.abc import Iterable, Sequence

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

# Inline markup in CommonMark, GitHub and pandoc; a colon or dot that would begin an emoji or a link.
_INLINE = re.compile(r"[\\`*_\[\]<>|&~$^@#{}]|:(?=//|[\w+-]+:)|(?<=www)\.")
_LIST_MARKER = re.compile(r"^(\d*)([-+.)=])(?= |$|[-=])")


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(part for block in blocks for part in _parts(block) if part) + "\n"


def _escape(text: str) -> str:
    return _INLINE.sub(r"\\\g<0>", one_line(text))


def _line(text: str) -> str:
    """Text that begins a line, where more characters are markup."""
    return _LIST_MARKER.sub(r"\1\\\2", _escape(text).lstrip())


def _parts(block: Block) -> list[str]:
    match block:
        case Code(label, text):
            return [_fenced([f"{label}: {text}"])]
        case Listing(title, lines):
            return [_heading(title), _fenced(lines)]
        case Facts(items):
            return ["\n".join(f"- **{_escape(name)}:** {_escape(said)}" for name, said in items)]
        case Paragraph(text, title):
            return [_heading(title), _line(text)]
        case Notes(title, items):
            return [_heading(title), "\n".join(f"- {_line(item)}" for item in items)]
        case Footnote(text) | Image(text):
            return [_line(text)]
        case Table():
            return [_heading(block.title), _table(block), _line(block.remark)]


def _fenced(lines: Sequence[str]) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", "\n".join(lines)))])
    return "\n".join([fence, *map(one_line, lines), fence])


def _heading(title: str) -> str:
    return f"**{_escape(title).strip()}**" if title else ""


def _table(table: Table) -> str:
    rows = [[_escape(cell) for cell in row] for row in starred_rows(table)]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    left = [column < table.labels for column in range(len(widths))]
    rows.insert(1, [":".ljust(w, "-") if at else ":".rjust(w, "-") for w, at in zip(widths, left, strict=True)])
    padded = (
        [cell.ljust(w) if at else cell.rjust(w) for cell, w, at in zip(row, widths, left, strict=True)] for row in rows
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)
