"""Regression of the response on a batch of linear predictors, by Newton's method on one or two coefficients."""

from dataclasses import dataclass, replace

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.families import Family
from glmstab.families.links import EDGE
from glmstab.metrics.rows import Derivatives, canonical_derivatives, entropy, log_losses, rows_of, weighted_sum

_MOST_STEPS = 100
_MOST_HALVINGS = 25
# Convergence is quadratic, so a step this short leaves an error of about its square.
_LAST_STEP = 1e-4
# Under a canonical link, a Newton step that moves no linear predictor further than this is sure to descend.
_SAFE_STEP = 0.9
# Shares of the way to their mean by which responses are moved, which keeps the best fit off the edge of the range.
_NUDGES = (1e-2, 1e-4, 1e-6, 1e-8, 0)
_RETREAT = 0.1  # units of the linear predictor, from the edge


@dataclass(frozen=True, eq=False)
class Recalibration:
    """The model `link(mean) = base + intercept + slope * x` for each replicate. Coefficients are (b, 2)."""

    family: Family
    y: Floats
    weights: Floats
    theta: Floats | float
    base: Floats | None
    x: Floats | None  # None fits the intercept alone
    extent: Floats  # (b,) the largest absolute x
    unit: Floats  # (b,) the size of a large change in the linear predictor

    def take(self, which: Ints) -> "Recalibration":
        if len(which) == len(self.unit):
            return self
        y, weights, theta, base, x = (rows_of(a, which) for a in (self.y, self.weights, self.theta, self.base, self.x))
        return Recalibration(self.family, y, weights, theta, base, x, self.extent[which], self.unit[which])

    def linear(self, coefficients: Floats) -> Floats:
        if self.x is None:
            return coefficients[:, :1] + (0 if self.base is None else self.base)
        linear = self.x * coefficients[:, 1:]
        linear += coefficients[:, :1]
        if self.base is not None:
            linear += self.base
        return linear

    def deviance(self, coefficients: Floats) -> Floats:
        """(b,) of single trials for a binomial family. It is not finite where a mean is out of range."""
        linear, family = self.linear(coefficients), self.family
        if family.link.name == "logit":
            return 2 * weighted_sum(self.weights, log_losses(family, self.y, linear))
        rows = family.unit_deviance(self.y, family.link.mean(linear), self.theta)
        if family.distribution == "binomial":
            rows += 2 * entropy(self.y)
        return weighted_sum(self.weights, rows)

    def solve(self, start: Floats, fallback_start: Floats | None, at_start: Derivatives | None = None) -> Floats:
        """The best coefficients; NaN where the start is NaN.

        `fallback_start` replaces a start that proves worse. `at_start` saves working out the derivatives there.
        """
        if self.family.discrete and np.isfinite(self.family.linear_range).any():
            return self._solve_from_inside(start)
        return self._newton(start, fallback_start, at_start)

    def _solve_from_inside(self, start: Floats) -> Floats:
        """By a barrier method, since the best fit may lie on the edge of the range, where Newton's method stalls."""
        (low, high), linear, scored = self.family.linear_range, self.linear(start), self.weights > 0
        room, current = _RETREAT * self.unit, start.copy()
        current[:, 0] += np.maximum(low + room - np.where(scored, linear, np.inf).min(axis=1), 0)
        current[:, 0] += np.minimum(high - room - np.where(scored, linear, -np.inf).max(axis=1), 0)
        mean = (weighted_sum(self.weights, self.y) / self.weights.sum(axis=-1))[..., None]
        for nudge in _NUDGES:
            solution = replace(self, y=self.y + nudge * (mean - self.y))._newton(current)
            current = solution if nudge == _NUDGES[0] else np.where(np.isnan(solution), current, solution)
        return current

    def _newton(
        self, start: Floats, fallback_start: Floats | None = None, at_start: Derivatives | None = None
    ) -> Floats:
        solution = np.full_like(start, np.nan)
        active = np.flatnonzero(~np.isnan(start).any(axis=1))
        problem, current = self.take(active), start[active]
        safe = _SAFE_STEP if self.family.canonical else _LAST_STEP
        for _ in range(_MOST_STEPS):
            if not len(active):
                break
            step = problem._newton_step(current) if at_start is None else self._step(*at_start)[active]
            reach = problem._reach(step)
            done = (reach < _LAST_STEP) | self.family.least_squares
            moved = current + step
            solution[active[done]] = moved[done]
            bold = np.flatnonzero(~done & ~(reach < safe))
            if len(bold):
                moved[bold] = problem.take(bold)._descend(
                    current[bold], step[bold], rows_of(fallback_start, active[bold])
                )
            fallback_start = at_start = None
            going = np.flatnonzero(~done & ~np.isnan(moved[:, 0]))
            problem, current, active = problem.take(going), moved[going], active[going]
        return solution

    def _reach(self, coefficients: Floats) -> Floats:
        return (np.abs(coefficients[:, 0]) + np.abs(coefficients[:, 1]) * self.extent) / self.unit

    def _descend(self, current: Floats, step: Floats, fallback: Floats | None) -> Floats:
        """As much of each step as lowers the deviance, or the `fallback` coefficients if they are better still."""
        moved, reached = np.full_like(current, np.nan), np.full(len(current), np.inf)
        ceiling = self.deviance(current) * (1 + 1e-12)
        step = step * np.minimum(1, (10 + self._reach(current)) / self._reach(step))[:, None]
        trying = np.flatnonzero(np.isfinite(ceiling) & np.isfinite(step).all(axis=1))
        for halvings in range(_MOST_HALVINGS):
            if not len(trying):
                break
            trial = current[trying] + step[trying] / 2**halvings
            deviance = self.take(trying).deviance(trial)
            lower = deviance <= ceiling[trying]
            moved[trying[lower]], reached[trying[lower]] = trial[lower], deviance[lower]
            trying = trying[~lower]
        return moved if fallback is None else np.where((self.deviance(fallback) < reached)[:, None], fallback, moved)

    def _newton_step(self, coefficients: Floats) -> Floats:
        linear = self.linear(coefficients)
        if self.family.canonical:
            gradient, curvature = canonical_derivatives(self.family, self.y, linear)
            gradient *= self.weights
            curvature *= self.weights
            return self._step(gradient, curvature)
        gradient, observed, expected = self._derivatives(linear)
        step = self._step(gradient, observed)
        indefinite = np.isnan(step[:, :1])
        return np.where(indefinite, self._step(gradient, expected), step) if indefinite.any() else step

    def _derivatives(self, linear: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's weighted gradient, observed curvature and expected curvature."""
        family, link = self.family, self.family.link
        mean, slope = link.mean(linear), link.slope(linear)
        if family.distribution == "binomial":
            mean = np.clip(mean, EDGE, 1 - EDGE)
        variance = family.variance(mean, self.theta)
        score, expected = (self.y - mean) / variance, slope**2 / variance
        observed = expected - score * (
            link.second_derivative(linear) - expected * family.variance_slope(mean, self.theta)
        )
        gradient, observed, expected = (
            np.where(self.weights > 0, self.weights * rows, 0) for rows in (score * slope, observed, expected)
        )
        return gradient, observed, expected

    def _step(self, gradient: Floats, curvature: Floats) -> Floats:
        """(b, 2) Newton's step, or NaN where the curvature is not positive."""
        step = np.zeros((len(gradient), 2))
        ones = np.ones(gradient.shape[1])  # a product is quicker than a sum
        total = curvature @ ones
        step[:, 0] = gradient @ ones / np.where(total > 0, total, np.nan)
        if self.x is not None:
            leverage = curvature * self.x
            centre, square = leverage @ ones / total, np.vecdot(leverage, self.x)
            spread = square * (1 + 1e-14) - total * centre**2  # rounding must not turn it negative
            tilt = np.vecdot(gradient, self.x) - centre * total * step[:, 0]
            step[:, 1] = tilt / np.where(spread > 0, spread, np.nan)
            step[:, 0] -= centre * step[:, 1]
        return step
