"""Means from linear predictors."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from glmstab.arrays import Floats
from glmstab.models.glm.links import EDGE
from glmstab.models.glm.scores import GLMPredictions
from glmstab.models.predictor import Predictor, Rows, Scale
from glmstab.notation import Answer, Expression, Statement, Symbol, apply, inverse_link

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

    def readings(self, linear: Floats) -> dict[str, Floats]:
        return {"Probability" if self.kind.highest == 1 else "Mean": self.on(Rows(linear, linear[None])).mean[0]}

    def written(self, eta: Symbol, strata: Mapping[str, Expression]) -> tuple[list[Statement], dict[str, Answer]]:
        low, high = self.kind.linear_range
        within: Expression = eta
        if np.isfinite([low, high]).any():
            outside = apply("<=", eta, low) if np.isfinite(low) else apply(">=", eta, high)
            within = apply("ifelse", outside, self._edge(np.isfinite(low)).item(), eta)
        title = "probability" if self.kind.highest == 1 else "mean"
        link = Answer(self.kind.linear_predictor_is, within)
        return [], {"link": link, "response": Answer(title, inverse_link(self.kind.link.name, within))}

    def scale(self, type: str) -> Scale:
        if type == "link":
            return super().scale(type)
        return Scale(None, lambda eta: self.kind.link.mean(np.clip(eta, *self.kind.linear_range)), self.kind.link.slope)

    def _edge(self, below: Any) -> Floats:
        if self.kind.has_edge:
            return self.kind.link.linear(np.array(EDGE if below else 1 - EDGE))
        # No edge has a finite deviance, so the furthest that the fitted rows went must do.
        return np.where(self.counts * self.prior > 0, self.analysed.linear, np.inf).min(1, keepdims=True)
