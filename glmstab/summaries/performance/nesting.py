"""The two-stage bootstrap: each outer resample is taken as the data, and validated by an inner bootstrap."""

from dataclasses import dataclass, fields, is_dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from glmstab import engine
from glmstab.arrays import Floats, Ints
from glmstab.engine import Job
from glmstab.engine.replicates import keep
from glmstab.learners import Fits
from glmstab.metrics import Metric
from glmstab.resample import Resamples, Scheme
from glmstab.resample.streams import child_seed
from glmstab.summaries.performance.choosing import chosen_estimate
from glmstab.summaries.performance.scoring import ScoreBatch
from glmstab.summaries.performance.study import Study

# Outer resamples handled together: enough to spread the cost of a batch, few enough for workers to share them.
_OUTER_BATCH = 20


def outer_estimates(study: Study, method: str | None, outer: int, inner: int) -> tuple[Floats, Floats]:
    """(outer, metrics) each outer resample's corrected score, and its model's score on the original data."""
    job = replace(study.job, max_batch=min(study.job.max_batch, _OUTER_BATCH))
    return engine.run(job, range(outer), _Validate(study.job, study.metrics, method, inner))


@dataclass(frozen=True, eq=False)
class _Pooled(Scheme):
    """Several inner bootstraps as one, so that batches are full. Number `i * size + j` is resample j within i."""

    inner: dict[int, Scheme]
    size: int

    @property
    def description(self) -> str:
        return "bootstrap samples of bootstrap samples"

    @property
    def replaces(self) -> bool:
        return True

    def counts(self, numbers: Ints) -> Floats:
        outer, within = np.divmod(numbers, self.size)
        return np.concatenate([self.inner[number].counts(within[outer == number]) for number in np.unique(outer)])

    def draw(self, numbers: Ints | range | list[int]) -> Resamples:
        drawn = super().draw(numbers)
        populations = [self.inner[number].units.population for number in (drawn.numbers // self.size).tolist()]
        return replace(drawn, population=np.array(populations))


@dataclass(frozen=True, eq=False)
class _Validate:
    """The engine's reduction of a batch of outer resamples."""

    job: Job
    metrics: tuple[Metric, ...]
    method: str | None
    size: int  # of an inner bootstrap

    def __call__(self, resamples: Resamples, fits: Fits) -> tuple[Floats, Floats]:
        design, scheme, size = self.job.design, self.job.scheme, self.size
        predictions, scorer = fits.predictions, ScoreBatch(design, scheme, self.metrics).scorer
        (truths,) = scorer.score(predictions, resamples.population, usable=fits.usable)
        estimates = np.full_like(truths, np.nan)
        inner = {number: scheme.within(number) for number in resamples.numbers[fits.usable].tolist()}
        if not inner:
            return estimates, truths
        pooled = _Pooled(scheme.units, child_seed(scheme.seed, "inner", 0), inner, size)
        numbers = np.add.outer(np.array(list(inner)) * size, np.arange(size)).ravel()
        job = replace(self.job, scheme=pooled, n_jobs=1, progress=False)
        score = ScoreBatch(design, pooled, self.metrics, None if self.method == "optimism" else int(numbers[0]))
        replicates = engine.run(job, numbers, partial(keep, score))
        for place, (index, within) in enumerate(zip(np.flatnonzero(fits.usable), inner.values(), strict=True)):
            own = replace(_part(replicates, slice(place * size, (place + 1) * size)), numbers=np.arange(size))
            study = Study(replace(job, scheme=within), self.metrics, own, predictions.take(slice(index, index + 1)))
            estimates[index] = chosen_estimate(study, self.method).corrected
        return estimates, truths


def _part(value: Any, replicates: slice) -> Any:
    """Some replicates of every array in a record."""
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{each.name: _part(getattr(value, each.name), replicates) for each in fields(value)})
    if isinstance(value, dict):
        return {key: _part(item, replicates) for key, item in value.items()}
    return value[replicates] if hasattr(value, "shape") else value
