"""What every layer but the solver and the searches knows of a kind of model."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, DesignMatrix, Floats, Responses
from glmstab.errors import GlmstabError, Span
from glmstab.fit import Final, Likelihood, Matrix
from glmstab.metrics import Metric, Predictions
from glmstab.models.predictor import Predictor, Rows
from glmstab.models.support import REFUSALS, Feature
from glmstab.resample import Simulator

# Any numbers; a binary outcome or a proportion; an ordered factor; `Surv`.
ResponseType = Literal["numbers", "events", "levels", "times"]
# A survival response. A row is at risk after `start`, which is minus infinity if none is given, and up to `time`.
TIMES = np.dtype([(name, float) for name in ("start", "time", "status", "stratum")])
Fault = tuple[Bools, str, str | None]  # the rows at fault, the rule that they break, and a fix


class RCall(NamedTuple):
    """How R fits and searches this kind. Each is R code."""

    fitter: str
    arguments: str
    stepper: str = "step"
    sample_size: str = "nobs(model)"
    caveat: str = ""


@dataclass(frozen=True, eq=False)
class ModelKind:
    """A class declares a kind. An instance is that kind under one procedure's settings and for one response."""

    link_name: str | None = None  # None for the first of `links`
    settings: Mapping[str, str] = field(default_factory=dict)  # those of `arguments` that are not at their default
    horizon: float | None = None
    levels: tuple[str, ...] = ()  # of an ordered response
    strata: tuple[str, ...] = ()  # the variables in `strata()`

    name: ClassVar[str]
    response: ClassVar[ResponseType] = "numbers"
    links: ClassVar[tuple[str, ...]] = ()  # the first is the default
    arguments: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # as in `cox(ties=breslow)`, with the default value first
    supports: ClassVar[frozenset[Feature]] = frozenset({"likelihood criteria"})
    instead: ClassVar[Mapping[Feature, str]] = {}  # advice of its own on what it does not support
    absorbs_intercept: ClassVar[bool] = False  # if so, factors are coded as with an intercept, but there is none
    predictor: ClassVar[type[Predictor]]
    metric_names: ClassVar[tuple[str, ...]]  # all that any instance has
    r2_is: ClassVar[str]
    when_penalised: ClassVar[str] = ""  # a clause on how the lasso's likelihood differs from its own
    steps_count_auxiliaries: ClassVar[bool] = True  # whether R's table of steps charges for them

    @classmethod
    def refusal(cls, feature: Feature, written: str) -> tuple[str, str]:
        """The message and the fix for a feature that it does not support, as the user has `written` it."""
        message, fix = REFUSALS[feature]
        return message.format(name=cls.name, written=written), cls.instead.get(feature, fix)

    @classmethod
    def require(cls, feature: Feature, written: str, span: Span | None) -> None:
        if feature not in cls.supports:
            message, fix = cls.refusal(feature, written)
            raise GlmstabError(message, span, fix)

    # Fitting

    def faults(self, y: Responses, weights: Floats) -> Iterator[Fault]:
        """The rules for (B, n) responses, or for their times."""
        return iter(())

    @property
    def auxiliary_names(self) -> tuple[str, ...]:
        """Of the parameters that are estimated with the coefficients."""
        return ()

    def likelihood(
        self, matrix: Matrix, y: Responses, offset: Floats | None, prior: Floats, counts: Floats
    ) -> Likelihood:
        raise NotImplementedError

    @property
    def least_squares(self) -> bool:
        return False

    def with_firth(self, likelihood: Likelihood) -> Likelihood:
        """Needed if it supports "firth"."""
        raise NotImplementedError

    def deviance_and_aic(
        self, likelihood: Likelihood, final: Final, limit: Predictions, trials: Floats | None
    ) -> tuple[float, float]:
        """As R reports them, for one model of one replicate. `limit` holds its fitted values, or their limits."""
        deviance, first = final.deviance, np.zeros(1, np.intp)
        if np.isnan(deviance[0]):
            deviance = likelihood.deviance_under(first, final.scoring != 0, final.scoring, final.auxiliary)
        return float(deviance[0]), float(deviance[0] + 2 * (final.rank[0] + likelihood.other_parameters[0]))

    def pearson_dispersion(self, likelihood: Likelihood, limit: Predictions, rank: int) -> float | None:
        """Pearson's statistic over its degrees of freedom, if the kind has one."""
        return None

    def reported_auxiliary(self, predictor: Predictor) -> Floats:
        """(q,) one fit's auxiliary parameters, as R reports them."""
        return np.zeros(0) if predictor.auxiliary is None else predictor.auxiliary[0]

    def origin(self, X: DesignMatrix, offset: Floats | None, weights: Floats) -> tuple[Floats, float]:
        """The (k,) columns and the offset at which the linear predictor is reported as 0, from one model's (n, k)."""
        return np.zeros(X.shape[1]), 0.0

    def averaged(self, auxiliary: Floats, mean: Callable[[Floats], Floats], shift: Floats) -> Floats:
        """(b, q) the auxiliary parameters of models that `mean` pools.

        The models' mean linear predictor exceeds the pooled one's by the (b, 1) `shift`.
        """
        return mean(auxiliary)

    def imputation_regressors(self, y: Responses, counts: Floats) -> Floats:
        """(b, k, n) the outcome, as it helps to impute the predictors of (b, n) resamples."""
        return np.broadcast_to(y, counts.shape)[:, None]

    # Scoring

    @property
    def metrics(self) -> Mapping[str, Metric]:
        raise NotImplementedError

    @property
    def default_metrics(self) -> tuple[str, ...]:
        raise NotImplementedError

    @property
    def rms_indexes(self) -> tuple[Metric, ...]:
        """Those of `rms::validate`; none if it has no such model."""
        return ()

    @property
    def concordance(self) -> Metric | None:
        """The share of pairs that are ranked rightly, if a model can rank all of them so."""
        return None

    @property
    def error(self) -> Metric:
        """A loss that is 0 for a learner that has memorised the rows. Needed if it supports "learner"."""
        raise NotImplementedError

    @property
    def has_outliers(self) -> bool:
        """Whether one response can be far from all the others."""
        return True

    @property
    def inverse_link(self) -> Callable[[Floats], Floats] | None:
        """The function from linear predictors to `Predictions.mean`, if nothing else enters that."""
        return None

    # A user's learner, if it supports one

    @property
    def learner_predicts(self) -> tuple[str, float, float]:
        """In words, and the ends of its range."""
        raise NotImplementedError

    def rows_of_learner(self, y: Responses, predicted: Floats, offset: Floats | None) -> Rows:
        raise NotImplementedError

    def target(self, y: Responses) -> Responses:
        """The response as a scikit-learn estimator or transformer takes it."""
        return y

    # Words

    def outcome(self, y: Responses) -> Responses:
        """What two procedures must have in common to be compared."""
        return y

    @property
    def description(self) -> str:
        """What follows its name in a summary, such as "logit link"."""
        return f"{self.link_name or self.links[0]} link" if self.links else ""

    @property
    def in_prose(self) -> str:
        """The same after the word "with"."""
        return f"the {self.description}" if self.links else self.description

    @property
    def model_name(self) -> str:
        """As an author would write it, with its article."""
        return f"a {self.name} model with {self.in_prose}"

    @property
    def linear_predictor_is(self) -> str:
        """For an axis."""
        return "Linear predictor"

    @property
    def ratio(self) -> str | None:
        """What the exponential of a coefficient is called, if it means anything."""
        return None

    def events(self, y: Responses, units: Floats) -> tuple[float, float] | None:
        """The numbers of events and of non-events among the rows' `units`, if a response counts them."""
        return None

    def notes(self, facts: "FitFacts") -> Iterator[str]:
        """What the user should act on."""
        return iter(())

    def remedy(self, reason: str, can_stratify: bool) -> str | None:
        """For a failure, given whether `strata=` could be added to the run."""
        return None

    @property
    def against_separation(self) -> str:
        return "Consider merging sparse levels."

    # Optional

    @property
    def r_call(self) -> RCall | None:
        return None

    def statsmodels(self, likelihood: Likelihood, reported: "Reported") -> Any:
        """The fit as a statsmodels result. Needed if it supports "statsmodels"."""
        raise NotImplementedError

    def simulator(self, mean: Floats, auxiliary: Floats | None) -> Simulator:
        """About (n,) means. Needed if it supports "parametric" or "residuals"."""
        raise NotImplementedError


class FitFacts(NamedTuple):
    """What a kind's notes may draw on."""

    predictions: Predictions  # a batch of one
    inferred: bool  # whether the kind was
    label: str  # of the response
    grouped: bool  # whether some row holds several trials
    clustered: bool
    dispersion: float | None  # None for a user's learner, and if the criterion allows for it
    residual_df: float
    users_metrics: tuple[str, ...]  # the names of the metrics, if a user's learner made the predictions


@dataclass(frozen=True, eq=False)
class Reported:
    """What a selection says of its own fit, which the statsmodels result must say too."""

    X: pd.DataFrame
    response: str  # its label
    coefficients: Floats  # finite
    covariance: Floats  # NaN where there is no valid standard error
    jackknifed: bool
    df: float  # of the coefficients' t tests; infinite for z tests
    dispersion: float
    auxiliary: Floats
    rank: int
    deviance: float
    parameters: int  # as the AIC counts them
    log_likelihood: Callable[[Floats | None], float]  # at the fit, or at other means for the rows that have weight
    columns_for: Callable[[Any], tuple[Floats, Floats | None]]  # the design matrix and the offset of new data
