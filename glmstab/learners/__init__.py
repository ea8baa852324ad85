"""Whole procedures, built in or the user's own, behind one seam."""

from glmstab.learners.batch import Batch
from glmstab.learners.builtin import builtin_learner, jackknifes
from glmstab.learners.learner import Estimates, Fits, Fitted, Learner
from glmstab.learners.remedies import remedy_for
from glmstab.learners.rules import kept_terms, search_space
from glmstab.learners.stated import fit_model, stated
from glmstab.learners.width import check_width

__all__ = [
    "Batch",
    "Estimates",
    "Fits",
    "Fitted",
    "Learner",
    "builtin_learner",
    "check_width",
    "fit_model",
    "jackknifes",
    "kept_terms",
    "remedy_for",
    "search_space",
    "stated",
]
