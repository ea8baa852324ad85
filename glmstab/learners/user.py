"""A user's function or scikit-learn estimator as a learner."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from glmstab.arrays import Bools, Floats, Responses
from glmstab.design import Design, Learned
from glmstab.design.expr.source import as_frame
from glmstab.errors import GlmstabError, did_you_mean
from glmstab.learners.estimator import Estimator
from glmstab.learners.function import Function
from glmstab.learners.learner import Fits, Fitted, UsersFit, cases_met
from glmstab.learners.training import Trained, Training
from glmstab.metrics import numbers_per_row
from glmstab.models import ModelKind, Predictor, Rows
from glmstab.procedure import Procedure
from glmstab.resample import ORIGINAL, Resamples
from glmstab.terms import Terms

MOST_TRAINING_ROWS = 50_000_000
_ROUNDING = 1e-12  # by which a prediction may lie outside its range
_SAME_MODEL = 1e-5  # relative, in predictions: boosters work in single precision
_BUILT_IN_STEPS = (
    *(
        "search",
        "candidates",
        "start",
        "criterion",
        "k",
        "alpha",
        "enter",
        "stay",
        "test",
        "hierarchy",
        "keep",
        "max_terms",
        "ties",
    ),
    *("screen", "decorrelate", "firth", "average", "shrink", "probes"),
)


@dataclass(eq=False)
class UserLearner:
    given: Any
    train: Estimator | Function
    names_terms: bool = False  # whether its models say what they selected; the fit to the original data settles it

    @classmethod
    def of(cls, learner: Any, procedure: Procedure, design: Design) -> "UserLearner":
        design.kind.require("learner", "", procedure.span_of("family"))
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

    def on_patterns(self, design: Design) -> None:
        """A user's learner may tell rows apart by what the formula does not hold."""

    def floats_needed(self, design: Design) -> int:
        return 4 * design.n

    def fit(self, design: Design, resamples: Resamples) -> Fits:
        return self._fit(design, resamples)[0]

    def fit_one(self, design: Design, resample: Resamples) -> Fitted:
        fits, trained = self._fit(design, resample)
        predict, own = partial(_on_rows, trained, design), UsersFit(self.given, trained and trained.model)
        return Fitted(fits, predict, resample, own, learned=design.learn(resample.counts))

    def as_recorded(self, design: Design, resample: Resamples, fits: Fits, model: Any) -> Fitted:
        """What `fit_one` gave, from its `fits`. If the `model` is lost, it is fitted again for new rows."""
        y, learned = fits.predictor.analysed.y, design.learn(resample.counts)
        self.names_terms = fits.selected is not None

        def is_the_same(trained: Trained) -> bool:
            return np.allclose(
                _checked(trained.predict_analysed(), design.n, design.kind), fits.predicted[0], _SAME_MODEL
            )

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

        def on_rows(newdata: Any, new: Learned | None) -> Rows:
            return _on_rows(trained(), design, newdata, new)

        return Fitted(fits, on_rows, resample, UsersFit(self.given, model), learned=learned)

    def _fit(self, design: Design, resamples: Resamples) -> tuple[Fits, Trained | None]:
        """The batch's outcome, and the last model made."""
        y = _observed(design, resamples)[0]
        failure, trained = np.full(len(resamples), "", object), None
        mean = np.full(resamples.counts.shape, np.nan)
        selected = np.zeros((len(resamples), len(design.terms.labels)), bool)
        for index, number in enumerate(resamples.numbers):
            try:
                trained = self.train(design, Training(resamples.take([index]), y if y.ndim == 1 else y[index]))
                predictions = _checked(trained.predict_analysed(), design.n, design.kind)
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
        predictor, usable = recalled(design, resamples, mean), failure == ""
        named = selected if self.names_terms else None
        return Fits(failure, usable, predictor, named, events=cases_met(predictor, usable)), trained


def _observed(design: Design, resamples: Resamples) -> tuple[Responses, Floats | None]:
    """The response and the offset, as each resample learned or simulated them."""
    may_differ = design.recipe.response.learned or design.offset is not None
    source = design.learn(resamples.counts) if may_differ else design
    return source.y if resamples.responses is None else resamples.responses, source.offset


def recalled(design: Design, resamples: Resamples, returned: Floats) -> Predictor:
    """From the (b, n) predictions that a user's learner returned."""
    kind, (y, offset) = design.kind, _observed(design, resamples)
    return kind.predictor(kind, kind.rows_of_learner(y, returned, offset), resamples.counts, design.weights)


def _on_rows(trained: Trained | None, design: Design, newdata: Any, new: Learned | None) -> Rows:
    if trained is None:
        raise GlmstabError("The learner failed, so there is no model to predict from.")
    frame = as_frame(newdata)
    returned = _checked(trained.predict(frame), len(frame), design.kind, allow_missing=True)[None]
    y, offset = (design.recipe.response.unknown(len(frame)), None) if new is None else (new.y, new.offset)
    return design.kind.rows_of_learner(y, returned, offset)


def _checked(returned: Any, n: int, kind: ModelKind, allow_missing: bool = False) -> Floats:
    words, low, high = kind.learner_predicts
    expected = f"{words} for each row"
    values = numbers_per_row(returned, n, "The learner's prediction function", expected, allow_missing)
    outside = np.isinf(values) | (values < low - _ROUNDING) | (values > high + _ROUNDING)
    if outside.any():
        raise GlmstabError(
            f"The learner predicted a value that the {kind.name} family cannot have.",
            fix=f"Expected {expected}{', not a linear predictor' * (low > -np.inf)}; "
            f"row {outside.argmax()} got {values[outside][0]:.4g}.",
        )
    return np.clip(values, low, high)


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
    if procedure.pools:
        span = procedure.span_of("impute") or procedure.span_of("imputed")
        raise GlmstabError("A learner of your own has no coefficients to pool.", span, "Impute inside the learner.")
    if procedure.failures in ("null", "full"):
        raise GlmstabError(
            f"A user's learner has no {procedure.failures} model to fall back to.",
            procedure.span_of("failures"),
            "Catch the exception in the learner and return the model that you would use.",
        )
