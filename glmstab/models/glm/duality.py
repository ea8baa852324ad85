"""Lower bounds on the deviance of models that have not been fitted.

A convex loss lies above each of its tangents. If the rows' tangents have slopes that solve a model's score equations,
their sum does not depend on the coefficients, and so bounds the deviance: this is weak duality (Boyd and Vandenberghe,
Convex Optimization, chapter 5). The slopes of one linearised Newton step solve them, and come close to the truth.
docs/development/numerics.md has the derivation.
"""

from typing import Any

import numpy as np

from glmstab.arrays import Bools, Floats, rows_of
from glmstab.fit import Solutions
from glmstab.fit.likelihood import Onwards
from glmstab.fit.matrix import Tile
from glmstab.models.glm.losses import Expansion

# What is left of the score equations is charged as if each scaled coefficient could move this far.
_FARTHEST_MOVE = 1e4
_NO_ROOM = 1e-7  # a slope this near the end of its range is a separated row's
_MOST_OF_THE_ROOM = 0.97  # the conjugate is steep at the end, so a change stops short of it


def dual_floor(glm: Any, parents: Solutions, free: Bools, optional: Onwards) -> Floats:
    """A bound for the models that estimate the (m, k) `free` columns of `parents`.

    The parents' own step must solve the linearised score equations. `optional` is a further change that leaves them
    solved, and as much of it is taken as keeps the slopes in their range.
    """
    floor, unsolved = glm.saturated[parents.replicate], np.zeros(parents.beta.shape)
    for tile in glm.tiles(parents.replicate, parents.columns, whole_rows=True):
        weights, y, rows = tile.of(glm.weights), tile.of(glm.y), _expansion(glm, tile, parents.beta)
        change = tile.linear(parents.step)
        change *= rows.curvature
        if optional is not None:
            if isinstance(optional, tuple):
                further = _slopes(glm, optional[1][tile.models]) - _slopes(glm, optional[0][tile.models])
            else:
                further = tile.linear(optional)
                further *= rows.curvature
            further *= _share(further * (weights > 0), rows)[:, None]
            change += further
        slope, conjugate = glm.loss.tangents(y, rows, change)
        floor[tile.models] -= 2 * np.vecdot(weights, conjugate)
        slope *= weights
        unsolved[tile.models] += tile.cross(slope)
        if glm.offset is not None:
            floor[tile.models] += 2 * np.vecdot(slope, tile.of(glm.offset))
    farthest = free * (_FARTHEST_MOVE + 10 * np.abs(parents.beta))
    floor -= 2 * np.vecdot(np.abs(unsolved), farthest) + 100 * glm.rounding[parents.replicate]
    return np.where(np.isnan(floor), -np.inf, floor)


def _slopes(glm: Any, models: Solutions) -> Floats:
    """(m, n) those of the models' last Newton steps."""
    slopes = np.empty((len(models), glm.matrix.n))
    for tile in glm.tiles(models.replicate, models.columns, whole_rows=True):
        rows = _expansion(glm, tile, models.beta)
        slopes[tile.models] = glm.loss.tangents(tile.of(glm.y), rows, tile.linear(models.step) * rows.curvature)[0]
    return slopes


def _expansion(glm: Any, tile: Tile, beta: Floats) -> Expansion:
    """Moves from one parent come together, and share their rows."""
    own, eta, y = beta[tile.models], glm.linear(tile, beta), tile.of(glm.y)
    same = (own[1:] == own[:-1]).all(1) & (tile.columns[1:] == tile.columns[:-1]).all(1)
    new = np.append(True, ~same | (tile.replicate[1:] != tile.replicate[:-1]))
    if 2 * new.sum() > len(new):  # too few repeat to be worth the copies
        return glm.loss.expansion(y, tile.of(glm.weights), eta)
    rows, which = glm.loss.expansion(rows_of(y, new), tile.of(glm.weights)[new], eta[new]), new.cumsum() - 1
    return Expansion(*(None if part is None else part[which] for part in rows))  # type: ignore[arg-type]


def _share(change: Floats, rows: Expansion) -> Floats:
    """(m,) how much of a change the slopes can take. Separated rows, with no room left, do not hold it back."""
    needed = -(change / (rows.fall + _NO_ROOM)).min(1)
    if rows.rise is not None:
        needed = np.maximum(needed, (change / (rows.rise + _NO_ROOM)).max(1))
    return 1 / np.maximum(1, needed / _MOST_OF_THE_ROOM)
