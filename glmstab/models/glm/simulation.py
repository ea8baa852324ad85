"""Responses drawn from a family, about given means."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.resample import Simulator


@dataclass(frozen=True, eq=False)
class FamilySimulator(Simulator):
    family: Any
    mean: Floats  # (n,)

    @property
    def variance(self) -> Floats:
        return self.family.variance(self.mean)

    @property
    def lowest(self) -> float:
        return self.family.lowest

    @property
    def counts_trials(self) -> bool:
        return self.family.highest == 1

    def draw(self, random: np.random.Generator, rows: Ints, weights: Floats, dispersion: float) -> Floats:
        return self.family.draw(random, self.mean[rows], weights, dispersion)
