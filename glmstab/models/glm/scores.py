"""A GLM's predictions, and the quantities that several of its metrics share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special

from glmstab.arrays import Bools, Floats, Ints, rows_of
from glmstab.fit.likelihood import LEAST_CURVATURE, Sums
from glmstab.fit.lines import Lines, line_sums
from glmstab.metrics import Calibration, Predictions, Scored
from glmstab.metrics.recalibration import Recalibration, Regressor
from glmstab.metrics.scored import RESOLUTION
from glmstab.models.glm.likelihood import GLM

_CERTAIN = 100.0  # a logit whose probability is 1 to the last digit
_WILD = 2  # times the null deviance
_GLANCE = 48  # rows enough to show, nearly always, that events and non-events overlap
_ROUNDING = 1e-12  # relative, in a linear predictor that has units or in a deviance


@dataclass(frozen=True, eq=False)
class GLMPredictions(Predictions):
    """A binomial response is a proportion."""

    shares_response = False

    def scored(self, counts: Floats, prior: Floats, trials: Floats | None = None) -> "GLMScored":
        return GLMScored(self, counts, prior, trials)

    def pooled(self, counts: Floats) -> Self:
        """A pool has one null model, and so one theta: that of its folds' mean overdispersion."""
        if self.auxiliary is None:
            return self
        shares = (counts / counts.sum(axis=1, keepdims=True))[:, None]
        return replace(self, auxiliary=1 / (shares @ (1 / self.auxiliary)))

    def bounded(self, which: Bools, units: Floats) -> Self:
        link = self.kind.link
        if self.binomial:
            least = 0.5 / (units.sum() + 1)
            within = np.clip(self.linear, *link.linear(np.array([least, 1 - least])))
        else:
            exposure = np.zeros(len(units)) if self.offset is None else self.offset
            within = np.maximum(self.linear, exposure + np.log(0.5 / (np.exp(exposure) @ units))[..., None])
        linear = np.where(which[:, None], within, self.linear)
        return replace(self, mean=link.mean(linear), linear=linear)

    @cached_property
    def family(self) -> Any:
        return self.kind.given(self.auxiliary)

    @property
    def binomial(self) -> bool:
        return self.kind.highest == 1

    @cached_property
    def resolution(self) -> Floats:
        if self.kind.link.unitless:
            return np.full(len(self), RESOLUTION)
        return _ROUNDING * np.maximum(self.linear.max(axis=1), -self.linear.min(axis=1))

    @cached_property
    def residuals(self) -> Floats:
        return self.y - self.mean

    @cached_property
    def variances(self) -> Floats | float:
        return 1.0 if self.kind.least_squares else self.family.variance(self.mean) + LEAST_CURVATURE

    @cached_property
    def squared_errors(self) -> Floats:
        return np.square(self.residuals)

    @cached_property
    def scored_deviances(self) -> Floats:
        if self.kind.loss.quadratic:
            return self.squared_errors
        return self.family.scored_deviance(self.y, self.mean, self.linear)

    @property
    def log_losses(self) -> Floats:
        return self.scored_deviances / 2

    @property
    def deviances(self) -> Floats:
        return self.scored_deviances - 2 * entropy(self.y) if self.binomial else self.scored_deviances


def entropy(share: Floats) -> Floats:
    """The log loss of predicting a share by itself."""
    return special.entr(share) + special.entr(1 - share)


@dataclass(frozen=True, eq=False)
class GLMScored(Scored):
    """Deviances here are means of the `scored_deviances`."""

    predictions: GLMPredictions

    def calibrations(self) -> dict[str, Calibration]:
        return {"": Calibration(self.predictions.mean, self.predictions.y, self.weights)}

    @cached_property
    def mean_response(self) -> Floats:
        return self.average(self.predictions.y)

    @cached_property
    def auc(self) -> Floats:
        share = self.mean_response
        excess = np.vecdot(self.rank_weights, self.predictions.y) / (2 * share * (1 - share) * self.total**2)
        return np.where(self._inside_range, np.clip(0.5 + excess, 0, 1), np.nan)

    @cached_property
    def deviance(self) -> Floats:
        return self.average(self.predictions.scored_deviances)

    def _deviance_at(self, linear: Floats) -> Floats:
        given = self.predictions
        return self.average(given.family.scored_deviance(given.y, given.kind.link.mean(linear), linear))

    @cached_property
    def null_deviance(self) -> Floats:
        """That of the best model with only an intercept and the offset; NaN if the response is constant."""
        given = self.predictions
        if given.offset is not None:
            if (
                len(given) > 1
                and self.counts.ndim == given.y.ndim == given.offset.ndim == 1
                and given.auxiliary is None
            ):
                return replace(self, predictions=given.take(slice(1))).null_deviance.repeat(len(given))
            deviance = self._deviance_at(
                given.offset + self._shift(given.offset, given.kind.link.mean(given.offset))[:, None]
            )
            return np.where(deviance > 0, deviance, np.nan)
        if given.binomial:
            return np.where(self._inside_range, 2 * entropy(self.mean_response), np.nan)
        # The deviance about any centre is that about the mean plus the mean's own, so one centre serves all weights.
        centre = given.y.mean(axis=-1, keepdims=True)
        about_centre = self.average(given.family.unit_deviance(given.y, centre))
        spread = about_centre - given.family.unit_deviance(self.mean_response[:, None], centre)[:, 0]
        return np.where(spread > _ROUNDING * about_centre, spread, np.nan)

    # Recalibration

    @cached_property
    def _likelihood(self) -> GLM:
        given, lines = self.predictions, Lines(self._regressor.x, intercept=True)
        fixed = None if given.auxiliary is None else given.auxiliary[:, 0]
        weights = np.broadcast_to(self.weights, lines.x.shape)
        return GLM(lines, given.y, given.offset, np.ones(lines.n), weights, family=given.kind, fixed=fixed)

    def _shift(self, offset: Floats, mean: Floats, known: Sums | None = None) -> Floats:
        """The best intercept beside an offset that predicts `mean`. With no sums `known` at 0, it starts where the mean
        prediction would be right, which for the log link is the answer.
        """
        link, start = self.predictions.kind.link, np.zeros((len(self.predictions), 2))
        if known is None:
            start[:, 0] = np.nan_to_num(
                link.linear(self.mean_response) - link.linear(self.average(mean)), posinf=0, neginf=0
            )
        likelihood = self._likelihood.with_offset(offset)
        return Recalibration.fit(likelihood, self._inside_range, False, (start, start[:, :0]), known).level

    @cached_property
    def shift(self) -> Floats:
        """What must be added to the linear predictor for it to fit best."""
        return self._shift(self.predictions.linear, self.predictions.mean, self._sums_as_given)

    @cached_property
    def _regressor(self) -> Regressor:
        return Regressor.of(self)

    @cached_property
    def _sums_as_given(self) -> Sums | None:
        """Where every recalibration starts, and a training one ends. Under a canonical link the means give them."""
        given, likelihood = self.predictions, self._likelihood
        if not likelihood.hessian_is_information:
            return None
        sums = line_sums(self._regressor.x, self.weights * given.residuals, likelihood.weights * given.variances)
        return self.deviance * self.total + (likelihood.saturated if given.binomial else 0), *sums

    @cached_property
    def _line(self) -> Recalibration:
        as_given = np.column_stack([self._regressor.centre, self._regressor.spread])
        as_given[self._wild] = np.nan
        return Recalibration.fit(
            self._likelihood, self.has_slope, True, (as_given, as_given[:, :0]), self._sums_as_given
        )

    @property
    def _wild(self) -> Bools:
        """Whether the predictions are too bad, as under separation, to start their own recalibration from."""
        return self.predictions.kind.has_edge & (self.deviance > _WILD * self.null_deviance)

    @property
    def slope(self) -> Floats:
        return self._line.tilt / self._regressor.spread

    @property
    def intercept(self) -> Floats:
        return self._line.level - self._regressor.centre * self.slope

    @cached_property
    def recalibrated(self) -> Floats:
        """(b, n) the linear predictor after `intercept` and `slope`, or its limit where there is no finite slope."""
        linear = self._line.level[:, None] + self._line.tilt[:, None] * self._regressor.x
        if self.predictions.offset is not None:
            linear += self.predictions.offset
        if len(lacking := np.flatnonzero(~self.has_slope)):
            linear[lacking] = self._limit(lacking)
        return linear

    def _limit(self, which: Ints) -> Floats:
        """As the slope grows, rows on either side of the dividing value become certain; those at it get their mean."""
        given = self.predictions.take(which)
        low_event, high_event, _, high_other = self._ranges(which)
        rising = low_event >= high_other - given.resolution
        beyond = np.where(rising, 1, -1)[:, None] * (
            given.fitted_part - np.where(rising, low_event, high_event)[:, None]
        )
        on_edge = np.abs(beyond) <= given.resolution[:, None]
        edge = GLMScored(given, rows_of(self.weights, which) * on_edge, np.ones(on_edge.shape[1]))
        base = np.zeros(beyond.shape[1]) if given.offset is None else given.offset
        at_edge = np.where(
            edge._inside_range[:, None], base + edge._shift(base, given.kind.link.mean(base))[:, None], _CERTAIN
        )
        return np.where(on_edge, at_edge, np.sign(beyond) * _CERTAIN)

    def _ranges(self, which: Ints, rows: slice = slice(None)) -> tuple[Floats, Floats, Floats, Floats]:
        """The least and greatest fitted part among scored rows with an event, then among those with a non-event.

        Where the response has no floor, every row counts as an event; where it has no ceiling, as a non-event.
        """
        predictions = self.predictions
        x, y, weights = (rows_of(a[..., rows], which) for a in (predictions.fitted_part, predictions.y, self.weights))
        scored = weights > 0
        events = np.where(scored & (y > 0) if predictions.kind.has_edge else scored, x, np.nan)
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
        if predictions.kind.has_edge:
            inside &= self.mean_response > 0
        if predictions.binomial:
            inside &= self.average(1 - predictions.y) > 0
        return inside

    # The indexes of rms

    @cached_property
    def _recalibrated_deviance(self) -> Floats:
        return self._deviance_at(self.recalibrated)

    @property
    def dxy(self) -> Floats:
        return 2 * self.auc - 1

    @property
    def nagelkerke(self) -> Floats:
        return np.expm1(self._recalibrated_deviance - self.null_deviance) / np.expm1(-self.null_deviance)

    @property
    def discrimination(self) -> Floats:
        return self.null_deviance - self._recalibrated_deviance - 1 / self.size

    @property
    def unreliability(self) -> Floats:
        return self.deviance - self._recalibrated_deviance - 2 / self.size

    @property
    def g(self) -> Floats:
        return np.where(self.is_flat, 0, np.abs(self.slope) * self.mean_difference(self.predictions.fitted_part))

    @property
    def gp(self) -> Floats:
        return self.mean_difference(np.tanh(self.recalibrated / 2)) / 2  # a probability is (1 + tanh(logit / 2)) / 2
