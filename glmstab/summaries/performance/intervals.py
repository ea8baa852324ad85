"""Confidence intervals for corrected performance (Noma and others, 2021)."""

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.errors import GlmstabError
from glmstab.summaries.performance.averages import central, weighted_mean
from glmstab.summaries.performance.nesting import outer_estimates
from glmstab.summaries.performance.study import Study

INTERVALS = ("shifted", "two-stage")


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


def two_stage(study: Study, corrected: Floats, level: float, *settings: str | int) -> tuple[Floats, Ints]:
    """(2, metrics) the percentiles of the corrected scores of an outer bootstrap, and how many were defined."""
    estimates, truths = study.remember(outer_estimates, *settings)
    # A corrected slope hardly varies, but the true one does. An outer model's true score is that on the original data.
    values = np.where([metric.calibrates for metric in study.metrics], corrected + truths - estimates, estimates)
    return central(values, np.ones(len(values)), level), (~np.isnan(values)).sum(axis=0)
