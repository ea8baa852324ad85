"""Profile likelihood limits: how far a coefficient can go, with the others refitted, before the deviance objects."""

from collections.abc import Callable

import numpy as np
from scipy import special

from glmstab.arrays import Floats, Ints, dense, in_parts
from glmstab.fit import Matrix
from glmstab.fit.newton import Start
from glmstab.fit.solver import fit_from
from glmstab.learners.batch import matrix_for
from glmstab.learners.selected import SelectedModel

_PRECISION = 1e-12  # of a deviance
_CLOSE = 1e-6  # in standard errors
_MOST_STEPS = 60
_ENDLESS = 1e5  # in first steps: a limit that lies further is taken to be infinite


def profile_limits(model: SelectedModel, level: float) -> Floats:
    """(2, p) As in R, the cut-off is Student's for least squares, and otherwise the normal's."""
    assert model.final is not None
    design, final, estimated = model.batch.design, model.final, np.flatnonzero(model.estimated)
    limits, X = np.full((2, len(model.columns)), np.nan), dense(model.X[:, estimated])
    cutoff = float(special.stdtrit(final.df[0] if design.kind.least_squares else np.inf, (1 + level) / 2))
    errors, coefficients = np.sqrt(final.variances[0, estimated]), final.coefficients[0, estimated]
    # A separated coefficient has no standard error, so it takes steps that move the linear predictor by about 1.
    steps = np.where(np.isfinite(errors), cutoff * errors, 1 / np.abs(X).max(0, initial=0))
    centres = np.where(np.isfinite(coefficients), coefficients, final.limiting[0, estimated])
    first = np.arange(len(estimated)) < design.terms.intercept
    # Centred columns would tie the intercept to the others.
    groups = (first, Matrix(X, False, len(design.kind.auxiliary_names))), (~first, matrix_for(design, X))
    with np.errstate(all="ignore"):
        for own, matrix in (group for group in groups if group[0].any()):
            column, side = np.tile(np.flatnonzero(own), 2), np.repeat([-1, 1], own.sum())
            rise = _Rise(model, matrix, X)
            found = np.full(len(column), np.inf)
            at = np.flatnonzero(coefficients[column] != side * np.inf)
            found[at] = _distances(
                rise.along(column[at], centres[column[at]], (side * steps[column])[at]), len(at), cutoff
            )
            limits[:, estimated[own]] = (centres[column] + side * steps[column] * found).reshape(2, -1)
    return limits


class _Rise:
    """The root of the rise in the scaled deviance when one coefficient is held at a value."""

    def __init__(self, model: SelectedModel, matrix: Matrix, X: Floats) -> None:
        assert model.final is not None
        self._batch, self._matrix, self._X = model.batch, matrix, X
        self._estimates, self._auxiliary = model.final.limiting[:, model.estimated], model.final.auxiliary
        self._regressions = np.nan_to_num(model.covariance / model.covariance.diagonal()[:, None])
        self._scale = model.dispersion if model.batch.likelihood.estimates_dispersion else 1
        self._least = self._objective(np.full(1, matrix.pad), np.zeros((1, len(X))), self._estimates)

    def along(self, column: Ints, centre: Floats, step: Floats) -> Callable[[Ints, Floats], Floats]:
        def root(which: Ints, distance: Floats) -> Floats:
            held, values = column[which], centre[which] + distance * step[which]
            parts = in_parts(len(which), 4 * len(self._X) + 4 * self._matrix.p**2)
            reached = np.concatenate([self._holding(held[at], values[at]) for at in parts])
            return np.sqrt((reached - self._least).clip(0) / self._scale)

        return root

    def _holding(self, held: Ints, values: Floats) -> Floats:
        """The other coefficients start where their covariance with the held one puts them."""
        start = self._estimates + self._regressions[held] * (values - self._estimates[0, held])[:, None]
        start[np.arange(len(held)), held] = 0
        # The offset is centred, as the columns are, and an intercept takes up the difference.
        centre = self._matrix.centre[held]
        start[:, 0] += self._matrix.intercept * values * centre
        return self._objective(held, values[:, None] * (self._X[:, held].T - centre[:, None]), start)

    def _objective(self, held: Ints, offset: Floats, start: Floats) -> Floats:
        every, first = np.arange(len(held)), np.zeros_like(held)
        likelihood = self._batch.likelihood_on(self._matrix, offset, first).holding(held)
        columns = likelihood.columns(every, np.arange(self._matrix.p) != held[:, None])
        beta = likelihood.parameters(every, columns, start, self._auxiliary[first])
        models = fit_from(likelihood, Start(every, columns, beta), _PRECISION)
        if likelihood.unpenalised is None:
            return models.deviance
        return likelihood.evaluate(every, models.columns, models.optimum, False)[0] + 0 * models.deviance


def _distances(root: Callable[[Ints, Floats], Floats], count: int, cutoff: float) -> Floats:
    """Where each rising function meets the cut-off, by secants within a bracket. NaN if the fits there fail."""
    low, high, distance = np.zeros(count), np.full(count, np.inf), np.ones(count)
    before, found, at = np.zeros((2, count)), np.full(count, np.nan), np.arange(count)
    for _ in range(_MOST_STEPS):
        if not len(at):
            break
        here, value = distance[at], root(at, distance[at])
        low[at], high[at] = np.where(value < cutoff, here, low[at]), np.where(value < cutoff, high[at], here)
        secant = here + (cutoff - value) * (here - before[0, at]) / (value - before[1, at])
        fallback = np.where(np.isinf(high[at]), 3 * here, (low[at] + high[at]) / 2)
        distance[at] = np.where((secant > low[at]) & (secant < np.minimum(high[at], 3 * here)), secant, fallback)
        before[:, at] = here, value
        close, endless = np.abs(value - cutoff) < _CLOSE, low[at] > _ENDLESS
        found[at[close]], found[at[endless]] = here[close], np.inf
        at = at[~close & ~endless]
    return found
