"""R's operators, with its logic for missing values."""

from dataclasses import replace

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.design.expr.scope import Scope, share_rows
from glmstab.design.expr.values import Value, collated

MAX_RANGE = 100_000

_FUZZ = 1e-10  # R's, at the end of a range
_ARITHMETIC = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
}
_COMPARISONS = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def unary(scope: Scope, operator: str, operand: Value) -> Value:
    data = scope.numbers(operand)
    if operator == "!":
        return Value("logical", _unless(np.isnan(data), data == 0), operand.per_row)
    return Value("number", -data if operator == "-" else data, operand.per_row)


def binary(scope: Scope, operator: str, left: Value, right: Value) -> Value:
    if operator == "%in%":
        return _is_in(scope, left, right)
    if operator == ":":
        return _range(left, right)
    per_row = share_rows(left, right)
    if operator in _COMPARISONS:
        x, y = _comparable(scope, left, right, by_order=operator not in ("==", "!="))
        return Value("logical", _unless(np.isnan(x) | np.isnan(y), _COMPARISONS[operator](x, y)), per_row)
    x, y = scope.numbers(left), scope.numbers(right)
    if operator in _ARITHMETIC:
        return Value("number", _ARITHMETIC[operator](x, y), per_row)
    if operator not in ("&", "|"):
        raise left.error(f"is followed by `{operator}`, which is no operator of a formula.")
    # One side can settle the answer although the other is missing.
    settled = (x == 0) | (y == 0) if operator == "&" else (np.abs(x) > 0) | (np.abs(y) > 0)
    answer = ~settled if operator == "&" else settled
    return Value("logical", _unless(~settled & (np.isnan(x) | np.isnan(y)), answer), per_row)


def _unless(missing: Bools, answer: Bools) -> Floats:
    return np.where(missing, np.nan, answer)


def _comparable(scope: Scope, left: Value, right: Value, by_order: bool) -> tuple[Floats, Floats]:
    """Numbers that compare as the two values do."""
    if not (left.labelled or right.labelled):
        return scope.numbers(left), scope.numbers(right)
    for one, other in ((left, right), (right, left)):
        if not other.labelled:
            scope.refuse_spoiled(one)
        if by_order and one.ordered:
            other = other.with_labels()
            if unknown := set(other.used_levels()) - set(one.levels):
                raise one.error(f"has no level `{min(unknown)}`.")
            return tuple(side.with_labels().relevelled(one.levels).data for side in (left, right))  # type: ignore[return-value]
    for side in (left, right):
        if by_order and side.kind == "text" and not (left.labelled and right.labelled):
            raise side.error("is text, and cannot be compared with a number.", f"Write `as.numeric({side.label})`.")
        if by_order and side.kind == "factor":
            raise side.error("is a factor whose levels have no order.", "Use `==` or `%in%`, or `ordered()`.")
    first, second = on_shared_levels(left, right)
    return first.data, second.data


def on_shared_levels(*values: Value) -> list[Value]:
    """Values as text with the same levels."""
    texts = [value.with_labels() for value in values]
    levels = collated(level for text in texts for level in text.levels)
    return [replace(text.relevelled(levels), kind="text", ordered=False) for text in texts]


def _is_in(scope: Scope, left: Value, right: Value) -> Value:
    if right.per_row:
        raise right.error("must be a list of values after `%in%`, such as `c(1, 2)`.")
    x, table = _comparable(scope, left, right, by_order=False)
    found = np.zeros((max(len(x), len(table)), x.shape[1]))
    if len(table) == 1:
        found[:] = np.isin(x, table)
    else:
        found[:] = [np.isin(row, choices) for row, choices in zip(np.broadcast_to(x, found.shape), table, strict=True)]
    return Value("logical", np.maximum(found, np.isnan(x) & np.isnan(table).any(axis=1, keepdims=True)), left.per_row)


def _range(left: Value, right: Value) -> Value:
    for end in (left, right):
        if end.per_row or end.kind != "number" or end.data.size != 1 or not np.isfinite(end.data).all():
            raise end.error("must be one number: inside a function, `:` makes a range such as `1:3`.")
    start, stop = left.data.item(), right.data.item()
    if abs(stop - start) >= MAX_RANGE:
        raise right.error(f"makes a range of more than {MAX_RANGE:,} numbers.")
    steps = np.arange(int(abs(stop - start) + _FUZZ) + 1)
    return Value("number", (start + np.sign(stop - start) * steps)[None], per_row=False)
