"""The stability tables as a summary shows them: sorted, and cut with a count of what is left out."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, Floats, Ints
from glmstab.document import Footnote, Table
from glmstab.report.wording import counted
from glmstab.summaries.models import DistinctModels
from glmstab.summaries.pairs import most_variable, together
from glmstab.summaries.tally import Tally

_MODEL_TERMS = 15
_HEADER_ROOM = 54
_NOT_WORTH_CUTTING = 5
_FORMS = 4
_BESIDE = {
    "weight": "the mean of the Akaike weights of the models that hold the term",
    "probe": "the frequency of a permuted copy, which is pure noise",
}


@dataclass(frozen=True)
class Lengths:
    """The most rows that each table shows."""

    terms: int = 20
    paired: int = 6
    models: int = 5


def proportions(values: Floats) -> list[str]:
    return ["NA" if value != value else f"{value:.3f}" for value in values.tolist()]


def commonest(tally: Tally, most: int) -> Ints:
    """Terms by falling frequency. Those selected on the original data come before others that are as frequent."""
    original = np.zeros(len(tally.terms.labels), bool) if tally.original is None else tally.original
    return np.lexsort((~original, -tally.inclusion.frequency))[:most]


def inclusion(tally: Tally, most: int, beside: Mapping[str, Floats], inestimable: Bools | None = None) -> Table:
    """`beside` holds further columns of `inclusion()`."""
    (frequency, mc_se), labels = tally.inclusion, tally.terms.labels
    terms = commonest(tally, most if len(labels) > most + _NOT_WORTH_CUTTING else len(labels))
    columns = {"Freq": frequency[terms], "MC SE": mc_se[terms]}
    remarks = []
    if tally.failed_share > 0:
        columns["Upper"] = frequency[terms] + tally.failed_share
        columns["Among fitted"] = tally.with_models().inclusion.frequency[terms]
        remarks.append("Upper: if every failed replicate had selected the term. Among fitted: without the failures.")
    if tally.screened is not None:
        columns["Screened"] = tally.share(tally.screened[:, terms]).frequency
    for name, values in beside.items():
        columns[name.capitalize()] = values[terms]
        remarks.append(f"{name.capitalize()}: {_BESIDE[name]}.")
    if left := len(labels) - len(terms):
        remarks.insert(0, f"... and {counted(left, 'more term')}, at most {frequency[terms[-1]]:.3f}; see inclusion().")
    names = [labels[term] + " (not estimable)" * bool(inestimable is not None and inestimable[term]) for term in terms]
    rows = tuple(zip(names, *map(proportions, columns.values()), strict=True))
    starred = frozenset(() if tally.original is None else np.flatnonzero(tally.original[terms]).tolist())
    return Table("Inclusion frequencies", ("", *columns), rows, starred=starred, remark=" ".join(remarks))


def forms(table: pd.DataFrame, most: int) -> Table:
    """Of the variables that have a choice of forms: the commonest, and the one on the original data."""
    sizes = table.groupby("variable", sort=False).size()
    choosing = table.loc[sizes.index[sizes > 2][:most]]  # more than out and in
    ranks = choosing.groupby("variable").frequency.rank(method="first", ascending=False)
    shown = choosing[choosing.original | ((ranks <= _FORMS) & (choosing["count"] > 0))]
    labels = [f"{variable}: {form}" for variable, form in shown.index]
    rows = tuple(zip(labels, *(proportions(shown[name].to_numpy()) for name in ("frequency", "mc_se")), strict=True))
    left = np.count_nonzero(table.loc[sizes.index[sizes > 2], "count"]) - np.count_nonzero(shown["count"])
    remark = f"... and {counted(int(left), 'more form')}; see forms()." * bool(left)
    starred = frozenset(np.flatnonzero(shown.original).tolist())
    return Table("Forms", ("", "Freq", "MC SE"), rows, starred=starred, remark=remark)


def coselection(tally: Tally, most: int) -> Table | None:
    """A lower triangle. If not all terms fit, it is of those whose selection varies most."""
    total = len(tally.terms.labels)
    terms = commonest(tally, total)
    if total > most:
        terms = terms[np.isin(terms, most_variable(tally, most + (total == most + 1)))]
    if len(terms) < 2:
        return None
    labels, both = [tally.terms.labels[term] for term in terms], together(tally, terms)
    header, first = labels[:-1], 1
    if sum(max(len(label), 5) + 2 for label in header) > _HEADER_ROOM:
        header, first = [f"({place})" for place in range(1, len(labels))], 0
        labels = [f"({place}) {label}" for place, label in enumerate(labels, 1)]
    rows = tuple(
        (labels[row], *proportions(both[row, :row]), *[""] * (len(header) - row)) for row in range(first, len(labels))
    )
    remark = f"... {len(terms)} of {total:,} terms, those that vary most; see coselection()." * (len(terms) < total)
    return Table("Co-selection frequencies", ("", *header), rows, remark=remark)


def models(distinct: DistinctModels, most: int) -> Table:
    """The commonest, and wherever they stand, the original model and the failures."""
    failed, original = distinct.failed, distinct.tally.original
    single = (distinct.count == 1) & (not distinct.tally.exact)
    if single.sum() > most:  # any few of them would be an arbitrary choice
        most = min(most, max(1, int((~single).sum())))
    listed = (np.arange(len(distinct)) < most) | distinct.original | failed
    shown = np.flatnonzero(listed)
    rows = zip(
        [distinct.label(model, _MODEL_TERMS) for model in shown.tolist()],
        ["" if failed[model] else str(distinct.size[model]) for model in shown],
        map(str, distinct.count[shown].tolist()),
        *(proportions(each[shown]) for each in (distinct.frequency, distinct.mc_se, distinct.cumulative)),
        strict=True,
    )
    remarks = []
    if left := len(distinct) - len(shown):
        once = ", each chosen once" * bool(single[~listed].all())
        remarks.append(f"... and {counted(left, 'more model')}{once}; see models().")
    if original is not None and not distinct.original.any():
        remarks.append("No replicate chose the original model.")
    elif (rank := distinct.original.argmax()) >= most and not single[rank]:
        remarks.append(f"The original model is number {rank + 1:,}.")
    if empty := distinct.count[(distinct.size == 0) & ~failed].sum():
        remarks.append(f"1 is the empty model: {counted(empty, 'replicate')} selected no term.")
    return Table(
        f"Models ({np.count_nonzero(~failed):,} distinct)",
        ("", "Size", "Count", "Freq", "MC SE", "Cum."),
        tuple(rows),
        starred=frozenset(np.flatnonzero(distinct.original[shown]).tolist()),
        remark=" ".join(remarks),
    )


def tables(
    distinct: DistinctModels, lengths: Lengths, beside: Mapping[str, Floats], inestimable: Bools | None = None
) -> list[Table]:
    tally = distinct.tally
    found = (
        inclusion(tally, lengths.terms, beside, inestimable),
        coselection(tally, lengths.paired),
        models(distinct, lengths.models),
    )
    return [table for table in found if table is not None and table.rows]


def footnote(tally: Tally) -> Footnote:
    return Footnote(
        "* selected on the original data. "
        * (tally.original is not None)
        + "A frequency is how often this procedure chose a term in resamples of these data, "
        "not the probability that the term matters."
    )
