"""Newton's method for a batch of models in lock-step."""

from typing import NamedTuple

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.likelihood import Likelihood, Sums
from glmstab.fit.linalg import diagonal, inverse, solution, times
from glmstab.fit.solutions import Solutions

RIDGE = 1e-9  # of the stand-in for a separated fit

_PATIENT_ITERATIONS = 200
_HASTY_ITERATIONS = 30
_CHORD_ITERATIONS = 2
_NEARLY_THERE = 4e-6  # an evaluation that finds so small a gain is likely to be the last
_RELATIVE_ROUNDING = 1e-13  # of an objective
_APPROXIMATION = 1e-4  # the same, in single precision
ENORMOUS_VARIANCE = 1e3  # of a scaled coefficient, as under separation
_SHORT_MOVE = 1e-3  # a move's squared deviance times the largest variance
_FLUNG = 1e5  # a scaled coefficient beside which the other rows' predictors are lost in rounding
_WILD = 20  # a step's promised gain, over all that there is to gain
_LONGEST_STRIDE = 10
# Ranges of the ratio of one step's gain to that of the step before:
_QUICK = 0.2  # below this a stale covariance still serves
_STALLED = 0.5  # above this, steps have stopped shrinking
_CRAWLING = (0.8, 1.2)
_DIVERGING = (0.3, 0.45)  # about 1/e
_SMALL_GAIN = 0.3


class Start(NamedTuple):
    replicate: Ints
    columns: Ints
    beta: Floats
    covariance: Floats | None = None  # from somewhere near, for the first steps
    centre: Floats | None = None  # coefficients towards whose linear predictor a RIDGE pulls
    travelled: Floats | None = None  # (m,) the change in deviance foreseen for the move from a neighbour to `beta`
    penalty: Floats | None = None  # (m, k) in place of a centre: the objective gains these times the squares of `beta`
    known: Sums | None = None  # what `evaluate` gives at `beta`, if that is at hand

    def of(self, which: Ints) -> "Start":
        """Some of the models, without what is `known`."""
        return Start(*(None if part is None else part[which] for part in self[:-1]))  # type: ignore[arg-type,index]


class Effort(NamedTuple):
    precision: float  # how near each deviance must come to its minimum, or to its limit under separation
    patient: bool = True  # or else a start that proves bad is given up early


def newton(likelihood: Likelihood, start: Start, effort: Effort) -> Solutions:
    """The first steps reuse the given covariance, and the last always has a fresh one."""
    search = _Iteration(likelihood, start, effort)
    if start.known is not None:
        search.advance(np.arange(len(start.beta)), True, start.known)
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

    def __init__(self, likelihood: Likelihood, start: Start, effort: Effort) -> None:
        self.likelihood, self.start, self.effort = likelihood, start, effort
        count, width = start.columns.shape
        self.beta, self.step, self.stride = start.beta.copy(), np.zeros((count, width)), np.ones(count)
        self.longest = np.full(count, np.inf)  # stride, which each failed long one lowers
        self.objective, self.gain = np.full(count, np.inf), np.full(count, np.inf)
        self.converged, self.going = np.zeros(count, bool), np.ones(count, bool)
        self.ridge = None if start.centre is None else RIDGE * likelihood.gram(start.replicate, start.columns)
        self.rounding = likelihood.rounding[start.replicate]
        # Far from the optimum a solve is enough, and `covariance` holds the Hessian until it is `inverted`.
        self.inverted = np.ones(count, bool)
        self.likely_last = not effort.patient
        self.quadratic = likelihood.quadratic and start.covariance is not None
        self.covariance: Floats
        if start.covariance is None:
            self.covariance, self.stale = np.zeros((count, width, width)), np.zeros(count, bool)
        else:
            # Under separation the curvature changes by orders of magnitude in one step.
            self.covariance = start.covariance.copy()
            variance = diagonal(start.covariance).max(1)
            self.stale = self.quadratic | (variance < ENORMOUS_VARIANCE)
            if start.travelled is not None and likelihood.self_concordant:
                # After a short move the start is so good that a chord step would be wasted.
                self.stale &= start.travelled**2 * variance > _SHORT_MOVE

    def advance(self, at: Ints, curved: bool, known: Sums | None = None) -> None:
        trial = self.beta[at] + self.stride[at, None] * self.step[at]
        value, score, hessian = known or self._evaluate(at, trial, curved)
        slack = self.rounding[at] + _RELATIVE_ROUNDING * np.abs(value) + self.likelihood.jitter
        lower = (value <= self.objective[at] + slack) & np.isfinite(value + score.sum(1))
        if not lower.all():
            self._retreat(at[~lower], curved)
            kept = np.flatnonzero(lower)
            at, trial, value, score, hessian = at[kept], trial[kept], value[kept], score[kept], hessian[kept]

        self.step[at] = step = self._newton_step(at, score, hessian) if curved else times(self.covariance[at], score)
        gain = np.abs(np.vecdot(score, step))
        progress = gain / self.gain[at]
        self.beta[at], self.objective[at], self.gain[at], self.stride[at] = trial, value, gain, 1
        if curved or self.quadratic:
            self._judge(at, step, progress)
        else:
            self.stale[at] = (progress < _QUICK) & (gain * np.maximum(progress, gain) > _NEARLY_THERE)
            self.objective[at] += _APPROXIMATION * (1 + np.abs(value))

    def _evaluate(self, at: Ints, beta: Floats, curved: bool) -> tuple[Floats, Floats, Floats]:
        likelihood = self.likelihood if curved else self.likelihood.approximate
        value, score, hessian = likelihood.evaluate(self.start.replicate[at], self.start.columns[at], beta, curved)
        if self.start.penalty is not None:
            penalty = self.start.penalty[at]
            if curved:
                diagonal(hessian)[:] += penalty
            return value + np.vecdot(penalty, beta**2), score - penalty * beta, hessian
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
        likelihood, gain, value = self.likelihood, self.gain[at], self.objective[at]
        precision = min(self.effort.precision, likelihood.finest_precision)
        replicate = self.start.replicate[at]
        error, tolerance = gain, precision * likelihood.unit(replicate, value)
        if likelihood.self_concordant:
            # An exact Newton step leaves an error of its gain times its longest move in any linear predictor.
            move = likelihood.rough_move(replicate, self.start.columns[at], self.beta[at], step)
            error = gain * np.minimum(1, move / 3)
        # Once steps stop shrinking, rounding has the last word.
        done = (error <= tolerance) | ((error <= self.rounding[at]) & ~(progress < _STALLED))
        self.converged[at], self.going[at] = done, ~done & np.isfinite(gain)
        if not likelihood.self_concordant:
            # Steps crawl where an approximate Hessian is far too large.
            self.stride[at] = np.where(_between(progress, _CRAWLING), np.minimum(_LONGEST_STRIDE, self.longest[at]), 1)
        if likelihood.fits_variance or done.all():
            return
        # Diverging coefficients move one unit a step, and leave 1/e of the gain: take the remaining steps at once.
        diverging = _between(progress, _DIVERGING) & (gain < _SMALL_GAIN) & (gain > 100 * self.rounding[at])
        if diverging.any():
            remaining = np.log(gain / (tolerance / 3 if self.ridge is None else 3 * RIDGE))
            self.stride[at[diverging]] = np.minimum(np.maximum(remaining, 1), self.longest[at])[diverging]
        # No step can gain more than there is. One that promises to comes from rows far on the wrong side.
        most = likelihood.most_gain(replicate, value)
        if (wild := gain > _WILD * most).any():
            self.stride[at] = np.where(wild & ~diverging, most / gain, self.stride[at])
        if not self.effort.patient:
            lost = at[wild | (np.abs(self.beta[at]).max(1) > _FLUNG)]
            self.going[lost] = self.converged[lost] = False

    def models(self) -> Solutions:
        if len(pending := np.flatnonzero(~self.inverted & self.converged)):
            self.covariance[pending] = inverse(self.covariance[pending])
        replicate, columns = self.start.replicate, self.start.columns
        reached = np.where(self.converged, self.objective - self.gain, np.nan)
        deviance = self.likelihood.deviance(replicate, columns, self.beta + self.step, reached)
        return Solutions(replicate, columns, self.beta, self.step, self.gain, self.covariance, deviance)


def _between(values: Floats, ends: tuple[float, float]) -> Bools:
    return (values > ends[0]) & (values < ends[1])
