"""Fits whose coefficients diverge: which ones do, and the finite stand-in that makes their predictions."""

from dataclasses import replace

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.fit.linalg import diagonal, inverse, times
from glmstab.fit.models import Models
from glmstab.fit.newton import fit
from glmstab.fit.problem import Problem

SMOOTHING = 1e-8


def find_separation(problem: Problem, models: Models) -> tuple[Ints, Models, Floats]:
    """The separated models' places, their stand-ins, and (s, p) each coefficient's limit, or 0 where that is finite.

    A stand-in is the fit to responses that are moved SMOOTHING of the way to their mean. It always exists, is unique,
    and does not depend on the coding. A coefficient that is free to go either way has the limit NaN.
    """
    matrix = problem.matrix
    # A separated row's linear predictor has an enormous variance, so some coefficient has one too.
    spread = diagonal(models.covariance) * np.where(models.columns < matrix.p, matrix.reach[models.columns] ** 2, 0)
    doubtful = spread.max(1) * problem.unit(models.replicate, models.deviance) > 1e4
    places = np.flatnonzero(doubtful & problem.separable & ~np.isnan(models.deviance))
    if not len(places):
        return places, models[places], np.zeros((0, matrix.p))

    own, each = problem.subset(models.replicate[places]), np.arange(len(places))
    smoothed = replace(own, y=own.y + SMOOTHING * (own.mean_response[:, None] - own.y))
    stand_ins = fit(smoothed, each, models[places].active(matrix), precision=1e-19)
    columns, covariance = stand_ins.columns, stand_ins.covariance
    # From the stand-in, Newton's step for the true responses leads along the direction of divergence.
    drift = matrix.raw_coefficients(
        columns, times(covariance, own.evaluate(each, columns, stand_ins.optimum, False)[1])
    )
    usual = matrix.raw_variances(columns, inverse(own.gram(each, columns)))
    diverges = np.abs(drift) > 1e-3 * np.sqrt(usual * (own.total_weight / own.size)[:, None])
    link, mean = own.family.link, own.mean_response[:, None]
    information = link.slope(link.linear(mean)) ** 2 / own.family.variance(mean)
    free = matrix.raw_variances(columns, covariance) * information > 1e6 * usual
    limits = np.where(diverges, np.copysign(np.inf, drift), np.where(free, np.nan, 0))
    separated = diverges.any(1) | np.isnan(stand_ins.deviance)
    stand_ins = replace(stand_ins, replicate=models.replicate[places])
    return places[separated], stand_ins[separated], limits[separated]
