"""The formula's values on the data, read again until no row that is left has a gap."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.design.algebra import Expansion
from glmstab.design.checks import refuse_random_effect
from glmstab.design.expr.evaluate import CONSTANTS, evaluate_rows
from glmstab.design.expr.scope import Scope
from glmstab.design.expr.source import Source
from glmstab.design.expr.values import Value, column_names
from glmstab.design.identifiers import identifiers
from glmstab.design.rows import Rows, read_weights
from glmstab.language.syntax import Call, Dot, Formula, Name, Node, walk


@dataclass(frozen=True, eq=False)
class Reading:
    """The formula's values on some rows."""

    scope: Scope
    expansion: Expansion
    terms: list[tuple[str, ...]]
    variables: dict[str, Value]
    offsets: list[Value]
    strata: list[Value]  # one, or none

    @property
    def values(self) -> list[Value]:
        return [*self.variables.values(), *self.offsets, *self.strata]


@dataclass(eq=False)
class Reader:
    """Reads the formula on the rows that are left, until none of them has a gap."""

    formula: Formula
    rows: Rows
    named: dict[str, Name]  # the column that each option names
    functions: Mapping[str, Callable[..., Any]]
    impute: bool
    known: dict[Node, tuple[str, ...]]
    ids: tuple[str, ...] = ()  # the columns that `.` leaves out
    wary: bool = True  # of columns that look like names, dates or spoiled numbers

    def scope(self, source: Source, counts: Floats | None = None) -> Scope:
        return Scope(source, counts, self.functions, self.known)

    def weights(self, option: str) -> Value:
        return read_weights(self.scope(self.rows.source), self.named.get(option), option)

    def population(self) -> Floats:
        return np.nan_to_num(self.weights("freq").data[:1])

    def response(self) -> tuple[Scope, Value]:
        scope = self.scope(self.rows.source, self.population())
        return scope, evaluate_rows(scope, self.formula.response)

    def fixed_columns(self) -> tuple[str, ...]:
        return (*column_names(self.formula.response), *(node.name for node in self.named.values()))

    def reserved_columns(self) -> tuple[str, ...]:
        calls = (node for node in walk(self.formula.right) if isinstance(node, Call))
        in_every_model = (node for node in calls if node.function in ("offset", "strata"))
        return tuple(
            dict.fromkeys([*self.fixed_columns(), *(name for node in in_every_model for name in column_names(node))])
        )

    def expansion(self, source: Source) -> tuple[Expansion, list[tuple[str, ...]]]:
        """The formula's expansion among these columns, and its terms."""
        left_out = {*self.reserved_columns(), *self.ids}
        expansion = Expansion([name for name in source.frame.columns.tolist() if name not in left_out])
        return expansion, expansion.terms(self.formula.right, self.formula.response)

    def find_ids(self) -> tuple[str, ...]:
        """The ids among the columns that only `.` would bring. A frame's one predictor is taken as meant."""
        if Dot() not in walk(self.formula.right):
            return ()
        named = {*self.reserved_columns(), *column_names(self.formula.right)}
        columns = [name for name in self.rows.source.frame.columns.tolist() if name not in named]
        found = identifiers(self.rows.source, columns)
        return () if len(found) == len(columns) == 1 and not column_names(self.formula.right) else tuple(found)

    def predictor_columns(self) -> tuple[str, ...]:
        """The columns that the terms name, also through `.`."""
        expansion, terms = self.expansion(self.rows.source)
        labels = dict.fromkeys(label for term in terms for label in term)
        return tuple(name for label in labels for name in column_names(expansion.variables[label]))

    def outcome_gaps(self) -> dict[str, Bools]:
        scope, response = self.response()
        freq = self.weights("freq")
        gaps = self.rows.gaps(scope, [response, self.weights("weights"), freq])
        self.forget(scope)
        return gaps | {f"{freq.label} is 0": freq.data[0] == 0}

    def forget(self, scope: Scope) -> None:
        """Forget the levels that were learned from rows of which some may yet be dropped."""
        for node in scope.provisional:
            del self.known[node]

    def read(self, source: Source) -> Reading:
        scope, (expansion, terms) = self.scope(source, self.population()), self.expansion(source)
        used = {label for term in terms for label in term}
        variables = {}
        for label, node in expansion.variables.items():
            if label in used:
                refuse_random_effect(source, node)
                variables[label] = evaluate_rows(scope, node, imputing=self.impute)
                if self.wary:
                    source.refuse_spoiled(variables[label].unimputed or variables[label])
                continue
            for name in column_names(node).values():  # a typo in `. - name` must not pass
                if name.name not in source and name.name not in self.rows.source and name.name not in CONSTANTS:
                    source.series(name)
        offsets = [evaluate_rows(scope, node) for node in expansion.offsets.values()]
        strata = [] if expansion.stratum is None else [evaluate_rows(scope, expansion.stratum)]
        return Reading(scope, expansion, terms, variables, offsets, strata)

    def settle(self, source: Callable[[], Source], gaps: dict[str, Bools]) -> Reading:
        """Drop the rows with a gap, once, and read those that are left."""
        reading = self.read(source())
        found = self.rows.gaps(reading.scope, reading.values)
        if not self.rows.drop(gaps | {reason: rows | gaps.get(reason, False) for reason, rows in found.items()}):
            return reading
        self.forget(reading.scope)
        del reading
        return self.read(source())
