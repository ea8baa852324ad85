"""Held-out predictions, pooled over the folds of a split and scored as one sample.

A slope or an r2 within one small fold is noisy and biased, and within one cluster it answers another question.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glmstab import engine
from glmstab.arrays import TINY, Floats, Ints, Responses
from glmstab.metrics import Predictions, Scored
from glmstab.resample import Bootstrap, Folds, streams
from glmstab.summaries.performance.study import Study

_SMALLEST_POOL = 3  # a replicate that leaves out more than about a third of the data is scored alone
_SCORED_AT_ONCE = 200_000  # predictions
_DRAWS = 100  # bootstrap samples of the held-out predictions, which give their standard error to within 7%


class _Entries(NamedTuple):
    """One for each row that each replicate held out."""

    position: Ints  # of the replicate in the run
    row: Ints
    copies: Floats
    y: Responses
    mean: Floats
    linear: Floats
    offset: Floats
    auxiliary: Floats  # (entries, q)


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
            counts, predictions = (
                counts[0] * copies[:, rows],
                predictions.against(self.predictions.y.reshape(-1, len(rows))[0]),
            )
        elif len(rows) == 1:
            rows = rows[0]
        return predictions.scored(counts, design.weights[rows], None if design.trials is None else design.trials[rows])


def pool_size(study: Study) -> int:
    """How many consecutive replicates are scored together: a split's folds, or enough to cover the data once."""
    if isinstance(study.job.scheme, Folds):
        return study.job.scheme.folds
    size = round(float(study.population @ study.job.design.weights) / max(study.scores.tested_weight.mean(), TINY))
    return min(size, len(study.replicates)) if size >= _SMALLEST_POOL else 1


def pools(study: Study) -> Iterator[Pools]:
    size, waiting = pool_size(study), []
    for resamples, predictions in study.revisit():
        left_out, positions = resamples.left_out, study.replicates.numbers.searchsorted(resamples.numbers)
        at = np.nonzero(left_out)
        offset = 0 if predictions.offset is None else predictions.offset
        columns = left_out, predictions.y, predictions.mean, predictions.linear, offset
        auxiliary = np.zeros((len(at[0]), 0)) if predictions.auxiliary is None else predictions.auxiliary[at[0], 0]
        values = (np.broadcast_to(column, left_out.shape)[at] for column in columns)
        waiting.append(_Entries(positions[at[0]], at[1], *values, auxiliary))  # type: ignore[call-arg]
        first_unfinished = (positions[-1] + 1) // size * size
        if sum(len(part.row) for part in waiting) > _SCORED_AT_ONCE and (waiting[0].position < first_unfinished).any():
            entries = engine.join(waiting)
            finished = entries.position < first_unfinished
            yield from _gathered(study, _Entries(*(values[finished] for values in entries)), size)
            waiting = [] if finished.all() else [_Entries(*(values[~finished] for values in entries))]
    if waiting and len((entries := engine.join(waiting)).row):
        yield from _gathered(study, entries, size)


def _gathered(study: Study, entries: _Entries, size: int) -> Iterator[Pools]:
    numbers, starts, lengths = np.unique(entries.position // size, return_index=True, return_counts=True)
    real = np.arange(lengths.max()) < lengths[:, None]
    table = _Entries(*(values[starts[:, None] + np.arange(lengths.max()) * real] for values in entries))
    counts, original = table.copies * real, study.original
    offset, auxiliary = (
        None if original.offset is None else table.offset,
        None if original.auxiliary is None else table.auxiliary,
    )
    every = type(original)(original.kind, table.y, table.mean, table.linear, offset, auxiliary).pooled(counts)
    if not every.shares_response:
        yield Pools(study, numbers, table.row, counts, every)
        return
    for at in (slice(pool, pool + 1) for pool in range(len(numbers))):
        yield Pools(study, numbers[at], table.row[at], counts[at], every.take(at).against(table.y[at.start]))


def pooled_scores(study: Study) -> tuple[Floats, Floats]:
    """(B, metrics) the score of each replicate's pool, and (draws, metrics) how it would vary with the data."""
    size, scorer, count = pool_size(study), study.scoring.scorer, len(study.replicates)
    scores, varied = np.full((-(-count // size), len(study.metrics)), np.nan), None
    for some in pools(study):
        varied = _varied(some) if varied is None else varied
        if size == 1:
            return study.scores.test, varied
        scores[some.numbers] = scorer.measure(some.scored())
    each = np.where(study.replicates.usable[:, None], scores[np.arange(count) // size], np.nan)
    return each, np.full((_DRAWS, len(study.metrics)), np.nan) if varied is None else varied


def _varied(some: Pools) -> Floats:
    """A bootstrap of the units behind the first pool's predictions, scaled to a pool as large as the data."""
    study, scheme = some.study, some.study.job.scheme
    bootstrap = Bootstrap(scheme.units, streams.child_seed(scheme.seed, "held out", 0))
    size = max(1, _SCORED_AT_ONCE // study.job.design.n)
    drawn = (bootstrap.counts(numbers) for numbers in np.split(np.arange(_DRAWS), range(size, _DRAWS, size)))
    scores = np.vstack([study.scoring.scorer.measure(some.scored(counts / study.population)) for counts in drawn])
    return scores * np.sqrt(min(1, some.counts[0].sum() / study.population.sum()))
