"""Stopping a run in which so many replicates fail that its frequencies would mislead."""

from collections import Counter

import numpy as np
from scipy import special

from glmstab.arrays import Texts
from glmstab.engine.job import Job
from glmstab.engine.replicates import Replicates
from glmstab.errors import GlmstabError
from glmstab.learners import remedy_for

_MOST_FAILED = 0.25
_FEWEST_JUDGED = 20  # replicates
# A run stops early once a failure rate of a quarter would give so many failures this rarely.
_SURPRISE = 1e-4


class FailureWatch:
    """Its verdict depends on the replicates in their order alone, and not on batches or workers."""

    def __init__(self, job: Job) -> None:
        self._job, self._failures, self._seen, self._failed = job, [np.zeros(0, object)], 0, 0

    def __call__(self, batch: Replicates) -> None:
        self._failures.append(batch.failure)
        seen, failed = self._seen + np.arange(1, len(batch) + 1), self._failed + np.cumsum(batch.failure != "")
        self._seen, self._failed = int(seen[-1]), int(failed[-1])
        if self._job.scheme.complete:  # the start of an enumeration is no random sample
            return
        at = np.flatnonzero((seen >= _FEWEST_JUDGED) & (failed > _MOST_FAILED * seen))
        for place in at[special.bdtrc(failed[at] - 1, seen[at], _MOST_FAILED) < _SURPRISE][:1]:
            raise self._refusal(np.concatenate(self._failures)[: seen[place]], "the first ")

    def finish(self, replicates: Replicates) -> None:
        share = np.average(replicates.failure != "", weights=replicates.probability)
        if len(replicates) >= _FEWEST_JUDGED and share > _MOST_FAILED:
            raise self._refusal(replicates.failure, "")

    def _refusal(self, failures: Texts, which: str) -> GlmstabError:
        reasons = Counter(failures[failures != ""].tolist())
        ((reason, count),) = reasons.most_common(1)
        cause = f"{'' if count == reasons.total() else f'in {count:,} of them, '}{reason.rstrip('.')}"
        anyway = "To run all the same, say what becomes of failures, as in `failures=count` or `failures=drop`."
        return GlmstabError(
            f"{reasons.total():,} of {which}{len(failures):,} replicates failed, which is over a quarter: {cause}.",
            fix=" ".join(filter(None, [remedy_for(reason, self._job.design), anyway])),
        )
