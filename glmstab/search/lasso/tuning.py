"""The penalty that cross-validation chooses, by the rules of `cv.glmnet`."""

import numpy as np
from scipy import special

from glmstab.arrays import TINY, Floats, Ints
from glmstab.fit import Matrix
from glmstab.models.survival.cox import Cox
from glmstab.search.lasso.newton import BINOMIAL, COX, POISSON
from glmstab.search.lasso.path import DrawnRows, NoSolution, Path, fit_path

_FURTHEST_LOGIT = special.logit(1 - 1e-5)
# Of the mean count. A kept term can separate in a fold, and its loss must not depend on where the iterations stopped.
_LEAST_MEAN = 1e-8
_FEWEST_ROWS_A_FOLD = 3


def tuned(sample: DrawnRows, held_out: Floats, alpha: float, penalties: Floats, rule: str) -> int:
    """The place among `penalties` of lambda.min or lambda.1se. `held_out` is (folds, n), the counts of each fold."""
    counts = held_out.sum(axis=0)
    held_out = held_out[held_out @ sample.weights > 0]
    if len(held_out) < 2:
        raise NoSolution("too few distinct units to cross-validate")
    losses, weights, score = [], [], _added_deviance if sample.code == COX else _row_deviances
    for held in held_out:
        try:
            path = fit_path(sample, counts - held, alpha)
        except NoSolution as reason:
            raise NoSolution(f"{reason} in a fold of the cross-validation") from None
        loss, weight = score(sample, counts, held, path, penalties)
        losses.append(loss)
        weights.append(weight)

    if counts.sum() < _FEWEST_ROWS_A_FOLD * len(held_out) and sample.code != COX:
        loss, weight, size = np.concatenate(losses), np.concatenate(weights), counts.sum()
    else:
        weight, size = np.array([part.sum() for part in weights]), len(held_out)
        loss = np.array([part @ rows for part, rows in zip(weights, losses, strict=True)]) / (weight[:, None] + TINY)
    mean = weight @ loss / weight.sum()
    best = int(mean.argmin())
    if rule == "min":
        return best
    error = np.sqrt(weight @ (loss[:, best] - mean[best]) ** 2 / weight.sum() / (size - 1))
    return int(np.argmax(mean <= mean[best] + error))


def _linear(sample: DrawnRows, rows: Ints, path: Path, penalties: Floats) -> Floats:
    """(rows, penalties) linear predictors, interpolated between the path's own penalties and constant beyond them."""
    eta = sample.columns[path.used[:, None], rows].T @ path.coefficients + sample.offset[rows, None]
    place = np.interp(-penalties, -path.penalties, np.arange(len(path.penalties)))
    left, right = np.floor(place).astype(np.intp), np.ceil(place).astype(np.intp)
    return eta[:, left] + (place - left) * (eta[:, right] - eta[:, left])


def _row_deviances(
    sample: DrawnRows, counts: Floats, held: Floats, path: Path, penalties: Floats
) -> tuple[Floats, Floats]:
    """(rows, penalties) of the held-out rows, and their weights."""
    rows = np.flatnonzero(held)
    eta = _linear(sample, rows, path, penalties)
    if sample.code == BINOMIAL:
        eta = np.clip(eta, -_FURTHEST_LOGIT, _FURTHEST_LOGIT)
    elif sample.code == POISSON:
        eta = np.maximum(eta, np.log(_LEAST_MEAN * sample.y.mean()))
    deviances = sample.family.unit_deviance(sample.y[rows, None], sample.family.link.mean(eta))
    return deviances, held[rows] * sample.weights[rows]


def _added_deviance(
    sample: DrawnRows, counts: Floats, held: Floats, path: Path, penalties: Floats
) -> tuple[Floats, Floats]:
    """(1, penalties) what the held-out rows add to a Cox model's deviance, per event; and those events' weight."""
    n, size = len(counts), len(penalties)
    eta, both = _linear(sample, np.arange(n), path, penalties).T, np.array([counts, counts - held])
    breslow = Cox(settings={"ties": "breslow"}).likelihood(
        Matrix(np.zeros((n, 0)), False), sample.y, np.tile(eta, (2, 1)), sample.weights, both.repeat(size, axis=0)
    )
    every, none = np.arange(2 * size), np.zeros((2 * size, 1), np.intp)
    events = breslow.sets.events_by_time(both * sample.weights * breslow.sets.status)
    saturated = -2 * special.entr(events).sum(1, keepdims=True)
    together, apart = breslow.evaluate(every, none, 0.0 * none, False)[0].reshape(2, size) - saturated
    weight = (held * sample.weights) @ breslow.sets.status
    return (together - apart)[None] / (weight or np.inf), np.array([weight])
