"""Coefficients for levels and cells that a resample lacks, so that every row can be scored."""

import numpy as np

from glmstab.arrays import TINY, Floats
from glmstab.fit.linalg import times
from glmstab.fit.matrix import Matrix
from glmstab.terms import Terms

_INVOLVED = 1e-9  # an entry of a null vector of length 1
_MOVES = 1e-13  # the squared length by which such a vector changes effects of at most 1


def completed(matrix: Matrix, terms: Terms, coefficients: Floats, null: Floats) -> Floats:
    """Of the coefficients that fit equally well, those with the smallest centred effects, last term first.

    An absent level so gets the mean of the other levels' effects, whichever level is the reference. `coefficients`
    (m, p) are in raw units, and the (m, d, p) `null` vectors in the solver's.
    """
    coefficients = coefficients.copy()
    null = null / np.maximum(np.linalg.norm(null, axis=2, keepdims=True), TINY)
    for term in np.unique(terms.owner[null.any((0, 1))])[::-1]:
        if term < 0:
            break
        columns, effects = terms.effects(term)
        effects = effects / np.abs(effects / matrix.scale[columns]).max()
        free = np.flatnonzero(np.abs(null[:, :, terms.owner == term]).max((1, 2)) > _INVOLVED)
        own = null[free]
        moves = own[:, :, columns] @ (effects / matrix.scale[columns]).T
        sizes, axes = np.linalg.eigh(moves @ moves.swapaxes(1, 2))
        used = sizes > _MOVES
        along = times(axes.swapaxes(1, 2), times(moves, coefficients[np.ix_(free, columns)] @ effects.T))
        own = axes.swapaxes(1, 2) @ own
        amount = np.divide(along, sizes, out=np.zeros_like(along), where=used)
        coefficients[free] -= matrix.in_raw_units((amount[:, None] @ own)[:, 0])
        null[free] = own * ~used[:, :, None]
    return coefficients
