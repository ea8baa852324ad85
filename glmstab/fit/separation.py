"""Fits whose coefficients diverge: which ones do, and the finite stand-in that makes their predictions."""

from dataclasses import dataclass, replace

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.fit.linalg import diagonal, inverse, times
from glmstab.fit.models import Models, merge
from glmstab.fit.newton import RIDGE, Effort, Ridge, Start
from glmstab.fit.problem import Problem
from glmstab.fit.solver import solve


@dataclass(frozen=True, eq=False)
class Separation:
    places: Ints  # (s,) among the models studied
    limiting: Models  # so far out that their means are at their limits
    stand_ins: Models
    limits: Floats  # (s, p) infinite, NaN for a coefficient that is free to go either way, and 0 for a finite one


def find_separation(problem: Problem, models: Models) -> Separation:
    """Which of some fitted models are separated.

    A stand-in adds to the deviance RIDGE times the sum of squares of the linear predictor about the null model's. It
    always exists, is unique, and does not depend on the coding.
    """
    matrix = problem.matrix
    # Along a direction of separation the curvature vanishes as the fit goes on. Near separation it is only small.
    spread = diagonal(models.covariance) * np.where(models.columns < matrix.p, matrix.reach[models.columns] ** 2, 0)
    doubtful = spread.max(1) * problem.unit(models.replicate, models.deviance) > 1e3
    places = np.flatnonzero(doubtful & problem.separable & ~np.isnan(models.deviance))
    grams, models = problem.gram(models.replicate[places], models.columns[places]), models[places]
    for flatness, precision in ((1e6, 1e-13), (1e10, None)):
        flat = np.abs(np.einsum("mij,mij->m", models.covariance, grams)) > flatness
        places, grams, models = places[flat], grams[flat], models[flat]
        if not len(places):
            return Separation(places, models, models, np.zeros((0, matrix.p)))
        if precision:
            further = solve(
                problem, Start(models.replicate, models.columns, models.optimum), Effort(precision, patient=False)
            )
            # Where rounding stops the fit from going on, it was flat enough.
            stuck = np.flatnonzero(np.isnan(further.deviance))
            flattened = replace(models[stuck], covariance=1e6 * models.covariance[stuck])
            models = merge([(np.arange(len(further)), further), (stuck, flattened)], matrix)

    replicate, columns = models.replicate, models.columns
    ridge = Ridge(problem.safe_start(replicate, columns), RIDGE * grams)
    stand_ins = solve(problem, Start(replicate, columns, *problem.start(replicate, columns), ridge), Effort(1e-19))
    covariance = stand_ins.covariance
    # Without the ridge, Newton's step would lead along the direction of divergence.
    drift = matrix.raw_coefficients(columns, times(covariance, times(ridge.matrix, stand_ins.optimum - ridge.centre)))
    usual = matrix.raw_variances(columns, inverse(grams))
    diverges = np.abs(drift) > 1e-5 * np.sqrt(usual * (problem.total_weight / problem.size)[replicate, None])
    unbounded = np.abs(matrix.raw_variances(columns, models.covariance)) > 1e6 * usual
    limits = np.where(unbounded, np.where(diverges, np.copysign(np.inf, drift), np.nan), 0)
    return Separation(places, models, stand_ins, limits)
