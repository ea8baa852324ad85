"""A fitted model's predictions and scores on a user's new rows."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glmstab.arrays import Floats
from glmstab.design import Design, Learned
from glmstab.design.expr.source import Source, as_frame
from glmstab.design.response import has_gap
from glmstab.design.rows import read_groups
from glmstab.errors import GlmstabError, GlmstabWarning
from glmstab.language.syntax import Name
from glmstab.learners.learner import Fitted
from glmstab.metrics import Metric
from glmstab.models import Rows
from glmstab.models.choice import choose_metrics
from glmstab.resample import Units
from glmstab.summaries import arguments
from glmstab.summaries.model.predictions import limits
from glmstab.summaries.performance.fixed import Tested


def as_rows(newdata: Any) -> Any:
    """One patient, as a dict of scalars or a row of a frame, becomes a table of one row."""
    if isinstance(newdata, pd.Series):
        return pd.DataFrame([newdata.to_dict()], [0 if newdata.name is None else newdata.name])
    if isinstance(newdata, Mapping) and newdata and all(map(pd.api.types.is_scalar, newdata.values())):
        return {name: [value] for name, value in newdata.items()}
    return newdata


def predict(
    design: Design, fitted: Fitted, newdata: Any, type: str, time: float | Iterable[float] | None, level: float | None
) -> Any:
    """With limits at `level`, if that is given."""
    predictor, model, new, newdata = fitted.fits.predictor, fitted.details, None, as_rows(newdata)
    times = _times(design, arguments.choice("type", type, predictor.types), time)
    index: pd.Index | None
    rows, index = predictor.analysed, design.index
    if newdata is not None:
        by_stratum = bool(len(times) and design.kind.strata)
        new = read(design, fitted, newdata, False, by_stratum) if by_stratum or level else None
        rows, index = fitted.on_rows(newdata, new), newdata.index if isinstance(newdata, pd.DataFrame) else None
    with np.errstate(all="ignore"):
        answer = predictor.answer(rows, type, times, warn=newdata is not None or bool(len(times)))
    labels = None
    if isinstance(answer, dict) and not (len(times) and not isinstance(time, Iterable)):
        labels = pd.Index(list(answer), name="time" if len(times) else "level")
        labels = labels.astype(int) if len(times) and (times % 1 == 0).all() else labels
    values = np.array(list(answer.values()) if isinstance(answer, dict) else [answer])
    if level is None:
        return (
            pd.Series(values[0], index, name="prediction") if labels is None else pd.DataFrame(values.T, index, labels)
        )
    assert model is not None
    figures = values, *limits(model, predictor, model.X if new is None else new.X, rows, type, times, level)
    if labels is not None:
        index = pd.MultiIndex.from_product([pd.RangeIndex(values.shape[1]) if index is None else index, labels])
    return pd.DataFrame(np.transpose(figures).reshape(-1, 4), index, ["prediction", "se", "lower", "upper"])


def _times(design: Design, type: str, time: float | Iterable[float] | None) -> Floats:
    if type != "survival":
        if time is not None:
            raise GlmstabError("`time` is for predicted survival.", fix='Add type="survival".')
        return np.zeros(0)
    if time is None and design.kind.horizon is None:
        raise GlmstabError("Survival is predicted at a time.", fix="Add, say, `time=365`.")
    given = arguments.several("time", design.kind.horizon if time is None else time)
    return pd.unique(np.array([0.0 if each == 0 else arguments.number("time", each, 0, np.inf) for each in given]))


def read(design: Design, fitted: Fitted, newdata: Any, response: bool, stratum: bool = True) -> Learned:
    # A built-in model needs only its own columns. A user's function reads the frame itself, and is never imputed for.
    needed = np.full(len(design.terms.labels), design.recipe.impute)
    if fitted.has_coefficients and fitted.fits.selected is not None:
        needed = fitted.fits.selected[0]
    return (fitted.learned or design.learn(design.population[None])).apply(newdata, response, needed, stratum)


class NewRows(NamedTuple):
    """The complete ones, ready to be scored."""

    tested: Tested
    total: int  # of the rows that were given
    imputed: Mapping[str, int]


def new_rows(design: Design, fitted: Fitted, newdata: Any, cluster: str | None = None) -> NewRows:
    """They hold the response, and any weights or exposure."""
    new = read(design, fitted, newdata, response=True)
    _report_filling(new, total := len(new.y))
    rows, predictor = fitted.on_rows(newdata, new), fitted.fits.predictor
    scored = np.flatnonzero(new.complete & ~has_gap(new.y) & ~np.isnan(rows.linear[0] + new.weights))
    if not len(scored):
        raise GlmstabError("No row of the new data is complete, so there is nothing to score.")
    if len(scored) < total:
        message = f"{total - len(scored)} of {total} new rows are incomplete, and were not scored."
        warnings.warn(message, GlmstabWarning, stacklevel=4)
    rows = Rows(*(None if values is None else values[..., scored] for values in vars(rows).values()))  # type: ignore[arg-type]
    with np.errstate(all="ignore"):
        predictions = predictor.warned(predictor.on(rows))
    counts = np.ones(len(scored)) if new.population is None else new.population[scored]
    weights = new.weights[scored] / np.maximum(counts, 1)  # the scorer multiplies by the counts itself
    frame = as_frame(newdata).iloc[scored] if cluster else None
    clusters = None if frame is None else read_groups(Source(frame, frame.index), Name(str(cluster)), "cluster")[0]
    units = Units(counts, clusters).of_rows(np.arange(len(scored)))
    return NewRows(
        Tested(predictions, units, weights, None if new.trials is None else new.trials[scored]), total, new.imputed
    )


def evaluate(design: Design, fitted: Fitted, metrics: tuple[Metric, ...], newdata: Any) -> pd.Series:
    metrics = metrics or choose_metrics(None, design.kind)
    values = new_rows(design, fitted, newdata).tested.scores(metrics)
    return pd.Series(values, pd.Index([metric.name for metric in metrics], name="metric"), name="test")


def _report_filling(new: Learned, rows: int) -> None:
    for column in (column for column, count in new.imputed.items() if count == rows):
        raise GlmstabError(
            f"`{column}` is missing in every new row, so the scores would be those of a model without it.",
            fix="Supply the column, or validate a model that does not use it.",
        )
    if new.imputed:
        filled = ", ".join(f"{count:,} of `{column}`" for column, count in new.imputed.items())
        warnings.warn(f"Missing values of the {rows:,} new rows were imputed: {filled}.", GlmstabWarning, stacklevel=5)
