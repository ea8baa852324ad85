"""The elastic net's solutions on one sample, on the scales that glmnet uses for penalties and coefficients."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from glmstab.arrays import Bools, Floats, Ints, Responses
from glmstab.fit.likelihood import CONSTANT_RESPONSE
from glmstab.models.survival.times import NO_EVENTS, RiskSets
from glmstab.search.lasso import newton, sequence

MOST_ACTIVE = 4000
_CODES = {"gaussian": newton.GAUSSIAN, "binomial": newton.BINOMIAL, "poisson": newton.POISSON, "cox": newton.COX}
_NO_RISK_SETS = ((np.zeros(0, np.intp),) * 4,) * 2, np.zeros(0)
_LEAST_PENALTY, _LEAST_IF_WIDE = 1e-4, 0.01  # of the largest, as in glmnet
_REASONS = {
    newton.DIVERGED: "the lasso did not converge",
    newton.CROWDED: "too many columns entered the lasso",
}


class NoSolution(Exception):
    """The reason that one resample fails."""


@dataclass(frozen=True, eq=False)
class DrawnRows:
    """The rows that one resample drew."""

    columns: Floats  # (p, n) the design, transposed; the intercept is first, if there is one
    intercept: bool
    free: Bools  # (p,) unpenalised
    y: Responses
    weights: Floats  # prior weights, without the counts
    offset: Floats
    family: Any  # the kind of model

    @property
    def code(self) -> int:
        return _CODES[self.family.name.removeprefix("quasi")]


@dataclass(frozen=True, eq=False)
class Path:
    penalties: Floats  # (L,) falling
    used: Ints  # (u,) the columns that are ever active
    coefficients: Floats  # (u, L)


def fit_path(sample: DrawnRows, counts: Floats, alpha: float, target: float = np.nan, most: int | None = None) -> Path:
    """Follow glmnet's penalties down to `target`, or until more than `most` penalised columns are in, or to the end."""
    if not len(sample.columns):
        return Path(np.zeros(1), np.zeros(0, np.intp), np.zeros((0, 1)))
    family, intercept = sample.code, sample.intercept
    w: Floats = counts * sample.weights
    rows = np.flatnonzero(w)
    w, y, offset = w[rows] / w.sum(), sample.y[rows], sample.offset[rows]
    if family == newton.GAUSSIAN:
        y, offset = y - offset, np.zeros(len(rows))
    risk_sets = _NO_RISK_SETS
    if family == newton.COX:
        sets, offset = RiskSets.of(y), offset - w @ offset
        y, risk_sets = sets.status, (sets.plans, sets.events_by_time((w * sets.status)[None])[0])  # type: ignore[assignment]
        if not y.any():
            raise NoSolution(NO_EVENTS)
    elif _is_constant(family, y, offset):
        raise NoSolution(CONSTANT_RESPONSE)
    Z, centres, multipliers, norms = sequence.standardise(
        sample.columns, rows, w, intercept, intercept or family == newton.COX
    )
    level = float(sample.family.link.linear(w @ y) - w @ offset) if intercept else 0.0

    # glmnet's ridge penalty is for a Gaussian response of variance 1, and its penalty factors have a mean of 1.
    spread, least_loss, eta = 1.0, 0.0, offset + level
    if family == newton.GAUSSIAN:
        spread = np.sqrt(w @ (y - level) ** 2)
        Z, y, w = _compressed(Z, (y - level) / spread, w)
        eta = np.zeros(len(y))
    elif family == newton.COX:
        least_loss = -2 * special.entr(risk_sets[1]).sum()
    else:
        least_loss = 2 * w @ (special.entr(y) + (special.entr(1 - y) if family == newton.BINOMIAL else y))
    p = len(Z)
    unit = spread * max(p - sample.free.sum(), 1) / max(p - intercept, 1)

    ratio = _LEAST_IF_WIDE if counts.sum() < p - intercept else _LEAST_PENALTY
    room = min(p, MOST_ACTIVE, 2 * len(y) + 2 if alpha == 1 else p)
    problem = (family, Z, y, w, sample.free, norms)
    status, penalties, used, values = sequence.follow(
        problem,
        *risk_sets,
        eta,
        intercept,
        least_loss,
        float(alpha),
        ratio,
        target / unit,
        p if most is None else most,
        room,
    )
    if status != newton.SOLVED:
        raise NoSolution(_REASONS[status])
    coefficients = values * (spread * multipliers[used, None])
    if intercept:
        coefficients[0] += level - centres[used] @ coefficients
    return Path(penalties * unit, used, coefficients)


def _is_constant(family: int, y: Floats, offset: Floats) -> bool:
    """Whether there is nothing to explain. With an offset, equal counts are unequal rates."""
    if not len(y):
        return True
    at_limit = y[0] == 0 or (family == newton.BINOMIAL and y[0] == 1)
    return bool(y.min() == y.max() and (at_limit or offset.min() == offset.max()))


def _compressed(Z: Floats, y: Floats, w: Floats) -> tuple[Floats, Floats, Floats]:
    """A least-squares problem with the same cross-products and few rows."""
    if len(y) <= 2 * len(Z):
        return Z, y, w
    both = np.vstack([Z, y]) * np.sqrt(w)
    values, vectors = np.linalg.eigh(both @ both.T)
    root = np.ascontiguousarray(vectors * np.sqrt(np.maximum(values, 0)))
    return root[:-1], root[-1], np.ones(len(root))
