"""Backward, forward and two-way search, for all replicates in lock-step, by the rules of R's `step`."""

from collections.abc import Callable

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit import Neighbours, Solutions, merge
from glmstab.fit.likelihood import NO_CONVERGENCE
from glmstab.fit.memory import Memory
from glmstab.search.criteria import Criterion, Information
from glmstab.search.race import Race, are_dear
from glmstab.search.task import NO_MODEL, Outcome
from glmstab.search.ties import TOLERANCE

STAY = -1

# Given a race and one chosen drop for each of some parents: which of these drops are refused.
Veto = Callable[[Race, Ints, Ints], Bools]


def stepwise(
    criterion: Criterion,
    start: Bools,
    drops: bool,
    adds: bool,
    veto: Veto | None = None,
    first: Solutions | None = None,
    to_the_end: bool = False,
    one_of: Bools | None = None,
) -> Outcome:
    """Search from the (b, T) `start`; with `first`, which are fits of it, only for the replicates that these have.

    Going `to_the_end`, it makes the best move while there is one, even if that is for the worse. With `one_of`, it
    makes at most one move, among those (b, T) terms.
    """
    task = criterion.task
    constraints, matrix, sets = task.constraints, task.likelihood.matrix, task.datasets
    outcome = Outcome.of(start)
    outcome.start = start
    if first is None:
        first = task.largest if np.array_equal(start, task.scope) else task.fit(task.everyone, start)
    models, floor = first, np.full((len(first), start.shape[1]), -np.inf)
    visited = _Visited(start)
    memory = Memory.of(task.likelihood, start.shape[1]) if drops and are_dear(matrix.n, matrix.p) else None
    finished: list[tuple[Ints, Solutions]] = []
    going = np.ones(len(models), bool)

    while True:
        outcome.failure[models.replicate] = faults = task.faults(models)
        going &= faults == ""
        if not going.all():
            finished.append((models.replicate[~going], models[~going]))
            models, floor = models[going], floor[going]
        if not len(models):
            break
        replicate = models.replicate
        selected = outcome.selected[replicate]
        allowed = sets.all(criterion.admits(replicate, models.rank(matrix))) & constraints.small_enough(selected.sum(1))
        movable = constraints.droppable(selected) & drops
        if adds:
            movable |= constraints.addable(selected) & task.scope[replicate] & allowed[:, None]
        if one_of is not None:
            movable &= one_of[replicate] & (not outcome.moves)
        if adds and drops:
            movable &= visited.unseen(replicate)
        # A term with no column of its own would leave before any earlier term, so those need not be studied.
        unused = movable & selected & ~sets.any(task.terms_with(models.active(matrix)))
        if unused.any():
            place = task.ties.places_if_redundant(replicate, selected.shape[1])
            later = place >= (place * unused).max(1, keepdims=True)
            movable &= (later & selected) | ~np.any(unused, axis=1, keepdims=True)

        near = Neighbours(task.aliasing, task.terms, models, selected, movable, memory)
        floor = np.where(near.nested, np.maximum(floor, np.where(selected, models.deviance[:, None], -np.inf)), -np.inf)
        race = Race(near, floor, task.ties.precedence(replicate, selected), sets)
        term, outcome.tied[replicate] = _choose(
            criterion, race, allowed & (not to_the_end), veto, outcome.tied[replicate], len(outcome.moves)
        )
        outcome.failure[replicate[(term == STAY) & ~allowed]] = NO_MODEL
        outcome.failure[replicate[broken := sets.any(race.broken)]] = NO_CONVERGENCE
        moving = (term != STAY) & ~broken
        finished.append((replicate[~moving], models[~moving]))

        parent, term = np.flatnonzero(moving), term[moving]
        outcome.selected[replicate[parent], term] ^= True
        outcome.moves.append((replicate[parent], term))
        visited.move(replicate[parent], term)
        floor, going = _next_floor(race, parent, term), np.ones(len(parent), bool)
        if task.terms.recodes and len(parent):
            models, going = _recoded(criterion, race, parent, term, outcome.selected[replicate[parent]])
            going |= to_the_end
        else:
            models = race.models(parent, term)

    outcome.models = merge(finished, matrix)
    return outcome


def _choose(
    criterion: Criterion, race: Race, may_stay: Bools, veto: Veto | None, tied_before: Bools, step: int
) -> tuple[Ints, Bools]:
    """Each parent's move, or STAY; and the terms that have been in a tie."""
    near, sets = race.near, criterion.task.datasets
    replicate, count = near.parents.replicate, near.selected.shape[1]
    idle = sets.all(near.rank == near.parent_rank[:, None])
    # A term that adds no rank leaves first, the last such one, and never enters.
    redundant = near.movable & near.selected & idle
    forced = np.count_nonzero(redundant, axis=1) > 0
    contenders = near.movable & ~idle & ~forced[:, None]
    contenders &= near.selected | sets.all(criterion.admits(replicate[:, None], near.rank))
    staying, ties = np.where(may_stay, 0, np.inf), criterion.task.ties

    def order(rows: Ints) -> Ints:
        place = ties.places(replicate[rows], count)
        return np.column_stack([np.full(len(rows), -1), place, count + place])

    while True:
        merits = criterion.merits(race, contenders, staying)
        race.broken |= np.isnan(merits).any(1)
        in_order = [staying[:, None], np.where(near.selected, merits, np.inf), np.where(near.selected, np.inf, merits)]
        choice, tied = ties.choose(replicate, np.concatenate(in_order, axis=1), step, order)
        term = np.where(choice == 0, STAY, (choice - 1) % count)
        if veto is None:
            break
        parent = np.flatnonzero((term != STAY) & may_stay)
        refused = parent[veto(race, parent, term[parent])]
        if not len(refused):
            break
        contenders[refused, term[refused]] = False
    several = tied.sum(1) > 1
    moves = (tied[:, 1 : count + 1] | tied[:, count + 1 :]) & several[:, None]
    # Only the winner and the runner-up count, since the race may have stopped at them.
    precedence = ties.precedence(replicate, near.selected)
    if precedence is not None and len(rows := np.flatnonzero(moves.sum(1) > 2)):
        place = np.where(moves[rows], precedence(rows), np.inf)
        moves[rows] = place <= np.partition(place, 1)[:, 1:2]
    if forced.any():
        term[forced] = np.where(redundant[forced], ties.places_if_redundant(replicate[forced], count), -1).argmax(1)
    return term, tied_before | moves


def _next_floor(race: Race, parent: Ints, term: Ints) -> Floats:
    """After a drop, each neighbour lies inside the one that it replaces, so that one's floor still holds."""
    near = race.near
    floor = race.floor[parent]
    floor[np.arange(len(parent)), term] = near.parents.deviance[parent] - TOLERANCE
    holds = near.selected[parent, term] & near.nested[parent, term]
    return np.where(holds[:, None] & (floor < np.inf), floor, -np.inf)


def _recoded(criterion: Criterion, race: Race, parent: Ints, term: Ints, selected: Bools) -> tuple[Solutions, Bools]:
    """The new models with their factors coded afresh. Like R, stop where that has left one worse than its parent."""
    near = race.near
    models = criterion.task.fit(near.parents.replicate[parent], selected)
    if not isinstance(criterion, Information):
        return models, np.ones(len(parent), bool)
    before = criterion.of_models(near.parents[parent], near.selected[parent])
    sets = criterion.task.datasets
    allowed = sets.all(criterion.admits(models.replicate, models.rank(near.matrix)))
    allowed &= criterion.task.constraints.small_enough(selected.sum(1))
    return models, ~allowed | (sets.mean(criterion.of_models(models, selected) - before) < TOLERANCE)


class _Visited:
    """The models that each replicate has been at, by a hash, so that ties and tests cannot lead in a circle."""

    def __init__(self, start: Bools) -> None:
        self._keys = np.random.default_rng(0).integers(np.full(start.shape[1], 2**62))
        self._history = [np.zeros(len(start), np.int64)]

    def unseen(self, replicate: Ints) -> Bools:
        neighbours = self._history[-1][replicate, None] ^ self._keys
        unseen = np.ones(neighbours.shape, bool)
        for earlier in self._history[-2::-2]:
            unseen &= neighbours != earlier[replicate, None]
        return unseen

    def move(self, replicate: Ints, term: Ints) -> None:
        self._history.append(self._history[-1].copy())
        self._history[-1][replicate] ^= self._keys[term]
