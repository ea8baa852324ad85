"""A family of generalised linear models: a variance function, a deviance and a link."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from glmstab.arrays import TINY, Floats, Responses
from glmstab.fit import Final, Likelihood, Matrix
from glmstab.fit.likelihood import NO_CONVERGENCE, ROUNDING_PER_ROW
from glmstab.metrics import Metric, Predictions
from glmstab.models.base import ModelKind, RCall
from glmstab.models.glm import metrics
from glmstab.models.glm.likelihood import GLM
from glmstab.models.glm.links import EDGE, LINKS, Link
from glmstab.models.glm.losses import GammaLog, Loss
from glmstab.models.glm.predictor import GLMPredictor
from glmstab.models.glm.simulation import FamilySimulator
from glmstab.models.predictor import Rows
from glmstab.models.support import Feature

# What a family with only a quasi-likelihood supports.
QUASI: frozenset[Feature] = frozenset({"qaic", "F test", "learner"})
_SQUARED_ROUNDING = 1e-26  # of a sum of squared responses

_USUAL_NAMES = {
    ("gaussian", "identity"): "a linear regression",
    ("binomial", "logit"): "a logistic regression",
    ("binomial", "probit"): "a probit regression",
    ("poisson", "log"): "a Poisson regression",
    ("negbin", "log"): "a negative binomial regression",
}


@dataclass(frozen=True, eq=False)
class Family(ModelKind):
    """A subclass gives `name`, `links`, `variance`, `variance_slope` and `unit_deviance`; the rest has defaults.

    Without `minus_two_log_l` it is a quasi family, whose criteria divide by the largest model's dispersion.
    """

    supports = QUASI
    predictor = GLMPredictor
    metric_names = tuple(metrics.ANY_FAMILY)
    r2_is = "the share of deviance explained"
    steps_count_auxiliaries = False

    lowest: ClassVar[float] = 0  # the ends of the range of the mean
    highest: ClassVar[float] = np.inf
    has_edge: ClassVar[bool] = False  # whether a response can lie at an end, as a count of 0 does
    convex_links: ClassVar[tuple[str, ...]] = ()  # under which the deviance is convex in the coefficients
    tests_by_log_l: ClassVar[bool] = False
    statsmodels_name: ClassVar[str]
    likelihood_class: ClassVar[type[GLM]] = GLM

    def variance(self, mu: Floats) -> Floats:
        raise NotImplementedError

    def variance_slope(self, mu: Floats) -> Floats:
        raise NotImplementedError

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        """Each row's deviance at weight 1."""
        raise NotImplementedError

    def minus_two_log_l(self, y: Floats, mu: Floats, counts: Floats, prior: Floats, trials: Floats | None) -> float:
        """In full, as R's `glm` has it, of (n,) rows that all have weight."""
        return np.nan

    def profiled(self, deviance: Floats, rows: Floats, total_weight: Floats) -> Floats:
        """The same but for a constant, where it depends on a dispersion that is estimated by deviance over rows."""
        return rows * np.log(deviance)

    def draw(self, random: np.random.Generator, mean: Floats, weights: Floats, dispersion: float) -> Floats:
        """(2, n) responses, each the mean of `weights` draws. Needed if it supports "parametric"."""
        raise NotImplementedError

    def given(self, auxiliary: Floats | None) -> Self:
        """The family at (..., q) values of its auxiliary parameters."""
        return self

    @cached_property
    def link(self) -> Link:
        return LINKS[self.link_name or self.links[0]]

    @cached_property
    def loss(self) -> Loss:
        """A family whose link makes the derivatives simple has a quicker one."""
        return Loss(self)

    @property
    def quasi(self) -> bool:
        return "likelihood criteria" not in self.supports

    @property
    def estimates_dispersion(self) -> bool:
        return "F test" in self.supports

    @cached_property
    def linear_range(self) -> tuple[float, float]:
        """The linear predictors that give a mean that the family can have."""
        if self.link.name == "log":
            return -np.inf, np.log(self.highest)
        return -np.inf if self.link.unitless else self.lowest, np.inf

    def rounding(self, y: Floats, weights: Floats, total: Floats, mean: Floats) -> Floats:
        """(b,) a deviance that is rounding alone, given the `total` weight and the `mean` response."""
        if self.has_edge:
            return ROUNDING_PER_ROW * total * (1 + mean)
        return _SQUARED_ROUNDING * np.vecdot(weights, y**2 / self.variance(y))

    def comparable_deviance(self, y: Floats, mu: Floats) -> Floats:
        """Each row's deviance, from a baseline that all models share."""
        return self.unit_deviance(y, mu)

    def scored_deviance(self, y: Floats, mu: Floats, linear: Floats) -> Floats:
        """Each row's deviance as `r2` counts it."""
        return self.unit_deviance(y, mu)

    # The seam

    def likelihood(self, matrix: Matrix, y: Responses, offset: Floats | None, prior: Floats, counts: Floats) -> GLM:
        return self.likelihood_class(matrix, y, offset, prior, counts, family=self)

    @property
    def least_squares(self) -> bool:
        return self.loss.quadratic

    def _fitted_rows(self, likelihood: Likelihood, limit: Predictions) -> tuple[Self, Floats, Floats, Any]:
        used = likelihood.weights[0] > 0
        family = self.given(None if limit.auxiliary is None else limit.auxiliary[0])
        return family, likelihood.y.reshape(-1)[used], limit.mean[0, used], used

    def deviance_and_aic(
        self, likelihood: Likelihood, final: Final, limit: Predictions, trials: Floats | None
    ) -> tuple[float, float]:
        family, y, mu, used = self._fitted_rows(likelihood, limit)
        deviance = float(likelihood.weights[0, used] @ family.unit_deviance(y, mu))
        if self.quasi:
            return deviance, np.nan
        rows = likelihood.counts[0, used], likelihood.prior[used], None if trials is None else trials[used]
        with np.errstate(divide="ignore"):
            return deviance, float(
                family.minus_two_log_l(y, mu, *rows) + 2 * (final.rank + likelihood.other_parameters)[0]
            )

    def pearson_dispersion(self, likelihood: Likelihood, limit: Predictions, rank: int) -> float:
        (family, y, mu, used), left = self._fitted_rows(likelihood, limit), likelihood.size[0] - rank
        pearson = likelihood.weights[0, used] @ ((y - mu) ** 2 / np.maximum(family.variance(mu), TINY))
        return float(pearson / left) if left > 0 else np.nan

    @property
    def deviance_basis(self) -> Any:
        """Deviances can be compared between runs for which this is equal."""
        return self.name.removeprefix("quasi")

    @cached_property
    def metrics(self) -> Mapping[str, Metric]:
        chosen = {name: metrics.ALL[name] for name in self.metric_names}
        return chosen | {name: replace(chosen[name], basis=self.deviance_basis) for name in ("deviance", "r2")}

    @property
    def default_metrics(self) -> tuple[str, ...]:
        return "deviance", "r2", "oe", "slope"

    @property
    def error(self) -> Metric:
        return self.metrics["mse"]

    @property
    def inverse_link(self) -> Callable[[Floats], Floats] | None:
        return self.link.mean if np.isinf(self.linear_range).all() else None

    @property
    def learner_predicts(self) -> tuple[str, float, float]:
        return "the mean response", self.lowest, self.highest

    def rows_of_learner(self, y: Responses, predicted: Floats, offset: Floats | None) -> Rows:
        """A mean at an end of its range is moved just inside, as R does."""
        inside = (
            np.where(predicted == self.lowest, EDGE, predicted)
            if self.highest == np.inf
            else predicted.clip(EDGE, 1 - EDGE)
        )
        with np.errstate(all="ignore"):
            return Rows(y, self.link.linear(inside), offset, predicted)

    @property
    def linear_predictor_is(self) -> str:
        named = {"identity": "Mean", "logit": "Log odds", "log": "Log risk" if self.highest == 1 else "Log mean"}
        return named.get(self.link.name, f"Linear predictor, {self.link.name} link")

    @property
    def model_name(self) -> str:
        usual = _USUAL_NAMES.get((self.name, self.link.name))
        return usual or f"a generalised linear model of the {self.name} family with {self.in_prose}"

    @property
    def ratio(self) -> str | None:
        by_log = "risk ratio" if self.highest == 1 else "rate ratio" if self.has_edge else "ratio of means"
        return {"logit": "odds ratio", "cloglog": "hazard ratio", "log": by_log}.get(self.link.name)

    def remedy(self, reason: str, can_stratify: bool) -> str | None:
        return (
            "Try another link, or merge sparse levels."
            if reason == NO_CONVERGENCE and type(self.loss) in (Loss, GammaLog)
            else None
        )

    def glm_call(self, family: str, caveat: str = "") -> RCall:
        return RCall("glm", f'family = {family}("{self.link.name}")', caveat=caveat)

    def statsmodels(self, likelihood: Likelihood, reported: Any) -> Any:
        from glmstab.models.glm.statsmodels_glm import statsmodels_glm

        return statsmodels_glm(self, likelihood, reported)

    def statsmodels_family(self, families: Any, link: Any) -> Any:
        """From statsmodels' module of families."""
        return getattr(families, self.statsmodels_name)(link, check_link=False)

    def simulator(self, mean: Floats, auxiliary: Floats | None) -> FamilySimulator:
        return FamilySimulator(self.given(auxiliary), mean)
