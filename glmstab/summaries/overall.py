"""Figures for the selection as a whole: Nogueira's index, and the bound on false selections."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from glmstab.arrays import SHARE_ROUNDING, Bools
from glmstab.summaries import arguments
from glmstab.summaries.labels import model_label
from glmstab.summaries.tally import Tally


def stability_index(tally: Tally, free: Bools) -> tuple[float, float]:
    """Nogueira, Sechidis and Brown's (2018) index over the `free` terms, and its error by the delta method."""
    tally = tally.with_models() if tally.failed.any() else tally
    frequency, count = tally.inclusion.frequency * free, int(tally.counted.sum())
    size, terms = frequency.sum(), free.sum()
    if count < 2 or not SHARE_ROUNDING < size < terms - SHARE_ROUNDING:
        return np.nan, np.nan
    chance = size * (1 - size / terms)
    ratio = (frequency * (1 - frequency)).sum() / chance
    gradient = free * (2 * frequency - 1 + ratio * (1 - 2 * size / terms)) / chance
    contributions = (tally.selected @ gradient - frequency @ gradient) / tally.weights.sum()
    if tally.group == 1:
        error = tally.error((tally.weights * tally.probability) @ contributions**2, count)
    else:
        error = tally.error(
            ((tally.by_split @ contributions) ** 2).sum(), len(np.unique(tally.splits[tally.counted > 0]))
        )
    return float(1 - ratio * (1 if tally.exact else count / (count - 1))), float(error)


def stability_table(tally: Tally, free: Bools) -> pd.DataFrame:
    value, mc_se = stability_index(tally, free)
    columns = {"value": [value], "mc_se": [mc_se], "terms": [free.sum()], "n": [tally.counted[~tally.failed].sum()]}
    return pd.DataFrame(columns, pd.Index(["nogueira"], name="index"))


def false_selections_table(tally: Tally, free: Bools, cutoffs: float | Iterable[float]) -> pd.DataFrame:
    """Meinshausen and Buehlmann's (2010) bound, q^2 / (p (2 t - 1)), where q is the mean number of `free` terms in."""
    levels = np.array([arguments.number("cutoff", cutoff, 0.5, 1) for cutoff in arguments.several("cutoff", cutoffs)])
    frequency = tally.inclusion.frequency
    size = frequency[free].sum()
    stable = free & (frequency >= levels[:, None] - SHARE_ROUNDING)
    columns = {
        "bound": size**2 / (max(free.sum(), 1) * (2 * levels - 1)),
        "q": size,
        "p": free.sum(),
        "size": stable.sum(axis=1),
        "terms": [model_label(tally.terms.labels, np.flatnonzero(terms)) for terms in stable],
    }
    return pd.DataFrame(columns, pd.Index(levels, name="cutoff"))
