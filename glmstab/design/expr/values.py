"""R's vectors, for a batch of resamples at once."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, Floats
from glmstab.design.expr.calls import columns_in
from glmstab.errors import GlmstabError
from glmstab.language import deparse, format_number
from glmstab.language.syntax import Name, Node

Kind = Literal["number", "logical", "text", "factor", "matrix"]

LOGICAL_LEVELS = ("FALSE", "TRUE")

# Unicode's default collation, which R follows outside the C locale, puts these before the digits and letters.
_PUNCTUATION = {mark: place for place, mark in enumerate("\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$")}


@dataclass(eq=False, slots=True)
class Value:
    """`data` is (B, m), where B is b if it was learned and else 1, and m is n if it is `per_row`.

    A matrix is (B, k, n). Text and factors hold positions in `levels`. NaN is R's NA for every kind.
    """

    kind: Kind
    data: Floats
    per_row: bool = True
    levels: tuple[str, ...] = ()  # for a matrix, the names of its columns
    ordered: bool = False
    keeps_levels: bool = False  # whether a resample may fill a level that the original data leave empty
    unimputed: "Value | None" = None
    learned: bool = False
    node: Node | None = None  # what it was computed from
    contrasts: pd.DataFrame | None = None  # those of `C()`, or that an R file stores; a row per level

    @property
    def labelled(self) -> bool:
        return self.kind in ("text", "factor")

    @property
    def label(self) -> str:
        if isinstance(self.node, Name):
            return self.node.name
        return deparse(self.node) if self.node else "the value"

    def missing(self) -> Bools:
        """(B, m)"""
        gaps = np.isnan(self.data)
        return np.asarray(gaps.any(axis=1)) if self.kind == "matrix" else gaps

    def error(self, complaint: str, fix: str | None = None) -> GlmstabError:
        return GlmstabError(f"`{self.label}` {complaint}", self.node.span if self.node else None, fix)

    def with_labels(self) -> "Value":
        """The same values as labels, as R's `as.character` writes them, with numbers in rising order."""
        if self.labelled:
            return self
        if self.kind == "matrix":
            raise self.error("has several columns, and only one can be used here.")
        if self.kind == "logical":
            return replace(self, kind="text", levels=LOGICAL_LEVELS)
        codes, numbers = pd.factorize(self.data.ravel() + 0.0, sort=True)
        labels = [format_number(number) for number in numbers.tolist()]
        coded = replace(self, kind="text", data=np.where(codes < 0, np.nan, codes).reshape(self.data.shape))
        return replace(coded, levels=tuple(labels)).relevelled(tuple(dict.fromkeys(labels)))

    def lookup(self, table: Iterable[float]) -> Floats:
        """Each label's entry in a table of one number per level."""
        return np.array([*table, np.nan], dtype=float)[np.nan_to_num(self.data, nan=-1).astype(np.intp)]

    def relevelled(self, levels: Sequence[str]) -> "Value":
        """The same labels among other levels; those that are not among them become missing."""
        if levels == self.levels:
            return self
        place = {level: code for code, level in enumerate(levels)}
        return replace(self, data=self.lookup(place.get(level, np.nan) for level in self.levels), levels=tuple(levels))

    def used_levels(self) -> tuple[str, ...]:
        counts = np.bincount(self.data[~np.isnan(self.data)].astype(np.intp), minlength=len(self.levels))
        return tuple(level for level, count in zip(self.levels, counts, strict=True) if count)


def constant(number: float, kind: Kind = "number") -> Value:
    return Value(kind, np.full((1, 1), float(number)), per_row=False)


def text_constant(text: str, node: Node | None = None) -> Value:
    return Value("text", np.zeros((1, 1)), per_row=False, levels=(text,), node=node)


def columns_value(data: Floats, names: Sequence[str] | None = None) -> Value:
    """The value of (B, k, n) columns, which R numbers unless they have names. One column is a plain vector."""
    if data.shape[1] == 1:
        return Value("number", data[:, 0])
    return Value("matrix", data, levels=tuple(names or map(str, range(1, data.shape[1] + 1))))


def collated(labels: Iterable[str]) -> tuple[str, ...]:
    """Distinct labels in R's order: by letters, then by accents, then lower case first."""

    def key(label: str) -> tuple[list[int], str, str]:
        accented = unicodedata.normalize("NFKD", label)
        letters = (letter for letter in accented.casefold() if not unicodedata.combining(letter))
        weights = [_PUNCTUATION.get(letter, ord(letter) + (1 << 21 if letter.isalnum() else 64)) for letter in letters]
        return weights, accented.casefold(), label.swapcase()

    return tuple(sorted(set(labels), key=key))


def column_names(node: Node | None) -> dict[str, Name]:
    return {part.name: part for part in columns_in(node)} if node else {}
