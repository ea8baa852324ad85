"""`prepare=`: a user's step that is learned on a resample's rows before the formula is evaluated."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Floats
from glmstab.design.expr.source import Source, as_frame
from glmstab.design.expr.supplied import same_cells
from glmstab.errors import GlmstabError
from glmstab.language.syntax import Name
from glmstab.seeding import is_estimator, set_seeds

MAX_REPEATED_ROWS = 10_000_000

Transform = Callable[[pd.DataFrame], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Preparation:
    step: Any  # a scikit-learn transformer, or a function from a training frame to a function of a frame
    inputs: tuple[str, ...]  # the predictors that the user named: with `reserved`, the only columns that it sees
    fixed: tuple[str, ...]  # the columns of the response and of options, which it may not change
    reserved: tuple[str, ...]  # those and the offsets' columns: a transformer never sees them, and they are put back

    @classmethod
    def of(
        cls, given: Any, source: Source, predictors: Iterable[str], fixed: tuple[str, ...], reserved: tuple[str, ...]
    ) -> "Preparation":
        """`given` is a step, or a step and the further columns that it reads. `predictors` are the formula's."""
        step, further = given if isinstance(given, tuple) and len(given) == 2 else (given, ())
        further = (
            [further] if isinstance(further, str) else list(further) if isinstance(further, Iterable) else [further]
        )
        for name in further:
            source.series(Name(str(name)))
        named = {*predictors, *map(str, further), *_routed_columns(step)} - {*reserved}
        return cls(step, tuple(name for name in source.frame.columns if name in named), fixed, reserved)

    def __post_init__(self) -> None:
        if isinstance(self.step, type) or not (self._is_transformer or callable(self.step)):
            raise GlmstabError(
                f"`prepare=` cannot use {self.step!r}.",
                fix="Give a scikit-learn transformer such as `StandardScaler()`, or a function from a training frame "
                "to a function of a frame.",
            )

    @property
    def _is_transformer(self) -> bool:
        return hasattr(self.step, "fit") and hasattr(self.step, "transform")

    @property
    def description(self) -> str:
        """The step by its name, or its parts by theirs."""
        steps = [step for _, step in self.step.steps] if hasattr(self.step, "steps") else [self.step]
        names = (getattr(getattr(step, "func", step), "__name__", type(step).__name__) for step in steps)
        return ", then ".join(names).replace("<lambda>", "a function")

    def learn(self, frame: pd.DataFrame, counts: Floats, y: Any) -> Transform:
        """Learn the step on one resample's repeated rows. Whatever goes wrong is a GlmstabError."""
        if counts.sum() > max(MAX_REPEATED_ROWS, 2 * len(frame)):
            raise GlmstabError(
                f"`prepare=` needs a row for each unit, and `freq` makes more than {MAX_REPEATED_ROWS:,}."
            )
        rows = np.repeat(np.arange(len(frame)), counts.astype(np.intp))
        training = self._visible(frame).take(rows).reset_index(drop=True)
        learn = (lambda: self._fitted(training, y[rows])) if self._is_transformer else lambda: self.step(training)
        hidden = [name for name in frame.columns if name not in training.columns]
        function = _guarded(learn, hidden)
        if not callable(function):
            raise GlmstabError(
                f"`prepare=` returned a {type(function).__name__}, but it must return a function of a frame.",
                fix="Learn from the training frame, then `return lambda frame: frame.assign(...)`.",
            )
        return lambda new: self._completed(_guarded(lambda: function(self._visible(new).copy()), hidden), new)

    def _visible(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Any other column may hold the outcome in disguise, as a follow-up time does."""
        return frame.loc[:, frame.columns.isin([*self.inputs, *self.reserved])]

    def _fitted(self, training: pd.DataFrame, y: Floats) -> Transform:
        from sklearn.base import clone

        transformer = clone(self.step, safe=False)
        if is_estimator(transformer):
            set_seeds(transformer, 0)  # or a replicate would depend on more than the seed and its number
        inputs = list(self.inputs)
        transformer.fit(training[inputs], y)

        def transform(frame: pd.DataFrame) -> pd.DataFrame:
            output = transformer.transform(frame[inputs])
            if isinstance(output, pd.DataFrame):
                return output
            cells = output.toarray() if hasattr(output, "toarray") else output
            return pd.DataFrame(cells, columns=_output_names(transformer, inputs, np.shape(cells)[1])).infer_objects()

        return transform

    def _completed(self, output: Any, given: pd.DataFrame) -> pd.DataFrame:
        try:
            frame = as_frame(output)
        except GlmstabError as error:
            raise GlmstabError(f"`prepare=` must give a frame, not a {type(output).__name__}.") from error
        if len(frame) != len(given):
            raise GlmstabError("`prepare=` must give one row for each row that it is given.")
        if not frame.index.equals(given.index) and frame.index.isin(given.index).all():
            raise GlmstabError("`prepare=` must keep the rows in their order.")
        frame = frame.reset_index(drop=True)
        for name in self.fixed:
            if name in frame and name in given and not same_cells(frame[[name]], given[[name]]):
                raise GlmstabError(
                    f"`prepare=` changed `{name}`, which the response or an option uses.",
                    fix="It may change only predictors. Transform the response in the formula.",
                )
        lost = [name for name in self.reserved if name in given and name not in frame]
        return pd.concat([frame, given[lost]], axis=1) if lost else frame


def _output_names(transformer: Any, inputs: list[str], width: int) -> list[str]:
    try:
        return list(transformer.get_feature_names_out())
    except AttributeError:  # as from a FunctionTransformer
        return inputs if width == len(inputs) else [f"x{place}" for place in range(width)]


def _routed_columns(step: Any) -> Iterator[str]:
    """The columns that a scikit-learn ColumnTransformer names, wherever it stands in the step."""
    parameters = step.get_params() if is_estimator(step) else {}
    for key, routes in parameters.items():
        for _, transformer, columns in routes if key.rpartition("__")[2] == "transformers" else ():
            if transformer != "drop" and isinstance(columns, str | list | tuple | pd.Index):
                yield from [columns] if isinstance(columns, str) else map(str, columns)


def _guarded(action: Callable[[], Any], hidden: list[str]) -> Any:
    try:
        return action()
    except Exception as error:
        first_line = str(error).partition("\n")[0]
        wanted = next((name for name in hidden if repr(name) in str(error)), hidden[0] if hidden else None)
        fix = f"A step sees only the columns that you name. To give it another, write `prepare=(step, [{wanted!r}])`."
        raise GlmstabError(f"`prepare=` raised {type(error).__name__}: {first_line}", fix=wanted and fix) from error


def refuse_leak(transform: Transform, frame: pd.DataFrame, prepared: pd.DataFrame) -> None:
    """Refuse a transform that goes on learning from the rows that it is applied to."""
    half = max(1, len(frame) // 2)
    part = transform(frame.iloc[:half])
    shared = part.columns.intersection(prepared.columns)
    if not same_cells(part[shared], prepared[shared].iloc[:half]):
        raise GlmstabError(
            "What `prepare=` gives for a row depends on the other rows, which would leak between resamples.",
            fix="Compute means and the like from the training frame, outside the function that you return.",
        )
