"""Uniform shrinkage: a factor from cross-validation (Verweij and van Houwelingen, 1993), and the model under it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.fit import Final, fit
from glmstab.fit.final import FULL_PRECISION
from glmstab.learners.batch import Batch, linear_predictor, matrix_for
from glmstab.learners.learner import Estimates, Fits
from glmstab.resample import Resamples

NO_FACTOR = "the procedure fails in every fold, so there is no shrinkage factor"

_FLAT = 1e-9  # a spread of linear predictors


def shrinkage_factors(batch: Batch, folds: int, procedure: Callable[[Resamples], Fits]) -> Floats:
    """(b,) the slope of the response on what the procedure predicts for held-out folds, kept between 0 and 1.

    Each fold's predictions are centred, since its intercept errs just against the rows that it left out.
    """
    design, resamples = batch.design, batch.resamples
    held, weights = resamples.fold_counts(folds), resamples.counts * design.weights
    predicted = np.zeros(held.shape)
    for fold in range(folds):
        fits = procedure(replace(resamples, counts=resamples.counts - held[:, fold]))
        held[~fits.usable, fold], rows = 0, fits.predictor.analysed
        part = np.nan_to_num(rows.linear - (0 if rows.offset is None else rows.offset))
        if design.terms.intercept or design.kind.absorbs_intercept:
            part -= (np.vecdot(weights, part) / weights.sum(1))[:, None]
        predicted[:, fold] = np.where(held[:, fold] > 0, part, 0)
    if resamples.members is None:  # each row is in one fold
        held, predicted = held.sum(1, keepdims=True), predicted.sum(1, keepdims=True)
    copies, (counts, x) = held.shape[1], (each.reshape(len(held), -1) for each in (held, predicted))
    spread = np.abs(x).max(1)
    matrix = matrix_for(design, np.stack([np.ones_like(x)] * design.terms.intercept + [x], axis=2))
    offset = None if batch.learned.offset is None else np.tile(batch.learned.offset, copies)
    likelihood = design.kind.likelihood(
        matrix, np.tile(batch.y, copies), offset, np.tile(design.weights, copies), counts
    )
    tested = np.flatnonzero((spread > _FLAT) & (likelihood.failures() == ""))
    factors = np.where(counts.any(1), 0, np.nan)  # folds that select nothing have found nothing to keep
    if len(tested):
        line = fit(likelihood, tested, np.ones((len(tested), matrix.p), bool), FULL_PRECISION)
        slopes = likelihood.coefficients(line.columns, line.optimum)[:, -1]
        factors[tested] = np.where(np.isnan(line.deviance), np.nan, slopes.clip(0, 1))
    return factors


def shrunken(batch: Batch, replicates: Ints, old: Estimates, factors: Floats) -> tuple[Estimates, Final]:
    """(m,) replicates' estimates times their factors, with the intercept and auxiliary parameters estimated again."""
    design, part = batch.design, batch.part(replicates)[1]
    scoring = factors[:, None] * old.scoring
    coefficients = np.where(np.isinf(old.coefficients) & (scoring == 0), 0, factors[:, None] * old.coefficients)
    rest = linear_predictor(replace(part, offset=None), scoring)
    likelihood = batch.likelihood_on(matrix_for(design, np.ones((design.n, 1))), rest, replicates, penalised=False)
    each = np.arange(len(replicates))
    level = fit(likelihood, each, np.full((len(each), 1), design.terms.intercept), FULL_PRECISION)
    for values in (scoring, coefficients):
        values[:, : design.terms.intercept] += likelihood.coefficients(level.columns, level.optimum)[:, :1]
    auxiliary = likelihood.auxiliary(each, level.columns, level.optimum)
    final = Final.given(scoring, auxiliary, np.where(np.isfinite(coefficients), 0, coefficients))
    converged = ~np.isnan(level.deviance)
    return Estimates(coefficients, np.full_like(scoring, np.nan), scoring), replace(final, converged=converged)
