"""Sums over risk sets and over times at risk, compiled.

Under separation, risks differ by more than a float can hold. So a number here is a mantissa and a level, and stands for
the mantissa times exp(STEP * level). A 0 has the `lowest` level in use. In an ordinary fit every level is 0, and so the
processor foresees every branch.
"""

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.compiling import compiled, inlined
from glmstab.models.survival.times import Plan

STEP = 200.0
_DOWN_A_LEVEL = np.exp(-STEP)


@inlined
def factor(levels: int) -> float:
    """exp(STEP * levels) for levels of at most 0; what is two levels down is lost in rounding."""
    return 1.0 if levels == 0 else _DOWN_A_LEVEL if levels == -1 else 0.0


@compiled
def _run(values: Floats, levels: Ints, order: Ints, opens: Ints, out: Floats, out_levels: Ints) -> None:
    """Running sums of the rows of `values` in some `order`, which begin again wherever a sweep `opens`."""
    level = 0
    for place in range(len(order)):
        row = np.uintp(order[place])  # an unsigned index is not checked for counting from the end
        if opens[place]:
            level = levels[row]
            for j in range(values.shape[1]):
                out[place, j] = values[row, j]
        elif levels[row] == level:
            for j in range(values.shape[1]):
                out[place, j] = out[place - 1, j] + values[row, j]
        else:
            top = max(level, levels[row])
            earlier, added, level = factor(level - top), factor(levels[row] - top), top
            for j in range(values.shape[1]):
                out[place, j] = earlier * out[place - 1, j] + added * values[row, j]
        out_levels[place] = level


@compiled
def _collect(
    running: Floats, levels: Ints, sources: Ints, targets: Ints, lowest: int, out: Floats, out_levels: Ints
) -> None:
    """Add the rows `sources` of the running sums to the rows `targets` of `out`, which starts at 0."""
    out[:], out_levels[:] = 0.0, lowest
    for place in range(len(sources)):
        source, target = np.uintp(sources[place]), np.uintp(targets[place])
        if levels[source] == out_levels[target]:
            for j in range(out.shape[1]):
                out[target, j] += running[source, j]
        else:
            top = max(levels[source], out_levels[target])
            own, added, out_levels[target] = factor(out_levels[target] - top), factor(levels[source] - top), top
            for j in range(out.shape[1]):
                out[target, j] = own * out[target, j] + added * running[source, j]


@compiled
def summed(plan: Plan, values: Floats, levels: Ints, sums: Floats, sum_levels: Ints) -> None:
    """From (n, q) `values` to (E, q) `sums` over the rows at risk, or by the other plan the other way round."""
    order, opens, sources, targets = plan
    running, running_levels = np.empty((len(order), values.shape[1])), np.empty(len(order), np.intp)
    _run(values, levels, order, opens, running, running_levels)
    _collect(running, running_levels, sources, targets, levels.min() if len(levels) else 0, sums, sum_levels)
