"""The calls that users make."""

from glmstab.api.calls import bootstrap, select
from glmstab.api.comparing import compare
from glmstab.api.examples import example

__all__ = ["bootstrap", "compare", "example", "select"]
