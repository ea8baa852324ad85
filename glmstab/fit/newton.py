"""Newton's method for a batch of models in lock-step."""

from typing import NamedTuple

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.linalg import diagonal, inverse, times
from glmstab.fit.models import Models, merge
from glmstab.fit.problem import Problem

SEARCH_PRECISION = 1e-8  # in points of AIC: a tenth of the tolerance for ties

_MOST_ITERATIONS = 200
_WARM_ITERATIONS = 30
_CHORD_ITERATIONS = 3


class Ridge(NamedTuple):
    """A penalty `(beta - centre)' matrix (beta - centre)` for each model."""

    centre: Floats
    matrix: Floats


def fit(problem: Problem, replicate: Ints, active: Bools, precision: float = SEARCH_PRECISION) -> Models:
    """Fit the models with (m, p) `active` columns, none of them aliased, from scratch."""
    columns = problem.matrix.indices(active, problem.has_spare)
    start = _pooled_start(problem, replicate, columns) or problem.start(replicate, columns)
    models = newton(problem, replicate, columns, *start, precision)
    again = np.flatnonzero(np.isnan(models.deviance))
    if not len(again):
        return models
    replicate, columns = replicate[again], columns[again]
    retried = newton(problem, replicate, columns, problem.safe_start(replicate, columns), None, precision)
    return merge([(np.arange(len(models)), models), (again, retried)], problem.matrix)


def _pooled_start(problem: Problem, replicate: Ints, columns: Ints) -> tuple[Floats, Floats] | None:
    """Many fits of one model start from its fit to their mean weights. A convex loss ends the same from any start."""
    if not (problem.canonical and problem.matrix.shared and len(replicate) >= 16 and (columns == columns[0]).all()):
        return None
    pooled, one = problem.subset(replicate[:1], problem.counts[replicate[:64]].mean(0)[None]), np.zeros(1, np.intp)
    pilot = newton(pooled, one, columns[:1], *pooled.start(one, columns[:1]), precision=1e-2)
    if not (diagonal(pilot.covariance).max() < 1 and np.isfinite(pilot.deviance[0])):
        return None
    return pilot.optimum.repeat(len(replicate), axis=0), pilot.covariance.repeat(len(replicate), axis=0)


def refit(problem: Problem, start: Models, precision: float = SEARCH_PRECISION, chord: bool = True) -> Models:
    """Fit models from nearby coefficients and, if `chord`, covariances; from scratch where these lead nowhere."""
    covariance = start.covariance if chord else None
    models = newton(problem, start.replicate, start.columns, start.optimum, covariance, precision, warm=True)
    again = np.flatnonzero(np.isnan(models.deviance))
    if not len(again):
        return models
    retried = fit(problem, start.replicate[again], start[again].active(problem.matrix), precision)
    return merge([(np.arange(len(models)), models), (again, retried)], problem.matrix)


def newton(
    problem: Problem,
    replicate: Ints,
    columns: Ints,
    beta: Floats,
    covariance: Floats | None,
    precision: float,
    warm: bool = False,
    ridge: Ridge | None = None,
) -> Models:
    """Iterate until each deviance is within `precision` of its minimum, or of its limit under separation.

    The first steps reuse the given covariance, and the last always has a fresh one. A step that raises the deviance is
    shortened. A `warm` start that proves bad is given up early.
    """
    count, width = columns.shape
    precision = min(precision, problem.finest_precision)
    second_order = problem.canonical and problem.exact_hessian
    quadratic = problem.family.least_squares and covariance is not None
    if covariance is None:
        covariance, stale = np.zeros((count, width, width)), np.zeros(count, bool)
    else:
        # Under separation the curvature changes by orders of magnitude in one step.
        covariance, stale = covariance.copy(), quadratic | (diagonal(covariance).max(1) < 1e3)
    beta, step, stride = beta.copy(), np.zeros_like(beta), np.ones(count)
    objective, decrement = np.full(count, np.inf), np.full(count, np.inf)
    converged, going = np.zeros(count, bool), np.ones(count, bool)
    rounding, reach = problem.rounding[replicate], problem.matrix.reach[columns]

    for iteration in range(_WARM_ITERATIONS if warm else _MOST_ITERATIONS):
        curved = iteration >= _CHORD_ITERATIONS or not (going & stale).any()
        at = np.flatnonzero(going if curved else going & stale)
        if not len(at):
            break
        trial = beta[at] + stride[at, None] * step[at]
        value, score, hessian = problem.evaluate(replicate[at], columns[at], trial, curved)
        if ridge is not None:
            away = trial - ridge.centre[at]
            pull = times(ridge.matrix[at], away)
            value, score = value + np.vecdot(away, pull), score - pull
            hessian = hessian + ridge.matrix[at] if curved else hessian
        tolerance = precision * problem.unit(replicate[at], value)

        lower = (value <= objective[at] + rounding[at] + 1e-13 * np.abs(value)) & np.isfinite(value + score.sum(1))
        if not lower.all():
            back = at[~lower]
            # A step from a stale covariance is taken back whole.
            stride[back] = np.where(stride[back] > 1, 1, stride[back] / 4) if curved else 0
            stale[back] = False
            going[back] = np.isfinite(objective[back])
            at, trial, value, score, hessian, tolerance = (
                v[lower] for v in (at, trial, value, score, hessian, tolerance)
            )

        if curved:
            covariance[at] = current = inverse(hessian)
        else:
            current = covariance[at]
        step[at] = ahead = times(current, score)
        gain = np.abs(np.vecdot(score, ahead))
        progress = gain / decrement[at]
        beta[at], objective[at], decrement[at], stride[at] = trial, value, gain, 1

        if not curved and not quadratic:
            # Go on only while steps shrink fast and the next evaluation cannot be the last.
            stale[at] = (progress < 0.05) & (gain > 2e-3)
            continue
        # An exact Newton step leaves an error of its gain times its longest move in any linear predictor.
        error = gain * np.minimum(1, np.vecdot(np.abs(ahead), reach[at]) / 3) if second_order else gain
        # Once steps stop shrinking, rounding has the last word.
        done = (error <= tolerance) | ((error <= rounding[at]) & ~(progress < 0.5))
        converged[at], going[at] = done, ~done & np.isfinite(gain)
        if problem.family.discrete:
            # Diverging coefficients move one unit a step, and leave 1/e of the gain: take several steps at once.
            stride[at] = np.where(
                (progress > 0.3) & (progress < 0.45) & (gain < 0.3), np.log(gain / 3e-9).clip(1, 6), 1
            )
            wild = gain > 20 * (np.abs(value) + 1)
            stride[at[wild]] = (np.abs(value[wild]) + 1) / gain[wild]
            going[at[wild]] &= not warm

    reached = np.where(converged, objective - decrement, np.nan)
    return Models(
        replicate,
        columns,
        beta,
        step,
        decrement,
        covariance,
        problem.deviance(replicate, columns, beta + step, reached),
    )
