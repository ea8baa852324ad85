"""What users hold."""

from glmstab.results.frequencies import Frequencies, tabulate
from glmstab.results.result import Result
from glmstab.results.selection import Selection

__all__ = ["Frequencies", "Result", "Selection", "tabulate"]
