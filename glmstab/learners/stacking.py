"""A penalised fit over imputed data sets: one set of coefficients, for the mean of their deviances."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from glmstab.arrays import dense
from glmstab.design import Learned
from glmstab.learners.batch import matrix_for
from glmstab.resample import Resamples
from glmstab.search import Outcome, Task


def on_stacked(
    task_for: Callable[..., Task],
    search: Callable[[Task, Learned, Resamples], Outcome],
    task: Task,
    learned: Learned,
    resamples: Resamples,
) -> Outcome:
    """A resample's data sets are stacked, each with its share of the weight. A row's imputations share a fold."""
    m, design, likelihood = task.datasets.count, learned.design, task.likelihood
    first = resamples.take(slice(None, None, m))
    long, count = first.of_rows(np.tile(np.arange(design.n), m)), len(first)

    def stacked(values: np.ndarray, ndim: int) -> np.ndarray:
        return np.concatenate([values] * m) if values.ndim == ndim else values.reshape(count, -1, *values.shape[2:])

    X, offset = stacked(dense(learned.X), 2), None if likelihood.offset is None else stacked(likelihood.offset, 1)
    rows = stacked(likelihood.y, 1), offset, stacked(likelihood.prior, 1) / m, long.counts
    whole = task_for(design.kind.likelihood(matrix_for(design, X), *rows), first, scope=task.scope[::m])
    outcome = search(whole, replace(learned, X=X), long)
    repeated: dict[str, Any] = {
        name: each.repeat(m, axis=0) for name, each in vars(outcome).items() if isinstance(each, np.ndarray)
    }
    return Outcome(**repeated)
