"""The rank of a stack of Gram matrices, by a Cholesky factor that passes over the columns that earlier ones explain."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.linalg import diagonal

# A column is aliased when the earlier ones leave this share of the square of the combination that cancels it.
ALIASED = 5e-14
_GUESSING_RIDGE = 1e-14  # above the rounding in a Gram matrix, and below ALIASED
_PASSES = 2  # of a regression: the second removes what rounding left


class Factored(NamedTuple):
    whitening: Floats  # (m, k, k) the inverse Cholesky factor; 0 in the rows and columns that are aliased
    aliased: Bools  # (m, k)
    columns: Ints  # (m, d) the `places_of` those
    null: Floats  # (m, d, k) each of them less its regression on the earlier columns; 0 to fill


def factored(grams: Floats) -> Factored:
    """For `standardised` matrices. A ridge lets LAPACK guess all aliased columns at once, and then each is checked."""
    ridged, size = grams.copy(), grams.shape[1]
    diagonal(ridged)[:] += _GUESSING_RIDGE
    whitening, failed = whitened(ridged, np.zeros(grams.shape[:2], bool))
    aliased = failed | (np.vecdot(whitening, whitening) * (ALIASED + _GUESSING_RIDGE) > 1)
    at, checked = np.arange(len(grams)), np.full((len(grams), 1), -1)
    while True:
        guess = passing_over(grams[at], aliased[at])
        aliased[at], wrong = guess.aliased, _misjudged(grams[at], guess) & (np.arange(size) > checked)
        if not (again := wrong.any(1)).any():
            return guess if len(at) == len(grams) else passing_over(grams, aliased)
        # Only the first mistake is sure to be one, since each column is judged by the earlier ones.
        at, checked = at[again], wrong[again].argmax(1)[:, None]
        aliased[at] ^= np.arange(size) == checked


def passing_over(grams: Floats, aliased: Bools) -> Factored:
    """The same where it is known which (m, k) columns are aliased."""
    whitening, aliased = whitened(grams, aliased)
    each, columns = np.arange(len(grams))[:, None], places_of(aliased)
    units = (np.arange(grams.shape[1]) == columns[:, :, None]) * aliased[each, columns, None]
    return Factored(whitening, aliased, columns, residuals(units * 1.0, columns, whitening, lambda null: null @ grams))


def residuals(vectors: Floats, columns: Ints, whitening: Floats, by_gram: Callable[[Floats], Floats]) -> Floats:
    """(..., d, k) combinations, each less its regression on the columns before its own among (..., d) `columns`."""
    earlier = np.arange(vectors.shape[-1]) < columns[..., None]
    for _ in range(_PASSES):
        vectors = vectors - ((by_gram(vectors) @ whitening.swapaxes(-1, -2)) * earlier) @ whitening
    return vectors


def places_of(marked: Bools) -> Ints:
    """(m, d) each row's marked places in order, and then others to fill the row."""
    return np.argsort(~marked, axis=1, kind="stable")[:, : marked.sum(1).max(initial=0)]


def whitened(grams: Floats, passed: Bools) -> tuple[Floats, Bools]:
    """Inverse Cholesky factors without the (m, k) `passed` columns; and those, with any that rounding left no pivot."""
    passed = passed.copy()
    factors = grams * ~(passed[:, :, None] | passed[:, None, :])
    diagonal(factors)[passed] = 1
    for each, marks in zip(factors, passed, strict=True):
        # The transpose is in Fortran's order, which LAPACK wants.
        while (tried := lapack.dpotrf(each.T))[1]:
            column = tried[1] - 1
            each[column] = each[:, column] = 0
            each[column, column], marks[column] = 1, True
        each.T[:] = lapack.dtrtri(tried[0], overwrite_c=True)[0]
    diagonal(factors)[passed] = 0
    return factors, passed


def _misjudged(grams: Floats, guess: Factored) -> Bools:
    """(m, k) where a column's own pivot contradicts the guess."""
    wrong = np.vecdot(guess.whitening, guess.whitening) * ALIASED > 1
    each, null = np.arange(len(grams))[:, None], guess.null
    wrong[each, guess.columns] |= np.vecdot(null @ grams, null) > ALIASED * np.vecdot(null, null)
    return wrong
