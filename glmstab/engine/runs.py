"""A procedure's whole run, and how it grows."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from glmstab.arrays import Ints
from glmstab.design import Design
from glmstab.engine.batches import collect, run
from glmstab.engine.failures import FailureWatch
from glmstab.engine.job import Job
from glmstab.engine.joining import join
from glmstab.engine.replicates import Replicates, Score, keep
from glmstab.errors import GlmstabError, GlmstabWarning
from glmstab.learners.learner import Fits, Fitted
from glmstab.procedure import MAX_REPLICATES, Auto, Procedure
from glmstab.resample import Resamples, Scheme

# `B=auto` looks at the errors after whole rounds, and first when it has enough splits to estimate them.
_ROUND = 50
_FEWEST_SPLITS = 20
_RUN_AGAIN = 50  # of a loaded run's replicates, before it is extended
_COLUMNS_AT_ONCE = 1_000_000  # divided by B


@dataclass(frozen=True, eq=False)
class Run:
    """The one object that summaries and results are given."""

    procedure: Procedure  # resolved, so that its `str` repeats the run
    job: Job
    replicates: Replicates
    original: Fitted
    metrics: tuple[Any, ...]
    score: Score | None = None  # what made `replicates.scores`
    loaded: bool = False  # whether the replicates come from a file, and so perhaps from other code

    @property
    def design(self) -> Design:
        return self.job.design

    @property
    def scheme(self) -> Scheme:
        return self.job.scheme

    def extended(self, count: int) -> "Run":
        """This run with `count` more replicates: the same as a run that asked for them all at once."""
        done, limit = len(self.replicates), self.scheme.limit
        if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < 1:
            raise GlmstabError(f"The number of replicates to add must be a whole number above 0, not {count!r}.")
        if limit is not None and done + count > limit:
            raise GlmstabError(f"There are only {limit:,} {self.scheme.description}, and {done:,} have been run.")
        if done + count > MAX_REPLICATES:
            raise GlmstabError(f"{done + count:,} replicates are more than the limit of {MAX_REPLICATES:,}.")
        if self.loaded:
            self._check_repeats()
        procedure = self.procedure.updated(B=done + int(count))
        replicates = _grow(procedure, self.job, self.score, [replace(self.replicates, partial=False)])
        return replace(self, procedure=_as_run(procedure, replicates), replicates=replicates, loaded=False)

    def _check_repeats(self) -> None:
        """Replicates of two procedures must not be mixed."""
        stored, count = self.replicates, min(len(self.replicates), _RUN_AGAIN, self.job.max_batch // 4)
        again = replicate(replace(self.job, n_jobs=1, progress=False), stored.numbers[:count])
        same = np.array_equal(again.usable, stored.usable[:count])
        if again.selected is not None and stored.selected is not None:
            same &= np.array_equal(again.selected, stored.selected[:count])
        if not same:
            raise GlmstabError(
                "The first replicates do not come out here as they were stored, so more cannot be added to them.",
                fix="Run the whole procedure again: `res.procedure` states it.",
            )


def start(procedure: Procedure, job: Job, original: Fitted, metrics: tuple[Any, ...], score: Score | None) -> Run:
    """Run the replicates that the procedure asks for. An interrupt gives those that had finished, marked partial."""
    replicates = _grow(procedure, job, score, [])
    return Run(_as_run(procedure, replicates), job, replicates, original, metrics, score)


def replicate(job: Job, numbers: Ints | range, score: Score | None = None) -> Replicates:
    """The standard reduction of any replicates, such as another learner's on a run's resamples."""
    job, score = _merged(job, score)
    return run(job, numbers, partial(keep, score))


def _merged(job: Job, score: Score | None) -> tuple[Job, Score | None]:
    """With equal rows merged, where both the learner and the score allow it. Replicates keep nothing per row."""
    if (merged := job.on_patterns) is None:
        return job, score
    own = score and score.on_patterns(merged.design, merged.scheme)
    return (job, score) if score and not own else (merged, own)


def _as_run(procedure: Procedure, replicates: Replicates) -> Procedure:
    return procedure.updated(B=len(replicates)) if replicates.partial else procedure


def _grow(procedure: Procedure, job: Job, score: Score | None, parts: list[Replicates]) -> Replicates:
    working, score = _merged(job, score)
    reduce = partial(_keep_or_raise if procedure.failures == "error" else keep, score)
    before = done = sum(map(len, parts))
    watch = None if procedure.states("failures") or parts else FailureWatch(job)
    try:
        while (wanted := _wanted(procedure, job.scheme, parts)) > done:
            collect(working, range(done, wanted), reduce, parts, watch)
            parts[:], done = [join(parts)], wanted
    except KeyboardInterrupt:
        done = sum(map(len, parts))
        if done == before or job.scheme.complete:  # the start of an enumeration is no random sample
            raise
        finished = f"{done:,} replicate{'s' * (done > 1)}"
        message = f"Interrupted after {finished}. The result is partial, and `extend` continues it."
        warnings.warn(message, GlmstabWarning, stacklevel=4 if before else 5)  # the call of extend or bootstrap
        return replace(join(parts), partial=True)
    if watch is not None:
        watch.finish(parts[0])
    return parts[0]


def _keep_or_raise(score: Score | None, resamples: Resamples, fits: Fits) -> Replicates:
    for index in np.flatnonzero(fits.failure != "")[:1]:
        raise GlmstabError(
            f"Replicate {resamples.numbers[index]} failed under `failures=error`: {fits.failure[index]}",
            fix="With `failures=count` the run goes on, and `failures()` lists every reason.",
        )
    return keep(score, resamples, fits)


def _wanted(procedure: Procedure, scheme: Scheme, parts: list[Replicates]) -> int:
    """How many replicates there should be in all, given those joined in `parts`."""
    if isinstance(procedure.B, int):
        return procedure.B
    if not isinstance(procedure.B, Auto):
        assert scheme.limit is not None
        return scheme.limit
    se, step = procedure.B.se, math.lcm(_ROUND, scheme.group) if scheme.group <= 10 else scheme.group
    if not parts:
        # A term never seen in B replicates shows no error, yet may have a frequency of 3/B and an error of 1.7/B.
        needed = max(2 / se, _FEWEST_SPLITS * scheme.group, 100)
    elif (error := _largest_error(procedure, scheme, parts[0])) <= se:
        return len(parts[0])
    elif len(parts[0]) >= MAX_REPLICATES or math.isnan(error):
        raise GlmstabError(
            f"`B=auto` cannot reach an error of {se:g}: it is {error:.2g} after {len(parts[0]):,} replicates, "
            f"of which {(~parts[0].usable).sum():,} failed.",
            procedure.span_of("B"),
            "Give a number of replicates.",
        )
    else:  # an early estimate is rough, so go at most part of the way on it
        needed = len(parts[0]) * min((error / se) ** 2, 5)
    return min(math.ceil(needed / step) * step, MAX_REPLICATES)


def _largest_error(procedure: Procedure, scheme: Scheme, replicates: Replicates) -> float:
    assert replicates.sparse_selected is not None
    selected = replicates.sparse_selected.tocsc()
    weights = replicates.probability * (replicates.usable if procedure.failures == "drop" else 1)
    seen, step = np.flatnonzero(np.diff(selected.indptr)), max(1, _COLUMNS_AT_ONCE // len(replicates))
    errors = [
        scheme.mean_error(selected[:, seen[first : first + step]].toarray(), replicates.numbers, weights).max()
        for first in range(0, len(seen), step)
    ]
    return float(np.max(errors, initial=0))
