"""The models that differ from fitted ones by some columns exchanged for others, as between two forms of a term."""

from dataclasses import dataclass

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.aliasing import Aliasing
from glmstab.fit.bounds import curvature_floor
from glmstab.fit.datasets import DataSets
from glmstab.fit.linalg import diagonal, inverse, times
from glmstab.fit.newton import Effort, Start, newton
from glmstab.fit.solutions import Solutions, merge
from glmstab.fit.solver import fit, fit_from, nearest_start

_TIE = 1e-7  # in a deviance
_SOUND = 1e7  # a variance inflation factor, below which no column is aliased and a covariance can be trusted
_DOUBT = 1e-4  # the relative error allowed for in such a covariance


@dataclass(frozen=True, eq=False)
class Exchanges:
    aliasing: Aliasing
    current: Solutions

    def fit(self, wanted: Bools) -> Solutions:
        """One other model for each, with (m, p) columns."""
        likelihood, current = self.aliasing.likelihood, self.current
        other = np.flatnonzero((wanted != current.active(likelihood.matrix)).any(1))
        parts = [(np.arange(len(current)), current)]
        return merge(parts + ([(other, self._studied(other, wanted[other]))] if len(other) else []), likelihood.matrix)

    def best(self, which: Ints, kept: Ints, added: Ints, ceiling: Floats, sets: DataSets) -> tuple[Ints, Solutions]:
        """For some models, the best of c exchanges, each with the (m, k) `kept` columns and its (m, c, q) `added` ones.

        It gives each one's place, or -1 if its mean deviance is above the ceiling, and the fits of the others.
        """
        matrix, floats = self.aliasing.likelihood.matrix, 6 * added.shape[1] * (kept.shape[1] + added.shape[2]) ** 2
        found = [
            self._best(which[at], kept[at], added[at], ceiling[at], sets) for at in sets.in_parts(len(which), floats)
        ]
        ends = np.cumsum([len(models) for _, models in found])
        places = np.split(np.arange(ends[-1]), ends[:-1])
        return np.concatenate([choice for choice, _ in found]), merge(
            list(zip(places, (m for _, m in found), strict=True)), matrix
        )

    def _best(self, which: Ints, kept: Ints, added: Ints, ceiling: Floats, sets: DataSets) -> tuple[Ints, Solutions]:
        """One Newton step from a good start bounds each deviance on both sides, so few need more."""
        likelihood, (count, choices, _) = self.aliasing.likelihood, added.shape
        matrix, parent = likelihood.matrix, which.repeat(choices)
        columns = np.sort(np.concatenate([np.repeat(kept[:, None], choices, axis=1), added], axis=2), axis=2)
        start, sound = self._foreseen(which, columns)
        floor, roof = np.full((2, len(parent)), [[-np.inf], [np.inf]])
        if likelihood.self_concordant or likelihood.quadratic:
            first = newton(likelihood, start.of(at := np.flatnonzero(sound)), Effort(np.inf, patient=False))
            trusted = likelihood.inflation(first.replicate, first.covariance) < _SOUND
            floors = curvature_floor(likelihood, first, 0 * first.step, 0 * first.gain, False, np.full(len(at), _DOUBT))
            floor[at] = np.where(trusted & ~np.isnan(first.deviance), floors, -np.inf)
            roof[at] = np.nan_to_num(first.deviance + first.gain, nan=np.inf)
            start.beta[at] = np.where(np.isfinite(floor[at, None]), first.optimum, start.beta[at])
        bar = np.minimum(ceiling, sets.mean(roof.reshape(count, choices)).min(1)) + _TIE
        rivals = (sets.mean(floor.reshape(count, choices)) <= bar[:, None]).ravel()
        near, far = np.flatnonzero(rivals & sound), np.flatnonzero(rivals & ~sound)
        place, deviance = np.cumsum(rivals) - 1, np.full(len(parent), np.inf)
        parts = [(place[near], fit_from(likelihood, start.of(near)))]
        if len(far):
            wanted = matrix.scatter(start.columns[far], np.array(True))[:, : matrix.p]
            parts.append((place[far], self._studied(parent[far], wanted)))
        models = merge(parts, matrix)
        # A form whose fit fails is passed over, as one of such wild columns can only be a poor one.
        deviance[rivals] = np.nan_to_num(models.deviance, nan=np.inf)
        means = sets.mean(deviance.reshape(count, choices))
        choice, under = (means <= means.min(1, keepdims=True) + _TIE).argmax(1), means.min(1) <= ceiling
        under &= means.min(1) < np.inf
        return np.where(under, choice, -1), models[place[(np.arange(count) * choices + choice)[under]]]

    def _foreseen(self, which: Ints, columns: Ints) -> tuple[Start, Bools]:
        """For (m, c, k) columns, the optima of each current model's quadratic approximation; and which are sound."""
        likelihood, current, each = self.aliasing.likelihood, self.current.light[which], np.arange(len(which))[:, None]
        matrix, flat = likelihood.matrix, columns.reshape(len(which), -1)
        union = matrix.indices(matrix.scatter(np.hstack([flat, current.columns]), np.array(True))[:, : matrix.pad])
        union = np.pad(union, ((0, 0), (0, 1)), constant_values=matrix.pad)
        beta = matrix.scatter(current.columns, current.optimum)[each, union]
        _, score, hessian = likelihood.evaluate(current.replicate, union, beta, True)
        slots = matrix.scatter(union, np.arange(union.shape[1]))[each, flat].reshape(-1, columns.shape[2])
        model = each.repeat(columns.shape[1], axis=0)
        own = hessian[model[:, :, None], slots[:, :, None], slots[:, None]]
        covariance, columns = inverse(own), columns.reshape(slots.shape)
        inflation = diagonal(covariance) * diagonal(own)
        sound = (((inflation > 0.5) & (inflation < _SOUND)) | (columns == matrix.pad)).all(1) & likelihood.convex
        optimum = times(covariance, (score + times(hessian, beta))[model, slots])
        return Start(current.replicate[model[:, 0]], columns, optimum), sound

    def _studied(self, parent: Ints, wanted: Bools) -> Solutions:
        likelihood, parents = self.aliasing.likelihood, self.current.light[parent]
        active = self.aliasing.independent(parents.replicate, wanted)
        if likelihood.quadratic or not likelihood.convex:
            return fit(likelihood, parents.replicate, active)
        return fit_from(likelihood, nearest_start(likelihood, parents, active))
