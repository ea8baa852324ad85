"""Small dense linear algebra on stacks of matrices."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy.linalg import lapack

from glmstab.arrays import Floats

ONLY_ROUNDING = 1e-13  # a difference this small, beside the numbers that were subtracted
_NUDGES = (1e-15, 1e-12, 1e-6)  # of a diagonal, until LAPACK takes the matrices
_CHOLESKY_NUDGES = (1e-15, 1e-14, 1e-13, 1e-11)
_WIDE = 20  # columns, from which a loop over LAPACK's Cholesky routines is quicker than NumPy's batch
_ILL = 1e8  # a variance inflation factor


def diagonal(matrices: Floats) -> Floats:
    """A writable view of each matrix's diagonal."""
    return np.einsum("mii->mi", matrices)


def times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[:, :, None])[:, :, 0]


def inverse(matrices: Floats) -> Floats:
    """The inverses of positive definite matrices, whose rows of zeros are padding and stay zero."""
    real = diagonal(matrices) > 0
    if matrices.shape[1] == 1:
        return np.divide(1, matrices, out=np.zeros_like(matrices), where=real[:, :, None])
    if matrices.shape[1] == 2 and real.all():  # LAPACK takes longer to start than this takes
        (a, b), (_, d) = matrices.transpose(1, 2, 0)
        determinant = a * d * (1 + 2 * _NUDGES[0]) - b * b
        return np.array([[d, -b], [-b, a]]).transpose(2, 0, 1) / determinant[:, None, None]
    if matrices.shape[1] >= _WIDE:
        inverses = _by_cholesky(matrices)
    else:
        inverses = _despite_singularity(np.linalg.inv, matrices)
        if (inflated := np.abs(diagonal(inverses) * diagonal(matrices)) > _ILL).any():
            ill = inflated.any(1)
            inverses[ill] = _by_cholesky(matrices[ill])
    diagonal(inverses)[~real] = 0
    return inverses


def _by_cholesky(matrices: Floats) -> Floats:
    """NumPy finds each column of an inverse with its own rounding, so near singularity the columns contradict each
    other, and a Newton step is thrown far off. These are each the inverse of one matrix near the given one.
    """
    original, inverses = diagonal(matrices), matrices.astype(float, order="C")
    nudged = [np.where(original > 0, original * (1 + nudge), 1) for nudge in _CHOLESKY_NUDGES]
    diagonal(inverses)[:] = nudged[0]
    for place, each in enumerate(inverses):
        # The transpose is in Fortran's order, so LAPACK works in place.
        failed = lapack.dpotrf(each.T, overwrite_a=True)[1]
        for diagonals in nudged[1:] if failed else ():
            each[:] = matrices[place]
            np.fill_diagonal(each, diagonals[place])
            if not (failed := lapack.dpotrf(each.T, overwrite_a=True)[1]):
                break
        if failed:
            each[:] = np.tril(_despite_singularity(np.linalg.inv, matrices[place, None])[0])
        else:
            lapack.dpotri(each.T, overwrite_c=True)
    diagonal(inverses)[:] /= 2
    return inverses + inverses.swapaxes(1, 2)


def solution(matrices: Floats, vectors: Floats) -> Floats:
    """`inverse(matrices)` times the vectors, at less than half the cost."""
    return _despite_singularity(lambda nudged: np.linalg.solve(nudged, vectors[:, :, None]), matrices)[:, :, 0]


def _despite_singularity(operation: Callable[[Floats], Floats], matrices: Floats) -> Floats:
    """One exactly singular matrix would make LAPACK refuse the whole stack, so diagonals get a nudge."""
    original = diagonal(matrices).copy()
    try:
        for nudge in _NUDGES:
            diagonal(matrices)[:] = np.where(original > 0, original * (1 + nudge), 1)
            with suppress(np.linalg.LinAlgError):
                return operation(matrices)
        return np.full_like(matrices, np.nan)
    finally:
        diagonal(matrices)[:] = original


def standardised(grams: Floats) -> tuple[Floats, Floats]:
    """Gram matrices with unit diagonals, and the columns' lengths; a column of zeros counts as of length 1."""
    length = np.sqrt(diagonal(grams) + (diagonal(grams) == 0))
    scaled = grams / (length[:, :, None] * length[:, None, :])
    diagonal(scaled)[:] = 1
    return scaled, length
