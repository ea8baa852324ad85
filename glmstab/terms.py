"""The candidate terms of a formula: their labels, their columns, and which is part of which."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations

import numpy as np
from scipy import sparse

from glmstab import powers
from glmstab.arrays import Bools, Floats, Ints
from glmstab.powers import Flexible

INTERCEPT = -1

# Up to this order it is quicker to look up each subset of a term than to test every other term.
_LOW_ORDER = 4


@dataclass(frozen=True, eq=False)
class Coding:
    """The columns that one variable brings to one term."""

    variable: str
    width: int
    levels: int = 0  # 0 for a numeric variable
    contrasts: Floats | None = None  # (levels, width); None for indicators of the last `width` levels
    # A numeric variable has `contrasts` if the term takes only some of its columns.
    nested: bool = False  # whether the largest model gives the factor one column per level
    suffixes: tuple[str, ...] = ()  # what follows the variable's label in that of each column

    def matrix(self) -> Floats:
        """The columns' values at each level of a factor; the identity for a numeric variable."""
        size = self.levels or self.width
        return np.eye(size)[:, size - self.width :] if self.contrasts is None else self.contrasts


@dataclass(frozen=True, eq=False)
class Switch:
    """A factor in a term that has contrasts in models with a term from each of `needs`, and else a column per level."""

    needs: tuple[Ints, ...]
    only_contrasts: Ints  # columns
    only_levels: Ints


@dataclass(frozen=True, eq=False)
class Terms:
    """The terms of the largest model, in R's order. The intercept is column 0, if present, and is no term."""

    labels: tuple[str, ...]
    variables: tuple[frozenset[str], ...]
    column_labels: tuple[str, ...]
    owner: Ints  # (p,) each column's term, in rising order, or INTERCEPT
    codings: tuple[tuple[Coding, ...], ...] = ()  # a term's columns are their products, the first varying fastest
    switches: tuple[Switch, ...] = ()
    lines: tuple[tuple[int, int], ...] = ()  # a term with a curve, and the term with a straight line in its place
    flexible: tuple[Flexible, ...] = ()

    @property
    def intercept(self) -> bool:
        return bool(len(self.owner) and self.owner[0] == INTERCEPT)

    @property
    def recodes(self) -> bool:
        """Whether a term's columns depend on which other terms are in the model.

        If so, even the largest model has only some of the columns: ask `columns`.
        """
        return bool(self.switches)

    @cached_property
    def bounds(self) -> Ints:
        """(T + 1,) where each term's columns begin, and the last one's end."""
        return np.searchsorted(self.owner, np.arange(len(self.labels) + 1))

    @cached_property
    def largest(self) -> Bools:
        """(p,) the columns of the model with every term, in which each fractional polynomial is a line."""
        return (
            self.columns(everything := np.ones((1, len(self.labels)), bool)) & self.offered(everything * powers.LINEAR)
        )[0]

    def offered(self, forms: Ints) -> Bools:
        """(m, p) the columns that models may have, given their terms' (m, T) places in `powers.FORMS`."""
        offered, each = np.ones((len(forms), len(self.owner)), bool), np.arange(len(forms))[:, None]
        for term in (own.term for own in self.flexible if own.degree):
            offered[:, self.owner == term] = False
            offered[each, self.bounds[term] + powers.COLUMNS[forms[:, term]]] = True
        return offered

    def totals(self, values: np.ndarray) -> np.ndarray:
        """(m, T) sums of (m, p) values over each term's columns; flags are counted."""
        values = values[:, self.intercept : len(self.owner)] + 0
        return (
            values
            if values.shape[1] == len(self.labels)
            else np.add.reduceat(values, self.bounds[:-1] - self.intercept, axis=1)
        )

    def by_width(self, term: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Groups of terms with one number of columns: their places in `term`, and their (c, q) columns."""
        starts = self.bounds[term]
        widths = self.bounds[term + 1] - starts
        for width in np.bincount(widths).nonzero()[0]:
            at = (widths == width).nonzero()[0]
            yield at, starts[at, None] + np.arange(width)

    @cached_property
    def margins(self) -> Ints:
        """(E, 2) pairs of a term and another term that is part of it, in rising order."""
        place = {variables: term for term, variables in enumerate(self.variables)}
        low = [
            (term, place[part])
            for term, variables in enumerate(self.variables)
            if 1 < len(variables) <= _LOW_ORDER
            for size in range(1, len(variables))
            for part in map(frozenset, combinations(variables, size))
            if part in place
        ]
        pairs = [np.array(low, dtype=np.intp).reshape(-1, 2)]
        orders = np.array([len(variables) for variables in self.variables])
        for term in np.flatnonzero(orders > _LOW_ORDER):
            shared = np.zeros(len(orders), np.int8)
            for variable in self.variables[term]:
                shared += self._holds[variable]
            parts = np.flatnonzero((shared == orders) & (orders < orders[term]))
            pairs.append(np.column_stack([np.full_like(parts, term), parts]))
        keys = np.sort(np.concatenate(pairs) @ np.array([len(orders), 1]))
        found = np.column_stack(np.divmod(keys, max(len(orders), 1)))
        if not self.lines:
            return found
        term, part = np.concatenate([found, self.lines]).T
        within = sparse.csr_array((np.ones(len(term), bool), (term, part)), (len(orders),) * 2)
        while (wider := within + within @ within).nnz > within.nnz:
            within = wider
        return np.unique(np.transpose(within.nonzero()), axis=0).astype(np.intp)

    @cached_property
    def _holds(self) -> dict[str, Bools]:
        """For each variable of a high-order term, (T,) the terms that hold it."""
        wanted = set().union(*(variables for variables in self.variables if len(variables) > _LOW_ORDER))
        terms = np.arange(len(self.labels))
        return {variable: np.isin(terms, list(self._holders[variable])) for variable in wanted}

    @cached_property
    def _holders(self) -> dict[str, set[int]]:
        holders = defaultdict(set)
        for term, variables in enumerate(self.variables):
            for variable in variables:
                holders[variable].add(term)
        return holders

    def columns(self, selected: Bools) -> Bools:
        """(m, p) the columns of the models whose terms are (m, T) `selected`."""
        with_intercept = np.concatenate([selected, np.ones((len(selected), 1), bool)], axis=1)
        columns = with_intercept[:, self.owner]
        for switch in self.switches:
            contrasts = np.all([selected[:, terms].any(axis=1) for terms in switch.needs], axis=0)[:, None]
            columns[:, switch.only_contrasts] &= contrasts
            columns[:, switch.only_levels] &= ~contrasts
        return columns

    def effects(self, term: int) -> tuple[Ints, Floats]:
        """Columns c and a matrix E such that `E @ coefficients[c]` is the term's effect in each of its cells.

        Effects are centred over the levels of each factor, and averaged over the other factors of the higher terms
        with the same numeric variables, so they do not depend on which level is the reference. A term that stands in
        for a missing margin keeps that margin's effect: `a:b` in `a/b` is centred within each level of `a`.
        """
        if not self.codings:
            columns = np.flatnonzero(self.owner == term)
            return columns, np.eye(len(columns))
        own = {coding.variable: coding for coding in self.codings[term]}
        holders = [
            other
            for other in sorted(set.intersection(*(self._holders[variable] for variable in own)))
            if all(coding.levels or coding.variable in own for coding in self.codings[other])
        ]

        def part(coding: Coding) -> Floats:
            matrix = coding.matrix()
            if coding.variable not in own:
                return matrix.mean(axis=0, keepdims=True)
            return matrix - matrix.mean(axis=0) if coding.levels and not own[coding.variable].nested else matrix

        effects = np.hstack([reduce(np.kron, map(part, self.codings[other][::-1])) for other in holders])
        factors = [coding for coding in own.values() if coding.levels]
        if factors and all(coding.nested for coding in factors):
            axes = list(own.values())[::-1]
            cells = effects.reshape(*(coding.levels or coding.width for coding in axes), -1)
            over = tuple(axis for axis, coding in enumerate(axes) if coding.levels)
            effects = (cells - cells.mean(axis=over, keepdims=True)).reshape(effects.shape)
        return np.concatenate([np.arange(self.bounds[other], self.bounds[other + 1]) for other in holders]), effects
