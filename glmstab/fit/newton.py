"""Newton's method for a batch of models in lock-step."""

from typing import NamedTuple

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.fit.linalg import diagonal, inverse, solution, times
from glmstab.fit.problem import Problem
from glmstab.fit.solutions import Solutions

RIDGE = 1e-9  # of the stand-in for a separated fit

_PATIENT_ITERATIONS = 200
_HASTY_ITERATIONS = 30
_CHORD_ITERATIONS = 2
_NEARLY_THERE = 4e-6  # an evaluation that finds so small a gain is likely to be the last


class Start(NamedTuple):
    replicate: Ints
    columns: Ints
    beta: Floats
    covariance: Floats | None = None  # from somewhere near, for the first steps
    centre: Floats | None = None  # coefficients towards whose linear predictor a RIDGE pulls
    travelled: Floats | None = None  # (m,) the deviance that moving `beta` here from an optimum was to cost or gain


class Effort(NamedTuple):
    precision: float  # how near each deviance must come to its minimum, or to its limit under separation
    patient: bool = True  # or else a start that proves bad is given up early


def newton(problem: Problem, start: Start, effort: Effort) -> Solutions:
    """The first steps reuse the given covariance, and the last always has a fresh one."""
    search = _Iteration(problem, start, effort)
    for _ in range(_CHORD_ITERATIONS):
        if len(at := np.flatnonzero(search.going & search.stale)):
            search.advance(at, curved=False)
    for _ in range(_PATIENT_ITERATIONS if effort.patient else _HASTY_ITERATIONS):
        if not len(at := np.flatnonzero(search.going)):
            break
        search.advance(at, curved=True)
    return search.models()


class _Iteration:
    """Each model is at its best point so far, `beta`, and next tries `beta + stride * step`."""

    def __init__(self, problem: Problem, start: Start, effort: Effort) -> None:
        self.problem, self.start, self.effort = problem, start, effort
        count, width = start.columns.shape
        self.beta, self.step, self.stride = start.beta.copy(), np.zeros((count, width)), np.ones(count)
        self.longest = np.full(count, np.inf)  # stride, which each failed long one lowers
        self.objective, self.gain = np.full(count, np.inf), np.full(count, np.inf)
        self.converged, self.going = np.zeros(count, bool), np.ones(count, bool)
        self.ridge = None if start.centre is None else RIDGE * problem.gram(start.replicate, start.columns)
        self.rounding = problem.rounding[start.replicate]
        # Far from the optimum a solve is enough, and `covariance` holds the Hessian until it is `inverted`.
        self.inverted = np.ones(count, bool)
        self.likely_last = not effort.patient
        self.quadratic = problem.family.least_squares and start.covariance is not None
        self.covariance: Floats
        if start.covariance is None:
            self.covariance, self.stale = np.zeros((count, width, width)), np.zeros(count, bool)
        else:
            # Under separation the curvature changes by orders of magnitude in one step.
            self.covariance = start.covariance.copy()
            variance = diagonal(start.covariance).max(1)
            self.stale = self.quadratic | (variance < 1e3)
            if start.travelled is not None and problem.logit_or_poisson:
                # After a short move the start is so good that a chord step would be wasted.
                self.stale &= start.travelled**2 * variance > 1e-3

    def advance(self, at: Ints, curved: bool) -> None:
        trial = self.beta[at] + self.stride[at, None] * self.step[at]
        value, score, hessian = self._evaluate(at, trial, curved)
        lower = value <= self.objective[at] + self.rounding[at] + 1e-13 * np.abs(value) + self.problem.jitter
        lower &= np.isfinite(value + score.sum(1))
        if not lower.all():
            self._retreat(at[~lower], curved)
            at, trial, value, score, hessian = (part[lower] for part in (at, trial, value, score, hessian))

        self.step[at] = step = self._newton_step(at, score, hessian) if curved else times(self.covariance[at], score)
        gain = np.abs(np.vecdot(score, step))
        progress = gain / self.gain[at]
        self.beta[at], self.objective[at], self.gain[at], self.stride[at] = trial, value, gain, 1
        if curved or self.quadratic:
            self._judge(at, step, progress)
        else:
            self.stale[at] = (progress < 0.2) & (gain * np.maximum(progress, gain) > _NEARLY_THERE)
            self.objective[at] += 1e-4 * (1 + np.abs(value))  # it may be a rough one

    def _evaluate(self, at: Ints, beta: Floats, curved: bool) -> tuple[Floats, Floats, Floats]:
        problem = self.problem if curved else self.problem.single_precision
        value, score, hessian = problem.evaluate(self.start.replicate[at], self.start.columns[at], beta, curved)
        if self.ridge is None or self.start.centre is None:
            return value, score, hessian
        away, matrix = beta - self.start.centre[at], self.ridge[at]
        ridge_gradient = times(matrix, away)
        return value + np.vecdot(away, ridge_gradient), score - ridge_gradient, hessian + matrix if curved else hessian

    def _retreat(self, at: Ints, curved: bool) -> None:
        """Shorten steps that raised the objective. One from a stale covariance is taken back whole."""
        self.longest[at] = np.where(self.stride[at] > 1, np.maximum(1, self.stride[at] / 3), self.longest[at])
        self.stride[at] = np.where(self.stride[at] > 1, 1, self.stride[at] / 4) if curved else 0
        self.stale[at] = False
        self.going[at] = np.isfinite(self.objective[at])

    def _newton_step(self, at: Ints, score: Floats, hessian: Floats) -> Floats:
        # Only a model's last Hessian is inverted. That is usually the first, for a start that was near the optimum.
        self.inverted[at] = invert = hessian.shape[1] < 10 or self.likely_last
        self.likely_last = False
        self.covariance[at] = kept = inverse(hessian) if invert else hessian
        return times(kept, score) if invert else solution(hessian, score)

    def _judge(self, at: Ints, step: Floats, progress: Floats) -> None:
        """Stop the models that are near enough, and set the others' strides."""
        problem, gain, value = self.problem, self.gain[at], self.objective[at]
        precision = min(self.effort.precision, problem.finest_precision)
        error, tolerance = gain, precision * problem.unit(self.start.replicate[at], value)
        if problem.logit_or_poisson and problem.exact_hessian:
            # An exact Newton step leaves an error of its gain times its longest move in any linear predictor.
            error = gain * np.minimum(1, np.vecdot(np.abs(step), problem.matrix.reach[self.start.columns[at]]) / 3)
        # Once steps stop shrinking, rounding has the last word.
        done = (error <= tolerance) | ((error <= self.rounding[at]) & ~(progress < 0.5))
        self.converged[at], self.going[at] = done, ~done & np.isfinite(gain)
        if not (problem.logit_or_poisson and problem.exact_hessian):
            # Steps crawl where an approximate Hessian is far too large.
            self.stride[at] = np.where((progress > 0.8) & (progress < 1.2), np.minimum(10, self.longest[at]), 1)
        if not problem.family.discrete:
            return
        # Diverging coefficients move one unit a step, and leave 1/e of the gain: take the remaining steps at once.
        diverging = (progress > 0.3) & (progress < 0.45) & (gain < 0.3) & (gain > 100 * self.rounding[at])
        remaining = np.log(gain / (tolerance / 3 if self.ridge is None else 3 * RIDGE)).clip(1, self.longest[at])
        # No step can gain more than there is. One that promises to comes from rows far on the wrong side.
        wild = gain > 20 * (np.abs(value) + 1)
        self.stride[at] = np.where(diverging, remaining, np.where(wild, (np.abs(value) + 1) / gain, self.stride[at]))
        if not self.effort.patient:
            # A bad start can also fling separated rows so far that the others' predictors are lost in rounding.
            lost = at[wild | (np.abs(self.beta[at]).max(1) > 1e5)]
            self.going[lost] = self.converged[lost] = False

    def models(self) -> Solutions:
        if len(pending := np.flatnonzero(~self.inverted & self.converged)):
            self.covariance[pending] = inverse(self.covariance[pending])
        replicate, columns = self.start.replicate, self.start.columns
        reached = np.where(self.converged, self.objective - self.gain, np.nan)
        deviance = self.problem.deviance(replicate, columns, self.beta + self.step, reached)
        return Solutions(replicate, columns, self.beta, self.step, self.gain, self.covariance, deviance)
