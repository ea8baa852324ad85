"""Which columns the models one term away from fitted ones can estimate."""

from functools import cached_property

import numpy as np

from glmstab.arrays import Bools, Ints
from glmstab.fit.aliasing import Aliasing
from glmstab.fit.freeing import Freeing
from glmstab.fit.solutions import Solutions
from glmstab.terms import Terms

_WIDE = 20  # columns


class Moves:
    """A move drops or adds one term of one parent. Tables are (m, T), and methods take moves as two index arrays.

    A move that changes no column leaves the model the `same`. It is `regular` if it only takes its own term's columns
    away, or only brings them in.
    """

    def __init__(self, aliasing: Aliasing, terms: Terms, parents: Solutions, selected: Bools, movable: Bools) -> None:
        self.likelihood, self.matrix = aliasing.likelihood, aliasing.likelihood.matrix
        self.aliasing, self.terms = aliasing, terms
        self.parents, self.selected, self.movable = parents, selected, movable
        self.parent_rank, self._active = parents.rank(self.matrix), parents.active(self.matrix)
        self._present = ~aliasing.empty[parents.replicate]
        # (m, p) whether a column leaves or enters when its own term moves
        self._moving = np.where(selected[:, terms.owner], self._active, self._present)
        df = terms.totals(self._moving)
        self.same = movable & (df == 0) & (not terms.recodes)
        self.rank = self.parent_rank[:, None] + np.where(selected, -df, df)
        self.regular = movable & ~self.same
        self._studied = np.zeros(0, np.intp), self._active[:0]  # some moves' places in a table, and their columns
        if terms.recodes or aliasing.entangled[parents.replicate].any():
            self._study(df)

    def _study(self, df: Ints) -> None:
        """A drop can free an aliased column, and an addition can be aliased."""
        aliasing, terms, replicate = self.aliasing, self.terms, self.parents.replicate
        frees = np.any(self._aliased, axis=1, keepdims=True) & (terms.totals(aliasing.involved[replicate]) > 0)
        # In a wide design there are too many additions to check, and a lone column that is aliased gets no estimate.
        checked = aliasing.entangled[replicate, None] & (aliasing.cheap | (df > 1))
        parent, term = np.nonzero(self.regular & (np.where(self.selected, frees, checked) | terms.recodes))
        child = self.columns(parent, term)
        differs, own = child != self._active[parent], terms.owner == term[:, None]
        move, column = np.nonzero(own)
        self._moving[parent[move], column] = differs[move, column]
        self.same[parent, term] = ~differs.any(1)
        self.regular[parent, term] = differs.any(1) & ~(differs & ~own).any(1)
        self.rank[parent, term] = child.sum(1)
        self._studied = parent * self.selected.shape[1] + term, child

    def columns(self, parent: Ints, term: Ints) -> Bools:
        """(c, p) those that the moves' models estimate. As in R's `drop1`, a term leaves without recoding others."""
        places, (studied, found) = parent * self.selected.shape[1] + term, self._studied
        if np.isin(places, studied).all():
            return found[studied.searchsorted(places)]
        larger, leaving = self.selected[parent], self.selected[parent, term]
        larger[np.arange(len(term)), term] = True
        columns, active = self.terms.columns(larger), self._active[parent]
        wanted = columns & ~(leaving[:, None] & (self.terms.owner == term[:, None]))
        child, settled = active & wanted, leaving & ~(active & ~columns).any(1)
        drops = np.flatnonzero(settled & self._aliased[parent].any(1))
        for group, own in self.terms.by_width(term[drops]):
            at = drops[group]
            if 2 * own.shape[1] > self.parents.columns.shape[1] > _WIDE:  # what is left is quicker to study
                settled[at] = False
            else:
                freed, unsure = self._freeing.freed(parent[at], own)
                child[at], settled[at] = child[at] | freed, ~unsure
        child[~settled] = self.aliasing.independent(self.parents.replicate[parent[~settled]], wanted[~settled])
        return child

    @cached_property
    def _aliased(self) -> Bools:
        """(m, p) the parents' columns that are not estimated, although they are not empty."""
        return self.terms.columns(self.selected) & self._present & ~self._active

    @cached_property
    def _freeing(self) -> Freeing:
        return Freeing(self.likelihood, self.parents.replicate, self._active, self._aliased)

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
