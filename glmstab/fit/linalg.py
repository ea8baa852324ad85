"""Small dense linear algebra on stacks of matrices."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy.linalg import lapack

from glmstab.arrays import Bools, Floats

# A column is aliased when the earlier ones explain all but this share of its square: about 3e-7 of its length.
_ALIASED = 1e-13
ONLY_ROUNDING = 1e-13  # a difference this small, beside the numbers that were subtracted
_NUDGES = (1e-15, 1e-12, 1e-6)  # of a diagonal, until LAPACK takes the matrices
_CHOLESKY_NUDGES = (1e-15, 1e-14, 1e-13, 1e-11)
_WIDE = 20  # columns, from which a loop over LAPACK's Cholesky routines is quicker than NumPy's batch
_BLOCK = 24  # columns that are made orthogonal to the earlier ones by one matrix product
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


def cholesky_inverse(grams: Floats, roots: Floats | None = None) -> tuple[Floats, Bools, Floats]:
    """The inverse Cholesky factors of `standardised` matrices, by Gram-Schmidt, passing over aliased columns.

    Also which columns those are, and in row j the null vector that shows it for column j. Forming a Gram matrix
    loses half of the digits, which (m, r, k) `roots` with those Gram matrices still have.
    """
    count, size, _ = grams.shape
    # A row holds a combination of the columns, and then its image. Two rows' inner product is `left` times `image`.
    mapping, image = grams if roots is None else roots.swapaxes(1, 2), slice(size, None)
    left = slice(size) if roots is None else image
    basis, null = np.zeros((count, size, size + mapping.shape[2])), np.zeros_like(grams)
    aliased = np.zeros((count, size), bool)
    for start in range(0, size, _BLOCK):
        stop = min(start + _BLOCK, size)
        block, done = basis[:, start:stop], basis[:, :start]
        block[:, :, start:stop], block[:, :, image] = np.eye(stop - start), mapping[:, start:stop]
        for _ in range(2 if start else 0):  # the second pass removes what rounding left of the earlier columns
            block[:, :, :start] -= (block[:, :, image] @ done[:, :, left].swapaxes(1, 2)) @ done[:, :, :start]
            block[:, :, image] = block[:, :, :stop] @ mapping[:, :stop]
        for j in range(start, stop):
            earlier, vector = basis[:, start:j], basis[:, j]
            for _ in range(2 if j > start else 0):
                vector -= (times(earlier[:, :, left], vector[:, image])[:, None] @ earlier)[:, 0]
            pivot, null[:, j] = np.vecdot(vector[:, left], vector[:, image]), vector[:, :size]
            # Rounding in the pivot grows with the size of the combination that cancels.
            aliased[:, j] = pivot < _ALIASED * np.vecdot(null[:, j], null[:, j]) / 2
            vector /= np.sqrt(np.where(aliased[:, j], np.inf, pivot))[:, None]
    return basis[:, :, :size], aliased, null * aliased[:, :, None]
