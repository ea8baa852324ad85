"""What a worker keeps of a batch's predictions."""

from dataclasses import dataclass

import numpy as np

from glmstab.arrays import Floats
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


def predictions_of(design: Design, fits: Fits) -> Predictions:
    return Predictions(design.family, fits.y, fits.mean, fits.linear, fits.offset, fits.theta)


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
        predictions, scorer = predictions_of(self.design, fits), self.scorer
        tested, counts = self.tested(resamples, predictions)
        if tested is predictions:
            training, test = scorer.score(predictions, resamples.counts, counts, usable=fits.usable)
        else:
            (training,) = scorer.score(predictions, resamples.counts, usable=fits.usable)
            (test,) = scorer.score(tested, counts, usable=fits.usable)
        means = None
        if self.keeps_from is not None and fits.estimates is None:
            means = fits.mean[resamples.numbers < self.keeps_from + KEPT_PREDICTIONS // self.design.n]
        return Scores(training, test, np.zeros(len(resamples)) + counts @ self.design.weights, means)

    def tested(self, resamples: Resamples, predictions: Predictions) -> tuple[Predictions, Floats]:
        """The predictions with the responses that test them, and the counts of the rows that do."""
        if resamples.fresh_responses is not None:
            return predictions.against(resamples.fresh_responses), resamples.population
        return predictions, resamples.left_out if self.scheme.out_of_bag else resamples.population
