"""Joining what the batches of a run return."""

from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from glmstab.arrays import Floats

Part = TypeVar("Part")


@dataclass(frozen=True, eq=False)
class Total:
    """An array that is summed over batches, not stacked, so that memory does not grow with their number."""

    value: Floats


def join(parts: list[Part]) -> Part:
    """One value of the parts' shape: arrays and lists are stacked, totals summed, and containers joined by item.

    Anything else, such as a label, is taken from the first part. A part may hold None where it has nothing to add.
    """
    given: list[Any] = [part for part in parts if part is not None]
    if len(given) < 2:
        return (given or parts)[0]
    return _join_given(given)


def _join_given(parts: list[Any]) -> Any:
    first = parts[0]
    if isinstance(first, np.ndarray):
        return np.concatenate(parts)
    if sparse.issparse(first):
        return sparse.vstack(parts, format="csr")
    if isinstance(first, Total):
        return Total(sum((part.value for part in parts[1:]), first.value))
    if isinstance(first, list):
        return [item for part in parts for item in part]
    if isinstance(first, dict):
        return {key: join([part[key] for part in parts]) for key in first}
    if isinstance(first, tuple):
        items = [join(list(item)) for item in zip(*parts, strict=True)]
        return type(first)(*items) if hasattr(first, "_fields") else tuple(items)
    if is_dataclass(first) and not isinstance(first, type):
        return replace(first, **{f.name: join([getattr(part, f.name) for part in parts]) for f in fields(first)})
    return first


def holds_total(part: Any) -> bool:
    if isinstance(part, Total):
        return True
    if is_dataclass(part):
        return any(holds_total(getattr(part, f.name)) for f in fields(part))
    if isinstance(part, dict):
        return any(map(holds_total, part.values()))
    return isinstance(part, tuple) and any(map(holds_total, part))
