"""The table of a search's steps, as R's `step` gives it in `$anova`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from glmstab.arrays import Floats, Ints
from glmstab.fit import Final, finish
from glmstab.learners.batch import Batch
from glmstab.learners.learner import Route
from glmstab.learners.rules import Rules
from glmstab.learners.selected import SelectedModel, at_limit, deviance_and_aic
from glmstab.search import CrossValidated, Information, Task


def adjusted_r2(task: Task, deviance: Floats, rank: Ints) -> Floats:
    """Of some models of the first replicate."""
    null, size = task.fit(task.everyone, np.zeros_like(task.scope)), task.likelihood.size[0]
    return 1 - deviance / (size - rank) / (null.deviance.mean() / (size - task.terms.intercept))


def step_table(rules: Rules, model: SelectedModel, route: Route) -> pd.DataFrame:
    """A search that takes no steps gives one row. Over imputations the figures are means."""
    with np.errstate(all="ignore"):
        if rules.procedure.penalises or model.averages:
            return _steps(rules, model, model.batch, Route(model.selected, ()), model.final)
        fitted = model.batch.imputed
        first, *others = (_steps(rules, model, fitted.only(each), route) for each in range(len(fitted.resamples)))
    figures = [name for name in first if name != "Step"]
    return first.assign(**pd.concat([first, *others])[figures].groupby(level=0).mean()) if others else first


def _steps(rules: Rules, model: SelectedModel, batch: Batch, route: Route, given: Final | None = None) -> pd.DataFrame:
    """For a batch of one. `AIC` has the search's own penalty, as in R. What is `given` stands in place of a fit."""
    task = replace(rules.task(batch.likelihood, batch.resamples, scope=model.fits.screened), offered=model.offered)
    criterion = None if given else rules.criterion(task, batch.resamples)
    models, steps = [route.start], [""]
    for term in route.moves:
        models.append(models[-1] ^ (np.arange(len(models[0])) == term))
        steps.append(f"{'+' if models[-1][term] else '-'} {task.terms.labels[term]}")
    selected, first = np.array(models), np.zeros(len(models), np.intp)
    final = given or finish(task.aliasing, task.terms, first, selected, offered=model.offered)
    each = (final[step : step + 1] for step in range(len(models)))
    deviance, aic = np.transpose([deviance_and_aic(batch, one, at_limit(batch, one)) for one in each])
    deviance[~final.converged] = aic[~final.converged] = np.nan
    auxiliaries = task.likelihood.estimated_auxiliaries[0].sum()
    counted = auxiliaries * batch.design.kind.steps_count_auxiliaries
    left = task.likelihood.sample_size[0] - final.rank - counted
    table = {
        "Step": steps,
        "Df": np.diff(left, prepend=np.nan),
        "Deviance": np.abs(np.diff(deviance, prepend=np.nan)),
        "Resid. Df": left.astype(int),
        "Resid. Dev": deviance,
        "AIC": aic,
    }
    if isinstance(criterion, Information) and criterion.name == "adjr2":
        table["Adj. R2"] = adjusted_r2(task, deviance, final.rank)
    elif isinstance(criterion, Information):
        minus_two_log_l = aic - 2 * (final.rank + auxiliaries)
        if criterion.needs_dispersion:
            minus_two_log_l = criterion.minus_two_log_l(first, deviance)
        penalty = criterion.penalty(first, final.rank, selected.sum(1)) + counted * criterion.per_parameter(first)
        table["AIC"] = minus_two_log_l + penalty
    elif isinstance(criterion, CrossValidated):
        table["CV deviance"] = criterion.loss(first, selected)
    return pd.DataFrame(table)
