"""Lower bounds on the deviance of models that have not been fitted.

For a logistic or Poisson loss, any means that solve a model's score equations bound its deviance from below, whether or
not the model can produce them: this is weak duality (Boyd and Vandenberghe, Convex Optimization, chapter 5). The means
of one linearised Newton step solve them, and come close to the truth.
"""

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.fit import losses
from glmstab.fit.models import Models
from glmstab.fit.problem import Problem

# What is left of the score equations is charged as if each scaled coefficient could move this far.
_FARTHEST_MOVE = 1e4


def deviance_floor(problem: Problem, parents: Models, free: Bools, optional: Floats | None) -> Floats:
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


def largest_errors(problem: Problem, models: Models) -> Floats:
    """(m,) a bound on the standard error of any row's linear predictor, found without a pass over the rows.

    x' C x is at most the row's leverage times the largest eigenvalue of C X'X, which the mean and the spread of
    its eigenvalues bound.
    """
    grams, leverage, _ = problem.matrix.spread_of_rows
    source = problem.sources(models.replicate) * (not problem.matrix.shared)
    rows = (source[:, None] * grams.shape[1] + models.columns) * grams.shape[1]
    product = models.covariance @ grams.take(rows[:, :, None] + models.columns[:, None, :])
    rank = np.maximum(models.rank(problem.matrix), 1)
    mean = np.einsum("mii->m", product) / rank
    variance = np.maximum(np.einsum("mij,mji->m", product, product) / rank - mean**2, 0)
    return np.sqrt(1.02 * leverage[source] * (mean + np.sqrt(variance * (rank - 1))))


def least_rise(wald: Floats, error: Floats, newton_gain: Floats) -> Floats:
    """A cheaper and looser bound on what a drop adds to the deviance, from its Wald statistic and `largest_errors`.

    The curvature of these losses falls by at most a factor e for each unit that a linear predictor moves.
    """
    slack = np.sqrt(newton_gain)
    distance = np.maximum(np.sqrt(wald) - slack, 0)
    move = error * distance
    rise = 2 * (np.expm1(-move) + move) / error**2 - 2 * slack * distance
    return np.where(rise > 0, rise * (1 - 1e-4), 0)


def _share(problem: Problem, weights: Floats, mu: Floats, change: Floats) -> Floats:
    """(m,) how much of a change the means can take. Separated rows, with no room left, do not hold it back."""
    change = change * (weights > 0)
    strain = -(change / (mu + 1e-7)).min(1)
    if problem.family.distribution == "binomial":
        strain = np.maximum(strain, (change / (1 + 1e-7 - mu)).max(1))
    return 1 / np.maximum(1, strain / 0.97)
