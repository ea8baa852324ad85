"""A user's function of a training frame as a learner."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Floats, Ints
from glmstab.design import Design, Learned
from glmstab.errors import GlmstabError
from glmstab.language.syntax import Name
from glmstab.learners.training import Trained, Training
from glmstab.procedure import Procedure
from glmstab.procedure.forms import Simulated


@dataclass(frozen=True)
class Function:
    """A function from a training frame to a function that predicts."""

    function: Callable[..., Any]
    extras: tuple[str, ...]  # which of `groups` and `seed` it takes
    response: str | None  # the column that simulated responses replace
    freq: str | None

    @classmethod
    def of(cls, function: Callable[..., Any], procedure: Procedure) -> "Function":
        if procedure.impute:
            raise GlmstabError(
                "A learner function gets the columns as they are, so `impute` would not reach it.",
                procedure.span_of("impute"),
                "Impute inside the function, or give a scikit-learn estimator, which gets the imputed columns.",
            )
        response = procedure.formula.response
        if isinstance(procedure.resample, Simulated) and not isinstance(response, Name):
            raise GlmstabError(
                "Simulated responses reach a learner function only if the response is one column.",
                response.span,
                "Compute the response as a column of the data.",
            )
        try:
            parameters = list(inspect.signature(function).parameters)[1:]
        except ValueError:  # a compiled function need not have a signature
            parameters = []
        extras = tuple(name for name in ("groups", "seed") if name in parameters)
        return cls(function, extras, response.name if isinstance(response, Name) else None, procedure.freq)

    def __call__(self, design: Design, training: Training) -> Trained:
        frame = design.frame.take(training.rows).reset_index(drop=True)
        if self.freq is not None:
            frame[self.freq] = 1  # each row is now one unit
        if training.resample.responses is not None:
            frame[self.response] = _as_coded(design, design.frame[self.response], training.y, training.rows)
        predict = self.function(frame, **{name: getattr(training, name) for name in self.extras})
        if not callable(predict):
            raise GlmstabError(
                f"The learner returned {type(predict).__name__}, not a function.",
                fix="Expected a function from a frame to its predictions, such as `model.predict`.",
            )
        return self.trained(design, None, predict)

    def trained(self, design: Design, learned: Learned | None, predict: Callable[[pd.DataFrame], Any]) -> Trained:
        on_copy = partial(_on_copy, predict)
        return Trained(partial(on_copy, design.frame), on_copy, getattr(predict, "selected", None), predict)


def _on_copy(predict: Callable[[pd.DataFrame], Any], frame: pd.DataFrame) -> Any:
    return predict(frame.copy())


def _as_coded(design: Design, column: pd.Series, simulated: Floats, rows: Ints) -> Any:
    """Simulated responses in the coding of the user's column, which may be labels."""
    if design.kind.response == "events" and np.isin(design.y, (0, 1)).all() and np.isin(simulated, (0, 1)).all():
        return column.array.take(np.where(simulated[rows] == 1, design.y.argmax(), design.y.argmin()))
    return simulated[rows]
