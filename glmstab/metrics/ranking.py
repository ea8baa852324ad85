"""Concordance and mean differences from one sort of each replicate's predictions."""

import numpy as np

from glmstab.arrays import Floats, Ints


def _rough_order(values: Floats) -> Ints:
    """`argsort` but for the last few digits: a sort, several times faster, of values that carry their places there."""
    mask = (1 << values.shape[1].bit_length()) - 1
    keys = values.view(np.int64) & ~mask
    keys |= np.arange(values.shape[1])
    keys.view(float).sort()
    keys &= mask
    return keys


class Ranking:
    """The order of each row of (b, n) `values`. Neighbours within (b,) `resolution` are tied."""

    def __init__(self, values: Floats, resolution: Floats) -> None:
        count, n = values.shape
        for order_of in (_rough_order, np.argsort):
            self._order = order_of(values)
            self._flat_order = self._order + np.arange(0, count * n, n)[:, None]
            ascending = values.take(self._flat_order, mode="clip")
            gaps = ascending[:, 1:] - ascending[:, :-1]
            least = gaps.min(axis=1, initial=np.inf)
            if (least >= -resolution / 2).all():
                break
        self._ties: tuple[Ints, Ints] | None = None
        if (least <= resolution).any():
            opens = np.ones((count, n), bool)
            opens[:, 1:] = gaps > resolution[:, None]
            first = np.flatnonzero(opens)
            sizes = np.diff(first, append=count * n)
            # Places in a (b, n + 1) array of running totals: before each value's run of ties, and after it.
            before = np.repeat(first + first // n, sizes).reshape(count, n)
            self._ties = before, before + np.repeat(sizes, sizes).reshape(count, n)

    def sort(self, values: Floats) -> Floats:
        return values.take(self._order if values.ndim == 1 else self._flat_order)

    def concordance(self, events: Floats, others: Floats) -> Floats:
        """The chance that an event ranks above a non-event, a tie counting half, given each row's weight as either."""
        events, others = self.sort(events), self.sort(others)
        running = np.zeros((len(others), others.shape[1] + 1))
        np.cumsum(others, axis=1, out=running[:, 1:])
        below, up_to = (running[:, :-1], running[:, 1:]) if self._ties is None else map(running.take, self._ties)
        return (np.vecdot(events, below) + np.vecdot(events, up_to)) / (2 * events.sum(axis=1) * running[:, -1])

    def gini_mean_difference(self, values: Floats, weights: Floats) -> Floats:
        """The mean absolute difference between two units, for `values` that rise or fall with the ranking."""
        values, weights = self.sort(values), self.sort(weights)
        running = np.cumsum(weights, axis=1)
        total = running[:, -1]
        below_minus_above = 2 * running - weights - total[:, None]
        return 2 * np.abs(np.vecdot(weights * below_minus_above, values - values[:, :1])) / total**2
