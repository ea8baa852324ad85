"""Imputing an unordered factor: a logistic regression of each level against the commonest (Begg and Gray, 1984)."""

import numpy as np
from scipy import special

from glmstab.arrays import TINY, Bools, Floats
from glmstab.design.imputation.matching import CONSTANT
from glmstab.fit.linalg import diagonal, times

_PRIOR_SD = 2.5  # of a log odds ratio per standard deviation, which keeps it finite under separation
_FIRST_STEPS, _LATER_STEPS = 6, 2  # of Newton's method; a later sweep goes on from the one before
_LONGEST_STEP = 4  # in any row's log odds


class Multinomial:
    """For one column in d data sets. The (d, n) `weights` are 0 in its gaps, and its `own` regressors go unused."""

    def __init__(self, cells: Floats, weights: Floats, own: Bools) -> None:
        self.weights, self.others, self.gaps = weights, ~own, np.flatnonzero(np.isnan(cells))
        self.members = cells == np.arange(own.sum() + 1)[:, None]
        self.sizes = weights @ self.members.T
        self.reference = self.sizes.argmax(1)
        self.coefficients = np.zeros((*self.sizes.shape, self.others.sum()))
        self.coefficients[:, :, 0] = np.log((self.sizes + 0.5) / (self.sizes.max(1, keepdims=True) + 0.5))
        self.steps, self.draws = _FIRST_STEPS, self.coefficients[0].size + len(self.gaps)

    def impute(self, Z: Floats, chance: Floats) -> Floats:
        """(d, gaps) levels, drawn with probabilities from a draw of the coefficients."""
        Z, drawn = self._standardised(Z[:, self.others]), np.zeros_like(self.coefficients)
        normal = special.ndtri(chance[:, : -len(self.gaps)]).reshape(drawn.shape)
        for level in range(len(self.members)):
            if len(at := np.flatnonzero((self.reference != level) & (self.sizes[:, level] > 0))):
                references = self.members[self.reference[at]]
                rows = np.flatnonzero(self.members[level] | references.any(0))
                weights = (self.weights[at] * (self.members[level] | references))[:, rows]
                beta, hessian = self._fit(
                    Z[:, :, rows][at], self.members[level, rows], weights, self.coefficients[at, level]
                )
                noise = np.linalg.solve(np.linalg.cholesky(hessian).swapaxes(1, 2), normal[at, level, :, None])
                self.coefficients[at, level], drawn[at, level] = beta, beta + noise[:, :, 0]
        self.steps = _LATER_STEPS
        possible = (self.sizes > 0) | (self.reference[:, None] == np.arange(len(self.members)))
        shares = special.softmax(np.where(possible[:, :, None], drawn @ Z[:, :, self.gaps], -np.inf), axis=1).cumsum(1)
        return 1.0 * (shares < chance[:, None, -len(self.gaps) :] * shares[:, -1:]).sum(1)

    def _standardised(self, Z: Floats) -> Floats:
        """By the rows that are drawn and seen. The first regressor is 1, and other constant ones become 0."""
        shares = self.weights / (self.weights.sum(1, keepdims=True) + TINY)
        means, squares = times(Z, shares), times(Z**2, shares)
        variances = np.where(squares - means**2 > CONSTANT * squares, squares - means**2, np.inf)
        Z = (Z - means[:, :, None]) / np.sqrt(variances[:, :, None])
        Z[:, 0] = 1
        return Z

    def _fit(self, Z: Floats, y: Bools, weights: Floats, beta: Floats) -> tuple[Floats, Floats]:
        """The posterior's mode and curvature."""
        prior = np.where(np.arange(Z.shape[1]) > 0, _PRIOR_SD**-2, CONSTANT)
        eta = (beta[:, None] @ Z)[:, 0]
        for _ in range(self.steps):
            mean = special.expit(eta)
            hessian = (Z * (weights * mean * (1 - mean))[:, None]) @ Z.swapaxes(1, 2)
            diagonal(hessian)[:] += prior
            step = np.linalg.solve(hessian, (times(Z, weights * (y - mean)) - prior * beta)[:, :, None])[:, :, 0]
            moves = (step[:, None] @ Z)[:, 0]
            stride = _LONGEST_STEP / np.abs(moves * (weights > 0)).max(1, keepdims=True).clip(_LONGEST_STEP)
            beta, eta = beta + stride * step, eta + stride * moves
        return beta, hessian
