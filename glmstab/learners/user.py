"""A user's function or scikit-learn estimator as a learner."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.design import Design
from glmstab.design.expr.source import as_frame
from glmstab.errors import GlmstabError, did_you_mean
from glmstab.families import Family
from glmstab.learners.estimator import Estimator
from glmstab.learners.function import Function
from glmstab.learners.learner import Fits, Fitted, UsersFit
from glmstab.learners.training import Trained, Training
from glmstab.metrics import EDGE, numbers_a_row
from glmstab.procedure import Procedure
from glmstab.resample import ORIGINAL, Resamples
from glmstab.terms import Terms

MOST_TRAINING_ROWS = 50_000_000
_SAME_MODEL = 1e-5  # relative, in predictions: boosters work in single precision
_BUILT_IN_STEPS = (
    *("search", "candidates", "start", "criterion", "k", "alpha", "test", "hierarchy", "keep", "max_terms", "ties"),
    *("screen", "decorrelate", "firth", "probes"),
)


@dataclass(eq=False)
class UserLearner:
    given: Any
    train: Estimator | Function
    names_terms: bool = False  # whether its models say what they selected; the fit to the original data settles it

    @classmethod
    def of(cls, learner: Any, procedure: Procedure, design: Design) -> "UserLearner":
        _refuse_built_in_steps(procedure)
        if design.population.sum() > MOST_TRAINING_ROWS:
            raise GlmstabError(
                f"A learner gets a row for each unit, and {design.population.sum():,.0f} units are more than the "
                f"limit of {MOST_TRAINING_ROWS:,}.",
                procedure.span_of("freq"),
            )
        if hasattr(learner, "fit"):
            return cls(learner, Estimator.of(learner, design))
        if callable(learner):
            return cls(learner, Function.of(learner, procedure))
        raise GlmstabError(
            f"`learner=` must be a function or a scikit-learn estimator, not {type(learner).__name__}.",
            fix="A function takes a training frame and returns a function that predicts the mean response.",
        )

    @classmethod
    def restored(cls, learner: Any, procedure: Procedure, design: Design) -> "UserLearner":
        """For a learner that has run on this design, and so is not checked again."""
        if hasattr(learner, "fit"):
            return cls(learner, Estimator.unchecked(learner, design))
        # The stand-in for a lost estimator is a function, and an estimator may have had `impute`.
        return cls(learner, Function.of(learner, procedure.updated(impute=None)))

    def floats_needed(self, design: Design) -> int:
        return 4 * design.n

    def fit(self, design: Design, resamples: Resamples) -> Fits:
        return self._fit(design, resamples)[0]

    def fit_one(self, design: Design, resample: Resamples) -> Fitted:
        fits, trained = self._fit(design, resample)
        predict, own = partial(_predict_new, trained, design.family), UsersFit(self.given, trained and trained.model)
        return Fitted(fits, predict, resample, own, learned=design.learn(resample.counts))

    def as_recorded(self, design: Design, resample: Resamples, fits: Fits, model: Any) -> Fitted:
        """What `fit_one` gave, from its `fits`. If the `model` is lost, it is fitted again for new rows."""
        (y, offset), learned = self.observed(design, resample), design.learn(resample.counts)
        self.names_terms = fits.selected is not None

        def is_the_same(trained: Trained) -> bool:
            return np.allclose(_checked(trained.predict_analysed(), design.n, design.family), fits.mean[0], _SAME_MODEL)

        @cache
        def trained() -> Trained:
            if model is not None and isinstance(self.train, Function):
                return self.train.trained(design, learned, model)
            with suppress(Exception):  # an estimator need not work under another version of its library
                if model is not None and is_the_same(stored := self.train.trained(design, learned, model)):
                    return stored
            try:
                if is_the_same(again := self.train(design, Training(resample, y.reshape(-1)))):
                    return again
                problem = "gives another model"
            except Exception as error:
                problem = f"fails: {error}"
            raise GlmstabError(
                f"The learner's model could not be restored, and fitting it again {problem.rstrip('.')}.",
                fix="Open the result with the versions of Python and of the learner's library that saved it.",
            )

        def predict(newdata: Any) -> Floats:
            return _predict_new(trained(), design.family, newdata)

        return Fitted(
            replace(fits, y=y, offset=offset), predict, resample, UsersFit(self.given, model), learned=learned
        )

    def _fit(self, design: Design, resamples: Resamples) -> tuple[Fits, Trained | None]:
        """The batch's outcome, and the last model made."""
        y, offset = self.observed(design, resamples)
        failure, trained = np.full(len(resamples), "", object), None
        mean = np.full(resamples.counts.shape, np.nan)
        selected = np.zeros((len(resamples), len(design.terms.labels)), bool)
        for index, number in enumerate(resamples.numbers):
            try:
                trained = self.train(design, Training(resamples.take([index]), y if y.ndim == 1 else y[index]))
                predictions = _checked(trained.predict_analysed(), design.n, design.family)
                if number == ORIGINAL:
                    self.names_terms = trained.selected is not None
                if self.names_terms:
                    selected[index] = _term_mask(trained.selected, design.terms)
                mean[index] = predictions
            except GlmstabError as error:
                if number == ORIGINAL:
                    raise
                failure[index] = error.message
            except Exception as error:  # whatever a user's code raises is that replicate's failure
                failure[index] = f"{type(error).__name__}: {error}".removesuffix(": ")
                if number == ORIGINAL:
                    raise GlmstabError(f"The learner fails on the original data: {failure[index]}") from error
        linear, named = linear_of(design.family, mean), selected if self.names_terms else None
        return Fits(failure, failure == "", y, mean, linear, offset=offset, selected=named), trained

    @staticmethod
    def observed(design: Design, resamples: Resamples) -> tuple[Floats, Floats | None]:
        """The response and the offset, as each resample learned or simulated them."""
        may_differ = design.recipe.response.learned or design.offset is not None
        source = design.learn(resamples.counts) if may_differ else design
        return source.y if resamples.responses is None else resamples.responses, source.offset


def linear_of(family: Family, mean: Floats) -> Floats:
    """Predicted means on the scale of the link. One at the end of its range is moved just inside, as R does."""
    if family.distribution == "binomial":
        mean = np.clip(mean, EDGE, 1 - EDGE)
    elif family.distribution != "gaussian":
        mean = np.where(mean == 0, EDGE, mean)
    with np.errstate(all="ignore"):
        return family.link.linear(mean)


def _predict_new(trained: Trained | None, family: Family, newdata: Any) -> Floats:
    if trained is None:
        raise GlmstabError("The learner failed, so there is no model to predict from.")
    frame = as_frame(newdata)
    return _checked(trained.predict(frame), len(frame), family, allow_missing=True)


def _checked(returned: Any, n: int, family: Family, allow_missing: bool = False) -> Floats:
    binomial = family.distribution == "binomial"
    expected = f"the {'probability of the event' if binomial else 'mean response'} for each row"
    mean = numbers_a_row(returned, n, "The learner's prediction function", expected, allow_missing)
    low, high = -np.inf if family.distribution == "gaussian" else 0, 1 if binomial else np.inf
    outside = np.isinf(mean) | (mean < low - 1e-12) | (mean > high + 1e-12)
    if outside.any():
        raise GlmstabError(
            f"The learner predicted a value that a {family.name} mean cannot have.",
            fix=f"Expected {expected}, not a linear predictor; row {outside.argmax()} got {mean[outside][0]:.4g}.",
        )
    return np.clip(mean, low, high)


def _term_mask(selected: Any, terms: Terms) -> Bools:
    if isinstance(selected, str) or not isinstance(selected, Iterable):
        raise GlmstabError(
            f"The model's `selected` attribute is {'missing' if selected is None else 'not a list'}.",
            fix='Expected a list of term labels on every model, such as ["age", "age:trt"].',
        )
    places = dict(zip(terms.column_labels, terms.owner.tolist(), strict=True))
    places |= {label: term for term, label in enumerate(terms.labels)}
    mask = np.zeros(len(terms.labels) + 1, bool)  # the spare last place takes the intercept
    for label in map(str, selected):
        if label in places or f"`{label}`" in places:
            mask[places.get(label, places.get(f"`{label}`"))] = True
        elif (variables := frozenset(label.split(":"))) in terms.variables:
            mask[terms.variables.index(variables)] = True
        else:
            raise GlmstabError(
                f"The model's `selected` attribute names `{label}`, which is not a term of the formula.",
                fix=did_you_mean(label, terms.labels) or "The formula must hold every term that can be selected.",
            )
    return mask[:-1]


def _refuse_built_in_steps(procedure: Procedure) -> None:
    for name in _BUILT_IN_STEPS:
        if procedure.states(name) and not (name == "search" and procedure.search.name == "fixed"):
            raise GlmstabError(
                "This option sets up a built-in search, and `learner=` replaces the search.",
                procedure.span_of(name),
                f"Remove the `{name}` option, and do that step in the learner.",
            )
    if procedure.failures in ("null", "full"):
        raise GlmstabError(
            f"A user's learner has no {procedure.failures} model to fall back to.",
            procedure.span_of("failures"),
            "Catch the exception in the learner and return the model that you would use.",
        )
