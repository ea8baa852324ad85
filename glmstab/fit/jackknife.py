"""The cluster jackknife's covariance of a fit's coefficients.

It is CR3 of MacKinnon, Nielsen and Webb (2023): (G - 1) / G times the sum of the outer products of the changes in the
coefficients when each of G clusters is left out. Each change is one Newton step, which is exact for least squares.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.fit.linalg import standardised
from glmstab.fit.problem import Problem

# A cluster with this much leverage in some direction is all that the data say of it, so leaving it out shows nothing.
_SOLE_LEVERAGE = 1 - 1e-7
# Such a direction gets this multiple of its model-based variance, so that no test finds evidence along it.
_UNKNOWN = 1e8
# A variance more than this multiple of the model-based one owes that to such a direction.
SWAMPED = 1e4
_FLOATS_AT_ONCE = 2_000_000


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

    def count(self, problem: Problem, replicate: Ints) -> Floats:
        """(m,) G, the number of clusters that have any weight."""
        weighted = np.flatnonzero(problem.prior > 0)
        one_row_each = weighted[np.unique(self.clusters[weighted], return_index=True)[1]]
        return self.copies[:, one_row_each].sum(1)[replicate]

    def covariance(self, problem: Problem, replicate: Ints, columns: Ints, beta: Floats, dispersion: Floats) -> Floats:
        """(m, k, k) for the solver's coefficients; NaN with a single cluster."""
        covariance = np.empty((*columns.shape, columns.shape[1]))
        at_once = max(1, _FLOATS_AT_ONCE // (problem.matrix.n * columns.shape[1]))
        for at in (slice(first, first + at_once) for first in range(0, len(columns), at_once)):
            covariance[at] = self._changes_squared(problem, replicate[at], columns[at], beta[at], dispersion[at])
        count = self.count(problem, replicate)
        return covariance * np.where(count > 1, (count - 1) / count, np.nan)[:, None, None]

    def _changes_squared(
        self, problem: Problem, replicate: Ints, columns: Ints, beta: Floats, dispersion: Floats
    ) -> Floats:
        (m, k), n = columns.shape, problem.matrix.n
        X, (residual, curvature) = np.zeros((m, n + 1, k)), np.zeros((2, m, n + 1))
        for tile in problem.tiles(replicate, columns, curved=True):
            part, at = problem.derivatives(tile, beta, expected=True), (tile.models, slice(*tile.rows.indices(n)))
            X[at], residual[at], curvature[at] = tile.gathered.swapaxes(1, 2), part.residual, part.curvature
        X *= np.sqrt(curvature)[:, :, None]
        information, length = standardised(np.nan_to_num(X.swapaxes(1, 2) @ X))
        sizes, axes = np.linalg.eigh(information)
        whitening = axes / length[:, :, None] / np.sqrt(np.maximum(sizes, 1e-15))[:, None, :]
        whitening *= (columns < problem.matrix.p)[:, :, None]
        # One copy's rows, in coordinates in which the information is the identity, and their Pearson residuals.
        copies = np.pad(self.copies[replicate], ((0, 0), (0, 1)))
        Z = np.nan_to_num(X @ whitening) / np.sqrt(np.maximum(copies, 1))[:, :, None]
        pearson = np.nan_to_num(residual / np.sqrt(np.maximum(curvature * copies, 1e-300)))
        total = np.zeros((m, k, k))
        for rows in self._members:
            changes, unknown = _leaving_out(Z[:, rows], pearson[:, rows])
            total += (changes * copies[:, rows[:, 0], None]).swapaxes(1, 2) @ changes
            total += _UNKNOWN * dispersion[:, None, None] * unknown
        return whitening @ total @ whitening.swapaxes(1, 2)


def _leaving_out(Z: Floats, pearson: Floats) -> tuple[Floats, Floats]:
    """From (m, g, rows, k) clusters, the (m, g, k) changes, and the (m, k, k) projection on what one alone decides."""
    (m, _, rows, k), transposed = Z.shape, Z.swapaxes(2, 3)
    # Leverages sum to k, so few clusters are suspects.
    suspects = np.einsum("mgrk,mgrk->mg", Z, Z) > _SOLE_LEVERAGE
    hat = Z @ transposed if rows < k else transposed @ Z  # Woodbury's identity allows the smaller
    hat[suspects] = 0
    rest, scores = np.eye(min(rows, k)) - hat, transposed @ pearson[..., None]
    changes = transposed @ np.linalg.solve(rest, pearson[..., None]) if rows < k else np.linalg.solve(rest, scores)
    leverage, axes = np.linalg.eigh(transposed[suspects] @ Z[suspects])
    sole = leverage > _SOLE_LEVERAGE
    changes[suspects] = axes @ (
        axes.swapaxes(1, 2) @ scores[suspects] / np.where(sole, np.inf, 1 - leverage)[..., None]
    )
    unknown = np.zeros((m, k, k))
    np.add.at(unknown, np.nonzero(suspects)[0], (axes * sole[:, None, :]) @ axes.swapaxes(1, 2))
    return changes[..., 0], unknown
