"""Fits whose coefficients diverge: which ones do, and the finite stand-in that makes their predictions."""

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.aliasing import Aliasing
from glmstab.fit.linalg import diagonal, inverse, times
from glmstab.fit.newton import RIDGE
from glmstab.fit.problem import Problem
from glmstab.fit.solutions import Solutions
from glmstab.fit.solver import SEARCH_PRECISION, fit

_ENORMOUS_VARIANCE = 1e3


def undetermined_by_separation(problem: Problem, models: Solutions) -> Bools:
    """(m, p) the coefficients left undetermined by the rows that each model does not fit perfectly."""
    matrix = problem.matrix
    # A separated row's linear predictor has an enormous variance, so some coefficient has one too.
    variance = diagonal(models.covariance) * np.where(models.columns < matrix.p, matrix.reach[models.columns] ** 2, 0)
    doubtful = np.abs(variance).max(1) * problem.unit(models.replicate, models.deviance) > _ENORMOUS_VARIANCE
    places = np.flatnonzero(doubtful & problem.separable & ~np.isnan(models.deviance))
    unbounded = np.zeros((len(models), matrix.p), bool)
    if len(places):
        active = models[places].active(matrix)
        rest = Aliasing(_without_perfect_rows(problem, models[places]), active)
        unbounded[places] = matrix.raw_support(rest.null_vectors(np.arange(len(places)), active)) & active
    return unbounded


def find_separation(problem: Problem, models: Solutions) -> tuple[Ints, Solutions, Floats]:
    """The separated models' places, their stand-ins, and (s, p) each coefficient's limit, or 0 where that is finite.

    A coefficient that is free to go either way has the limit NaN. A stand-in adds to the deviance RIDGE times the sum
    of squares of the linear predictor about the null model's. It always exists, is unique, and does not depend on the
    coding.
    """
    matrix, unbounded = problem.matrix, undetermined_by_separation(problem, models)
    places = np.flatnonzero(unbounded.any(1))
    unbounded = unbounded[places]
    if not len(places):
        return places, models[places], np.zeros((0, matrix.p))

    stand_ins = fit(problem, models.replicate[places], models[places].active(matrix), precision=1e-19, ridged=True)
    replicate, columns = stand_ins.replicate, stand_ins.columns
    grams, centre = problem.gram(replicate, columns), problem.safe_start(replicate, columns)
    # Without the ridge, Newton's step would lead along the direction of divergence.
    ridge_gradient = RIDGE * times(grams, stand_ins.optimum - centre)
    drift = matrix.raw_coefficients(columns, times(stand_ins.covariance, ridge_gradient))
    usual = matrix.raw_variances(columns, inverse(grams)) * (problem.total_weight / problem.size)[replicate, None]
    diverges = np.abs(drift) > 1e-5 * np.sqrt(usual)
    return places, stand_ins, np.where(unbounded, np.where(diverges, np.copysign(np.inf, drift), np.nan), 0)


def _without_perfect_rows(problem: Problem, models: Solutions) -> Problem:
    """A replicate for each model, without the rows whose means have reached a response at the edge of the range."""
    counts = problem.counts[models.replicate]
    reached = 10 * SEARCH_PRECISION * problem.unit(models.replicate, models.deviance)[:, None]
    for tile in problem.tiles(models.replicate, models.columns):
        y, mu = tile.of(problem.y), problem.family.link.mean(problem.linear(tile, models.beta))
        at_edge = (y == 0) | ((y == 1) & (problem.family.distribution == "binomial"))
        counts[tile.models, tile.rows] *= ~at_edge | (tile.of(problem.weights) * np.abs(y - mu) > reached[tile.models])
    return problem.subset(models.replicate, counts)
