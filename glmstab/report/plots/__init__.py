"""Tables as figures. Only this package imports matplotlib, and it is itself imported on first use."""

from glmstab.report.plots.canvas import Draw, draw_on, png
from glmstab.report.plots.estimates import calibration, coefficients, influence, instability
from glmstab.report.plots.model import curves, effects, forest
from glmstab.report.plots.nomogram import nomogram
from glmstab.report.plots.stability import coselection, inclusion, models, path, sizes
from glmstab.report.plots.validation import banded_calibration, decision, groups

__all__ = [
    "Draw",
    "banded_calibration",
    "calibration",
    "coefficients",
    "coselection",
    "curves",
    "decision",
    "draw_on",
    "effects",
    "forest",
    "groups",
    "inclusion",
    "influence",
    "instability",
    "models",
    "nomogram",
    "path",
    "png",
    "sizes",
]
