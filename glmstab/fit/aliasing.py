"""Which columns a resample cannot tell apart. As in R, the earlier column stays and the later one is aliased."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from glmstab.arrays import TINY, Bools, Floats, Ints, in_parts
from glmstab.fit.likelihood import Likelihood
from glmstab.fit.linalg import diagonal, inverse, standardised
from glmstab.fit.newton import Start
from glmstab.fit.ranks import factored, residuals
from glmstab.fit.solutions import Solutions
from glmstab.fit.solver import SEARCH_PRECISION, fit, fit_from

_NEGLIGIBLE = 1e-6  # an entry of a null vector, for columns of length 1
_HARMLESS = 2e-8  # an entry without which the combination is still null, as far as a rank is concerned
_ROUNDING = 1e-14  # what is left of such a vector, if it was found from the rows themselves
_ACCURATE = 1e3  # an entry of the inverse Cholesky factor, below which a Gram matrix gives good null vectors
_FULL_RANK = 1e8  # a variance inflation factor, below which no column can be aliased
_FEW_NULL_VECTORS = 20


class _Study(NamedTuple):
    empty: Bools  # (m, p) columns of zeros
    null: Floats  # (m, d, p) a null basis of the others, scaled by their lengths
    length: Floats  # (m, p)
    unclear: Bools  # (m, p) the columns of whose absence the null basis cannot tell, for near-collinearity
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
        self.clear: Bools = np.ones(count, bool)  # whether no column is on the verge of being aliased
        if scope is not None:
            self._scope, self._whole = scope, _study(likelihood, np.arange(count), scope, whole=True)
            self.empty, self.clear = self._whole.empty, np.count_nonzero(self._whole.unclear, axis=1) == 0
            self.entangled = np.count_nonzero(self._whole.null, axis=(1, 2)) > 0

    @cached_property
    def involved(self) -> Bools:
        """(b, p) the columns whose absence might free another."""
        if not self.known:
            return np.ones_like(self.empty)
        return np.abs(self._whole.null).max(1, initial=0) + ~self.clear[:, None] > _HARMLESS

    @property
    def cheap(self) -> bool:
        """Whether a question costs far less than a fit."""
        return self.known and self._whole.null.shape[1] <= _FEW_NULL_VECTORS

    def independent(self, replicate: Ints, wanted: Bools) -> Bools:
        """(m, p) the wanted columns that are not aliased."""
        active = wanted & ~self.empty[replicate]
        doubtful = np.flatnonzero(self.entangled[replicate])
        floats = wanted.shape[1] + wanted.sum(1).max(initial=0) ** 2 + (self._whole.null[0].size if self.known else 0)
        follows = self._follows(replicate[doubtful], wanted[doubtful])
        for alike in (doubtful[follows], doubtful[~follows]):
            for at in (alike[part] for part in in_parts(len(alike), floats)):
                active[at] = self._reduce(replicate[at], wanted[at])[0]
        return active

    def fit(self, replicate: Ints, wanted: Bools, precision: float = SEARCH_PRECISION) -> Solutions:
        """Fit models without their aliased columns."""
        if self.known and self._whole.covariance is not None and np.array_equal(wanted, self._scope[replicate]):
            columns = self.likelihood.matrix.indices(self._scope)[replicate]
            start = Start(replicate, columns, np.zeros(columns.shape), self._whole.covariance[replicate])
            return fit_from(self.likelihood, start, precision)
        return fit(self.likelihood, replicate, self.independent(replicate, wanted), precision)

    def null_vectors(self, replicate: Ints, wanted: Bools) -> Floats:
        """(m, d, p) a basis, padded with zeros, of the changes in coefficients that change no fitted value."""
        active, null, empty = self._reduce(replicate, wanted)
        columns = self.likelihood.matrix.indices(wanted & empty & ~active)
        return np.concatenate([null, columns[:, :, None] == np.arange(wanted.shape[1])], axis=1)

    def _follows(self, replicate: Ints, wanted: Bools) -> Bools:
        """(m,) whether a model's null space follows from the whole scope's."""
        if not self.known:
            return np.zeros(len(replicate), bool)
        return np.count_nonzero(self._whole.unclear[replicate] & ~wanted, axis=1) == 0

    def _reduce(self, replicate: Ints, wanted: Bools) -> tuple[Bools, Floats, Bools]:
        """Bring the null vectors to echelon form: unwanted columns lead, then wanted ones from the last."""
        if self.known and self._follows(replicate, wanted).all():
            empty, null, length = self.empty[replicate], self._whole.null[replicate], self._whole.length[replicate]
        else:
            empty, null, length, *_ = _study(self.likelihood, replicate, wanted, suspect=self.known)
        active, each = wanted & ~empty, np.arange(len(replicate))
        # The work is on the few columns that any null vector involves.
        involved, whole = np.flatnonzero(null.any((0, 1))), null
        null, wanted = null[:, :, involved], wanted[:, involved]
        for row in range(null.shape[1] if len(involved) else 0):
            vector = null[:, row]
            size = np.abs(vector)
            present = size > _NEGLIGIBLE * size.max(1, keepdims=True)
            vector *= present
            outside = present & ~wanted
            within = ~outside.any(1)
            last = wanted.shape[1] - 1 - present[:, ::-1].argmax(1)
            pivot = np.where(within, last, (size * outside).argmax(1))
            real = present.any(1)
            active[each[real], involved[pivot[real]]] = False
            scaled = vector / np.where(real, vector[each, pivot], 1)[:, None]
            multiples = null[each, row + 1 :, pivot]
            model, later = np.nonzero(multiples)
            null[model, row + 1 + later] -= multiples[model, later, None] * scaled[model]
            vector *= within[:, None]
        whole[:, :, involved] = null / length[:, None, involved]
        return active, whole, empty


def _study(likelihood: Likelihood, replicate: Ints, scope: Bools, whole: bool = False, suspect: bool = False) -> _Study:
    """The null vectors of a `whole` scope must also tell of the models inside it."""
    matrix = likelihood.matrix
    columns = matrix.indices(scope)
    grams = likelihood.gram(replicate, columns)
    empty = diagonal(grams) == 0
    grams, length = standardised(grams)
    inverses = np.full_like(grams[:, :1, :1], np.inf) if suspect else inverse(grams)
    doubtful = np.flatnonzero(~(np.abs(diagonal(inverses)).max(1) < _FULL_RANK))
    found, unclear = factored(grams[doubtful]), np.zeros(columns.shape, bool)
    slots, vectors = found.columns, found.null
    for place in np.flatnonzero(found.aliased.any(1) & (np.abs(found.whitening).max((1, 2), initial=0) > _ACCURATE)):
        at, whitening = doubtful[place], found.whitening[place]
        rows = likelihood.identifying_rows(replicate[at, None], columns[at, None])[0] / length[at, :, None]
        vectors[place] = _refined(vectors[place], slots[place], whitening, rows)
        if whole:
            unclear[at], vectors[place] = _sharpened(vectors[place], whitening)
    null = np.zeros((len(replicate), slots.shape[1], matrix.pad + 1))
    null[doubtful[:, None, None], np.arange(slots.shape[1])[:, None], columns[doubtful, None]] = vectors
    lengths = matrix.scatter(columns, length / length.max(1, keepdims=True))[:, : matrix.p]
    covariance = None
    if likelihood.quadratic and not len(doubtful) and not empty.any():
        covariance = inverses / (length[:, :, None] * length[:, None, :])
    return _Study(
        matrix.scatter(columns, empty)[:, : matrix.p],
        null[:, :, : matrix.p],
        np.where(scope, lengths, 1),
        matrix.scatter(columns, unclear)[:, : matrix.p],
        covariance,
    )


def _refined(null: Floats, slots: Ints, whitening: Floats, rows: Floats) -> Floats:
    """(d, k) null vectors for the aliased `slots`, with the digits that forming a Gram matrix of (k, n) `rows` lost."""
    return residuals(null, slots, whitening, lambda vectors: (vectors @ rows) @ rows.T)


def _sharpened(null: Floats, whitening: Floats) -> tuple[Bools, Floats]:
    """The (k,) columns with an entry in the null vectors that is neither clearly 0 nor clearly not; and the vectors.

    Without column j, what is left of a null combination is its entry j times what the others leave of that column.
    """
    entries = np.abs(null) / (np.linalg.norm(null, axis=1, keepdims=True) + TINY)
    left = entries / np.linalg.norm(whitening, axis=0).clip(1)
    real = (entries > _HARMLESS) & (left > _ROUNDING)
    return (real & (left < _NEGLIGIBLE)).any(0), null * real
