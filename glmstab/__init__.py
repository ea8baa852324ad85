"""Stability of GLM term selection, and performance corrected for optimism."""
