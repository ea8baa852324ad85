"""The variables that terms are made of, as the original data showed them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from glmstab.arrays import Floats
from glmstab.design.expr.scope import Scope
from glmstab.design.expr.values import LOGICAL_LEVELS, Value
from glmstab.language.syntax import Node


class Part(NamedTuple):
    """One column of a factor or a basis."""

    of: str  # the label of the whole
    weights: Floats  # its value at each level; or 1 for one of the basis's columns, and 0 for the others


@dataclass(frozen=True, eq=False, slots=True)
class Variable:
    node: Node
    levels: tuple[str, ...]  # empty for a numeric variable
    suffixes: tuple[str, ...]  # what follows the label of each column of a numeric variable
    ordered: bool
    learned: bool
    contrasts: pd.DataFrame | None = None
    part: Part | None = None  # under `split`, all that the variable stands for; the other fields are the whole's

    @classmethod
    def of(cls, node: Node, value: Value) -> "Variable":
        if not value.labelled:
            return cls(
                node, LOGICAL_LEVELS if value.kind == "logical" else (), value.levels or ("",), False, value.learned
            )
        levels = value.levels if value.keeps_levels else value.used_levels()
        if len(levels) < 2:
            raise value.error(
                f"has the one level `{levels[0]}` in the analysed rows, and a factor needs two.",
                "Remove it from the formula.",
            )
        # As in R, stored contrasts lapse when the levels change.
        holds = value.contrasts is not None and tuple(value.contrasts.index) == levels
        return cls(node, levels, (), value.ordered, value.learned, value.contrasts if holds else None)

    def taken_from(self, whole: Value) -> Value:
        """Its `part` of a conformed value, as a numeric variable."""
        if self.part is None:
            return whole
        column = whole.lookup(self.part.weights) if self.levels else whole.data[:, self.part.weights.argmax()]
        return Value("matrix", column[:, None], node=whole.node)

    def conformed(self, scope: Scope, value: Value) -> Value:
        """A factor's codes among this variable's levels, or a numeric variable's (B, k, n) columns."""
        if not self.levels:
            data = value.data if value.kind == "matrix" else scope.numbers(value)[:, None]
            if data.shape[1] != len(self.suffixes):
                raise value.error(f"has {data.shape[1]} columns, but had {len(self.suffixes)} in the original data.")
            return Value("matrix", data, node=value.node)
        if scope.failure is None:
            return scope.source.among(value, self.levels)
        placed = value.with_labels().relevelled(self.levels)
        unknown = (np.isnan(placed.data) & ~value.missing()).any(axis=1)
        scope.fail(unknown, self.node, "has a level that the original data lack")
        return replace(placed, node=value.node)
