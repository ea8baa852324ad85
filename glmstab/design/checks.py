"""Variables that are legal in R, but almost surely a mistake here."""

import re
import unicodedata
from collections.abc import Mapping

import numpy as np

from glmstab.arrays import Ints
from glmstab.design.expr.values import Value

_ID_NAME = re.compile(r"(?i:(^|[._ ])id|^(rownames|row\.names|index|unnamed: 0))$|[a-z](Id|ID)$")
_FEWEST_ROWS = 10


def refuse_cluster_factor(values: Mapping[str, Value], clusters: Ints) -> None:
    """Refuse a factor whose levels are the clusters, under whatever name."""
    first = np.unique(clusters, return_index=True)[1]
    for value in values.values():
        if not (value.labelled or value.kind == "logical"):
            continue
        codes = value.data[0]
        if len(np.unique(codes[first])) == len(first) > 1 and (codes[first][clusters] == codes).all():
            raise value.error(
                "is a factor with one level for each cluster, so no resample can estimate it for the clusters that it "
                "leaves out.",
                "To keep it in the model, use `strata=` in place of `cluster=`; or remove it from the formula.",
            )


def id_notes(values: Mapping[str, Value]) -> list[str]:
    """A note on the columns that `.` brought and that look like row numbers or ids."""
    labels = [label for label, value in values.items() if _is_id(value)]
    if not labels:
        return []
    named = ", ".join(f"`{label}`" for label in labels[:5]) + (", ..." if len(labels) > 5 else "")
    verb = "looks like an id or a row number, and is" if len(labels) == 1 else "look like ids or row numbers, and are"
    return [f"{named} {verb} among the terms through `.`; write `. - {labels[0]}` to leave it out."]


def spelling_notes(values: Mapping[str, Value]) -> list[str]:
    """A note on each factor with two levels that may be one, spelled in two ways. Some, like `aa` and `Aa`, are not."""
    notes = []
    for label, value in values.items():
        first: dict[str, str] = {}
        for level in value.levels if value.labelled else ():
            plain = " ".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip(".")
            if first.setdefault(plain, level) != level:
                notes.append(
                    f"`{label}` has both {first[plain]!r} and {level!r} as levels. If they are one, mend the data."
                )
                break
    return notes[:5]


def _is_id(value: Value) -> bool:
    cells = value.data[0]
    if len(cells) < _FEWEST_ROWS or value.kind == "logical" or cells[0] % 1 or (cells % 1).any():
        return False
    distinct = len(np.unique(cells))
    if _ID_NAME.search(value.label):
        return distinct > 2
    if value.labelled:
        return distinct > max(len(cells) / 2, _FEWEST_ROWS - 1)
    return distinct == len(cells) and bool(np.ptp(cells) < 1.25 * distinct or (np.diff(cells) > 0).all())
