"""The best model on a stepwise search's whole path, as R users choose from `regsubsets(method="forward")`."""

import numpy as np

from glmstab.arrays import Bools
from glmstab.search.criteria import Criterion
from glmstab.search.stepwise import stepwise
from glmstab.search.task import Outcome
from glmstab.search.whole_models import best_of, judge


def best_on_path(criterion: Criterion, start: Bools, drops: bool) -> Outcome:
    """The search goes one way: it `drops` terms, or else adds them."""
    task, path = criterion.task, stepwise(criterion, start, drops, not drops, to_the_end=True)
    models = np.repeat(start[:, None], len(path.moves) + 1, axis=1)
    moved = np.zeros(models.shape[:2], bool)
    moved[:, 0] = True
    for step, (replicate, term) in enumerate(path.moves, 1):
        models[replicate, step:, term], moved[replicate, step] = not drops, True
    if drops:  # of equally good models, the smaller comes first
        models, moved = models[:, ::-1], moved[:, ::-1]
    replicate, selected, values = judge(criterion, task.everyone, models)
    values[~(moved.ravel() & task.constraints.small_enough(selected.sum(1)))] = np.inf
    outcome = best_of(criterion, replicate, selected, values, listed=True)
    outcome.failure = np.where(path.failure == "", outcome.failure, path.failure)
    outcome.tied |= path.tied
    outcome.start, steps = start, (outcome.selected != start).sum(1)
    outcome.moves = [(own[steps[own] > step], term[steps[own] > step]) for step, (own, term) in enumerate(path.moves)]
    return outcome
