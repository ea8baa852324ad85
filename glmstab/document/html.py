"""Blocks as HTML, for notebooks and for a page of their own."""

import base64
import html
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
    with_code,
)

# Colours are the page's own or translucent grey, so that one style suits light and dark themes.
# The class is doubled to outrank the notebooks' own rules for tables.
_STYLE = """
.glmstab{max-width:66em;line-height:1.45}
.glmstab.glmstab h4{margin:1.3em 0 .35em;font-size:1em;font-weight:600}
.glmstab.glmstab p,.glmstab.glmstab ul{margin:.35em 0;text-align:left}
.glmstab.glmstab pre{margin:0 0 .8em;padding:.55em .8em;border-radius:4px;background:#8882;color:inherit;
white-space:pre-wrap;word-break:normal;overflow-wrap:anywhere}
.glmstab.glmstab code{padding:0 .2em;border-radius:3px;background:#8882;color:inherit}
.glmstab.glmstab dl{display:grid;grid-template-columns:max-content minmax(0,1fr);gap:.15em 1.2em;margin:0}
.glmstab.glmstab dt,.glmstab.glmstab dd{float:none;width:auto;margin:0;padding:0;overflow-wrap:anywhere}
.glmstab.glmstab dt{font-weight:600}
.glmstab .wide{overflow-x:auto}
.glmstab.glmstab table{margin:0;border-collapse:collapse;table-layout:auto;color:inherit;font-size:1em;
font-variant-numeric:tabular-nums;border:solid #888;border-width:1px 0}
.glmstab.glmstab thead{border-bottom:1px solid #888}
.glmstab.glmstab tbody tr:nth-child(n){background:none}
.glmstab.glmstab tbody tr:nth-child(even){background:#8881}
.glmstab.glmstab th,.glmstab.glmstab td{padding:.2em .7em;border:0;text-align:right;white-space:nowrap}
.glmstab.glmstab .words{max-width:32em;text-align:left;white-space:normal;overflow-wrap:break-word}
.glmstab.glmstab tbody th{font-weight:400}
.glmstab.glmstab .aside{opacity:.75;font-size:.9em}
.glmstab.glmstab .foot{margin-top:1.4em}
.glmstab figure{margin:1.6em 0}
.glmstab img{max-width:100%;border-radius:4px;zoom:.6}
""".replace("\n", "")

_PAGE_STYLE = (
    ":root{color-scheme:light dark}body{max-width:66em;margin:2em auto;padding:0 1em;font:14px system-ui,sans-serif}"
    "h1{font-size:1.5em;overflow-wrap:anywhere}"
)


def render(blocks: Iterable[Block]) -> str:
    # The two ignore classes stop MathJax 2 and 3 from reading `$` in a label as mathematics.
    body = "\n".join(map(_element, blocks))
    return f'<div class="glmstab tex2jax_ignore mathjax_ignore">\n<style>{_STYLE}</style>\n{body}\n</div>'


def render_page(blocks: Iterable[Block], title: str) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{_escape(title)}</title>\n<style>{_PAGE_STYLE}</style>\n</head>\n"
        f"<body>\n<h1>{_escape(title)}</h1>\n{render(blocks)}\n</body>\n</html>\n"
    )


def _escape(text: str) -> str:
    return html.escape(one_line(text))


def _prose(text: str) -> str:
    return with_code(text, _escape, lambda code: f"<code>{_escape(code)}</code>")


def _element(block: Block) -> str:
    match block:
        case Code(label, text):
            return f"<pre><b>{_escape(label)}:</b> {_escape(text)}</pre>"
        case Listing(title, lines):
            return _heading(title) + "<pre>" + "\n".join(map(_escape, lines)) + "</pre>"
        case Facts(items):
            return f"<dl>{''.join(f'<dt>{_escape(name)}</dt><dd>{_escape(said)}</dd>' for name, said in items)}</dl>"
        case Paragraph(text, title):
            return f"{_heading(title)}<p>{_prose(text)}</p>"
        case Notes(title, items):
            return f"{_heading(title)}<ul>{''.join(f'<li>{_prose(item)}</li>' for item in items)}</ul>"
        case Footnote(text):
            return f'<p class="aside foot">{_prose(text)}</p>'
        case Image(caption, png):
            source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
            picture = f'<img alt="{_escape(caption)}" src="{source}">'
            return f'<figure>{picture}<figcaption class="aside">{_escape(caption)}</figcaption></figure>'
        case Table():
            return _table(block)


def _heading(title: str) -> str:
    return f"<h4>{_escape(title)}</h4>" if title else ""


def _table(table: Table) -> str:
    header, *rows = starred_rows(table)
    head, body = _row(header, table.labels, "th"), "\n".join(_row(row, table.labels, "td") for row in rows)
    grid = f'<div class="wide"><table>\n<thead>{head}</thead>\n<tbody>\n{body}\n</tbody></table></div>'
    return _heading(table.title) + grid + (f'<p class="aside">{_prose(table.remark)}</p>' if table.remark else "")


def _row(cells: Sequence[str], labels: int, tag: str) -> str:
    words = "".join(f'<th class="words">{_escape(cell)}</th>' for cell in cells[:labels])
    return f"<tr>{words}{''.join(f'<{tag}>{_escape(cell)}</{tag}>' for cell in cells[labels:])}</tr>"
