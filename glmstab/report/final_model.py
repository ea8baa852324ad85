"""The report's section on the selected model: all that a reader needs in order to use it."""

from collections.abc import Iterator

import numpy as np

from glmstab.document import Block, Listing, Table, format_numbers
from glmstab.engine import Run
from glmstab.errors import GlmstabError
from glmstab.learners.selected import SelectedModel
from glmstab.report.equation import FORMATS
from glmstab.report.selection import p_value
from glmstab.report.wording import counted
from glmstab.summaries.model.anova import anova
from glmstab.summaries.model.coefficients import coefficient_table
from glmstab.summaries.model.equation import equation
from glmstab.summaries.model.wald import caveat, ratio_name

_MOST_ROWS, _MOST_LINES = 100, 400


def final_model(run: Run) -> Iterator[Block]:
    if (model := run.original.details) is None or not model.columns.any():
        return
    yield _coefficients(run, model)
    if not (model.penalised or model.averages) and 0 < model.selected.sum() <= _MOST_ROWS:
        tests, name = anova(model, None)
        rows = (
            (str(term), f"{df}", *format_numbers([statistic]), p_value(p))
            for term, df, statistic, p in tests[["df", "statistic", "p"]].itertuples()
        )
        remark = (
            f"{name} of dropping each term." + " They ignore the selection, so they flatter." * run.procedure.selects
        )
        yield Table("Its terms", ("", "df", "Statistic", "p"), tuple(rows), remark=remark)
    try:
        lines = str(FORMATS["text"](equation(model, run.original.fits.predictor))).splitlines()
    except GlmstabError as error:
        lines = [error.message.replace("`", "")]
    cut = [f"... and {counted(len(lines) - _MOST_LINES, 'more line')}."] * (len(lines) > _MOST_LINES)
    yield Listing("Its equation", (*lines[:_MOST_LINES], *cut))


def _coefficients(run: Run, model: SelectedModel) -> Table:
    table, ratio, tested = coefficient_table(model, False, 0.95, "wald"), ratio_name(model), not run.original.penalised
    rows = []
    for label, estimate, se, _, p, *limits in table.head(_MOST_ROWS).itertuples():
        with np.errstate(over="ignore"):
            ranged = np.exp([estimate, *limits]) if ratio else np.array(limits)
        figures = format_numbers([estimate, *[se] * tested]), format_numbers(ranged[: None if tested else bool(ratio)])
        rows.append((str(label), *figures[0], *figures[1], *[p_value(p)] * tested))
    header = (
        "",
        "Estimate",
        *["SE"] * tested,
        *[str(ratio).capitalize()] * bool(ratio),
        *["Lower", "Upper", "p"] * tested,
    )
    left = len(table) - len(rows)
    remark = f"... and {counted(left, 'more coefficient')}. " * (left > 0) + caveat(
        run.procedure, model, "Limits and p-values"
    )
    return Table("The selected model" + ", with 95% limits" * tested, header, tuple(rows), remark=remark)
