"""Likelihoods maximised in batches: many resamples and many models at once, over one design."""

from glmstab.fit.aliasing import Aliasing
from glmstab.fit.final import Final, finish
from glmstab.fit.jackknife import Jackknife
from glmstab.fit.likelihood import Likelihood
from glmstab.fit.matrix import Matrix
from glmstab.fit.neighbours import Neighbours
from glmstab.fit.solutions import Solutions, merge
from glmstab.fit.solver import fit

__all__ = [
    "Aliasing",
    "Final",
    "Jackknife",
    "Likelihood",
    "Matrix",
    "Neighbours",
    "Solutions",
    "finish",
    "fit",
    "merge",
]
