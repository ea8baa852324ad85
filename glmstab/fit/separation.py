"""Fits whose coefficients diverge: which ones do, and the finite stand-in that makes their predictions."""

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.fit.linalg import diagonal, inverse, times
from glmstab.fit.models import Models
from glmstab.fit.newton import Ridge, newton
from glmstab.fit.problem import Problem

RIDGE = 1e-9


def find_separation(problem: Problem, models: Models) -> tuple[Ints, Models, Floats]:
    """The separated models' places, their stand-ins, and (s, p) each coefficient's limit, or 0 where that is finite.

    A stand-in adds to the deviance RIDGE times the sum of squares of the linear predictor about the null model's. It
    always exists, is unique, and does not depend on the coding. A coefficient free to go either way has the limit NaN.
    """
    matrix = problem.matrix
    # A separated row's linear predictor has an enormous variance, so some coefficient has one too.
    spread = diagonal(models.covariance) * np.where(models.columns < matrix.p, matrix.reach[models.columns] ** 2, 0)
    doubtful = spread.max(1) * problem.unit(models.replicate, models.deviance) > 1e3
    places = np.flatnonzero(doubtful & problem.separable & ~np.isnan(models.deviance))
    grams = problem.gram(models.replicate[places], models.columns[places])
    flat = np.abs(np.einsum("mij,mij->m", models.covariance[places], grams)) > 1e6
    places, grams = places[flat], grams[flat]
    if not len(places):
        return places, models[places], np.zeros((0, matrix.p))

    replicate, columns = models.replicate[places], models.columns[places]
    ridge = Ridge(problem.safe_start(replicate, columns), RIDGE * grams)
    stand_ins = newton(problem, replicate, columns, *problem.start(replicate, columns), precision=1e-19, ridge=ridge)
    covariance = stand_ins.covariance
    # Without the ridge, Newton's step would lead along the direction of divergence.
    drift = matrix.raw_coefficients(columns, times(covariance, times(ridge.matrix, stand_ins.optimum - ridge.centre)))
    usual = matrix.raw_variances(columns, inverse(grams))
    diverges = np.abs(drift) > 1e-3 * np.sqrt(usual * (problem.total_weight / problem.size)[replicate, None])
    free = matrix.raw_variances(columns, covariance) > 1e6 * usual
    limits = np.where(diverges, np.copysign(np.inf, drift), np.where(free, np.nan, 0))
    separated = diverges.any(1) | np.isnan(stand_ins.deviance)
    return places[separated], stand_ins[separated], limits[separated]
