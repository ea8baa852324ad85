"""A GLM's metrics, by name."""

from dataclasses import replace
from operator import attrgetter

import numpy as np

from glmstab.arrays import Floats
from glmstab.metrics import Metric, constant, mean_loss
from glmstab.metrics.metric import RowLosses, mean_of
from glmstab.metrics.relative import SLOPE
from glmstab.metrics.smoother import calibration_index
from glmstab.models.glm.scores import GLMPredictions, GLMScored

_HALF = 0.5 - 1e-9  # a probability of a half, to within rounding, predicts the event


def _deviance_over_pairs(rows: RowLosses, scored: GLMScored) -> float:
    """Over all pairs, a deviance splits: predictions against the mean response, and that mean against responses."""
    given, level = scored.predictions, scored.mean_response[:, None]
    flat = np.broadcast_to(level, given.mean.shape)
    predicting_level = replace(given, mean=flat, linear=given.family.link.linear(flat))
    parts = replace(given, y=flat), predicting_level, replace(predicting_level, y=flat)
    predictions_part, responses_part, overlap = (mean_of(rows, replace(scored, predictions=part)) for part in parts)
    return float((predictions_part + responses_part - overlap)[0])


def _absolute_over_pairs(_: RowLosses, scored: GLMScored) -> float:
    """The integral of the chance that a response and a prediction lie on opposite sides of a point."""
    shares = scored.weights.ravel() / scored.total[0]
    values = np.concatenate([scored.predictions.y.ravel(), scored.predictions.mean[0]])
    order = np.argsort(values)
    responses, predictions = (
        np.concatenate(part)[order].cumsum()[:-1] for part in ((shares, 0 * shares), (0 * shares, shares))
    )
    return float(np.diff(values[order]) @ (responses * (1 - predictions) + predictions * (1 - responses)))


def _absolute_errors(predictions: GLMPredictions) -> Floats:
    return np.abs(predictions.residuals)


def _brier_losses(predictions: GLMPredictions) -> Floats:
    within = predictions.y * (1 - predictions.y)
    return predictions.squared_errors + within if within.any() else predictions.squared_errors


def _misclassified(predictions: GLMPredictions) -> Floats:
    return np.abs(predictions.y - (predictions.mean >= _HALF))


def _log_loss(scored: GLMScored) -> Floats:
    return scored.deviance / 2


def _r2(scored: GLMScored) -> Floats:
    return 1 - scored.deviance / scored.null_deviance


def _r2_over_pairs(scored: GLMScored) -> float:
    return 1 - _deviance_over_pairs(attrgetter("scored_deviances"), scored) / float(scored.null_deviance[0])


def _citl(scored: GLMScored) -> Floats:
    predictions = scored.predictions
    if predictions.binomial and predictions.family.link.name == "log":
        # One predicted risk of 1 would bar any shift upwards, so this is the shift that matches the number of events.
        return np.log(
            np.where(scored.mean_response > 0, scored.mean_response, np.nan) / scored.average(predictions.mean)
        )
    return scored.shift


def _observed_over_expected(scored: GLMScored) -> Floats:
    expected = scored.average(scored.predictions.mean)
    return scored.mean_response / np.where(expected > 0, expected, np.nan)


def _by_name(*metrics: Metric) -> dict[str, Metric]:
    return {metric.name: metric for metric in metrics}


ANY_FAMILY = _by_name(
    mean_loss("mse", attrgetter("squared_errors"), _deviance_over_pairs),
    mean_loss("mae", _absolute_errors, _absolute_over_pairs),
    mean_loss("deviance", attrgetter("deviances"), _deviance_over_pairs),
    Metric("r2", False, _r2, no_information=_r2_over_pairs, limits=(-np.inf, 1)),
    Metric("citl", False, _citl, calibrates=True),
    Metric("oe", False, _observed_over_expected, calibrates=True, limits=(0, np.inf)),
    SLOPE,
    Metric("ici", True, calibration_index, limits=(0, np.inf)),
)
ALL = _by_name(
    Metric("auc", False, attrgetter("auc"), no_information=constant(0.5), limits=(0, 1), ranks=True),
    mean_loss("brier", _brier_losses, _deviance_over_pairs, (0, 1)),
    replace(mean_loss("log_loss", attrgetter("log_losses"), _deviance_over_pairs), score=_log_loss),
    mean_loss("misclassification", _misclassified, _deviance_over_pairs, (0, 1)),
    *ANY_FAMILY.values(),
)
