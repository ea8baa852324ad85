"""Finding the best move without fitting those that provably cannot win."""

from collections.abc import Callable

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, in_parts
from glmstab.fit import Neighbours, Solutions, merge
from glmstab.fit.datasets import ONE, DataSets
from glmstab.fit.solver import SEARCH_PRECISION
from glmstab.search.ties import TOLERANCE

_DEAR = 200_000  # rows times squared columns, beyond which a fit costs more than another round of fits
_MANY = 60  # cheap fits, which together cost more than another round
# For some parents, the (rows, T) places of their moves in the order in which ties are broken.
Precedence = Callable[[Ints], Floats | Ints]


def are_dear(rows: int, columns: int) -> bool:
    return rows * columns**2 > _DEAR


class Race:
    """One step's moves. `floor` (m, T) bounds each move's deviance from below, and equals it where that is `known`.

    Given a `precedence`, it need look no further than the first two of the moves that tie for the best. Merits that
    are means over `datasets` make it treat them alike.
    """

    def __init__(
        self, near: Neighbours, floor: Floats, precedence: Precedence | None = None, datasets: DataSets = ONE
    ) -> None:
        self.near, self.known, self._precedence = near, datasets.all(near.exact).copy(), precedence
        self.floor = np.where(near.exact, near.estimate, floor)
        self.broken = np.zeros(len(floor), bool)  # the parents for which a fit failed
        self._bounded = np.zeros_like(self.known)
        self._fitted: list[tuple[Ints, Ints, Solutions]] = []

    def run(self, merit_of: Callable[[Floats], Floats], contenders: Bools, ceiling: Floats, places: int = 1) -> Floats:
        """(m, T) merits: exact for the best `places` moves and their ties, up to the (m,) ceiling; else maybe infinite.

        `merit_of` takes a table of deviances, and never falls as one rises. The likeliest winners are fitted first.
        Then bounds dismiss most of the rest, and those that remain are fitted too. Where fits are dear, each of these
        stages goes by rounds that double, since any fit may make others needless.
        """
        lowest, guess, count = np.where(contenders, merit_of(self.floor), np.inf), None, places
        dear = are_dear(self.near.matrix.n, self.near.widest)
        while True:
            merits = np.where(self.known, lowest, np.inf)
            best = merits.min(1) if places == 1 else np.partition(merits, places - 1, axis=1)[:, places - 1]
            bar = np.minimum(ceiling, best)[:, None] + TOLERANCE
            if not (rivals := contenders & ~self.known & (lowest <= bar)).any():
                return merits
            guess = merit_of(np.fmax(self.near.estimate, self.floor)) if guess is None else guess
            hopeful = rivals & (guess < bar - 2 * TOLERANCE)
            if (dear or count == places) and hopeful.any():
                chosen = _first(hopeful, guess, count)
            else:
                for bound in self.near.bounds:
                    # A move whose estimate wins is fitted in any case.
                    if self._raise_floors(bound, rivals & (guess > bar) & ~self._bounded):
                        lowest = np.where(contenders, merit_of(self.floor), np.inf)
                        rivals &= lowest <= bar
                self._bounded |= rivals & (guess > bar)
                chosen = self._deciding(rivals, lowest, bar, ceiling, count) if dear or rivals.sum() > _MANY else rivals
            if not chosen.any():
                return merits
            self.fit(chosen, remember=places == 1)
            lowest, count = np.where(contenders, merit_of(self.floor), np.inf), 2 * count

    def _raise_floors(self, bound: Callable[[Ints, Ints], Floats], moves: Bools) -> bool:
        parent, term = np.nonzero(moves)
        for at in in_parts(len(parent), 40 * self.near.widest):
            self.floor[parent[at], term[at]] = np.maximum(self.floor[parent[at], term[at]], bound(parent[at], term[at]))
        return len(parent) > 0

    def _deciding(self, rivals: Bools, lowest: Floats, bar: Floats, ceiling: Floats, count: int) -> Bools:
        """The rivals to fit next. Of those that can at best tie, only the earliest can matter."""
        if self._precedence is None:
            return rivals
        better = rivals & (lowest < bar - TOLERANCE - 2 * SEARCH_PRECISION)
        rows = np.flatnonzero(((rivals & ~better).sum(1) > 1) & (bar[:, 0] < ceiling - TOLERANCE))
        if len(rows):
            place, rivals = self._precedence(rows), rivals.copy()
            second = np.partition(np.where(self.known[rows] & (lowest[rows] <= bar[rows]), place, np.inf), 1)[:, 1:2]
            earliest = _first(rivals[rows] & (place < second), place, count)
            rivals[rows] = np.where(better[rows].any(1, keepdims=True), better[rows], earliest)
        return rivals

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


def _first(moves: Bools, key: Floats | Ints, count: int) -> Bools:
    """In each row, the `count` moves with the least key."""
    keys, chosen = np.where(moves, key, np.inf), np.zeros_like(moves)
    least = keys.argmin(1)[:, None] if count == 1 else keys.argsort(1)[:, :count]
    chosen[np.arange(len(moves))[:, None], least] = True
    return chosen & moves
