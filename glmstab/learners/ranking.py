"""The best models of all that a procedure allows, as R's `dredge` and `regsubsets` list them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, Floats
from glmstab.errors import GlmstabError
from glmstab.fit import finish
from glmstab.learners.rules import Rules
from glmstab.learners.selected import SelectedModel, at_limit, deviance_and_aic
from glmstab.learners.steps import adjusted_r2
from glmstab.search import HOPELESS, Criterion, Information
from glmstab.search.enumeration import allowed_models
from glmstab.search.exhaustive import near_the_best
from glmstab.search.whole_models import Finalists, akaike_weights, judge, of_candidates

_FIRST_SLACK, _WIDEST_SLACK = 2, 1e6  # in points of AIC


def ranked(rules: Rules, model: SelectedModel, top: int, by_size: bool) -> tuple[Bools, pd.DataFrame, bool]:
    """(c, T) models, their figures, and whether the weights are over all the allowed models or only over these."""
    procedure, batch = rules.procedure, model.batch.imputed
    task = rules.task(batch.likelihood, batch.resamples, batch.datasets, model.fits.screened)
    if procedure.levels or procedure.penalises or task.terms.flexible:
        fix = "Use a criterion such as `aic` or `bic`, with a formula that has no `fp()`."
        raise GlmstabError("This procedure has no criterion by which whole models could be ranked.", fix=fix)
    with np.errstate(all="ignore"):
        criterion = rules.criterion(task, batch.resamples) or Information(task, "aic")
        selected, values, whole = _judged(rules, criterion, top, by_size)
        order = np.lexsort((selected.sum(1), values))[: np.count_nonzero(values < np.inf)]
        shown = order[np.unique(selected[order].sum(1), return_index=True)[1]] if by_size else order[:top]
        weights = np.zeros(len(values))
        weights[order if whole else shown] = akaike_weights(values[order if whole else shown])
        figures = _figures(model, criterion, selected[shown], values[shown])
    if not isinstance(criterion, Information) or criterion.name == "adjr2":
        return selected[shown], figures.assign(weight=np.nan), True
    return selected[shown], figures.assign(weight=weights[shown]), whole


def _judged(rules: Rules, criterion: Criterion, top: int, by_size: bool) -> tuple[Bools, Floats, bool]:
    task = criterion.task
    if rules.searching.listed:
        found, whole = [of_candidates(criterion, rules.allowed_candidates)], True
    elif whole := (models := allowed_models(task.constraints, task.scope[0])) is not None:
        found = [judge(criterion, task.everyone, np.tile(models, (len(task.scope), 1, 1)))]
    elif by_size:
        largest = min(int(task.scope[0].sum()), task.constraints.max_terms or task.scope.shape[1])
        found = [
            _within(_of_size(criterion, size), 0, size) for size in range(task.constraints.kept.sum(), largest + 1)
        ]
    else:
        slack: float = _FIRST_SLACK
        while _close(found := [_within(criterion, slack, 0)], slack) < top and slack < _WIDEST_SLACK:
            slack *= 1.5
    replicate, selected, values = map(np.concatenate, zip(*found, strict=True))
    return selected[replicate == 0], values[replicate == 0], whole


def _of_size(criterion: Criterion, size: int) -> Criterion:
    return replace(
        criterion, task=replace(criterion.task, constraints=replace(criterion.task.constraints, max_terms=size))
    )


def _within(criterion: Criterion, slack: float, fewest: int) -> Finalists:
    found, hopeless = near_the_best(criterion, slack, fewest)
    if hopeless.any():
        raise GlmstabError(f"{HOPELESS[0].upper()}{HOPELESS[1:]}.", fix="Set `max_terms`, or use `screen(top=...)`.")
    return found


def _close(found: list[Finalists], slack: float) -> int:
    replicate, _, values = found[0]
    return int(np.count_nonzero((replicate == 0) & (values <= np.nanmin(values) + slack)))


def _figures(model: SelectedModel, criterion: Criterion, selected: Bools, values: Floats) -> pd.DataFrame:
    """A criterion is given with its constant, and with every parameter counted, as R's `AIC` and `BIC` give it."""
    task, first = criterion.task, np.zeros(1, np.intp)
    finals = [finish(task.aliasing, task.terms, first.repeat(len(selected)) + each, selected) for each in task.everyone]
    batches = list(map(model.batch.imputed.only, task.everyone))
    deviance, aic = np.mean(
        [
            [
                deviance_and_aic(batch, one, at_limit(batch, one))
                for one in (final[at : at + 1] for at in range(len(selected)))
            ]
            for batch, final in zip(batches, finals, strict=True)
        ],
        axis=0,
    ).T
    rank, others = finals[0].rank, task.likelihood.other_parameters[0]
    delta = values - values.min()
    if isinstance(criterion, Information) and criterion.name == "adjr2":
        values = adjusted_r2(task, deviance, rank)
        delta = values.max() - values
    elif isinstance(criterion, Information) and not criterion.needs_dispersion:
        penalty = criterion.penalty(first, rank, selected.sum(1)) + others * criterion.per_parameter(first)
        values = (aic - 2 * (rank + others) + penalty)[delta.argmin()] + delta
    return pd.DataFrame(
        {"size": selected.sum(1), "df": rank + others, "deviance": deviance, "criterion": values, "delta": delta}
    )
