"""Rows that are equal in all that a model sees, merged into one row with a frequency."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Ints, in_parts
from glmstab.design.design import Design

_FEWEST_ROWS = 1000  # below this a replicate's cost hardly depends on its rows


def merge_patterns(design: Design, by_cluster: bool) -> tuple[Design, Ints] | None:
    """A design with one row per pattern, and (n,) each row's pattern; None unless that halves the rows.

    It is only for fitting and scoring. What is learned in a resample may depend on more than a pattern holds.
    """
    recipe, clusters = design.recipe, design.clusters if by_cluster else None
    if design.n < _FEWEST_ROWS or design.learns or recipe.response.learned or recipe.offset_learned:
        return None
    responses = [design.y[name] for name in design.y.dtype.names] if design.y.dtype.names else [design.y]
    # Equal rows have equal sums. The converse is all but certain, and is checked.
    random, presence = np.random.default_rng(0), design.presence
    levels = None if presence is None else random.random(presence.members.shape[0]) @ presence.members
    parts: list[Any] = [*responses, design.offset, design.weights, design.trials, clusters, levels]
    others = [part for part in parts if part is not None]
    sums = design.X @ random.random(design.X.shape[1])
    for part in others:
        sums += random.random() * np.nan_to_num(part, neginf=-1)
    pattern, distinct = pd.factorize(sums, use_na_sentinel=False)
    if 2 * len(distinct) > design.n:
        return None
    first = np.zeros(len(distinct), np.intp)
    first[pattern[::-1]] = np.arange(design.n)[::-1]
    X, like = design.X[first], first[pattern]
    same = all(np.array_equal(part[like], part, equal_nan=True) for part in others)
    if not same or any((X[pattern[at]] != design.X[at]).sum() for at in in_parts(design.n, 30 * X.shape[1])):
        return None
    population = np.bincount(pattern, design.population).astype(float)
    return replace(
        design.of_rows(first), population=population, clusters=None if clusters is None else clusters[first]
    ), pattern
