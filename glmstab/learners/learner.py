"""The seam that carries built-in and users' procedures alike."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import pandas as pd

from glmstab.arrays import Bools, Floats, Ints, Texts
from glmstab.design import Design, Learned
from glmstab.metrics import Predictions
from glmstab.models import Predictor, Rows
from glmstab.resample import Resamples
from glmstab.search import Members, Outcome

if TYPE_CHECKING:
    from glmstab.learners.selected import SelectedModel

FORM, WEIGHT = "form", "weight"


@dataclass(frozen=True, eq=False)
class Estimates:
    """The coefficients of a batch of selected models, (b, p) each, and 0 for columns left out."""

    coefficients: Floats  # as R reports them, but NaN where aliased and infinite where separated
    p_values: Floats  # Wald tests as in R's `summary`; NaN where there is none
    scoring: Floats  # always finite: design matrix times these, plus the offset, is the linear predictor


@dataclass(frozen=True, eq=False)
class Fits:
    """A procedure's outcome on each resample of a batch. A failure is a status, never an exception."""

    failure: Texts  # (b,) the reason, or ""
    usable: Bools  # (b,) whether there is a model: true without a failure, and after a fall-back
    predictor: Predictor  # for every analysed row; NaN where not usable
    selected: Bools | None = None  # (b, T); all false where not usable
    screened: Bools | None = None  # (b, T) the terms that reached the search, if any step could stop one
    estimates: Estimates | None = None
    # Hard cases met, by kind: (b, T), or (b, 1) for a kind that is no term's.
    events: dict[str, Bools] = field(default_factory=dict)
    # (b, T) what a search chose besides the terms: under FORM, places in `powers.FORMS`; under WEIGHT, Akaike weights.
    by_term: dict[str, Floats] = field(default_factory=dict)

    @property
    def predictions(self) -> Predictions:
        return self.predictor.predictions

    @property
    def auxiliary(self) -> Floats | None:
        """(b, q)"""
        return self.predictor.auxiliary

    @property
    def predicted(self) -> Floats:
        """(b, n) what a user's learner returned, or else the means."""
        returned = self.predictor.analysed.returned
        return self.predictions.mean if returned is None else returned


def cases_met(predictor: Predictor, usable: Bools) -> dict[str, Bools]:
    """The hard cases that arise in predicting, as `Fits.events` holds them."""
    return {case: met.any(1, keepdims=True) & usable[:, None] for case, met in predictor.predictions.cases.items()}


@dataclass(frozen=True, eq=False)
class Route:
    """How a search came to its model."""

    start: Bools  # (T,)
    moves: tuple[int, ...]  # the term that each step added or dropped

    @classmethod
    def of(cls, outcome: Outcome) -> "Route":
        """For a batch of one."""
        start = outcome.selected if outcome.start is None else outcome.start
        return cls(start[0], tuple(int(term) for _, terms in outcome.moves for term in terms))


@dataclass(frozen=True, eq=False)
class UsersFit:
    learner: Any  # as the user gave it
    model: Any  # what it made; None if only fitting it again can give that


@dataclass(frozen=True, eq=False)
class Fitted:
    """A procedure's outcome on one resample, in the detail that a user can ask for."""

    fits: Fits  # a batch of one
    # New rows with their linear predictors: from a user's frame, and from the same as `learned` has read it, if it has.
    on_rows: Callable[[Any, Learned | None], Rows]
    resample: Resamples
    users: UsersFit | None = None
    # The rest, but for `learned`, is None for a user's learner.
    deviance: float | None = None
    rank: int | None = None
    aic: float | None = None
    dispersion: float | None = None  # Pearson's statistic over the residual df, if the kind has one
    standard_errors: Floats | None = None  # (p,)
    columns: Bools | None = None  # (p,) the selected model's
    learned: Learned | None = None  # the transforms, as this resample learned them
    penalty: float | None = None  # the lambda of the lasso or of ridge
    shrinkage: float | None = None  # the factor by which the coefficients were multiplied
    jackknifed: bool = False  # whether the standard errors are the jackknife's
    penalised: bool = False  # whether the coefficients are the lasso's or shrunken, and so no optimum of the likelihood
    details: "SelectedModel | None" = None
    route: Route | None = None
    members: Members | None = None  # the models that were averaged
    ranking: Callable[[int, bool], tuple[Bools, pd.DataFrame, bool]] | None = None  # see `ranking.ranked`
    path: Callable[[], pd.DataFrame] | None = None
    statsmodels: Callable[[], Any] | None = None
    # Given a slope: this model with its coefficients scaled by it and the intercept estimated again.
    shrink: Callable[[float], "Fitted"] | None = None

    @property
    def has_coefficients(self) -> bool:
        """False for a user's learner, which offers predictions, and perhaps the names of its terms."""
        return self.users is None


class Learner(Protocol):
    def fit(self, design: Design, resamples: Resamples) -> Fits:
        """Run the whole procedure on each resample."""

    def fit_one(self, design: Design, resample: Resamples) -> Fitted:
        """Run it on a batch of one, and keep the details."""

    def floats_needed(self, design: Design) -> int:
        """About how many floats one replicate keeps alive while it is fitted, from which batches are sized."""

    def on_patterns(self, design: Design) -> "tuple[Learner, Design, Ints] | None":
        """The same learner on a design whose equal rows are merged, and each row's pattern; None if that cannot be."""
