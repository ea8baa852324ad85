"""Scores of a batch of predictions."""

from glmstab.families.links import EDGE
from glmstab.metrics.choice import METRIC_NAMES, choose_metrics, default_metrics
from glmstab.metrics.metric import Metric, Scorer
from glmstab.metrics.predictions import Predictions
from glmstab.metrics.scored import Scored
from glmstab.metrics.standard import STANDARD, smooth_responses
from glmstab.metrics.user import Loss, numbers_a_row

__all__ = [
    "EDGE",
    "METRIC_NAMES",
    "STANDARD",
    "Loss",
    "Metric",
    "Predictions",
    "Scored",
    "Scorer",
    "choose_metrics",
    "default_metrics",
    "numbers_a_row",
    "smooth_responses",
]
