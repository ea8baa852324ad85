"""Chained equations (van Buuren and Groothuis-Oudshoorn, 2011), for many data sets at once."""

from collections.abc import Sequence

import numpy as np

from glmstab.arrays import Floats
from glmstab.design.imputation.columns import Column, bounds_of
from glmstab.design.imputation.matching import Matching
from glmstab.design.imputation.multinomial import Multinomial


def chained(
    columns: Sequence[Column],
    cells: Floats,
    known: Floats,
    counts: Floats,
    sweeps: int,
    random: list[np.random.Generator],
) -> dict[int, Floats]:
    """For each incomplete column's place, its gaps' (d, gaps) values in d data sets, each with its own generator.

    `cells` is (columns, n) with NaN in the gaps. The (d, k, n) `known` regressors are the outcome's and the offsets'.
    """
    bounds, (count, n) = 1 + bounds_of(columns), counts.shape
    gaps = {place: np.flatnonzero(np.isnan(own)) for place, own in enumerate(cells) if np.isnan(own).any()}
    Z = np.empty((count, bounds[-1] + known.shape[1], n))
    Z[:, 0], Z[:, bounds[-1] :] = 1, known
    Z[:, 1 : bounds[-1]] = np.concatenate([each.regressors(own) for each, own in zip(columns, cells, strict=True)])
    values: dict[int, Floats] = {}
    models: dict[int, Matching | Multinomial] = {}

    def put(place: int, found: Floats) -> None:
        values[place], Z[:, bounds[place] : bounds[place + 1], gaps[place]] = found, columns[place].regressors(found)

    def uniforms(size: int) -> Floats:
        return np.array([each.random(size) for each in random])

    shuffle, incomplete = uniforms(n), np.zeros(Z.shape[1], bool)
    for place in gaps:
        incomplete[bounds[place] : bounds[place + 1]] = True
    for place, rows in gaps.items():
        column, seen, own = columns[place], counts * ~np.isnan(cells[place]), np.zeros(Z.shape[1], bool)
        own[bounds[place] : bounds[place + 1]] = True
        unordered = column.categorical and not column.ordered and column.width > 1
        models[place] = (
            Multinomial(cells[place], seen, own)
            if unordered
            else Matching(cells[place], seen, own, incomplete, shuffle)
        )
        # A chain starts from values drawn at random.
        ranks = (uniforms(len(rows)) * (seen > 0).sum(1, keepdims=True)).astype(np.intp)
        put(place, cells[place][np.take_along_axis(np.where(seen > 0, shuffle, np.inf).argsort(1), ranks, axis=1)])
    ends = np.cumsum([model.draws for model in models.values()])
    for _ in range(sweeps):
        for (place, model), chance in zip(models.items(), np.split(uniforms(ends[-1]), ends[:-1], axis=1), strict=True):
            put(place, model.impute(Z, chance))
    return values
