"""What `print` and a notebook show of an external validation."""

from collections.abc import Mapping

import pandas as pd

from glmstab.design import Design
from glmstab.document import Block, Document, Facts, Notes, Table
from glmstab.learners.learner import Fitted
from glmstab.report import facts
from glmstab.report.summary import format_metric
from glmstab.report.wording import counted, listed
from glmstab.summaries.performance.fixed import Tested
from glmstab.summaries.performance.overview import meanings

_ENOUGH_EVENTS = 100  # the usual rule of thumb


def of_validation(
    design: Design,
    fitted: Fitted,
    origin: str,
    tested: Tested,
    given: int,
    imputed: Mapping[str, int],
    table: pd.DataFrame,
) -> Document:
    units, selected, rows = tested.units, fitted.fits.selected, len(tested.weights)
    each = units.population * (1 if tested.trials is None else tested.trials) * (tested.weights > 0)
    events = design.kind.events(tested.predictions.y, each)
    said = counted(rows, "row") + f" for {counted(units.population.sum(), 'unit')}" * bool(
        units.population.sum() != rows
    )
    said += f" in {counted(units.total, 'cluster')}" * (units.clusters is not None)
    said += "" if events is None else f", {counted(events[0], 'event')}"
    said += f"; {counted(given - rows, 'incomplete row')} not scored" * (given > rows)
    said += f"; imputed: {listed([f'{name} {count:,}' for name, count in imputed.items()])}" * bool(imputed)
    model = "a learner of your own" if selected is None else facts.formula(design, selected[0])
    head = {
        "Model": f"{model}; {origin}" if origin else model,
        "Developed on": facts.data(design),
        "Validated on": said,
    }
    figures = tuple(
        (str(name), *format_metric(name, row)) for name, *row in table[["estimate", "lower", "upper"]].itertuples()
    )
    how = (
        "The limits are DeLong's for auc, and otherwise the jackknife's"
        if "auc" in table.index and design.kind.horizon is None
        else "The limits are the jackknife's"
    )
    remark = " ".join(
        [f"{how}, over {'rows' if units.clusters is None else 'clusters'}.", *meanings(design.kind, table)]
    )
    blocks: list[Block] = [
        Facts(tuple(head.items())),
        Table("External performance, with 95% limits", ("", "Estimate", "Lower", "Upper"), figures, remark=remark),
    ]
    if events is not None and min(events) < _ENOUGH_EVENTS:
        fewer = "events" if events[0] <= events[1] else "rows without the event"
        blocks.append(Notes("Notes", (f"With under {_ENOUGH_EVENTS} {fewer}, calibration is measured only roughly.",)))
    return Document(tuple(blocks))
