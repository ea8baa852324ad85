"""The penalty that cross-validation chooses, by the rules of `cv.glmnet`."""

import numpy as np
from scipy import special

from glmstab.arrays import Floats, Ints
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
    losses, weights = [], []
    for held in held_out:
        try:
            path = fit_path(sample, counts - held, alpha)
        except NoSolution as reason:
            raise NoSolution(f"{reason} in a fold of the cross-validation") from None
        rows = np.flatnonzero(held)
        losses.append(_deviances(sample, rows, _linear(sample, rows, path, penalties)))
        weights.append(held[rows] * sample.weights[rows])

    if counts.sum() < _FEWEST_ROWS_A_FOLD * len(held_out):
        loss, weight, size = np.concatenate(losses), np.concatenate(weights), counts.sum()
    else:
        weight, size = np.array([part.sum() for part in weights]), len(held_out)
        loss = np.array([part @ rows for part, rows in zip(weights, losses, strict=True)]) / weight[:, None]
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


def _deviances(sample: DrawnRows, rows: Ints, eta: Floats) -> Floats:
    if sample.family.distribution == "binomial":
        eta = np.clip(eta, -_FURTHEST_LOGIT, _FURTHEST_LOGIT)
    elif sample.family.distribution == "poisson":
        eta = np.maximum(eta, np.log(_LEAST_MEAN * sample.y.mean()))
    return sample.family.unit_deviance(sample.y[rows, None], sample.family.link.mean(eta))
