"""Fits whose coefficients diverge: which ones do, and the finite stand-in that makes their predictions."""

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.aliasing import Aliasing
from glmstab.fit.likelihood import Likelihood
from glmstab.fit.linalg import diagonal, inverse, times
from glmstab.fit.newton import ENORMOUS_VARIANCE, RIDGE
from glmstab.fit.solutions import Solutions
from glmstab.fit.solver import SEARCH_PRECISION, fit

_PERFECT = 10 * SEARCH_PRECISION  # in points of AIC: what a row that is fitted perfectly has left to gain
_STAND_IN_PRECISION = 1e-19  # far below RIDGE, so that the stand-in does not depend on its start
_DRIFTS = 1e-5  # in standard errors of least squares


def may_be_separated(likelihood: Likelihood, models: Solutions) -> Bools:
    """(m,) a separated row's linear predictor has an enormous variance, so some coefficient has one too."""
    matrix = likelihood.matrix
    variance = diagonal(models.covariance) * np.where(models.columns < matrix.p, matrix.reach[models.columns] ** 2, 0)
    doubtful = np.abs(variance).max(1) * likelihood.unit(models.replicate, models.deviance) > ENORMOUS_VARIANCE
    return doubtful & likelihood.separable & ~np.isnan(models.deviance)


def undetermined_by_separation(likelihood: Likelihood, models: Solutions) -> Bools:
    """(m, p) the coefficients left undetermined by the rows that each model does not fit perfectly."""
    matrix, places = likelihood.matrix, np.flatnonzero(may_be_separated(likelihood, models))
    unbounded = np.zeros((len(models), matrix.p), bool)
    if len(places):
        suspects = models[places]
        active, reached = suspects.active(matrix), _PERFECT * likelihood.unit(suspects.replicate, suspects.deviance)
        rest = Aliasing(likelihood.without_perfect_rows(suspects, reached[:, None]), active)
        unbounded[places] = matrix.raw_support(rest.null_vectors(np.arange(len(places)), active)) & active
    return unbounded


def find_separation(likelihood: Likelihood, models: Solutions) -> tuple[Ints, Solutions, Floats]:
    """The separated models' places, their stand-ins, and (s, p) each coefficient's limit, or 0 where that is finite.

    A coefficient that is free to go either way has the limit NaN. A stand-in adds to the deviance RIDGE times the sum
    of squares of the linear predictor about the null model's. It always exists, is unique, and does not depend on the
    coding.
    """
    matrix, unbounded = likelihood.matrix, undetermined_by_separation(likelihood, models)
    places = np.flatnonzero(unbounded.any(1))
    unbounded = unbounded[places]
    if not len(places):
        return places, models[places], np.zeros((0, matrix.p))

    stand_ins = fit(
        likelihood, models.replicate[places], models[places].active(matrix), _STAND_IN_PRECISION, ridged=True
    )
    replicate, columns = stand_ins.replicate, stand_ins.columns
    grams, centre = likelihood.gram(replicate, columns), likelihood.null_start(replicate, columns)
    # Without the ridge, Newton's step would lead along the direction of divergence.
    ridge_gradient = RIDGE * times(grams, stand_ins.optimum - centre)
    drift = matrix.raw_coefficients(columns, times(stand_ins.covariance, ridge_gradient))
    usual = matrix.raw_variances(columns, inverse(grams)) * (likelihood.total_weight / likelihood.size)[replicate, None]
    diverges = np.abs(drift) > _DRIFTS * np.sqrt(usual)
    return places, stand_ins, np.where(unbounded, np.where(diverges, np.copysign(np.inf, drift), np.nan), 0)
