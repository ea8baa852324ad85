"""Drops that were fitted at an earlier step of a search and lost. Their fits bound the same drops at later steps."""

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.likelihood import Likelihood
from glmstab.fit.solutions import Solutions


class Memory:
    """For each replicate and term, the last fit without that term, and the parent that it then had."""

    def __init__(self, likelihood: Likelihood, terms: int) -> None:
        self._likelihood = likelihood
        self.rise = np.full((len(likelihood.counts), terms), np.nan)  # in the deviance; NaN where there was no fit
        self._kept: dict[tuple[int, int], Floats] = {}  # the fit's and the parent's columns, beta and step

    @classmethod
    def of(cls, likelihood: Likelihood, terms: int) -> "Memory | None":
        """Only separation calls for one, since otherwise the parent's own bounds are tight."""
        return cls(likelihood, terms) if likelihood.separable and likelihood.dual_floor is not None else None

    def keep(self, term: Ints, children: Solutions, parents: Solutions) -> None:
        self.rise[children.replicate, term] = children.deviance - parents.deviance
        both = np.stack([self._packed(children), self._packed(parents)], axis=1)
        for replicate, dropped, packed in zip(children.replicate.tolist(), term.tolist(), both, strict=True):
            self._kept[replicate, dropped] = packed.copy()

    def floors(self, term: Ints, parents: Solutions, active: Bools) -> Floats:
        """For drops that have a `rise`, and whose models now have the (m, p) `active` columns.

        See docs/development/numerics.md.
        """
        replicate, floor = parents.replicate, self._likelihood.dual_floor
        assert floor is not None
        both = np.array([self._kept[key] for key in zip(replicate.tolist(), term.tolist(), strict=True)])
        earlier, earlier_parents = (self._unpacked(replicate, both[:, which]) for which in range(2))
        free = np.pad(active, ((0, 0), (0, self._likelihood.matrix.auxiliaries + 1)))
        inside = ~(free & (both[:, 0, 0] == 0)).any(1)
        free = np.take_along_axis(free, earlier.columns, axis=1)
        return np.where(inside, floor(earlier, free, (earlier_parents, parents)), -np.inf)

    def _packed(self, models: Solutions) -> Floats:
        matrix = self._likelihood.matrix
        parts = (models.columns != matrix.pad) * 1.0, models.beta, models.step
        return np.stack([matrix.scatter(models.columns, part) for part in parts], axis=1)

    def _unpacked(self, replicate: Ints, packed: Floats) -> Solutions:
        columns, unused = self._likelihood.matrix.indices(packed[:, 0] > 0), np.zeros(len(replicate))
        beta, step = (np.take_along_axis(packed[:, part], columns, axis=1) for part in (1, 2))
        return Solutions(replicate, columns, beta, step, unused, unused[:, None, None], unused)
