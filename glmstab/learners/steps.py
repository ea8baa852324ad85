"""The table of a search's steps, as R's `step` gives it in `$anova`."""

import numpy as np
import pandas as pd

from glmstab.arrays import Floats
from glmstab.fit import finish
from glmstab.learners.batch import Batch
from glmstab.learners.learner import Route
from glmstab.learners.selected import deviance_and_aic
from glmstab.search import Criterion, CrossValidated, Information, Task


def step_table(
    batch: Batch, task: Task, criterion: Criterion | None, route: Route, penalised: Floats | None
) -> pd.DataFrame:
    """For a batch of one. A search that takes no steps gives one row. `AIC` has the search's own penalty, as in R.

    `penalised` holds the (1, p) coefficients that stand in place of a fit.
    """
    models, steps = [route.start], [""]
    for term in route.moves:
        models.append(models[-1] ^ (np.arange(len(models[0])) == term))
        steps.append(f"{'+' if models[-1][term] else '-'} {task.terms.labels[term]}")
    selected, first = np.array(models), np.zeros(len(models), np.intp)
    with np.errstate(all="ignore"):
        final = finish(task.aliasing, task.terms, first, selected)
        if penalised is not None:
            final = final.given(penalised)
        deviance, aic = np.transpose(
            [
                deviance_and_aic(batch, batch.predictions(scoring[None])[0][0], rank, theta)
                for scoring, rank, theta in zip(final.limiting, final.rank, final.theta, strict=True)
            ]
        )
        deviance[~final.converged] = aic[~final.converged] = np.nan
        left = task.problem.size[0] - final.rank
        table = {
            "Step": steps,
            "Df": np.diff(left, prepend=np.nan),
            "Deviance": np.abs(np.diff(deviance, prepend=np.nan)),
            "Resid. Df": left.astype(int),
            "Resid. Dev": deviance,
            "AIC": aic,
        }
        if isinstance(criterion, Information):
            counted = final.rank + task.problem.has_auxiliary  # `stepAIC` shows no penalty for theta
            minus_two_log_l = (
                criterion.minus_two_log_l(first, deviance) if criterion.needs_dispersion else aic - 2 * counted
            )
            table["AIC"] = minus_two_log_l + criterion.penalty(first, final.rank, selected.sum(1))
        elif isinstance(criterion, CrossValidated):
            table["CV deviance"] = criterion.loss(first, selected)
    return pd.DataFrame(table)
