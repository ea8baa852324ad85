"""Choosing among whole models: a given list, or the finalists of an exhaustive search."""

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, in_parts
from glmstab.fit.likelihood import NO_CONVERGENCE
from glmstab.search.criteria import Criterion
from glmstab.search.task import NO_MODEL, Members, Outcome

Finalists = tuple[Ints, Bools, Floats]  # replicates, their models, and these models' criteria


def judge(criterion: Criterion, replicates: Ints, models: Bools) -> Finalists:
    """Of (r, c, T) models for r replicates. A criterion is infinite if its model cannot win, and NaN if a fit fails."""
    task, replicate = criterion.task, replicates.repeat(models.shape[1])
    selected, values = models.reshape(len(replicate), -1), np.empty(len(replicate))
    widest = int(task.terms.columns(selected).sum(1).max(initial=1))
    matrix = task.likelihood.matrix
    for at in in_parts(len(replicate), 2 * (widest + matrix.auxiliaries) ** 2 + matrix.p):
        fits = task.fit(replicate[at], selected[at])
        admitted = criterion.admits(fits.replicate, fits.rank(matrix))
        values[at] = np.where(admitted, criterion.of_models(fits, selected[at]), np.inf)
    return replicate, selected, task.datasets.mean(values.reshape(len(replicates), -1)).ravel()


def akaike_weights(values: Floats) -> Floats:
    """Along the last axis of some criteria."""
    likelihoods = np.exp((values.min(-1, keepdims=True) - values) / 2)
    return likelihoods / likelihoods.sum(-1, keepdims=True)


def best_of(
    criterion: Criterion,
    replicate: Ints,
    selected: Bools,
    values: Floats,
    listed: bool = False,
    delta: float | None = None,
) -> Outcome:
    """Each replicate's best model. Models come sorted by replicate, and within it as `ties=first` prefers them.

    If the user `listed` them, that preference owes nothing to the order of the terms. With `delta`, all the models
    within that much of the best are its `members`, and it has every term of theirs.
    """
    task = criterion.task
    first = np.searchsorted(replicate, task.everyone)
    position = np.arange(len(replicate)) - first[replicate]
    table = np.full((len(first), position.max(initial=0) + 1), np.inf)
    table[replicate, position] = values

    def order(rows: Ints) -> Floats:
        """The smaller model first, and then the one with the earlier terms."""
        models = np.flatnonzero(np.isin(replicate, rows))
        by_place = np.argsort(task.ties.places(replicate[models], selected.shape[1]), axis=1)
        lacking = ~np.take_along_axis(selected[models], by_place, axis=1)
        ranked = models[np.lexsort((*lacking.T[::-1], -lacking.sum(1)))]
        ranks = np.full(table.shape, np.inf)
        ranks[replicate[ranked], position[ranked]] = np.arange(len(ranked))
        return ranks[rows]

    choice, tied = task.ties.choose(task.everyone, table, order=None if listed else order)
    outcome, found = Outcome.of(np.zeros_like(task.scope)), tied.any(1)
    outcome.selected[found] = selected[(first + choice)[found]]
    rivals = tied[replicate, position]
    np.logical_or.at(outcome.tied, replicate[rivals], selected[rivals] != outcome.selected[replicate[rivals]])
    outcome.failure[~found] = NO_MODEL
    outcome.failure[np.isnan(table).any(1)] = NO_CONVERGENCE
    if delta is not None:
        close = (table <= table.min(1, keepdims=True) + delta) & (outcome.failure == "")[:, None]
        weights, members = (
            akaike_weights(np.where(close, table, np.inf))[replicate, position],
            close[replicate, position],
        )
        outcome.members = Members(replicate[members], selected[members], weights[members])
        np.logical_or.at(outcome.selected, replicate[members], selected[members])
        outcome.tied[:] = False
    return outcome


def of_candidates(criterion: Criterion, candidates: Bools) -> Finalists:
    """(c, T) candidates, each without the terms that a replicate has screened out. One that then repeats cannot win."""
    task, shape = criterion.task, (len(criterion.task.scope), *candidates.shape)
    models = task.constraints.pruned((candidates & task.scope[:, None]).reshape(shape[0] * shape[1], -1))
    replicate, selected, values = judge(criterion, task.everyone, models.reshape(shape))
    if not task.scope.all():
        first = np.unique(np.column_stack([replicate, selected]), axis=0, return_index=True)[1]
        values[np.delete(np.arange(len(values)), first)] = np.inf
    return replicate, selected, values


def among(criterion: Criterion, candidates: Bools, delta: float | None = None) -> Outcome:
    return best_of(criterion, *of_candidates(criterion, candidates), listed=True, delta=delta)
