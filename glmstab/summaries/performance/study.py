"""The replicates of one bootstrap, with the means to visit their predictions again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from glmstab import engine
from glmstab.arrays import Bools, Floats
from glmstab.engine import Job, Replicates, Run
from glmstab.learners import predict
from glmstab.learners.learner import Fits
from glmstab.learners.user import linear_of
from glmstab.metrics import Metric, Predictions, Scored
from glmstab.resample import Resamples
from glmstab.summaries.performance.scoring import ScoreBatch, Scores, predictions_of

Value = TypeVar("Value")
_VISITED_AT_A_TIME = 200_000  # predictions


@dataclass(frozen=True, eq=False)
class Study:
    """A whole run, or the inner bootstrap of one resample in a two-stage interval."""

    job: Job
    metrics: tuple[Metric, ...]
    replicates: Replicates
    original: Predictions  # a batch of one
    _remembered: dict[Any, Any] = field(default_factory=dict, init=False)

    @property
    def scoring(self) -> ScoreBatch:
        return ScoreBatch(self.job.design, self.job.scheme, self.metrics)

    @property
    def scores(self) -> Scores:
        return self.replicates.scores

    @cached_property
    def population(self) -> Floats:
        return self.job.scheme.original().population

    @cached_property
    def original_scored(self) -> Scored:
        return self.scoring.scorer.scored(self.original, self.population)

    @cached_property
    def apparent(self) -> Floats:
        return self.scoring.scorer.score(self.original, self.population)[0, 0]

    @cached_property
    def signs(self) -> Floats:
        return np.array([metric.sign for metric in self.metrics], float)

    def remember(self, compute: Callable[..., Value], *arguments: Any) -> Value:
        """`compute(self, *arguments)`, worked out once."""
        if (compute, arguments) not in self._remembered:
            with np.errstate(all="ignore"):
                self._remembered[compute, arguments] = compute(self, *arguments)
        return self._remembered[compute, arguments]

    def scoring_by(self, metrics: tuple[Metric, ...]) -> "Study":
        """The same replicates under other metrics."""
        other = replace(self, metrics=metrics)
        scores = engine.join([other.scoring(resamples, fits) for resamples, fits in self._batches()])
        return replace(other, replicates=replace(self.replicates, scores=scores))

    def revisit(self) -> Iterator[tuple[Resamples, Predictions]]:
        """The usable replicates in order, a bounded batch at a time."""
        for resamples, fits in self._batches():
            predictions, usable = predictions_of(self.job.design, fits), np.flatnonzero(fits.usable)
            if len(usable) == len(resamples):
                yield resamples, predictions
            elif len(usable):
                yield resamples.take(usable), predictions.take(usable)

    def _batches(self) -> Iterator[tuple[Resamples, Fits]]:
        """Predictions come from stored coefficients, else from storage, and only else from fitting again."""
        design, replicates = self.job.design, self.replicates
        size = self.job.batch_size if design.learns else max(1, _VISITED_AT_A_TIME // design.n)
        stored = None if self.scores is None else self.scores.means
        for start in range(0, len(replicates), size):
            part = slice(start, start + size)
            resamples = self.job.scheme.draw(replicates.numbers[part])
            usable: Bools = replicates.usable[part]
            if replicates.estimates is not None:
                y, mean, linear, offset = predict(design, resamples, replicates.estimates.scoring[part].toarray())
            elif stored is not None and start + len(resamples) <= len(stored):
                y, offset = self.job.learner.observed(design, resamples)  # type: ignore[attr-defined]
                mean, linear = stored[part], linear_of(design.family, stored[part])
            else:
                fits = self.job.learner.fit(design, resamples)
                y, mean, linear, offset, usable = fits.y, fits.mean, fits.linear, fits.offset, usable & fits.usable
            theta = None if replicates.theta is None else replicates.theta[part]
            yield resamples, Fits(replicates.failure[part], usable, y, mean, linear, offset=offset, theta=theta)


_STUDIES: WeakKeyDictionary[Run, Study] = WeakKeyDictionary()


def study_of(run: Run) -> Study:
    if run not in _STUDIES:
        _STUDIES[run] = Study(run.job, run.metrics, run.replicates, predictions_of(run.design, run.original.fits))
    return _STUDIES[run]
