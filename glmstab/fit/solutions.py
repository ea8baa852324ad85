"""A batch of fitted models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.matrix import Matrix


@dataclass(frozen=True, eq=False)
class Solutions:
    """The solver stops one small step short of the optimum, at the point where it took the covariance."""

    replicate: Ints  # (m,)
    columns: Ints  # (m, k) none of them aliased
    beta: Floats  # (m, k) for the centred and scaled columns
    step: Floats  # (m, k) Newton's step from beta
    gain: Floats  # (m,) the fall in deviance that the step promises
    covariance: Floats  # (m, k, k) at beta, for a dispersion of 1
    deviance: Floats  # (m,) at the optimum; NaN if the solver did not get there

    def __len__(self) -> int:
        return len(self.replicate)

    def __getitem__(self, which: Ints | Bools | slice) -> "Solutions":
        return Solutions(*[values[which] for values in vars(self).values()])

    @property
    def optimum(self) -> Floats:
        return self.beta + self.step

    @property
    def light(self) -> "Solutions":
        """Without the covariances, which are dear to copy."""
        return replace(self, covariance=self.covariance[:, :0, :0])

    def rank(self, matrix: Matrix) -> Ints:
        return (self.columns < matrix.p).sum(1)

    def active(self, matrix: Matrix) -> Bools:
        """(m, p) the columns that each model estimates."""
        return matrix.scatter(self.columns, np.array(True))[:, : matrix.p]

    def compact(self, matrix: Matrix) -> "Solutions":
        """The same models with their columns in order and no more padding than the largest needs."""
        count, width = self.columns.shape
        order = np.argsort(self.columns, axis=1)[:, : max(1, (self.columns != matrix.pad).sum(1).max(initial=0))]
        at = order + np.arange(0, count * width, width)[:, None]
        return replace(
            self,
            columns=self.columns.take(at),
            beta=self.beta.take(at),
            step=self.step.take(at),
            covariance=self.covariance.take((at * width)[:, :, None] + order[:, None, :]),
        )


def merge(parts: Sequence[tuple[Ints, Solutions]], matrix: Matrix) -> Solutions:
    """One batch from parts that each come with their places in it. A later part overwrites an earlier one."""
    parts = [part for part in parts if len(part[0])] or parts[:1]
    count = max(int(places.max(initial=-1)) for places, _ in parts) + 1
    if len(parts) == 1 and np.array_equal(parts[0][0], np.arange(count)):
        return parts[0][1]
    width = max(models.columns.shape[1] for _, models in parts)
    merged = Solutions(
        np.zeros(count, np.intp),
        np.full((count, width), matrix.pad),
        np.zeros((count, width)),
        np.zeros((count, width)),
        np.zeros(count),
        np.zeros((count, width, width)),
        np.full(count, np.nan),
    )
    for places, models in parts:
        k = models.columns.shape[1]
        merged.replicate[places], merged.deviance[places] = models.replicate, models.deviance
        merged.gain[places] = models.gain
        if k < width:
            merged.columns[places], merged.beta[places], merged.step[places] = matrix.pad, 0, 0
            merged.covariance[places] = 0
        merged.columns[places, :k], merged.beta[places, :k] = models.columns, models.beta
        merged.step[places, :k], merged.covariance[places, :k, :k] = models.step, models.covariance
    return merged
