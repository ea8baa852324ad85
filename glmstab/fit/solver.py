"""Fitting a batch of models: where to start, and what to try when Newton's method fails from there."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, in_parts
from glmstab.fit.likelihood import Likelihood
from glmstab.fit.linalg import diagonal, solution, standardised, times
from glmstab.fit.matrix import Matrix
from glmstab.fit.newton import Effort, Start, newton
from glmstab.fit.ranks import whitened
from glmstab.fit.solutions import Solutions, merge

SEARCH_PRECISION = 1e-8  # in points of AIC: a tenth of the tolerance for ties

_ALWAYS_POSITIVE = 1e-13  # added to a correlation matrix's diagonal, so that it has a Cholesky factor
_FEWEST_POOLED, _MOST_POOLED = 16, 64  # replicates
_PILOT_PRECISION = 1e-2
_DIGITS_LEFT = 1e10  # a condition number


def fit(
    likelihood: Likelihood, replicate: Ints, active: Bools, precision: float = SEARCH_PRECISION, ridged: bool = False
) -> Solutions:
    """Fit the models with (m, p) `active` columns, none aliased, from scratch; if `ridged`, towards the null model."""
    columns = likelihood.columns(replicate, active)
    models = likelihood.fit_with_care(replicate, columns, precision, ridged)
    return descend(likelihood, replicate, columns, Effort(precision), ridged) if models is None else models


def descend(likelihood: Likelihood, replicate: Ints, columns: Ints, effort: Effort, ridged: bool) -> Solutions:
    """Newton's method from the likelihood's own start, and where that fails from the null model."""
    beta, covariance = _pooled_start(likelihood, replicate, columns) or likelihood.start(replicate, columns)
    centre = likelihood.null_start(replicate, columns) if ridged else None
    models = solve(likelihood, Start(replicate, columns, beta, covariance, centre), effort)
    return mended(likelihood, models, lambda at: solve(likelihood, from_null(likelihood, models[at], ridged), effort))


def from_null(likelihood: Likelihood, models: Solutions, ridged: bool) -> Start:
    null = likelihood.null_start(models.replicate, models.columns)
    return Start(models.replicate, models.columns, null, centre=null if ridged else None)


def nearest_start(likelihood: Likelihood, models: Solutions, active: Bools) -> Start:
    """For other (m, p) `active` columns: the nearest to each model's linear predictor that these can come."""
    matrix, replicate, each = likelihood.matrix, models.replicate, np.arange(len(models))[:, None]
    columns, both = (likelihood.columns(replicate, some) for some in (active, active | models.active(matrix)))
    grams = likelihood.gram(replicate, both)
    target = times(grams, matrix.scatter(models.columns, models.beta)[each, both])
    slots, real = matrix.scatter(both, np.arange(both.shape[1]))[each, columns], columns != matrix.pad
    own = grams[each[:, :, None], slots[:, :, None], slots[:, None, :]] * (real[:, :, None] & real[:, None, :])
    return Start(replicate, columns, solution(own, target[each, slots] * real))


def fit_from(likelihood: Likelihood, start: Start, precision: float = SEARCH_PRECISION) -> Solutions:
    """Fit models from a start that should be near, and from scratch where it leads nowhere."""
    models = solve(likelihood, start, Effort(precision, patient=False))
    return mended(
        likelihood,
        models,
        lambda at: fit(likelihood, start.replicate[at], models[at].active(likelihood.matrix), precision),
    )


def solve(likelihood: Likelihood, start: Start, effort: Effort) -> Solutions:
    """Newton's method from one start; on orthonormal columns, if these are nearly collinear or it fails without."""

    def orthonormally(at: Ints) -> Solutions:
        places = (np.arange(len(at))[part] for part in in_parts(len(at), start.columns.shape[1] * likelihood.matrix.n))
        return merge(
            [(part, _orthonormally(likelihood, start, effort, at[part])) for part in places], likelihood.matrix
        )

    everyone = np.arange(len(start.beta))
    if not (likelihood.ill_conditioned and len(everyone)):
        models = newton(likelihood, start, effort)
        return mended(likelihood, models, orthonormally) if effort.patient else models
    if start.covariance is None or start.travelled is None or likelihood.jitter:
        return orthonormally(everyone)
    # Collinearity alone leaves digits enough, and a neighbour shows whether there is separation too.
    plain = everyone[likelihood.inflation(start.replicate, start.covariance) < _DIGITS_LEFT]
    models = newton(likelihood, start.of(plain), effort._replace(patient=False))
    sound = (likelihood.inflation(models.replicate, models.covariance) < _DIGITS_LEFT) & ~np.isnan(models.deviance)
    rest = np.setdiff1d(everyone, plain[sound])
    redone = [(rest, orthonormally(rest))] if len(rest) else []
    return merge([(plain[sound], models[sound]), *redone], likelihood.matrix)


def _orthonormally(likelihood: Likelihood, start: Start, effort: Effort, at: Ints) -> Solutions:
    """Separation takes eight digits of a Hessian, so collinearity must not take the rest."""
    matrix, replicate, columns = likelihood.matrix, start.replicate[at], start.columns[at]
    values = matrix.gather(likelihood.sources(replicate), columns)
    grams, length = standardised(likelihood.gram(replicate, columns) / likelihood.total_weight[replicate, None, None])
    diagonal(grams)[:] += _ALWAYS_POSITIVE
    whitening = whitened(grams, np.zeros(columns.shape, bool))[0] / length[:, None, :]
    own = Matrix((whitening @ values).swapaxes(1, 2), False, matrix.auxiliaries)
    real = columns < matrix.p
    scale = np.where(real, own.scale, 1)
    back = whitening.swapaxes(1, 2) / scale[:, None, :]
    forth = np.linalg.cholesky(grams).swapaxes(1, 2) * scale[:, :, None] * length[:, None, :]
    slots = np.where(real, np.arange(own.p), columns - matrix.p + own.p)
    centre = None if start.centre is None else times(forth, start.centre[at])
    alone = replace(likelihood.subset(replicate), matrix=own, source=None)
    found = newton(alone, Start(np.arange(len(at)), slots, times(forth, start.beta[at]), None, centre), effort)
    beta, step, covariance = (
        times(back, found.beta),
        times(back, found.step),
        back @ found.covariance @ back.swapaxes(1, 2),
    )
    return replace(found, replicate=replicate, columns=columns, beta=beta, step=step, covariance=covariance)


def mended(likelihood: Likelihood, models: Solutions, retry: Callable[[Ints], Solutions]) -> Solutions:
    """The models, with those that failed replaced by what `retry` gives for their places."""
    failed = np.flatnonzero(np.isnan(models.deviance))
    return (
        merge([(np.arange(len(models)), models), (failed, retry(failed))], likelihood.matrix) if len(failed) else models
    )


def _pooled_start(likelihood: Likelihood, replicate: Ints, columns: Ints) -> tuple[Floats, Floats] | None:
    """Many fits of one model start from its fit to their mean weights. A convex loss ends the same from any start."""
    alike = likelihood.matrix.shared and len(replicate) >= _FEWEST_POOLED and (columns == columns[0]).all()
    if not (alike and likelihood.convex and not likelihood.quadratic):
        return None
    pooled, one = (
        likelihood.subset(replicate[:1], likelihood.counts[replicate[:_MOST_POOLED]].mean(0)[None]),
        np.zeros(1, np.intp),
    )
    pilot = newton(pooled, Start(one, columns[:1], *pooled.start(one, columns[:1])), Effort(_PILOT_PRECISION))
    if not (diagonal(pilot.covariance).max() < 1 and np.isfinite(pilot.deviance[0])):
        return None
    return pilot.optimum.repeat(len(replicate), axis=0), pilot.covariance.repeat(len(replicate), axis=0)
