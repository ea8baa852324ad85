"""Generalised linear models. Only the registry and the lasso import this package."""
