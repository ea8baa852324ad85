"""Blocks as LaTeX, with the array, booktabs and longtable packages."""

import re
from collections.abc import Iterable

from glmstab.document.blocks import (
    Block,
    Code,
    Facts,
    Footnote,
    Image,
    Notes,
    Paragraph,
    Table,
    one_line,
    starred_rows,
)

# Brackets and stars are braced because `\item` and `\\` would read them as arguments.
_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\texttt{\char34}",
    }
)
_NEGATIVE = re.compile(r"-(?=[\d.]+(e[-+]\d+)?$|Inf$)")
_LINE = 68  # characters across an article's text


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(part for block in blocks for part in _parts(block) if part) + "\n"


def _escape(text: str) -> str:
    escaped = re.sub("-(?=-)", "-{}", one_line(text).translate(_ESCAPES))
    return escaped.replace(r" \textasciitilde{} ", r" $\sim$ ")  # a formula's tilde


def _parts(block: Block) -> list[str]:
    match block:
        case Code(label, text):
            return [_environment("flushleft", [rf"{_escape(label)}: \texttt{{{_escape(text)}}}"])]
        case Facts(items):
            return [_environment("description", [rf"\item[{_escape(name)}] {_escape(said)}" for name, said in items])]
        case Paragraph(text, title):
            return [_heading(title), _escape(text)]
        case Notes(title, items):
            return [_heading(title), _environment("itemize", [rf"\item {_escape(item)}" for item in items])]
        case Footnote(text) | Image(text):
            return [_aside(text)]
        case Table():
            return [_table(block), _aside(block.remark)]


def _environment(name: str, lines: list[str], arguments: str = "") -> str:
    return "\n".join([rf"\begin{{{name}}}{arguments}", *lines, rf"\end{{{name}}}"]) if lines else ""


def _heading(title: str) -> str:
    return rf"\subsubsection*{{{_escape(title)}}}" if title else ""


def _aside(text: str) -> str:
    return rf"\noindent{{\footnotesize {_escape(text)}\par}}" if text else ""


def _figure(cell: str) -> str:
    return f"$-${cell[1:]}" if _NEGATIVE.match(cell) else _escape(cell)


def _table(table: Table) -> str:
    rows = starred_rows(table)
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    room = max(_LINE - sum(widths[table.labels :]), _LINE // 4) / max(table.labels, 1)
    wrapped = rf">{{\raggedright\arraybackslash}}p{{{room / _LINE:.2f}\linewidth}}"
    words = "".join("l" if width <= room else wrapped for width in widths[: table.labels])
    header, *body = (
        " & ".join([*map(_escape, row[: table.labels]), *map(_figure, row[table.labels :])]) + r" \\" for row in rows
    )
    # The title is part of the table's head, so that a page cannot break between them.
    title = rf"\multicolumn{{{len(widths)}}}{{@{{}}l}}{{\rlap{{\bfseries {_escape(table.title)}}}}} \\"
    lines = [*[title] * bool(table.title), r"\toprule", header, r"\midrule", r"\endhead", *body, r"\bottomrule"]
    grid = _environment("longtable", lines, f"[l]{{{words}{'r' * (len(widths) - table.labels)}}}")
    return f"{{\\small\\setlength{{\\tabcolsep}}{{4pt}}\n{grid}}}"
