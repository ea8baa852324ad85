"""Lower bounds on the deviance of models that have not been fitted.

For a logistic or Poisson loss, any means that solve a model's score equations bound its deviance from below, whether or
not the model can produce them: this is weak duality (Boyd and Vandenberghe, Convex Optimization, chapter 5). The means
of one linearised Newton step solve them, and come close to the truth.
"""

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.fit import losses
from glmstab.fit.linalg import times
from glmstab.fit.problem import Problem
from glmstab.fit.solutions import Solutions

# What is left of the score equations is charged as if each scaled coefficient could move this far.
_FARTHEST_MOVE = 1e4


def deviance_floor(problem: Problem, parents: Solutions, free: Bools, optional: Floats | None) -> Floats:
    """A bound for the models that estimate the (m, k) `free` columns of `parents`.

    The parents' own step must solve the linearised score equations. `optional` is a further step that leaves them
    solved, and as much of it is taken as keeps the means in their range.
    """
    family, count = problem.family, len(parents)
    share = np.ones(count)
    if optional is not None and not problem.matrix.in_one_tile:
        for tile in problem.tiles(parents.replicate, parents.columns):
            mu, variance = losses.mean_and_variance(family, problem.linear(tile, parents.beta))
            allowed = _share(problem, tile.of(problem.weights), mu, variance * tile.linear(optional))
            share[tile.models] = np.minimum(share[tile.models], allowed)

    floor, unsolved = problem.saturated[parents.replicate], np.zeros(parents.beta.shape)
    for tile in problem.tiles(parents.replicate, parents.columns):
        weights = tile.of(problem.weights)
        mu, variance = losses.mean_and_variance(family, problem.linear(tile, parents.beta))
        if optional is not None:
            change = variance * tile.linear(optional)
            change *= (_share(problem, weights, mu, change) if problem.matrix.in_one_tile else share[tile.models])[
                :, None
            ]
            mu += change
        variance *= tile.linear(parents.step)
        mu += variance
        mu = losses.inside(family, mu)
        floor[tile.models] -= 2 * np.vecdot(weights, losses.negentropy(family, mu))
        mu -= tile.of(problem.y)
        mu *= weights
        unsolved[tile.models] += tile.cross(mu)
        if problem.offset is not None:
            floor[tile.models] += 2 * np.vecdot(mu, tile.of(problem.offset))
    farthest = free * (_FARTHEST_MOVE + 10 * np.abs(parents.beta))
    floor -= 2 * np.vecdot(np.abs(unsolved), farthest) + 100 * problem.rounding[parents.replicate]
    return np.where(np.isnan(floor), -np.inf, floor)


def quick_floor(problem: Problem, parents: Solutions, direction: Floats, statistic: Floats, drops: bool) -> Floats:
    """A looser bound with no pass over the rows, from a move's Wald or score statistic and its change in beta.

    It takes the same means, and charges every row as if its linear predictor moved as far as any can.
    """
    own = np.sqrt(parents.gain)
    if drops:
        length, far = np.sqrt(statistic), _longest_move(problem, parents, direction)
        share = -np.expm1(-far) / far
        reward, length = 2 * share * length * (length - own), own + share * length
        far = share * far + np.vecdot(np.abs(parents.step), problem.matrix.reach[parents.columns])
    else:
        reward, length = 0 * own, np.sqrt(parents.gain + statistic)
        far = _longest_move(problem, parents, parents.step + direction)
    far = np.maximum(far, 1e-3)
    charge = 2 * length**2 * ((1 - far) * np.log1p(-far) + far) / far**2
    return np.where(far < 1, parents.deviance + reward - charge * (1 + 1e-4), -np.inf)


def _longest_move(problem: Problem, models: Solutions, change: Floats) -> Floats:
    """(m,) a bound on how far a change in beta moves any row's linear predictor."""
    matrix = problem.matrix
    by_reach = np.vecdot(np.abs(change), matrix.reach[models.columns])
    if matrix.p > 4 * change.shape[1] + 20:
        return by_reach + 1e-300
    # A row's share of the sum of squared moves is at most its leverage.
    grams, leverage, _ = matrix.row_geometry
    wide, source = matrix.scatter(models.columns, change), 0 if matrix.shared else problem.sources(models.replicate)
    squares = np.vecdot(wide, wide @ grams[0] if matrix.shared else times(grams[source], wide))
    return np.fmin(by_reach, np.sqrt(1.02 * leverage[source] * squares)) + 1e-300


def _share(problem: Problem, weights: Floats, mu: Floats, change: Floats) -> Floats:
    """(m,) how much of a change the means can take. Separated rows, with no room left, do not hold it back."""
    change = change * (weights > 0)
    strain = -(change / (mu + 1e-7)).min(1)
    if problem.family.distribution == "binomial":
        strain = np.maximum(strain, (change / (1 + 1e-7 - mu)).max(1))
    return 1 / np.maximum(1, strain / 0.97)
