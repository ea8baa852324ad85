"""A batch of fitted models, ready to predict."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import special

from glmstab.arrays import Floats, Responses
from glmstab.errors import GlmstabWarning
from glmstab.metrics import Predictions
from glmstab.notation import Answer, Expression, Statement, Symbol


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows, with their linear predictors under each model of a batch."""

    y: Responses  # (n,) or (b, n)
    linear: Floats  # (b, n) with the offset
    offset: Floats | None = None  # (n,) or (b, n)
    returned: Floats | None = None  # (b, n) what a user's learner predicted, from which `linear` comes


class Scale(NamedTuple):
    """On which a prediction is taken to be normal, so that its limits stay within its range."""

    to: Callable[[Floats], Floats] | None  # None if it is that of the linear predictor
    back: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]  # of `back`


LOG_ODDS = Scale(special.logit, special.expit, lambda z: special.expit(z) * special.expit(-z))
LOG_HAZARD = Scale(lambda alive: np.log(-np.log(alive)), lambda z: np.exp(-np.exp(z)), lambda z: np.exp(z - np.exp(z)))


@dataclass(frozen=True, eq=False)
class Predictor:
    """What it needs beyond the coefficients, such as a baseline hazard, comes from each model's own resample."""

    kind: Any
    analysed: Rows
    counts: Floats  # (b, n)
    prior: Floats  # (n,)
    auxiliary: Floats | None = None  # (b, q)
    reference: float = 0.0  # for one model: the linear predictor that is reported as 0

    types: ClassVar[tuple[str, ...]] = ("response", "link")  # that `answer` takes
    # For a hard case that some of a user's new rows meet: the warning, given their `count` and the `total`.
    warnings: ClassVar[Mapping[str, str]] = {}

    def on(self, rows: Rows) -> Predictions:
        raise NotImplementedError

    def answer(self, rows: Rows, type: str, times: Floats, warn: bool) -> Floats | dict[Any, Floats]:
        """What `Selection.predict` gives for one model: (n,) values, or several such columns by their labels."""
        predictions = self.warned(self.on(rows)) if warn else self.on(rows)
        return predictions.mean[0] if type == "response" else predictions.linear[0]

    def readings(self, linear: Floats) -> dict[str, Floats]:
        """What a nomogram reads off (m,) linear predictors, by the names of its axes."""
        raise NotImplementedError

    def written(self, eta: Symbol, strata: Mapping[str, Expression]) -> tuple[list[Statement], dict[str, Answer]]:
        """`answer` as arithmetic; "link" only if it is not eta. `strata` holds the condition for being in each."""
        raise NotImplementedError

    def scale(self, type: str) -> Scale:
        return Scale(None, np.positive, np.ones_like)

    def other_variance(self, rows: Rows, type: str, times: Floats) -> Floats | float:
        """(answers, n) on that scale, from what is estimated besides the solver's parameters."""
        return 0

    @cached_property
    def predictions(self) -> Predictions:
        with np.errstate(all="ignore"):
            return self.on(self.analysed)

    @cached_property
    def centre(self) -> Floats:
        """(b, 1) each model's mean linear predictor. Without an intercept, only differences from it mean anything."""
        weights = self.counts * self.prior
        return np.vecdot(weights, self.analysed.linear)[:, None] / weights.sum(1, keepdims=True)

    @property
    def per_row(self) -> Floats | None:
        """The auxiliary parameters as `Predictions` holds them."""
        return None if self.auxiliary is None else self.auxiliary[:, None]

    def drawn(self, rows: Rows) -> Floats | None:
        return self.counts if rows is self.analysed else None

    def warned(self, predictions: Predictions) -> Predictions:
        for case, met in predictions.cases.items():
            if case in self.warnings and met.any():
                said = self.warnings[case].format(count=met.sum(), total=met.size, name=self.kind.name)
                warnings.warn(said, GlmstabWarning, stacklevel=4)
        return predictions
