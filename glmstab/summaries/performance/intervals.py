"""Confidence intervals for corrected performance (Noma and others, 2021)."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from glmstab import engine
from glmstab.arrays import Floats
from glmstab.engine import Job
from glmstab.engine.replicates import keep
from glmstab.errors import GlmstabError
from glmstab.learners.learner import Fits
from glmstab.metrics import Metric
from glmstab.resample import Resamples
from glmstab.summaries.performance.averages import central, weighted_mean
from glmstab.summaries.performance.estimators import estimate
from glmstab.summaries.performance.scoring import ScoreBatch, predictions_of
from glmstab.summaries.performance.study import Study

INTERVALS = ("shifted", "two-stage")
# Outer resamples fitted together: enough to spread the cost of a batch, few enough for workers to share them.
_OUTER_BATCH = 10


def check_interval(study: Study, interval: str) -> None:
    scheme = study.job.scheme
    if scheme.out_of_bag or (interval == "two-stage" and not scheme.nests):
        raise GlmstabError(
            f'interval="{interval}" is not defined for {scheme.description}.',
            fix="Use the ordinary bootstrap of rows or clusters.",
        )


def shifted(study: Study, corrected: Floats, level: float) -> Floats:
    """(2, metrics) the percentiles of the training scores, moved as the apparent score was."""
    scores, probability = study.scores, study.replicates.probability
    spread = scores.training - study.apparent
    if study.job.scheme.simulates:  # training scores centre on the simulating model's, which is not the apparent one
        spread = scores.training - weighted_mean(scores.training, probability[:, None])
    # A model is calibrated on its training rows by construction, so there the uncertainty is all in the optimism.
    gaps = scores.test - scores.training
    gaps = gaps - weighted_mean(gaps, probability[:, None])
    calibrates = [metric.calibrates for metric in study.metrics]
    return corrected + central(np.where(calibrates, gaps, spread), probability, level)


@dataclass(frozen=True, eq=False)
class _Bootstrap:
    """The engine's reduction of outer resamples: each is taken as the data, and validated by its own bootstrap."""

    job: Job
    metrics: tuple[Metric, ...]
    method: str
    inner: int

    def __call__(self, resamples: Resamples, fits: Fits) -> Floats:
        corrected = np.full((len(resamples), len(self.metrics)), np.nan)
        predictions = predictions_of(self.job.design, fits)
        for index in np.flatnonzero(fits.usable):
            scheme = self.job.scheme.within(int(resamples.numbers[index]))
            job = replace(self.job, scheme=scheme, n_jobs=1, progress=False)
            score = ScoreBatch(job.design, scheme, self.metrics, keeps_predictions=self.method != "optimism")
            replicates = engine.run(job, range(self.inner), partial(keep, score))
            study = Study(job, self.metrics, replicates, predictions.take(slice(index, index + 1)))
            corrected[index] = study.remember(estimate, self.method).corrected
        return corrected


def two_stage_estimates(study: Study, method: str, outer: int, inner: int) -> Floats:
    """(outer, metrics) the corrected scores of an outer bootstrap."""
    reduce = _Bootstrap(study.job, study.metrics, method, inner)
    return engine.run(replace(study.job, max_batch=min(study.job.max_batch, _OUTER_BATCH)), range(outer), reduce)
