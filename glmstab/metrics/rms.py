"""The indexes of `rms::validate`, under its names."""

from dataclasses import replace
from functools import partial

import numpy as np

from glmstab.arrays import Floats
from glmstab.families import LINKS
from glmstab.metrics.metric import Metric
from glmstab.metrics.ranking import Ranking
from glmstab.metrics.scored import Scored
from glmstab.metrics.standard import STANDARD, auc, constant

_LOGIT = LINKS["logit"]
_EMAX_GRID = np.arange(1, 2000) / 2000
_ZERO = partial(constant, 0.0)


def _likelihood_ratio(scored: Scored) -> Floats:
    """Of the recalibrated model against the null one, for each observation."""
    return scored.null_deviance - scored.recalibrated_deviance


def _dxy(scored: Scored) -> Floats:
    return 2 * auc(scored) - 1


def _nagelkerke(scored: Scored) -> Floats:
    return np.expm1(-_likelihood_ratio(scored)) / np.expm1(-scored.null_deviance)


def _intercept(scored: Scored) -> Floats:
    return scored.intercept


def _emax(scored: Scored) -> Floats:
    recalibrated = _LOGIT.mean(scored.intercept[:, None] + scored.slope[:, None] * _LOGIT.linear(_EMAX_GRID))
    # A falling line sends a probability of 0 to 1.
    return np.where(scored.slope < 0, 1, np.abs(recalibrated - _EMAX_GRID).max(axis=1))


def _discrimination(scored: Scored) -> Floats:
    return _likelihood_ratio(scored) - 1 / scored.size


def _unreliability(scored: Scored) -> Floats:
    return scored.deviance - scored.recalibrated_deviance - 2 / scored.size


def _quality(scored: Scored) -> Floats:
    return _discrimination(scored) - _unreliability(scored)


def _gini(scored: Scored, values: Floats, ranking: Ranking) -> Floats:
    return ranking.gini_mean_difference(values, scored.weights) * scored.size / (scored.size - 1)


def _g(scored: Scored) -> Floats:
    given = scored.predictions
    ranking = given.ranking if given.offset is None else Ranking(given.fitted_part, given.resolution)
    return np.where(scored.is_flat, 0, np.abs(scored.slope) * _gini(scored, given.fitted_part, ranking))


def _gp(scored: Scored) -> Floats:
    given, linear = scored.predictions, scored.recalibrated
    ranking = given.ranking if given.offset is None else Ranking(linear, given.resolution)
    return _gini(scored, _LOGIT.mean(linear), ranking)


_INTERCEPT = Metric("Intercept", False, _intercept, calibrates=True)
_SLOPE = replace(STANDARD["slope"], name="Slope")
_G = Metric("g", False, _g, no_information=_ZERO)

LOGISTIC = (
    Metric("Dxy", False, _dxy, no_information=_ZERO),
    Metric("R2", False, _nagelkerke, no_information=_ZERO),
    _INTERCEPT,
    _SLOPE,
    Metric("Emax", True, _emax, calibrates=True),
    Metric("D", False, _discrimination, no_information=_ZERO),
    Metric("U", True, _unreliability, calibrates=True),
    Metric("Q", False, _quality),
    replace(STANDARD["brier"], name="B"),
    _G,
    Metric("gp", False, _gp, no_information=_ZERO),
)
LEAST_SQUARES = (replace(STANDARD["r2"], name="R-square"), replace(STANDARD["mse"], name="MSE"), _G, _INTERCEPT, _SLOPE)
