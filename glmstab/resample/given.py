"""Resamples that the user drew."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Floats, Ints
from glmstab.errors import GlmstabError
from glmstab.resample.scheme import Scheme

_SHAPE = "Give one row of 0-based positions for each resample, such as `resamples=[[0, 2, 2], [1, 1, 2]]`."


@dataclass(frozen=True, eq=False)
class Given(Scheme):
    rows: tuple[Ints, ...]  # each resample's positions

    @property
    def description(self) -> str:
        return "given subsamples" if self.out_of_bag else "given resamples"

    @cached_property
    def out_of_bag(self) -> bool:
        return not self.replaces and all(len(rows) < self.units.population.sum() for rows in self.rows)

    @cached_property
    def replaces(self) -> bool:
        return any((self._tally(rows) > self.units.population).any() for rows in self.rows)

    @property
    def external(self) -> bool:
        return True

    @property
    def limit(self) -> int:
        return len(self.rows)

    def counts(self, numbers: Ints) -> Floats:
        return np.array([self._tally(self.rows[number]) for number in numbers.tolist()], float)

    def positions(self, numbers: Ints | range | list[int]) -> list[Ints]:
        return [self.rows[number].astype(np.intp) for number in numbers]

    def _tally(self, rows: Ints) -> Ints:
        return np.bincount(rows, minlength=len(self.units.frequencies))


def read_positions(resamples: Any, n: int) -> tuple[Ints, ...]:
    """A checked copy of `resamples=`, whose rows may differ in length."""
    if isinstance(resamples, pd.DataFrame):
        resamples = resamples.to_numpy()
    if isinstance(resamples, str | bytes | dict) or not isinstance(resamples, Iterable) or not _has_rows(resamples):
        raise GlmstabError(f"`resamples` must hold rows of positions, not a {type(resamples).__name__}.", fix=_SHAPE)
    read = tuple(_read_row(number, row, n) for number, row in enumerate(resamples))
    if not read:
        raise GlmstabError("`resamples` is empty.", fix=_SHAPE)
    return read


def _has_rows(resamples: Any) -> bool:
    return not isinstance(resamples, np.ndarray) or resamples.ndim > 0


def _read_row(number: int, row: Any, n: int) -> Ints:
    try:
        rows = np.asarray(row)
    except ValueError:  # ragged, so nested too deep
        rows = np.empty(())
    if rows.ndim != 1 or not len(rows):
        raise GlmstabError(f"Resample {number} is not a list of one or more positions.", fix=_SHAPE)
    if rows.dtype.kind not in "iuf" or (rows.dtype.kind == "f" and (rows != np.floor(rows)).any()):
        fix = "Turn a mask into positions with `np.flatnonzero`." if rows.dtype.kind == "b" else _SHAPE
        raise GlmstabError(f"Resample {number} must hold whole numbers.", fix=fix)
    low, high = rows.min(), rows.max()
    if low < 0 or high >= n:
        fix = (
            "R counts from 1: subtract 1."
            if high == n and low > 0
            else "Positions count the rows left after dropping incomplete ones."
        )
        raise GlmstabError(
            f"Resample {number} holds position {low if low < 0 else high}, but the analysed rows are 0 to {n - 1}.",
            fix=fix,
        )
    return rows.astype(np.min_scalar_type(-n))
