"""Chained equations (van Buuren and Groothuis-Oudshoorn, 2011) by predictive mean matching, for many data sets at once.

A number, a binary column and the ranks of an ordered one are each matched on one regression. An unordered factor is
matched level by level: the first against the rest, then the second against those after it, and so on.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from glmstab.arrays import TINY, Bools, Floats, Ints
from glmstab.design.imputation.columns import Column, bounds_of
from glmstab.fit.linalg import diagonal, times

_DONORS = 5
_RIDGE = 1e-5  # of each regressor's variance, as in mice
_CONSTANT = 1e-10  # a sum of squares about the mean, beside that about 0
_JITTER = 1e-9  # of the target's spread, so that equal predictions come in a random order


@dataclass(frozen=True, eq=False)
class _Step:
    """One regression. Its `target` is known for the `donors`."""

    place: int  # of the column
    donors: Ints
    target: Floats  # (n,) standardised; 0 for other rows
    level: int | None  # that it decides on, if the column is unordered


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
    steps = [step for place in gaps for step in _steps(place, columns[place], cells[place])]
    Z = np.empty((count, bounds[-1] + known.shape[1], n))
    Z[:, 0], Z[:, bounds[-1] :] = 1, known
    Z[:, 1 : bounds[-1]] = np.concatenate([each.regressors(own) for each, own in zip(columns, cells, strict=True)])
    values: dict[int, Floats] = {}

    def put(place: int, found: Floats) -> None:
        values[place], Z[:, bounds[place] : bounds[place + 1], gaps[place]] = found, columns[place].regressors(found)

    def uniforms(size: int) -> Floats:
        return np.array([each.random(size) for each in random])

    jitter = _JITTER * uniforms(n)
    for place, rows in gaps.items():  # a chain starts from values drawn at random
        drawn = np.where((counts > 0) & ~np.isnan(cells[place]), jitter, np.inf)
        ranks = (uniforms(len(rows)) * (drawn < np.inf).sum(1, keepdims=True)).astype(np.intp)
        put(place, cells[place][np.take_along_axis(drawn.argsort(1), ranks, axis=1)])
    ends = np.cumsum([1 + Z.shape[1] + len(gaps[step.place]) for step in steps])
    for _ in range(sweeps):
        for step, chance in zip(steps, np.split(uniforms(ends[-1]), ends[:-1], axis=1), strict=True):
            own = np.zeros(Z.shape[1], bool)
            own[bounds[step.place] : bounds[step.place + 1]] = True
            found = cells[step.place][_matched(Z, counts, step, own, gaps[step.place], chance, jitter)]
            # A row keeps the level that an earlier step gave it. Until then it holds a later level, for the next step.
            put(
                step.place,
                np.where(values[step.place] < step.level, values[step.place], found) if step.level else found,
            )
    return values


def _steps(place: int, column: Column, cells: Floats) -> list[_Step]:
    unordered = column.categorical and not column.ordered and column.width > 1
    steps = []
    for level in range(column.width) if unordered else [None]:
        donors = np.flatnonzero(cells >= (-np.inf if level is None else level))
        known, target = cells[donors] if level is None else 1.0 * (cells[donors] == level), np.zeros(len(cells))
        target[donors] = (known - known.mean()) / (known.std() or 1)
        steps.append(_Step(place, donors, target, level))
    return steps


def _matched(Z: Floats, counts: Floats, step: _Step, own: Bools, gaps: Ints, chance: Floats, jitter: Floats) -> Ints:
    """(d, gaps) a donor for each: one of the five whose fitted values are nearest to a draw of the row's own."""
    weights, q = np.zeros_like(counts), len(own)
    weights[:, step.donors] = counts[:, step.donors]
    fitted, drawn = _regression(Z, weights, step.target, own, chance[:, : q + 1])
    keys = np.where(weights > 0, (fitted[:, None] @ Z)[:, 0] + jitter, np.inf)
    wanted, order = (drawn[:, None] @ Z[:, :, gaps])[:, 0], keys.argsort(1)
    rising = np.take_along_axis(keys, order, axis=1)
    # The five nearest lie side by side, and move up by one at each of these points.
    turns = (rising[:, :-_DONORS] + rising[:, _DONORS:]) / 2
    first = np.array([points.searchsorted(each) for points, each in zip(turns, wanted, strict=True)])
    donors = np.minimum(np.count_nonzero(weights, axis=1), _DONORS)[:, None]
    return np.take_along_axis(order, first + (chance[:, q + 1 :] * donors).astype(np.intp), axis=1)


def _regression(Z: Floats, weights: Floats, target: Floats, own: Bools, chance: Floats) -> tuple[Floats, Floats]:
    """(d, q) least-squares coefficients on all but its `own` regressors, and a draw from their posterior."""
    weighted = Z * weights[:, None]
    gram, cross = weighted @ Z.swapaxes(1, 2), weighted @ target
    size = gram[:, :1, 0] + TINY
    means, level = gram[:, 0] / size, cross[:, :1] / size
    centred, cross = gram - means[:, :, None] * gram[:, None, 0], cross - level * gram[:, 0]
    used = (diagonal(centred) > _CONSTANT * diagonal(gram)) & ~own
    centred *= used[:, :, None] & used[:, None]
    diagonal(centred)[:] = np.where(used, diagonal(centred) * (1 + _RIDGE), 1)
    normal = special.ndtri(chance[:, 1:])
    both = np.stack([cross, times(np.linalg.cholesky(centred), normal)], axis=2)
    fitted, noise = np.moveaxis(np.linalg.solve(centred, both) * used[:, :, None], 2, 0)
    left = weights @ target**2 - size[:, 0] * level[:, 0] ** 2 - np.vecdot(fitted, cross)
    df = np.maximum(size[:, 0] - 1 - used.sum(1), 1)
    noise[:, 0] = normal[:, 0] / np.sqrt(size[:, 0]) - np.vecdot(noise, means)
    return fitted, fitted + noise * np.sqrt(left.clip(0) / special.chdtri(df, chance[:, 0]))[:, None]
