"""Resampling schemes. Each gives the one `Resamples` type."""

from glmstab.resample.blocks import Blocks
from glmstab.resample.bootstrap import Bootstrap
from glmstab.resample.exact import Exact
from glmstab.resample.given import Given, read_positions
from glmstab.resample.like_r import MAX_R_UNITS, RBootstrap, Replay, RSubsample
from glmstab.resample.resamples import ORIGINAL, Resamples
from glmstab.resample.scheme import Scheme
from glmstab.resample.simulated import GeneratingModel, Parametric, Residual, Simulated, Simulator, Wild
from glmstab.resample.splits import Folds, Pairs, Subsample
from glmstab.resample.units import Units

__all__ = [
    "MAX_R_UNITS",
    "ORIGINAL",
    "Blocks",
    "Bootstrap",
    "Exact",
    "Folds",
    "GeneratingModel",
    "Given",
    "Pairs",
    "Parametric",
    "RBootstrap",
    "RSubsample",
    "Replay",
    "Resamples",
    "Residual",
    "Scheme",
    "Simulated",
    "Simulator",
    "Subsample",
    "Units",
    "Wild",
    "read_positions",
]
