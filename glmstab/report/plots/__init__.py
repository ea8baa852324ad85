"""Tables as figures. Only this package imports matplotlib, and it is itself imported on first use."""

from glmstab.report.plots.canvas import Draw, draw_on, png
from glmstab.report.plots.estimates import calibration, coefficients, influence, instability
from glmstab.report.plots.stability import coselection, inclusion, models, path, sizes

__all__ = [
    "Draw",
    "calibration",
    "coefficients",
    "coselection",
    "draw_on",
    "inclusion",
    "influence",
    "instability",
    "models",
    "path",
    "png",
    "sizes",
]
