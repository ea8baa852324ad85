"""A scikit-learn estimator, fitted to the formula's columns with its cross-validation kept honest."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, Floats, Ints
from glmstab.design import Design, Learned
from glmstab.errors import GlmstabError
from glmstab.learners.training import Trained, Training
from glmstab.terms import INTERCEPT

# Estimators that hand their parts the very rows that they were given, so that folds made for the whole still fit.
_PASS_ROWS_ON = (
    "Pipeline",
    "ColumnTransformer",
    "FeatureUnion",
    "SelectFromModel",
    "TransformedTargetRegressor",
    "VotingClassifier",
    "VotingRegressor",
)


@dataclass(frozen=True, eq=False)
class Estimator:
    template: Any
    classifies: bool
    columns: Bools  # (p,) of the design matrix
    weight_parameter: str | None  # None if every row weighs 1
    tuners: tuple[str, ...]  # the names of its `cv` parameters

    @classmethod
    def of(cls, estimator: Any, design: Design) -> "Estimator":
        from sklearn.base import is_classifier

        if isinstance(estimator, type) or not (
            hasattr(estimator, "get_params") and hasattr(type(estimator), "predict")
        ):
            raise GlmstabError(
                "`learner=` has a `fit` method, but is not a scikit-learn estimator that predicts.",
                fix="Give an instance, such as `LogisticRegression()`, or a function of the training frame.",
            )
        name, classifies = type(estimator).__name__, is_classifier(estimator)
        if classifies and design.family.distribution != "binomial":
            raise GlmstabError(
                f"{name} is a classifier, and the family is {design.family.name}.", fix="Use a regressor."
            )
        if design.offset is not None:
            raise GlmstabError(
                f"The formula has an offset, which {name} cannot take.",
                fix="Give `learner=` a function, which gets the exposure among its columns.",
            )
        weighted = (design.weights != 1).any() or (classifies and not np.isin(design.y, (0, 1)).all())
        terms = design.terms
        columns = terms.columns(np.ones((1, len(terms.labels)), bool))[0] & (terms.owner != INTERCEPT)
        return cls(
            estimator, classifies, columns, _weight_parameter(estimator) if weighted else None, (*_tuners(estimator),)
        )

    def __call__(self, design: Design, training: Training) -> Trained:
        from sklearn.base import clone

        learned = design.learn(training.resample.counts)
        if learned.failure[0]:
            raise GlmstabError(learned.failure[0])
        rows, groups, seed = training.rows, training.groups, training.seed
        y: Any = training.y[rows]
        weights = design.weights[rows]
        if self.classifies:  # a proportion becomes an event and a non-event, weighted by their shares
            shares = np.column_stack([1 - y, y])
            source, label = np.nonzero(shares)
            rows, groups, weights = rows[source], groups[source], weights[source] * shares[source, label]
            y = label

        model = clone(self.template)
        parameters = model.get_params()
        unseeded = [key for key, value in parameters.items() if key.endswith("random_state") and value is None]
        model.set_params(**dict.fromkeys(unseeded, seed))
        model.set_params(**{key: _folds(parameters[key], groups, y, self.classifies, seed) for key in self.tuners})
        features = self._features(design, learned)
        model.fit(features.take(rows), y, **({self.weight_parameter: weights} if self.weight_parameter else {}))
        predict_new = partial(self._predict_new, design, learned, model)
        return Trained(partial(self._predict, model, features), predict_new, getattr(model, "selected", None))

    def _features(self, design: Design, learned: Learned) -> pd.DataFrame:
        labels = [label for label, used in zip(design.terms.column_labels, self.columns, strict=True) if used]
        return pd.DataFrame((learned.X if learned.X.ndim == 2 else learned.X[0])[:, self.columns], columns=labels)

    def _predict(self, model: Any, features: pd.DataFrame) -> Any:
        if not self.classifies:
            return model.predict(features)
        if not hasattr(model, "predict_proba"):  # some estimators have it only once they are fitted
            raise GlmstabError(
                f"{type(model).__name__} predicts labels, and the metrics need the probability of the event.",
                fix="Use a classifier with `predict_proba`, or wrap this one in `CalibratedClassifierCV`.",
            )
        # A sum, since a resample may have had one class only.
        return model.predict_proba(features)[:, np.asarray(model.classes_) == 1].sum(axis=1)

    def _predict_new(self, design: Design, learned: Learned, model: Any, newdata: pd.DataFrame) -> Floats:
        new = learned.apply(newdata)
        mean = np.full(len(newdata), np.nan)
        if new.complete.any():
            mean[new.complete] = np.ravel(self._predict(model, self._features(design, new)[new.complete]))
        return mean


def _folds(cv: Any, groups: Ints, y: Floats, classifies: bool, seed: int) -> list[tuple[Ints, Ints]]:
    """The estimator's own splitter applied to distinct units, so that all rows of a unit fall on one side."""
    from sklearn.model_selection import check_cv

    units, first, unit = np.unique(groups, return_index=True, return_inverse=True)
    one_class_a_unit = classifies and np.array_equal(y[first][unit], y)
    splitter = copy.copy(check_cv(cv, y[first], classifier=one_class_a_unit))
    if getattr(splitter, "random_state", seed) is None and getattr(splitter, "shuffle", True):
        splitter.random_state = seed
    splits = splitter.split(units[:, None], y[first], units if "Group" in type(splitter).__name__ else None)
    return [(np.flatnonzero(np.isin(unit, train)), np.flatnonzero(np.isin(unit, test))) for train, test in splits]


def _tuners(estimator: Any) -> Iterator[str]:
    parameters = estimator.get_params()
    for key, cv in parameters.items():
        *path, last = key.split("__")
        if last != "cv":
            continue
        holders = [estimator, *(parameters["__".join(path[:depth])] for depth in range(1, len(path) + 1))]
        if any(type(holder).__name__ not in _PASS_ROWS_ON for holder in holders[:-1]):
            problem = "is cross-validated inside an estimator that splits the rows itself"
        elif not (cv is None or isinstance(cv, Integral) or (hasattr(cv, "split") and hasattr(cv, "get_n_splits"))):
            problem = "has fixed folds, which mean nothing in a resample"
        else:
            yield key
            continue
        raise GlmstabError(
            f"{type(holders[-1]).__name__} {problem}, so the copies of a row cannot be kept in one fold.",
            fix="Give `learner=` a function with a `groups` argument, and make the folds there.",
        )


def _weight_parameter(estimator: Any) -> str:
    """The keyword by which weights reach the final fit."""
    from sklearn.utils.validation import has_fit_parameter

    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):  # a search passes keywords on
        return _weight_parameter(estimator.estimator)
    raise GlmstabError(
        f"The rows have weights or trials, and {type(estimator).__name__} takes no `sample_weight`.",
        fix="Use an estimator that does, or give `learner=` a function.",
    )
