"""Stability of term selection in GLMs, survival and ordinal models, and performance corrected for optimism.

>>> import glmstab as gs
>>> print(gs.bootstrap("y ~ age * trt | aic, hierarchy, B=500, cluster=clinic", gs.example("clinics")))
"""

from glmstab.api import bootstrap, compare, example, from_r, load, select
from glmstab.errors import GlmstabError, GlmstabWarning
from glmstab.procedure import Procedure, parse
from glmstab.results import Result, Selection, tabulate

__version__ = "0.2.0"
__all__ = [
    "GlmstabError",
    "GlmstabWarning",
    "Procedure",
    "Result",
    "Selection",
    "bootstrap",
    "compare",
    "example",
    "from_r",
    "load",
    "parse",
    "select",
    "tabulate",
]
