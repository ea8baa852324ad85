"""The models that differ from fitted ones by some columns exchanged for others, as between two forms of a term."""

from dataclasses import dataclass

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.aliasing import Aliasing
from glmstab.fit.bounds import charge, curvature_floor
from glmstab.fit.datasets import DataSets
from glmstab.fit.linalg import diagonal, inverse, times
from glmstab.fit.newton import Effort, Start, newton
from glmstab.fit.solutions import Solutions, merge
from glmstab.fit.solver import fit, fit_from, nearest_start

_TIE = 1e-7  # in a deviance
_ROUNDS = 4  # of one Newton step and one bound each
_TIGHT = 0.01  # bounds on a deviance that are so close need no further round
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
        if not len(other):
            return current
        start, sound, _ = self._foreseen(other, likelihood.columns(current.replicate[other], wanted[other])[:, None])
        return merge(
            [(np.arange(len(current)), current), (other, self._finished(other, start, sound))], likelihood.matrix
        )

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

    @property
    def _bounded(self) -> bool:
        likelihood = self.aliasing.likelihood
        return likelihood.nested and (likelihood.self_concordant or likelihood.quadratic)

    def _stepped(self, start: Start) -> tuple[Solutions, Floats]:
        """The models with one Newton step each, and floors under their deviances; NaN if they cannot be trusted."""
        likelihood = self.aliasing.likelihood
        models = newton(likelihood, start._replace(covariance=None), Effort(np.inf, patient=False))
        floors = curvature_floor(
            likelihood, models, 0 * models.step, 0 * models.gain, False, np.full(len(models), _DOUBT)
        )
        return models, np.where(likelihood.inflation(models.replicate, models.covariance) < _SOUND, floors, np.nan)

    def _best(self, which: Ints, kept: Ints, added: Ints, ceiling: Floats, sets: DataSets) -> tuple[Ints, Solutions]:
        """The current model bounds each exchange from below. Newton steps then bound those left on both sides."""
        likelihood, (count, choices, _) = self.aliasing.likelihood, added.shape
        columns = np.sort(np.concatenate([np.repeat(kept[:, None], choices, axis=1), added], axis=2), axis=2)
        start, sound, floor = self._foreseen(which, columns[:, :, : (columns != likelihood.matrix.pad).sum(2).max()])
        roof = np.full(len(floor), np.inf)

        def mean(values: Floats) -> Floats:
            return sets.mean(values.reshape(count, choices))

        def rivals() -> Bools:
            return (mean(floor) <= np.minimum(ceiling, mean(roof).min(1))[:, None] + _TIE).ravel()

        if self._bounded:
            assert start.covariance is not None and start.travelled is not None
            foreseen, going = mean(np.where(sound, start.travelled, np.inf)), sound.copy()
            likeliest = (foreseen.argmin(1)[:, None] == np.arange(choices)).ravel()
            for some in (likeliest, *[sound] * _ROUNDS):
                if len(at := np.flatnonzero(some & going & rivals())):
                    models, floors = self._stepped(start.of(at))
                    reached = models.deviance + models.gain
                    good = (reached < roof[at]) & ~np.isnan(floors)
                    going[at], at = good & (reached - floors > _TIGHT), at[good]
                    floor[at], roof[at] = np.maximum(floors[good], floor[at]), reached[good]
                    start.beta[at], start.covariance[at] = models.optimum[good], models.covariance[good]
                    start.travelled[at] = 0
        at, deviance = np.flatnonzero(left := rivals()), np.full(len(floor), np.inf)
        models = self._finished(which[at // choices], start.of(at), sound[at])
        # A form whose fit fails is passed over: its columns are wild, so it can only be a poor one.
        deviance[at] = np.nan_to_num(models.deviance, nan=np.inf)
        least = mean(deviance).min(1)
        choice, under = (mean(deviance) <= least[:, None] + _TIE).argmax(1), (least <= ceiling) & (least < np.inf)
        return np.where(under, choice, -1), models[left.cumsum()[(np.arange(count) * choices + choice)[under]] - 1]

    def _foreseen(self, which: Ints, columns: Ints) -> tuple[Start, Bools, Floats]:
        """For (m, c, k) columns, the optima of each current model's quadratic approximation.

        With them come which are well conditioned, and a floor under each deviance.
        """
        likelihood, current, each = self.aliasing.likelihood, self.current.light[which], np.arange(len(which))[:, None]
        matrix, flat = likelihood.matrix, columns.reshape(len(which), -1)
        union = matrix.indices(matrix.scatter(np.hstack([flat, current.columns]), np.array(True))[:, : matrix.pad])
        union = np.pad(union, ((0, 0), (0, 1)), constant_values=matrix.pad)
        beta = matrix.scatter(current.columns, current.optimum)[each, union]
        deviance, score, hessian = likelihood.evaluate(current.replicate, union, beta, True)
        slots = matrix.scatter(union, np.arange(union.shape[1]))[each, flat].reshape(-1, columns.shape[2])
        model, choices = np.arange(len(which)).repeat(columns.shape[1]), columns.shape[1]
        own = hessian[model[:, None, None], slots[:, :, None], slots[:, None]]
        covariance, columns, replicate = inverse(own), columns.reshape(slots.shape), current.replicate[model]
        inflation = diagonal(covariance) * diagonal(own)
        sound = (((inflation > 0.5) & (inflation < _SOUND)) | (columns == matrix.pad)).all(1) & likelihood.convex
        optimum = times(covariance, (score + times(hessian, beta))[model[:, None], slots])
        change = -beta[model]
        change[np.arange(len(model))[:, None], slots] += optimum
        by_model = change.reshape(len(which), choices, -1)
        squared, gained = np.vecdot(by_model, by_model @ hessian).ravel(), np.vecdot(by_model, score[:, None]).ravel()
        floor = np.full(len(model), -np.inf)
        if choices > 1 and self._bounded:
            far = likelihood.exact_move(replicate, union[model], beta[model], change)
            floors = deviance[model] + 2 * (squared - gained) - charge(squared, far) * (1 + _DOUBT)
            floor = np.where(sound & ~np.isnan(floors), floors, -np.inf)
        return Start(replicate, columns, optimum, covariance, travelled=squared - 2 * gained), sound, floor

    def _finished(self, parent: Ints, start: Start, sound: Bools) -> Solutions:
        """Where the start is not `sound`, some columns may be aliased."""
        likelihood, near, far = self.aliasing.likelihood, np.flatnonzero(sound), np.flatnonzero(~sound)
        parts = [(near, fit_from(likelihood, start.of(near)))]
        if len(far):
            parents, matrix = self.current.light[parent[far]], likelihood.matrix
            wanted = matrix.scatter(start.columns[far], np.array(True))[:, : matrix.p]
            active = self.aliasing.independent(parents.replicate, wanted)
            if likelihood.quadratic or not likelihood.convex:
                parts.append((far, fit(likelihood, parents.replicate, active)))
            else:
                parts.append((far, fit_from(likelihood, nearest_start(likelihood, parents, active))))
        return merge(parts, likelihood.matrix)
