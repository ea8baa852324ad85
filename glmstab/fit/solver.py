"""Fitting a batch of models: where to start, and what to try when Newton's method fails from there."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.linalg import diagonal, solution, standardised, times
from glmstab.fit.matrix import Matrix
from glmstab.fit.newton import Effort, Start, newton
from glmstab.fit.problem import Problem
from glmstab.fit.solutions import Solutions, merge

SEARCH_PRECISION = 1e-8  # in points of AIC: a tenth of the tolerance for ties

_SCORING_STEPS, _SCORING_TOLERANCE = 25, 1e-8  # those of R's `glm.control`
_ELSEWHERE = 1e-4  # in points of AIC: two fits this far apart may be in different minima
_FLOATS_AT_ONCE = 4_000_000


def fit(
    problem: Problem, replicate: Ints, active: Bools, precision: float = SEARCH_PRECISION, ridged: bool = False
) -> Solutions:
    """Fit the models with (m, p) `active` columns, none aliased, from scratch; if `ridged`, towards the null model."""
    columns = problem.matrix.indices(active, problem.has_auxiliary)
    beta, covariance = _pooled_start(problem, replicate, columns) or problem.start(replicate, columns)
    centre = problem.safe_start(replicate, columns) if ridged else None
    effort = Effort(precision, patient=not problem.bounded)
    # From a positive response, a step that leaps the inverse link's pole mostly lands in a poor local minimum.
    leaps = problem.family.name == "gaussian" and problem.family.link.name == "inverse" and problem.y.min() > 0
    careful = replace(problem, keeps_sign=True) if leaps else problem
    models = solve(careful, Start(replicate, columns, beta, covariance, centre), effort)

    def safe(at: Ints) -> Start:
        null = problem.safe_start(replicate[at], columns[at])
        return Start(replicate[at], columns[at], null, centre=null if ridged else None)

    models = _mended(problem, models, lambda at: solve(careful, safe(at), effort))
    if not (problem.convex or problem.has_auxiliary or ridged):
        models = _no_worse_than_r(problem, models, effort)
    return _mended(problem, models, lambda at: _from_inside(problem, safe(at))) if problem.bounded else models


def fit_from(problem: Problem, start: Start, precision: float = SEARCH_PRECISION) -> Solutions:
    """Fit models from a start that should be near, and from scratch where it leads nowhere."""
    models = solve(problem, start, Effort(precision, patient=False))
    return _mended(
        problem, models, lambda at: fit(problem, start.replicate[at], models[at].active(problem.matrix), precision)
    )


def solve(problem: Problem, start: Start, effort: Effort) -> Solutions:
    """Newton's method from one start; on orthonormal columns, if these are nearly collinear or it fails without."""

    def orthonormally(at: Ints) -> Solutions:
        at_once = max(1, _FLOATS_AT_ONCE // (start.columns.shape[1] * problem.matrix.n))
        places = np.split(np.arange(len(at)), range(at_once, len(at), at_once))
        return merge([(part, _orthonormally(problem, start, effort, at[part])) for part in places], problem.matrix)

    if problem.ill_conditioned and len(start.beta):
        return orthonormally(np.arange(len(start.beta)))
    models = newton(problem, start, effort)
    return _mended(problem, models, orthonormally) if effort.patient else models


def _orthonormally(problem: Problem, start: Start, effort: Effort, at: Ints) -> Solutions:
    """Separation takes eight digits of a Hessian, so collinearity must not take the rest."""
    matrix, replicate, columns = problem.matrix, start.replicate[at], start.columns[at]
    values = matrix.values[columns] if matrix.shared else matrix.values[problem.sources(replicate)[:, None], columns]
    grams, length = standardised(problem.gram(replicate, columns) / problem.total_weight[replicate, None, None])
    diagonal(grams)[:] += 1e-13
    whitening = np.linalg.inv(np.linalg.cholesky(grams)) / length[:, None, :]
    own = Matrix((whitening @ values).swapaxes(1, 2), intercept=False)
    real = columns < matrix.p
    back = whitening.swapaxes(1, 2) / np.where(real, own.scale, 1)[:, None, :]
    forth = np.linalg.inv(back)
    slots = np.where(real, np.arange(own.p), columns - matrix.p + own.p)
    centre = None if start.centre is None else times(forth, start.centre[at])
    alone = replace(problem.subset(replicate), matrix=own, source=None)
    found = newton(alone, Start(np.arange(len(at)), slots, times(forth, start.beta[at]), None, centre), effort)
    beta, step, covariance = (
        times(back, found.beta),
        times(back, found.step),
        back @ found.covariance @ back.swapaxes(1, 2),
    )
    return replace(found, replicate=replicate, columns=columns, beta=beta, step=step, covariance=covariance)


def _mended(problem: Problem, models: Solutions, retry: Callable[[Ints], Solutions]) -> Solutions:
    failed = np.flatnonzero(np.isnan(models.deviance))
    return merge([(np.arange(len(models)), models), (failed, retry(failed))], problem.matrix) if len(failed) else models


def _no_worse_than_r(problem: Problem, models: Solutions, effort: Effort) -> Solutions:
    """Where the deviance has several minima, also descend from where R's `glm` ends, and keep the lower."""
    beta, deviance = _fisher_scoring(problem, models.replicate, models.columns)
    margin = _ELSEWHERE * problem.unit(models.replicate, models.deviance)
    at = np.flatnonzero(np.isfinite(deviance) & ~(np.abs(deviance - models.deviance) < margin))
    if not len(at):
        return models
    others = solve(problem, Start(models.replicate[at], models.columns[at], beta[at]), effort)
    lower = ~np.isnan(others.deviance) & ~(others.deviance > models.deviance[at] - margin[at])
    return merge([(np.arange(len(models)), models), (at[lower], others[lower])], problem.matrix)


def _fisher_scoring(problem: Problem, replicate: Ints, columns: Ints) -> tuple[Floats, Floats]:
    """Coefficients and deviances after full steps, uphill too, which are halved only to keep the means possible."""
    beta = problem.start(replicate, columns, as_in_r=True)[0]
    step, deviance, going = np.zeros_like(beta), np.full(len(beta), np.inf), np.arange(len(beta))
    for _ in range(_SCORING_STEPS):
        trial = beta[going] + step[going]
        on_tile = partial(problem.derivatives, beta=trial, expected=True)
        value, score, information = problem.add_up(replicate[going], columns[going], True, on_tile)
        possible = np.isfinite(value + score.sum(1))
        settled = np.abs(value - deviance[going]) < _SCORING_TOLERANCE * (np.abs(value) + 0.1)
        step[going[~possible]] /= 2
        at = going[possible]
        beta[at], deviance[at], step[at] = (
            trial[possible],
            value[possible],
            solution(information[possible], score[possible]),
        )
        if not len(going := going[~settled & np.isfinite(deviance[going])]):
            break
    return beta, problem.evaluate(replicate, columns, beta, False)[0]


def _from_inside(problem: Problem, start: Start) -> Solutions:
    """Reach an optimum at the edge of the means' range: responses moved inwards make a barrier, which then fades."""
    own, each, beta = problem.subset(start.replicate), np.arange(len(start.beta)), start.beta
    reached = []
    for power in range(1, 12):
        moved = replace(own, y=own.y + 10.0**-power * (own.mean_response[:, None] - own.y))
        models = solve(moved, Start(each, start.columns, beta, centre=start.centre), Effort(10.0 ** -(power + 1)))
        beta = models.beta
        # Together with separation, the faintest barriers can be past all precision, and then an earlier one must do.
        usable = np.flatnonzero(~np.isnan(models.deviance) | (power == 9))
        if power >= 9:
            reached.append((usable, models[usable]))
    models = merge(reached, problem.matrix)
    deviance = np.where(np.isnan(models.deviance), np.nan, own.evaluate(each, start.columns, models.beta, False)[0])
    return replace(models, replicate=start.replicate, step=np.zeros_like(beta), deviance=deviance)


def _pooled_start(problem: Problem, replicate: Ints, columns: Ints) -> tuple[Floats, Floats] | None:
    """Many fits of one model start from its fit to their mean weights. A convex loss ends the same from any start."""
    if not (
        problem.logit_or_poisson and problem.matrix.shared and len(replicate) >= 16 and (columns == columns[0]).all()
    ):
        return None
    pooled, one = problem.subset(replicate[:1], problem.counts[replicate[:64]].mean(0)[None]), np.zeros(1, np.intp)
    pilot = newton(pooled, Start(one, columns[:1], *pooled.start(one, columns[:1])), Effort(1e-2))
    if not (diagonal(pilot.covariance).max() < 1 and np.isfinite(pilot.deviance[0])):
        return None
    return pilot.optimum.repeat(len(replicate), axis=0), pilot.covariance.repeat(len(replicate), axis=0)
