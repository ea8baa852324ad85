"""The families of continuous responses, which estimate a dispersion."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from glmstab.arrays import Floats
from glmstab.fit.likelihood import ROUNDING_PER_ROW
from glmstab.metrics import Metric, rms
from glmstab.models.base import Fault, FitFacts, RCall
from glmstab.models.glm.family import Family
from glmstab.models.glm.losses import GammaLog, Loss, Squares

_SERIES_FROM = 1e4  # a gamma's shape
_APPROXIMATE_STEPS = "For this family, step ranks moves by an approximate AIC, and glmstab by the true one."


class Continuous(Family):
    supports = frozenset({"likelihood criteria", "F test", "learner", "parametric", "residuals", "statsmodels"})
    instead = {"lasso": "Use `gaussian` with the log of the response, or another search."}

    def faults(self, y: Floats, weights: Floats) -> Iterator[Fault]:
        yield y <= self.lowest, f"a response of the {self.name} family must be positive", None


class Gaussian(Continuous):
    name, statsmodels_name = "gaussian", "Gaussian"
    links, convex_links = ("identity", "log", "inverse"), ("identity",)
    supports = Continuous.supports | {"lasso", "adjr2", "qaic"}  # which is Mallows's Cp, plus n
    lowest, tests_by_log_l = -np.inf, True
    r2_is = "the share of variance explained"

    def variance(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    def variance_slope(self, mu: Floats) -> Floats:
        return np.zeros_like(mu)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2

    def minus_two_log_l(self, y: Floats, mu: Floats, counts: Floats, prior: Floats, trials: Floats | None) -> float:
        deviance, rows = (counts * prior) @ self.unit_deviance(y, mu), counts.sum()
        return rows * (np.log(2 * np.pi * deviance / rows) + 1) - counts @ np.log(prior)

    def draw(self, random: np.random.Generator, mean: Floats, weights: Floats, dispersion: float) -> Floats:
        return random.standard_normal((2, len(mean))) * (np.sqrt(dispersion) * np.sqrt(1 / weights)) + mean

    @cached_property
    def loss(self) -> Loss:
        return Squares(self) if self.link.name == "identity" else Loss(self)

    @property
    def default_metrics(self) -> tuple[str, ...]:
        return "mse", "mae", "r2", "slope"

    @property
    def rms_indexes(self) -> tuple[Metric, ...]:
        renamed = (
            replace(self.metrics[ours], name=name, ported=True) for ours, name in (("r2", "R-square"), ("mse", "MSE"))
        )
        return (*renamed, *rms.indexes("g", "Intercept", "Slope")) if self.link.name == "identity" else ()

    def notes(self, facts: FitFacts) -> Iterator[str]:
        y = facts.predictions.y
        # Whole numbers that start near 0, unlike ages or blood pressures.
        if facts.inferred and 0 <= y.min() <= 2 < y.max() and (y == np.round(y)).all():
            yield f"{facts.label} looks like a count, but was taken as gaussian. Consider `poisson` or `negbin`."

    @property
    def r_call(self) -> RCall:
        return self.glm_call("gaussian")


class Gamma(Continuous):
    name, statsmodels_name = "gamma", "Gamma"
    links, convex_links = ("inverse", "identity", "log"), ("inverse", "log")

    def variance(self, mu: Floats) -> Floats:
        return mu**2

    def variance_slope(self, mu: Floats) -> Floats:
        return 2 * mu

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * ((y - mu) / mu - np.log(y / mu))

    @cached_property
    def loss(self) -> Loss:
        return GammaLog(self) if self.link.name == "log" else Loss(self)

    def rounding(self, y: Floats, weights: Floats, total: Floats, mean: Floats) -> Floats:
        return ROUNDING_PER_ROW * total

    def profiled(self, deviance: Floats, rows: Floats, total_weight: Floats) -> Floats:
        return rows * _shape_part(total_weight / deviance)

    def minus_two_log_l(self, y: Floats, mu: Floats, counts: Floats, prior: Floats, trials: Floats | None) -> float:
        weights = counts * prior
        total, deviance = weights.sum(), weights @ self.unit_deviance(y, mu)
        return total * (_shape_part(total / deviance) + 1) + 2 * weights @ np.log(y)

    def draw(self, random: np.random.Generator, mean: Floats, weights: Floats, dispersion: float) -> Floats:
        draws = random.gamma(weights / dispersion, mean * dispersion / weights, (2, len(mean)))
        return np.maximum(draws, np.finfo(float).tiny)  # a small shape can underflow to an illegal 0

    @property
    def r_call(self) -> RCall:
        return self.glm_call("Gamma", _APPROXIMATE_STEPS)


def _shape_part(shape: Floats) -> Floats:
    """What a gamma's shape adds to a row's -2 log L. For a large one its terms cancel: Stirling's series takes over."""
    series = 0.5 * np.log(shape / (2 * np.pi)) - 1 / (12 * shape)
    return -2 * np.where(shape < _SERIES_FROM, shape * np.log(shape) - special.gammaln(shape) - shape, series)


class InverseGaussian(Continuous):
    name, statsmodels_name = "inverse.gaussian", "InverseGaussian"
    links, convex_links = ("1/mu^2", "inverse", "identity", "log"), ("1/mu^2", "inverse")

    def variance(self, mu: Floats) -> Floats:
        return mu**3

    def variance_slope(self, mu: Floats) -> Floats:
        return 3 * mu**2

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2 / (y * mu**2)

    def minus_two_log_l(self, y: Floats, mu: Floats, counts: Floats, prior: Floats, trials: Floats | None) -> float:
        weights = counts * prior
        total, deviance = weights.sum(), weights @ self.unit_deviance(y, mu)
        return total * (np.log(2 * np.pi * deviance / total) + 1) + 3 * weights @ np.log(y)

    def draw(self, random: np.random.Generator, mean: Floats, weights: Floats, dispersion: float) -> Floats:
        return random.wald(mean, weights / dispersion, (2, len(mean)))

    @property
    def r_call(self) -> RCall:
        return self.glm_call("inverse.gaussian", _APPROXIMATE_STEPS)
