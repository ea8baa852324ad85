"""Scores of models that are judged by their likelihood ratio against the null model, as rms judges them."""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Self

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.fit import Likelihood
from glmstab.fit.lines import Lines
from glmstab.metrics.metric import Metric, constant
from glmstab.metrics.recalibration import Recalibration, Regressor
from glmstab.metrics.scored import Predictions, Scored

_WILD = 15  # predictors further than this from their mean, as under separation, are a poor start for a slope


@dataclass(frozen=True, eq=False)
class RelativePredictions(Predictions):
    """Of a kind whose linear predictor means something only beside a baseline, thresholds or a scale."""

    reach: Floats | None = None  # (b, 1) the furthest from their median that a calibration slope takes the predictors
    drawn: Floats | None = None  # (b, n) the counts that the models were fitted to, if these are the analysed rows

    @property
    def unit(self) -> Floats | float:
        """The change in the linear predictor that multiplies a hazard or the odds by about e."""
        return 1.0

    def bounded(self, which: Bools, units: Floats) -> Self:
        return replace(self, reach=np.where(which[:, None], np.log(2 * units.sum() + 2), np.inf))

    @cached_property
    def fitted_part(self) -> Floats:
        fitted = self.linear if self.offset is None else self.linear - self.offset
        if self.reach is None:
            return fitted
        middle, reach = np.median(fitted, axis=1, keepdims=True), self.reach * self.unit
        return fitted.clip(middle - reach, middle + reach)


@dataclass(frozen=True, eq=False)
class RelativeScored(Scored):
    """Deviances here are sums over the rows."""

    predictions: RelativePredictions

    @cached_property
    def concordance(self) -> Floats:
        raise NotImplementedError

    @cached_property
    def _regressor(self) -> Regressor:
        return Regressor.of(self)

    @cached_property
    def _likelihood(self) -> Likelihood:
        given = self.predictions
        lines = Lines(self._regressor.x, not given.kind.absorbs_intercept, len(given.kind.auxiliary_names))
        return given.kind.likelihood(
            lines, given.y, given.offset, self.prior, np.broadcast_to(self.counts, lines.x.shape)
        )

    @cached_property
    def _informative(self) -> Bools:
        return (self.total > 0) & (self._likelihood.failures() == "")

    @cached_property
    def _as_given(self) -> tuple[Floats, Floats]:
        auxiliary, regressor = self.predictions.auxiliary, self._regressor
        mean = np.zeros((len(self.predictions), 0)) if auxiliary is None else auxiliary.mean(axis=1)
        return np.column_stack([regressor.centre, regressor.spread]), mean

    @cached_property
    def line(self) -> Recalibration:
        (line, auxiliary), unit = self._as_given, np.mean(np.atleast_2d(self.predictions.unit), axis=1, keepdims=True)
        start = np.where(line[:, 1:] < _WILD * unit, line, np.nan), auxiliary
        return Recalibration.fit(self._likelihood, self._informative & ~self.is_flat, True, start)

    @cached_property
    def null(self) -> Recalibration:
        return Recalibration.fit(self._likelihood, self._informative, False)

    @cached_property
    def null_deviance(self) -> Floats:
        offset = self.predictions.offset
        if self.counts.ndim > 1 or (offset is not None and offset.ndim > 1):
            return self.null.deviance
        # All replicates are scored on the same rows.
        first = self._informative & (np.arange(len(self.predictions)) == 0)
        return np.full(len(first), Recalibration.fit(self._likelihood, first, False).deviance[0])

    @cached_property
    def slope(self) -> Floats:
        slope = self.line.tilt / self._regressor.spread
        slope[self.line.separated] = np.nan
        return slope

    @property
    def intercept(self) -> Floats:
        return self.line.level - self._regressor.centre * self.slope

    @cached_property
    def recalibrated_deviance(self) -> Floats:
        return np.where(self.is_flat, self.null_deviance, self.line.deviance)

    def deviance_at_slope_1(self, auxiliary: Floats) -> Floats:
        every, likelihood = np.arange(len(self.predictions)), self._likelihood
        active = np.tile([likelihood.matrix.intercept, True], (len(every), 1))
        return likelihood.deviance_under(every, active, self._as_given[0], auxiliary)

    @property
    def on_own_rows(self) -> Bools:
        """Whether this is a training score, for which rms takes the calibration to be perfect."""
        drawn = self.predictions.drawn
        return np.zeros(len(self.predictions), bool) if drawn is None else np.all(drawn == self.counts, axis=1)

    @property
    def likelihood_ratio(self) -> Floats:
        return self.null_deviance - self.recalibrated_deviance

    @property
    def cox_snell(self) -> Floats:
        return -np.expm1(-self.likelihood_ratio / self.total)

    @property
    def nagelkerke(self) -> Floats:
        return self.cox_snell / -np.expm1(-self.null_deviance / self.total)

    @property
    def dxy(self) -> Floats:
        return 2 * self.concordance - 1

    @property
    def g(self) -> Floats:
        return np.where(self.is_flat, 0, np.abs(self.slope) * self.mean_difference(self.predictions.fitted_part))


C = Metric("c", False, attrgetter("concordance"), no_information=constant(0.5), limits=(0, 1), ranks=True)
SLOPE = Metric("slope", False, attrgetter("slope"), no_information=constant(0.0), calibrates=True, ranks=True)
