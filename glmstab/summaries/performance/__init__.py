"""Performance corrected for optimism, and the tables about the model that the user takes away."""

from glmstab.summaries.performance.scoring import ScoreBatch, Scores

__all__ = ["ScoreBatch", "Scores"]
