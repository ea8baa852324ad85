"""Getting the rows' weights to each part of an estimator that learns from the response, and to each scorer.

scikit-learn's metadata routing covers different estimators in each release, so it is not used. In its place a pipeline
and a tuner are adapted to take a plain `sample_weight`, which the estimators that hold them know how to pass on.
"""

import inspect
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from glmstab.arrays import Floats
from glmstab.errors import GlmstabError
from glmstab.learners.adapters import Adapter
from glmstab.seeding import estimators_in, nested, parameters_of

# These hand `sample_weight` to the estimators that they hold, whether or not their own `fit` names it.
_PASS_WEIGHTS_ON = (
    *("BaseSearchCV", "CalibratedClassifierCV", "RFE", "SelectFromModel", "TransformedTargetRegressor"),
    *("StackingClassifier", "StackingRegressor", "VotingClassifier", "VotingRegressor"),
)


def check_weights(estimator: Any, trials: bool) -> None:
    """Refuse an estimator that would ignore the weights. With `trials`, they are all that tells events from others."""
    if (culprit := _unweighted(estimator, trials)) is not None:
        raise GlmstabError(
            f"The rows have weights or trials, and {type(culprit).__name__} takes no `sample_weight`.",
            fix="Use an estimator that does, or give `learner=` a function.",
        )
    for tuner, _ in nested(estimator):
        if _is(tuner, "BaseSearchCV", "RidgeCV", "LogisticRegressionCV") and not _scores_with_weights(tuner.scoring):
            raise GlmstabError(
                f"The rows have weights or trials, and the `scoring` of {type(tuner).__name__} takes no "
                "`sample_weight`.",
                fix='Use one that does, such as "neg_log_loss" or "neg_mean_squared_error".',
            )


def with_weights(estimator: Any) -> Any:
    """The estimator, or a stand-in for it, such that `fit(X, y, sample_weight=...)` weights all that it does."""
    if _is(estimator, "Pipeline"):
        return _WeightedPipeline(estimator)
    if _is(estimator, "BaseSearchCV", "RidgeCV"):
        return _WeightedTuner(estimator)
    if _is(estimator, "LogisticRegressionCV") and estimator.scoring is None:
        estimator.set_params(scoring="accuracy")  # its default, which scikit-learn 1.5 weights only when it is named
    return estimator


def _is(estimator: Any, *names: str) -> bool:
    return any(kind.__name__ in names for kind in type(estimator).__mro__)


def _takes_weights(function: Any) -> bool:
    return "sample_weight" in inspect.signature(function).parameters


def _supervised(step: Any) -> bool:
    """Whether a step of a pipeline learns from the response, as a selector does and a scaler does not."""
    return any(
        (_is(part, "SelectorMixin") and not _is(part, "VarianceThreshold"))
        or _is(part, "ClassifierMixin", "RegressorMixin", "TargetEncoder")
        for outermost in estimators_in(step)
        for part, _ in nested(outermost)
    )


def _unweighted(estimator: Any, trials: bool) -> Any:
    """The first part that needs the weights and cannot take them, or None."""
    if isinstance(estimator, Adapter):
        estimator = estimator.inner
    if _is(estimator, "Pipeline"):
        *earlier, last = (step for _, step in estimator.steps)
        needing = [step for step in earlier if trials and _supervised(step)]
        needing += [step for step in estimators_in(last) if hasattr(step, "predict") or _supervised(step)]
    elif _is(estimator, *_PASS_WEIGHTS_ON) and not _is(estimator, "RFECV"):
        parts = estimators_in(parameters_of(estimator))
        needing = [part for part in parts if hasattr(part, "predict") or (trials and _supervised(part))]
    else:
        return None if _takes_weights(estimator.fit) else estimator
    return next((culprit for part in needing if (culprit := _unweighted(part, trials)) is not None), None)


def _scores_with_weights(scoring: Any) -> bool:
    from sklearn.metrics import get_scorer, get_scorer_names

    if isinstance(scoring, dict | list | tuple | set):
        return all(map(_scores_with_weights, scoring.values() if isinstance(scoring, dict) else scoring))
    if isinstance(scoring, str) and scoring in get_scorer_names():
        scoring = get_scorer(scoring)
    if not callable(scoring):  # the estimator's own score, or a mistake that the tuner will name
        return True
    metric = getattr(scoring, "_score_func", scoring)  # a scorer from `make_scorer` accepts the keyword regardless
    parameters = inspect.signature(metric).parameters.values()
    return _takes_weights(metric) or any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


class _WeightedPipeline(Adapter):
    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        self.inner.fit(X, y, **self._keywords(sample_weight))
        return self

    def fit_transform(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Any:
        return self.inner.fit_transform(X, y, **self._keywords(sample_weight))

    def _keywords(self, weights: Floats | None) -> dict[str, Floats]:
        """Made at each fit, since a search may have put other steps in."""
        return {
            f"{name}__sample_weight": weights
            for name, step in self.inner.steps
            if weights is not None
            and (_supervised(step) or (step is self.inner.steps[-1][1] and hasattr(step, "predict")))
            and _unweighted(step, trials=False) is None
        }


class _WeightedTuner(Adapter):
    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        from sklearn.metrics import check_scoring

        if sample_weight is None:
            self.inner.fit(X, y)
            return self
        scoring = self.inner.scoring
        scorer = None if scoring is None else check_scoring(self.inner, scoring)
        self.inner.scoring = _WeightedScorer(scorer, np.asarray(sample_weight))
        try:
            self.inner.fit(X, pd.Series(np.asarray(y)), sample_weight=sample_weight)
        finally:
            self.inner.scoring = scoring
        return self


@dataclass(frozen=True, eq=False)
class _WeightedScorer:
    """Before scikit-learn 1.7 a tuner gives its scorer no weights, so they are found by the index of the fold's `y`."""

    scorer: Any  # None for the estimator's own `score`
    weights: Floats

    def __call__(self, estimator: Any, X: Any, y: pd.Series, sample_weight: Floats | None = None) -> Any:
        weights = self.weights[y.index] if sample_weight is None else sample_weight
        if self.scorer is None:
            return estimator.score(X, y, sample_weight=weights)
        return self.scorer(estimator, X, y, sample_weight=weights)
