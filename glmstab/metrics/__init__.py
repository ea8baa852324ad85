"""Scores of a batch of predictions. Each kind of model brings its own metrics, and builds them from these parts."""

from glmstab.metrics.metric import Metric, Scorer, constant, mean_loss
from glmstab.metrics.scored import Calibration, Predictions, Scored
from glmstab.metrics.user import Loss, numbers_per_row, user_metric

__all__ = [
    "Calibration",
    "Loss",
    "Metric",
    "Predictions",
    "Scored",
    "Scorer",
    "constant",
    "mean_loss",
    "numbers_per_row",
    "user_metric",
]
