"""The columns that number or name the rows, which `.` leaves out: in data sorted by outcome they predict perfectly."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np

from glmstab.design.expr.source import Source
from glmstab.design.expr.values import Value
from glmstab.errors import GlmstabError
from glmstab.language.syntax import Name

_ROW_NAMES = re.compile(r"rownames?|row[._ ]names?|unnamed: 0|\.\.\.1|", re.IGNORECASE)
_ID = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|idx|identifier)($|[\W_]))"
    r"|(?i:^(p|pt|pat|patient|u?subj|subject|study|case|person|record|row)id$)"
    r"|[a-z](Id|ID)$"
)
_PERSON = re.compile(r"patient|subject|subj|participant|respondent", re.IGNORECASE)  # may have several rows
# These can also name a count, such as of cases, so their values must differ in every row.
_UNIT = re.compile(
    r"(^|[\W_])(patient|pat|subject|subj|participant|respondent|person|case|record|row|obs|observation|index|serial|"
    r"mrn|seqn|no|nr|num|number)$",
    re.IGNORECASE,
)
# A run of whole numbers that measures something.
_MEASURE = re.compile(r"time|trend|year|yr|quarter|month|week|day|date|hour|period|age|rank|dose|^t$", re.IGNORECASE)
_LETTERS_THEN_DIGITS = re.compile(r"[^\W\d]{0,10}[\W_]?\d+")

_FEWEST_ROWS = 10  # to judge by a column's values
_FEWEST_ROWS_OF_A_RUN = 30  # to judge by its values alone, unless they count the rows from 0 or 1
_DENSE = 1.25  # the range of a run of numbers, over their count
_NEARLY_ALL = 0.9


def identifiers(source: Source, columns: Iterable[str]) -> list[str]:
    """Those of the columns that are row numbers or ids, by their names and their values."""
    kinds = dict(zip(source.frame.columns, (dtype.kind for dtype in source.frame.dtypes), strict=True))
    found = []
    for name in columns:
        with suppress(GlmstabError):  # a column that cannot be read is refused where the formula comes to it
            if _ROW_NAMES.fullmatch(name) or (kinds[name] not in "bmM" and _is_id(name, source.column(Name(name)))):
                found.append(name)
    return found


def _is_id(name: str, value: Value) -> bool:
    cells = value.data[0]
    if len(cells) < _FEWEST_ROWS or np.floor(cells[0]) < cells[0] or (np.floor(cells) < cells).any():
        return False
    coded = not value.labelled or all(map(_LETTERS_THEN_DIGITS.fullmatch, value.used_levels()))
    named = _ID.search(name) or (_PERSON.fullmatch(name) and coded)
    if not named and len(np.unique(cells[:_FEWEST_ROWS])) < _FEWEST_ROWS:  # spares most columns a sort
        return False
    known = cells[~np.isnan(cells)]
    distinct = len(np.unique(known))
    if named:
        return distinct >= _FEWEST_ROWS
    if distinct < len(cells) or np.isinf(cells).any():
        return False
    if _UNIT.search(name):
        return value.labelled or bool(np.ptp(cells) < _DENSE * distinct or (np.diff(cells) > 0).all())
    if value.labelled:
        return coded and not _MEASURE.search(name)
    counts_rows = cells[0] in (0, 1) and (np.diff(cells) == 1).all()
    is_run = distinct >= _FEWEST_ROWS_OF_A_RUN and np.ptp(cells) < _DENSE * distinct
    return bool(counts_rows or is_run) and not _MEASURE.search(name)


def refuse_names(values: Mapping[str, Value]) -> None:
    """Refuse a factor with about a level per row, among those that `.` brought."""
    for label, value in values.items():
        rows = value.data.shape[-1]
        if value.labelled and rows >= _FEWEST_ROWS and (levels := len(value.used_levels())) > _NEARLY_ALL * rows:
            raise value.error(
                f"has {levels:,} different values in {rows:,} rows, such as `{value.levels[int(value.data[0, 0])]}`, "
                "so it names the rows and cannot predict.",
                f"Write `. - {label}`.",
            )
