"""What a fitted model's quadratic approximation says of it without some columns, or with some more."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.likelihood import Likelihood
from glmstab.fit.linalg import diagonal, inverse, times
from glmstab.fit.matrix import Matrix
from glmstab.fit.solutions import Solutions
from glmstab.terms import Terms

_SOUND = (0.5, 1e6)  # an entering column's variance inflation factor, which without rounding is at least 1


@dataclass(frozen=True, eq=False)
class Update:
    """Moves of q columns. Coefficients change by `loadings @ inner @ discrepancy`, and the deviance by `change`."""

    matrix: Matrix
    parents: Solutions
    parent: Ints  # (c,)
    columns: Ints  # (c, q)
    inner: Floats  # (c, q, q)
    discrepancy: Floats  # (c, q)

    drops: ClassVar[bool]

    @property
    def change(self) -> Floats:
        statistic = np.einsum("ci,cij,cj->c", self.discrepancy, self.inner, self.discrepancy)
        return statistic if self.drops else -statistic

    @property
    def loadings(self) -> Floats:
        """(c, k, q)"""
        raise NotImplementedError

    @property
    def direction(self) -> Floats:
        """(c, k) the change in beta."""
        return np.einsum("ckq,cq->ck", self.loadings, np.einsum("cij,cj->ci", self.inner, self.discrepancy))

    def _base(self, parents: Solutions) -> tuple[Solutions, Bools]:
        """The parents with room for every column concerned, and the columns that stay."""
        raise NotImplementedError

    def linearised(self) -> tuple[Solutions, Bools, Floats]:
        """The parents without covariances, the columns that the moves' models estimate, and the change in beta."""
        return *self._base(self.parents.light), self.direction

    def models(self) -> Solutions:
        (base, free), loadings = self._base(self.parents), self.loadings
        scaled = loadings @ self.inner if self.inner.shape[1] > 1 else loadings * self.inner
        beta = (base.optimum + times(scaled, self.discrepancy)) * free
        scaled *= free[:, :, None] * (-1 if self.drops else 1)
        covariance = base.covariance
        covariance += np.einsum("ciq,cjq->cij", scaled, loadings)
        move, slot = np.nonzero(~free)
        covariance[move, slot, :] = covariance[move, :, slot] = 0
        columns = np.where(free, base.columns, self.matrix.pad)
        return Solutions(
            base.replicate, columns, beta, np.zeros_like(beta), 0 * base.gain, covariance, base.deviance + self.change
        )


@dataclass(frozen=True, eq=False)
class _Drop(Update):
    """Conditioning on coefficients being zero; `change` is the Wald statistic."""

    slots: Ints  # (c, q) the columns' places in the parent

    drops = True

    @property
    def loadings(self) -> Floats:
        return self.parents.covariance[self.parent[:, None], self.slots].swapaxes(1, 2)

    def _base(self, parents: Solutions) -> tuple[Solutions, Bools]:
        base = parents[self.parent]
        return base, (base.columns[:, :, None] != self.columns[:, None, :]).all(2)


@dataclass(frozen=True, eq=False)
class _Addition(Update):
    """Bordering the Hessian; `change` is minus the score statistic."""

    regression: Floats  # (c, q, k) of the new columns on the parent's

    drops = False

    @property
    def loadings(self) -> Floats:
        count, q = self.columns.shape
        return np.concatenate([-self.regression.swapaxes(1, 2), np.broadcast_to(np.eye(q), (count, q, q))], axis=1)

    def _base(self, parents: Solutions) -> tuple[Solutions, Bools]:
        base, q = parents[self.parent], self.columns.shape[1]
        count, k = base.covariance.shape[:2]
        room, covariance = np.zeros((count, q)), np.zeros((count, k + q, k + q))
        covariance[:, :k, :k] = base.covariance
        base = replace(
            base,
            columns=np.concatenate([base.columns, self.columns], axis=1),
            beta=np.concatenate([base.beta, room], axis=1),
            step=np.concatenate([base.step, room], axis=1),
            covariance=covariance,
        )
        return base, base.columns != self.matrix.pad


class Leaving:
    def __init__(self, matrix: Matrix, parents: Solutions) -> None:
        self._matrix, self._parents, self._optimum = matrix, parents, parents.optimum
        self._slots = matrix.scatter(parents.columns, np.arange(parents.columns.shape[1]))

    def update(self, parent: Ints, columns: Ints) -> Update:
        real, slots = columns != self._matrix.pad, self._slots[parent[:, None], columns]
        block = self._parents.covariance[parent[:, None, None], slots[:, :, None], slots[:, None, :]]
        inner = inverse(block * (real[:, :, None] & real[:, None, :]))
        discrepancy = -self._optimum[parent[:, None], slots] * real
        return _Drop(self._matrix, self._parents, parent, columns, inner, discrepancy, slots)


class Entering:
    """The parents' scores and Hessians, extended to the `outside` columns. Only those of one `owner` enter together."""

    def __init__(self, likelihood: Likelihood, parents: Solutions, outside: Ints, owner: Ints) -> None:
        self._matrix, self._parents = likelihood.matrix, parents
        self._place = np.full(likelihood.matrix.pad + 1, len(outside))  # the last place stays zero, for padding
        self._place[outside] = np.arange(len(outside))
        self._score, self._cross, self._band = (
            np.concatenate([part, np.zeros_like(part[:, :1])], axis=1)
            for part in likelihood.borders(parents, outside, owner[outside])
        )
        self._regression = self._cross @ parents.covariance
        self._score -= times(self._cross, parents.step)

    def update(self, parent: Ints, columns: Ints) -> Update:
        real, place = columns != self._matrix.pad, self._place[columns]
        both = real[:, :, None] & real[:, None, :]
        rows, cols = place[:, :, None], place[:, None, :]
        own = self._band[parent[:, None, None], np.minimum(rows, cols), np.abs(rows - cols) * both] * both
        regression = self._regression[parent[:, None], place]
        left = own - regression @ self._cross[parent[:, None], place].swapaxes(1, 2)
        inner = inverse(left)
        # Where the parent all but explains a new column, rounding is most of what is left.
        inflation = diagonal(inner) * diagonal(own)
        sound = (((inflation > _SOUND[0]) & (inflation < _SOUND[1])) | ~real).all(1)
        discrepancy = np.where(sound[:, None], self._score[parent[:, None], place], np.nan)
        return _Addition(self._matrix, self._parents, parent, columns, inner, discrepancy, regression)


def for_wald_tests(likelihood: Likelihood, models: Solutions, covariance: Floats | None = None) -> Solutions:
    """The models at their optimum, in the parameters that are reported. `covariance` replaces the model's own."""
    columns, beta = models.columns, models.optimum
    if covariance is None:
        covariance = inverse(likelihood.information(models.replicate, columns, beta))
    return replace(
        models,
        beta=likelihood.reported(columns, beta),
        step=np.zeros_like(beta),
        covariance=likelihood.reported_covariance(columns, beta, covariance),
    )


def term_updates(
    matrix: Matrix, terms: Terms, models: Solutions, which: Ints, term: Ints
) -> Iterator[tuple[Ints, Update]]:
    """Updates that take terms out of the models `which`, in groups of one width, each with its places."""
    leaving, active = Leaving(matrix, models), models.active(matrix)
    for at, columns in terms.by_width(term):
        yield at, leaving.update(which[at], np.where(active[which[at, None], columns], columns, matrix.pad))


def wald_statistics(matrix: Matrix, terms: Terms, models: Solutions, which: Ints, term: Ints) -> tuple[Floats, Ints]:
    """Each term's statistic in its model, for a dispersion of 1, and its degrees of freedom."""
    statistic, df = np.zeros(len(term)), np.zeros(len(term), np.intp)
    for at, update in term_updates(matrix, terms, models, which, term):
        statistic[at], df[at] = update.change, (update.columns != matrix.pad).sum(1)
    return statistic, df
