"""Cox's partial likelihood and its derivatives, compiled. docs/development/numerics.md has the formulas."""

from typing import NamedTuple

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.compiling import compiled
from glmstab.models.survival.sums import STEP, factor, summed
from glmstab.models.survival.times import Setting

_WILD = 50.0  # a linear predictor
# The Hessian is a difference. Where one row dominates each risk set, this share of its first part is all that is left.
_CANCELLED = 2e-15
_BLOCK = 1024  # the Hessian is summed over so many rows or times at once, which stay in the processor's cache


class _Sums(NamedTuple):
    """One model's. The l-th of d tied events has the denominator S - f T, with f = l / d, or 0 by Breslow's rule."""

    risks: Floats  # (n, k + 1) each row's risk r, and then r x
    levels: Ints
    at_risk: Floats  # (E, k + 1) their sums S
    time_levels: Ints
    failing: Floats  # (E, k + 3) their sums T over the events, and then the events' number and weight
    # (E, 5) sums over a time's events, each times their mean weight: of 1 and f over the denominator, and of 1, f and
    # f^2 over its square.
    hazards: Floats
    hazard_levels: Ints
    drawn: Ints  # the rows with any weight
    present: Ints  # the times with any event


@compiled
def _workspace(n: int, size: int, k: int) -> _Sums:
    by_row, by_time = np.empty((2, n), np.intp), np.empty((3, size), np.intp)
    risks, at_risk, failing = np.empty((n, k + 1)), np.empty((size, k + 1)), np.empty((size, k + 3))
    return _Sums(risks, by_row[0], at_risk, by_time[0], failing, np.empty((size, 5)), by_time[1], by_row[1], by_time[2])


@compiled
def _sum_up(
    setting: Setting, eta: Floats, counts: Floats, prior: Floats, X: Floats, columns: Ints, sums: _Sums
) -> tuple[float, int, int]:
    """Fill the `sums`, and return the log partial likelihood and the numbers `drawn` and `present`.

    Rows and times are listed before they are visited, since a resample would make a test of each unforeseeable.
    """
    over_rows, _, status, last, size, efron = setting
    risks, levels, at_risk, time_levels, failing, hazards, hazard_levels, drawn, present = sums
    k, failed, total = len(columns), np.empty(len(eta), np.intp), 0.0
    rows = events = times = 0
    for row in range(len(eta)):
        drawn[rows] = failed[events] = row
        rows += counts[row] * prior[row] > 0
        events += counts[row] * prior[row] * status[row] > 0
    risks[:], levels[:] = 0.0, int(np.rint(eta.min() / STEP))
    for row in drawn[:rows]:
        levels[row] = level = 0 if abs(eta[row]) < STEP / 2 else int(np.rint(eta[row] / STEP))
        risks[row, 0] = risk = counts[row] * prior[row] * np.exp(eta[row] - STEP * level)
        for j in range(k):
            risks[row, j + 1] = risk * X[columns[j], row]
    summed(over_rows, risks, levels, at_risk, time_levels)

    failing[:] = 0.0
    for row in failed[:events]:
        weight, time = counts[row] * prior[row], last[row]
        share = factor(levels[row] - time_levels[time])
        for j in range(k + 1):
            failing[time, j] += share * risks[row, j]
        failing[time, k + 1] += counts[row]
        failing[time, k + 2] += weight
        total += weight * (eta[row] - STEP * time_levels[time])

    hazards[:], hazard_levels[:] = 0.0, -levels.max()
    for time in range(size):
        present[times] = time
        times += failing[time, k + 2] > 0
    for time in present[:times]:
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
    return total, rows, times


@compiled
def _write_hessian(sums: _Sums, rows: Ints, times: Ints, roots: Floats, block: Floats, hessian: Floats) -> None:
    """The outer products of the rows, less those of the risk sets' means. A sum over tied events has rank two."""
    risks, at_risk, failing, hazards, k = sums.risks, sums.at_risk, sums.failing, sums.hazards, len(hessian)
    hessian[:] = 0.0
    for start in range(0, len(rows), _BLOCK):
        filled = 0
        for row in rows[start : start + _BLOCK]:
            for j in range(k):
                block[filled, j] = roots[row] * risks[row, j + 1]
            filled += 1
        hessian += block[:filled].T @ block[:filled]
    least = _CANCELLED * np.diag(hessian)
    for start in range(0, len(times), _BLOCK):
        filled = 0
        for time in times[start : start + _BLOCK]:
            root, share = np.sqrt(hazards[time, 2]), hazards[time, 3] / hazards[time, 2]
            second = np.sqrt(max(hazards[time, 4] - share * hazards[time, 3], 0.0))
            for j in range(k):
                block[filled, j] = root * (at_risk[time, j + 1] - share * failing[time, j + 1])
                block[filled + 1, j] = second * failing[time, j + 1]
            filled += 1 + (second > 0)
        hessian -= block[:filled].T @ block[:filled]
    for j in range(k):
        hessian[j, j] = max(hessian[j, j], 0.0) + least[j]


@compiled
def derivatives(
    setting: Setting,
    eta: Floats,
    counts: Floats,
    prior: Floats,
    X: Floats,
    source: Ints,
    columns: Ints,
    trace: float,
    deviance: Floats,
    hessian: Floats,
) -> None:
    """Write each model's deviance, its Hessian in the (m, k) `columns`, and over `eta` its martingale residuals."""
    (_, over_times, status, last, size, _), n, k = setting, eta.shape[1], columns.shape[1]
    sums = _workspace(n, size, k)
    risks, levels, _, time_levels, _, hazards, hazard_levels, drawn, present = sums
    increments, exposure, exposure_levels = np.empty((size, 1)), np.empty((n, 1)), np.empty(n, np.intp)
    residuals, roots, block = np.empty(n), np.empty(n), np.empty((2 * min(n, _BLOCK), k))
    for model in range(len(eta)):
        total, rows, times = _sum_up(setting, eta[model], counts[model], prior, X[source[model]], columns[model], sums)
        for time in range(size):
            increments[time, 0] = hazards[time, 0]
        summed(over_times, increments, hazard_levels, exposure, exposure_levels)
        residuals[:] = 0.0
        for row in drawn[:rows]:
            weight, risk, time = counts[model, row] * prior[row], risks[row, 0], last[row]
            exposed = exposure[row, 0] * factor(min(0, levels[row] + exposure_levels[row]))
            if size:
                exposed -= status[row] * hazards[time, 1] * factor(min(0, levels[row] - time_levels[time]))
            residuals[row] = weight * status[row] - risk * exposed
            if k:
                roots[row] = np.sqrt(risk * exposed + weight * trace / max(1.0, (eta[model, row] / _WILD) ** 2)) / risk
        deviance[model] = -2 * total
        for row in range(n):
            eta[model, row] = residuals[row]
        if k:
            _write_hessian(sums, drawn[:rows], present[:times], roots, block, hessian[model])


@compiled
def log_hazards(setting: Setting, eta: Floats, counts: Floats, prior: Floats, power: int, out: Floats) -> None:
    """Write the (m, E) logarithms of the events' weights over the first or second `power` of their risk sets' sums."""
    sums, none = _workspace(eta.shape[1], out.shape[1], 0), np.empty(0, np.intp)
    for model in range(len(eta)):
        _sum_up(setting, eta[model], counts[model], prior, eta, none, sums)
        for time in range(out.shape[1]):
            out[model, time] = np.log(sums.hazards[time, 2 * power - 2]) + power * STEP * sums.hazard_levels[time]


@compiled
def score_residuals(setting: Setting, eta: Floats, counts: Floats, prior: Floats, X: Floats, out: Floats) -> None:
    """Write (m, n, k + 1) each row's share of the score in the (m, k, n) columns, and then its expected events."""
    (_, over_times, status, last, size, _), k, n = setting, X.shape[1], X.shape[2]
    sums, columns = _workspace(n, size, k), np.arange(k)
    risks, levels, at_risk, time_levels, failing, hazards, hazard_levels, _, _ = sums
    increments, exposure, exposure_levels = np.empty((size, k + 1)), np.empty((n, k + 1)), np.empty(n, np.intp)
    for model in range(len(eta)):
        _sum_up(setting, eta[model], counts[model], prior, X[model], columns, sums)
        for time in range(size):
            for j in range(k + 1):  # the hazard, and then the hazard times the mean of each column
                increments[time, j] = hazards[time, 2] * at_risk[time, j] - hazards[time, 3] * failing[time, j]
        summed(over_times, increments, hazard_levels, exposure, exposure_levels)
        for row in range(n):
            weight, time = counts[model, row] * prior[row] * status[row], last[row]
            risk, expected = risks[row, 0] * factor(min(0, levels[row] + exposure_levels[row])), 0.0
            for j in range(k + 1):
                exposed, mean = risk * exposure[row, j], 0.0
                if weight > 0:
                    lost = hazards[time, 3] * at_risk[time, j] - hazards[time, 4] * failing[time, j]
                    exposed -= risks[row, 0] * lost * factor(levels[row] - time_levels[time])
                    mean = (hazards[time, 0] * at_risk[time, j] - hazards[time, 1] * failing[time, j]) / failing[
                        time, k + 2
                    ]
                if j == 0:
                    out[model, row, k] = expected = exposed
                else:
                    out[model, row, j - 1] = (weight - expected) * X[model, j - 1, row] - weight * mean + exposed
