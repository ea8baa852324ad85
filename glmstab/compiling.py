"""Loops that NumPy cannot express, compiled by numba. Importing this loads numba, so do it on first use."""

from collections.abc import Callable
from typing import Any

from numba import njit

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


def compiled(function: Callable[..., Any]) -> Any:
    """numba's cache watches only a function's own file: after an edit, touch the files that call it too."""
    try:
        return njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # numba has found no folder that it may write to
        return njit(**_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """For a step of an inner loop, where passing arrays would cost more than the step."""
    return njit(inline="always", **_OPTIONS)(function)
