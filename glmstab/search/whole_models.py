"""Choosing among whole models: a given list, or the finalists of an exhaustive search."""

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, in_parts
from glmstab.fit.likelihood import NO_CONVERGENCE
from glmstab.search.criteria import Criterion
from glmstab.search.task import NO_MODEL, Outcome


def judge(criterion: Criterion, replicate: Ints, selected: Bools) -> Floats:
    """(m,) the criterion of each model: infinite if it cannot win, and NaN if its fit fails."""
    task, values = criterion.task, np.empty(len(replicate))
    widest = int(task.terms.columns(selected).sum(1).max(initial=1))
    matrix = task.likelihood.matrix
    for at in in_parts(len(replicate), 2 * (widest + matrix.auxiliaries) ** 2 + matrix.p):
        models = task.fit(replicate[at], selected[at])
        admitted = criterion.admits(models.replicate, models.rank(matrix))
        values[at] = np.where(admitted, criterion.of_models(models, selected[at]), np.inf)
    return values


def best_of(criterion: Criterion, replicate: Ints, selected: Bools, values: Floats, listed: bool = False) -> Outcome:
    """Each replicate's best model. Models come sorted by replicate, and within it as `ties=first` prefers them.

    If the user `listed` them, that preference owes nothing to the order of the terms.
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
    return outcome


def among(criterion: Criterion, candidates: Bools) -> Outcome:
    """The best of (c, T) candidates, each without the terms that a replicate has screened out."""
    task = criterion.task
    replicate = np.repeat(task.everyone, len(candidates))
    selected = task.constraints.pruned(np.tile(candidates, (len(task.scope), 1)) & task.scope[replicate])
    return best_of(criterion, replicate, selected, judge(criterion, replicate, selected), listed=True)
