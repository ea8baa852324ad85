"""Batches, workers and progress. It knows learners, not GLMs."""

from glmstab.engine.batches import run
from glmstab.engine.job import Job
from glmstab.engine.joining import Total, join
from glmstab.engine.replicates import Replicates, StoredEstimates
from glmstab.engine.runs import Run, replicate, start

__all__ = ["Job", "Replicates", "Run", "StoredEstimates", "Total", "join", "replicate", "run", "start"]
