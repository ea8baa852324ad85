"""R's functions that treat each row on its own."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np
from scipy import special

from glmstab.arrays import Floats
from glmstab.design.expr.operators import on_shared_levels
from glmstab.design.expr.scope import Site, share_rows
from glmstab.design.expr.source import parse_numbers
from glmstab.design.expr.values import Kind, Value, columns_value, constant
from glmstab.language.constants import logarithm, rounded
from glmstab.language.syntax import Name

_INTEGER_LIMIT = 2**31  # R's integers are smaller


def identity(site: Site, x: Value) -> Value:
    site.scope.refuse_spoiled(x)
    return x


def elementwise(function: Callable[[Floats], Floats]) -> Callable[[Site, Value], Value]:
    return lambda site, x: Value("number", function(site.scope.numbers(x)), x.per_row)


def log(site: Site, x: Value, base: Value | None = None) -> Value:
    data = site.scope.numbers(x)
    if base is None:
        return Value("number", np.log(data), x.per_row)
    per_row = share_rows(x, base)
    return Value("number", logarithm(data, site.scope.numbers(base)), per_row)


def round_to(site: Site, x: Value, digits: Value | None = None) -> Value:
    digits = digits or constant(0)
    per_row = share_rows(x, digits)
    return Value("number", rounded(site.scope.numbers(x), site.scope.numbers(digits)), per_row)


def qlogis(site: Site, p: Value) -> Value:
    return elementwise(special.logit)(site, p)


def plogis(site: Site, q: Value) -> Value:
    return elementwise(special.expit)(site, q)


def parallel(strict: np.ufunc, lenient: np.ufunc) -> Callable[..., Value]:
    def extreme(site: Site, *values: Value, na_rm: Value | None = None) -> Value:
        per_row = share_rows(*values)
        choose = lenient if site.flag(na_rm, "na.rm") else strict
        return Value("number", reduce(choose, map(site.scope.numbers, values)), per_row)

    return extreme


def _common(site: Site, *values: Value) -> list[Value]:
    """Values of one kind, as R coerces them. Factors count as their labels, not as R's codes."""
    if any(value.labelled for value in values):
        for value in values:
            site.scope.refuse_spoiled(value)
        return on_shared_levels(*values)
    kind: Kind = "logical" if all(value.kind == "logical" for value in values) else "number"
    return [Value(kind, site.scope.numbers(value)) for value in values]


def ifelse(site: Site, test: Value, yes: Value, no: Value) -> Value:
    per_row, condition = share_rows(test, yes, no), site.scope.numbers(test)
    if per_row and not test.per_row:
        raise test.error("must have a value for each row in `ifelse`.")
    yes, no = _common(site, yes, no)
    data = np.where(np.isnan(condition), np.nan, np.where(condition != 0, yes.data, no.data))
    return Value(yes.kind, data, per_row, yes.levels)


def is_na(site: Site, x: Value) -> Value:
    return Value("logical", (x.unimputed or x).missing().astype(float), x.per_row)


def as_numeric(site: Site, x: Value) -> Value:
    if x.kind == "text":
        x = x.unimputed or x
        numbers = Value("number", x.lookup(parse_numbers(x.levels)), x.per_row, node=x.node)
        return site.scope.filled(numbers) if isinstance(x.node, Name) else numbers
    return Value("number", x.data + 1 if x.kind == "factor" else site.scope.numbers(x), x.per_row)


def as_integer(site: Site, x: Value) -> Value:
    numbers = as_numeric(site, x).data
    return Value("number", np.where(np.abs(numbers) < _INTEGER_LIMIT, np.trunc(numbers), np.nan), x.per_row)


def combine(site: Site, *values: Value) -> Value:
    for value in values:
        if value.per_row:
            raise value.error("is a column, and `c` joins only single values.")
    parts = _common(site, *values)
    batch = max(len(part.data) for part in parts)
    data = np.hstack([np.broadcast_to(part.data, (batch, part.data.shape[1])) for part in parts])
    return replace(parts[0], data=data, per_row=False)


def cbind(site: Site, *values: Value) -> Value:
    if not share_rows(*values):
        raise site.error("needs columns.")
    names = [
        argument.name or (argument.value.name if isinstance(argument.value, Name) else "")
        for argument in site.node.arguments
    ]
    data = np.stack(np.broadcast_arrays(*map(site.scope.numbers, values)), axis=1)
    if len(set(names)) < len(names):
        names = [f"{name}{place}" for place, name in enumerate(names, 1)]
    return columns_value(data, names)
