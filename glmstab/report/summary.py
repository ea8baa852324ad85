"""What `print` and a notebook show of a run, and of selections recorded elsewhere."""

from collections.abc import Iterable, Mapping

import pandas as pd

from glmstab.arrays import Floats
from glmstab.document import Block, Code, Document, Facts, Notes, Table, format_numbers
from glmstab.engine import Run
from glmstab.report import facts, frequencies, notes
from glmstab.report.frequencies import Lengths
from glmstab.report.wording import abridged, counted
from glmstab.summaries.forms import forms_table
from glmstab.summaries.models import DistinctModels
from glmstab.summaries.performance import performance_summary

_HEADINGS = {"mc_se": "MC SE", "n": "n"}
_NEAR_ZERO = ("citl", "Intercept", "U", "Emax")


def of_run(run: Run, models: DistinctModels | None, beside: Mapping[str, Floats], lengths: Lengths) -> Document:
    """`models` is None where nothing is selected, and so there is no stability to show."""
    blocks: list[Block] = [Code("Call", abridged(str(run.procedure))), _head(run)]
    said = list(notes.on_run(run))
    if models is not None:
        inestimable = facts.met_on(run.original, facts.NOT_ESTIMABLE, run.design)
        tables = frequencies.tables(models, lengths, beside, inestimable)
        if run.design.terms.flexible or run.design.terms.lines:
            forms = frequencies.forms(forms_table(run, models.tally), lengths.terms)
            tables[1:1] = [forms] if forms.rows else []
        blocks += tables
        said += notes.on_tally(models.tally)
    if performance := performance_summary(run):
        blocks.append(performance_table(performance.heading, performance.table, performance.remark))
        said += performance.notes
    if said:
        blocks.append(Notes("Notes", tuple(said)))
    if models is not None:
        blocks.append(frequencies.footnote(models.tally))
    return Document(tuple(blocks))


def of_recorded(models: DistinctModels, lengths: Lengths) -> Document:
    tally = models.tally
    total, failed = counted(tally.counted.sum(), "recorded selection"), tally.counted[tally.failed].sum()
    head = Facts((("Selections", f"{total} of {counted(len(tally.terms.labels), 'term')}; {failed:,} failed"),))
    said = tuple(notes.on_tally(tally))
    noted = [Notes("Notes", said)] if said else []
    return Document((head, *frequencies.tables(models, lengths, {}), *noted, frequencies.footnote(tally)))


def performance_table(heading: str, table: pd.DataFrame, remark: str) -> Table:
    """A metric's figures are read along its row, so they share their decimals."""
    names = [name for name in table.columns if name != "n"]
    figures = dict(zip(table.columns, table.to_numpy(float).T, strict=True))
    rows = tuple(
        (str(metric), *format_metric(metric, [figures[name][row] for name in names]), f"{figures['n'][row]:.0f}")
        for row, metric in enumerate(table.index)
    )
    return Table(
        heading, ("", *(_HEADINGS.get(name, name.capitalize()) for name in (*names, "n"))), rows, remark=remark
    )


def format_metric(name: object, values: Iterable[float]) -> list[str]:
    """A metric that is near 0 by design gets no more decimals for being so."""
    return format_numbers([*values, float(name in _NEAR_ZERO)])[:-1]


def _head(run: Run) -> Facts:
    procedure, design, original = run.procedure, run.design, run.original
    items = {
        "Data": facts.data(design),
        "Family": facts.family(procedure, design, original),
        "Resampling": facts.resampling(run),
        "Procedure": facts.rule(procedure, design, original),
        "Selected": "" if original.fits.selected is None else facts.formula(design, original.fits.selected[0]),
        "Powers": facts.powers(design, original),
        "Penalty": "" if original.penalty is None else f"lambda = {original.penalty:.3g} on the original data",
        "Shrinkage": "" if original.shrinkage is None else f"by {original.shrinkage:.3g} on the original data",
        "Hard cases": "; ".join(facts.hard_cases(run)),
    }
    return Facts(tuple((name, said) for name, said in items.items() if said))
