"""Augmented backward elimination (Dunkler and others): a weak term stays if other coefficients lean on it."""

import numpy as np

from glmstab.arrays import TINY, Bools, Floats, Ints
from glmstab.fit import Final, finish
from glmstab.fit.linalg import diagonal
from glmstab.search.criteria import Criterion
from glmstab.search.race import Race
from glmstab.search.stepwise import stepwise
from glmstab.search.task import Outcome, Task


def abe(criterion: Criterion, tau: float, exact: bool = True) -> Outcome:
    task = criterion.task
    spread, threshold = _standardisation(task, tau)
    # As in R's abe, only a model of plain numbers is approximated.
    exact |= any(coding.levels or coding.width > 1 for codings in task.terms.codings for coding in codings)

    def moves_others(race: Race, parent: Ints, term: Ints) -> Bools:
        if not len(parent):
            return np.zeros(0, bool)
        near = race.near
        replicate, larger = near.parents.replicate[parent], near.selected[parent]
        smaller = larger & (np.arange(larger.shape[1]) != term[:, None])
        before = finish(task.aliasing, task.terms, replicate, larger, near.parents[parent])
        change = np.zeros_like(before.coefficients) if exact else _approximate_change(task, before, term)
        if len(at := np.flatnonzero(exact | ~np.isfinite(before.coefficients + change).all(1))):
            warm = None if task.terms.recodes else race.models(parent[at], term[at])
            after = finish(task.aliasing, task.terms, replicate[at], smaller[at], warm)
            change[at] = after.coefficients - before.coefficients[at]
        # A coefficient that diverges before and after has not moved; one that stops diverging has.
        change = np.nan_to_num(np.abs(task.datasets.mean(change)), nan=0, posinf=1 / TINY)
        others = task.terms.columns(smaller) & (task.terms.owner >= 0)
        return np.count_nonzero(others & (change * spread[replicate] >= threshold[replicate, None]), axis=1) > 0

    return stepwise(criterion, task.scope, drops=True, adds=False, veto=moves_others)


def _approximate_change(task: Task, models: Final, term: Ints) -> Floats:
    """(m, p) how the coefficients move when a term's one coefficient is conditioned on being 0."""
    assert models.solved is not None
    matrix, columns, each = task.likelihood.matrix, models.solved.columns, np.arange(len(term))
    column = task.terms.bounds[term]
    covariances = task.likelihood.reported_covariance(*models.solved)[each, (columns == column[:, None]).argmax(1)]
    raw = matrix.scatter(columns, covariances)[:, : matrix.p] / matrix.scale
    return -raw * (models.coefficients[each, column] / raw[each, column])[:, None]


def _standardisation(task: Task, tau: float) -> tuple[Floats, Floats]:
    """Each column's standard deviation (b, p), and the least change (b,) in the linear predictor that matters."""
    likelihood = task.likelihood
    spread = np.sqrt(np.maximum(diagonal(likelihood.covariances(task.everyone, task.owned)), 0))
    spread = likelihood.matrix.scatter(likelihood.matrix.indices(task.owned), spread)[:, : likelihood.matrix.p]
    return task.datasets.mean(spread) * likelihood.matrix.scale, task.datasets.mean(likelihood.notable_change(tau))
