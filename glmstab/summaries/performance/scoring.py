"""What a worker keeps of a batch's predictions."""

from dataclasses import dataclass, replace

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.design import Design
from glmstab.learners.learner import Fits
from glmstab.metrics import Metric, Predictions, Scorer
from glmstab.resample import Resamples, Scheme

# A user's learner has no coefficients to predict from again, and may be slow, so this many predictions are kept.
KEPT_PREDICTIONS = 10_000_000


@dataclass(frozen=True, eq=False)
class Scores:
    training: Floats  # (b, metrics); NaN where undefined
    test: Floats  # (b, metrics) on the original data, on fresh responses, or out-of-bag, as the scheme asks
    tested_weight: Floats  # (b,) of the rows behind `test`
    means: Floats | None = None  # (k, n) a user's learner's predictions, for the run's first k replicates


@dataclass(frozen=True, eq=False)
class ScoreBatch:
    """The engine's `score`: training and test scores for each replicate of a batch."""

    design: Design
    scheme: Scheme
    metrics: tuple[Metric, ...]
    keeps_from: int | None = 0  # the first replicate whose predictions are kept, if any are

    @property
    def scorer(self) -> Scorer:
        return Scorer(self.metrics, self.design.weights, self.design.trials)

    def __call__(self, resamples: Resamples, fits: Fits) -> Scores:
        scores, returned = self.of(resamples, fits.predictions, fits.usable), fits.predictor.analysed.returned
        if self.keeps_from is None or returned is None:
            return scores
        return replace(scores, means=returned[resamples.numbers < self.keeps_from + KEPT_PREDICTIONS // self.design.n])

    def on_patterns(self, design: Design, scheme: Scheme) -> "ScoreBatch | None":
        """A user's loss may count on the rows."""
        return None if any(metric.loss for metric in self.metrics) else replace(self, design=design, scheme=scheme)

    def of(self, resamples: Resamples, predictions: Predictions, usable: Bools) -> Scores:
        scorer = self.scorer
        tested, counts = self.tested(resamples, predictions)
        if tested is predictions:
            training, test = scorer.score(predictions, resamples.counts, counts, usable=usable)
        else:
            (training,) = scorer.score(predictions, resamples.counts, usable=usable)
            (test,) = scorer.score(tested, counts, usable=usable)
        return Scores(training, test, np.zeros(len(resamples)) + counts @ self.design.weights)

    def tested(self, resamples: Resamples, predictions: Predictions) -> tuple[Predictions, Floats]:
        """The predictions with the responses that test them, and the counts of the rows that do."""
        if resamples.fresh_responses is not None:
            return predictions.against(resamples.fresh_responses), resamples.population
        return predictions, resamples.left_out if self.scheme.out_of_bag else resamples.population
