"""Checks on the arguments of tables."""

from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

from glmstab.errors import GlmstabError, did_you_mean


def number(name: str, value: Any, above: float, at_most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not above < float(value) <= at_most:
        raise GlmstabError(f"`{name}` must be a number above {above:g} and at most {at_most:g}, not {value!r}.")
    return float(value)


def confidence_level(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < 1:
        raise GlmstabError(f"`level` must be a number above 0 and below 1, not {value!r}.")
    return float(value)


def whole(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise GlmstabError(f"`{name}` must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def several(name: str, values: Any) -> list[Any]:
    """One value or a list of them, as a list."""
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if not listed:
        raise GlmstabError(f"`{name}` is empty.", fix="Give at least one value, or leave it out.")
    return listed


def choice(name: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise GlmstabError(
            f"`{name}` must be one of {', '.join(choices)}; it was {value!r}.", fix=did_you_mean(str(value), choices)
        )
    return value
