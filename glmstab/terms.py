"""The candidate terms of a formula: their labels, their columns, and which is part of which."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from glmstab.arrays import Bools, Floats, Ints

INTERCEPT = -1


@dataclass(frozen=True, eq=False)
class Terms:
    """The terms of the largest model, in R's order. The intercept is column 0, if present, and is no term."""

    labels: tuple[str, ...]
    variables: tuple[frozenset[str], ...]
    column_labels: tuple[str, ...]
    owner: Ints  # (p,) each column's term, in rising order, or INTERCEPT

    @property
    def intercept(self) -> bool:
        return bool(len(self.owner) and self.owner[0] == INTERCEPT)

    @property
    def recodes(self) -> bool:
        """Whether a term's columns depend on which other terms are in the model."""
        return False

    @cached_property
    def margins(self) -> Ints:
        """(E, 2) pairs of a term and another term that is part of it."""
        place = {variables: term for term, variables in enumerate(self.variables)}
        pairs = [
            (term, place[part])
            for term, variables in enumerate(self.variables)
            for size in range(1, len(variables))
            for part in map(frozenset, combinations(variables, size))
            if part in place
        ]
        return np.array(pairs, dtype=np.intp).reshape(-1, 2)

    def columns(self, selected: Bools) -> Bools:
        """(m, p) the columns of the models whose terms are (m, T) `selected`."""
        with_intercept = np.concatenate([selected, np.ones((len(selected), 1), bool)], axis=1)
        return with_intercept[:, self.owner]

    def effects(self, term: int) -> tuple[Ints, Floats]:
        """Columns c and a matrix E such that `E @ coefficients[c]` is the term's effect in each of its cells.

        Effects are centred over the levels of each factor, so they do not depend on which level is the reference.
        """
        columns = np.flatnonzero(self.owner == term)
        return columns, np.eye(len(columns))
