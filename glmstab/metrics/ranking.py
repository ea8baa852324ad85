"""One sort of each replicate's predictions, from which concordance and mean differences follow."""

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

    def _sorted(self, values: Floats) -> Floats:
        return values.take(self._order if values.ndim == 1 else self._flat_order)

    @property
    def ranks(self) -> Ints:
        """(b, n) how many rows rank below each."""
        count, n = self._order.shape
        ranks = np.empty(count * n, np.intp)
        ranks[self._flat_order] = np.arange(n) if self._ties is None else self._ties[0] % (n + 1)
        return ranks.reshape(count, n)

    def balance(self, weights: Floats) -> Floats:
        """(b, n) for each row, the weight of the rows that rank below it less that of the rows above; ties add none."""
        count, n = self._order.shape
        running = np.zeros((count, n + 1))
        np.cumsum(self._sorted(weights), axis=1, out=running[:, 1:])
        below, up_to = (running[:, :-1], running[:, 1:]) if self._ties is None else map(running.take, self._ties)
        ranked = below + up_to
        ranked -= running[:, -1:]
        balance = np.empty(count * n)
        balance[self._flat_order] = ranked
        return balance.reshape(count, n)
