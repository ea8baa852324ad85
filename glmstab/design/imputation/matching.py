"""Predictive mean matching (Little, 1988), for a number, a binary column, or the ranks of an ordered one.

A donor gives its residual and not its value (Schenker and Taylor, 1996), which matters where donors are scarce, as in
a tail that is mostly missing. The result is then moved to the nearest value that was seen, so it is always possible.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from glmstab.arrays import TINY, Bools, Floats, Ints
from glmstab.fit.linalg import diagonal, times

_DONORS = 5
_RIDGE = 1e-5  # of each regressor's variance, as in mice
_JITTER = 1e-9  # of the target's spread, so that equal predictions come in a random order
CONSTANT = 1e-10  # a sum of squares about the mean, beside that about 0


def _at(values: np.ndarray, places: Ints) -> np.ndarray:
    """`np.take_along_axis` within each row, which is several times slower."""
    return values.take(places + values.shape[1] * np.arange(len(values))[:, None])


class _Seen(NamedTuple):
    """A column's values in rising order. For each place among them, the nearest on each side that a resample drew."""

    values: Floats
    targets: Floats  # the same, standardised
    below: Ints  # (d, values + 1)
    above: Ints

    @classmethod
    def of(cls, cells: Floats, target: Floats, drawn: Bools) -> "_Seen":
        rows = np.argsort(cells)[: np.count_nonzero(~np.isnan(cells))]
        drawn, places = drawn[:, rows], np.arange(len(rows))
        first, last = drawn.argmax(1)[:, None], len(rows) - 1 - drawn[:, ::-1].argmax(1)[:, None]
        below = np.maximum.accumulate(np.where(drawn, places, first), axis=1)
        above = np.minimum.accumulate(np.where(drawn, places, last)[:, ::-1], axis=1)[:, ::-1]
        return cls(cells[rows], target[rows], np.hstack([first, below]), np.hstack([above, last]))

    def nearest(self, targets: Floats) -> Floats:
        order, place = targets.argsort(None), np.empty(targets.shape, np.intp)
        place.ravel()[order] = self.targets.searchsorted(targets.take(order))  # far quicker for keys that rise
        below, above = _at(self.below, place), _at(self.above, place)
        return self.values[np.where(targets - self.targets[below] <= self.targets[above] - targets, below, above)]


class Matching:
    """For one column in d data sets. The (d, n) `weights` are 0 in its gaps, and its `own` regressors go unused.

    Only the regressors of `incomplete` columns differ from one sweep to the next.
    """

    def __init__(self, cells: Floats, weights: Floats, own: Bools, incomplete: Bools, shuffle: Floats) -> None:
        self._changing = np.flatnonzero(incomplete & ~own)
        self._sums: tuple[Floats, Floats] | None = None
        self.weights, self.own, self.gaps = weights, own, np.flatnonzero(np.isnan(cells))
        self.target = np.nan_to_num((cells - np.nanmean(cells)) / (np.nanstd(cells) or 1))
        self.jitter = np.where(weights > 0, _JITTER * shuffle, np.inf)
        self.donors = np.minimum(np.count_nonzero(weights, axis=1), _DONORS)[:, None]
        self.seen = _Seen.of(cells, self.target, weights > 0)
        self.draws = 1 + len(own) + len(self.gaps)

    def impute(self, Z: Floats, chance: Floats) -> Floats:
        """(d, gaps) from one of the five donors whose fitted values are nearest to a draw of the row's own."""
        both = np.stack(self._regression(Z, chance[:, : -len(self.gaps)]), axis=1) @ Z
        keys, wanted = both[:, 0] + self.jitter, both[:, 1].take(self.gaps, axis=1)
        order = keys.argsort(1)
        rising = _at(keys, order)
        # The five nearest lie side by side, and move up by one at each of these points.
        turns = (rising[:, :-_DONORS] + rising[:, _DONORS:]) / 2
        by_size, first = (
            wanted.argsort(1) + wanted.shape[1] * np.arange(len(Z))[:, None],
            np.empty(wanted.shape, np.intp),
        )
        first.ravel()[by_size] = list(map(np.ndarray.searchsorted, turns, wanted.take(by_size)))
        ranks = first + (chance[:, -len(self.gaps) :] * self.donors).astype(np.intp)
        residuals = self.target[_at(order, ranks)] - _at(rising, ranks)
        return self.seen.nearest(wanted + residuals)

    def _products(self, Z: Floats) -> tuple[Floats, Floats]:
        """The weighted sums of the regressors times each other, and times the target."""
        rows = slice(None) if self._sums is None else self._changing
        self._sums = gram, cross = self._sums or (np.empty((*Z.shape[:2], Z.shape[1])), np.empty(Z.shape[:2]))
        weighted = Z[:, rows] * self.weights[:, None]
        sums = Z @ weighted.swapaxes(1, 2)
        gram[:, :, rows], gram[:, rows], cross[:, rows] = sums, sums.swapaxes(1, 2), weighted @ self.target
        return gram, cross

    def _regression(self, Z: Floats, chance: Floats) -> tuple[Floats, Floats]:
        """(d, q) least-squares coefficients, and a draw from their posterior."""
        gram, cross = self._products(Z)
        size = gram[:, :1, 0] + TINY
        means, level = gram[:, 0] / size, cross[:, :1] / size
        centred, cross = gram - means[:, :, None] * gram[:, None, 0], cross - level * gram[:, 0]
        used = (diagonal(centred) > CONSTANT * diagonal(gram)) & ~self.own
        centred *= used[:, :, None] & used[:, None]
        diagonal(centred)[:] = np.where(used, diagonal(centred) * (1 + _RIDGE), 1)
        normal = special.ndtri(chance[:, 1:])
        both = np.stack([cross, times(np.linalg.cholesky(centred), normal)], axis=2)
        fitted, noise = np.moveaxis(np.linalg.solve(centred, both) * used[:, :, None], 2, 0)
        left = self.weights @ self.target**2 - size[:, 0] * level[:, 0] ** 2 - np.vecdot(fitted, cross)
        df = np.maximum(size[:, 0] - 1 - used.sum(1), 1)
        noise[:, 0] = normal[:, 0] / np.sqrt(size[:, 0]) - np.vecdot(noise, means)
        return fitted, fitted + noise * np.sqrt(left.clip(0) / special.chdtri(df, chance[:, 0]))[:, None]
