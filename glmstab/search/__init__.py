"""Searches, criteria, screening and ties, for a batch of replicates at once."""

from glmstab.fit.likelihood import NO_CONVERGENCE
from glmstab.search.abe import abe
from glmstab.search.alternating import alternating
from glmstab.search.constraints import Constraints
from glmstab.search.criteria import NO_DISPERSION, Criterion, Information
from glmstab.search.crossvalidation import CrossValidated
from glmstab.search.enumeration import count_models
from glmstab.search.exhaustive import HOPELESS, exhaustive
from glmstab.search.fastbw import fastbw
from glmstab.search.mfp import mfp
from glmstab.search.pooled import PooledTests
from glmstab.search.screening import decorrelate, screen
from glmstab.search.significance import Significance
from glmstab.search.stepwise import stepwise
from glmstab.search.task import NO_MODEL, PERFECT_FIT, Members, Outcome, Task
from glmstab.search.ties import Ties
from glmstab.search.whole_models import among
from glmstab.search.whole_path import best_on_path

__all__ = [
    "HOPELESS",
    "NO_CONVERGENCE",
    "NO_DISPERSION",
    "NO_MODEL",
    "PERFECT_FIT",
    "Constraints",
    "Criterion",
    "CrossValidated",
    "Information",
    "Members",
    "Outcome",
    "PooledTests",
    "Significance",
    "Task",
    "Ties",
    "abe",
    "alternating",
    "among",
    "best_on_path",
    "count_models",
    "decorrelate",
    "exhaustive",
    "fastbw",
    "mfp",
    "screen",
    "stepwise",
]
