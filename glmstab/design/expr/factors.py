"""R's functions that make factors."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from glmstab.arrays import Floats
from glmstab.design.expr.contrasts import contrast_table, contrasts_named
from glmstab.design.expr.sample import spaced
from glmstab.design.expr.scope import Site
from glmstab.design.expr.values import Value, collated
from glmstab.errors import did_you_mean
from glmstab.language.syntax import Argument, Call, Name

MAX_INTERVALS = 1000
MAX_COMBINATIONS = 100_000
MAX_CONTRASTS = 1000


def factor(
    site: Site, x: Value, levels: Value | None = None, labels: Value | None = None, *, ordered: Value | None = None
) -> Value:
    text = _as_labels(site, x)
    if levels is None:
        text = site.scope.source.among(text, site.scope.levels_of(site.node, text.used_levels))
    else:
        listed = site.labels(levels, "levels")
        if len(set(listed)) < len(listed):
            raise levels.error("names a level twice.")
        text = text.relevelled(listed)
    if labels is not None:
        names = site.labels(labels, "labels")
        if len(names) == 1 < len(text.levels):
            names = tuple(f"{names[0]}{place + 1}" for place in range(len(text.levels)))
        text = _renamed(site, text, names)
    is_ordered = site.flag(ordered, "ordered", x.ordered or site.node.function == "ordered")
    return Value("factor", text.data, x.per_row, text.levels, is_ordered, x.keeps_levels)


def _as_labels(site: Site, x: Value) -> Value:
    if x.unimputed is not None and x.kind == "number":
        x = site.scope.filled(x.unimputed, by_mode=True)  # a median may lie between two levels
    return x.with_labels()


def as_character(site: Site, x: Value) -> Value:
    text = _as_labels(site, x)
    text = text.relevelled(collated(text.levels))
    return Value("text", text.data, x.per_row, text.levels, keeps_levels=x.keeps_levels)


def _renamed(site: Site, value: Value, names: tuple[str, ...]) -> Value:
    if len(names) != len(value.levels):
        raise site.error(f"has {len(names)} labels for {len(value.levels)} levels.")
    return replace(value, levels=names).relevelled(tuple(dict.fromkeys(names)))


def as_factor(site: Site, x: Value) -> Value:
    return x if x.kind == "factor" else factor(site, x)


def relevel(site: Site, x: Value, ref: Value) -> Value:
    if x.ordered:
        raise x.error("is an ordered factor, which has no reference level.")
    if not x.labelled:
        raise x.error("is not a factor.", f"Write `relevel(factor({x.label}), ...)`.")
    site.scope.refuse_spoiled(x)
    x = as_factor(site, x)
    if ref.labelled:
        first, *others = site.labels(ref, "ref")
        if others or first not in x.levels:
            raise ref.error("is not one of the factor's levels.", did_you_mean(first, x.levels))
    else:
        first = x.levels[site.whole(ref, "ref", 1, 1, len(x.levels)) - 1]
    return x.relevelled((first, *(level for level in x.levels if level != first)))


def interaction(
    site: Site, *values: Value, drop: Value | None = None, sep: Value | None = None, lex_order: Value | None = None
) -> Value:
    """If a part is learned or imputed, a resample may fill a combination that the original data leave empty."""
    parts, learned = [], any(value.learned for value in values)
    for value in values:
        if not value.per_row or value.node is None:
            raise value.error("must be a column in `interaction`.")
        site.scope.refuse_spoiled(value)
        parts.append(as_factor(Site(site.scope, Call("factor", (Argument(None, value.node),))), value))
    found, dropping = replace(crossed(site, parts, sep, lex_order), node=site.node), site.flag(drop, "drop")

    def levels() -> tuple[str, ...]:
        if not learned:
            return found.used_levels() if dropping else found.levels
        possible = [part if part.keeps_levels else part.relevelled(part.used_levels()) for part in parts]
        return crossed(site, possible, sep, lex_order).levels

    return replace(site.scope.source.among(found, site.scope.levels_of(site.node, levels)), keeps_levels=learned)


def crossed(site: Site, parts: Sequence[Value], sep: Value | None, lex_order: Value | None = None) -> Value:
    """A level per combination. The first part varies fastest, and combinations with one label are one level."""
    if math.prod(len(part.levels) for part in parts) > MAX_COMBINATIONS:
        raise site.error(f"makes more than {MAX_COMBINATIONS:,} combinations.", "Is one of its columns continuous?")
    if sep is not None and (sep.per_row or sep.kind != "text" or sep.data.size != 1):
        raise site.error(f'needs text in quotes for `sep`, such as ":", not `{sep.label}`.')
    joint, step = "." if sep is None else site.labels(sep, "sep")[0], 1 if site.flag(lex_order, "lex.order") else -1
    codes = np.zeros((1, 1))
    for part in parts[::step]:
        codes = codes * len(part.levels) + part.data
    labels = tuple(joint.join(cell[::step]) for cell in product(*(part.levels for part in parts[::step])))
    return _renamed(site, Value("factor", codes, levels=labels), labels)


def with_contrasts(site: Site, object: Value, contr: Value | None = None) -> Value:
    """R's `C`. The contrasts are those of the levels in use, where R would drop them if any level were unused."""
    if object.kind in ("number", "matrix"):
        raise object.error("is not a factor.", f"Write `C(factor({object.label}), ...)`.")
    site.scope.refuse_spoiled(object)
    x = replace(as_factor(site, object), contrasts=None)
    if contr is None:
        return x
    word = site.labels(contr, "contr")[0] if contr.labelled and not contr.per_row and contr.data.size == 1 else ""
    if (name := contrasts_named(word)) is None:
        raise contr.error("names no contrasts.", "Write `sum`, `helmert`, `poly` or `treatment`.")
    # Given the function itself, R tells it only the number of levels, and so the columns are numbered.
    numbered = isinstance(contr.node, Name) and word == name
    if name == "contr.poly" or (name == "contr.treatment" and not numbered):
        return replace(x, ordered=name == "contr.poly")
    if site.scope.resampled or len(levels := x.levels if x.keeps_levels else x.used_levels()) < 2:
        return x  # only the original data settle a coding
    if len(levels) > MAX_CONTRASTS:
        raise site.error(f"takes at most {MAX_CONTRASTS:,} levels, and `{object.label}` has {len(levels):,}.")
    table = contrast_table(name, [str(place + 1) for place in range(len(levels))] if numbered else levels)
    return replace(x, contrasts=table.set_axis(list(levels)))


def cut(
    site: Site,
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value | None = None,
    right: Value | None = None,
    dig_lab: Value | None = None,
    ordered_result: Value | None = None,
) -> Value:
    """Where the breaks are learned, a value beyond all that the resample drew counts as its nearest."""
    data, edges = site.rows(x), site.vector(breaks, "breaks")
    closed_right, closed_ends = site.flag(right, "right", True), site.flag(include_lowest, "include.lowest")
    learned = edges.shape[1] == 1 or breaks.learned
    if learned:
        ends = site.learn(lambda: site.scope.sample(x).extremes())
        data = np.clip(data, ends[:, :1], ends[:, 1:])
        if edges.shape[1] == 1:
            edges = _equal_breaks(ends, site.whole(breaks, "breaks", 0, 2, MAX_INTERVALS))
    edges = np.sort(edges, axis=1)
    site.in_pieces(edges, 0)
    intervals = edges.shape[1] - 1
    if intervals > MAX_INTERVALS:
        raise site.error(f"makes more than {MAX_INTERVALS:,} intervals.")
    if not site.scope.resampled:  # in a resample, the interval between equal breaks is a level that it lacks
        site.scope.fail((edges[:, 1:] == edges[:, :-1]).any(axis=1), site.node, "has breaks that are not distinct")

    passes = np.greater if closed_right else np.greater_equal
    codes = sum((passes(data, edge[:, None]) for edge in edges.T), np.full(data.shape, -1.0))
    if closed_ends:
        codes = np.where((data == edges[:, :1]) | (data == edges[:, -1:]), codes.clip(0, intervals - 1), codes)
    elif learned and site.scope.resampled:  # a break that has met the open end must not leave rows without a level
        codes = np.where(np.isnan(data), -1, codes.clip(0, intervals - 1))
    codes[(codes < 0) | (codes == intervals)] = np.nan

    if labels is not None and labels.kind == "logical" and not site.flag(labels, "labels"):
        return Value("number", codes + 1)
    digits = site.whole(dig_lab, "dig.lab", 3, 1, 22)
    levels = site.scope.levels_of(site.node, lambda: _interval_labels(edges[0], digits, closed_right, closed_ends))
    value = Value("factor", codes, True, levels, site.flag(ordered_result, "ordered_result"), keeps_levels=learned)
    return value if labels is None else _renamed(site, value, site.labels(labels, "labels"))


def _equal_breaks(ends: Floats, intervals: int) -> Floats:
    low, high = ends[:, :1], ends[:, 1:]
    margin = np.where(high > low, high - low, np.where(low == 0, 1, np.abs(low))) / 1000
    inner = np.where(high > low, spaced(low, high, intervals + 1), spaced(low - margin, high + margin, intervals + 1))
    return np.hstack([low - margin, inner[:, 1:-1], high + margin])


def _interval_labels(edges: Floats, fewest_digits: int, closed_right: bool, closed_ends: bool) -> tuple[str, ...]:
    for digits in range(fewest_digits, max(12, fewest_digits) + 1):
        shown = [f"{edge + 0.0:.{digits}g}".replace("inf", "Inf") for edge in edges]
        if (shown[0], shown[-1]) == ("-Inf", "Inf"):  # R pads the two infinities to one width
            shown[-1] = " Inf"
        if len(set(shown)) == len(shown):
            break
    else:
        return tuple(f"Range_{place}" for place in range(1, len(edges)))
    last = len(edges) - 2
    return tuple(
        ("(" if closed_right and not (closed_ends and place == 0) else "[")
        + f"{shown[place]},{shown[place + 1]}"
        + ("]" if closed_right or (closed_ends and place == last) else ")")
        for place in range(last + 1)
    )
