"""What `print` and a notebook show of several procedures on the same resamples."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from glmstab.document import Block, Code, Document, Facts, Footnote, Table
from glmstab.engine import Run
from glmstab.report import facts
from glmstab.report.summary import format_metric
from glmstab.report.wording import abridged

_MOST_TERMS = 10
_PAIRED = (
    "A difference is over the n replicates in which both figures are defined. Its 95% limits are for the two selected "
    "models on new data."
)


def of_comparison(runs: Mapping[str, Run], performance: pd.DataFrame | None) -> Document:
    """`performance` is indexed by procedure and metric, with differences from the first procedure."""
    reference, first = next(iter(runs.items()))
    head = {
        "Data": facts.data(first.design),
        "Resampling": f"the same {len(first.replicates):,} {first.scheme.description}",
    }
    blocks: list[Block] = [Code(str(name), abridged(str(run.procedure))) for name, run in runs.items()]
    blocks += [Facts(tuple(head.items())), _selections(runs)]
    if performance is not None:
        blocks.append(_performance(performance, first.scheme.out_of_bag, str(reference)))
        blocks.append(Footnote(_PAIRED))
    return Document(tuple(blocks))


def _selections(runs: Mapping[str, Run]) -> Table:
    rows = []
    for name, run in runs.items():
        replicates, original = run.replicates, run.original.fits.selected
        weights, size = replicates.probability * replicates.usable, "NA"
        if replicates.sparse_selected is not None and weights.any():
            size = f"{np.average(replicates.sparse_selected.sum(axis=1), weights=weights):.1f}"
        model = "" if original is None else facts.formula(run.design, original[0], _MOST_TERMS)
        rows.append((str(name), model, size, f"{np.count_nonzero(replicates.failure != ''):,}"))
    return Table("Selections", ("", "On the original data", "Mean size", "Failed"), tuple(rows), labels=2)


def _performance(table: pd.DataFrame, out_of_bag: bool, reference: str) -> Table:
    rows = []
    for metric, part in table.groupby(level=1, sort=False):
        figures = part[["apparent", "corrected", "difference", "difference_lower", "difference_upper"]].to_numpy(float)
        texts = np.reshape(format_metric(metric, figures.ravel()), figures.shape).tolist()
        for place, (name, count) in enumerate(zip(part.index.get_level_values(0), part["n_paired"], strict=True)):
            shown = [*texts[place][:2], "", "", ""] if str(name) == reference else texts[place]
            rows.append((str(metric) * (place == 0), str(name), *shown, f"{count:.0f}"))
    header = ("", "", "Apparent", "Out-of-bag" if out_of_bag else "Corrected", "Difference", "Lower", "Upper", "n")
    return Table(f"Performance, with differences from {reference}", header, tuple(rows), labels=2)
