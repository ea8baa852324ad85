"""The models one term away from fitted ones: their ranks, estimates and bounds, and their fits when needed."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.aliasing import Aliasing
from glmstab.fit.bounds import curvature_floor
from glmstab.fit.freeing import Freeing
from glmstab.fit.linalg import diagonal, solution, times
from glmstab.fit.memory import Memory
from glmstab.fit.newton import ENORMOUS_VARIANCE, Start
from glmstab.fit.solutions import Solutions, merge
from glmstab.fit.solver import SEARCH_PRECISION, fit, fit_from
from glmstab.fit.updates import Entering, Leaving, Update
from glmstab.terms import Terms

# Near collinearity or a near-perfect fit would let rounding into an update. These limit a Hessian's condition number,
_EXACT_UPDATE = 1e5
_LEFT_OVER = 1e-4  # and the share of its parent's deviance that a model keeps
# The relative error allowed for in a covariance: per unit of its condition number, and at least.
_DOUBT, _LEAST_DOUBT = 1e-12, 1e-4
# Condition numbers from which a covariance bounds nothing: in any design, and in a nearly collinear one.
_HOPELESS, _NO_LEANING = 1e11, 1e8


class Neighbours:
    """A move drops or adds one term of one parent. Tables are (m, T), and methods take moves as two index arrays.

    A move that changes no column leaves the model the `same`.
    A move is regular if it only takes columns away or only brings columns in. Then the parent's quadratic
    approximation estimates its deviance, and for well-conditioned least squares that estimate is exact.
    """

    def __init__(
        self,
        aliasing: Aliasing,
        terms: Terms,
        parents: Solutions,
        selected: Bools,
        movable: Bools,
        memory: Memory | None = None,
    ) -> None:
        self._memory = memory
        self.likelihood, self.aliasing, self.terms = aliasing.likelihood, aliasing, terms
        self.parents, self.selected, self.movable = parents, selected, movable
        self.matrix = self.likelihood.matrix
        self.parent_rank = parents.rank(self.matrix)
        self._studied = np.zeros(0, np.intp), np.zeros((0, self.matrix.p), bool)  # some moves, and their columns
        self._find_ranks()
        self.estimate = np.where(self.same, parents.deviance[:, None], np.nan)
        parent, term = np.nonzero(self.regular)
        for at, update in self._updates(parent, term):
            self.estimate[update.parent, term[at]] = parents.deviance[update.parent] + update.change
        self.regular &= ~np.isnan(self.estimate)
        if memory is not None:
            rise = memory.rise[parents.replicate]
            self._recalled = self.diverged & movable & ~self.same & ~np.isnan(rise)
            self.estimate = np.where(self._recalled, parents.deviance[:, None] + rise, self.estimate)
        self.exact = self.same.copy()
        if self.likelihood.quadratic:
            sound = self._inflation < _EXACT_UPDATE
            self.exact |= sound[:, None] & (self.estimate > _LEFT_OVER * parents.deviance[:, None])

    def _find_ranks(self) -> None:
        active, selected = self.parents.active(self.matrix), self.selected
        replicate, owner, recodes = self.parents.replicate, self.terms.owner, self.terms.recodes
        present = ~self.aliasing.empty[replicate]
        # Whether a column leaves or enters when its own term moves.
        self._changes = np.where(selected[:, owner], active, present)
        df = self.terms.totals(self._changes)
        self.same = self.movable & (df == 0) & (not recodes)
        self.rank = self.parent_rank[:, None] + np.where(selected, -df, df)
        self.regular = self.movable & ~self.same
        entangled = self.aliasing.entangled[replicate]
        if not (recodes or entangled.any()):
            return

        # A drop can free an aliased column, and an addition can be aliased. In a wide design there are too many
        # additions to check, and a lone column that is aliased just gets no estimate.
        frees = np.any(self.terms.columns(selected) & present & ~active, axis=1, keepdims=True)
        frees = frees & (self.terms.totals(self.aliasing.involved[replicate]) > 0)
        doubtful = np.where(selected, frees, entangled[:, None] & (self.aliasing.cheap | (df > 1))) | recodes
        parent, term = np.nonzero(self.regular & doubtful)
        child = self._child_columns(parent, term)
        differs, own = child != active[parent], owner == term[:, None]
        move, column = np.nonzero(own)
        self._changes[parent[move], column] = differs[move, column]
        self.same[parent, term] = ~differs.any(1)
        self.regular[parent, term] = differs.any(1) & ~(differs & ~own).any(1)
        self.rank[parent, term] = child.sum(1)
        self._studied = parent * selected.shape[1] + term, child

    def _irregular_columns(self, parent: Ints, term: Ints) -> Bools:
        moves, columns = self._studied
        wanted = parent * self.selected.shape[1] + term
        return (
            columns[moves.searchsorted(wanted)] if np.isin(wanted, moves).all() else self._child_columns(parent, term)
        )

    def _child_columns(self, parent: Ints, term: Ints) -> Bools:
        """As in R's `drop1`, a term leaves without recoding the others."""
        larger = self.selected[parent]
        leaving = larger[np.arange(len(term)), term]
        larger[np.arange(len(term)), term] = True
        wanted = self.terms.columns(larger) & ~(leaving[:, None] & (self.terms.owner == term[:, None]))
        replicate, active = self.parents.replicate[parent], self.parents.active(self.matrix)[parent]
        child, settled = active & wanted, leaving.copy()
        place, freeing = self._freeing
        drops = np.flatnonzero(leaving & (place[parent] >= 0))
        for group, columns in self.terms.by_width(term[drops]):
            at = drops[group]
            if 2 * columns.shape[1] > self.parents.columns.shape[1] > 20:  # what is left is quicker to study
                settled[at] = False
                continue
            freed, unsure = freeing.freed(place[parent[at]], columns)
            child[at], settled[at] = child[at] | freed, ~unsure
        child[~settled] = self.aliasing.independent(replicate[~settled], wanted[~settled])
        return child

    @cached_property
    def _freeing(self) -> tuple[Ints, Freeing]:
        """Each parent's place among those that have aliased columns, or -1; and what their drops free."""
        replicate, active = self.parents.replicate, self.parents.active(self.matrix)
        aliased = self.terms.columns(self.selected) & ~self.aliasing.empty[replicate] & ~active
        some = aliased.any(1)
        return np.where(some, some.cumsum() - 1, -1), Freeing(
            self.likelihood, replicate[some], active[some], aliased[some]
        )

    @cached_property
    def _leaving(self) -> Leaving:
        return Leaving(self.matrix, self.parents)

    @cached_property
    def _entering(self) -> Entering:
        outside = np.any(self.regular & ~self.selected, axis=0, keepdims=True)[0]
        return Entering(
            self.likelihood,
            self.parents,
            np.flatnonzero(outside[self.terms.owner] & (self.terms.owner >= 0)),
            self.terms.owner,
        )

    def _updates(self, parent: Ints, term: Ints) -> Iterator[tuple[Ints, Update]]:
        """Regular moves in groups of one direction and width, each with its places among the moves given."""
        inside = self.selected[parent, term]
        for leaving in (True, False):
            moves = np.flatnonzero(inside == leaving)
            for group, columns in self.terms.by_width(term[moves]):
                at = moves[group]
                columns = np.where(self._changes[parent[at, None], columns], columns, self.matrix.pad)
                yield at, (self._leaving if leaving else self._entering).update(parent[at], columns)

    @property
    def widest(self) -> int:
        """The most columns that a move's model can have."""
        return self.parents.columns.shape[1] + int(np.diff(self.terms.bounds).max())

    @cached_property
    def nested(self) -> Bools:
        """(m, T) whether a move's model and its parent are nested, so that the smaller fits no better.

        A local minimum bounds nothing. And a column that was only nearly aliased brings something new when it is freed.
        """
        orderly = self.likelihood.nested and self.likelihood.convex and not self.terms.recodes
        return orderly & (self.regular | ~self.movable | self.aliasing.clear[self.parents.replicate, None])

    @cached_property
    def diverged(self) -> Bools:
        """(m, T) the drops whose estimates mean nothing, since separation has made a variance enormous."""
        variances = self.matrix.scatter(self.parents.columns, diagonal(self.parents.covariance))[:, : self.matrix.p]
        return (self.terms.totals(variances > ENORMOUS_VARIANCE) > 0) & self.selected

    @property
    def bounds(self) -> list[Callable[[Ints, Ints], Floats]]:
        """Functions that bound moves' deviances from below, the cheapest first. Minus infinity is no bound."""
        likelihood, bounds = self.likelihood, []
        if likelihood.unpenalised is not None:
            return self._unpenalised.bounds
        if likelihood.quadratic or likelihood.self_concordant:
            bounds.append(self._curvature_floors)
        if likelihood.dual_floor is not None:
            bounds.append(self._dual_floors)
        of_moves = [partial(self._floors, bound) for bound in bounds]
        return [*of_moves] if self._memory is None else [self._recalled_floors, *of_moves]

    def _recalled_floors(self, parent: Ints, term: Ints) -> Floats:
        floors, at = np.full(len(parent), -np.inf), np.flatnonzero(self._recalled[parent, term])
        if len(at) and self._memory is not None:
            parent, term = parent[at], term[at]
            floors[at] = self._memory.floors(term, self.parents.light[parent], self._child_columns(parent, term))
        return floors

    @cached_property
    def _unpenalised(self) -> "Neighbours":
        aliasing, parents = copy(self.aliasing), self.parents
        assert self.likelihood.unpenalised is not None
        aliasing.likelihood = self.likelihood.unpenalised
        fitted = fit_from(aliasing.likelihood, Start(parents.replicate, parents.columns, parents.optimum))
        return Neighbours(aliasing, self.terms, fitted, self.selected, self.movable)

    def _floors(self, of_update: Callable[[Update], Floats], parent: Ints, term: Ints) -> Floats:
        floors, regular = np.full(len(parent), -np.inf), np.flatnonzero(self.regular[parent, term])
        for at, update in self._updates(parent[regular], term[regular]):
            floors[regular[at]] = of_update(update)
        return floors

    def _curvature_floors(self, update: Update) -> Floats:
        """Unlike the dual bound, this one trusts the covariance."""
        base, _, direction = update.linearised()
        inflation = self._inflation[update.parent]
        doubt = np.maximum(_LEAST_DOUBT, _DOUBT * inflation)
        floors = curvature_floor(self.likelihood, base, direction, np.abs(update.change), update.drops, doubt)
        # The leverages behind a longest move pass over nearly aliased columns, which a model may still lean on.
        return np.where(inflation < (_NO_LEANING if self.likelihood.ill_conditioned else _HOPELESS), floors, -np.inf)

    def _dual_floors(self, update: Update) -> Floats:
        base, free, direction = update.linearised()
        floor = self.likelihood.dual_floor
        assert floor is not None
        if update.drops:
            return floor(base, free, direction)
        return floor(replace(base, step=base.step + direction), free, None)

    @cached_property
    def _inflation(self) -> Floats:
        """(m,) about the condition number of each parent's Hessian."""
        return self.likelihood.inflation(self.parents.replicate, self.parents.covariance)

    def changes(self, drops: Bools) -> Floats:
        """(m, T, k) the foreseen changes in the parents' coefficients, for some (m, T) regular drops; else 0."""
        changes, (parent, term) = np.zeros((*drops.shape, self.parents.columns.shape[1])), np.nonzero(drops)
        for at, update in self._updates(parent, term):
            changes[parent[at], term[at]] = update.direction
        return changes

    def fit(self, parent: Ints, term: Ints, precision: float = SEARCH_PRECISION) -> Solutions:
        """The moves' models, in the order given."""
        # Where there can be several minima, a fit must begin where R's would, and not from its parent.
        is_regular, is_same = self.regular[parent, term] & self.likelihood.convex, self.same[parent, term]
        regular, irregular = np.flatnonzero(is_regular), np.flatnonzero(~is_regular & ~is_same)
        parts = [(np.flatnonzero(is_same), self.parents[parent[is_same]])]
        if len(regular):
            updates = self._updates(parent[regular], term[regular])
            moved = merge([(at, update.models()) for at, update in updates], self.matrix)
            inexact = np.flatnonzero(~self.exact[parent[regular], term[regular]])
            if len(inexact) < len(regular):
                sparse = 3 * moved.rank(self.matrix).max() < 2 * moved.columns.shape[1]
                parts.append((regular, moved.compact(self.matrix) if sparse else moved))
                moved = moved[inexact]
            if len(inexact):
                moved = moved.compact(self.matrix)
                covariance = moved.covariance if self._serves(moved, parent[regular[inexact]]) else None
                travelled = moved.deviance - self.parents.deviance[parent[regular[inexact]]]
                start = Start(moved.replicate, moved.columns, moved.beta, covariance, travelled=travelled)
                parts.append((regular[inexact], fit_from(self.likelihood, start, precision)))
        if len(irregular):
            parts.append((irregular, self._fit_irregular(parent[irregular], term[irregular], precision)))
        models = merge(parts, self.matrix)
        if self._memory is not None and len(at := np.flatnonzero(self.diverged[parent, term])):
            self._memory.keep(term[at], models.light[at], self.parents.light[parent[at]])
        return models

    def _serves(self, moved: Solutions, parent: Ints) -> bool:
        """Whether updated covariances will do for first steps. For least squares they are then never made afresh, so
        they must not carry the rounding of a far worse conditioned model, nor that of an addition.
        """
        if not self.likelihood.quadratic:
            return True
        before, after = self._inflation[parent], self.likelihood.inflation(moved.replicate, moved.covariance)
        sound = (np.floor(np.log10(before)) == np.floor(np.log10(after))) & (before < _HOPELESS)
        return bool((sound & (moved.rank(self.matrix) < self.parent_rank[parent])).all())

    def _fit_irregular(self, parent: Ints, term: Ints, precision: float) -> Solutions:
        likelihood, parents = self.likelihood, self.parents[parent]
        active = self._irregular_columns(parent, term)
        if likelihood.quadratic or not likelihood.convex:
            return fit(likelihood, parents.replicate, active, precision)
        # The start is the nearest to the parent's linear predictor, which it often equals.
        columns = likelihood.columns(parents.replicate, active)
        both = likelihood.columns(parents.replicate, active | parents.active(self.matrix))
        grams, each = likelihood.gram(parents.replicate, both), np.arange(len(parent))[:, None]
        fitted = times(grams, self.matrix.scatter(parents.columns, parents.beta)[each, both])
        slots, real = self.matrix.scatter(both, np.arange(both.shape[1]))[each, columns], columns != self.matrix.pad
        own = grams[each[:, :, None], slots[:, :, None], slots[:, None, :]] * (real[:, :, None] & real[:, None, :])
        return fit_from(
            likelihood, Start(parents.replicate, columns, solution(own, fitted[each, slots] * real)), precision
        )
