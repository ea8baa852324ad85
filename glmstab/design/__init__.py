"""A formula and data to matrices, with R's meaning, and the transforms that each resample learns again."""

from glmstab.design.build import build_design
from glmstab.design.design import Design, Learned

__all__ = ["Design", "Learned", "build_design"]
