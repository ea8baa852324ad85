"""Cross-validated deviance as a criterion."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.families.links import EDGE
from glmstab.fit import Aliasing, Solutions, finish
from glmstab.search.criteria import Criterion
from glmstab.search.race import Race

_FLOATS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class CrossValidated(Criterion):
    """Each fold is scored by the model fitted to the others, and all models of a replicate meet the same folds."""

    held_out: Floats  # (b, folds, n) counts

    @cached_property
    def _training(self) -> Aliasing:
        """One replicate for each fold of each replicate."""
        problem, (_, folds, n) = self.task.problem, self.held_out.shape
        training = problem.subset(
            np.repeat(self.task.everyone, folds), (problem.counts[:, None] - self.held_out).reshape(-1, n)
        )
        return Aliasing(training, np.repeat(self.task.owned, folds, axis=0) if self.task.aliasing.known else None)

    def loss(self, replicate: Ints, selected: Bools) -> Floats:
        """(m,) the deviance of the held-out rows, over all folds."""
        problem, (_, folds, n) = self._training.problem, self.held_out.shape
        family, matrix, loss = problem.family, problem.matrix, np.zeros(len(replicate))
        widest = int(self.task.terms.columns(selected).sum(1).max(initial=1))
        at_once = max(1, _FLOATS_AT_ONCE // (folds * (widest**2 + 8 * matrix.p)))
        for first in range(0, len(replicate), at_once):
            at = slice(first, first + at_once)
            part = (replicate[at, None] * folds + np.arange(folds)).ravel()
            models = np.repeat(selected[at], folds, axis=0)
            final = finish(self._training, self.task.terms, part, models)
            columns = matrix.indices(self.task.terms.columns(models))
            beta = matrix.from_raw_units(columns, final.scoring)
            each = np.where(final.converged, 0.0, np.nan)
            for tile in problem.tiles(part, columns):
                weights = tile.of(self.held_out.reshape(-1, n)) * tile.of(problem.prior)
                y, mu = tile.of(problem.y), family.link.mean(problem.linear(tile, beta))
                if family.distribution == "binomial":
                    mu = mu.clip(EDGE, 1 - EDGE)
                deviance = problem.comparable_deviance(y, mu, final.theta[tile.models, None])
                # A model that predicts an impossible mean cannot win.
                deviance = np.where(weights > 0, np.nan_to_num(deviance, nan=1e100, posinf=1e100), 0)
                each[tile.models] += np.vecdot(weights, deviance)
            loss[at] = each.reshape(-1, folds).sum(1)
        return loss

    def _value(self, replicate: Ints, selected: Bools) -> Floats:
        """The loss on the scale of a log likelihood, so that ties do not depend on the response's units."""
        loss = self.loss(replicate, selected)
        if self.task.problem.family.discrete:
            return loss
        return self.task.problem.size[replicate] * np.log(np.maximum(loss, 1e-300))

    def of_models(self, models: Solutions, selected: Bools) -> Floats:
        return self._value(models.replicate, selected)

    def merits(self, race: Race, contenders: Bools, ceiling: Floats) -> Floats:
        near = race.near
        parent, term = np.nonzero(contenders)
        moved = near.selected[parent]
        moved[np.arange(len(term)), term] ^= True
        merits = np.full(contenders.shape, np.inf)
        merits[parent, term] = self._value(near.parents.replicate[parent], moved)
        return merits - self.of_models(near.parents, near.selected)[:, None]
