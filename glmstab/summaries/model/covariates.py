"""The data's columns behind a model, and made-up rows in which some of them vary and the rest are typical."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, Floats
from glmstab.design import Design
from glmstab.design.expr.calls import made_levels
from glmstab.design.expr.sample import Sample
from glmstab.design.expr.source import Source, label_of
from glmstab.design.expr.values import column_names
from glmstab.errors import GlmstabError, did_you_mean
from glmstab.language.syntax import Name, Node

_CURVE_POINTS = 101
_TAIL = 10  # a curve stops at the tenth value from each end, where that leaves out under a twentieth


@dataclass(frozen=True, eq=False)
class Covariate:
    """A level is given as its label. `low` and `high` are the quartiles, or the ends where those would say nothing."""

    name: str
    typical: Any  # the median, or the reference level
    rows: Mapping[str, int]  # for each level, from the reference on, a row that has it; empty for numbers
    low: float = np.nan
    high: float = np.nan
    grid: Floats | None = None  # numbers for a curve

    @property
    def values(self) -> list[Any]:
        return list(self.rows) if self.grid is None else self.grid.tolist()

    @property
    def continuous(self) -> bool:
        return self.grid is not None and len(self.grid) > 2


class Covariates(Mapping[str, Covariate]):
    """Those of some (T,) terms. `at` holds values in place of typical ones, or pairs in place of quartiles."""

    def __init__(self, design: Design, terms: Bools, at: Mapping[str, Any] | None = None) -> None:
        self._design, self._source = design, Source(design.frame, design.index)
        variables = design.recipe.variables
        self._nodes = [[variables[label].node for label in sorted(each)] for each in design.terms.variables]
        self._nodes = [nodes for nodes, wanted in zip(self._nodes, terms, strict=True) if wanted]
        order = [coding.variable for term in np.flatnonzero(terms) for coding in design.terms.codings[term]]
        names = self._columns(variables[label].node for label in order)
        self._own = {name: self._described(name) for name in names}
        fixed = [name for name in self._columns(design.recipe.offsets, prepared=False) if name not in self._own]
        self._all = self._own | {name: self._described(name) for name in fixed}
        if not isinstance(at, Mapping | None):
            raise GlmstabError("`at` must map columns to values.", fix='For example `at={"age": 60}`.')
        self.typical = {name: each.typical for name, each in self._all.items()}
        for name, value in (at or {}).items():
            if isinstance(value, tuple | list) and len(value) == 2 and name in self._own and not self._own[name].rows:
                low, high = (self._checked(name, end) for end in value)
                self._own[name] = replace(self._own[name], low=low, high=high)
            else:
                self.typical[name] = self._checked(name, value)

    def __getitem__(self, name: str) -> Covariate:
        return self._own[name]

    def __iter__(self) -> Any:
        return iter(self._own)

    def __len__(self) -> int:
        return len(self._own)

    def frame(self, settings: list[Mapping[str, Any]]) -> pd.DataFrame:
        """A row per setting, with the data's own types."""
        given = self._design.frame
        columns = {}
        for name, each in self._all.items():
            values = [setting.get(name, self.typical[name]) for setting in settings]
            columns[name] = (
                given[name].iloc[[each.rows[v] for v in values]].array if each.rows else np.array(values, float)
            )
        rest = given.drop(columns=list(columns)).iloc[np.zeros(len(settings), np.intp)].reset_index(drop=True)
        return pd.concat([rest, pd.DataFrame(columns)], axis=1).reindex(columns=given.columns)

    @property
    def groups(self) -> list[list[str]]:
        """The columns whose effects depend on one another, as terms join them."""
        groups = [{name} for name in self]
        for nodes in self._nodes:
            joined = set(self._columns(nodes))
            groups = [each for each in groups if not each & joined] + [set().union(*(g for g in groups if g & joined))]
        ordered = [[name for name in self if name in group] for group in groups if group]
        return sorted(ordered, key=lambda names: list(self).index(names[0]))

    def _columns(self, nodes: Iterable[Node], prepared: bool = True) -> list[str]:
        design, names = self._design, [name for node in nodes for name in column_names(node)]
        if design.preparation is not None and names and prepared:  # any of its inputs may be behind any term
            names = [*design.preparation.inputs, *names]
        return [name for name in dict.fromkeys(names) if name in design.frame]

    def _described(self, name: str) -> Covariate:
        value, counts = self._source.column(Name(name)), self._design.population
        seen = ~np.isnan(value.data[0]) & (counts > 0)
        if value.kind != "number" or self._as_levels(name):
            value = value.with_labels()
            codes, first = np.unique(value.data[0, seen], return_index=True)
            rows = {
                value.levels[int(code)]: int(row) for code, row in zip(codes, np.flatnonzero(seen)[first], strict=True)
            }
            for variable in self._design.recipe.variables.values():  # which may have another reference
                if list(column_names(variable.node)) == [name] and set(variable.levels) == set(rows):
                    rows = {level: rows[level] for level in variable.levels}
            return Covariate(name, next(iter(rows)), rows)
        distinct, tail = np.unique(value.data[0, seen]), _TAIL / counts[seen].sum()
        tail *= tail < 0.05
        sample = Sample(value.data[:, seen], counts[None, seen])
        least, low, median, high, most = sample.quantiles([tail, 0.25, 0.5, 0.75, 1 - tail])[0].tolist()
        if len(distinct) <= 3:
            return Covariate(name, float(distinct[(len(distinct) - 1) // 2]), {}, distinct[0], distinct[-1], distinct)
        low, high = (low, high) if low < high else distinct[[0, -1]]
        return Covariate(name, median, {}, low, high, np.linspace(min(least, low), max(most, high), _CURVE_POINTS))

    def _as_levels(self, name: str) -> bool:
        return Name(name) in made_levels((node for own in self._nodes for node in own), self._design.recipe.functions)

    def _checked(self, name: str, value: Any) -> Any:
        if name not in self._all:
            raise GlmstabError(f"The model does not use `{name}`.", fix=did_you_mean(str(name), self._all))
        if levels := self._all[name].rows:
            if label_of(value) not in levels:
                raise GlmstabError(f"`{name}` has no level `{value}`.", fix=did_you_mean(str(value), levels))
            return label_of(value)
        if not isinstance(value, int | float | np.number) or not np.isfinite(value):
            raise GlmstabError(f"`{name}` must be held at a number, not {value!r}.")
        return float(value)
