"""Stacked copies of the data that were imputed elsewhere."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, Ints
from glmstab.design.expr.source import Source, as_frame
from glmstab.design.rows import read_groups
from glmstab.errors import GlmstabError
from glmstab.language.syntax import Name

NUMBER, ROW = ".imp", ".id"  # as R's mice names them
MOST_COPIES = 500


def stacked(frames: list[object], column: str) -> pd.DataFrame:
    """A list of copies in one frame, with their numbers in `column`."""
    first, *others = copies = [as_frame(frame) for frame in frames]
    for number, copy in enumerate(others, 2):
        if odd := set(first.columns) ^ set(copy.columns):
            raise GlmstabError(f"Imputed copies 1 and {number} differ in their columns: only one has `{min(odd)}`.")
    numbers = np.arange(1, len(copies) + 1).repeat(list(map(len, copies)))
    together = pd.concat(copies).assign(**{column: numbers})
    for number, copy in enumerate(others, 2):
        if len(copy) == len(first) and not copy.index.equals(first.index) and together.index.has_duplicates:
            raise GlmstabError(f"Imputed copies 1 and {number} differ in their rows' labels, or in their order.")
    for name in (name for name in first if isinstance(first[name].dtype, pd.CategoricalDtype)):
        if not isinstance(together[name].dtype, pd.CategoricalDtype):
            raise GlmstabError(f"The imputed copies differ in the levels of `{name}`.")
    return together


@dataclass(frozen=True, eq=False)
class Copies:
    whole: pd.DataFrame
    column: str  # that numbers them
    rows: Ints  # (m, n) the places in `whole` of each copy's rows
    incomplete: Ints | None  # those of the data before imputation, which mice numbers 0

    @classmethod
    def of(cls, whole: pd.DataFrame, column: Name) -> "Copies":
        codes, labels = read_groups(Source(whole, whole.index), column, "imputed")
        assert codes is not None and labels is not None
        before, sizes = [str(label) in ("0", "0.0") for label in labels], np.bincount(codes)
        if not 2 <= (count := len(labels) - sum(before)) <= MOST_COPIES:
            message = f"There must be from 2 to {MOST_COPIES} imputed copies, and `{column.name}` gives {count:,}."
            raise GlmstabError(message, column.span, "Give it the column that numbers the copies.")
        if (odd := sizes != sizes[0]).any():
            message = (
                f"Imputed copy {labels[0]} has {sizes[0]:,} rows, and copy {labels[odd][0]} has {sizes[odd][0]:,}."
            )
            raise GlmstabError(message, column.span, "Each copy must hold the same rows.")
        rows = np.argsort(codes, kind="stable").reshape(len(labels), -1)
        if ROW in whole:
            ids = pd.factorize(whole[ROW])[0]
            rows = np.take_along_axis(rows, ids[rows].argsort(axis=1, kind="stable"), axis=1)
            if (ids[rows] != ids[rows[0]]).any():
                raise GlmstabError(f"The imputed copies differ in their rows: `{ROW}` is not the same in each.")
        original = np.array(before)
        return cls(
            whole.drop(columns=ROW, errors="ignore"),
            column.name,
            rows[~original],
            rows[original][0] if any(before) else None,
        )

    def only(self, positions: Ints) -> "Copies":
        return Copies(
            self.whole,
            self.column,
            self.rows[:, positions],
            None if self.incomplete is None else self.incomplete[positions],
        )

    def frame(self, copy: int) -> pd.DataFrame:
        return self.whole.iloc[self.rows[copy]].drop(columns=self.column)

    def gaps(self, name: str) -> Bools:
        """(n,) the cells that were imputed, as far as can be told: they differ, or were missing before."""
        codes = pd.factorize(self.whole[name])[0]
        differ = (codes[self.rows] != codes[self.rows[0]]).any(0)
        if (differ & (codes[self.rows] < 0).any(0)).any():
            raise GlmstabError(f"`{name}` is missing in some imputed copies of a row, and not in others.")
        return differ if self.incomplete is None else differ | (codes[self.incomplete] < 0)

    def refuse_gaps(self, names: Iterable[str], why: str) -> None:
        for name in (name for name in names if name in self.whole and self.gaps(name).any()):
            raise GlmstabError(
                f"`{name}` differs between the imputed copies, but {why}.", fix="Are their rows in one order?"
            )

    def restacked(self, names: Iterable[str]) -> pd.DataFrame:
        """Some columns of the rows that are left, from which `of` gives the same copies."""
        rows = self.rows if self.incomplete is None else np.vstack([self.incomplete, self.rows])
        return (
            self.whole.iloc[rows.ravel()].loc[:, self.whole.columns.isin([*names, self.column])].reset_index(drop=True)
        )
