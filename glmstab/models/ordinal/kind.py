"""The ordinal model, in which a greater linear predictor means a higher level."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from glmstab.arrays import Floats, Responses
from glmstab.fit import Matrix
from glmstab.metrics import Metric, rms
from glmstab.models.base import ModelKind, RCall
from glmstab.models.latent import OF_LINK, Latent
from glmstab.models.ordinal.likelihood import CumulativeLikelihood
from glmstab.models.ordinal.scores import METRICS, MIDDLE_BRIER, OrdinalPredictions
from glmstab.models.predictor import LOG_ODDS, Predictor, Rows, Scale
from glmstab.notation import Answer, Expression, Statement, Sum, Symbol, apply, inverse_link

ABSENT_LEVEL = "an absent level of the response"

_MOST_INDICATORS = 10


class OrdinalPredictor(Predictor):
    def on(self, rows: Rows) -> OrdinalPredictions:
        levels, linear = np.arange(len(self.kind.levels)), rows.linear - self.centre
        absent = self.counts @ (self.prior[:, None] * (self.analysed.y[:, None] == levels)) == 0
        found = OrdinalPredictions(
            self.kind, rows.y, linear, linear, rows.offset, self.per_row, {ABSENT_LEVEL: absent}, drawn=self.drawn(rows)
        )
        return replace(found, mean=sum(map(found.above, levels[:-1]), np.ones(1)))

    def readings(self, linear: Floats) -> dict[str, Floats]:
        found = self.on(Rows(linear, linear[None]))
        return {f"P({label} or higher)": found.above(level)[0] for level, label in enumerate(self.kind.levels[1:])}

    def written(self, eta: Symbol, strata: Mapping[str, Expression]) -> tuple[list[Statement], dict[str, Answer]]:
        levels, cuts = self.kind.levels, self.kind.reported_auxiliary(self)
        up_to = [Symbol(f"P(up to {level})") for level in levels[:-1]]
        shares = [inverse_link(self.kind.link, apply("-", cut, eta)) for cut in cuts]
        each: list[Expression] = [up_to[0], *(apply("-", b, a) for a, b in pairwise(up_to)), apply("-", 1, up_to[-1])]
        statements: list[Statement] = [Sum(symbol, (share,)) for symbol, share in zip(up_to, shares, strict=True)]
        return statements, {"response": Answer("probability", dict(zip(levels, each, strict=True)))}

    def scale(self, type: str) -> Scale:
        return LOG_ODDS if type == "response" else super().scale(type)

    def answer(self, rows: Rows, type: str, times: Floats, warn: bool) -> Floats | dict[Any, Floats]:
        if type == "link":
            return rows.linear[0]
        predictions = self.on(rows)
        return {label: predictions.probability(level)[0] for level, label in enumerate(self.kind.levels)}


class Ordinal(ModelKind):
    name, response, links = "ordinal", "levels", tuple(OF_LINK)
    supports = frozenset({"likelihood criteria", "risks"})
    absorbs_intercept = True
    predictor = OrdinalPredictor
    metric_names = default_metrics = tuple(metric.name for metric in METRICS)
    metrics: Mapping[str, Metric] = {metric.name: metric for metric in METRICS}
    r2_is = "McFadden's"
    has_outliers = False

    @property
    def link(self) -> str:
        return self.link_name or self.links[0]

    @property
    def latent(self) -> Latent:
        return OF_LINK[self.link]

    @property
    def linear_predictor_is(self) -> str:
        return "Log odds ratio of a higher level" if self.link == "logit" else f"Linear predictor, {self.link} link"

    @property
    def model_name(self) -> str:
        return "a proportional odds model" if self.link == "logit" else f"a cumulative {self.link} model"

    @property
    def ratio(self) -> str | None:
        return "odds ratio" if self.link == "logit" else None

    @property
    def auxiliary_names(self) -> tuple[str, ...]:
        return tuple(map("|".join, pairwise(self.levels)))

    def likelihood(
        self, matrix: Matrix, y: Responses, offset: Floats | None, prior: Floats, counts: Floats
    ) -> CumulativeLikelihood:
        return CumulativeLikelihood(matrix, y, offset, prior, counts, latent=self.latent)

    def reported_auxiliary(self, predictor: Predictor) -> Floats:
        return super().reported_auxiliary(predictor) + predictor.centre[0]

    def averaged(self, auxiliary: Floats, mean: Callable[[Floats], Floats], shift: Floats) -> Floats:
        return mean(auxiliary) + shift

    def imputation_regressors(self, y: Responses, counts: Floats) -> Floats:
        """Whether it reaches each level, or of many levels each of a few."""
        cuts = np.unique(np.ceil(np.linspace(0, len(self.levels) - 1, min(len(self.levels), _MOST_INDICATORS + 1))[1:]))
        return 1.0 * (super().imputation_regressors(y, counts) >= cuts[:, None])

    @property
    def rms_indexes(self) -> tuple[Metric, ...]:
        first = rms.indexes("Dxy", "R2", "Intercept", "Slope", "Emax", "D", "U", "Q")
        return (*first, MIDDLE_BRIER, *rms.indexes("g", "gp")) if self.link == "logit" else ()

    @property
    def concordance(self) -> Metric:
        return self.metrics["c"]

    @property
    def r_call(self) -> RCall:
        method = "logistic" if self.link == "logit" else self.link
        # By default polr stops too early to tell close models apart.
        arguments = f'method = "{method}", control = list(reltol = 1e-13, maxit = 1000)'
        return RCall("MASS::polr", arguments, "MASS::stepAIC", sample_size="nrow(rows)")
