"""The best of all allowed models, by branch and bound on the criterion itself.

A node is a fitted model, some of whose terms are pinned. Below it lie its submodels that keep those. None of them fits
better than the node, and none saves more penalty than the unpinned terms cost.
"""

from dataclasses import dataclass

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit import Neighbours, Solutions, merge
from glmstab.fit.linalg import diagonal, times
from glmstab.search.criteria import Criterion, Information
from glmstab.search.enumeration import MOST_LISTED, allowed_models
from glmstab.search.stepwise import stepwise
from glmstab.search.task import Outcome
from glmstab.search.ties import TOLERANCE
from glmstab.search.whole_models import Finalists, best_of, judge

MOST_LEAST_SQUARES_TERMS = 45
MOST_TERMS = 32
HOPELESS = (
    f"there are too many models for an exhaustive search, which takes {MOST_LEAST_SQUARES_TERMS} free terms by least "
    f"squares and {MOST_TERMS} otherwise; with more, a saturated largest model, `cv` or `firth`, {MOST_LISTED:,} models"
)

_POOLED_FLOATS = 600_000  # in the covariances of the nodes that are branched together, so that these stay in cache
_SHARES_THAT_MATTER = (0.05, 1.5)  # t statistics: a smaller one adds nothing, and a larger one's term stays anyway
_REACHES = (1e-9, 1e9)  # in points of AIC: a chord must have a finite, positive length


def exhaustive(criterion: Criterion, delta: float | None = None) -> Outcome:
    """With `delta`, the models within that much of the best are averaged."""
    found, hopeless = near_the_best(criterion, delta or 0)
    outcome = best_of(criterion, *found, delta=delta)
    outcome.failure[hopeless] = HOPELESS
    return outcome


def near_the_best(criterion: Criterion, slack: float, fewest: int = 0) -> tuple[Finalists, Bools]:
    """All the models of `fewest` terms or more that are within `slack` of the best, and perhaps some others.

    With them come (b,) the replicates that have too many models.
    """
    task = criterion.task
    likelihood, sets = task.likelihood, task.datasets
    most = MOST_LEAST_SQUARES_TERMS if likelihood.quadratic else MOST_TERMS
    bounded = (task.scope & ~task.constraints.kept).sum(1) <= most
    bounded &= isinstance(criterion, Information) and likelihood.nested and not task.terms.recodes
    parts: list[Finalists] = [(task.everyone[:0], task.scope[:0], np.zeros(0))]
    if bounded.any() and isinstance(criterion, Information):
        roots = task.fit(task.everyone[bounded], task.scope[bounded])
        sound = task.faults(roots) == ""
        bounded[bounded] = sound
        parts += _BranchAndBound(criterion, roots[sound], slack, fewest).finalists

    hopeless = np.zeros_like(bounded)
    for scope in np.unique(task.scope[~bounded], axis=0):
        alike = np.flatnonzero(~bounded & (task.scope == scope).all(1))
        if (models := allowed_models(task.constraints, scope)) is None:
            hopeless[alike] = True
            continue
        models = models[models.sum(1) >= fewest]
        for some in (alike[part] for part in sets.in_parts(len(alike) * bool(len(models)), 8 * models.size)):
            replicate, selected, values = judge(criterion, some, np.tile(models, (len(some), 1, 1)))
            best = np.repeat(values.reshape(len(some), -1).min(1), len(models))
            near_best = ~(values > best + slack + TOLERANCE)
            parts.append((replicate[near_best], selected[near_best], values[near_best]))

    replicate, selected, values = (np.concatenate(part) for part in zip(*parts, strict=True))
    # In the order that `ties=first` prefers, and each model once.
    order = np.unique(np.column_stack([replicate, selected.sum(1), ~selected]), axis=0, return_index=True)[1]
    return (replicate[order], selected[order], values[order]), hopeless


@dataclass(frozen=True, eq=False)
class _Nodes:
    models: Solutions
    selected: Bools
    pinned: Bools
    floor: Floats  # (m, T) on the deviance without each term

    def __getitem__(self, which: slice | Bools) -> "_Nodes":
        return _Nodes(self.models[which], self.selected[which], self.pinned[which], self.floor[which])


class _BranchAndBound:
    """Depth first, but with the nodes of all replicates pooled into batches."""

    def __init__(self, criterion: Information, roots: Solutions, slack: float, fewest: int) -> None:
        self.criterion, self.task, self.sets = criterion, criterion.task, criterion.task.datasets
        self.slack, self.fewest = slack + 2 * TOLERANCE, fewest
        self.matrix, scope = self.task.likelihood.matrix, self.task.scope[roots.replicate]
        self.finalists: list[Finalists] = []
        self.best = np.full(len(self.task.scope), np.inf)
        if not len(roots):
            return
        greedy = stepwise(criterion, self.task.scope, drops=True, adds=False, first=roots)
        assert greedy.models is not None
        found = roots.replicate[((greedy.failure == "") & (greedy.selected.sum(1) >= fewest))[roots.replicate]]
        self.best[found] = self.sets.mean(criterion.of_models(greedy.models[found], greedy.selected[found]))
        self.finalists.append((found, greedy.selected[found], self.best[found]))
        stack = [_Nodes(roots, scope, scope & self.task.constraints.kept, np.full(scope.shape, -np.inf))]
        at_once = max(8, _POOLED_FLOATS // roots.columns.shape[1] ** 2 // self.sets.count) * self.sets.count
        while stack:
            nodes = self._judged(self._pop(stack, at_once))
            if len(nodes.models):
                stack.append(self._children(nodes))

    def _pop(self, stack: list[_Nodes], count: int) -> _Nodes:
        taken = [stack.pop()]
        while stack and sum(len(nodes.models) for nodes in taken) < count // 2:
            taken.append(stack.pop())
        if len(taken[-1].models) > count:
            stack.append(taken[-1][count:])
            taken[-1] = taken[-1][:count]
        if len(taken) == 1:
            return taken[0]
        ends = np.cumsum([len(nodes.models) for nodes in taken])
        places = np.split(np.arange(ends[-1]), ends[:-1])
        return _Nodes(
            merge([(at, nodes.models) for at, nodes in zip(places, taken, strict=True)], self.matrix),
            *(np.concatenate([getattr(nodes, name) for nodes in taken]) for name in ("selected", "pinned", "floor")),
        )

    def _judged(self, nodes: _Nodes) -> _Nodes:
        """Note the nodes that are as good as any so far, and return those that have models below them."""
        models, replicate = nodes.models, nodes.models.replicate
        allowed, size = self.sets.all(self.criterion.admits(replicate, models.rank(self.matrix))), nodes.selected.sum(1)
        allowed &= self.task.constraints.small_enough(size) & (size >= self.fewest)
        values = np.where(allowed, self.sets.mean(self.criterion.of_models(models, nodes.selected)), np.inf)
        np.fmin.at(self.best, replicate, values)
        good = ~(values > self.best[replicate] + self.slack) & allowed
        self.finalists.append((replicate[good], nodes.selected[good], values[good]))
        branches = (
            (nodes.selected & ~nodes.pinned).any(1) & ~self.sets.any(np.isnan(models.deviance)) & (size > self.fewest)
        )
        return nodes if branches.all() else nodes[branches]

    def _children(self, nodes: _Nodes) -> _Nodes:
        """Child i lacks the i-th dearest droppable term, and pins the dearer ones."""
        task, models = self.task, nodes.models
        free = nodes.selected & ~nodes.pinned
        movable = task.constraints.droppable(nodes.selected) & free
        near = Neighbours(task.aliasing, task.terms, models, nodes.selected, movable)
        floor = np.where(near.exact, near.estimate, np.maximum(nodes.floor, models.deviance[:, None]))
        order = np.argsort(np.where(movable, -self.sets.mean(np.fmax(near.estimate, floor)), np.inf), axis=1)
        cost = task.terms.totals(models.active(self.matrix)) * free
        each = np.arange(len(order))[:, None]
        place, fewest = np.empty_like(order), np.empty_like(order)
        place[each, order] = np.arange(order.shape[1])
        in_order = cost[each, order]
        fewest[each, order] = (near.parent_rank - cost.sum(1))[:, None] + in_order.cumsum(1) - in_order
        smallest = nodes.pinned.sum(1, keepdims=True) + place
        replicate = models.replicate[:, None]
        # A penalty is concave in the number of terms, so it is least at one end.
        largest = nodes.selected.sum(1, keepdims=True) - 1
        least = np.minimum(*(self.criterion.penalty(replicate, fewest, size) for size in (smallest, largest)))
        room = self.best[replicate] + self.slack - self.sets.mean(least)

        def has_room() -> Bools:
            return self.sets.mean(self.criterion.minus_two_log_l(replicate, floor)) <= room

        hopeful = movable & task.constraints.small_enough(smallest) & has_room()
        if task.likelihood.quadratic and self.criterion.name != "ebic" and self.sets.count == 1:
            # Terms dearer than every hopeful child's are pinned in all of them.
            unsettled = free & (place >= np.where(hopeful, place, place.shape[1]).min(1, keepdims=True))
            hopeful &= self._may_gain(near, unsettled, cost * unsettled, order, place)
        for bound in near.bounds if (inexact := hopeful & ~near.exact).any() else ():
            moves = np.nonzero(inexact & has_room())
            floor[moves] = np.maximum(floor[moves], bound(*moves))
        parent, term = self.sets.nonzero(hopeful & has_room())
        selected = nodes.selected[parent]
        selected[np.arange(len(term)), term] = False
        pinned = nodes.pinned[parent] | (place[parent] < place[parent, term][:, None])
        if task.constraints.hierarchy == "strong":
            pinned = task.constraints.closed(pinned)
        children = near.fit(parent, term)
        floor[parent, term] = np.fmax(floor[parent, term], children.deviance - TOLERANCE)
        return _Nodes(children, selected, pinned, floor[parent])

    def _may_gain(self, near: Neighbours, free: Bools, cost: Ints, order: Ints, place: Ints) -> Bools:
        """(m, T) for least squares, a sharper test of each child, which charges for every term that is dropped.

        By Gershgorin's theorem the free coefficients' covariance is at most a diagonal matrix. Dropping any of them
        therefore adds at least the sum of their separate shares to the residual sum of squares.
        """
        models, criterion, terms = near.parents, self.criterion, near.terms
        replicate, each = models.replicate, np.arange(len(order))[:, None]
        own = np.pad(free[:, terms.owner] & (terms.owner >= 0), ((0, 0), (0, 1)))[each, models.columns]
        # Any positive weights will do. These keep the bound tight for the terms whose shares matter.
        error = np.sqrt(diagonal(models.covariance) + ~own)
        sigma = np.sqrt(models.deviance / self.task.likelihood.size[replicate])[:, None]
        scale = own / error * np.clip(np.abs(models.optimum) / (error * sigma), *_SHARES_THAT_MATTER) ** 1.5
        share = models.optimum**2 * scale / (times(np.abs(models.covariance), scale) + ~own)
        shares = terms.totals(self.matrix.scatter(models.columns, share))

        size, rank = near.selected.sum(1), near.parent_rank
        penalty = criterion.penalty(replicate, rank, size)
        saving = penalty - criterion.penalty(replicate, rank - 1, size)
        excess = criterion.minus_two_log_l(replicate, models.deviance) + penalty - self.best[replicate] - self.slack
        # -2 log L is concave in the deviance: take its chord over all the deviances that could still win.
        reach = np.clip(saving * cost.sum(1) - excess, *_REACHES)
        slope = reach / (models.deviance * np.expm1(reach / self.task.likelihood.size[replicate]))
        change = slope[:, None] * shares - saving[:, None] * cost
        gains = np.minimum(change, 0)[each, order]
        later = (gains.sum(1, keepdims=True) - gains.cumsum(1))[each, place]
        # Among the admitted models the first saving is the largest, and without aliasing no column returns.
        applies = criterion.admits(replicate, rank) & ~near.aliasing.entangled[replicate]
        return ~(applies[:, None] & near.exact & (excess[:, None] + change + later > 0))
