"""Cross-validated deviance as a criterion."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import TINY, Bools, Floats, Ints, in_parts
from glmstab.fit import Aliasing, Neighbours, Solutions, finish
from glmstab.fit.likelihood import IMPOSSIBLE
from glmstab.search.criteria import Criterion
from glmstab.search.race import Race


@dataclass(frozen=True, eq=False)
class CrossValidated(Criterion):
    """Each fold is scored by the model fitted to the others, and all models of a replicate meet the same folds."""

    held_out: Floats  # (b, folds, n) counts

    @cached_property
    def _training(self) -> Aliasing:
        """One replicate for each fold of each replicate."""
        likelihood, (_, folds, n) = self.task.likelihood, self.held_out.shape
        training = likelihood.subset(
            np.repeat(self.task.everyone, folds), (likelihood.counts[:, None] - self.held_out).reshape(-1, n)
        )
        return Aliasing(training, np.repeat(self.task.owned, folds, axis=0) if self.task.aliasing.known else None)

    def _of_folds(self, replicate: Ints) -> Ints:
        """The training sets of some replicates, or the places of some models' fits to them."""
        return (replicate[:, None] * self.held_out.shape[1] + np.arange(self.held_out.shape[1])).ravel()

    def loss(self, replicate: Ints, selected: Bools, fitted: Callable[[slice], Solutions] | None = None) -> Floats:
        """(m,) the deviance of the held-out rows, over all folds. `fitted` gives some models' fits to their folds."""
        likelihood, (_, folds, n) = self._training.likelihood, self.held_out.shape
        terms, held_out, loss = self.task.terms, self.held_out.reshape(-1, n), np.zeros(len(replicate))
        widest = int(terms.columns(selected).sum(1).max(initial=1)) + likelihood.matrix.auxiliaries
        for at in in_parts(len(replicate), folds * (2 * widest**2 + 16 * likelihood.matrix.p + n)):
            part, models = self._of_folds(replicate[at]), np.repeat(selected[at], folds, axis=0)
            final = finish(self._training, terms, part, models, fitted and fitted(at))
            each = likelihood.held_out_deviance(
                part, held_out[part], terms.columns(models), final.scoring, final.auxiliary
            )
            each = np.nan_to_num(each, nan=IMPOSSIBLE, posinf=IMPOSSIBLE)
            loss[at] = np.where(final.converged, each, np.nan).reshape(-1, folds).sum(1)
        return loss

    def _value(self, replicate: Ints, selected: Bools, fitted: Callable[[slice], Solutions] | None = None) -> Floats:
        """The loss on the scale of a log likelihood, so that ties do not depend on the response's units."""
        loss = self.loss(replicate, selected, fitted)
        if not self.task.likelihood.fits_variance:
            return loss
        return self.task.likelihood.size[replicate] * np.log(np.maximum(loss, TINY))

    def of_models(self, models: Solutions, selected: Bools) -> Floats:
        return self._value(models.replicate, selected)

    def merits(self, race: Race, contenders: Bools, ceiling: Floats) -> Floats:
        """In each fold, a move starts from its parent's fit to that fold."""
        terms, folds = self.task.terms, self.held_out.shape[1]
        replicate, selected = race.near.parents.replicate, race.near.selected
        parent, term = np.nonzero(contenders)
        moved, merits = selected[parent], np.full(contenders.shape, np.inf)
        moved[np.arange(len(term)), term] ^= True
        in_folds = np.repeat(selected, folds, axis=0)
        parents = self._training.fit(self._of_folds(replicate), terms.columns(in_folds))
        near = Neighbours(self._training, terms, parents, in_folds, np.repeat(contenders, folds, axis=0))

        def fitted(at: slice) -> Solutions:
            return near.fit(self._of_folds(parent[at]), np.repeat(term[at], folds))

        # A neighbour keeps its parent's coding, and these models must have their own.
        merits[parent, term] = self._value(replicate[parent], moved, None if terms.recodes else fitted)
        current = self._value(replicate, selected, lambda at: parents[self._of_folds(np.arange(len(replicate))[at])])
        return merits - current[:, None]
