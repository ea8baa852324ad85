"""The binomial family, whose response is a proportion."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from glmstab.arrays import Floats
from glmstab.fit import Likelihood
from glmstab.fit.likelihood import CONSTANT_RESPONSE
from glmstab.metrics import Metric, rms
from glmstab.models.base import Fault, FitFacts, RCall
from glmstab.models.glm import metrics
from glmstab.models.glm.counts import fractional, overdispersion
from glmstab.models.glm.family import QUASI, Family
from glmstab.models.glm.firth import Firth
from glmstab.models.glm.links import EDGE
from glmstab.models.glm.losses import BinomialLoss, Logit, Loss, Tolerance
from glmstab.models.latent import OF_LINK

_WHOLE = 1e-3  # R's tolerance for a number of successes
_ON_LINK_SCALE = ("log_loss", "deviance", "r2", "citl", "slope", "R2", "Intercept", "Slope", "Emax", "D", "U", "Q", "g")


class QuasiBinomial(Family):
    name, statsmodels_name, response = "quasibinomial", "Binomial", "events"
    links, convex_links = ("logit", "probit", "cloglog", "cauchit", "log"), ("logit", "probit", "cloglog", "log")
    supports = QUASI | {"event", "lasso", "statsmodels", "risks"}
    instead = {"parametric": "Use `resample=bootstrap`, or a family with a likelihood."}
    highest, has_edge = 1, True
    metric_names = tuple(metrics.ALL)
    r2_is = "McFadden's"

    def variance(self, mu: Floats) -> Floats:
        return mu * (1 - mu)

    def variance_slope(self, mu: Floats) -> Floats:
        return 1 - 2 * mu

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (special.rel_entr(y, mu) + special.rel_entr(1 - y, 1 - mu))

    def comparable_deviance(self, y: Floats, mu: Floats) -> Floats:
        return self.unit_deviance(y, mu.clip(EDGE, 1 - EDGE))

    def scored_deviance(self, y: Floats, mu: Floats, linear: Floats) -> Floats:
        """That of single trials, so that grouping them changes nothing."""
        if self.link.name != "logit":
            mu = mu.clip(EDGE, 1 - EDGE)
            return -2 * (y * np.log(mu) + (1 - y) * np.log1p(-mu))
        # log(1 + exp(linear)) - y * linear, in place and without overflow
        losses, part = np.abs(linear), np.maximum(linear, 0)
        np.log1p(np.exp(np.negative(losses, out=losses), out=losses), out=losses)
        part -= y * linear
        losses += part
        losses *= 2
        return losses

    @cached_property
    def loss(self) -> Loss:
        if self.link.name == "logit":
            return Logit(self)
        return Tolerance(self, latent=OF_LINK[self.link.name]) if self.link.name in OF_LINK else BinomialLoss(self)

    def faults(self, y: Floats, weights: Floats) -> Iterator[Fault]:
        fix = "Name the event with `event=`, or give counts as `cbind(successes, failures)`."
        yield (y < 0) | (y > 1), f"a {self.name} response must lie between 0 and 1", fix
        if not self.quasi:
            fix = "Give the numbers of trials as `weights=`, or use `quasibinomial`."
            wrong = fractional(y, 0) & fractional(y * weights, _WHOLE)
            yield wrong, "a binomial proportion times its weight must be a whole number", fix

    @property
    def rms_indexes(self) -> tuple[Metric, ...]:
        if self.link.name != "logit":
            return ()
        brier = replace(self.metrics["brier"], name="B", ported=True)
        return *rms.indexes("Dxy", "R2", "Intercept", "Slope", "Emax", "D", "U", "Q"), brier, *rms.indexes("g", "gp")

    @property
    def concordance(self) -> Metric:
        return self.metrics["auc"]

    @property
    def error(self) -> Metric:
        return self.metrics["brier"]

    @property
    def has_outliers(self) -> bool:
        return False

    @property
    def learner_predicts(self) -> tuple[str, float, float]:
        return "the probability of the event", 0, 1

    def events(self, y: Floats, units: Floats) -> tuple[float, float]:
        return float(units @ y), float(units @ (1 - y))

    def notes(self, facts: FitFacts) -> Iterator[str]:
        spoiled, mean = [name for name in facts.users_metrics if name in _ON_LINK_SCALE], facts.predictions.mean
        if spoiled and ((mean == 0) | (mean == 1)).any():
            yield (
                "The learner predicts probabilities of exactly 0 or 1, and a row that contradicts one spoils "
                f"{', '.join(spoiled)}."
            )

    def remedy(self, reason: str, can_stratify: bool) -> str | None:
        if reason.startswith(CONSTANT_RESPONSE) and can_stratify:
            return "`strata=` on the response keeps both outcomes in every resample."
        return super().remedy(reason, can_stratify)


class Binomial(QuasiBinomial):
    name = "binomial"
    supports = QuasiBinomial.supports - {"F test"} | {"likelihood criteria", "parametric", "firth"}
    instead = {"residuals": "Use `resample=parametric`.", "F test": "Use `test=lr`, or `quasibinomial`."}

    def minus_two_log_l(self, y: Floats, mu: Floats, counts: Floats, prior: Floats, trials: Floats | None) -> float:
        # Without `cbind`, R takes the prior weights for numbers of trials, and rounds them.
        size = trials if trials is not None and (trials > 1).any() else prior
        hits, misses = np.round(size * y), np.round(size) - np.round(size * y)
        ways = -special.betaln(hits + 1, misses + 1) - np.log1p(hits + misses)
        return -2 * (counts * prior / size) @ (ways + special.xlogy(hits, mu) + special.xlog1py(misses, -mu))

    def draw(self, random: np.random.Generator, mean: Floats, weights: Floats, dispersion: float) -> Floats:
        return random.binomial(np.rint(weights).astype(np.int64), mean, (2, len(mean))) / weights

    def with_firth(self, likelihood: Likelihood) -> Likelihood:
        return Firth(
            likelihood.matrix, likelihood.y, likelihood.offset, likelihood.prior, likelihood.counts, family=self
        )

    @property
    def default_metrics(self) -> tuple[str, ...]:
        return "auc", "brier", "log_loss", "r2", "citl", "slope"

    def notes(self, facts: FitFacts) -> Iterator[str]:
        yield from super().notes(facts)
        if facts.grouped:  # a response of 0 or 1 cannot be overdispersed
            yield from overdispersion(facts, "`quasibinomial` or `qaic`")

    @property
    def against_separation(self) -> str:
        return "Consider `firth`." if self.link.name == "logit" else super().against_separation

    @property
    def r_call(self) -> RCall:
        return self.glm_call("binomial")
