"""The replicates of one bootstrap, with the means to visit their predictions again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from glmstab import engine
from glmstab.arrays import Bools, Floats, Ints, rows_of
from glmstab.engine import Job, Replicates, Run
from glmstab.learners import Batch
from glmstab.learners.user import recalled
from glmstab.metrics import Metric, Predictions, Scored
from glmstab.models import ModelKind
from glmstab.resample import Resamples
from glmstab.summaries.performance.scoring import ScoreBatch, Scores

Value = TypeVar("Value")
_VISITED_AT_A_TIME = 200_000  # predictions


@dataclass(frozen=True, eq=False)
class Study:
    """A whole run, or the inner bootstrap of one resample in a two-stage interval."""

    job: Job
    metrics: tuple[Metric, ...]
    replicates: Replicates
    original: Predictions  # a batch of one
    selection_separated: bool = False  # whether the model behind `original` has an infinite coefficient
    bounded: bool = False  # whether separated fits' predictions are held back from certainty
    _remembered: dict[Any, Any] = field(default_factory=dict, init=False)

    @property
    def scoring(self) -> ScoreBatch:
        return ScoreBatch(self.job.design, self.job.scheme, self.metrics)

    @property
    def kind(self) -> ModelKind:
        return self.job.design.kind

    @property
    def scores(self) -> Scores:
        return self.replicates.scores

    @property
    def whole(self) -> "Study":
        """The study of all the rows, which decides the estimator."""
        return self

    def least_spread(self) -> Floats | float:
        """(metrics,) a standard error that the replicates' spread may fail to show."""
        return 0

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
        scores = engine.join([other.scoring.of(*batch) for batch in self._batches()])
        scores = replace(scores, means=None if self.scores is None else self.scores.means)
        return replace(other, replicates=replace(self.replicates, scores=scores))

    def scoring_too(self, metric: Metric) -> tuple["Study", int]:
        """A study of the same replicates that has the metric, and its column there."""
        names = [each.name for each in self.metrics]
        if metric.name in names and self.metrics[names.index(metric.name)].limits == metric.limits:  # not a user's
            return self, names.index(metric.name)
        return self.remember(Study.scoring_by, (metric,)), 0

    @cached_property
    def separated(self) -> Bools:
        """(B,) the replicates whose models have an infinite coefficient."""
        met = self.replicates.events.get("separated")
        return np.zeros(len(self.replicates), bool) if met is None else np.diff(met.indptr) > 0

    def with_bounds(self) -> "Study":
        """The same, with no separated fit more certain than half an event in all the data would make it.

        Such a fit's likelihood has no maximum, so the loss of a row that contradicts it is set only by where the
        solver stopped.
        """
        other, at = replace(self, bounded=True), np.flatnonzero(self.separated)
        again = engine.join([other.scoring.of(*batch) for batch in other._batches(at)])
        training, test = self.scores.training.copy(), self.scores.test.copy()
        training[at], test[at] = again.training, again.test
        scores = replace(self.scores, training=training, test=test)
        return replace(other, replicates=replace(self.replicates, scores=scores))

    def revisit(self) -> Iterator[tuple[Resamples, Predictions]]:
        """The usable replicates in order, a bounded batch at a time."""
        for resamples, predictions, usable in self._batches():
            if usable.all():
                yield resamples, predictions
            elif len(at := np.flatnonzero(usable)):
                yield resamples.take(at), predictions.take(at)

    def _batches(self, among: Ints | None = None) -> Iterator[tuple[Resamples, Predictions, Bools]]:
        """Predictions come from stored coefficients, else from storage, and only else from fitting again."""
        design, replicates = self.job.design, self.replicates
        among = np.arange(len(replicates)) if among is None else among
        size = self.job.batch_size if design.learns else max(1, _VISITED_AT_A_TIME // design.n)
        stored = None if self.scores is None else self.scores.means
        for part in np.split(among, range(size, len(among), size)):
            resamples, usable = self.job.scheme.draw(replicates.numbers[part]), replicates.usable[part]
            if replicates.estimates is not None:
                scoring, auxiliary = replicates.estimates.scoring[part].toarray(), rows_of(replicates.auxiliary, part)
                predictions = Batch(design, resamples).predictor(scoring, auxiliary).predictions
                if self.bounded and (separated := self.separated[part]).any():
                    predictions = predictions.bounded(separated, design.units * self.population / design.population)
            elif stored is not None and part[-1] < len(stored):
                predictions = recalled(design, resamples, stored[part]).predictions
            else:
                fits = self.job.learner.fit(design, resamples)
                predictions, usable = fits.predictions, usable & fits.usable
            yield resamples, predictions, usable


_STUDIES: WeakKeyDictionary[Run, Study] = WeakKeyDictionary()


def study_of(run: Run) -> Study:
    if run not in _STUDIES:
        fits = run.original.fits
        separated = bool(np.any(fits.events.get("separated", False)))
        _STUDIES[run] = Study(run.job, run.metrics, run.replicates, fits.predictions, separated)
    return _STUDIES[run]
