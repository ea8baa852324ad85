"""The self-contained report of a run."""

from collections.abc import Callable, Mapping

import pandas as pd

from glmstab.document import Block, Document, Footnote, Image, Paragraph, Table, format_numbers
from glmstab.engine import Run
from glmstab.errors import GlmstabError
from glmstab.report import plots
from glmstab.report.final_model import final_model
from glmstab.report.frequencies import Lengths, proportions
from glmstab.report.methods import methods
from glmstab.report.wording import counted
from glmstab.summaries.performance import net_benefit

_LENGTHS = Lengths(terms=100, paired=8, models=15)
_COEFFICIENTS = 100
_THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_CAPTIONS = {
    "inclusion": "How often each term was selected.",
    "models": "The commonest models: each column is one, and a filled cell is a term in it.",
    "coselection": "How often each two terms were selected together; the diagonal is inclusion.",
    "sizes": "How many terms the replicates selected.",
    "coefficients": "The coefficients over the replicates, counted as 0 where a term was left out.",
    "calibration": "The smoothed response against the prediction, before and after correction.",
    "decision": "The net benefit of treating those whose predicted risk reaches a threshold.",
    "effects": "The selected model's effects, each with the other columns at their median or reference level.",
    "instability": "How far each row's prediction moves when the whole procedure is repeated.",
}


def page(
    run: Run,
    summary: Callable[[Lengths], Document],
    coefficients: pd.DataFrame | None,
    drawn: Mapping[str, Callable[[], list[plots.Draw]]],
) -> str:
    parts = summary(_LENGTHS).blocks
    blocks: list[Block] = [block for block in parts if not isinstance(block, Footnote)]
    blocks += _benefit(run) if "decision" in drawn else []
    blocks += final_model(run)
    blocks += [] if coefficients is None else [_coefficients(coefficients)]
    for kind, draw in drawn.items():
        try:
            blocks.append(Image(_CAPTIONS[kind], plots.png(draw())))
        except GlmstabError as error:
            blocks.append(Footnote(f"There is no {kind} plot. {error.message}"))
    blocks.append(Paragraph(methods(run), "Methods"))
    blocks += [block for block in parts if isinstance(block, Footnote)]
    return Document(tuple(blocks)).to_page(f"Stability and performance of the model for {run.design.response_label}")


def _benefit(run: Run) -> list[Block]:
    try:
        table = net_benefit(run, None)
    except GlmstabError:  # the note on its plot says why
        return []
    shown = table[table.index.get_level_values("threshold").isin(_THRESHOLDS) & (table["apparent"] != 0)]
    if table.index.nlevels > 1 or shown.empty:
        return []
    figures = shown[["apparent", "corrected", "all"]].itertuples()
    rows = tuple((f"{threshold:.0%}", *format_numbers([*row, 1])[:-1]) for threshold, *row in figures)
    remark = "True positives per row, less false positives at the odds of the threshold. Treating none gives 0."
    return [Table("Net benefit", ("Threshold", "Apparent", "Corrected", "Treating all"), rows, remark=remark)]


def _coefficients(table: pd.DataFrame) -> Table:
    shown = table.sort_values("frequency", ascending=False, kind="stable").head(_COEFFICIENTS)
    values = shown[["full", "full_se", "selected", "median", "lower", "upper"]].to_numpy()
    shares = shown[["frequency", "positive", "significant", "rmsd_ratio", "bias"]].to_numpy()
    rows = tuple(
        (
            str(label),
            *proportions(more[:1]),
            *format_numbers(row),
            *proportions(more[1:3]),
            *format_numbers(more[3:4]),
            *format_numbers(more[4:]),
        )
        for label, row, more in zip(shown.index, values, shares, strict=True)
    )
    estimates = ("Full", "Its SE", "Selected", "Median", "2.5%", "97.5%")
    header = ("", "Freq", *estimates, "Positive", "p < 0.05", "RMSD ratio", "Bias")
    left = len(table) - len(shown)
    remark = "Positive, p < 0.05 and the relative bias are among the replicates that selected the term."
    if shown["infinite"].any():
        remark += " One separated replicate makes the last two Inf or NA: read the median and percentiles instead."
    return Table(
        "Coefficients over the replicates",
        header,
        rows,
        remark=f"... and {counted(left, 'more coefficient')}. " * (left > 0) + remark,
    )
