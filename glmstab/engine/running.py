"""Running replicates in batches."""

import numpy as np

from glmstab.arrays import Ints
from glmstab.engine.job import Job, Part, Reduce
from glmstab.engine.joining import join


def run(job: Job, numbers: Ints | range, reduce: Reduce[Part]) -> Part:
    """Fit the replicates `numbers`, call `reduce(resamples, fits)` on each batch, and `join` what it returns."""
    batches = job.batches(np.asarray(numbers))
    return join([reduce(resamples, job.learner.fit(job.design, resamples)) for resamples in batches])
