"""Partitioning units into parts without replacement, stratum by stratum."""

import numpy as np

from glmstab.arrays import Ints
from glmstab.errors import GlmstabError

_MAX_UNITS = 10**9 - 1  # NumPy's limit on a hypergeometric draw


def even_parts(sizes: Ints, count: int) -> Ints:
    """(count, S) sizes of parts that use every unit and differ by at most one, overall and in each stratum."""
    ends = np.cumsum(sizes)
    ahead = count - 1 - np.arange(count)[:, None]
    return (ends + ahead) // count - (ends - sizes + ahead) // count


def partition(random: np.random.Generator, stock: Ints, strata: Ints, parts: Ints) -> Ints:
    """(k, cells) how many units of each cell go to each part, given the parts' (k, S) sizes."""
    if stock.sum() > _MAX_UNITS:
        raise GlmstabError(
            f"Folds and subsamples are drawn from at most {_MAX_UNITS:,} units, and `freq` gives {stock.sum():,}.",
            fix="Use the bootstrap, with a criterion that needs no folds.",
        )
    assigned = np.zeros((len(parts), len(stock)), np.int64)
    for stratum, sizes in enumerate(parts.T):
        cells = np.flatnonzero(strata == stratum)
        left = stock[cells].astype(np.int64)
        for part, size in enumerate(sizes):
            assigned[part, cells] = random.multivariate_hypergeometric(left, size)
            left -= assigned[part, cells]
    return assigned
