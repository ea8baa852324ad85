"""The survival package's `Surv` and `strata`."""

from dataclasses import replace

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.design.expr.scope import Site
from glmstab.design.expr.values import Value

TIME_COLUMNS = ("start", "time", "status")  # of the value of `Surv`; the first only if it is given


def surv(
    site: Site, time: Value, time2: Value | None = None, event: Value | None = None, *, type: Value | None = None
) -> Value:
    *times, status = (
        [time, None] if time2 is None and event is None else [v for v in (time, time2, event) if v is not None]
    )
    expected = "counting" if len(times) == 2 else "right"
    if type is not None and site.labels(type, "type") != (expected,):
        raise site.error(
            "takes right-censored times alone, with or without a start.",
            "Left and interval censoring are not supported.",
        )
    columns = []
    for value in times:
        assert value is not None
        site.scope.refuse_infinite(value)
        columns.append(site.rows(value))
        _refuse(site, value, columns[-1] < 0, "a time cannot be negative")
    if len(times) == 2:
        assert times[1] is not None
        _refuse(site, times[1], columns[1] <= columns[0], f"a row must stop after its start, `{time.label}`")
    columns.append(np.ones_like(columns[0]) if status is None else _events(site, status))
    return Value("matrix", np.stack(np.broadcast_arrays(*columns), axis=1), levels=TIME_COLUMNS[-len(columns) :])


def _refuse(site: Site, value: Value, wrong: Bools, rule: str, fix: str | None = None) -> None:
    if wrong.any():
        raise value.error(f"is {site.scope.source.cell(value, wrong[0])}, but {rule}.", fix)


def _events(site: Site, status: Value) -> Floats:
    """As in R, a status is 0 and 1, or 1 and 2, with the event last. New data must be coded as the original were."""
    if status.labelled:
        site.scope.refuse_spoiled(status)
        raise status.error(
            "holds labels, but a status is 0 or 1.", f'Name the event, as in `{status.label} == "{status.levels[-1]}"`.'
        )
    codes = site.rows(status)
    if status.kind == "logical":
        return codes
    coding = site.scope.levels_of(
        site.node, lambda: ("1", "2") if (codes == 2).any() and not (codes == 0).any() else ("0", "1")
    )
    events = codes - int(coding[0])
    wrong = (events != 0) & (events != 1) & ~np.isnan(events)
    rule = f"a status must be {coding[0]} for a censored time or {coding[1]} for an event"
    _refuse(site, status, wrong, rule, f"If it codes several kinds of event, name one, as in `{status.label} == 2`.")
    return events


def strata(site: Site, *values: Value) -> Value:
    """A level for each combination that the original data have."""
    for value in values:
        if not value.per_row:
            raise value.error("must be a column in `strata`.")
    parts = [value.with_labels() for value in values]
    table = np.vstack([part.data[0] for part in parts]).T
    known = ~np.isnan(table).any(axis=1)
    combinations, which = np.unique(table[known].astype(np.intp), axis=0, return_inverse=True)
    labels = [[part.levels[code] for part, code in zip(parts, each, strict=True)] for each in combinations.tolist()]
    codes = np.full((1, len(table)), np.nan)
    codes[0, known] = which.ravel()
    found = Value("factor", codes, levels=tuple(each[0] if len(each) == 1 else str(tuple(each)) for each in labels))
    return site.scope.source.among(replace(found, node=site.node), site.scope.levels_of(site.node, found.used_levels))
