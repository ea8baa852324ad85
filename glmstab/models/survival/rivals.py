"""Which rows a fitted Cox model still compares with each other, compiled."""

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.compiling import compiled


@compiled
def _root(parent: Ints, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@compiled
def rival_groups(maxima: Floats, least: Floats, first: Ints, last: Ints, out: Ints) -> None:
    """Write each row's group, or -1. A row joins those times of its span at which a value exceeds its `least`.

    `maxima[k, e]` is the greatest value of the 2^k times from e, by which a row skips the times that it does not join.
    It also skips a run of neighbouring times that are joined already, so the work does not grow as rows times times.
    """
    group, run_end = np.arange(maxima.shape[1]), np.arange(maxima.shape[1])
    for row in range(len(least)):
        time, out[row], previous = first[row], -1, -2
        while True:
            for power in range(len(maxima) - 1, -1, -1):
                if time <= last[row] and maxima[power, time] <= least[row]:
                    time += 1 << power
            if time > last[row]:
                break
            out[row] = time if out[row] < 0 else out[row]
            group[_root(group, time)] = _root(group, out[row])
            if time == previous + 1:
                run_end[previous] = time
            previous = _root(run_end, time)
            time = previous + 1
    for row in range(len(least)):
        out[row] = -1 if out[row] < 0 else _root(group, out[row])
