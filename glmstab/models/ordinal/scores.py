"""Predictions of an ordered response, and their scores."""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np
from scipy import special

from glmstab.arrays import TINY, Floats, Ints, Responses
from glmstab.metrics import Calibration, Metric, mean_loss
from glmstab.metrics.metric import RowLosses, mean_of
from glmstab.metrics.relative import SLOPE, C, RelativePredictions, RelativeScored


@dataclass(frozen=True, eq=False)
class OrdinalPredictions(RelativePredictions):
    """`mean` is the expected level, counted from 1, and `auxiliary` holds the thresholds."""

    def scored(self, counts: Floats, prior: Floats, trials: Floats | None = None) -> "OrdinalScored":
        return OrdinalScored(self, counts, prior)

    def for_users(self, replicate: int) -> tuple[Responses, Floats]:
        """Levels counted from 0, and each row's probability of each."""
        own = self.take(slice(replicate, replicate + 1))
        return self.y, np.column_stack([own.probability(level)[0] for level in range(len(self.kind.levels))])

    def threshold(self, number: int | Ints) -> Floats:
        """(b, 1) or (b, n): the one above that level, or above each row's; infinite at either end."""
        assert self.auxiliary is not None
        every = np.pad(self.auxiliary, ((0, 0), (0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
        return np.take_along_axis(every, np.reshape(number, (1, -1, 1)) + 1, axis=2)[:, :, 0]

    def above(self, level: int) -> Floats:
        """(b, n) the probability of a higher level."""
        return self.kind.latent.at(self.threshold(level) - self.linear)[1]

    def probability(self, level: int | Ints) -> Floats:
        upper, lower = (self.kind.latent.at(self.threshold(each) - self.linear) for each in (level, level - 1))
        return upper[0] * lower[1] - upper[1] * lower[0]

    @cached_property
    def log_losses(self) -> Floats:
        losses = -np.log(np.maximum(self.probability(self.y.astype(np.intp)), TINY))
        return losses if self.reach is None else np.minimum(losses, self.reach)

    @cached_property
    def ranked_probability_scores(self) -> Floats:
        """The mean, over the thresholds, of the Brier score for lying above one (Epstein, 1969)."""
        thresholds = range(len(self.kind.levels) - 1)
        return sum(((self.y > level) - self.above(level)) ** 2 for level in thresholds) / np.array(len(thresholds))


@dataclass(frozen=True, eq=False)
class OrdinalScored(RelativeScored):
    predictions: OrdinalPredictions

    def calibrations(self) -> dict[str, Calibration]:
        given = self.predictions
        return {
            label: Calibration(given.above(level), 1.0 * (given.y > level), self.weights)
            for level, label in enumerate(given.kind.levels[1:])
        }

    @cached_property
    def concordance(self) -> Floats:
        """Over the pairs of rows of different levels."""
        given, excess, pairs = self.predictions, np.zeros(len(self.predictions)), np.zeros(len(self.predictions))
        for level in range(1, len(given.kind.levels)):
            own, lower = self.weights * (given.y == level), self.weights * (given.y < level)
            excess += np.vecdot(own, given.ranking.balance(lower))
            pairs += own.sum(axis=-1) * lower.sum(axis=-1)
        return np.clip(0.5 + excess / (2 * pairs), 0, 1)

    @property
    def r2(self) -> Floats:
        return 1 - 2 * self.total * self.average(self.predictions.log_losses) / self.null_deviance

    # The indexes of rms. Several look only at the middle threshold.

    @property
    def _middle(self) -> int:
        return len(self.predictions.kind.levels) // 2 - 1

    @cached_property
    def _logit(self) -> Floats:
        return self.predictions.linear - self.predictions.threshold(self._middle)

    @cached_property
    def _recalibrated_logit(self) -> Floats:
        given = self.predictions
        linear = np.where(self.is_flat, 0, self.slope)[:, None] * given.fitted_part + (given.linear - given.fitted_part)
        thresholds = np.where(self.is_flat[:, None], self.null.auxiliary, self.line.auxiliary)
        return linear - (self.average(linear) + thresholds[:, self._middle])[:, None]

    @property
    def intercept(self) -> Floats:
        offset = self.predictions.linear - self.predictions.fitted_part
        return self.average(self._recalibrated_logit - offset) - self.slope * self.average(self._logit - offset)

    @property
    def brier(self) -> Floats:
        return self.average(((self.predictions.y > self._middle) - special.expit(self._logit)) ** 2)

    @property
    def discrimination(self) -> Floats:
        return (self.likelihood_ratio * self.size / self.total - 1) / self.size

    @property
    def unreliability(self) -> Floats:
        """On test rows rms sets the deviance of the middle split against that of all the levels."""
        split = 2 * self.average(np.logaddexp(0, self._logit) - (self.predictions.y > self._middle) * self._logit)
        return np.where(self.on_own_rows, 0, split - self.recalibrated_deviance / self.total) - 2 / self.size

    @property
    def gp(self) -> Floats:
        """On training rows rms takes the threshold just under the median level."""
        given, levels = self.predictions, np.arange(len(self.predictions.kind.levels))
        median = (self.weights @ (given.y[:, None] <= levels) < self.total[:, None] / 2).sum(1, keepdims=True)
        under = np.take_along_axis(self._as_given[1], np.maximum(median - 1, 0), axis=1)
        logit = np.where(self.on_own_rows[:, None], given.linear - under, self._recalibrated_logit)
        return self.mean_difference(special.expit(logit))

    @property
    def dxy(self) -> Floats:
        """Of the recalibrated predictions."""
        return np.where(self.slope < 0, -1, 1) * (2 * self.concordance - 1)


def _over_pairs(rows: RowLosses, scored: OrdinalScored) -> float:
    given, total = scored.predictions, 0.0
    for level in np.unique(given.y):
        as_if = replace(scored, predictions=given.against(np.full(len(given.y), level)))
        total += float((scored.average(1.0 * (given.y == level)) * mean_of(rows, as_if))[0])
    return total


def _r2_over_pairs(scored: OrdinalScored) -> float:
    return float(1 - 2 * scored.total[0] * _over_pairs(attrgetter("log_losses"), scored) / scored.null_deviance[0])


METRICS = (
    C,
    mean_loss("log_loss", attrgetter("log_losses"), _over_pairs),
    mean_loss("rps", attrgetter("ranked_probability_scores"), _over_pairs, (0, 1)),
    Metric("r2", False, attrgetter("r2"), no_information=_r2_over_pairs, limits=(-np.inf, 1)),
    SLOPE,
)
MIDDLE_BRIER = Metric("B", True, attrgetter("brier"), limits=(0, 1), ported=True)
