"""Sums over risk sets, compiled. docs/numerics.md has the formulas.

Under separation, risks differ by more than a float can hold. So a number here is a mantissa and a level, and stands for
the mantissa times exp(STEP * level). In an ordinary fit every level is 0.
"""

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.compiling import compiled, inlined

STEP = 200.0
EMPTY = -(2**40)  # the level of 0
_DOWN_A_LEVEL = np.exp(-STEP)
_WILD = 50.0  # a linear predictor

Plan = tuple[Ints, Ints, Ints, Ints]  # the fields of `Sweeps`: numba is slow to take a named tuple from Python


@inlined
def _factor(levels: int) -> float:
    """exp(STEP * levels) for levels of at most 0; what is two levels down is lost in rounding."""
    return 1.0 if levels == 0 else _DOWN_A_LEVEL if levels == -1 else 0.0


@inlined
def _add(into: Floats, place: int, level: int, values: Floats, row: int, other: int) -> int:
    """Add `values[row]` at the level `other` to `into[place]` at `level`, and return the level of the sum."""
    top = max(level, other)
    own, added = _factor(level - top), _factor(other - top)
    for j in range(into.shape[1]):
        into[place, j] = own * into[place, j] + added * values[row, j]
    return top


@compiled
def over_rows(plan: Plan, values: Floats, levels: Ints, sums: Floats, sum_levels: Ints) -> None:
    """(E, q) `sums` of (n, q) `values` over the rows at risk at each time."""
    rows, ends, times, opens = plan
    running, level = np.zeros((1, values.shape[1])), EMPTY
    sums[:], sum_levels[:] = 0.0, EMPTY
    for step in range(len(times)):
        if opens[step]:
            running[:], level = 0.0, EMPTY
        for piece in range(ends[step], ends[step + 1]):
            level = _add(running, 0, level, values, rows[piece], levels[rows[piece]])
        time = times[step]
        sum_levels[time] = _add(sums, time, sum_levels[time], running, 0, level)


@compiled
def over_times(plan: Plan, values: Floats, levels: Ints, sums: Floats, sum_levels: Ints) -> None:
    """(n, q) `sums` of (E, q) `values` over the times at which each row is at risk."""
    rows, ends, times, opens = plan
    running, level = np.zeros((1, values.shape[1])), EMPTY
    sums[:], sum_levels[:] = 0.0, EMPTY
    for step in range(len(times) - 1, -1, -1):
        level = _add(running, 0, level, values, times[step], levels[times[step]])
        for piece in range(ends[step], ends[step + 1]):
            row = rows[piece]
            sum_levels[row] = _add(sums, row, sum_levels[row], running, 0, level)
        if opens[step]:
            running[:], level = 0.0, EMPTY


@compiled
def _workspace(n: int, size: int, k: int) -> tuple[Floats, Ints, Floats, Ints, Floats, Floats, Ints]:
    rows, times = np.empty(n, np.intp), np.empty(size, np.intp)
    return (
        np.empty((n, k + 1)),
        rows,
        np.empty((size, k + 1)),
        times,
        np.empty((size, k + 3)),
        np.empty((size, 5)),
        times.copy(),
    )


@compiled
def _sum_up(
    plan: Plan,
    status: Floats,
    last: Ints,
    efron: bool,
    eta: Floats,
    counts: Floats,
    prior: Floats,
    X: Floats,
    columns: Ints,
    space: tuple[Floats, Ints, Floats, Ints, Floats, Floats, Ints],
) -> float:
    """Fill one model's workspace, and return its log partial likelihood.

    `risks` holds each row's risk r, and then r x. `at_risk` and `failing` hold their sums at each time, and `failing`
    then the number of events and their weight. The l-th of d tied events has the denominator S - f T, with f = l / d
    under Efron's rule and 0 under Breslow's. `hazards` holds the sums over those events, each times their mean weight,
    of 1 and f over the denominator, and of 1, f and f^2 over its square.
    """
    risks, levels, at_risk, time_levels, failing, hazards, hazard_levels = space
    k, total = len(columns), 0.0
    for row in range(len(eta)):
        weight = counts[row] * prior[row]
        if weight > 0:
            level = 0 if abs(eta[row]) < STEP / 2 else int(np.rint(eta[row] / STEP))
            levels[row], risks[row, 0] = level, weight * np.exp(eta[row] - STEP * level)
        else:
            levels[row], risks[row, 0] = EMPTY, 0.0
        for j in range(k):
            risks[row, j + 1] = risks[row, 0] * X[columns[j], row]
    over_rows(plan, risks, levels, at_risk, time_levels)

    failing[:] = 0.0
    for row in range(len(eta)):
        weight, time = counts[row] * prior[row] * status[row], last[row]
        if weight > 0:
            factor = _factor(levels[row] - time_levels[time])
            for j in range(k + 1):
                failing[time, j] += factor * risks[row, j]
            failing[time, k + 1] += counts[row]
            failing[time, k + 2] += weight
            total += weight * (eta[row] - STEP * time_levels[time])

    hazards[:] = 0.0
    for time in range(len(failing)):
        if failing[time, k + 2] == 0:
            hazard_levels[time] = EMPTY
            continue
        hazard_levels[time] = -time_levels[time]
        tied = max(1, int(failing[time, k + 1] + 0.5)) if efron else 1
        weight = failing[time, k + 2] / tied
        for earlier in range(tied):
            gone = earlier / tied
            left = at_risk[time, 0] - gone * failing[time, 0]
            total -= weight * np.log(left)
            hazard = weight / left
            hazards[time, 0] += hazard
            hazards[time, 1] += hazard * gone
            hazards[time, 2] += hazard / left
            hazards[time, 3] += hazard / left * gone
            hazards[time, 4] += hazard / left * gone * gone
    return total


@compiled
def derivatives(
    plan: Plan,
    status: Floats,
    last: Ints,
    efron: bool,
    eta: Floats,
    counts: Floats,
    prior: Floats,
    X: Floats,
    source: Ints,
    columns: Ints,
    trace: float,
    size: int,
    deviance: Floats,
    hessian: Floats,
) -> None:
    """Write each model's deviance, its Hessian in the (m, k) `columns`, and over `eta` its martingale residuals."""
    n, k = eta.shape[1], columns.shape[1]
    space = _workspace(n, size, k)
    risks, levels, at_risk, time_levels, failing, hazards, hazard_levels = space
    increments, exposure, exposure_levels = np.empty((size, 1)), np.empty((n, 1)), np.empty(n, np.intp)
    rising, falling = np.empty((n, k)), np.empty((2 * size, k))
    for model in range(len(eta)):
        own = X[source[model]]
        deviance[model] = -2 * _sum_up(
            plan, status, last, efron, eta[model], counts[model], prior, own, columns[model], space
        )
        increments[:, 0] = hazards[:, 0]
        over_times(plan, increments, hazard_levels, exposure, exposure_levels)
        drawn = 0
        for row in range(n):
            weight, risk, time = counts[model, row] * prior[row], risks[row, 0], last[row]
            if not weight > 0:
                eta[model, row] = 0.0
                continue
            expected = risk * exposure[row, 0] * _factor(levels[row] + exposure_levels[row])
            if status[row] > 0:
                expected -= risk * hazards[time, 1] * _factor(levels[row] - time_levels[time])
            if k:
                root = np.sqrt(expected + weight * trace / max(1.0, (eta[model, row] / _WILD) ** 2)) / risk
                for j in range(k):
                    rising[drawn, j] = root * risks[row, j + 1]
                drawn += 1
            eta[model, row] = weight * status[row] - expected
        if not k:
            continue
        # The outer products of the risk sets' means: a sum over tied events has rank two.
        means = 0
        for time in range(size):
            if hazards[time, 2] > 0:
                root, share = np.sqrt(hazards[time, 2]), hazards[time, 3] / hazards[time, 2]
                for j in range(k):
                    falling[means, j] = root * (at_risk[time, j + 1] - share * failing[time, j + 1])
                means += 1
                if share > 0:
                    root = np.sqrt(max(hazards[time, 4] - share * hazards[time, 3], 0.0))
                    for j in range(k):
                        falling[means, j] = root * failing[time, j + 1]
                    means += 1
        hessian[model] = rising[:drawn].T @ rising[:drawn] - falling[:means].T @ falling[:means]


@compiled
def log_hazards(
    plan: Plan, status: Floats, last: Ints, efron: bool, eta: Floats, counts: Floats, prior: Floats, out: Floats
) -> None:
    """Write the (m, E) logarithms of the jumps in the baseline hazard."""
    space, none = _workspace(eta.shape[1], out.shape[1], 0), np.empty(0, np.intp)
    for model in range(len(eta)):
        _sum_up(plan, status, last, efron, eta[model], counts[model], prior, eta, none, space)
        for time in range(out.shape[1]):
            out[model, time] = np.log(space[5][time, 0]) + STEP * space[6][time]


@compiled
def score_residuals(
    plan: Plan,
    status: Floats,
    last: Ints,
    efron: bool,
    eta: Floats,
    counts: Floats,
    prior: Floats,
    X: Floats,
    size: int,
    out: Floats,
) -> None:
    """Write (m, n, k + 1) each row's share of the score in the (m, k, n) columns, and then its expected events."""
    k, n = X.shape[1], X.shape[2]
    space, columns = _workspace(n, size, k), np.arange(k)
    risks, levels, at_risk, time_levels, failing, hazards, hazard_levels = space
    increments, exposure, exposure_levels = np.empty((size, k + 1)), np.empty((n, k + 1)), np.empty(n, np.intp)
    for model in range(len(eta)):
        _sum_up(plan, status, last, efron, eta[model], counts[model], prior, X[model], columns, space)
        for time in range(size):
            for j in range(k + 1):  # the hazard, and then the hazard times the mean of each column
                increments[time, j] = hazards[time, 2] * at_risk[time, j] - hazards[time, 3] * failing[time, j]
        over_times(plan, increments, hazard_levels, exposure, exposure_levels)
        for row in range(n):
            weight, time = counts[model, row] * prior[row] * status[row], last[row]
            risk, expected = risks[row, 0] * _factor(levels[row] + exposure_levels[row]), 0.0
            for j in range(k + 1):
                exposed, mean = risk * exposure[row, j], 0.0
                if weight > 0:
                    lost = hazards[time, 3] * at_risk[time, j] - hazards[time, 4] * failing[time, j]
                    exposed -= risks[row, 0] * lost * _factor(levels[row] - time_levels[time])
                    mean = (hazards[time, 0] * at_risk[time, j] - hazards[time, 1] * failing[time, j]) / failing[
                        time, k + 2
                    ]
                if j == 0:
                    out[model, row, k] = expected = exposed
                else:
                    out[model, row, j - 1] = (weight - expected) * X[model, j - 1, row] - weight * mean + exposed
