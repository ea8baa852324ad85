"""The calls that users make."""

from glmstab.api.calls import bootstrap, select
from glmstab.api.comparing import compare
from glmstab.api.examples import example
from glmstab.api.loading import load
from glmstab.api.porting import from_r

__all__ = ["bootstrap", "compare", "example", "from_r", "load", "select"]
