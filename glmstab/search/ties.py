"""Choosing among options that are equally good."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import Bools, Floats, Ints

TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False)
class Ties:
    rule: str
    draw: Callable[[], Floats]  # (b, 1) a uniform number for each replicate

    @cached_property
    def _seeds(self) -> Ints:
        return (self.draw()[:, 0] * 2**53).astype(np.uint64)

    def choose(self, replicate: Ints, merits: Floats, occasion: int = 0) -> tuple[Ints, Bools]:
        """The lowest of each row's merits, which come in the order that `first` prefers; and all that tie with it."""
        tied = (merits <= merits.min(1, keepdims=True) + TOLERANCE) & (merits < np.inf)
        if self.rule == "first":
            return tied.argmax(1), tied
        if self.rule == "last":
            return np.where(tied.any(1), tied.shape[1] - 1 - tied[:, ::-1].argmax(1), 0), tied
        choice = tied.argmax(1)
        for row in np.flatnonzero(tied.sum(1) > 1):
            generator = np.random.default_rng([self._seeds[replicate[row]], occasion])
            choice[row] = generator.choice(np.flatnonzero(tied[row]))
        return choice, tied
