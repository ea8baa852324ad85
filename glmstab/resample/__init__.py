"""Resampling schemes. Each gives the one `Resamples` type."""

from glmstab.resample.bootstrap import Bootstrap
from glmstab.resample.resamples import ORIGINAL, Resamples
from glmstab.resample.scheme import Scheme
from glmstab.resample.units import Units

__all__ = ["ORIGINAL", "Bootstrap", "Resamples", "Scheme", "Units"]
