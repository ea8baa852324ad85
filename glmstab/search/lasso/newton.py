"""The elastic net at one penalty, by Newton's method on an active set, from the solution at the last penalty.

On the active columns, with their signs held, the problem is smooth. A step stops where a coefficient reaches zero, and
that column leaves. A column enters when it breaks the Karush-Kuhn-Tucker conditions, and a solution is returned only
when no column does.
"""

import math
from typing import NamedTuple

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.compiling import compiled
from glmstab.search.lasso.cox import Hazards, expected_events, scaled_means
from glmstab.search.lasso.factor import append, dot, factorise, remove, solve

GAUSSIAN, BINOMIAL, POISSON, COX = range(4)
SOLVED, DIVERGED, CROWDED = range(3)

_MOST_STEPS = 1000
# The Hessian is used again until some row's weight in it may be wrong by a share in this range. The share grows with
# the number of active columns, since a new factor then costs more steps.
_LEAST_STALE, _MOST_STALE, _STALE_A_COLUMN = 0.1, 0.4, 0.003
# Beyond this linear predictor, a row whose weight is falling has none to speak of.
_FLAT = 30.0
_LARGEST_EXPONENT = 600.0
# Up to this size, these terms of the series give exp to the last digit.
_SMALL_MOVE = 0.25
_EXP_SERIES = np.array([1 / math.factorial(power) for power in range(12, -1, -1)])


class PenalisedProblem(NamedTuple):
    family: int
    Z: Floats  # (p, n) standardised columns
    y: Floats  # (n,)
    w: Floats  # (n,) positive
    free: Bools  # (p,) unpenalised
    norms: Floats  # (p,) sqrt(sum(w z^2)), or 0 for a column that may not enter
    hazards: Hazards


class State(NamedTuple):
    beta: Floats  # (p,)
    sign: Floats  # (p,) of the active penalised columns, else 0
    eta: Floats  # (n,)
    odds: Floats  # (n,) exp(eta), which for counts is the mean
    residual: Floats  # (n,) w (y - mean)
    curvature: Floats  # (n,) the rows' weights in the factor
    active: Ints
    lower: Floats
    known_residual: Floats  # (n,) an earlier residual,
    known_gradient: Floats  # (p,) and every column's product with it
    # For a Cox model, as they were when the factor was made:
    risks: Floats  # (n,)
    at_risk: Floats  # (E,)
    means: Floats  # (p, E) filled in for the active columns


@compiled
def start(problem: PenalisedProblem, eta: Floats, room: int) -> tuple[State, int]:
    """The state with no coefficients, and the number of its active columns: the free ones that are not aliased."""
    p, n = problem.Z.shape
    active, lower = np.zeros(room, np.intp), np.empty((room, room))
    odds = np.exp(np.minimum(np.maximum(eta, -_LARGEST_EXPONENT), _LARGEST_EXPONENT))
    by_column, by_row = np.zeros((3, p)), np.zeros((4, n))
    times = len(problem.hazards.events)
    cox = by_row[3], np.empty(times), np.empty((p, times))
    state = State(
        by_column[0], by_column[1], eta, odds, by_row[0], by_row[1], active, lower, by_row[2], by_column[2], *cox
    )
    _evaluate(problem, eta, odds, state.residual, state.curvature)
    _freeze(problem, state, 0)
    size, curvature = 0, state.curvature if problem.family == COX else problem.w
    for j in range(p):
        if problem.free[j] and problem.norms[j] > 0 and size < room:
            active[size] = j
            size += _append(problem, state, size, curvature, 0.0)
    return state, size


@compiled
def _freeze(problem: PenalisedProblem, state: State, size: int) -> None:
    """Keep the risks that were last evaluated, for a factor that is about to be made."""
    if problem.family == COX:
        state.risks[:], state.at_risk[:] = problem.w * state.odds, problem.hazards.at_risk[:, 0]
        for j in state.active[:size]:
            scaled_means(problem.hazards, state.risks, state.at_risk, problem.Z[j], state.means[j])


@compiled
def _append(problem: PenalisedProblem, state: State, size: int, curvature: Floats, ridge: float) -> bool:
    j = state.active[size]
    scaled_means(problem.hazards, state.risks, state.at_risk, problem.Z[j], state.means[j])
    return append(state.lower, problem.Z, state.means, state.active, size, curvature, ridge)


@compiled
def _advance(family: int, eta: Floats, odds: Floats, move: Floats, length: float) -> None:
    """Move the linear predictor and its exponential. Most moves are small, and need no call to `exp`."""
    furthest = 0.0
    for i in range(len(eta)):
        eta[i] += length * move[i]
        furthest = max(furthest, abs(move[i]))
    if family == GAUSSIAN:
        return
    if length * furthest > _SMALL_MOVE:
        for i in range(len(eta)):
            odds[i] = np.exp(min(max(eta[i], -_LARGEST_EXPONENT), _LARGEST_EXPONENT))
    else:
        for i in range(len(eta)):
            factor = 0.0
            for k in range(len(_EXP_SERIES)):
                factor = factor * (length * move[i]) + _EXP_SERIES[k]
            odds[i] *= factor


@compiled
def _evaluate(problem: PenalisedProblem, eta: Floats, odds: Floats, residual: Floats, curvature: Floats) -> None:
    family, y, w = problem.family, problem.y, problem.w
    if family == COX:
        expected_events(problem.hazards, w * odds, curvature)
        for i in range(len(y)):
            residual[i] = w[i] * y[i] - curvature[i]
    elif family == GAUSSIAN:
        for i in range(len(y)):
            residual[i], curvature[i] = w[i] * (y[i] - eta[i]), w[i]
    elif family == POISSON:
        for i in range(len(y)):
            residual[i], curvature[i] = w[i] * (y[i] - odds[i]), w[i] * odds[i]
    else:
        for i in range(len(y)):
            rest = 1 / (1 + odds[i])
            mean = odds[i] * rest
            residual[i], curvature[i] = w[i] * (y[i] * rest - (1 - y[i]) * mean), w[i] * mean * rest


@compiled
def _reach(family: int, eta: Floats, move: Floats) -> tuple[float, float]:
    """Bounds on how far the log of a row's weight changes along a move, and on how far it rises."""
    change = rise = 0.0
    if family == COX:  # a row moves against the mean of a risk set
        change = rise = move.max() - move.min()
    elif family != GAUSSIAN:
        for i in range(len(eta)):
            distance = abs(move[i])
            if distance > rise:
                outward, onward = (
                    (np.sign(eta[i]) * move[i], abs(eta[i])) if family == BINOMIAL else (-move[i], -eta[i])
                )
                if onward + min(outward, 0.0) < _FLAT:
                    change = max(change, distance)
                    if outward < 0:
                        rise = distance
    return change, rise


@compiled
def _violators(problem: PenalisedProblem, state: State, limit: float, out: Ints, gradient: Floats) -> int:
    """Find the inactive columns whose gradient is beyond `limit`, and return their number.

    The residual is a multiple of a known one plus a remainder, so by Cauchy-Schwarz most columns need no product.
    """
    Z, w, norms, free, sign = problem.Z, problem.w, problem.norms, problem.free, state.sign
    residual, known, known_gradient = state.residual, state.known_residual, state.known_gradient
    p, n = Z.shape
    cross = square = remainder = 0.0
    for i in range(n):
        cross += residual[i] * known[i] / w[i]
        square += known[i] * known[i] / w[i]
    multiple = cross / square if square > 0 else 0.0
    for i in range(n):
        remainder += (residual[i] - multiple * known[i]) ** 2 / w[i]
    remainder = np.sqrt(remainder)
    doubtful = 0
    for j in range(p):
        out[doubtful] = j
        doubtful += (abs(multiple * known_gradient[j]) + remainder * norms[j] > limit) & (sign[j] == 0)
    renew = doubtful > p // 8
    if renew:
        known[:] = residual
        np.dot(Z, residual, known_gradient)
    count = 0
    for k in range(doubtful):
        j = out[k]
        value = known_gradient[j] if renew else dot(Z[j], residual, n)
        if abs(value) > limit and not free[j]:
            out[count], gradient[count] = j, value
            count += 1
    return count


@compiled
def minimise(
    problem: PenalisedProblem, state: State, size: int, drift: float, l1: float, l2: float, tolerance: float
) -> tuple[int, int, float]:
    """Minimise deviance/2 + l1 |beta| + l2 beta^2/2 in place, until a step would gain less than `tolerance`.

    `drift` bounds the log of the ratio between the true Hessian and the factor's. Returns a status, `size` and `drift`.
    """
    family, Z, y, free = problem.family, problem.Z, problem.y, problem.free
    beta, sign, eta, residual, active, lower = (
        state.beta,
        state.sign,
        state.eta,
        state.residual,
        state.active,
        state.lower,
    )
    p, n = Z.shape
    slope, step, move, curvature = np.empty(len(active)), np.empty(len(active)), np.empty(n), np.empty(n)
    entering, gradient = np.empty(p, np.intp), np.empty(p)
    # What is left of the error in the active coefficients can move another column's gradient by this much.
    slack = 2 * np.sqrt(tolerance * (max(y.max(), 1.0) if family == POISSON else 1.0))
    moved = False
    for iteration in range(_MOST_STEPS + 4 * len(active)):
        stale = drift > min(max(_LEAST_STALE, _STALE_A_COLUMN * size), _MOST_STALE)
        if stale and (moved or drift > _MOST_STALE or family == GAUSSIAN):
            if not moved:
                _evaluate(problem, eta, state.odds, residual, curvature)
            state.curvature[:] = curvature
            _freeze(problem, state, size)
            for k in range(size):
                step[k] = l2 * abs(sign[active[k]])
            factorise(lower, Z, state.means, active, size, state.curvature, step)
            drift = 0.0
        for k in range(size):
            j = active[k]
            slope[k] = dot(Z[j], residual, n) - sign[j] * (l1 + l2 * abs(beta[j]))
        gain = solve(lower, size, slope, step)
        if not np.isfinite(gain):
            break
        settled = gain < tolerance

        # The first step foresees most of the change, so that is an early time to see who must enter.
        if settled or iteration == 1:
            before = size
            for k in range(_violators(problem, state, l1 + slack, entering, gradient)):
                if size == len(active):
                    return CROWDED, size, drift
                active[size] = entering[k]
                independent = _append(problem, state, size, state.curvature, l2)
                # A dependent column can only take another's place. Of two copies, the earlier therefore stays.
                if independent or (settled and size == before):
                    sign[entering[k]] = np.sign(gradient[k])
                    slope[size] = gradient[k] - sign[entering[k]] * l1
                    size += 1
                    if not independent:
                        break
            if size > before:
                solve(lower, size, slope, step)
            elif settled:
                return SOLVED, size, drift

        # A column at zero that would move against its sign leaves before the step.
        k = size - 1
        while k >= 0 and beta[active[k]] == 0:
            if sign[active[k]] * step[k] < 0:
                sign[active[k]] = 0
                remove(lower, active, size, k)
                size -= 1
                for later in range(k, size):
                    slope[later] = slope[later + 1]
                solve(lower, size, slope, step)
                k = size
            k -= 1

        move[:] = 0
        length, blocking = 1.0, -1
        for k in range(size):
            j, along = active[k], step[k]
            for i in range(n):
                move[i] += along * Z[j, i]
            if not free[j] and sign[j] * (beta[j] + length * along) < 0:
                length, blocking = -beta[j] / along, k
        change, rise = _reach(family, eta, move)
        # These losses are self-concordant in Bach's sense, so a step of this length always goes downhill.
        if length * rise > 0.5 and np.log1p(rise) / rise < length:
            length, blocking = np.log1p(rise) / rise, -1
        for k in range(size):
            beta[active[k]] += length * step[k]
        _advance(family, eta, state.odds, move, length)
        drift += length * change
        if blocking >= 0:
            beta[active[blocking]] = sign[active[blocking]] = 0
            remove(lower, active, size, blocking)
            size -= 1
        _evaluate(problem, eta, state.odds, residual, curvature)
        moved = True
    return DIVERGED, size, drift
