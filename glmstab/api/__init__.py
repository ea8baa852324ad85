"""The calls that users make."""

from glmstab.api.calls import bootstrap, select
from glmstab.api.comparing import compare
from glmstab.api.examples import example
from glmstab.api.loading import load

__all__ = ["bootstrap", "compare", "example", "load", "select"]
