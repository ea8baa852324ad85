"""Blocks as LaTeX, with the array, booktabs and longtable packages."""

import re
from collections.abc import Iterable, Iterator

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
    starred_rows,
    with_code,
)
from glmstab.document.latex_text import escape, preamble, width

_NEGATIVE = re.compile(r"-(?=[\d.]+(e[-+]\d+)?$|Inf$)")
# In the widths of a digit, at a table's type size: the text of a 10-point article, and the gap between columns.
_LINE, _GAP = 73, 2
_NARROWEST_LABELS = 0.45 * _LINE  # labels are wrapped this far to make room for figures
_WIDEST_HEADER = 16  # a longer header is wrapped


def render(blocks: Iterable[Block]) -> str:
    body = "\n\n".join(part for block in blocks for part in _parts(block) if part) + "\n"
    return preamble(body) + body


def _parts(block: Block) -> list[str]:
    match block:
        case Code(label, text):
            return [_environment("flushleft", [f"{escape(label)}: {_typed(text)}"])]
        case Listing(title, lines):
            return [_heading(title), _environment("flushleft", [rf"{_typed(line)}\par" for line in lines])]
        case Facts(items):
            return [_environment("description", [rf"\item[{escape(name)}] {escape(said)}" for name, said in items])]
        case Paragraph(text, title):
            return [_heading(title), _prose(text)]
        case Notes(title, items):
            return [_heading(title), _environment("itemize", [rf"\item {_prose(item)}" for item in items])]
        case Footnote(text) | Image(text):
            return [_aside(text)]
        case Table():
            return [_table(block), _aside(block.remark)]


def _prose(text: str) -> str:
    return with_code(text, escape, _typed)


def _typed(text: str) -> str:
    return rf"\texttt{{{escape(text)}}}"


def _environment(name: str, lines: list[str], arguments: str = "") -> str:
    return "\n".join([rf"\begin{{{name}}}{arguments}", *lines, rf"\end{{{name}}}"]) if lines else ""


def _heading(title: str) -> str:
    return rf"\subsubsection*{{{escape(title)}}}" if title else ""


def _aside(text: str) -> str:
    return rf"\noindent{{\footnotesize {_prose(text)}\par}}" if text else ""


def _table(table: Table) -> str:
    """A table that is too wide for the page continues below, with its labels repeated."""
    rows = starred_rows(table)
    natural = [max(map(width, column)) for column in zip(*rows, strict=True)]
    widths = _widths(rows, natural, table.labels)
    panels = [*_panels(widths, table.labels)]
    return "\n".join(
        _panel(table, rows, panel, natural, widths, table.title * (panel is panels[0])) for panel in panels
    )


def _widths(rows: list[tuple[str, ...]], natural: list[float], labels: int) -> list[float]:
    """Each column's width, such that any column of figures fits beside the labels."""
    if sum(natural) + _GAP * len(natural) <= _LINE:
        return natural
    figures = [
        max([min(natural[place], _WIDEST_HEADER), *(width(row[place]) for row in rows[1:])])
        for place in range(labels, len(natural))
    ]
    room = max(_LINE - sum(figures) - _GAP * len(figures), _NARROWEST_LABELS) - _GAP * labels
    words = list(natural[:labels])
    for done, place in enumerate(sorted(range(labels), key=natural.__getitem__)):  # a short one leaves the others more
        words[place] = min(words[place], room / (labels - done))
        room -= words[place]
    widest = _LINE - sum(words) - _GAP * (labels + 1)
    return [*words, *(min(figure, widest) for figure in figures)]


def _panels(widths: list[float], labels: int) -> Iterator[list[int]]:
    """The columns of each part of the table."""
    panel = list(range(labels))
    for place in range(labels, len(widths)):
        if len(panel) > labels and sum(widths[column] + _GAP for column in (*panel, place)) > _LINE:
            yield panel
            panel = list(range(labels))
        panel.append(place)
    yield panel


def _panel(
    table: Table, rows: list[tuple[str, ...]], columns: list[int], natural: list[float], widths: list[float], title: str
) -> str:
    def alignment(place: int) -> str:
        letter, ragged = ("l", "raggedright") if place < table.labels else ("r", "raggedleft")
        if natural[place] <= widths[place]:
            return letter
        return rf">{{\{ragged}\arraybackslash}}p{{{widths[place] / _LINE:.3f}\linewidth}}"

    def cell(text: str, place: int) -> str:
        if place >= table.labels and _NEGATIVE.match(text):
            return f"$-${text[1:]}"
        return escape(text, widths[place])

    header, *body = (" & ".join(cell(row[place], place) for place in columns) + r" \\" for row in rows)
    # The title is part of the table's head, so that a page cannot break between them.
    heading = rf"\multicolumn{{{len(columns)}}}{{@{{}}l}}{{\rlap{{\bfseries {escape(title)}}}}} \\"
    lines = [*[heading] * bool(title), r"\toprule", header, r"\midrule", r"\endhead", *body, r"\bottomrule"]
    grid = _environment("longtable", lines, f"[l]{{{''.join(map(alignment, columns))}}}")
    return f"{{\\small\\setlength{{\\tabcolsep}}{{4pt}}\n{grid}}}"
