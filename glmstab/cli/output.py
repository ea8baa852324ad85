"""A result as the text of each output format."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from glmstab.document import Document, Table
from glmstab.errors import GlmstabError
from glmstab.report.saving import NOT_TEXT

if TYPE_CHECKING:
    from glmstab.results import Result

FORMATS = ("text", "csv", "json", "markdown", "latex", "html")
_OF_THE_MODEL = ("table", "anova", "effects", "ranking", "path")
RATIOS = ("table", "effects")
TABLES = (
    *("inclusion", "coselection", "pairs", "models", "sizes", "selected", "coefficients", "failures"),
    *("performance", "scores", "calibration", "instability", "influence", "stability_path"),
    *("stability", "probes", "false_selections", "net_benefit", "forms"),
    *_OF_THE_MODEL,
)

_EXTENSIONS = {".csv": "csv", ".json": "json", ".md": "markdown", ".tex": "latex", ".html": "html", ".htm": "html"}


def choose_format(stated: str | None, output: str | None, table: str | None) -> str:
    extension = Path(output or "").suffix.lower()
    if stated is None and extension in NOT_TEXT:
        raise GlmstabError(f"glmstab writes no {extension} files.", fix="Write .csv, .json, .md, .tex, .html or .txt.")
    form = stated or _EXTENSIONS.get(extension, "text")
    if form == "csv" and table is None:
        raise GlmstabError("CSV holds one table.", fix="Name it, as in `--table inclusion`.")
    return form


def render(result: "Result", table: str | None, form: str, exp: bool = False) -> str:
    if table is None:
        return _json(_overview(result)) if form == "json" else _page(result.summary(), form)
    frame = getattr(result.selection if table in _OF_THE_MODEL else result, table)(**{"exp": True} if exp else {})
    if form == "csv":
        return _flat(frame).map(_inert).rename(columns=_inert).to_csv(index=False, lineterminator="\n")
    return (
        _json(_records(frame))
        if form == "json"
        else _page(Document((Table.from_frame(frame, remark=frame.attrs.get("note", "")),)), form)
    )


def _page(document: Document, form: str) -> str:
    if form == "html":
        return document.to_page("glmstab")
    return {"text": document.__str__, "markdown": document.to_markdown, "latex": document.to_latex}[form]()


def _overview(result: "Result") -> dict[str, Any]:
    tables = ("inclusion", "models", "failures", *(("performance",) if result.procedure.metrics != () else ()))
    run = {"procedure": str(result.procedure), "selected": list(result.selection.terms)}
    return run | {name: _records(getattr(result, name)()) for name in tables}


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """The index as leading columns. A name that is taken, as in a pair of terms, gets an underscore."""
    names: list[str] = []
    for level in frame.index.names:
        name = str(level or "row")
        while name in names or name in frame.columns:
            name += "_"
        names.append(name)
    return frame.reset_index(names=names)


def _inert(cell: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    return "'" + cell if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return [{name: _plain(cell) for name, cell in row.items()} for row in _flat(frame).to_dict("records")]


def _plain(cell: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(cell, float) and not math.isfinite(cell):
        return None if math.isnan(cell) else "Inf" if cell > 0 else "-Inf"
    return cell


def _json(content: Any) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False, default=str)
