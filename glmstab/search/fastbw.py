"""Backward elimination from one fit, by Wald statistics that are updated by conditioning, as in `rms::fastbw`."""

import numpy as np

from glmstab.fit import merge
from glmstab.fit.updates import term_updates, wald_statistics, with_information
from glmstab.search.criteria import Criterion, Information
from glmstab.search.significance import Significance, log_chi_squared_tail
from glmstab.search.task import Outcome
from glmstab.search.ties import TOLERANCE


def fastbw(criterion: Criterion, jointly: bool) -> Outcome:
    """The weakest term leaves while it, or else `jointly` all terms that have left, fails the criterion."""
    task = criterion.task
    problem, matrix, constraints = task.problem, task.problem.matrix, task.constraints
    outcome = Outcome.of(task.scope)
    outcome.start, outcome.failure = task.scope, task.faults(task.largest)
    scale = criterion.dispersion if problem.family.estimates_dispersion else np.ones(len(task.scope))
    models = with_information(problem, task.largest[outcome.failure == ""])
    gone, gone_df = np.zeros(len(scale)), np.zeros(len(scale), np.intp)

    def merit(replicate: np.ndarray, statistic: np.ndarray, df: np.ndarray) -> np.ndarray:
        if isinstance(criterion, Significance):
            return np.log(criterion.alpha) - log_chi_squared_tail(statistic, df)
        assert isinstance(criterion, Information)
        return statistic - criterion.penalty(replicate, df, df)

    while len(models):
        replicate, each = models.replicate, np.arange(len(models))
        selected = outcome.selected[replicate]
        moves = np.nonzero(constraints.droppable(selected))
        statistic, df = np.full(selected.shape, np.inf), np.ones(selected.shape, np.intp)
        statistic[moves], df[moves] = wald_statistics(matrix, task.terms, models, moves[0], moves[1])
        statistic /= scale[replicate, None]
        merits = np.where(statistic < np.inf, merit(replicate[:, None], statistic, df), np.inf)
        term, tied = task.ties.choose(replicate, np.where(df == 0, -1e300, merits), len(outcome.moves))
        statistic, df = statistic[each, term], df[each, term]
        gone[replicate] += statistic
        gone_df[replicate] += df
        weak = (merit(replicate, gone[replicate], gone_df[replicate]) if jointly else merits[each, term]) < -TOLERANCE
        leaves = np.flatnonzero(tied.any(1) & (weak | (df == 0) | ~constraints.small_enough(selected.sum(1))))
        outcome.tied[replicate[leaves]] |= (tied & (tied.sum(1, keepdims=True) > 1) & (df > 0)[:, None])[leaves]
        outcome.selected[replicate[leaves], term[leaves]] = False
        if not len(leaves):
            break
        outcome.moves.append((replicate[leaves], term[leaves]))
        updates = term_updates(matrix, task.terms, models, leaves, term[leaves])
        models = merge([(at, update.models()) for at, update in updates], matrix)
    return outcome
