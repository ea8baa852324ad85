"""Performance corrected for optimism, and the tables about the model that the user takes away."""

from glmstab.summaries.performance.curves import calibrated_rows, calibration, corrected_slope, instability, net_benefit
from glmstab.summaries.performance.differences import paired_differences
from glmstab.summaries.performance.groups import by_group
from glmstab.summaries.performance.overview import PerformanceSummary, performance_summary
from glmstab.summaries.performance.scoring import ScoreBatch, Scores
from glmstab.summaries.performance.tables import performance, scores

__all__ = [
    "PerformanceSummary",
    "ScoreBatch",
    "Scores",
    "by_group",
    "calibrated_rows",
    "calibration",
    "corrected_slope",
    "instability",
    "net_benefit",
    "paired_differences",
    "performance",
    "performance_summary",
    "scores",
]
