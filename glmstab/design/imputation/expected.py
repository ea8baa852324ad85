"""A missing predictor's expected value given the row's other predictors, under a normal model of them all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, in_parts
from glmstab.design.expr.source import Source
from glmstab.design.imputation.columns import Column, Fill, bounds_of

_ITERATIONS = 10  # of EM, each of which multiplies the error by about the share of a column that is missing
_PRIOR_ROWS_PER_COLUMN = 0.1  # in which the columns are independent, so that the covariance has an inverse
_CONSTANT = 1e-12  # a variance of standardised regressors


class _Patterns(NamedTuple):
    """Rows that lack k regressors each."""

    rows: Ints  # (r,)
    pattern: Ints  # (r,)
    lacking: Ints  # (patterns, k)


class _Table(NamedTuple):
    cells: Floats  # (columns, n)
    Z: Floats  # (n, q) with 0 in the gaps
    gaps: Bools  # (n, q)

    @classmethod
    def of(cls, columns: Sequence[Column], source: Source) -> "_Table":
        cells = np.array([column.read(source) for column in columns])
        Z = np.concatenate([column.regressors(own) for column, own in zip(columns, cells, strict=True)]).T
        return cls(cells, Z, np.isnan(cells).repeat([column.width for column in columns], axis=0).T)

    def patterns(self, resamples: int) -> Iterator[_Patterns]:
        sizes = self.gaps.sum(1)
        for k in np.unique(sizes[sizes > 0]):
            alike = np.flatnonzero(sizes == k)
            for rows in (alike[part] for part in in_parts(len(alike), resamples * (k**2 + self.Z.shape[1]))):
                lacking, pattern = np.unique(self.gaps[rows].nonzero()[1].reshape(-1, k), axis=0, return_inverse=True)
                yield _Patterns(rows, pattern.ravel(), lacking)


@dataclass(frozen=True, eq=False)
class Expected:
    """What each of b resamples has learned. The outcome has no part in it."""

    columns: tuple[Column, ...]
    mean: Floats  # (b, q)
    precision: Floats  # (b, q, q)
    ends: Floats  # (b, columns, 2) the least and the greatest value that was drawn

    @classmethod
    def learn(cls, columns: tuple[Column, ...], source: Source, counts: Floats) -> "Expected":
        """By the EM algorithm (Dempster, Laird and Rubin, 1977), from independent columns."""
        table, size = _Table.of(columns, source), counts.sum(1)[:, None, None]
        Z, q, complete = table.Z, table.Z.shape[1], ~table.gaps.any(1)
        seen = np.maximum(counts @ ~table.gaps, 1)
        mean = counts @ Z / seen
        variances = counts @ Z**2 / seen - mean**2
        prior = np.where(variances > _CONSTANT, variances, 1)[:, :, None] * np.eye(q)
        drawn = np.where(counts[:, None] > 0, table.cells, np.nan)
        ends = np.stack([np.fmin.reduce(drawn, axis=2), np.fmax.reduce(drawn, axis=2)], axis=2)
        model, groups = cls(columns, mean, np.linalg.inv(prior), np.nan_to_num(ends)), list(table.patterns(len(counts)))
        known = counts[:, complete] @ Z[complete], (Z[complete].T * counts[:, None, complete]) @ Z[complete]
        weight = 1 + _PRIOR_ROWS_PER_COLUMN * q
        for _ in range(_ITERATIONS if groups else 1):
            sums, products = (each.copy() for each in known)
            for group in groups:
                (filled, left), own = model._conditional(table, group), counts[:, group.rows]
                sums += (own[:, None] @ filled)[:, 0]
                products += (filled * own[:, :, None]).swapaxes(1, 2) @ filled + _spread_out(left, own, group, q)
            mean = sums / size[:, 0]
            covariance = (products - size * mean[:, :, None] * mean[:, None] + weight * prior) / (size + weight)
            model = cls(columns, mean, np.linalg.inv(covariance), model.ends)
        return model

    def fills(self, source: Source) -> dict[str, Fill]:
        """For each column that has a gap in some rows."""
        table, bounds = _Table.of(self.columns, source), bounds_of(self.columns)
        rows, found = np.flatnonzero(table.gaps.any(1)), {}
        expected = np.zeros((len(self.mean), len(rows), bounds[-1]))
        for group in table.patterns(len(self.mean)):
            expected[:, rows.searchsorted(group.rows)] = self._conditional(table, group)[0]
        for place, column in enumerate(self.columns):
            if (gaps := np.isnan(table.cells[place])).any():
                cells = np.tile(np.nan_to_num(table.cells[place]), (len(self.mean), 1))
                own = (
                    expected[:, gaps[rows], bounds[place] : bounds[place + 1]] if column.width else np.zeros((1, 1, 0))
                )
                cells[:, gaps] = column.nearest(own.swapaxes(1, 2), self.ends[:, place])
                found[column.name] = column.fill(cells)
        return found

    def _conditional(self, table: _Table, group: _Patterns) -> tuple[Floats, Floats]:
        """The (b, r, q) rows with expected values in their gaps, and the gaps' (b, patterns, k, k) covariances."""
        lacking, each = group.lacking[group.pattern], np.arange(len(group.rows))[:, None]
        left = np.linalg.inv(self.precision[:, group.lacking[:, :, None], group.lacking[:, None]])
        centred = (table.Z[group.rows] - self.mean[:, None]) * ~table.gaps[group.rows]
        pulls = (centred @ self.precision)[:, each, lacking]
        centred[:, each, lacking] = -np.vecdot(left[:, group.pattern], pulls[:, :, None])
        return centred + self.mean[:, None], left


def _spread_out(left: Floats, counts: Floats, group: _Patterns, q: int) -> Floats:
    """(b, q, q) the sum over rows of their gaps' covariances."""
    order = np.argsort(group.pattern, kind="stable")
    totals = np.add.reduceat(counts[:, order], group.pattern[order].searchsorted(np.arange(len(group.lacking))), axis=1)
    places = (group.lacking[:, :, None] * q + group.lacking[:, None]).ravel() + q * q * np.arange(len(left))[:, None]
    sums = np.bincount(places.ravel(), (left * totals[:, :, None, None]).ravel(), len(left) * q * q)
    return sums.reshape(-1, q, q).astype(float)
