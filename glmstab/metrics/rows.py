"""Arithmetic on the rows of a batch, where an array is (b, n), or (n,) if all replicates share it."""

from typing import Any

import numpy as np
from scipy import special

from glmstab.arrays import Floats, Ints
from glmstab.families import Family
from glmstab.families.links import EDGE, LARGEST_EXPONENT

Derivatives = tuple[Floats, Floats]  # of each row's log-likelihood by its linear predictor: gradient and curvature


def rows_of(values: Any, which: Ints | slice) -> Any:
    """Some replicates of an array that may be shared by all of them, or absent."""
    return values if values is None or np.ndim(values) < 2 else values[which]


def weighted_sum(weights: Floats, values: Floats) -> Floats:
    """Sums over rows, to which a row of weight 0 adds nothing even if its value is not finite."""
    sums = np.vecdot(weights, values)
    return sums if np.isfinite(sums).all() else np.vecdot(weights, np.where(weights > 0, values, 0))


def log_losses(family: Family, y: Floats, linear: Floats) -> Floats:
    """Minus the log-likelihood of one trial."""
    if family.link.name == "logit":
        # log(1 + exp(linear)) - y * linear, in place and without overflow
        losses, part = np.abs(linear), np.maximum(linear, 0)
        np.log1p(np.exp(np.negative(losses, out=losses), out=losses), out=losses)
        part -= y * linear
        losses += part
        return losses
    mean = np.clip(family.link.mean(linear), EDGE, 1 - EDGE)
    return -y * np.log(mean) - (1 - y) * np.log1p(-mean)


def entropy(share: Floats) -> Floats:
    """The log loss of predicting a share by itself."""
    return special.entr(share) + special.entr(1 - share)


def canonical_derivatives(family: Family, y: Floats, linear: Floats) -> Derivatives:
    """At weight 1, under a canonical link. `linear` is overwritten."""
    if family.least_squares:
        return np.subtract(y, linear, out=linear), np.ones_like(linear)
    if not linear.max() < LARGEST_EXPONENT:
        np.minimum(linear, LARGEST_EXPONENT, out=linear)
    rate = np.exp(linear, out=linear)
    if family.link.name == "log":
        return y - rate, rate
    # From the odds, both tails keep their precision, which y - p would lose where p is near 1.
    gradient, miss = rate * (y - 1), rate + 1
    np.divide(1, miss, out=miss)
    gradient += y
    gradient *= miss
    rate *= miss
    rate *= miss
    return gradient, rate
