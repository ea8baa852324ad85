"""Firth's logistic regression: the likelihood is penalised by Jeffreys' prior, so that no coefficient diverges."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.fit.likelihood import Derivatives, Sums
from glmstab.fit.linalg import diagonal, inverse
from glmstab.fit.matrix import Tile
from glmstab.models.glm.likelihood import GLM


@dataclass(frozen=True, eq=False)
class Firth(GLM):
    """Criteria see the ordinary deviance at Firth's estimates: the penalty depends on the columns' units."""

    held: Ints | None = None  # (b, 1) a column that counts in the penalty, although it is not estimated

    by_replicate = (*GLM.by_replicate, "held")
    nested = False
    exact_hessian = False
    jitter = 1e-7  # of the log determinant
    finest_precision = 1e-16  # the deviance is not at its own minimum, so it moves with the first power of an error

    @property
    def ill_conditioned(self) -> bool:
        """A `held` column could not follow the others onto an orthonormal basis."""
        return self.held is None and super().ill_conditioned

    @property
    def separable(self) -> bool:
        return False

    @cached_property
    def unpenalised(self) -> GLM:
        return GLM(**{field.name: getattr(self, field.name) for field in fields(GLM)})

    def holding(self, column: Ints) -> Self:
        return replace(self, held=column[:, None])

    def evaluate(self, replicate: Ints, columns: Ints, beta: Floats, curved: bool) -> Sums:
        if self.held is None:
            return self._penalised(replicate, columns, beta)
        wider = np.hstack([columns, self.held[replicate]]), np.pad(beta, ((0, 0), (0, 1)))
        objective, score, hessian = self._penalised(replicate, *wider)
        return objective, score[:, :-1], hessian[:, :-1, :-1]

    def _penalised(self, replicate: Ints, columns: Ints, beta: Floats) -> Sums:
        deviance, _, information = super().evaluate(replicate, columns, beta, True)
        covariance = inverse(information)
        diagonal(information)[columns == self.matrix.pad] = 1

        def on_tile(tile: Tile) -> Derivatives:
            # Each row gains half its leverage in successes, and half in failures.
            weights = tile.of(self.weights)
            mu, variance = self.family.loss.mean_and_variance(self.linear(tile, beta))
            leverage = weights * variance * tile.quadratic_forms(covariance[tile.models])
            residual = weights * (tile.of(self.y) - mu) + leverage * (0.5 - mu)
            return Derivatives(np.zeros(1), residual, (weights + leverage) * variance)

        _, score, hessian = self.add_up(replicate, columns, True, on_tile)
        return deviance - np.linalg.slogdet(information)[1], score, hessian

    def deviance(self, replicate: Ints, columns: Ints, beta: Floats, objective: Floats) -> Floats:
        return np.where(np.isnan(objective), np.nan, super().evaluate(replicate, columns, beta, False)[0])
