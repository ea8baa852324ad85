"""From a path of coefficients to the terms that the lasso selects."""

from dataclasses import dataclass

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, Texts
from glmstab.models import ModelKind
from glmstab.search.constraints import Constraints
from glmstab.search.lasso.path import DrawnRows, NoSolution, fit_path
from glmstab.search.lasso.tuning import tuned


@dataclass(frozen=True, eq=False)
class LassoRule:
    constraints: Constraints
    family: ModelKind
    alpha: float = 1.0
    penalty: str | float = "min"  # or "1se"
    q: int | None = None

    @property
    def tunes(self) -> bool:
        return self.q is None and isinstance(self.penalty, str)


@dataclass(frozen=True, eq=False)
class LassoFits:
    coefficients: Floats  # (b, p)
    selected: Bools  # (b, T)
    penalty: Floats  # (b,)
    failure: Texts  # (b,)


def lasso(
    rule: LassoRule,
    X: Floats,
    y: Floats,
    weights: Floats,
    counts: Floats,
    offset: Floats | None = None,
    held_out: Floats | None = None,
    allowed: Bools | None = None,
    places: Ints | None = None,
) -> LassoFits:
    """Run the lasso on each row of (b, n) `counts`. X, y, prior `weights` and `offset` may have a batch axis or not.

    `held_out` is (b, folds, n), for a rule that tunes. Terms outside (b, T) `allowed` are as if not in the formula.
    Of two copies of a column, that of the term with the lower of (b, T) `places` is selected.
    """
    terms, (b, n), p = rule.constraints.terms, counts.shape, X.shape[-1]
    X = np.broadcast_to(X, (b, n, p))
    y, weights, offset = (np.broadcast_to(a, (b, n)) for a in (y, weights, 0.0 if offset is None else offset))
    offered = np.tile(terms.largest, (b, 1))
    if allowed is not None:
        offered[:, terms.intercept :] &= allowed[:, terms.owner[terms.intercept :]]
    free = np.append(rule.constraints.kept, True)[terms.owner]
    fits = LassoFits(
        np.zeros((b, p)), np.zeros((b, len(terms.labels)), bool), np.full(b, np.nan), np.full(b, "", object)
    )
    for i in range(b):
        rows, columns = np.flatnonzero(counts[i]), np.flatnonzero(offered[i])
        if places is not None:
            columns = columns[np.argsort(np.append(places[i], -1)[terms.owner[columns]], kind="stable")]
        transposed = np.ascontiguousarray(X[i, rows].T[columns], float)
        sample = DrawnRows(
            transposed, terms.intercept, free[columns], y[i, rows], weights[i, rows], offset[i, rows], rule.family
        )
        held = None if held_out is None else held_out[i][:, rows]
        try:
            used, values, fits.selected[i], fits.penalty[i] = _choose(rule, sample, columns, counts[i, rows], held)
        except NoSolution as reason:
            fits.failure[i] = str(reason)
        except SystemError as error:
            if _began_as_interrupt(error):
                raise KeyboardInterrupt from None
            raise
        else:
            fits.coefficients[i, used] = values
    return fits


def _began_as_interrupt(error: BaseException | None) -> bool:
    """A Ctrl-C during compiled code is raised while numba hands back the answer, and comes out as a SystemError."""
    while isinstance(error, SystemError):
        error = error.__cause__ or error.__context__
    return isinstance(error, KeyboardInterrupt)


def _choose(
    rule: LassoRule, sample: DrawnRows, columns: Ints, counts: Floats, held_out: Floats | None
) -> tuple[Ints, Floats, Bools, float]:
    """One resample's columns with their coefficients, its terms and its penalty."""
    constraints = rule.constraints
    target = np.nan if rule.q or isinstance(rule.penalty, str) else rule.penalty
    path = fit_path(sample, counts, rule.alpha, target, _most_columns(rule))
    used = columns[path.used]

    # The last place is for the intercept.
    nonzero = np.zeros((len(path.penalties), len(constraints.kept) + 1), bool)
    column, step = np.nonzero(path.coefficients)
    nonzero[step, constraints.terms.owner[used[column]]] = True
    selected = constraints.closed(nonzero[:, :-1] | constraints.kept)

    fits = constraints.small_enough(selected.sum(axis=1))
    if rule.q:
        fits &= np.logical_or.accumulate(selected & ~constraints.kept).sum(axis=1) <= rule.q
    last = len(fits) - 1 if fits.all() else int(fits.argmin()) - 1
    if rule.tunes and last > 0:
        assert held_out is not None
        last = tuned(sample, held_out, rule.alpha, path.penalties[: last + 1], str(rule.penalty))
    return used, path.coefficients[:, last], selected[last], path.penalties[last]


def _most_columns(rule: LassoRule) -> int | None:
    """A number of penalised columns beyond which a model is sure to have too many terms."""
    limits = [limit for limit in (rule.q, rule.constraints.max_terms) if limit is not None]
    if not limits:
        return None
    terms = rule.constraints.terms
    return int(np.sort(np.bincount(terms.owner[terms.intercept :]))[::-1][: min(limits)].sum())
