"""Cox's proportional hazards model."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from glmstab.arrays import LARGEST_EXPONENT, Bools, DesignMatrix, Floats, Ints, Responses, dense
from glmstab.errors import GlmstabWarning
from glmstab.fit import Matrix
from glmstab.metrics import Metric, rms
from glmstab.models.base import RCall
from glmstab.models.predictor import Rows
from glmstab.models.survival.kind import PAST_LAST_TIME, Survival, SurvivalPredictor
from glmstab.models.survival.partial import PartialLikelihood, log_hazards
from glmstab.models.survival.scores import SurvivalPredictions
from glmstab.models.survival.times import RiskSets
from glmstab.notation import TIME, Answer, Expression, Hazard, Statement, Sum, Symbol, apply, product, total

NO_EVENTS_IN_STRATUM, ABSENT_STRATUM = "a stratum with no events", "an absent stratum"


class CoxPredictor(SurvivalPredictor):
    """Each model has the baseline hazard of its own resample, which stays level after a stratum's last time.

    A stratum that a resample lacks gets the baseline of all strata together.
    """

    def on(self, rows: Rows) -> SurvivalPredictions:
        linear, horizon, cases = rows.linear - self.centre, self.kind.horizon, {}
        mean = np.exp(np.minimum(linear, LARGEST_EXPONENT)) if horizon is None else self.risk(rows, horizon)
        if self.kind.strata:
            events = self._greatest(self.analysed.y["status"]) > 0
            cases = {NO_EVENTS_IN_STRATUM: self._present & ~events, ABSENT_STRATUM: ~self._present}
        if horizon is not None:
            cases[PAST_LAST_TIME] = self._present & (self._last_times < horizon)
        return SurvivalPredictions(self.kind, rows.y, mean, linear, rows.offset, None, cases, drawn=self.drawn(rows))

    def risk(self, rows: Rows, time: float) -> Floats:
        hazard = self._log_hazard(self._jumps, time)
        if not self._present.all():
            hazard = np.where(self._present, hazard, self._log_hazard(self._pooled_jumps, time)[:, :1])
        stratum = np.nan_to_num(rows.y["stratum"]).astype(np.intp)
        hazard = np.where(np.isnan(rows.y["stratum"]), np.nan, hazard[:, stratum]) + rows.linear - self.centre
        return -np.expm1(-np.exp(np.minimum(hazard, LARGEST_EXPONENT)))

    def answer(self, rows: Rows, type: str, times: Floats, warn: bool) -> Floats | dict[Any, Floats]:
        last = self._last_times[0, np.nan_to_num(rows.y["stratum"]).astype(np.intp)]
        if warn and type == "survival" and (past := (last < times.max()) & (last > -np.inf)).any():
            said = f"No row {'of some strata ' * bool(self.kind.strata)}was followed beyond {last[past].min():g}"
            warnings.warn(f"{said}, so later survival is taken to be the same as then.", GlmstabWarning, stacklevel=4)
        return super().answer(rows, type, times, warn)

    def written(self, eta: Symbol, strata: Mapping[str, Expression]) -> tuple[list[Statement], dict[str, Answer]]:
        statements: list[Statement] = []
        parts = []
        for stratum, (label, within) in enumerate((strata or {"": 1.0}).items()):
            sets, jumps = self._jumps if self._present[0, stratum] else self._pooled_jumps
            own = (sets.strata == stratum * self._present[0, stratum]) & (jumps[0] > -np.inf)
            hazard = np.exp(np.logaddexp.accumulate(jumps[0, own]) + self.reference - self.centre.item())
            symbol = Symbol(f"H{stratum + 1 if strata else 0}")
            statements.append(Hazard(symbol, label, sets.times[own], hazard))
            parts.append(product(within, apply("at", symbol, TIME)))
        baseline = parts[0]
        if strata:
            statements.append(Sum(baseline := Symbol("baseline"), tuple(parts), (total(*strata.values()),)))
        survival = apply("exp", apply("-", product(baseline, apply("exp", eta))))
        answers = {"response": Answer("relative hazard", apply("exp", eta)), "survival": Answer("survival", survival)}
        return statements, answers

    def other_variance(self, rows: Rows, type: str, times: Floats) -> Floats | float:
        """That of the log of the cumulative baseline hazard, at given coefficients (Tsiatis, 1981)."""
        if type != "survival":
            return 0
        sets, stratum = self._jumps[0], np.nan_to_num(rows.y["stratum"]).astype(np.intp)
        squares = log_hazards(sets, self.kind.efron, self.analysed.linear - self.centre, self.counts, self.prior, True)
        logs = [self._log_hazard((sets, squares), time) - 2 * self._log_hazard(self._jumps, time) for time in times]
        return np.exp(np.concatenate(logs))[:, stratum]

    @cached_property
    def _stratum(self) -> Ints:
        return self.analysed.y["stratum"].astype(np.intp)

    def _greatest(self, values: Floats) -> Floats:
        """(b, strata) over the rows that each resample has."""
        order, sizes = np.argsort(self._stratum), np.bincount(self._stratum)
        seen = np.where((self.counts * self.prior)[:, order] > 0, values[order], -np.inf)
        return np.maximum.reduceat(seen, sizes.cumsum() - sizes, axis=1)

    @cached_property
    def _last_times(self) -> Floats:
        return self._greatest(self.analysed.y["time"])

    @property
    def _present(self) -> Bools:
        return self._last_times > -np.inf

    def _jumps_of(self, y: Responses) -> tuple[RiskSets, Floats]:
        sets = RiskSets.of(y)
        return sets, log_hazards(sets, self.kind.efron, self.analysed.linear - self.centre, self.counts, self.prior)

    @cached_property
    def _jumps(self) -> tuple[RiskSets, Floats]:
        return self._jumps_of(self.analysed.y)

    @cached_property
    def _pooled_jumps(self) -> tuple[RiskSets, Floats]:
        y = self.analysed.y.copy()
        y["stratum"] = 0
        return self._jumps_of(y)

    def _log_hazard(self, found: tuple[RiskSets, Floats], time: float) -> Floats:
        """(b, strata) of the cumulative baseline hazard."""
        (sets, jumps), hazard = found, np.full(self._present.shape, -np.inf)
        strata, firsts = np.unique(sets.strata[by_then := sets.times <= time], return_index=True)
        hazard[:, strata] = np.logaddexp.reduceat(jumps[:, by_then], firsts, axis=1)
        return hazard


class Cox(Survival):
    name = "cox"
    arguments = {"ties": ("efron", "breslow")}
    supports = frozenset({"likelihood criteria", "lasso", "learner", "horizon", "strata", "entry", "risks"})
    absorbs_intercept = predicts_hazard = True
    predictor = CoxPredictor
    linear_predictor_is, ratio = "Log relative hazard", "hazard ratio"
    when_penalised = ", with Breslow's rule for ties in the penalised fits"
    r2_is = "Nagelkerke's, after recalibration"

    @property
    def ties(self) -> str:
        return self.settings.get("ties", "efron")

    @property
    def efron(self) -> bool:
        return self.ties == "efron"

    def likelihood(
        self, matrix: Matrix, y: Responses, offset: Floats | None, prior: Floats, counts: Floats
    ) -> PartialLikelihood:
        return PartialLikelihood(matrix, y, offset, prior, counts, sets=RiskSets.of(y), efron=self.efron)

    def origin(self, X: DesignMatrix, offset: Floats | None, weights: Floats) -> tuple[Floats, float]:
        """As in `coxph`: at the mean of the offset and of each column, but at 0 for an indicator."""
        X = dense(X)
        row = np.average(X, axis=0, weights=weights) * ~np.isin(X[weights > 0], (-1, 0, 1)).all(axis=0)
        return row, 0.0 if offset is None else float(np.average(np.ravel(offset), weights=weights))

    @property
    def rms_indexes(self) -> tuple[Metric, ...]:
        return rms.indexes("Dxy", "R2", "Slope", "D", "U", "Q", "g")

    @property
    def learner_predicts(self) -> tuple[str, float, float]:
        return "a risk score, such as the log relative hazard,", -np.inf, np.inf

    def rows_of_learner(self, y: Responses, predicted: Floats, offset: Floats | None) -> Rows:
        return Rows(y, predicted, offset, predicted)

    @property
    def description(self) -> str:
        return f"{self.ties.capitalize()}'s ties"

    @property
    def model_name(self) -> str:
        return f"a Cox proportional hazards model with {self.ties.capitalize()}'s method for tied times"

    @property
    def r_call(self) -> RCall:
        return RCall("coxph", f'ties = "{self.ties}", robust = FALSE')
