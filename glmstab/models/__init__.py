"""The kinds of model, behind one seam. docs/development/extending.md says how to add one."""

from glmstab.models.base import ModelKind
from glmstab.models.predictor import Predictor, Rows
from glmstab.models.registry import KINDS, Family, register

__all__ = ["KINDS", "Family", "ModelKind", "Predictor", "Rows", "register"]
