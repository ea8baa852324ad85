"""A procedure's whole run, and how it grows."""

from dataclasses import dataclass
from typing import Any

from glmstab.design import Design
from glmstab.engine.job import Job
from glmstab.engine.replicates import Replicates, Score
from glmstab.learners.learner import Fitted
from glmstab.procedure import Procedure
from glmstab.resample import Scheme


@dataclass(frozen=True, eq=False)
class Run:
    """The one object that summaries and results are given."""

    procedure: Procedure  # resolved, so that its `str` repeats the run
    job: Job
    replicates: Replicates
    original: Fitted
    metrics: tuple[Any, ...]
    score: Score | None = None  # what made `replicates.scores`

    @property
    def design(self) -> Design:
        return self.job.design

    @property
    def scheme(self) -> Scheme:
        return self.job.scheme
