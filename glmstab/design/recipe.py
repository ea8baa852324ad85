"""What the original data settled about a formula, from which any rows can be turned into arrays."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Floats, Ints, Texts
from glmstab.design.expr.evaluate import evaluate_rows
from glmstab.design.expr.scope import Scope
from glmstab.design.expr.source import Source
from glmstab.design.expr.values import Value
from glmstab.design.imputation.plan import Imputation
from glmstab.design.response import Response
from glmstab.design.variables import Variable
from glmstab.language.syntax import Node
from glmstab.terms import Terms


@dataclass(frozen=True, eq=False)
class Recipe:
    terms: Terms
    variables: Mapping[str, Variable]
    response: Response
    offsets: tuple[Node, ...]
    offset_learned: bool
    weights: Node | None
    freq: Node | None
    impute: bool
    functions: Mapping[str, Callable[..., Any]]
    schema: dict[str, Value]
    known: dict[Node, tuple[str, ...]]
    imputation: Imputation | None = None  # in place of the median

    @cached_property
    def learned_terms(self) -> Ints:
        learned = {label for label, variable in self.variables.items() if variable.learned}
        return np.flatnonzero([not learned.isdisjoint(variables) for variables in self.terms.variables])

    @property
    def in_every_model(self) -> tuple[Node, ...]:
        """What the formula has besides its terms."""
        return (*filter(None, [self.response.stratum]), *self.offsets)

    def source(self, frame: pd.DataFrame, row_labels: pd.Index) -> Source:
        return Source(frame, row_labels, self.schema)

    def scope(self, source: Source, counts: Floats | None, failure: Texts | None = None) -> Scope:
        return Scope(source, counts, self.functions, self.known, failure=failure, resampled=True)

    def values(self, scope: Scope, terms: Iterable[int]) -> dict[str, Value]:
        """The conformed values of the terms' variables."""
        labels = dict.fromkeys(coding.variable for term in terms for coding in self.terms.codings[term])
        if self.imputation is not None and self.imputation.columns and scope.fills is None and labels:
            scope.fills = self.imputation.expected(scope).fills(scope.source)
        return self.conformed(scope, labels, lambda _, node: evaluate_rows(scope, node, imputing=self.impute))

    def conformed(
        self, scope: Scope, labels: Iterable[str], value_of: Callable[[str, Node], Value]
    ) -> dict[str, Value]:
        """`value_of` is asked once per variable of the formula, however many of its parts are wanted."""
        wholes, values = dict[str, Value](), {}
        for label in labels:
            variable = self.variables[label]
            if (whole := variable.part.of if variable.part else label) not in wholes:
                wholes[whole] = variable.conformed(scope, value_of(whole, variable.node))
            values[label] = variable.taken_from(wholes[whole])
        return values

    def offset_values(self, scope: Scope) -> list[Value]:
        return [evaluate_rows(scope, node) for node in self.offsets]


def total_offset(values: list[Value]) -> Floats | None:
    """(B, n)"""
    return sum((value.data for value in values), np.zeros((1, 1))) if values else None
