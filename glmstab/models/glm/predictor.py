"""Means from linear predictors."""

from typing import Any

import numpy as np

from glmstab.arrays import Floats
from glmstab.models.glm.links import EDGE
from glmstab.models.glm.scores import GLMPredictions
from glmstab.models.predictor import Predictor, Rows, Scale

OUT_OF_RANGE = "out of range"


class GLMPredictor(Predictor):
    """A mean that the family cannot have is brought back into range."""

    warnings = {
        OUT_OF_RANGE: "The model gives {count:,} of {total:,} rows a mean that the {name} family cannot have, so they "
        "were brought back into its range."
    }

    def on(self, rows: Rows) -> GLMPredictions:
        family, linear, mean, cases = self.kind, rows.linear, rows.returned, {}
        low, high = family.linear_range
        if mean is None and np.isfinite([low, high]).any():
            cases[OUT_OF_RANGE] = (linear <= low) | (linear >= high)
            linear = np.where(cases[OUT_OF_RANGE], self._edge(np.isfinite(low)), linear)
        if mean is None:
            with np.errstate(all="ignore"):
                mean = linear if family.link.name == "identity" else family.link.mean(linear)
        return GLMPredictions(family, rows.y, mean, linear, rows.offset, self.per_row, cases)

    def scale(self, type: str) -> Scale:
        if type == "link":
            return super().scale(type)
        return Scale(None, lambda eta: self.kind.link.mean(np.clip(eta, *self.kind.linear_range)), self.kind.link.slope)

    def _edge(self, below: Any) -> Floats:
        if self.kind.has_edge:
            return self.kind.link.linear(np.array(EDGE if below else 1 - EDGE))
        # No edge has a finite deviance, so the furthest that the fitted rows went must do.
        return np.where(self.counts * self.prior > 0, self.analysed.linear, np.inf).min(1, keepdims=True)
