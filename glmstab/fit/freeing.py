"""Which of a model's aliased columns can be estimated once some of its other columns have left."""

import numpy as np

from glmstab.arrays import TINY, Bools, Floats, Ints, in_parts
from glmstab.fit.likelihood import Likelihood
from glmstab.fit.linalg import diagonal, standardised
from glmstab.fit.ranks import ALIASED, passing_over, whitened

# What a drop leaves of a null vector of length 1. Between these, only a study of the smaller model can tell.
_STILL_ALIASED, _FREED = np.sqrt(ALIASED) / 10, np.sqrt(ALIASED) * 10


class Freeing:
    """For models with (m, p) `active` columns, each of whose `aliased` ones is a combination of earlier active ones.

    Without columns J, what is left of such a null vector v has the square v_J' inverse(C_JJ) v_J, where C is the
    inverse of the active columns' Gram matrix. The first vector of which something is left frees its column.
    """

    def __init__(self, likelihood: Likelihood, replicate: Ints, active: Bools, aliased: Bools) -> None:
        some = aliased.any(1)
        self._place, replicate, active, aliased = some.cumsum() - 1, replicate[some], active[some], aliased[some]
        matrix, each = likelihood.matrix, np.arange(len(replicate))[:, None]
        columns, self._p = matrix.indices(active | aliased), matrix.p
        marks = np.pad(aliased, ((0, 0), (0, matrix.auxiliaries + 1)))[each, columns]
        grams = likelihood.gram(replicate, columns)
        filled, grams = diagonal(grams) > 0, standardised(grams)[0]
        found = passing_over(grams, marks)
        null, slots = found.null / (np.linalg.norm(found.null, axis=2, keepdims=True) + TINY), found.columns
        # A model that was reached by recoding may have left out columns that are not aliased at all.
        independent = (np.vecdot(null @ grams, null) > ALIASED) & filled[each, slots]
        self._unsound = (found.aliased != marks).any(1) | independent.any(1)
        self._null = null.swapaxes(1, 2)  # (m, k, d)
        self._own = np.where(marks[each, slots], columns[each, slots], -1)  # (m, d) each vector's aliased column
        self._roots, self._active = found.whitening.swapaxes(1, 2), active
        self._slots = matrix.scatter(columns, np.arange(columns.shape[1]))

    def freed(self, model: Ints, leaving: Ints) -> tuple[Bools, Bools]:
        """(c, p) the columns freed as each model loses (c, q) columns; and (c,) whether that is too close to call."""
        model = self._place[model]
        freed, unsure = np.zeros((len(model), self._p), bool), self._unsound[model]
        for at in in_parts(len(model), leaving.shape[1] * 2 * self._roots.shape[1]):
            left = self._left(model[at], leaving[at])
            unsure[at] |= self._pivot(left, self._own[model[at]], freed[at])
        return freed, unsure

    def _left(self, model: Ints, leaving: Ints) -> Floats:
        """(c, d, q) what is left of each null vector, in orthonormal coordinates."""
        slots, absent = self._slots[model[:, None], leaving], ~self._active[model[:, None], leaving]
        roots, entries = self._roots[model[:, None], slots], self._null[model[:, None], slots] * ~absent[:, :, None]
        entries *= ~(self._own[model, None] == leaving[:, :, None]).any(1, keepdims=True)
        if leaving.shape[1] == 1:
            return (entries / (np.linalg.norm(roots, axis=2, keepdims=True) + TINY)).swapaxes(1, 2)
        return (whitened(roots @ roots.swapaxes(1, 2), absent)[0] @ entries).swapaxes(1, 2)

    @staticmethod
    def _pivot(left: Floats, own: Ints, freed: Bools) -> Bools:
        """Mark the columns `freed`, each of which takes the place of one that left; and say where that is unsure."""
        unsure, each, length = np.zeros(len(left), bool), np.arange(len(left)), np.ones(own.shape)
        for _ in range(min(left.shape[1:])):
            size = np.linalg.norm(left, axis=2) / length
            first = (size > _STILL_ALIASED).argmax(1)
            if not (found := size[each, first] > _STILL_ALIASED).any():
                break
            unsure |= found & (size[each, first] < _FREED)
            freed[each[found], own[each, first][found]] = True
            pivot = left[each, first] * found[:, None]
            multiples = np.vecdot(left, pivot[:, None]) / (np.vecdot(pivot, pivot)[:, None] + TINY)
            left = left - multiples[:, :, None] * pivot[:, None]
            length += np.abs(multiples) * length[each, first, None]
        return unsure
