"""The cluster jackknife's covariance of a fit's coefficients.

It is CR3 of MacKinnon, Nielsen and Webb (2023): (G - 1) / G times the sum of the outer products of the changes in the
coefficients when each of G clusters is left out. Each change is one Newton step, which is exact for least squares.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import Floats, Ints, in_parts
from glmstab.fit.likelihood import Likelihood
from glmstab.fit.linalg import diagonal, standardised

# A cluster with this much leverage in some direction is all that the data say of it, so leaving it out shows nothing.
_SOLE_LEVERAGE = 1 - 1e-7
# Such a direction gets this multiple of its model-based variance, so that no test finds evidence along it.
_UNKNOWN = 1e8
# A variance more than this multiple of the model-based one owes that to such a direction.
SWAMPED = 1e4
_SINGULAR = 1e-15  # an eigenvalue of a correlation matrix


@dataclass(frozen=True, eq=False)
class Jackknife:
    """The copies of a cluster in a resample are separate clusters, as they would be with the rows written out."""

    clusters: Ints  # (n,) codes from 0
    copies: Floats  # (b, n) how often each replicate has each row's cluster

    @classmethod
    def of(cls, clusters: Ints | None, counts: Floats, population: Floats) -> "Jackknife":
        """Without clusters each copy of a row is a cluster, also where a row stands for several units."""
        if clusters is None:
            return cls(np.arange(counts.shape[1]), counts)
        return cls(clusters, counts / population)

    @cached_property
    def _members(self) -> list[Ints]:
        """Each cluster's rows, padded with n, in (clusters, size) tables for sizes that double."""
        sizes, order = (
            np.bincount(self.clusters),
            np.append(np.argsort(self.clusters, kind="stable"), len(self.clusters)),
        )
        starts, classes, tables = sizes.cumsum() - sizes, np.ceil(np.log2(sizes)), []
        for alike in (np.flatnonzero(classes == each) for each in np.unique(classes)):
            steps = np.arange(sizes[alike].max())
            tables.append(order[np.where(steps < sizes[alike, None], starts[alike, None] + steps, -1)])
        return tables

    def count(self, likelihood: Likelihood, replicate: Ints) -> Floats:
        """(m,) G, the number of clusters that have any weight."""
        weighted = np.flatnonzero(likelihood.prior > 0)
        one_row_each = weighted[np.unique(self.clusters[weighted], return_index=True)[1]]
        return self.copies[:, one_row_each].sum(1)[replicate]

    def covariance(
        self, likelihood: Likelihood, replicate: Ints, columns: Ints, beta: Floats, dispersion: Floats
    ) -> Floats:
        """(m, k, k) for the solver's coefficients; NaN with a single cluster."""
        (count, k), covariance = columns.shape, np.empty((*columns.shape, columns.shape[1]))
        for at in in_parts(count, 4 * likelihood.matrix.n * k):
            parts = likelihood.row_parts(replicate[at], columns[at], beta[at])
            covariance[at] = self._changes_squared(replicate[at], *parts, dispersion[at])[:, :k, :k]
        clusters = self.count(likelihood, replicate)
        return covariance * np.where(clusters > 1, (clusters - 1) / clusters, np.nan)[:, None, None]

    def _changes_squared(self, replicate: Ints, scores: Floats, roots: Floats, dispersion: Floats) -> Floats:
        (m, n, r, k), roots = roots.shape, np.nan_to_num(roots).reshape(len(roots), -1, roots.shape[3])
        information = roots.swapaxes(1, 2) @ roots
        scaled, length = standardised(information)
        sizes, axes = np.linalg.eigh(scaled)
        whitening = axes / length[:, :, None] / np.sqrt(np.maximum(sizes, _SINGULAR))[:, None, :]
        whitening *= (diagonal(information) > 0)[:, :, None]
        # One copy of each row, in coordinates in which the information is the identity; then a row of zeros.
        copies = np.pad(self.copies[replicate], ((0, 0), (0, 1)))
        each, (Z, U) = np.maximum(copies[:, :n, None], 1), (np.zeros((m, n + 1, size)) for size in (r * k, k))
        Z[:, :n] = (roots @ whitening).reshape(m, n, -1) / np.sqrt(each)
        U[:, :n] = np.nan_to_num(scores) @ whitening / each
        total = np.zeros((m, k, k))
        for rows in self._members:
            changes, unknown = _leaving_out(Z[:, rows].reshape(m, len(rows), -1, k), U[:, rows].sum(2)[..., None])
            total += (changes * copies[:, rows[:, 0], None]).swapaxes(1, 2) @ changes
            total += _UNKNOWN * dispersion[:, None, None] * unknown
        return whitening @ total @ whitening.swapaxes(1, 2)


def _leaving_out(Z: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """From (m, g, rows, k) clusters, the (m, g, k) changes, and the (m, k, k) projection on what one alone decides."""
    (m, _, rows, k), transposed = Z.shape, Z.swapaxes(2, 3)
    # Leverages sum to k, so few clusters are suspects.
    suspects = np.einsum("mgrk,mgrk->mg", Z, Z) > _SOLE_LEVERAGE
    hat = Z @ transposed if rows < k else transposed @ Z  # Woodbury's identity allows the smaller
    hat[suspects] = 0
    rest = np.eye(min(rows, k)) - hat
    changes = scores + transposed @ np.linalg.solve(rest, Z @ scores) if rows < k else np.linalg.solve(rest, scores)
    leverage, axes = np.linalg.eigh(transposed[suspects] @ Z[suspects])
    sole = leverage > _SOLE_LEVERAGE
    changes[suspects] = axes @ (
        axes.swapaxes(1, 2) @ scores[suspects] / np.where(sole, np.inf, 1 - leverage)[..., None]
    )
    unknown = np.zeros((m, k, k))
    np.add.at(unknown, np.nonzero(suspects)[0], (axes * sole[:, None, :]) @ axes.swapaxes(1, 2))
    return changes[..., 0], unknown
