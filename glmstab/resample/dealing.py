"""Dealing units into hands without replacement, stratum by stratum."""

import numpy as np

from glmstab.arrays import Ints
from glmstab.errors import GlmstabError

_MAX_DEALT = 10**9 - 1  # NumPy's limit on a hypergeometric draw


def even_hands(sizes: Ints, count: int) -> Ints:
    """(count, S) sizes of hands that use every unit and differ by at most one, overall and in each stratum."""
    ends = np.cumsum(sizes)
    ahead = count - 1 - np.arange(count)[:, None]
    return (ends + ahead) // count - (ends - sizes + ahead) // count


def deal(random: np.random.Generator, stock: Ints, strata: Ints, hands: Ints) -> Ints:
    """(k, lots) how many units of each lot go to each hand, given the hands' (k, S) sizes."""
    if stock.sum() > _MAX_DEALT:
        raise GlmstabError(
            f"Folds and subsamples are drawn from at most {_MAX_DEALT:,} units, and `freq` gives {stock.sum():,}.",
            fix="Use the bootstrap, with a criterion that needs no folds.",
        )
    dealt = np.zeros((len(hands), len(stock)), np.int64)
    for stratum, sizes in enumerate(hands.T):
        lots = np.flatnonzero(strata == stratum)
        left = stock[lots].astype(np.int64)
        for hand, size in enumerate(sizes):
            dealt[hand, lots] = random.multivariate_hypergeometric(left, size)
            left -= dealt[hand, lots]
    return dealt
