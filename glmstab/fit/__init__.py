"""GLMs fitted in batches: many resamples and many models at once, over one design."""

from glmstab.fit.aliasing import Aliasing
from glmstab.fit.final import Final, finish
from glmstab.fit.firth import Firth
from glmstab.fit.matrix import Matrix
from glmstab.fit.models import Models, merge
from glmstab.fit.negbin import NegativeBinomial
from glmstab.fit.neighbours import Neighbours
from glmstab.fit.problem import Problem
from glmstab.fit.solver import fit

__all__ = [
    "Aliasing",
    "Final",
    "Firth",
    "Matrix",
    "Models",
    "NegativeBinomial",
    "Neighbours",
    "Problem",
    "finish",
    "fit",
    "merge",
]
