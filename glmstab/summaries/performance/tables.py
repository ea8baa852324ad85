"""The performance table, and each replicate's scores."""

from typing import Any

import numpy as np
import pandas as pd

from glmstab.engine import Run
from glmstab.errors import GlmstabError
from glmstab.metrics import Metric
from glmstab.models import ModelKind
from glmstab.models.choice import choose_metrics
from glmstab.summaries.arguments import choice, number, several, whole
from glmstab.summaries.performance.choosing import chosen_estimate
from glmstab.summaries.performance.estimators import METHODS, check_method, monte_carlo_error
from glmstab.summaries.performance.intervals import INTERVALS, check_interval, default_interval, shifted, two_stage
from glmstab.summaries.performance.study import Study, study_of

TWO_STAGE_SIZE = 200
_MOST_IN_A_STAGE = 10_000
_ROUNDING = 1e-7  # of a metric's largest figure, or of 1


def performance(
    run: Run,
    method: str | None = None,
    interval: str | None = None,
    level: float = 0.95,
    outer: int | None = None,
    inner: int | None = None,
    metrics: Any = None,
) -> pd.DataFrame:
    return table_of(scored_study(run, metrics), method, interval, level, outer, inner)


def table_of(
    study: Study,
    method: str | None,
    interval: str | None,
    level: float,
    outer: int | None = None,
    inner: int | None = None,
) -> pd.DataFrame:
    if method is not None:
        check_method(study, choice("method", method, METHODS))
    number("level", level, 0, 1)
    if interval is not None:
        check_interval(study, choice("interval", interval, INTERVALS))
    stages = _stage_size("outer", outer, interval), _stage_size("inner", inner, interval)

    found = chosen_estimate(study, method)
    columns: dict[str, Any] = {"apparent": study.apparent}
    counts = {"n": found.n}
    with np.errstate(all="ignore"):
        if method in (None, "optimism"):
            unanchored = study.job.scheme.out_of_bag | np.isnan(study.apparent)
            gap = np.where(unanchored, found.test - found.training, found.corrected - study.apparent)
            columns |= {"training": found.training, "test": found.test, "optimism": study.signs * gap + 0.0}
        if interval == "two-stage":
            (lower, upper), counts["n_outer"] = two_stage(study, found.corrected, level, method, *stages)
        else:
            lower, upper = shifted(study, found.corrected, level) if interval else default_interval(study, found, level)
        columns |= {"corrected": found.corrected, "lower": lower, "upper": upper}
        columns |= {"mc_se": monte_carlo_error(study, found.each, found.weights), **counts, "method": found.method}
    table = pd.DataFrame(_without_rounding(columns), metric_index(study))
    table.attrs["method"] = found.method[0].partition(",")[0]
    return table


def scores(run: Run) -> pd.DataFrame:
    study = scored_study(run)
    index = pd.MultiIndex.from_product([pd.Index(run.replicates.numbers, name="replicate"), metric_index(study)])
    return pd.DataFrame({"training": study.scores.training.ravel(), "test": study.scores.test.ravel()}, index)


def _without_rounding(columns: dict[str, Any]) -> dict[str, Any]:
    """A figure that is 0 by construction, as a fit's own `citl` is, should not show as 1e-17."""
    figures = {name: values for name, values in columns.items() if values.dtype.kind == "f"}
    noise = _ROUNDING * np.nan_to_num(np.abs(list(figures.values())), posinf=0).max(axis=0).clip(max=1)
    return columns | {name: np.where(np.abs(values) < noise, 0, values) for name, values in figures.items()}


def named_metrics(names: Any, kind: ModelKind, own: tuple[Metric, ...]) -> tuple[Metric, ...]:
    """Those that a table is asked for, among which may be a user's loss."""
    users = {metric.name: metric for metric in own if metric.loss}
    chosen = [
        metric
        for name in map(str, several("metrics", names))
        for metric in ([users[name]] if name in users else choose_metrics(name.lower(), kind))
    ]
    if not chosen:
        raise GlmstabError("`metrics` names no metric.", fix="Leave it out.")
    return tuple({metric.name: metric for metric in chosen}.values())


def scored_study(run: Run, metrics: Any = None) -> Study:
    """Other `metrics` than the run's are scored from its replicates, with no new search."""
    if metrics is not None:
        return study_of(run).remember(Study.scoring_by, named_metrics(metrics, run.design.kind, run.metrics))
    if not run.metrics:
        fix = 'Name some, as in `performance(metrics=["r2", "slope"])`.'
        raise GlmstabError("This run scored no metrics.", run.procedure.span_of("metrics"), fix)
    return study_of(run)


def metric_index(study: Study) -> pd.Index:
    return pd.Index([metric.name for metric in study.metrics], name="metric")


def _stage_size(name: str, given: int | None, interval: str | None) -> int:
    if given is None:
        return TWO_STAGE_SIZE
    if interval != "two-stage":
        raise GlmstabError(f"{name}= sizes a two-stage interval.", fix='Add interval="two-stage".')
    return int(number(name, whole(name, given, 2), 1, _MOST_IN_A_STAGE))
