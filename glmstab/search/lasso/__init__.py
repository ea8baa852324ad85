"""The lasso and elastic net, with glmnet's answers. Importing this package loads numba, so do it on first use."""

from glmstab.search.lasso.search import LassoFits, LassoRule, lasso

__all__ = ["LassoFits", "LassoRule", "lasso"]
