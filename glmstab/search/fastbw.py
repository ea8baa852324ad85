"""Backward elimination from one fit, by Wald statistics that are updated by conditioning, as in `rms::fastbw`.

Those statistics only approximate likelihood ratios. They say nothing of a fit that is separated, and depend on the
order of the terms in one whose columns are aliased; rms refuses both. Here such a fit gets the ratios themselves.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from glmstab.arrays import TINY, Bools, Floats, Ints
from glmstab.fit import Neighbours, Solutions, merge
from glmstab.fit.likelihood import NO_CONVERGENCE
from glmstab.fit.separation import undetermined_by_separation
from glmstab.fit.updates import for_wald_tests, term_updates, wald_statistics
from glmstab.search.criteria import Criterion, Information
from glmstab.search.race import Race
from glmstab.search.significance import Significance, log_chi_squared_tail
from glmstab.search.task import Outcome, Task
from glmstab.search.ties import TOLERANCE

# For models, their (m, T) terms and those that may leave: the (m, T) statistics and their degrees of freedom, and a
# function that gives some of the models without one term each.
Tests = tuple[Floats, Ints, Callable[[Ints, Ints], Solutions]]


def fastbw(criterion: Criterion, jointly: bool) -> Outcome:
    """The weakest term leaves while it, or else `jointly` all terms that have left, fails the criterion."""
    task, largest = criterion.task, criterion.task.largest
    outcome = Outcome.of(task.scope)
    outcome.start, outcome.failure = task.scope, task.faults(largest)
    criterion.judged_by_ratio[:] = task.terms_with(undetermined_by_separation(task.likelihood, largest))
    sound, refitted = outcome.failure == "", criterion.judged_by_ratio.any(1) | task.aliasing.entangled
    active, sets = largest.active(task.likelihood.matrix), task.datasets
    refitted = sets.any(refitted | (active != sets.any(active)).any(1))
    reported = for_wald_tests(task.likelihood, largest[sound & ~refitted])
    _eliminate(criterion, jointly, outcome, _by_rubin(criterion, reported), _wald_tests)
    _eliminate(criterion, jointly, outcome, largest[sound & refitted], _likelihood_ratios)
    return outcome


def _by_rubin(criterion: Criterion, models: Solutions) -> Solutions:
    """Each data set gets the pooled coefficients, and their total covariance over the mean dispersion."""
    sets = criterion.task.datasets
    if sets.count == 1:
        return models
    scale, gaps = _scale(criterion)[models.replicate, None, None], models.beta - sets.mean(models.beta)
    between = (sets.count + 1) / (sets.count - 1) * gaps[:, :, None] * gaps[:, None]
    covariance = sets.mean(scale * models.covariance + between) / sets.mean(scale)
    return replace(models, beta=models.beta - gaps, covariance=covariance)


def _scale(criterion: Criterion) -> Floats:
    return (
        criterion.dispersion if criterion.task.likelihood.estimates_dispersion else np.ones(len(criterion.task.scope))
    )


def _wald_tests(task: Task, models: Solutions, selected: Bools, droppable: Bools) -> Tests:
    matrix, (parent, term) = task.likelihood.matrix, np.nonzero(droppable)
    statistic, df = np.zeros(selected.shape), np.ones(selected.shape, np.intp)
    statistic[droppable], df[droppable] = wald_statistics(matrix, task.terms, models, parent, term)

    def without(parent: Ints, term: Ints) -> Solutions:
        updates = term_updates(matrix, task.terms, models, parent, term)
        return merge([(at, update.models()) for at, update in updates], matrix)

    return statistic, df, without


def _likelihood_ratios(task: Task, models: Solutions, selected: Bools, droppable: Bools) -> Tests:
    near = Neighbours(task.aliasing, task.terms, models, selected, droppable)
    race = Race(near, np.full(selected.shape, np.inf))
    race.fit(droppable & ~race.known, remember=True)
    statistic = np.where(race.broken[:, None], np.nan, race.floor - models.deviance[:, None])
    return statistic, near.parent_rank[:, None] - near.rank, race.models


def _eliminate(
    criterion: Criterion,
    jointly: bool,
    outcome: Outcome,
    models: Solutions,
    tests: Callable[[Task, Solutions, Bools, Bools], Tests],
) -> None:
    task, merit = criterion.task, partial(_merit, criterion)
    sets, scale = task.datasets, task.datasets.mean(_scale(criterion))
    gone, gone_df, step = np.zeros(len(scale)), np.zeros(len(scale), np.intp), 0
    while len(models):
        replicate, each = models.replicate, np.arange(len(models))
        selected = outcome.selected[replicate]
        droppable = task.constraints.droppable(selected)
        statistic, df, without = tests(task, models, selected, droppable)
        statistic, df = sets.mean(statistic), np.ceil(sets.mean(df * 1.0)).astype(np.intp)
        broken = (np.isnan(statistic) & droppable).any(1)
        outcome.failure[replicate[broken]] = NO_CONVERGENCE
        statistic /= scale[replicate, None]
        merits = np.where(df == 0, -1 / TINY, merit(replicate[:, None], statistic, df))
        merits[~droppable] = merits[broken] = np.inf
        term, tied = task.ties.choose_term(replicate, merits, step)
        statistic, df = statistic[each, term], df[each, term]
        gone[replicate] += statistic
        gone_df[replicate] += df
        weak = (merit(replicate, gone[replicate], gone_df[replicate]) if jointly else merits[each, term]) < -TOLERANCE
        leaves = np.flatnonzero(tied.any(1) & (weak | (df == 0) | ~task.constraints.small_enough(selected.sum(1))))
        outcome.tied[replicate[leaves]] |= (tied & (tied.sum(1, keepdims=True) > 1) & (df > 0)[:, None])[leaves]
        outcome.selected[replicate[leaves], term[leaves]] = False
        if not len(leaves):
            break
        outcome.moves.append((replicate[leaves], term[leaves]))
        models, step = without(leaves, term[leaves]), step + 1


def _merit(criterion: Criterion, replicate: Ints, statistic: Floats, df: Ints) -> Floats:
    """Below 0 where terms with this statistic fail the criterion."""
    if isinstance(criterion, Significance):
        return np.log(criterion.stay) - log_chi_squared_tail(statistic, df)
    assert isinstance(criterion, Information)
    return statistic - criterion.penalty(replicate, df, df)
