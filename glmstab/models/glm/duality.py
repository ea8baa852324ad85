"""Lower bounds on the deviance of models that have not been fitted.

For a logistic or Poisson loss, any means that solve a model's score equations bound its deviance from below, whether or
not the model can produce them: this is weak duality (Boyd and Vandenberghe, Convex Optimization, chapter 5). The means
of one linearised Newton step solve them, and come close to the truth. docs/numerics.md has the derivation.
"""

from typing import Any

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.fit import Solutions

# What is left of the score equations is charged as if each scaled coefficient could move this far.
_FARTHEST_MOVE = 1e4
_NO_ROOM = 1e-7  # a mean this near the edge of its range is a separated row's
_MOST_OF_THE_ROOM = 0.97  # the conjugate is steep at the edge, so a change stops short of it


def dual_floor(glm: Any, parents: Solutions, free: Bools, optional: Floats | None) -> Floats:
    """A bound for the models that estimate the (m, k) `free` columns of `parents`.

    The parents' own step must solve the linearised score equations. `optional` is a further step that leaves them
    solved, and as much of it is taken as keeps the means in their range.
    """
    loss, count = glm.loss, len(parents)
    share = np.ones(count)
    if optional is not None and not glm.matrix.in_one_tile:
        for tile in glm.tiles(parents.replicate, parents.columns):
            mu, variance = loss.mean_and_variance(glm.linear(tile, parents.beta))
            allowed = _share(glm, tile.of(glm.weights), mu, variance * tile.linear(optional))
            share[tile.models] = np.minimum(share[tile.models], allowed)

    floor, unsolved = glm.saturated[parents.replicate], np.zeros(parents.beta.shape)
    for tile in glm.tiles(parents.replicate, parents.columns):
        weights = tile.of(glm.weights)
        mu, variance = loss.mean_and_variance(glm.linear(tile, parents.beta))
        if optional is not None:
            change = variance * tile.linear(optional)
            change *= (_share(glm, weights, mu, change) if glm.matrix.in_one_tile else share[tile.models])[:, None]
            mu += change
        variance *= tile.linear(parents.step)
        mu += variance
        mu = loss.inside(mu)
        floor[tile.models] -= 2 * np.vecdot(weights, loss.conjugate(mu))
        mu -= tile.of(glm.y)
        mu *= weights
        unsolved[tile.models] += tile.cross(mu)
        if glm.offset is not None:
            floor[tile.models] += 2 * np.vecdot(mu, tile.of(glm.offset))
    farthest = free * (_FARTHEST_MOVE + 10 * np.abs(parents.beta))
    floor -= 2 * np.vecdot(np.abs(unsolved), farthest) + 100 * glm.rounding[parents.replicate]
    return np.where(np.isnan(floor), -np.inf, floor)


def _share(glm: Any, weights: Floats, mu: Floats, change: Floats) -> Floats:
    """(m,) how much of a change the means can take. Separated rows, with no room left, do not hold it back."""
    change = change * (weights > 0)
    needed = -(change / (mu + _NO_ROOM)).min(1)
    if glm.family.highest == 1:
        needed = np.maximum(needed, (change / (1 + _NO_ROOM - mu)).max(1))
    return 1 / np.maximum(1, needed / _MOST_OF_THE_ROOM)
