"""A scikit-learn estimator, fitted to the formula's columns with its cross-validation kept honest."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, Floats, dense
from glmstab.design import Design, Learned
from glmstab.errors import GlmstabError
from glmstab.learners.adapters import Adapter, adapted, with_legal_names
from glmstab.learners.folds import check_folds, set_folds
from glmstab.learners.training import Trained, Training
from glmstab.learners.weighting import check_weights, with_weights
from glmstab.seeding import nested, set_seeds
from glmstab.terms import INTERCEPT


@dataclass(frozen=True, eq=False)
class Estimator:
    template: Any
    classifies: bool
    columns: Bools  # (p,) of the design matrix
    weighted: bool  # false if every row weighs 1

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
        if classifies and design.kind.response != "events":
            raise GlmstabError(f"{name} is a classifier, and the family is {design.kind.name}.", fix="Use a regressor.")
        if design.offset is not None:
            raise GlmstabError(
                f"The formula has an offset, which {name} cannot take.",
                fix="Give `learner=` a function, which gets the exposure among its columns.",
            )
        if design.kind.response == "times" and (design.kind.strata or np.isfinite(design.y["start"]).any()):
            raise GlmstabError(f"{name} cannot be given strata or start times.", fix="Give `learner=` a function.")
        made = cls.unchecked(estimator, design)
        if made.weighted:
            check_weights(estimator, _has_trials(classifies, design))
        check_folds(estimator, design.n)
        return made

    @classmethod
    def unchecked(cls, estimator: Any, design: Design) -> "Estimator":
        from sklearn.base import is_classifier

        terms, classifies = design.terms, is_classifier(estimator)
        columns = terms.largest & (terms.owner != INTERCEPT)
        return cls(estimator, classifies, columns, _has_trials(classifies, design) or bool((design.weights != 1).any()))

    def __call__(self, design: Design, training: Training) -> Trained:
        from sklearn import clone, config_context

        learned = design.learn(training.resample.counts)
        if learned.failure[0]:
            raise GlmstabError(learned.failure[0])
        rows, groups, seed = training.rows, training.groups, training.seed
        y: Any = design.kind.target(training.y[rows])
        weights = design.weights[rows]
        if self.classifies:  # a proportion becomes an event and a non-event, weighted by their shares
            shares = np.column_stack([1 - y, y])
            source, label = np.nonzero(shares)
            rows, groups, weights = rows[source], groups[source], weights[source] * shares[source, label]
            y = label

        model = clone(self.template)
        set_seeds(model, seed)
        set_folds(model, groups, y, self.classifies, seed)
        model, features = adapted(model, with_legal_names), self._features(design, learned)
        if self.weighted:
            model = adapted(model, with_weights)
            with config_context(enable_metadata_routing=False):
                model.fit(features.take(rows), y, sample_weight=weights)
        else:
            model.fit(features.take(rows), y)
        return self.trained(design, learned, model)

    def trained(self, design: Design, learned: Learned, model: Any) -> Trained:
        return Trained(
            lambda: self._predict(model, self._features(design, learned)),
            partial(self._predict_new, design, learned, model),
            getattr(model, "selected", None),
            None if any(isinstance(part, Adapter) for part, _ in nested(model)) else model,
        )

    def _features(self, design: Design, learned: Learned) -> pd.DataFrame:
        labels = [label for label, used in zip(design.terms.column_labels, self.columns, strict=True) if used]
        return pd.DataFrame(
            dense((learned.X if learned.X.ndim == 2 else learned.X[0])[:, self.columns]), columns=labels
        )

    def _predict(self, model: Any, features: pd.DataFrame) -> Any:
        if not self.classifies:
            return model.predict(features)
        if not hasattr(model, "predict_proba"):  # some estimators have it only once they are fitted
            raise GlmstabError(
                f"{type(self.template).__name__} predicts labels, and the metrics need the probability of the event.",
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


def _has_trials(classifies: bool, design: Design) -> bool:
    return classifies and not np.isin(design.y, (0, 1)).all()
