"""GLMs fitted in batches: many resamples and many models at once, over one design."""

from glmstab.fit.aliasing import Aliasing
from glmstab.fit.final import Final, finish
from glmstab.fit.firth import Firth
from glmstab.fit.jackknife import Jackknife
from glmstab.fit.matrix import Matrix
from glmstab.fit.negbin import NegativeBinomial
from glmstab.fit.neighbours import Neighbours
from glmstab.fit.problem import Problem
from glmstab.fit.solutions import Solutions, merge
from glmstab.fit.solver import fit

__all__ = [
    "Aliasing",
    "Final",
    "Firth",
    "Jackknife",
    "Matrix",
    "NegativeBinomial",
    "Neighbours",
    "Problem",
    "Solutions",
    "finish",
    "fit",
    "merge",
]
