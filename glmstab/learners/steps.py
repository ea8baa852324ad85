"""The table of a search's steps, as R's `step` gives it in `$anova`."""

import numpy as np
import pandas as pd

from glmstab.fit import Final, finish
from glmstab.learners.batch import Batch
from glmstab.learners.learner import Route
from glmstab.learners.selected import at_limit, deviance_and_aic
from glmstab.search import Criterion, CrossValidated, Information, Task


def step_table(
    batch: Batch, task: Task, criterion: Criterion | None, route: Route, penalised: Final | None
) -> pd.DataFrame:
    """For a batch of one. A search that takes no steps gives one row. `AIC` has the search's own penalty, as in R.

    `penalised` stands in place of a fit.
    """
    models, steps = [route.start], [""]
    for term in route.moves:
        models.append(models[-1] ^ (np.arange(len(models[0])) == term))
        steps.append(f"{'+' if models[-1][term] else '-'} {task.terms.labels[term]}")
    selected, first = np.array(models), np.zeros(len(models), np.intp)
    with np.errstate(all="ignore"):
        final = penalised or finish(task.aliasing, task.terms, first, selected)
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
        if isinstance(criterion, Information):
            minus_two_log_l = aic - 2 * (final.rank + auxiliaries)
            if criterion.needs_dispersion:
                minus_two_log_l = criterion.minus_two_log_l(first, deviance)
            penalty = criterion.penalty(first, final.rank, selected.sum(1)) + counted * criterion.per_parameter(first)
            table["AIC"] = minus_two_log_l + penalty
        elif isinstance(criterion, CrossValidated):
            table["CV deviance"] = criterion.loss(first, selected)
    return pd.DataFrame(table)
