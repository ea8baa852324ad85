"""What a user's learner is given for one resample, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Ints, Responses
from glmstab.resample import Resamples


@dataclass(frozen=True, eq=False)
class Training:
    resample: Resamples  # a batch of one
    y: Responses  # (n,)

    @cached_property
    def rows(self) -> Ints:
        """The position of each row drawn, once for each copy."""
        return np.repeat(np.arange(len(self.y)), self.resample.counts[0].astype(np.intp))

    @property
    def groups(self) -> Ints:
        """The unit behind each of `rows`. All of a unit must fall in one fold."""
        resample = self.resample
        if resample.members is None:
            return resample.units[self.rows]
        if not resample.replaced:
            return np.arange(len(self.rows))
        # A row stands for several like units, and each draw of it was of one of them.
        members = resample.members.astype(np.int64)
        return (members.cumsum() - members)[self.rows] + resample.generator(0, "units").integers(members[self.rows])

    @property
    def seed(self) -> int:
        return int(self.resample.generator(0, "learner").integers(2**31 - 1))


@dataclass(frozen=True, eq=False)
class Trained:
    """A user's model. What it returns has not been checked."""

    predict_analysed: Callable[[], Any]
    predict: Callable[[pd.DataFrame], Any]
    selected: Any
    model: Any  # the user's own object; None if glmstab has put parts of its own into it
