"""The curves of rms: restricted cubic splines with the default knots of Hmisc, linear splines and polynomials."""

from collections.abc import Sequence

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.design.expr.sample import Sample, spaced
from glmstab.design.expr.scope import Site
from glmstab.design.expr.splines import MAX_DF
from glmstab.design.expr.statistics import MAX_DEGREE, powers
from glmstab.design.expr.values import Value, column_names, columns_value

_HEAP = 0.05  # the share of rows from which a value counts as heavily tied
_SMALL_SAMPLE = 100


def rcs(site: Site, x: Value, parms: Value | None = None) -> Value:
    """Ties can merge knots. The columns that are lost so are zeros, which add no rank."""
    data = site.rows(x)
    if parms is not None and site.vector(parms, "parms").shape[1] > 1:
        if parms.data.shape[1] > MAX_DF:
            raise site.error(f"has more than {MAX_DF} knots.")
        knots = _distinct(parms.data)
    else:
        count = site.whole(parms, "the number of knots", 5, 3, MAX_DF)
        knots = site.learn(lambda: _default_knots(site, site.scope.sample(x), count))
    site.in_pieces(knots, 3)
    found = np.count_nonzero(~np.isnan(knots), axis=1)[:, None]
    site.lose_columns(found[:, 0] < 3, "it has fewer than 3 distinct knots", "Use a straight line or a factor.")

    last, before_last = (np.take_along_axis(knots, (found - back).clip(0), axis=1) for back in (1, 2))
    unit = np.cbrt(last - knots[:, :1]) ** 2

    def cube(knot: Floats) -> Floats:
        beyond = np.maximum(within - knot, 0) / unit
        return beyond * beyond * (beyond + 3 * past)

    # Past the last knot the cubes would cancel but for their rounding, so each goes on along its tangent.
    within = np.minimum(data, last)
    past = (data - within) / unit
    at_before_last = cube(before_last)
    columns = [np.broadcast_to(data, within.shape)]
    for place in range(knots.shape[1] - 2):
        knot = knots[:, [place]]
        tails = (knot - last) * at_before_last / (last - before_last)
        columns.append(np.where(place < found - 2, cube(knot) + tails, 0))
    return _spline(x, columns)


def lsp(site: Site, x: Value, parms: Value) -> Value:
    data, knots = site.rows(x), site.vector(parms, "the knots")
    if knots.shape[1] > MAX_DF or np.isinf(knots).any():
        raise site.error(f"takes at most {MAX_DF} knots, all finite.")
    site.in_pieces(knots, 1)
    return _spline(x, np.broadcast_arrays(data, *(np.maximum(data - knot[:, None], 0) for knot in knots.T)))


def pol(site: Site, x: Value, parms: Value | None = None) -> Value:
    order, name = site.whole(parms, "the order", 2, 2, MAX_DEGREE), _name(x)
    site.in_pieces(np.empty((1, 0)), order)
    return columns_value(powers(site.rows(x), order), [name, *(f"{name}^{power}" for power in range(2, order + 1))])


def _spline(x: Value, columns: Sequence[Floats]) -> Value:
    return columns_value(np.stack(columns, axis=1), [_name(x) + "'" * place for place in range(len(columns))])


def _name(x: Value) -> str:
    """rms labels a curve's columns by the first column of the data in it."""
    return next(iter(column_names(x.node)), x.label)


def _distinct(knots: Floats) -> Floats:
    """Each row's distinct values in rising order, followed by NaN."""
    knots = np.sort(knots, axis=1)
    return np.sort(np.where(np.diff(knots, axis=1, prepend=-np.inf) > 0, knots, np.nan), axis=1)


def _default_knots(site: Site, sample: Sample, count: int) -> Floats:
    """(b, count) knots at quantiles, but beside a smallest or largest value that is the only heavily tied one."""
    site.lose_columns(sample.size[:, 0] < 6, "it needs 6 values")
    values, counts = sample.table()
    ends = sample.extremes()
    inner = (counts > 0) & (values > ends[:, :1]) & (values < ends[:, 1:])
    heaps = counts / sample.size >= _HEAP
    even = ~(heaps & inner).any(axis=1)
    low, high = (even & (heaps & (values == ends[:, [side]])).any(axis=1) for side in (0, 1))

    knots = np.full((len(values), 2 * count + 2), np.nan)
    few = inner.sum(axis=1) <= count
    interior = np.sort(np.where(inner[few], values[few], np.nan), axis=1)[:, :count]
    knots[few, : interior.shape[1]] = interior
    beside = Sample(values, inner.astype(float)).extremes()
    for at_low in (False, True):
        for at_high in (False, True):
            group = ~few & (low == at_low) & (high == at_high)
            if group.any():
                fixed = np.where([at_low, at_high], beside[group], np.nan)
                between: Bools = ~(values[group] <= fixed[:, :1]) & ~(values[group] >= fixed[:, 1:])
                free = _free_knots(Sample(values[group], counts[group] * between), count, fixed, at_low, at_high)
                knots[group] = np.hstack([fixed, free])
    knots = _distinct(knots)
    site.lose_columns(~np.isnan(knots[:, count]), "its values are too heavily tied", "Give the knots.")
    return knots[:, :count]


def _free_knots(sample: Sample, count: int, fixed: Floats, at_low: bool, at_high: bool) -> Floats:
    """(b, 2 count) the knots that are not `fixed`, padded with NaN."""
    free = count - at_low - at_high
    knots = np.full((len(fixed), 2 * count), np.nan)
    if free == 1:
        knots[:, :1] = sample.quantiles([0.5])
        return knots
    outer = 0.1 if count == 3 else 0.05 if count <= 6 else 0.025
    knots[:, :free] = sample.quantiles(spaced(0.5 if free == 2 else outer, 1 - outer, free))

    def fewer_than(least: int) -> Bools:
        return np.isnan(_distinct(knots)[:, least - 1])

    merged = fewer_than(min(free, 3))
    if merged.any():
        knots[merged, : 2 * free] = sample.quantiles(spaced(outer, 1 - outer, 2 * free))[merged]
        merged &= fewer_than(3)
        if at_low:
            middle = fixed.mean(axis=1, keepdims=True) if at_high else sample.quantiles([0.5])
            top = fixed[:, 1:] if at_high else sample.quantiles([1 - outer])
            knots[merged] = np.nan
            knots[merged, :3] = np.sort(np.hstack([fixed[:, :1], middle, top]), axis=1)[merged]
            merged &= fewer_than(3)

    small = sample.size[:, 0] < _SMALL_SAMPLE
    fifth = sample.ranked(np.hstack([np.full_like(sample.size, 5), sample.size - 4]))
    if not at_low:
        knots[small, 0] = fifth[small, 0]
    if not at_high:
        knots[small, free - 1] = fifth[small, 1]
    knots[merged] = np.nan
    return knots
