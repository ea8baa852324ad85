"""The Poisson family, and what all families of counts share."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import special

from glmstab.arrays import Bools, Floats
from glmstab.models.base import Fault, FitFacts, RCall
from glmstab.models.glm.family import QUASI, Family
from glmstab.models.glm.losses import Loss, PoissonLog

_WHOLE = 1e-7  # R's tolerance for a count
_OVERDISPERSED, _OVERDISPERSED_P = 1.5, 0.01


def fractional(numbers: Floats, tolerance: float) -> Bools:
    return np.abs(numbers - np.round(numbers)) > tolerance


def overdispersion(facts: FitFacts, remedy: str) -> Iterator[str]:
    dispersion, df = facts.dispersion, facts.residual_df
    if dispersion and df > 0 and dispersion > _OVERDISPERSED and special.chdtrc(df, dispersion * df) < _OVERDISPERSED_P:
        yield f"Overdispersion: Pearson's statistic is {dispersion:.3g} times its df. Consider {remedy}."


class Counts(Family):
    links, has_edge = ("log", "identity", "sqrt"), True
    instead = {"residuals": "Use `resample=parametric`.", "lasso": "Use `poisson`, or another search."}

    def faults(self, y: Floats, weights: Floats) -> Iterator[Fault]:
        yield y < 0, f"a {self.name} response cannot be negative", None
        if not self.quasi:
            fix = "For a rate, model the count with `offset(log(exposure))`; or use `quasipoisson`."
            yield fractional(y, _WHOLE), f"a {self.name} response must be a whole number", fix

    def events(self, y: Floats, units: Floats) -> tuple[float, float]:
        return float(units @ y), np.inf


class QuasiPoisson(Counts):
    name, statsmodels_name = "quasipoisson", "Poisson"
    convex_links = Counts.links
    supports = QUASI | {"lasso", "statsmodels"}
    instead = {"parametric": "Use `resample=bootstrap`, or a family with a likelihood."}

    def variance(self, mu: Floats) -> Floats:
        return mu

    def variance_slope(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * special.kl_div(y, mu)

    def scored_deviance(self, y: Floats, mu: Floats, linear: Floats) -> Floats:
        if self.link.name != "log":
            return self.unit_deviance(y, mu)
        return 2 * (mu - y * linear + (special.xlogy(y, y) - y))  # with no logarithm of each prediction

    @cached_property
    def loss(self) -> Loss:
        return PoissonLog(self) if self.link.name == "log" else Loss(self)


class Poisson(QuasiPoisson):
    name = "poisson"
    supports = QuasiPoisson.supports - {"F test"} | {"likelihood criteria", "parametric"}
    instead = {**Counts.instead, "F test": "Use `test=lr`, or `quasipoisson`."}

    def minus_two_log_l(self, y: Floats, mu: Floats, counts: Floats, prior: Floats, trials: Floats | None) -> float:
        return -2 * float((counts * prior) @ (special.xlogy(y, mu) - special.gammaln(y + 1) - mu))

    def draw(self, random: np.random.Generator, mean: Floats, weights: Floats, dispersion: float) -> Floats:
        return random.poisson(mean * weights, (2, len(mean))) / weights

    def notes(self, facts: FitFacts) -> Iterator[str]:
        # In split person-time, with responses of 0 or 1, Pearson's statistic only reflects short rows.
        if facts.predictions.y.max() > 1:
            yield from overdispersion(facts, "`negbin`, `quasipoisson` or `qaic`")

    @property
    def r_call(self) -> RCall:
        return self.glm_call("poisson")
