"""Ridge as the search of a built-in learner."""

from dataclasses import replace

import numpy as np

from glmstab.arrays import TINY, Bools, Floats, dense
from glmstab.design import Learned
from glmstab.fit import Matrix, finish
from glmstab.fit.linalg import ONLY_ROUNDING
from glmstab.procedure.forms import Ridge
from glmstab.resample import Resamples
from glmstab.search import NO_CONVERGENCE, Outcome, Task
from glmstab.search.ridge import RidgeProblem

_ALL_BUT_FREE = 1e-8  # of the penalty, for a kept column that separates the responses, so that its fit exists


def ridge_search(form: Ridge, task: Task, learned: Learned, resamples: Resamples) -> Outcome:
    likelihood, terms, kept = task.likelihood, task.terms, np.broadcast_to(task.constraints.kept, task.scope.shape)
    X, shares = dense(learned.X), likelihood.weights / likelihood.total_weight[:, None]
    wanted, variances, outcome = terms.columns(task.scope), _variances(X, shares), Outcome.of(task.scope)
    # No penalty holds the kept terms back, so they are aliased or diverge just as they would alone.
    alone, penalised = finish(task.aliasing, terms, task.everyone, kept), wanted & ~terms.columns(kept)
    free = wanted & ~penalised & ~alone.aliased
    # As in glmnet, the columns' factors average 1, and a Gaussian response has a variance of 1.
    unit = (wanted.sum(1) - terms.intercept) / np.maximum(penalised.sum(1), 1)
    if likelihood.quadratic:
        residuals = likelihood.y - (0 if likelihood.offset is None else likelihood.offset)
        centre = np.vecdot(shares, residuals)[:, None] * terms.intercept
        unit /= np.sqrt(np.vecdot(shares, (residuals - centre) ** 2))
    factor = unit[:, None] * variances * (penalised + _ALL_BUT_FREE * alone.separated)
    problem, back = RidgeProblem(likelihood, free | (factor > 0), factor), None
    if penalised.sum(1).max() > likelihood.matrix.n:
        problem, back = _in_the_span_of_the_rows(problem, X, penalised, learned.design.kind.absorbs_intercept)
    if isinstance(form.lambda_, str):
        outcome.penalty = problem.tuned(resamples.fold_counts(form.folds), form.lambda_)
    else:
        outcome.penalty = np.full(len(shares), form.lambda_)
    models = problem.fit(task.everyone, outcome.penalty)
    coefficients, outcome.auxiliary = problem.estimates(models)
    outcome.coefficients = coefficients if back is None else np.vecdot(back, coefficients[:, None])
    outcome.limits = np.where(alone.aliased | alone.separated, alone.coefficients, 0)
    outcome.failure[np.isnan(models.deviance)] = NO_CONVERGENCE
    return outcome


def _variances(X: Floats, shares: Floats) -> Floats:
    """(b, p) under (b, n) weights that sum to 1."""
    X = X - np.median(X, axis=-2, keepdims=True)
    means, squares = ((shares[:, None] @ each)[:, 0] for each in (X, X**2))
    return np.where(squares - means**2 > ONLY_ROUNDING * squares, squares - means**2, 0)


def _in_the_span_of_the_rows(
    problem: RidgeProblem, X: Floats, penalised: Bools, absorbs: bool
) -> tuple[RidgeProblem, Floats]:
    """An equal problem with n penalised columns, and the (b, p, k) map back (Hastie and Tibshirani, 2004)."""
    old, others = problem.likelihood.matrix, np.flatnonzero(~penalised.any(0) & problem.active.any(0))
    multipliers = np.where(penalised & problem.active, 1 / np.sqrt(problem.factor + TINY), 0)[:, :, None]
    basis = multipliers * np.linalg.qr(X.swapaxes(-1, -2) * multipliers).Q
    same = np.broadcast_to(np.arange(old.p)[:, None] == others, (len(basis), old.p, len(others)))
    back, ones = np.concatenate([same, basis], axis=2), np.ones((len(basis), old.n))
    matrix = Matrix(X @ back, old.intercept, old.auxiliaries, absorbs)
    active, factor = np.hstack([problem.active[:, others], ones > 0]), np.hstack([problem.factor[:, others], ones])
    return RidgeProblem(replace(problem.likelihood, matrix=matrix, source=None), active, factor), back
