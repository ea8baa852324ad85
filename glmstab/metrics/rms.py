"""The indexes of `rms::validate`, under its names."""

from dataclasses import replace
from functools import partial

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.families import LINKS
from glmstab.metrics.metric import Metric
from glmstab.metrics.ranking import Ranking
from glmstab.metrics.scored import Scored
from glmstab.metrics.standard import STANDARD, constant

_LOGIT = LINKS["logit"]
_EMAX_GRID = np.arange(1, 2000) / 2000
_EMAX_LOGITS = _LOGIT.linear(_EMAX_GRID)
_EMAX_STRIDE = 27  # reaches both ends of the grid
_ZERO = partial(constant, 0.0)


def _likelihood_ratio(scored: Scored) -> Floats:
    """Of the recalibrated model against the null one, for each observation."""
    return scored.null_deviance - scored.recalibrated_deviance


def _dxy(scored: Scored) -> Floats:
    return 2 * scored.auc - 1


def _nagelkerke(scored: Scored) -> Floats:
    return np.expm1(-_likelihood_ratio(scored)) / np.expm1(-scored.null_deviance)


def _intercept(scored: Scored) -> Floats:
    return scored.intercept


def _emax(scored: Scored) -> Floats:
    """On rms's grid. The gap has one peak and one trough, so a coarse look shows where to search for each."""
    intercept, slope = scored.intercept[:, None], scored.slope[:, None]

    def gaps(places: Ints) -> Floats:
        return _LOGIT.mean(intercept + slope * _EMAX_LOGITS[places]) - _EMAX_GRID[places]

    coarse = np.arange(0, len(_EMAX_GRID), _EMAX_STRIDE)
    rough, around = gaps(coarse), np.arange(1 - _EMAX_STRIDE, _EMAX_STRIDE)
    near = np.hstack([coarse[extreme(rough, axis=1), None] + around for extreme in (np.argmax, np.argmin)])
    # A falling line sends a probability of 0 to 1.
    return np.where(scored.slope < 0, 1, np.abs(gaps(near.clip(0, len(_EMAX_GRID) - 1))).max(axis=1))


def _discrimination(scored: Scored) -> Floats:
    return _likelihood_ratio(scored) - 1 / scored.size


def _unreliability(scored: Scored) -> Floats:
    return scored.deviance - scored.recalibrated_deviance - 2 / scored.size


def _quality(scored: Scored) -> Floats:
    return _discrimination(scored) - _unreliability(scored)


def _gini(scored: Scored, values: Floats) -> Floats:
    """The mean absolute difference between two observations. Without an offset, `values` follow the predictions."""
    weights, given = scored.weights, scored.predictions
    pairs = (
        scored.rank_weights if given.offset is None else weights * Ranking(values, given.resolution).balance(weights)
    )
    return 2 * np.abs(np.vecdot(pairs, values)) / scored.total**2 * scored.size / (scored.size - 1)


def _g(scored: Scored) -> Floats:
    return np.where(scored.is_flat, 0, np.abs(scored.slope) * _gini(scored, scored.predictions.fitted_part))


def _gp(scored: Scored) -> Floats:
    return _gini(scored, np.tanh(scored.recalibrated / 2)) / 2  # a probability is (1 + tanh(logit / 2)) / 2


_INTERCEPT = Metric("Intercept", False, _intercept, calibrates=True)
_SLOPE = replace(STANDARD["slope"], name="Slope")
_G = Metric("g", False, _g, no_information=_ZERO)

LOGISTIC = (
    Metric("Dxy", False, _dxy, no_information=_ZERO, limits=(-1, 1)),
    Metric("R2", False, _nagelkerke, no_information=_ZERO, limits=(-np.inf, 1)),
    _INTERCEPT,
    _SLOPE,
    Metric("Emax", True, _emax, calibrates=True, limits=(0, 1)),
    Metric("D", False, _discrimination, no_information=_ZERO),
    Metric("U", True, _unreliability, calibrates=True),
    Metric("Q", False, _quality),
    replace(STANDARD["brier"], name="B"),
    _G,
    Metric("gp", False, _gp, no_information=_ZERO),
)
LEAST_SQUARES = (replace(STANDARD["r2"], name="R-square"), replace(STANDARD["mse"], name="MSE"), _G, _INTERCEPT, _SLOPE)
