"""What all models of a censored time share."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from glmstab.arrays import Floats, Ints, Responses
from glmstab.metrics import Metric
from glmstab.models.base import FitFacts, ModelKind
from glmstab.models.predictor import LOG_HAZARD, Predictor, Rows, Scale
from glmstab.models.survival.scores import AT_HORIZON, DISCORDANCE, OVER_ALL_TIMES
from glmstab.models.survival.times import NO_EVENTS

PAST_LAST_TIME = "a horizon past the last time"


class SurvivalPredictor(Predictor):
    types = (*Predictor.types, "survival")

    def risk(self, rows: Rows, time: float) -> Floats:
        """(b, n) the probability of an event by then."""
        raise NotImplementedError

    def readings(self, linear: Floats) -> dict[str, Floats]:
        if self.kind.horizon is None:
            return {"Relative hazard" if self.kind.predicts_hazard else "Time scale": np.exp(linear - self.reference)}
        strata, found = np.unique(self.analysed.y["stratum"]), {}
        for stratum in strata:
            y = np.zeros(len(linear), self.analysed.y.dtype)
            y["stratum"] = stratum
            name = f"Risk by {self.kind.horizon:g}" + f", stratum {stratum + 1:.0f}" * (len(strata) > 1)
            found[name] = self.risk(Rows(y, linear[None]), self.kind.horizon)[0]
        return found

    def scale(self, type: str) -> Scale:
        if type == "survival":
            return LOG_HAZARD
        return Scale(None, np.exp, np.exp) if type == "response" else super().scale(type)

    def answer(self, rows: Rows, type: str, times: Floats, warn: bool) -> Floats | dict[Any, Floats]:
        if type == "survival":
            return {time: 1 - self.risk(rows, time)[0] for time in times.tolist()}
        linear = rows.linear[0] - self.reference
        return linear if type == "link" else np.exp(linear)


class Survival(ModelKind):
    response = "times"
    instead = {"event": 'Name it in the response, as in `Surv(time, status == "dead")`.'}
    metric_names = tuple(metric.name for metric in (*OVER_ALL_TIMES, *AT_HORIZON))
    predicts_hazard: ClassVar[bool]  # or else time, so that a greater linear predictor means a later event

    @cached_property
    def metrics(self) -> Mapping[str, Metric]:
        # Rows are compared within strata, and only the concordance means the same under every likelihood.
        bases = {"c": self.strata, "slope": self.strata, "r2": (self.strata, self.name)}
        chosen = OVER_ALL_TIMES if self.horizon is None else (*OVER_ALL_TIMES, *AT_HORIZON)
        return {metric.name: replace(metric, basis=bases.get(metric.name, self.horizon)) for metric in chosen}

    @property
    def default_metrics(self) -> tuple[str, ...]:
        return ("c", "slope", "r2") if self.horizon is None else ("c", "slope", "r2", "auc", "brier", "oe")

    @property
    def concordance(self) -> Metric:
        return self.metrics["c"]

    @property
    def error(self) -> Metric:
        return DISCORDANCE

    def target(self, y: Responses) -> Responses:
        """The status and then the time, as scikit-survival takes them."""
        target = np.empty(y.shape, [("status", bool), ("time", float)])
        target["status"], target["time"] = y["status"], y["time"]
        return target

    def imputation_regressors(self, y: Responses, counts: Floats) -> Floats:
        """The status, and Nelson and Aalen's cumulative hazard over the row's follow-up (White and Royston, 2009).

        A predictor's mean is linear in the hazard only while its effect is weak, so the root is there as well.
        """
        times = np.unique(y["time"])
        first, last = (times.searchsorted(y[name], "right") for name in ("start", "time"))

        def totals(places: Ints, weights: Floats) -> Floats:
            return np.array([np.bincount(places, own, len(times) + 1) for own in weights])

        at_risk = (totals(first, counts) - totals(last, counts)).cumsum(1)[:, :-1]
        steps = totals(last, counts * y["status"])[:, 1:] / np.maximum(at_risk, 1)
        hazard = np.pad(steps.cumsum(1), ((0, 0), (1, 0)))
        hazard = hazard[:, last] - hazard[:, first]
        return np.stack([np.broadcast_to(y["status"], counts.shape), hazard, np.sqrt(hazard)], axis=1)

    def outcome(self, y: Responses) -> Responses:
        return y[["start", "time", "status"]]

    def events(self, y: Responses, units: Floats) -> tuple[float, float]:
        return float(units @ y["status"]), np.inf

    def notes(self, facts: FitFacts) -> Iterator[str]:
        y = facts.predictions.y
        continued = (y["start"][1:] == y["time"][:-1]).sum()
        if not facts.clustered and (continued > len(y) / 20 or np.isin(y["start"], y["time"]).mean() > 0.25):
            yield "Some rows start where others stop. If a subject has several rows, resample subjects with `cluster=`."

    def remedy(self, reason: str, can_stratify: bool) -> str | None:
        return (
            "`strata=` on the status keeps events in every resample."
            if reason.startswith(NO_EVENTS) and can_stratify
            else None
        )
