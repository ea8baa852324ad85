"""A GLM's metrics, by name."""

from dataclasses import replace
from operator import attrgetter

import numpy as np

from glmstab.arrays import Floats, Ints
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


def _delong(scored: GLMScored, clusters: Ints | None) -> float:
    """The AUC's variance (DeLong, DeLong and Clarke-Pearson, 1988), or with clusters Obuchowski's (1997)."""
    given, auc = scored.predictions, scored.auc[0]
    shares = np.array([given.y, 1 - given.y]).reshape(2, -1)
    weights = shares * np.ravel(scored.weights)
    totals = weights.sum(1, keepdims=True)
    # The share of the other outcome's rows that each row is rightly ranked against, less the AUC.
    balances = np.array([given.ranking.balance(weights[1])[0], -given.ranking.balance(weights[0])[0]])
    parts = ((1 + balances / totals[::-1]) / 2 - auc) * weights / totals
    if clusters is None:
        units = shares * np.ravel(scored.counts) * (1 if scored.trials is None else scored.trials) * (weights > 0)
        counts = units.sum(1)
        return float(
            np.divide(parts**2, units, out=np.zeros_like(units), where=units > 0).sum(1) @ (counts / (counts - 1))
        )
    sums, held = (np.array([np.bincount(clusters, row) for row in values]) for values in (parts, weights))
    counts, every = np.count_nonzero(held, axis=1), np.count_nonzero(held.sum(0))
    return float((sums**2).sum(1) @ (counts / (counts - 1)) + 2 * sums[0] @ sums[1] * every / (every - 1))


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
    Metric("auc", False, attrgetter("auc"), no_information=constant(0.5), limits=(0, 1), ranks=True, variance=_delong),
    mean_loss("brier", _brier_losses, _deviance_over_pairs, (0, 1)),
    replace(mean_loss("log_loss", attrgetter("log_losses"), _deviance_over_pairs), score=_log_loss),
    mean_loss("misclassification", _misclassified, _deviance_over_pairs, (0, 1)),
    *ANY_FAMILY.values(),
)
