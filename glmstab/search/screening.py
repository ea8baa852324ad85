"""What removes terms before the search: tests of one term at a time, and correlation with an earlier term."""

from dataclasses import dataclass, replace

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.fit import Neighbours
from glmstab.search.pooled import PooledTests
from glmstab.search.race import Race
from glmstab.search.significance import Significance
from glmstab.search.task import Task
from glmstab.search.ties import TOLERANCE

_SINGULAR = 1e-10  # an eigenvalue of the correlations within a term
_ROUNDING = 1e-12  # in a squared correlation


@dataclass(frozen=True, eq=False)
class _OneAtATime(Significance):
    """As in R's `add1`, a dispersion comes from the model without the term, since the largest may not be fittable."""

    @property
    def needs_dispersion(self) -> bool:
        return False


def screen(task: Task, alpha: float | None, top: int | None) -> tuple[Bools, Bools]:
    """(b, T) the terms with p < alpha that are among the `top`, with all that they need; (b,) whether a fit failed."""
    task = replace(task, grows=True)
    kept = task.constraints.kept
    ceiling = np.full(len(task.scope), np.inf if alpha is None else np.log(alpha))
    places = len(kept) if top is None else min(top, len(kept))
    log_p, broken = _log_p_values(task, ceiling, places)
    log_p[~(log_p < ceiling[:, None])] = np.inf
    passed = log_p < np.inf
    if places < len(kept):
        last = np.partition(log_p, places - 1, axis=1)[:, places - 1, None]
        passed = log_p < last - TOLERANCE
        tied = np.where(passed | (log_p > last + TOLERANCE) | np.isinf(log_p), np.inf, 0)
        while len(short := np.flatnonzero((passed.sum(1) < places) & (tied == 0).any(1))):
            term = task.ties.choose_term(short, tied[short])[0]
            passed[short, term], tied[short, term] = True, np.inf
    return task.constraints.closed(passed | kept), broken


def _log_p_values(task: Task, ceiling: Floats, places: int) -> tuple[Floats, Bools]:
    """Each term is added to the kept terms and its own parts. Terms that cannot pass may get infinity."""
    kept, matrix, test = task.constraints.kept, task.likelihood.matrix, _OneAtATime(task, 1, 1, "lr")
    sets, base = task.datasets, np.tile(kept, (len(task.scope), 1))
    simple = ~base & task.constraints.supported(base[:1])
    near = Neighbours(task.aliasing, task.terms, task.fit(task.everyone, base), base, simple)
    race, pooled = Race(near, np.full(base.shape, -np.inf)), PooledTests(task, 1, 1, "lr")
    adds = sets.any(simple & (near.rank > near.parent_rank[:, None]))
    if sets.count == 1:
        log_p = race.run(test.from_deviance(near.parents, near.rank, leaving=False), adds, ceiling, places)
    else:
        log_p = np.where(adds, pooled.of_moves(race, adds, leaving=False), np.inf)
    broken = race.broken | np.isnan(near.parents.deviance)

    all_replicates, all_terms = sets.nonzero(~base & ~simple)
    for at in sets.in_parts(len(all_terms), 2 * matrix.p):
        replicate, term = all_replicates[at], all_terms[at]
        own = np.arange(len(kept)) == term[:, None]
        with_parts = task.constraints.closed(own | kept)
        larger, smaller = task.fit(replicate, with_parts), task.fit(replicate, with_parts & ~own)
        rank = larger.rank(matrix)
        values = test.from_deviance(smaller, rank[:, None], leaving=False)(larger.deviance[:, None])[:, 0]
        values = values if sets.count == 1 else pooled.by_ratio(larger, smaller).log_p.repeat(sets.count)
        log_p[replicate, term] = np.where(sets.any(rank > smaller.rank(matrix)), values, np.inf)
        broken[replicate[np.isnan(larger.deviance + smaller.deviance)]] = True
    return log_p, sets.any(broken)


def decorrelate(task: Task, limit: float) -> Bools:
    """(b, T) the scope without each term that correlates beyond the limit with a kept or earlier one that stays."""
    scope, kept = task.scope.copy(), task.constraints.kept
    # How an interaction correlates depends on reference levels and origins, so only main effects are compared.
    main = np.array([len(variables) == 1 for variables in task.terms.variables], bool)
    for replicate, wanted in enumerate(task.terms.columns(task.scope & main) & (task.terms.owner >= 0)):
        if not wanted.any() or replicate % task.datasets.count:
            continue
        terms, close = _correlated(task, replicate, wanted, limit)
        order = np.argsort(~kept[terms], kind="stable")
        terms, close = terms[order], np.tril(close[np.ix_(order, order)], -1)
        for later in np.flatnonzero(close.any(1) & ~kept[terms]):
            scope[replicate, terms[later]] = not (close[later] & scope[replicate, terms]).any()
    return task.constraints.pruned(task.datasets.all(scope))


def _correlated(task: Task, replicate: int, wanted: Bools, limit: float) -> tuple[np.ndarray, Bools]:
    """The terms that own the wanted columns, and which pairs have a canonical correlation beyond the limit."""
    own = replicate + np.arange(task.datasets.count)
    covariance = task.likelihood.covariances(own, np.tile(wanted, (len(own), 1))).mean(0)
    terms, starts, widths = np.unique(task.terms.owner[wanted], return_index=True, return_counts=True)
    variance = covariance.diagonal()
    scale = np.where(variance > 0, variance, np.inf) ** -0.5
    correlation = covariance * scale * scale[:, None]
    blocks = [slice(start, start + width) for start, width in zip(starts, widths, strict=True)]
    for block in (blocks[term] for term in np.flatnonzero(widths > 1)):
        sizes, axes = np.linalg.eigh(correlation[block, block])
        whitening = axes * np.where(sizes > _SINGULAR, sizes, np.inf) ** -0.5
        correlation[block] = whitening.T @ correlation[block]
        correlation[:, block] = correlation[:, block] @ whitening
    # The sum of squares of a block is the squared canonical correlation, unless both terms have several columns.
    squares = correlation**2
    if widths.max() > 1:
        squares = np.add.reduceat(np.add.reduceat(squares, starts, axis=0), starts, axis=1)
    close = squares > limit**2 + _ROUNDING
    for one, other in np.argwhere(close & np.outer(widths > 1, widths > 1)):
        close[one, other] = np.linalg.norm(correlation[blocks[one], blocks[other]], 2) ** 2 > limit**2 + _ROUNDING
    return terms, close
