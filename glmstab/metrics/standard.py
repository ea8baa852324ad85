"""The metrics that can be asked for by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from glmstab.arrays import Floats
from glmstab.metrics.metric import Metric
from glmstab.metrics.predictions import Predictions
from glmstab.metrics.scored import Scored
from glmstab.metrics.smoother import lowess

RowLosses = Callable[[Predictions], Floats]
_ICI_POINTS = 50


def mean_loss(
    name: str,
    rows: RowLosses,
    over_pairs: Callable[[RowLosses, Scored], float],
    limits: tuple[float, float] = (0, np.inf),
) -> Metric:
    """The metric that is the weighted mean of each row's loss."""
    return Metric(name, True, partial(_mean_of, rows), rows, partial(over_pairs, rows), limits=limits)


def _mean_of(rows: RowLosses, scored: Scored) -> Floats:
    return scored.average(rows(scored.predictions))


def _deviance_over_pairs(rows: RowLosses, scored: Scored) -> float:
    """Over all pairs, a deviance splits: predictions against the mean response, and that mean against responses."""
    given, level = scored.predictions, scored.mean_response[:, None]
    flat = np.broadcast_to(level, given.mean.shape)
    predicting_level = replace(given, mean=flat, linear=given.family.link.linear(flat))
    parts = replace(given, y=flat), predicting_level, replace(predicting_level, y=flat)
    predictions_part, responses_part, overlap = (_mean_of(rows, replace(scored, predictions=part)) for part in parts)
    return float((predictions_part + responses_part - overlap)[0])


def _absolute_over_pairs(_: RowLosses, scored: Scored) -> float:
    """The integral of the chance that a response and a prediction lie on opposite sides of a point."""
    shares = scored.weights.ravel() / scored.total[0]
    values = np.concatenate([scored.predictions.y.ravel(), scored.predictions.mean[0]])
    order = np.argsort(values)
    responses, predictions = (
        np.concatenate(part)[order].cumsum()[:-1] for part in ((shares, 0 * shares), (0 * shares, shares))
    )
    return float(np.diff(values[order]) @ (responses * (1 - predictions) + predictions * (1 - responses)))


def constant(value: float, _: Scored) -> float:
    return value


def _squared_errors(predictions: Predictions) -> Floats:
    return predictions.squared_errors


def _absolute_errors(predictions: Predictions) -> Floats:
    return np.abs(predictions.residuals)


def _deviances(predictions: Predictions) -> Floats:
    return predictions.deviances


def _log_losses(predictions: Predictions) -> Floats:
    return predictions.log_losses


def _brier_losses(predictions: Predictions) -> Floats:
    return predictions.squared_errors + predictions.y * (1 - predictions.y)


def _misclassified(predictions: Predictions) -> Floats:
    """A probability of a half, to within rounding, predicts the event."""
    return np.abs(predictions.y - (predictions.mean >= 0.5 - 1e-9))


def _auc(scored: Scored) -> Floats:
    return scored.auc


def _r2(scored: Scored) -> Floats:
    return 1 - scored.deviance / scored.null_deviance


def _r2_over_pairs(scored: Scored) -> float:
    factor, rows = (2, _log_losses) if scored.predictions.binomial else (1, _deviances)
    return 1 - factor * _deviance_over_pairs(rows, scored) / float(scored.null_deviance[0])


def _citl(scored: Scored) -> Floats:
    predictions = scored.predictions
    if predictions.binomial and predictions.family.link.name == "log":
        # One predicted risk of 1 would bar any shift upwards, so this is the shift that matches the number of events.
        return np.log(
            np.where(scored.mean_response > 0, scored.mean_response, np.nan) / scored.average(predictions.mean)
        )
    return scored.shift


def _slope(scored: Scored) -> Floats:
    return scored.slope


def _observed_over_expected(scored: Scored) -> Floats:
    expected = scored.average(scored.predictions.mean)
    return scored.mean_response / np.where(expected > 0, expected, np.nan)


def smooth_responses(scored: Scored, at: Floats) -> Floats:
    """(b, points) the smoothed response at some predicted values, (points,) or (b, points)."""
    given = scored.predictions
    columns = (given.ranking.sort(values) for values in (given.mean, given.y, scored.weights))
    # The inverse links rank the means from the highest.
    rising = slice(None, None, -1 if given.family.link.name in ("inverse", "1/mu^2") else 1)
    points = np.broadcast_to(at, (len(given), at.shape[-1]))
    return np.array([lowess(*row) for row in zip(*(values[:, rising] for values in columns), points, strict=True)])


def _ici(scored: Scored) -> Floats:
    means = scored.predictions.mean
    seen = np.where(scored.weights > 0, means, np.nan)
    grids = np.linspace(np.fmin.reduce(seen, axis=1), np.fmax.reduce(seen, axis=1), _ICI_POINTS, axis=1)
    curves = smooth_responses(scored, grids)
    # A point whose neighbours all lie at the very edge of its window has no value, and is bridged.
    smooth = [
        np.interp(mean, grid[known], curve[known]) if known.any() else mean * np.nan
        for mean, grid, curve, known in zip(means, grids, curves, ~np.isnan(curves), strict=True)
    ]
    return scored.average(np.abs(np.array(smooth) - means))


STANDARD = {
    metric.name: metric
    for metric in (
        Metric("auc", False, _auc, no_information=partial(constant, 0.5), limits=(0, 1), ranks=True),
        mean_loss("brier", _brier_losses, _deviance_over_pairs, (0, 1)),
        mean_loss("log_loss", _log_losses, _deviance_over_pairs),
        mean_loss("misclassification", _misclassified, _deviance_over_pairs, (0, 1)),
        mean_loss("mse", _squared_errors, _deviance_over_pairs),
        mean_loss("mae", _absolute_errors, _absolute_over_pairs),
        mean_loss("deviance", _deviances, _deviance_over_pairs),
        Metric("r2", False, _r2, no_information=_r2_over_pairs, limits=(-np.inf, 1)),
        Metric("citl", False, _citl, calibrates=True),
        Metric("oe", False, _observed_over_expected, calibrates=True, limits=(0, np.inf)),
        Metric("slope", False, _slope, no_information=partial(constant, 0.0), calibrates=True, ranks=True),
        Metric("ici", True, _ici, limits=(0, np.inf)),
    )
}
