"""Which row or cluster drives a term's selection, from the replicates with and without it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glmstab.arrays import Floats, Ints
from glmstab.engine import Run
from glmstab.errors import GlmstabError
from glmstab.resample import Resamples
from glmstab.summaries.tally import Tally

MAX_CELLS = 25_000_000

_BLOCK_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Influence:
    """Units by terms, with the unit whose difference is the most errors from 0 first."""

    difference: pd.DataFrame  # a term's frequency in the replicates with the unit, less that in those without
    mc_se: pd.DataFrame

    @property
    def z(self) -> pd.DataFrame:
        return pd.DataFrame(
            _ratio(self.difference.to_numpy(), self.mc_se.to_numpy()), self.mc_se.index, self.mc_se.columns
        )


def influence(run: Run, tally: Tally, terms: Ints) -> Influence:
    design = run.design
    clusters = design.cluster_labels
    units = design.index.to_flat_index().rename("row") if clusters is None else clusters.rename("cluster")
    _check(run, len(units), len(terms))
    tally = tally.with_models()
    frequency = tally.inclusion.frequency[terms]
    varying = np.flatnonzero((frequency > 0) & (frequency < 1))
    inside, gaps, squares, splits = _compare(run, tally, terms[varying], len(units))
    errors: Floats = np.zeros((len(units), len(terms)))
    difference = errors.copy()
    difference[:, varying], errors[:, varying] = gaps, squares
    difference[~inside], errors[~inside] = np.nan, np.nan
    errors = tally.error(errors, splits)
    # Errors that are all 0, or unknown, cannot rank the units.
    strength = np.abs(_ratio(difference, errors) if (errors > 0).any() else difference)
    order = np.argsort(-np.where(inside, np.nan_to_num(strength).max(axis=1, initial=0), -1), kind="stable")
    return Influence(
        *(pd.DataFrame(each[order], units[order], tally.index(terms), copy=False) for each in (difference, errors))
    )


def _ratio(difference: Floats, errors: Floats) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(difference == 0, 0, difference / errors)


def _check(run: Run, units: int, terms: int) -> None:
    if run.scheme.simulates:
        raise GlmstabError(
            "Influence compares the replicates with and without a row, and simulated responses leave no row out.",
            run.procedure.span_of("resample"),
            "Use `resample=bootstrap` or `resample=subsample`.",
        )
    if units * terms > MAX_CELLS:
        raise GlmstabError(
            f"Influence for {units:,} {run.scheme.units.noun} and {terms:,} terms is past {MAX_CELLS:,} figures.",
            fix='Name the terms of interest: `influence(terms=["age"])`.',
        )


def _compare(run: Run, tally: Tally, terms: Ints, units: int) -> tuple[np.ndarray, Floats, Floats, int]:
    """Which units were both in and out; their differences; the sums of squared pulls; and the number of splits.

    With r a replicate's weighted, centred selection, let P be a split's sum of r over its replicates with the unit,
    and R that over all. The split pulls the difference by P / with - (R - P) / without, so one pass over the resamples
    for the sums of P, P^2 and P R is enough. The result is never less than independent replicates would give if the
    unit had no influence.
    """
    frequency, count = tally.inclusion.frequency[terms], len(terms)
    sums, squares, totals = np.zeros((units, 2 + 2 * count)), np.zeros((units, count)), np.zeros(count)
    starts = np.flatnonzero(np.diff(tally.splits, prepend=-1))
    step = max(1, _BLOCK_CELLS // (tally.group * max(run.scheme.floats_needed, count)))
    for first in range(0, len(starts), step):
        rows = slice(starts[first], starts[first + step] if first + step < len(starts) else None)
        present = _present(run.scheme.draw(tally.numbers[rows]), units)
        weights, within = tally.weights[rows, None], starts[first : first + step] - starts[first]
        contributions = weights * (tally.selected[rows][:, terms].toarray() - frequency)
        of_splits = contributions if tally.group == 1 else np.add.reduceat(contributions, within)
        totals += (of_splits**2).sum(axis=0)
        sums += present.T @ np.hstack(
            [weights > 0, weights, contributions, contributions * of_splits[tally.splits[rows] - first]]
        )
        if tally.group > 1:
            squares += _squared_split_sums(present, contributions, tally.group)
    times, weight, with_unit, cross = np.split(sums, [1, 2, 2 + count], axis=1)
    inside = (times > 0) & (times < tally.counted.sum())
    outer = 1 / np.where(inside, tally.weights.sum() - weight, 1)
    inner = 1 / np.where(inside, weight, 1) + outer
    squares = inner**2 * (cross if tally.group == 1 else squares) - 2 * inner * outer * cross + outer**2 * totals
    # Where a term is rare and one side small, that side may by luck show no variation at all.
    squares = np.maximum(squares, inner * frequency * (1 - frequency))
    return inside[:, 0], inner * with_unit, squares, len(np.unique(tally.splits[tally.counted > 0]))


def _squared_split_sums(present: Floats, contributions: Floats, group: int) -> Floats:
    """(units, T) the sum of P^2 over splits of `group` consecutive replicates, of which the last may be cut short."""
    if group == 2:  # too many splits to loop over, and the square expands into two products
        return present.T @ contributions**2 + 2 * (present[:-1:2] * present[1::2]).T @ (
            contributions[:-1:2] * contributions[1::2]
        )
    squares = np.zeros((present.shape[1], contributions.shape[1]))
    for start in range(0, len(contributions), group):
        squares += (present[start : start + group].T @ contributions[start : start + group]) ** 2
    return squares


def _present(resamples: Resamples, units: int) -> Floats:
    """(b, units) 1 where the resample holds any row of the unit."""
    drawn = resamples.counts > 0
    if (resamples.units != np.arange(drawn.shape[1])).any():
        order = np.argsort(resamples.units, kind="stable")
        drawn = np.logical_or.reduceat(drawn[:, order], np.searchsorted(resamples.units[order], np.arange(units)), 1)
    return drawn.astype(float)
