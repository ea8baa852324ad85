"""What a worker needs in order to run any replicate."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TypeVar

import numpy as np

from glmstab.arrays import Ints
from glmstab.design import Design
from glmstab.learners.learner import Fits, Learner
from glmstab.resample import Resamples, Scheme, Units
from glmstab.resample.by_pattern import ByPattern

Part = TypeVar("Part")
Reduce = Callable[[Resamples, Fits], Part]

# A batch should be large enough to spread the interpreter's overhead, and each pass over a long design.
BATCH_FLOATS = 15_000_000
MAX_BATCH = 1000
_SLOW_BATCH = 160  # a learner that asks for smaller batches than this is a slow one
_MOST_DRAWN = 100_000_000  # rows for one batch, which takes about a second
_MUCH_WORK = 3e7  # rows times squared columns times terms


@cache
def _keep_freed_memory() -> None:
    """Once glibc has freed a block this large it reuses smaller ones, where it would map each batch's arrays anew."""
    np.empty(30_000_000, np.uint8)


@dataclass(frozen=True, eq=False)
class Job:
    learner: Learner
    design: Design
    scheme: Scheme
    n_jobs: int | None = None  # None: more cores only if the job is long enough to gain
    progress: bool | None = None  # None: a bar for long runs, unless the output is piped
    max_batch: int = MAX_BATCH  # lower for a slow learner, so that progress, interrupts and workers need not wait

    @property
    def batch_size(self) -> int:
        floats = self.learner.floats_needed(self.design) + self.scheme.floats_needed
        return max(1, min(self.max_batch, BATCH_FLOATS // floats))

    @property
    def may_be_slow(self) -> bool:
        """Whether to try a replicate or a few before a whole batch."""
        terms = self.design.terms
        return self.max_batch < _SLOW_BATCH or self.design.n * len(terms.owner) ** 2 * len(terms.labels) > _MUCH_WORK

    @cached_property
    def on_patterns(self) -> "Job | None":
        """A job with the same replicates, but whose equal rows are merged; None if there are too few of those."""
        if self.scheme.simulates or (merged := self.learner.on_patterns(self.design)) is None:
            return None
        learner, design, pattern = merged
        scheme = ByPattern(Units(design.population), self.scheme.seed, self.scheme, pattern)
        most = min(self.max_batch, max(1, _MOST_DRAWN // self.design.n))
        return replace(self, learner=learner, design=design, scheme=scheme, max_batch=most)

    def cut(self, numbers: Ints, workers: int = 1) -> list[Ints]:
        """`numbers` in batches, which a `Pacer` may cut further."""
        size = self.batch_size if workers == 1 else min(self.batch_size, max(1, -(-len(numbers) // (2 * workers))))
        # Of nearly one size, as a short last batch costs as many steps of the interpreter as a full one.
        return np.array_split(numbers, max(1, -(-len(numbers) // size)))

    def batches(self, numbers: Ints) -> Iterator[Resamples]:
        """The resamples `numbers`, drawn again a batch at a time, for work that needs no refit."""
        size = self.batch_size
        for start in range(0, len(numbers), size):
            yield self.scheme.draw(numbers[start : start + size])

    def reduced(self, numbers: Ints, reduce: Reduce[Part]) -> Part:
        """Draw, fit and reduce one batch."""
        _keep_freed_memory()
        resamples = self.scheme.draw(numbers)
        return reduce(resamples, self.learner.fit(self.design, resamples))
