"""Harrell's concordance in n log n steps, with a Fenwick tree over the ranks of the rows at risk."""

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.compiling import compiled, inlined


@inlined
def _insert(tree: Floats, at_rank: Floats, rank: int, weight: float) -> None:
    at_rank[rank] += weight
    node = rank + 1
    while node < len(tree):
        tree[node] += weight
        node += node & -node


@compiled
def count_pairs(
    status: Floats, first: Ints, last: Ints, by_last: Ints, by_first: Ints, ranks: Ints, weights: Floats, out: Floats
) -> None:
    """Write (b, 2) the weight of the pairs whose earlier event ranks higher, with ties as half, and of all pairs.

    `by_last` and `by_first` list the rows that are ever at risk, from the latest time, with events after the censored.
    """
    tree, at_rank = np.empty(len(status) + 1), np.empty(len(status))
    for replicate in range(len(ranks)):
        rank, weight = ranks[replicate], weights[replicate]
        tree[:], at_rank[:] = 0.0, 0.0
        at_risk = concordant = pairs = 0.0
        entered = left = present = 0
        for place in range(len(by_last)):
            row = by_last[place]
            if not (status[row] > 0 and weight[row] > 0):
                continue
            # Take in all that outlast this event, which those tied with it do not.
            while last[by_last[entered]] > last[row] or status[by_last[entered]] == 0:
                other, entered = by_last[entered], entered + 1
                if weight[other] > 0:
                    _insert(tree, at_rank, rank[other], weight[other])
                    at_risk, present = at_risk + weight[other], present + 1
            while first[by_first[left]] > last[row]:
                other, left = by_first[left], left + 1
                if weight[other] > 0:
                    _insert(tree, at_rank, rank[other], -weight[other])
                    at_risk, present = at_risk - weight[other], present - 1
            if present:  # or else the sums hold only rounding
                below, node = at_rank[rank[row]] / 2, rank[row]
                while node > 0:
                    below += tree[node]
                    node -= node & -node
                concordant, pairs = concordant + weight[row] * below, pairs + weight[row] * at_risk
        out[replicate, 0], out[replicate, 1] = concordant, pairs
