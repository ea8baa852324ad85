"""What a model says of each column of the data, on the scale of the linear predictor."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Floats
from glmstab.engine import Run
from glmstab.learners.selected import SelectedModel
from glmstab.summaries.model.covariates import Covariates
from glmstab.summaries.model.wald import as_ratios, critical_value, standard_errors

_CURVES = 100  # replicates


def effects(model: SelectedModel, covariates: Covariates, exp: bool, level: float) -> pd.DataFrame:
    """From the lower quartile to the upper, or from the reference level to each other one, as in rms's `summary`."""
    contrasts: list[tuple[str, str, Any, Any]] = []
    for name, each in covariates.items():
        reference, *others = each.values
        contrasts += (
            [(name + to, name, reference, to) for to in others] if each.rows else [(name, name, each.low, each.high)]
        )
    labels, names, lows, highs = zip(*contrasts, strict=True) if contrasts else [()] * 4
    low, high = (
        rows_at(model, covariates, [{name: v} for name, v in zip(names, ends, strict=True)]) for ends in (lows, highs)
    )
    index = pd.Index(labels, name="effect", dtype=object)
    ends = {"variable": names, "low": np.array(lows, object), "high": np.array(highs, object)}
    return as_ratios(pd.DataFrame(ends | _with_limits(model, high - low, level), index), model, exp)


def curves(model: SelectedModel, covariates: Covariates, names: list[str], level: float) -> dict[str, pd.DataFrame]:
    """The linear predictor along each column. A model without an intercept has only its change from the typical row."""
    relative = model.batch.design.kind.absorbs_intercept
    origin, found = rows_at(model, covariates, [{}]) * relative, {}
    for name in names:
        values = covariates[name].values
        rows = rows_at(model, covariates, [{name: value} for value in values]) - origin
        found[name] = pd.DataFrame(_with_limits(model, rows, level, finite=True), pd.Index(values, name=name))
    return found


def replicates_curves(run: Run, covariates: Covariates, names: list[str]) -> dict[str, Floats]:
    """(curves, values) for each column: the change in the linear predictor from the typical row.

    The first is the original model's. Each of the others is a replicate's, with the transforms that it learned.
    """
    assert run.replicates.estimates is not None and run.original.details is not None
    design, usable = run.design, np.flatnonzero(run.replicates.usable)[:_CURVES]
    settings: list[Mapping[str, Any]] = [{}, *({name: value} for name in names for value in covariates[name].values)]
    frame, scoring = covariates.frame(settings), run.replicates.estimates.scoring[usable].toarray()
    X = run.original.details.batch.learned.apply(frame).X
    linear = np.vstack([run.original.details.estimates.scoring, scoring]) @ X.T
    for place, number in enumerate(run.replicates.numbers[usable] if design.learns else (), 1):
        resample = run.scheme.draw([number])
        linear[place] = design.learn(resample.counts, resample.generator).apply(frame).X @ scoring[place - 1]
    ends = np.cumsum([len(covariates[name].values) for name in names])
    return dict(zip(names, np.split(linear[:, 1:] - linear[:, :1], ends[:-1], axis=1), strict=True))


def rows_at(model: SelectedModel, covariates: Covariates, settings: list[Mapping[str, Any]]) -> Floats:
    """(m, p) of the design matrix."""
    if not settings:
        return np.zeros((0, len(model.columns)))
    return model.batch.learned.apply(covariates.frame(settings), terms=model.selected).X


def _with_limits(model: SelectedModel, rows: Floats, level: float, finite: bool = False) -> dict[str, Floats]:
    """A combination with a separated coefficient is infinite, unless it is to be as `finite` as the predictions."""
    assert model.final is not None
    estimate, (errors, df) = rows @ model.estimates.scoring[0], standard_errors(model, rows)
    if not finite and model.final.separated.any():
        touched = rows * model.final.separated[0]
        with np.errstate(invalid="ignore"):
            estimate = estimate + np.where(touched != 0, touched * model.estimates.coefficients[0], 0).sum(1)
    reach = critical_value(df, level) * errors
    return {"estimate": estimate, "se": errors, "lower": estimate - reach, "upper": estimate + reach}
