"""The data's columns as an imputation model sees them."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.design.expr.calls import made_levels, made_numbers
from glmstab.design.expr.source import Source
from glmstab.design.expr.values import column_names
from glmstab.errors import GlmstabError
from glmstab.language.syntax import Name, Node

_FEW_VALUES = 10  # of a number, which then gets one of them and nothing in between
MOST_COLUMNS = 300  # with one for each level

Fill = tuple[Floats, tuple[str, ...]]  # (B, n) numbers, or places among the labels


@dataclass(frozen=True, eq=False)
class Column:
    """Its cells are numbers, or for a `categorical` one the places of its `levels` or `values`."""

    name: str
    categorical: bool
    ordered: bool
    levels: tuple[str, ...]
    values: Floats  # those of a number that has few, or that the formula makes a factor; else none
    centre: float  # these two change only the rounding
    spread: float

    @classmethod
    def of(cls, source: Source, node: Name, as_factor: bool) -> "Column":
        value = source.column(node)
        if value.labelled:
            return cls(node.name, True, value.ordered, value.used_levels(), np.zeros(0), 0, 1)
        seen = value.data[~np.isnan(value.data)]
        if np.isinf(seen).any():
            raise value.error(
                f"is infinite in {source.first_row(np.isinf(value.data[0]))}.", "Mend or remove such rows."
            )
        distinct = np.unique(seen)
        values = distinct if as_factor or len(distinct) <= _FEW_VALUES else distinct[:0]
        return cls(node.name, as_factor, False, (), values, float(seen.mean()), float(seen.std()) or 1.0)

    @property
    def width(self) -> int:
        """The number of its regressors."""
        return len(self.levels or self.values) - 1 if self.categorical else 1

    def read(self, source: Source) -> Floats:
        """(n,) NaN also where new rows lack the column, or have a level that it does not know."""
        if self.name not in source:
            return np.full(len(source), np.nan)
        value = source.column(Name(self.name))
        if self.levels:
            return value.with_labels().relevelled(self.levels).data[0]
        numbers = np.where(np.isinf(value.data[0]), np.nan, value.data[0])
        return (
            np.where(np.isin(numbers, self.values), self.values.searchsorted(numbers), np.nan)
            if self.categorical
            else numbers
        )

    def regressors(self, cells: Floats) -> Floats:
        """(..., width, n) from (..., n), with 0 in the gaps."""
        if self.categorical:
            return 1.0 * (cells[..., None, :] == np.arange(1, self.width + 1)[:, None])
        return np.nan_to_num((cells[..., None, :] - self.centre) / self.spread)

    def nearest(self, expected: Floats, ends: Floats) -> Floats:
        """(b, n) the cells nearest to (b, width, n) expected regressors. A number stays within its (b, 2) `ends`."""
        if self.categorical:
            return 1.0 * np.concatenate([1 - expected.sum(1, keepdims=True), expected], axis=1).argmax(1)
        numbers = (self.centre + self.spread * expected[:, 0]).clip(ends[:, :1], ends[:, 1:])
        return self.values[self.midpoints.searchsorted(numbers)] if len(self.values) else numbers

    @property
    def midpoints(self) -> Floats:
        return (self.values[1:] + self.values[:-1]) / 2

    def fill(self, cells: Floats) -> Fill:
        return (self.values[cells.astype(np.intp)] if self.categorical and not self.levels else cells), self.levels


def columns_of(source: Source, nodes: Iterable[Node], supplied: Container[str]) -> tuple[Column, ...]:
    """Those that some expressions use. The user has `supplied` some functions."""
    nodes = list(nodes)
    names = {name: own for node in nodes for name, own in column_names(node).items() if name in source}
    for x in made_numbers(nodes, supplied):
        if isinstance(x, Name) and x.name in names and source.column(x).kind == "text":
            raise GlmstabError(
                f"`{x.name}` is text, so it cannot be imputed as a number.", x.span, "Convert the column."
            )
    factors = set(made_levels(nodes, supplied))
    # In the alphabet's order, so that the formula's order changes no imputation.
    return tuple(Column.of(source, names[name], names[name] in factors) for name in sorted(names))


def bounds_of(columns: Sequence[Column]) -> Ints:
    """Where each column's regressors begin, and the last one's end."""
    return np.cumsum([0, *(column.width for column in columns)])
