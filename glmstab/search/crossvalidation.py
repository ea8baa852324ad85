"""Cross-validated deviance as a criterion."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glmstab.arrays import TINY, Bools, Floats, Ints, in_parts
from glmstab.fit import Aliasing, Likelihood, Neighbours, Solutions, finish, merge
from glmstab.fit.final import FULL_PRECISION
from glmstab.fit.likelihood import IMPOSSIBLE
from glmstab.fit.separation import may_be_separated
from glmstab.search.criteria import Criterion
from glmstab.search.race import Race


class _Step(NamedTuple):
    replicate: Ints
    selected: Bools
    folds: Neighbours  # of each parent's fit to each fold
    losses: Floats  # (m, T) of the moves that were judged; NaN for the others


@dataclass(frozen=True, eq=False)
class CrossValidated(Criterion):
    """Each fold is scored by the model fitted to the others, and all models of a replicate meet the same folds."""

    held_out: Floats  # (b, folds, n) counts
    _last: list[_Step] = field(default_factory=list, init=False)

    @cached_property
    def _training(self) -> Aliasing:
        """One replicate for each fold of each replicate."""
        likelihood, (_, folds, n) = self.task.likelihood, self.held_out.shape
        training = likelihood.subset(
            np.repeat(self.task.everyone, folds), (likelihood.counts[:, None] - self.held_out).reshape(-1, n)
        )
        return Aliasing(training, np.repeat(self.task.owned, folds, axis=0) if self.task.aliasing.known else None)

    @cached_property
    def _held(self) -> Likelihood:
        held = self.held_out.reshape(-1, self.held_out.shape[2])
        return self._training.likelihood.subset(np.arange(len(held)), held)

    def _of_folds(self, replicate: Ints) -> Ints:
        """The training sets of some replicates, or the places of some models' fits to them."""
        return (replicate[:, None] * self.held_out.shape[1] + np.arange(self.held_out.shape[1])).ravel()

    def loss(self, replicate: Ints, selected: Bools, fitted: Callable[[slice], Solutions] | None = None) -> Floats:
        """(m,) the deviance of the held-out rows, over all folds. `fitted` gives some models' fits to their folds."""
        training, (_, folds, n) = self._training, self.held_out.shape
        terms, matrix, loss = self.task.terms, training.likelihood.matrix, np.zeros(len(replicate))
        widest = int(terms.columns(selected).sum(1).max(initial=1)) + matrix.auxiliaries
        for at in in_parts(len(replicate), folds * (2 * widest**2 + 16 * matrix.p + n)):
            part, models = self._of_folds(replicate[at]), np.repeat(selected[at], folds, axis=0)
            fits = fitted(at) if fitted else training.fit(part, terms.columns(models), FULL_PRECISION)
            loss[at] = self._fold_losses(fits, models).reshape(-1, folds).sum(1)
        return loss

    def _fold_losses(self, fits: Solutions, selected: Bools) -> Floats:
        likelihood, terms = self._training.likelihood, self.task.terms
        wanted, converged = terms.columns(selected), ~np.isnan(fits.deviance)
        raw = likelihood.coefficients(fits.columns, fits.optimum)
        auxiliary = likelihood.auxiliary(fits.replicate, fits.columns, fits.optimum)
        # Where a coefficient is aliased or diverges, predictions need more than the fit.
        hard = (wanted != fits.active(likelihood.matrix)).any(1) | may_be_separated(likelihood, fits)
        if len(at := np.flatnonzero(hard | ~converged)):
            final = finish(self._training, terms, fits.replicate[at], selected[at], fits[at])
            raw[at], auxiliary[at], converged[at] = final.scoring, final.auxiliary, final.converged
        each = likelihood.held_out_deviance(self._held, fits.replicate, wanted, raw, auxiliary)
        return np.where(
            converged & ~np.isnan(auxiliary).any(1), np.nan_to_num(each, nan=IMPOSSIBLE, posinf=IMPOSSIBLE), np.nan
        )

    def _value(self, replicate: Ints, loss: Floats) -> Floats:
        """The loss on the scale of a log likelihood, so that ties do not depend on the response's units."""
        if not self.task.likelihood.fits_variance:
            return loss
        return self.task.likelihood.size[replicate] * np.log(np.maximum(loss, TINY))

    def of_models(self, models: Solutions, selected: Bools) -> Floats:
        return self._value(models.replicate, self.loss(models.replicate, selected))

    def merits(self, race: Race, contenders: Bools, ceiling: Floats) -> Floats:
        """In each fold, a move starts from its parent's fit to that fold."""
        terms, folds = self.task.terms, self.held_out.shape[1]
        replicate, selected = race.near.parents.replicate, race.near.selected
        parents, current = self._parents(replicate, selected)
        in_folds, movable = (np.repeat(table, folds, axis=0) for table in (selected, contenders))
        near = Neighbours(self._training, terms, parents, in_folds, movable)
        losses = self._by_updates(near, contenders)
        parent, term = np.nonzero(contenders & np.isnan(losses))
        moved = selected[parent]
        moved[np.arange(len(term)), term] ^= True

        def fitted(at: slice) -> Solutions:
            return near.fit(self._of_folds(parent[at]), np.repeat(term[at], folds), FULL_PRECISION)

        # A neighbour keeps its parent's coding, and these models must have their own.
        losses[parent, term] = self.loss(replicate[parent], moved, None if terms.recodes else fitted)
        self._last[:] = [] if terms.recodes else [_Step(replicate, selected, near, losses)]
        merits = self._value(replicate[:, None], losses) - self._value(replicate, current)[:, None]
        return np.where(contenders, self.task.datasets.mean(merits), np.inf)

    def _parents(self, replicate: Ints, selected: Bools) -> tuple[Solutions, Floats]:
        """The models' fits to their folds, and their (m,) losses. Most were moves of the step before."""
        folds, training = self.held_out.shape[1], self._training
        current, parts = np.full(len(replicate), np.nan), []
        for last in self._last:
            before = last.replicate.searchsorted(replicate).clip(max=len(last.replicate) - 1)
            moves = last.selected[before] ^ selected
            term, follows = moves.argmax(1), (last.replicate[before] == replicate) & (moves.sum(1) == 1)
            current = np.where(follows, last.losses[before, term], np.nan)
            at = np.flatnonzero(~np.isnan(current))
            fits = last.folds.fit(self._of_folds(before[at]), np.repeat(term[at], folds), FULL_PRECISION)
            parts.append((self._of_folds(at), fits))
        if len(new := np.flatnonzero(np.isnan(current))):
            wanted = self.task.terms.columns(np.repeat(selected[new], folds, axis=0))
            fits = training.fit(self._of_folds(replicate[new]), wanted, FULL_PRECISION)
            current[new] = self.loss(
                replicate[new], selected[new], lambda at: fits[self._of_folds(np.arange(len(new))[at])]
            )
            parts.append((self._of_folds(new), fits))
        return merge(parts, training.likelihood.matrix), current

    def _by_updates(self, near: Neighbours, moves: Bools) -> Floats:
        """(m, T) for least squares, the losses of the drops that are exact in every fold; NaN for the others."""
        matrix, folds, parents = near.matrix, self.held_out.shape[1], near.parents
        if not near.likelihood.quadratic or self.task.terms.recodes:
            return np.full(moves.shape, np.nan)
        whole = (self.task.terms.columns(near.selected) == parents.active(matrix)).all(1, keepdims=True)
        exact = (near.exact & near.regular & near.selected & whole).reshape(len(moves), folds, -1).all(1) & moves
        changes = near.changes(np.repeat(exact, folds, axis=0))
        loss, score, gram = self._held.evaluate(parents.replicate, parents.columns, parents.optimum, True)
        each = loss[:, None] + np.vecdot(changes, changes @ gram - 2 * score[:, None])
        return np.where(exact, each.reshape(len(moves), folds, -1).sum(1), np.nan)
