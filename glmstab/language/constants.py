"""Arithmetic on numbers alone, such as `0.05/3` or `log(150)`, folded as R would compute it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from glmstab.arrays import Floats
from glmstab.language.syntax import Call, Chain, Group, Logical, Name, Node, Number, Unary

_SURE_DIGITS = 15  # of a float; R leaves a number alone if it is asked to keep more
_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
_TRUTHS = {Logical(True): 1.0, Name("T"): 1.0, Logical(False): 0.0, Name("F"): 0.0}


def number_of(node: Node) -> float | None:
    """None if the node is no constant, or has no finite value."""
    with np.errstate(all="ignore"):
        value = _folded(node)
    return value + 0.0 if math.isfinite(value) else None


def logarithm(x: Floats | float, base: Floats | float = math.e) -> Floats:
    """As in R, `log(1000, 10)` is exactly 3."""
    return np.where(base == 10, np.log10(x), np.where(base == 2, np.log2(x), np.log(x) / np.log(base)))


def rounded(x: Floats | float, digits: Floats | float = 0) -> Floats:
    """R's `round`: the nearer of the two floats that have so many decimals, and the even one if neither is nearer."""
    digits = np.floor(np.add(digits, 0.5))
    size, unit = np.abs(x), 10.0**digits
    below = np.floor(size * unit)
    down, up = below / unit, np.ceil(size * unit) / unit
    nearer = np.where((size - down < up - size) | ((size - down == up - size) & (below % 2 == 0)), down, up)
    too_fine = (digits > 0) & (digits + (np.frexp(size)[1] - 0.5) * math.log10(2) > _SURE_DIGITS)
    return np.where(too_fine | np.isinf(size), x, np.where(unit == 0, 0 * size, np.copysign(nearer, x)))


def _qchisq(p: float, df: float, lower_tail: float = 1) -> float:
    return 2 * float((special.gammaincinv if lower_tail else special.gammainccinv)(df / 2, p))


# Each with R's names for the arguments that it needs, and for those that it may be given.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], tuple[str, ...], tuple[str, ...]]] = {
    "log": (logarithm, ("x",), ("base",)),
    "log2": (np.log2, ("x",), ()),
    "log10": (np.log10, ("x",), ()),
    "exp": (np.exp, ("x",), ()),
    "sqrt": (np.sqrt, ("x",), ()),
    "abs": (np.abs, ("x",), ()),
    "floor": (np.floor, ("x",), ()),
    "ceiling": (np.ceil, ("x",), ()),
    "round": (rounded, ("x",), ("digits",)),
    "qchisq": (_qchisq, ("p", "df"), ("lower.tail",)),
}


def _folded(node: Node) -> float:
    """NaN for what is no constant."""
    match node:
        case Number(value):
            return value
        case Name("pi"):
            return math.pi
        case Group(inner) | Unary("+", inner):
            return _folded(inner)
        case Unary("-", inner):
            return -_folded(inner)
        case Chain(operands, signs) if _OPERATORS.keys() >= set(signs):
            value, *others = map(_folded, operands)
            for sign, other in zip(signs, others, strict=True):
                if math.isnan(value) or math.isnan(other):  # or `n^0` would be 1
                    return math.nan
                value = float(_OPERATORS[sign](value, other))
            return value
        case Call(function) if function in _FUNCTIONS:
            return _called(node)
    return math.nan


def _called(call: Call) -> float:
    function, needed, optional = _FUNCTIONS[call.function]
    names, given = (*needed, *optional), dict[str, float]()
    for argument in sorted(call.arguments, key=lambda each: each.name is None):
        name = next((name for name in names if name not in given and name.startswith(argument.name or "")), None)
        # By position, the third argument of R's `qchisq` is `ncp`.
        if name is None or (name == "lower.tail" and argument.name is None):
            return math.nan
        given[name] = _TRUTHS.get(argument.value, math.nan) if name == "lower.tail" else _folded(argument.value)
    if not given.keys() >= set(needed) or any(map(math.isnan, given.values())):
        return math.nan
    return float(function(*(given[name] for name in names if name in given)))
