"""Predictions of survival, and their scores."""

from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np

from glmstab.arrays import Floats
from glmstab.errors import GlmstabError
from glmstab.metrics import Calibration, Metric, constant
from glmstab.metrics.relative import SLOPE, C, RelativePredictions, RelativeScored
from glmstab.metrics.smoother import calibration_index
from glmstab.models.survival.horizon import AtHorizon, censoring_weights
from glmstab.models.survival.times import RiskSets


@dataclass(frozen=True, eq=False)
class SurvivalPredictions(RelativePredictions):
    """With a horizon, `mean` is the risk of an event by then. Without one, it is the exponential of `linear`."""

    def scored(self, counts: Floats, prior: Floats, trials: Floats | None = None) -> "SurvivalScored":
        return SurvivalScored(self, counts, prior)

    @property
    def unit(self) -> Floats | float:
        return 1.0 if self.auxiliary is None else self.auxiliary[:, :, 0]

    @cached_property
    def sets(self) -> RiskSets:
        return RiskSets.of(self.y)


@dataclass(frozen=True, eq=False)
class SurvivalScored(RelativeScored):
    predictions: SurvivalPredictions

    @cached_property
    def _weights(self) -> Floats:
        return np.require(np.broadcast_to(self.weights, self.predictions.linear.shape), float, ["C", "W"])

    @cached_property
    def concordance(self) -> Floats:
        """Harrell's, over the pairs of an event and a row of its stratum that is at risk then and outlasts it."""
        from glmstab.models.survival.pairs import count_pairs

        given, sets, pairs = self.predictions, self.predictions.sets, np.empty((len(self.predictions), 2))
        rows = np.flatnonzero(sets.first <= sets.last)
        by_last, by_first = rows[np.lexsort((sets.status[rows], -sets.last[rows]))], rows[np.argsort(-sets.first[rows])]
        count_pairs(sets.status, sets.first, sets.last, by_last, by_first, given.ranking.ranks, self._weights, pairs)
        share = (pairs[:, 0] / pairs[:, 1]).clip(0, 1)
        return share if given.kind.predicts_hazard else 1 - share

    @property
    def r2(self) -> Floats:
        """After recalibration, so any risk score has one. It is negative if the predictions run the wrong way."""
        size = self.nagelkerke if self.predictions.kind.predicts_hazard else self.cox_snell
        return np.where(self.line.tilt < 0, -size, size)

    @cached_property
    def at_horizon(self) -> AtHorizon:
        given, horizon = self.predictions, self.predictions.kind.horizon
        failed = given.y["status"] * (given.y["time"] <= horizon)
        return AtHorizon(given.mean, failed, censoring_weights(given.y, self._weights, horizon))

    def calibrations(self) -> dict[str, Calibration]:
        if self.predictions.kind.horizon is None:
            raise GlmstabError(
                "A survival model's risks are those of an event by some time.", fix="Run it with, say, `horizon=365`."
            )
        found = self.at_horizon
        return {"": Calibration(found.risk, found.failed, np.nan_to_num(found.weights))}

    @property
    def observed_over_expected(self) -> Floats:
        expected = self.average(self.predictions.mean)
        return self.at_horizon.observed / np.where(expected > 0, expected, np.nan)

    # The indexes of rms, which gives an empty Cox model fixed values

    @property
    def discrimination(self) -> Floats:
        return np.where(self.is_flat, 0, (self.likelihood_ratio - 1) / self.null_deviance)

    @property
    def unreliability(self) -> Floats:
        lost = self.deviance_at_slope_1(self.line.auxiliary) - self.recalibrated_deviance
        lost *= 1 if self.predictions.kind.predicts_hazard else -1  # as for `psm`, whose U is below 0
        return np.where(self.is_flat, 0, np.where(self.on_own_rows, -2, lost) / self.null_deviance)


def _brier_over_pairs(scored: SurvivalScored) -> float:
    risk, observed = scored.predictions.mean, scored.at_horizon.observed
    return float((scored.average(risk**2) + observed * (1 - 2 * scored.average(risk)))[0])


def _discordance(scored: SurvivalScored) -> Floats:
    return 1 - scored.concordance


DISCORDANCE = Metric("discordance", True, _discordance, limits=(0, 1))
OVER_ALL_TIMES = (C, SLOPE, Metric("r2", False, attrgetter("r2"), no_information=constant(0.0), limits=(-1, 1)))
AT_HORIZON = (
    Metric("auc", False, attrgetter("at_horizon.auc"), no_information=constant(0.5), limits=(0, 1), ranks=True),
    Metric("brier", True, attrgetter("at_horizon.brier"), no_information=_brier_over_pairs, limits=(0, 1)),
    Metric("oe", False, attrgetter("observed_over_expected"), calibrates=True, limits=(0, np.inf)),
    Metric("ici", True, calibration_index, limits=(0, np.inf)),
)
