"""Efroymson's stepwise search as olsrr has it: an addition and then at most one drop, and no term enters twice."""

import numpy as np

from glmstab.arrays import Bools
from glmstab.search.criteria import Criterion
from glmstab.search.stepwise import stepwise
from glmstab.search.task import Outcome


def alternating(criterion: Criterion, start: Bools) -> Outcome:
    """It ends when no term can enter."""
    outcome, going, untried = Outcome.of(start), np.ones((len(start), 1), bool), ~start
    outcome.start = start
    while going.any():
        for drops in (False, True):
            before, terms = outcome.selected, going & (outcome.selected if drops else untried)
            turn = stepwise(criterion, before, drops, not drops, one_of=terms)
            outcome.failure = np.where(outcome.failure == "", turn.failure, outcome.failure)
            outcome.selected, outcome.tied = turn.selected, outcome.tied | turn.tied
            outcome.moves += turn.moves
            untried &= ~turn.selected
            going &= (drops | (turn.selected != before).any(1, keepdims=True)) & (outcome.failure == "")[:, None]
    return outcome
