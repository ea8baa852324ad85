"""Likelihoods with no intercept, in which a baseline hazard or a threshold absorbs a constant."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from glmstab.arrays import TINY, Bools, Floats, Ints, in_parts
from glmstab.fit.likelihood import Likelihood
from glmstab.fit.linalg import ONLY_ROUNDING


@dataclass(frozen=True, eq=False)
class WithinGroups(Likelihood):
    """Rows are compared only with others of their group, so a column that is constant in each group is aliased."""

    given_groups: Ints | None = None  # in place of `find_groups`

    by_replicate = (*Likelihood.by_replicate, "given_groups")

    def find_groups(self) -> Ints:
        """(b, n) codes from 0, and -1 for a row that is compared with none."""
        return np.zeros(self.counts.shape, np.intp)

    @cached_property
    def groups(self) -> Ints:
        return self.find_groups() if self.given_groups is None else self.given_groups

    def identifying_rows(self, replicate: Ints, columns: Ints) -> Floats:
        weights = self.weights[replicate] * (self.groups[replicate] >= 0)
        X = self.matrix.gather(self.sources(replicate), columns)
        return centred_within(X, weights, self.groups[replicate]) * np.sqrt(weights[:, None])

    def gram(self, replicate: Ints, columns: Ints) -> Floats:
        grams = np.empty((*columns.shape, columns.shape[1]))
        for at in in_parts(len(columns), 16 * self.matrix.n * columns.shape[1]):
            rows = self.identifying_rows(replicate[at], columns[at])
            grams[at] = rows @ rows.swapaxes(1, 2)
        return grams


def centred_within(X: Floats, weights: Floats, groups: Ints) -> Floats:
    """(m, k, n) columns less their weighted means in (m, n) groups. What is left of a constant is exactly 0."""
    (m, k, n), size = X.shape, int(groups.max(initial=0)) + 1
    if size == 1:
        means = X @ (weights / (weights.sum(1, keepdims=True) + TINY))[:, :, None]
    else:
        cell = (groups.clip(0) + size * np.arange(m)[:, None]).ravel()
        shares = weights.ravel() / (np.bincount(cell, weights.ravel()) + TINY)[cell]
        members = sparse.csc_array((shares, cell, np.arange(m * n + 1)), shape=(m * size, m * n))
        means = (members @ X.swapaxes(1, 2).reshape(m * n, k))[cell].reshape(m, n, k).swapaxes(1, 2)
    centred = X - means
    centred *= np.abs(centred) > ONLY_ROUNDING * np.abs(means)
    return centred


def linked(first: Ints, last: Ints, used: Bools) -> Ints:
    """(m, n) groups of rows that each span the points `first` to `last`: rows that share a point share a group."""
    used = used & (first <= last)
    count, size = len(used), int(last.max(initial=0)) + 2
    base = size * np.arange(count)[:, None]
    opening, closing = (np.bincount((base + ends)[used], minlength=count * size) for ends in (first, last))
    bridges = (opening - closing).reshape(count, size).cumsum(1)  # the rows that join each point to the next
    starts = (opening.reshape(count, size) > 0) & (np.roll(bridges, 1, axis=1) == 0)
    return np.where(used, starts.cumsum(1).ravel()[base + np.where(used, first, 0)] - 1, -1)
