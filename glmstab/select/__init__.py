"""Searches, criteria, screening and ties, for a batch of replicates at once."""

from glmstab.select.abe import abe
from glmstab.select.constraints import Constraints
from glmstab.select.criteria import NO_DISPERSION, Criterion, Information
from glmstab.select.crossvalidation import CrossValidated
from glmstab.select.fastbw import fastbw
from glmstab.select.significance import Significance
from glmstab.select.stepwise import stepwise
from glmstab.select.task import NO_CONVERGENCE, Outcome, Task
from glmstab.select.ties import Ties
from glmstab.select.whole_models import among

__all__ = [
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
    "fastbw",
    "stepwise",
]
