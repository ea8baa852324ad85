"""A model's equation, for a reader or as source code."""

from collections.abc import Callable

from glmstab.notation import Equation
from glmstab.report.equation.python import Python
from glmstab.report.equation.r import R
from glmstab.report.equation.readable import Latex, Text

FORMATS: dict[str, Callable[[Equation], object]] = {"text": Text, "latex": Latex, "r": R, "python": Python}
