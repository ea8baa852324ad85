"""Predictions under one set of weights, and the quantities that several metrics share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.metrics.predictions import Predictions
from glmstab.metrics.recalibration import Recalibration
from glmstab.metrics.rows import Derivatives, entropy, log_losses, rows_of, weighted_sum

_NON_NEGATIVE = ("binomial", "poisson", "negbin")
_CERTAIN = 100.0  # a logit whose probability is 1 to the last digit
_GLANCE = 48  # rows enough to show, nearly always, that events and non-events overlap


@dataclass(frozen=True, eq=False)
class Scored:
    """Training, test and out-of-bag scores differ only in these weights. Every property is (b,) unless it says not."""

    predictions: Predictions
    weights: Floats  # (n,) or (b, n) counts times prior weights times trials
    size: Floats  # (b,) the number of observations: counts times trials

    @cached_property
    def total(self) -> Floats:
        return np.broadcast_to(self.weights.sum(axis=-1), len(self.predictions))

    def average(self, values: Floats) -> Floats:
        return weighted_sum(self.weights, values) / self.total

    @cached_property
    def mean_response(self) -> Floats:
        return self.average(self.predictions.y)

    @cached_property
    def rank_weights(self) -> Floats:
        """(b, n) such that a sum of values times these is the sum, over pairs, of the higher-ranked less the lower."""
        balance = self.predictions.ranking.balance(self.weights)
        balance *= self.weights
        return balance

    @cached_property
    def auc(self) -> Floats:
        share = self.mean_response
        excess = np.vecdot(self.rank_weights, self.predictions.y) / (2 * share * (1 - share) * self.total**2)
        return np.where(self._inside_range, np.clip(0.5 + excess, 0, 1), np.nan)

    @cached_property
    def deviance(self) -> Floats:
        """The mean deviance; for a binomial family, of single trials, so that grouping them changes nothing."""
        predictions = self.predictions
        return 2 * self.average(predictions.log_losses) if predictions.binomial else self.average(predictions.deviances)

    @cached_property
    def deviance_about_mean(self) -> Floats:
        """The `deviance` of predicting the mean response; NaN if the response is constant."""
        predictions = self.predictions
        if predictions.binomial:
            return np.where(self._inside_range, 2 * entropy(self.mean_response), np.nan)
        # The deviance about any centre is that about the mean plus the mean's own, so one centre serves all weights.
        deviance, theta = predictions.family.unit_deviance, predictions.shape_parameter
        centre = predictions.y.mean(axis=-1, keepdims=True)
        about_centre = self.average(deviance(predictions.y, centre, theta))
        spread = about_centre - deviance(self.mean_response[:, None], centre, theta)[:, 0]
        return np.where(spread > 1e-12 * about_centre, spread, np.nan)

    @cached_property
    def null_deviance(self) -> Floats:
        """The `deviance` of the best model with only an intercept and the offset."""
        offset = self.predictions.offset
        if offset is None:
            return self.deviance_about_mean
        problem, coefficients = self._shift(offset, self.predictions.family.link.mean(offset))
        deviance = problem.deviance(coefficients) / self.total
        return np.where(deviance > 0, deviance, np.nan)

    @cached_property
    def shift(self) -> Floats:
        """What must be added to the linear predictor for it to fit best."""
        return self._shift(self.predictions.linear, self.predictions.mean, self._derivatives)[1][:, 0]

    @property
    def intercept(self) -> Floats:
        centre, _, coefficients = self._line
        return coefficients[:, 0] - centre * coefficients[:, 1]

    @property
    def slope(self) -> Floats:
        return self._line[2][:, 1]

    @cached_property
    def recalibrated(self) -> Floats:
        """(b, n) the linear predictor after `intercept` and `slope`, or its limit where there is no finite slope."""
        _, problem, coefficients = self._line
        linear = problem.linear(coefficients)
        lacking = np.flatnonzero(~self.has_slope)
        if len(lacking):
            linear[lacking] = self._limit(lacking)
        return linear

    @cached_property
    def recalibrated_deviance(self) -> Floats:
        """The `deviance` of `recalibrated`, for a binomial family."""
        return 2 * self.average(log_losses(self.predictions.family, self.predictions.y, self.recalibrated))

    @cached_property
    def is_flat(self) -> Bools:
        """Whether the fitted part is the same for all scored rows, as in the empty model."""
        flat, lacking = np.zeros(len(self.predictions), bool), np.flatnonzero(~self.has_slope)
        ends = np.array(self._ranges(lacking))
        flat[lacking] = np.fmax.reduce(ends) - np.fmin.reduce(ends) <= self.predictions.resolution[lacking]
        return flat

    def _limit(self, which: Ints) -> Floats:
        """As the slope grows, rows on either side of the dividing value become certain; those at it get their mean."""
        given = self.predictions.take(which)
        low_event, high_event, _, high_other = self._ranges(which)
        rising = low_event >= high_other - given.resolution
        beyond = np.where(rising, 1, -1)[:, None] * (
            given.fitted_part - np.where(rising, low_event, high_event)[:, None]
        )
        on_edge = np.abs(beyond) <= given.resolution[:, None]
        edge = Scored(given, rows_of(self.weights, which) * on_edge, self.size[which])
        base = np.zeros(beyond.shape[1]) if given.offset is None else given.offset
        problem, coefficients = edge._shift(base, given.family.link.mean(base))
        at_edge = np.where(edge._inside_range[:, None], problem.linear(coefficients), _CERTAIN)
        return np.where(on_edge, at_edge, np.sign(beyond) * _CERTAIN)

    def _ranges(self, which: Ints, rows: slice = slice(None)) -> tuple[Floats, Floats, Floats, Floats]:
        """The least and greatest fitted part among scored rows with an event, then among those with a non-event.

        Where the response has no floor, every row counts as an event; where it has no ceiling, as a non-event.
        """
        predictions = self.predictions
        x, y, weights = (rows_of(a[..., rows], which) for a in (predictions.fitted_part, predictions.y, self.weights))
        scored = weights > 0
        events = np.where(scored & (y > 0) if predictions.family.distribution in _NON_NEGATIVE else scored, x, np.nan)
        others = np.where(scored & (y < 1) if predictions.binomial else scored, x, np.nan)
        least, greatest = np.fmin.reduce, np.fmax.reduce
        return least(events, axis=1), greatest(events, axis=1), least(others, axis=1), greatest(others, axis=1)

    @cached_property
    def has_slope(self) -> Bools:
        """False where the predictions are constant or separate the responses, so that no finite slope is best."""
        count, n = self.predictions.linear.shape
        overlap = np.zeros(count, bool)
        for rows in (slice(None, None, max(1, n // _GLANCE)), slice(None)):
            unsure = np.flatnonzero(~overlap)
            if len(unsure):
                low_event, high_event, low_other, high_other = self._ranges(unsure, rows)
                depth = np.minimum(high_other - low_event, high_event - low_other)
                overlap[unsure] = depth > self.predictions.resolution[unsure]
        return overlap

    @cached_property
    def _inside_range(self) -> Bools:
        """Whether the mean response is one that a finite linear predictor can give."""
        inside, predictions = self.total > 0, self.predictions
        if predictions.family.distribution in _NON_NEGATIVE:
            inside &= self.mean_response > 0
        if predictions.binomial:
            inside &= self.average(1 - predictions.y) > 0
        return inside

    def _problem(self, base: Floats | None, x: Floats | None) -> Recalibration:
        given = self.predictions
        extent = np.zeros(len(given)) if x is None else np.maximum(x.max(axis=1), -x.min(axis=1))
        return Recalibration(given.family, given.y, self.weights, given.shape_parameter, base, x, extent, given.unit)

    @cached_property
    def _derivatives(self) -> Derivatives | None:
        """At the predictions as given, where every recalibration starts, and where a training score also ends."""
        if not self.predictions.family.canonical:
            return None
        gradient, curvature = self.predictions.derivatives
        return self.weights * gradient, self.weights * curvature

    def _shift(self, linear: Floats, mean: Floats, at_zero: Derivatives | None = None) -> tuple[Recalibration, Floats]:
        """The regression on an intercept alone, with `linear` as its offset, and its coefficients."""
        link, problem = self.predictions.family.link, self._problem(linear, None)
        zero = np.where(self._inside_range[:, None], np.zeros(2), np.nan)
        matching = link.linear(self.mean_response) - link.linear(self.average(mean))
        guess = zero + np.outer(np.where(np.isfinite(matching), matching, 0), [1, 0])
        return problem, problem.solve(guess, zero) if at_zero is None else problem.solve(zero, guess, at_zero)

    @cached_property
    def _line(self) -> tuple[Floats, Recalibration, Floats]:
        """The centre of the fitted part, the regression on that part once centred, and its coefficients."""
        predictions = self.predictions
        centre = self.average(predictions.fitted_part)
        problem = self._problem(predictions.offset, predictions.fitted_part - centre[:, None])
        as_given = np.column_stack([centre, np.where(self.has_slope, 1, np.nan)])
        # Predictions may be so wild that a flat line is the nearer start.
        level = predictions.family.link.linear(self.mean_response)
        if predictions.offset is not None:
            level = level - self.average(predictions.offset)
        return (
            centre,
            problem,
            problem.solve(as_given, np.column_stack([level, np.zeros_like(level)]), self._derivatives),
        )
