"""The accelerated failure time models of R's `survreg`. They model log time, so their signs reverse Cox's."""

from collections.abc import Callable, Iterator, Mapping
from typing import ClassVar

import numpy as np

from glmstab.arrays import LARGEST_EXPONENT, Floats, Responses
from glmstab.fit import Matrix
from glmstab.fit.likelihood import NO_CONVERGENCE
from glmstab.metrics import Metric, rms
from glmstab.models.base import Fault, RCall
from glmstab.models.latent import OF_LINK, Latent, Logistic, Normal, SmallestExtreme
from glmstab.models.predictor import Rows
from glmstab.models.survival.accelerated import AcceleratedLikelihood
from glmstab.models.survival.kind import PAST_LAST_TIME, Survival, SurvivalPredictor
from glmstab.models.survival.scores import SurvivalPredictions
from glmstab.notation import TIME, Answer, Expression, Statement, Symbol, apply, inverse_link


class ParametricPredictor(SurvivalPredictor):
    def on(self, rows: Rows) -> SurvivalPredictions:
        horizon, cases = self.kind.horizon, {}
        mean = np.exp(np.minimum(rows.linear, LARGEST_EXPONENT)) if horizon is None else self.risk(rows, horizon)
        if horizon is not None:
            cases[PAST_LAST_TIME] = self.counts @ (self.prior * (self.analysed.y["time"] >= horizon))[:, None] == 0
        return SurvivalPredictions(
            self.kind, rows.y, mean, rows.linear, rows.offset, self.per_row, cases, drawn=self.drawn(rows)
        )

    def risk(self, rows: Rows, time: float) -> Floats:
        with np.errstate(divide="ignore"):
            return self.kind.latent.at(
                (np.log(time) - rows.linear) / (1 if self.auxiliary is None else self.auxiliary)
            )[0]

    def written(self, eta: Symbol, strata: Mapping[str, Expression]) -> tuple[list[Statement], dict[str, Answer]]:
        z = apply("-", apply("log", TIME), eta)
        z = z if self.auxiliary is None else apply("/", z, self.auxiliary.item())
        link = next(name for name, latent in OF_LINK.items() if type(latent) is type(self.kind.latent))
        survival = apply("exp", apply("-", apply("exp", z))) if link == "cloglog" else inverse_link(link, apply("-", z))
        return [], {"response": Answer("time scale", apply("exp", eta)), "survival": Answer("survival", survival)}


class Parametric(Survival):
    supports = frozenset({"likelihood criteria", "horizon", "risks"})
    instead = {
        **Survival.instead,
        **dict.fromkeys(("lasso", "learner", "strata"), "Use `cox`."),  # type: ignore[dict-item]
    }
    predicts_hazard = False
    predictor = ParametricPredictor
    linear_predictor_is, ratio = "Log time", "time ratio"
    r2_is = "Cox and Snell's, after recalibration"
    latent: ClassVar[Latent]

    def faults(self, y: Floats, weights: Floats) -> Iterator[Fault]:
        yield y <= 0, f"the {self.name} family needs times above 0", "Use `cox`, or give such rows a short time."

    @property
    def auxiliary_names(self) -> tuple[str, ...]:
        return ("scale",)

    def likelihood(
        self, matrix: Matrix, y: Responses, offset: Floats | None, prior: Floats, counts: Floats
    ) -> AcceleratedLikelihood:
        origin = float(np.mean(np.log(y["time"]) - (0 if offset is None else offset))) if matrix.intercept else 0.0
        return AcceleratedLikelihood(matrix, y, offset, prior, counts, latent=self.latent, origin=origin)

    def averaged(self, auxiliary: Floats, mean: Callable[[Floats], Floats], shift: Floats) -> Floats:
        return np.exp(mean(np.log(auxiliary)))

    @property
    def rms_indexes(self) -> tuple[Metric, ...]:
        return rms.indexes("Dxy", "R2", "Intercept", "Slope", "D", "U", "Q", "g")

    def remedy(self, reason: str, can_stratify: bool) -> str | None:
        if reason == NO_CONVERGENCE:
            return "With about as many parameters as distinct events, the scale tends to 0. Use fewer terms, or `cox`."
        return super().remedy(reason, can_stratify)

    @property
    def description(self) -> str:
        return "accelerated failure times"

    @property
    def model_name(self) -> str:
        return f"an accelerated failure time model with the {self.name.replace('weibull', 'Weibull')} distribution"

    @property
    def r_call(self) -> RCall:
        return RCall("survreg", f'dist = "{self.name}"', "MASS::stepAIC", "nrow(rows)")


class Weibull(Parametric):
    name, latent = "weibull", SmallestExtreme()


class Exponential(Weibull):
    name = "exponential"

    @property
    def auxiliary_names(self) -> tuple[str, ...]:
        return ()


class LogNormal(Parametric):
    name, latent = "lognormal", Normal()


class LogLogistic(Parametric):
    name, latent = "loglogistic", Logistic()
