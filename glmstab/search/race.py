"""Finding the best move without fitting those that provably cannot win."""

from collections.abc import Callable

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, in_parts
from glmstab.fit import Neighbours, Solutions, merge
from glmstab.search.ties import TOLERANCE


class Race:
    """One step's moves. `floor` (m, T) bounds each move's deviance from below, and equals it where that is `known`."""

    def __init__(self, near: Neighbours, floor: Floats) -> None:
        self.near, self.known = near, near.exact.copy()
        self.floor = np.where(self.known, near.estimate, floor)
        self.broken = np.zeros(len(floor), bool)  # the parents for which a fit failed
        self._fitted: list[tuple[Ints, Ints, Solutions]] = []

    def run(self, merit_of: Callable[[Floats], Floats], contenders: Bools, ceiling: Floats, places: int = 1) -> Floats:
        """(m, T) merits: exact for the best `places` moves and their ties, up to the (m,) ceiling; else maybe infinite.

        `merit_of` takes a table of deviances, and never falls as one rises.
        """

        def merits() -> Floats:
            return np.where(contenders & self.known, merit_of(self.floor), np.inf)

        def last_place(merits: Floats) -> Floats:
            return (merits.min(1) if places == 1 else np.partition(merits, places - 1, axis=1)[:, places - 1])[:, None]

        if (contenders & ~self.known).any():
            guess = np.where(contenders, merit_of(np.fmax(self.near.estimate, self.floor)), np.inf)
            favourites = (guess <= last_place(guess)) & (guess < ceiling[:, None]) & ~self.known
            self.fit(favourites, remember=places == 1)
            bar = np.minimum(ceiling[:, None], last_place(merits())) + TOLERANCE
            rivals = contenders & ~self.known
            for bound in self.near.bounds:
                rivals &= merit_of(self.floor) <= bar
                # A move whose estimate wins is fitted in any case.
                parent, term = np.nonzero(rivals & (guess > bar))
                for at in in_parts(len(parent), 40 * self.near.widest):
                    moves = parent[at], term[at]
                    self.floor[moves] = np.maximum(self.floor[moves], bound(*moves))
            self.fit(rivals & (merit_of(self.floor) <= bar), remember=places == 1)
        return merits()

    def chunks(self, count: int) -> list[slice]:
        """Groups of moves that are few enough to fit at once."""
        return in_parts(count, self.near.widest**2 + self.near.matrix.p // 8)

    def fit(self, moves: Bools, remember: bool = False) -> None:
        """Make some (m, T) moves' deviances known."""
        parent, term = np.nonzero(moves)
        chunks = self.chunks(len(parent))
        for at in chunks:
            models = self.near.fit(parent[at], term[at])
            failed = np.isnan(models.deviance)
            self.broken[parent[at][failed]] = True
            # In a wide design, only the fit shows that a column is aliased; such a term never enters.
            useless = models.rank(self.near.matrix) != self.near.rank[parent[at], term[at]]
            self.floor[parent[at], term[at]] = np.where(failed | useless, np.inf, models.deviance)
            self.known[parent[at], term[at]] = True
            if remember and len(chunks) == 1:
                self._fitted.append((parent[at], term[at], models))

    def models(self, parent: Ints, term: Ints) -> Solutions:
        """The fits of one move for each of some parents."""
        place = np.full(self.floor.shape, -1)
        place[parent, term] = np.arange(len(parent))
        missing, parts = np.ones(len(parent), bool), []
        for fitted_parent, fitted_term, models in self._fitted:
            places = place[fitted_parent, fitted_term]
            wanted = places >= 0
            missing[places[wanted]] = False
            parts.append((places[wanted], models if wanted.all() else models[wanted]))
        if missing.any() or not parts:
            parts.append((np.flatnonzero(missing), self.near.fit(parent[missing], term[missing])))
        return merge(parts, self.near.matrix)
