"""Searches, criteria, screening and ties, for a batch of replicates at once."""

from glmstab.select.abe import abe
from glmstab.select.constraints import Constraints
from glmstab.select.criteria import NO_DISPERSION, Criterion, Information
from glmstab.select.crossvalidation import CrossValidated
from glmstab.select.enumeration import count_models
from glmstab.select.exhaustive import HOPELESS, exhaustive
from glmstab.select.fastbw import fastbw
from glmstab.select.screening import decorrelate, screen
from glmstab.select.significance import Significance
from glmstab.select.stepwise import stepwise
from glmstab.select.task import NO_CONVERGENCE, Outcome, Task
from glmstab.select.ties import Ties
from glmstab.select.whole_models import among

__all__ = [
    "HOPELESS",
    "NO_CONVERGENCE",
    "NO_DISPERSION",
    "Constraints",
    "Criterion",
    "CrossValidated",
    "Information",
    "Outcome",
    "Significance",
    "Task",
    "Ties",
    "abe",
    "among",
    "count_models",
    "decorrelate",
    "exhaustive",
    "fastbw",
    "screen",
    "stepwise",
]
