"""glmnet's sequence of penalties: where it starts, how it falls, and when it ends early."""

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.compiling import compiled
from glmstab.models.survival.times import Plan
from glmstab.search.lasso.cox import Hazards
from glmstab.search.lasso.newton import (
    BINOMIAL,
    COX,
    GAUSSIAN,
    POISSON,
    SOLVED,
    PenalisedProblem,
    State,
    minimise,
    start,
)

LENGTH = 100
_SHORTEST = 5
_ENOUGH_EXPLAINED, _ENOUGH_EXPLAINED_BY_COX = 0.999, 0.99
_LEAST_PROGRESS = 1e-5
_LEAST_ALPHA = 1e-3  # a ridge penalty has no value at which every coefficient is zero
_TOLERANCE = 1e-16  # of the null deviance
_LEAST_DEVIANCE = 1e-6  # per row, so that a perfect null model still has a tolerance
_UNREACHABLE = 1e300  # a penalty


@compiled
def standardise(
    columns: Floats, rows: Ints, w: Floats, intercept: bool, centred: bool
) -> tuple[Floats, Floats, Floats, Floats]:
    """The `rows` of (p, n) `columns` with variance 1, and their centres, multipliers and norms. Constants become 0."""
    p, n = len(columns), len(rows)
    Z, centres, multipliers, norms = np.empty((p, n)), np.zeros(p), np.ones(p), np.ones(p)
    Z[:intercept] = 1
    for j in range(intercept, p):
        first = columns[j, rows[0]]
        for i in range(n):
            Z[j, i] = columns[j, rows[i]] - first
        mean = variance = 0.0
        for i in range(n):
            mean += w[i] * Z[j, i]
        for i in range(n):
            variance += w[i] * (Z[j, i] - mean) ** 2
        multiplier = 1 / np.sqrt(variance) if variance > 0 else 0.0
        shift = mean if centred else -first
        for i in range(n):
            Z[j, i] = (Z[j, i] - shift) * multiplier
        centres[j], multipliers[j] = first + shift, multiplier
        norms[j] = np.sqrt(variance + (mean - shift) ** 2) * multiplier
    return Z, centres, multipliers, norms


@compiled
def _loss(problem: PenalisedProblem, state: State) -> float:
    """The deviance, up to a constant."""
    family, y, w, eta, odds = problem.family, problem.y, problem.w, state.eta, state.odds
    if family == COX:
        return 2 * ((problem.hazards.events * np.log(problem.hazards.at_risk[:, 0])).sum() - (w * y * eta).sum())
    total = 0.0
    for i in range(len(y)):
        if family == GAUSSIAN:
            total += w[i] * (y[i] - eta[i]) ** 2
        elif family == BINOMIAL:
            total += 2 * w[i] * (max(np.log(1 + odds[i]), eta[i]) - y[i] * eta[i])
        else:
            total += 2 * w[i] * (odds[i] - y[i] * eta[i])
    return total


@compiled
def _null_loss(problem: PenalisedProblem, eta: Floats, intercept: bool, tolerance: float) -> float:
    alone = PenalisedProblem(
        problem.family, problem.Z[:1], problem.y, problem.w, problem.free[:1], problem.norms[:1], problem.hazards
    )
    state, size = start(alone, eta.copy(), len(alone.Z))
    if intercept:
        minimise(alone, state, size, np.inf, _UNREACHABLE, 0.0, tolerance)
    return _loss(alone, state)


@compiled
def _has_levelled(family: int, explained: Floats, m: int) -> bool:
    if explained[m] > (_ENOUGH_EXPLAINED_BY_COX if family == COX else _ENOUGH_EXPLAINED):
        return True
    if family in (POISSON, COX):
        least = (100 if family == COX else 10) * _LEAST_PROGRESS
        return explained[m] - explained[m - _SHORTEST + 1] < least * explained[m]
    return explained[m] - explained[m - 1] < _LEAST_PROGRESS * (explained[m] if family == GAUSSIAN else 1.0)


@compiled
def follow(
    fields: tuple[int, Floats, Floats, Floats, Bools, Floats],
    plans: tuple[Plan, Plan],
    events: Floats,
    eta: Floats,
    intercept: bool,
    least_loss: float,
    alpha: float,
    ratio: float,
    target: float,
    most: int,
    room: int,
) -> tuple[int, Floats, Ints, Floats]:
    """Solve at each penalty, from the least that lets no column in down to `ratio` times that.

    `eta` is the linear predictor with every coefficient zero, and `least_loss` the saturated model's loss.
    A `target` that is not NaN is the last penalty, and then the path never ends for want of progress. It does end once
    more than `most` penalised columns are in. Returns a status, the penalties, and the columns used with their values.
    """
    # numba is slow to take a named tuple from Python.
    problem = PenalisedProblem(*fields, Hazards(plans, events, np.empty((len(events), 1))))
    state, size = start(problem, eta, room)
    tolerance = _TOLERANCE * max(_loss(problem, state) - least_loss, _LEAST_DEVIANCE)
    null_loss = _null_loss(problem, eta, intercept, tolerance)
    free_size = size
    status, size, drift = minimise(problem, state, size, np.inf, _UNREACHABLE, 0.0, tolerance)
    largest = (np.abs(problem.Z @ state.residual) * ~problem.free).max() / max(alpha, _LEAST_ALPHA)
    penalties = largest * ratio ** (np.arange(LENGTH) / (LENGTH - 1))
    if target < largest:
        penalties = np.append(penalties[penalties > target], target)
    elif target >= largest:
        penalties = np.array([target])
    explained = np.zeros(len(penalties))
    used, place, count = np.empty(len(problem.Z), np.intp), np.full(len(problem.Z), -1), 0
    values = np.empty((min(len(problem.Z), len(penalties) * room), len(penalties)))
    m = 0
    while m < len(penalties) and status == SOLVED:
        penalty = penalties[m]
        if m > 0:
            if alpha < 1:
                drift += np.log(penalties[m - 1] / penalty) if m > 1 else np.inf
            status, size, drift = minimise(
                problem, state, size, drift, alpha * penalty, (1 - alpha) * penalty, tolerance
            )
        for j in state.active[:size]:
            if place[j] < 0:
                used[count], place[j], values[count] = j, count, 0.0
                count += 1
            values[place[j], m] = state.beta[j]
        m += 1
        if size - free_size > most:
            break
        if np.isnan(target):
            explained[m - 1] = (null_loss - _loss(problem, state)) / (null_loss - least_loss)
            if m >= _SHORTEST and _has_levelled(problem.family, explained, m - 1):
                break
    return status, penalties[:m], used[:count], values[:count, :m]
