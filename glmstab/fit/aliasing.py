"""Which columns a resample cannot tell apart. As in R, the earlier column stays and the later one is aliased."""

from typing import NamedTuple

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, in_parts
from glmstab.fit.likelihood import Likelihood
from glmstab.fit.linalg import cholesky_inverse, diagonal, inverse, standardised
from glmstab.fit.newton import Start
from glmstab.fit.solutions import Solutions
from glmstab.fit.solver import fit, fit_from

_NEGLIGIBLE = 1e-6  # an entry of a null vector, for columns of length 1
_BLURRED = 1e5  # an entry of the inverse Cholesky factor of such columns
_ACCURATE = 1e3  # the same, below which the null vectors are good for smaller models too
_FULL_RANK = 1e8  # a variance inflation factor, below which no column can be aliased
_FEW_NULL_VECTORS = 20


class _Study(NamedTuple):
    empty: Bools  # (m, p) columns of zeros
    null: Floats  # (m, d, p) a null basis of the others, scaled by their lengths
    length: Floats  # (m, p)
    accurate: Bools  # (m,) false where near-collinearity blurs the null basis too much to tell of smaller models
    covariance: Floats | None  # (m, k, k) for least squares, if every model is of full rank


class Aliasing:
    """The null space of each replicate's largest model, from which that of any smaller model follows cheaply.

    Without a `scope` (b, p), for designs too wide to study whole, each model is studied when it is asked about.
    """

    def __init__(self, likelihood: Likelihood, scope: Bools | None) -> None:
        self.likelihood, self.known = likelihood, scope is not None
        count, p = len(likelihood.counts), likelihood.matrix.p
        self.empty = np.zeros((count, p), bool)  # columns of zeros
        self.entangled: Bools = np.full(count, not self.known)  # whether other columns may depend on each other
        if scope is not None:
            self._scope, self._whole = scope, _study(likelihood, np.arange(count), scope)
            self.empty = self._whole.empty
            self.entangled = np.count_nonzero(self._whole.null, axis=(1, 2)) > 0

    @property
    def cheap(self) -> bool:
        """Whether a question costs far less than a fit."""
        return self.known and self._whole.null.shape[1] <= _FEW_NULL_VECTORS

    def independent(self, replicate: Ints, wanted: Bools) -> Bools:
        """(m, p) the wanted columns that are not aliased."""
        active = wanted & ~self.empty[replicate]
        doubtful = np.flatnonzero(self.entangled[replicate])
        floats = wanted.shape[1] + wanted.sum(1).max(initial=0) ** 2 + (self._whole.null[0].size if self.known else 0)
        accurate = self._whole.accurate[replicate[doubtful]] if self.known else np.zeros(len(doubtful), bool)
        for alike in (doubtful[accurate], doubtful[~accurate]):
            for at in (alike[part] for part in in_parts(len(alike), floats)):
                active[at] = self._reduce(replicate[at], wanted[at])[0]
        return active

    def fit(self, replicate: Ints, wanted: Bools) -> Solutions:
        """Fit models without their aliased columns."""
        if self.known and self._whole.covariance is not None and np.array_equal(wanted, self._scope[replicate]):
            columns = self.likelihood.matrix.indices(self._scope)[replicate]
            start = Start(replicate, columns, np.zeros(columns.shape), self._whole.covariance[replicate])
            return fit_from(self.likelihood, start)
        return fit(self.likelihood, replicate, self.independent(replicate, wanted))

    def null_vectors(self, replicate: Ints, wanted: Bools) -> Floats:
        """(m, d, p) a basis, padded with zeros, of the changes in coefficients that change no fitted value."""
        active, null, empty = self._reduce(replicate, wanted)
        columns = self.likelihood.matrix.indices(wanted & empty & ~active)
        return np.concatenate([null, columns[:, :, None] == np.arange(wanted.shape[1])], axis=1)

    def _reduce(self, replicate: Ints, wanted: Bools) -> tuple[Bools, Floats, Bools]:
        """Bring the null vectors to echelon form: unwanted columns lead, then wanted ones from the last."""
        if self.known and self._whole.accurate[replicate].all():
            empty, null, length = self.empty[replicate], self._whole.null[replicate], self._whole.length[replicate]
        else:
            empty, null, length, *_ = _study(self.likelihood, replicate, wanted)
        active, each = wanted & ~empty, np.arange(len(replicate))
        for row in range(null.shape[1]):
            vector = null[:, row]
            size = np.abs(vector)
            present = size > _NEGLIGIBLE * size.max(1, keepdims=True)
            vector *= present
            outside = present & ~wanted
            within = ~outside.any(1)
            last = wanted.shape[1] - 1 - present[:, ::-1].argmax(1)
            pivot = np.where(within, last, (size * outside).argmax(1))
            real = present.any(1)
            active[each[real], pivot[real]] = False
            scaled = vector / np.where(real, vector[each, pivot], 1)[:, None]
            null[:, row + 1 :] -= null[each, row + 1 :, pivot][:, :, None] * scaled[:, None, :]
            vector *= within[:, None]
        return active, null / length[:, None, :], empty


def _study(likelihood: Likelihood, replicate: Ints, scope: Bools) -> _Study:
    matrix = likelihood.matrix
    columns = matrix.indices(scope)
    grams = likelihood.gram(replicate, columns)
    empty = diagonal(grams) == 0
    grams, length = standardised(grams)
    inverses = inverse(grams)
    doubtful = np.flatnonzero(~(np.abs(diagonal(inverses)).max(1) < _FULL_RANK))
    factor, aliased, vectors = cholesky_inverse(grams[doubtful]) if len(doubtful) else (grams[:0], empty[:0], grams[:0])
    # Behind a nearly aliased column, a Gram matrix's rounding would decide the rank, and so would the processor.
    if len(blurred := np.flatnonzero(np.abs(factor).max((1, 2), initial=0) > _BLURRED)):
        at = doubtful[blurred]
        roots = _roots(likelihood, replicate[at], columns[at], length[at])
        factor[blurred], aliased[blurred], vectors[blurred] = cholesky_inverse(grams[at], roots)
    accurate = np.ones(len(replicate), bool)
    accurate[doubtful] = ~aliased.any(1) | (np.abs(factor).max((1, 2), initial=0) < _ACCURATE)
    null = np.zeros((len(replicate), aliased.sum(1).max(initial=0), matrix.pad + 1))
    which, column = np.nonzero(aliased)
    row = (np.cumsum(aliased, axis=1) - 1)[which, column]
    null[doubtful[which, None], row[:, None], columns[doubtful[which]]] = vectors[which, column]
    lengths = matrix.scatter(columns, length / length.max(1, keepdims=True))[:, : matrix.p]
    covariance = None
    if likelihood.quadratic and not len(doubtful) and not empty.any():
        covariance = inverses / (length[:, :, None] * length[:, None, :])
    return _Study(
        matrix.scatter(columns, empty)[:, : matrix.p],
        null[:, :, : matrix.p],
        np.where(scope, lengths, 1),
        accurate,
        covariance,
    )


def _roots(likelihood: Likelihood, replicate: Ints, columns: Ints, length: Floats) -> Floats:
    """(m, r, k) roots of the models' `standardised` Gram matrices, by a QR decomposition of the rows themselves."""
    matrix, (needed, place) = likelihood.matrix, np.unique(columns, return_inverse=True)
    place, width = place.reshape(columns.shape), columns.shape[1]
    roots = np.zeros((len(replicate), min(matrix.n, len(needed)) + width, width))
    for each in np.unique(replicate):
        triangle = np.asarray(np.linalg.qr(likelihood.identifying_rows(each[None], needed[None])[0].T, mode="r"))
        roots[replicate == each, : len(triangle)] = triangle[:, place[replicate == each]].swapaxes(0, 1)
    roots /= length[:, None, :]
    roots[:, -width:] = np.eye(width) * ~roots.any(1, keepdims=True)  # a column of zeros counts as of length 1
    return roots
