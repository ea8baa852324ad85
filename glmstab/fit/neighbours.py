"""The models one term away from fitted ones: their estimates and bounds, and their fits when needed."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.aliasing import Aliasing
from glmstab.fit.bounds import curvature_floor
from glmstab.fit.linalg import diagonal
from glmstab.fit.memory import Memory
from glmstab.fit.moves import Moves
from glmstab.fit.newton import ENORMOUS_VARIANCE, Start
from glmstab.fit.solutions import Solutions, merge
from glmstab.fit.solver import SEARCH_PRECISION, fit, fit_from, nearest_start
from glmstab.fit.updates import Entering, Leaving, Update
from glmstab.terms import Terms

# Near collinearity or a near-perfect fit would let rounding into an update. These limit a Hessian's condition number,
_EXACT_UPDATE = 1e5
_LEFT_OVER = 1e-4  # and the share of its parent's deviance that a model keeps
# The relative error allowed for in a covariance: per unit of its condition number, and at least.
_DOUBT, _LEAST_DOUBT = 1e-12, 1e-4
# Condition numbers from which a covariance bounds nothing: in any design, and in a nearly collinear one.
_HOPELESS, _NO_LEANING = 1e11, 1e8


class Neighbours(Moves):
    """A parent's quadratic approximation estimates a regular move's deviance. For well-conditioned least squares that
    estimate is exact.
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
        super().__init__(aliasing, terms, parents, selected, movable)
        self._memory = memory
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
                columns = np.where(self._moving[parent[at, None], columns], columns, self.matrix.pad)
                yield at, (self._leaving if leaving else self._entering).update(parent[at], columns)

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
            floors[at] = self._memory.floors(term, self.parents.light[parent], self.columns(parent, term))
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
        likelihood, parents, active = self.likelihood, self.parents.light[parent], self.columns(parent, term)
        if likelihood.quadratic or not likelihood.convex:
            return fit(likelihood, parents.replicate, active, precision)
        return fit_from(likelihood, nearest_start(likelihood, parents, active), precision)
