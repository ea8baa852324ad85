"""Held-out predictions, pooled over the folds of a split and scored as one sample.

A slope or an r2 within one small fold is noisy and biased, and within one cluster it answers another question.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glmstab import engine
from glmstab.arrays import Floats, Ints
from glmstab.metrics import Predictions, Scored
from glmstab.resample import Bootstrap, Folds, streams
from glmstab.summaries.performance.averages import standard_deviation
from glmstab.summaries.performance.study import Study

_SMALLEST_POOL = 3  # a replicate that leaves out more than about a third of the data is scored alone
_SCORED_AT_ONCE = 200_000  # predictions
_DRAWS = 100  # bootstrap samples of the held-out predictions, which give their standard error to within 7%


class _Entries(NamedTuple):
    """One for each row that each replicate held out."""

    position: Ints  # of the replicate in the run
    row: Ints
    copies: Floats
    y: Floats
    mean: Floats
    linear: Floats
    offset: Floats
    theta: Floats


@dataclass(frozen=True, eq=False)
class Pools:
    """Some pools. Arrays are (pools, entries), and padding has a count of 0."""

    study: Study
    numbers: Ints  # (pools,)
    rows: Ints
    counts: Floats
    predictions: Predictions

    def scored(self, copies: Floats | None = None) -> Scored:
        """With (b, n) `copies` of each row, the first pool b times over."""
        design, rows, counts, predictions = self.study.job.design, self.rows, self.counts, self.predictions
        if copies is not None:
            rows, predictions = rows[0], predictions.take(np.zeros(len(copies), np.intp))
            counts = counts[0] * copies[:, rows]
        size = counts if design.trials is None else counts * design.trials[rows]
        return Scored(predictions, counts * design.weights[rows], size.sum(axis=1))


def pool_size(study: Study) -> int:
    """How many consecutive replicates are scored together: a split's folds, or enough to cover the data once."""
    if isinstance(study.job.scheme, Folds):
        return study.job.scheme.folds
    size = round(float(study.population @ study.job.design.weights) / max(study.scores.tested_weight.mean(), 1e-300))
    return min(size, len(study.replicates)) if size >= _SMALLEST_POOL else 1


def pools(study: Study) -> Iterator[Pools]:
    size, waiting = pool_size(study), []
    for resamples, predictions in study.revisit():
        left_out, positions = resamples.left_out, study.replicates.numbers.searchsorted(resamples.numbers)
        at = np.nonzero(left_out)
        offset = 0 if predictions.offset is None else predictions.offset
        columns = left_out, predictions.y, predictions.mean, predictions.linear, offset, predictions.shape_parameter
        waiting.append(_Entries(positions[at[0]], at[1], *(np.broadcast_to(c, left_out.shape)[at] for c in columns)))
        first_unfinished = (positions[-1] + 1) // size * size
        if sum(len(part.row) for part in waiting) > _SCORED_AT_ONCE and (waiting[0].position < first_unfinished).any():
            entries = engine.join(waiting)
            finished = entries.position < first_unfinished
            yield _gathered(study, _Entries(*(values[finished] for values in entries)), size)
            waiting = [] if finished.all() else [_Entries(*(values[~finished] for values in entries))]
    if waiting and len((entries := engine.join(waiting)).row):
        yield _gathered(study, entries, size)


def _gathered(study: Study, entries: _Entries, size: int) -> Pools:
    numbers, starts, lengths = np.unique(entries.position // size, return_index=True, return_counts=True)
    real = np.arange(lengths.max()) < lengths[:, None]
    table = _Entries(*(values[starts[:, None] + np.arange(lengths.max()) * real] for values in entries))
    counts, design = table.copies * real, study.job.design
    # A pool has one null model, and so one theta: that of its folds' mean overdispersion.
    theta = None if study.replicates.theta is None else counts.sum(axis=1) / (counts / table.theta).sum(axis=1)
    offset = None if design.offset is None else table.offset
    return Pools(
        study, numbers, table.row, counts, Predictions(design.family, table.y, table.mean, table.linear, offset, theta)
    )


def pooled_scores(study: Study) -> tuple[Floats, Floats]:
    """(B, metrics) the score of each replicate's pool, and (metrics,) its standard error as the data vary."""
    size, scorer, count = pool_size(study), study.scoring.scorer, len(study.replicates)
    scores, error = np.full((-(-count // size), len(study.metrics)), np.nan), None
    for some in pools(study):
        error = _standard_error(some) if error is None else error
        if size == 1:
            return study.scores.test, error
        scores[some.numbers] = scorer.measure(some.scored())
    each = np.where(study.replicates.usable[:, None], scores[np.arange(count) // size], np.nan)
    return each, np.full(len(study.metrics), np.nan) if error is None else error


def _standard_error(some: Pools) -> Floats:
    """From a bootstrap of the units behind the first pool's predictions, scaled to a pool as large as the data."""
    study, scheme = some.study, some.study.job.scheme
    bootstrap = Bootstrap(scheme.units, streams.child_seed(scheme.seed, "held out", 0))
    size = max(1, _SCORED_AT_ONCE // study.job.design.n)
    drawn = (bootstrap.counts(numbers) for numbers in np.split(np.arange(_DRAWS), range(size, _DRAWS, size)))
    scores = np.vstack([study.scoring.scorer.measure(some.scored(counts / study.population)) for counts in drawn])
    return standard_deviation(scores, np.ones(_DRAWS)) * np.sqrt(min(1, some.counts[0].sum() / study.population.sum()))
