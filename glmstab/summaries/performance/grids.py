"""Curves of calibration and of net benefit, and the points at which they are taken."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Floats
from glmstab.errors import GlmstabError
from glmstab.metrics import Calibration, Scored
from glmstab.metrics.benefit import net_benefit, treating_all
from glmstab.metrics.smoother import smooth
from glmstab.summaries.arguments import number, several

_POINTS = 50
_EQUAL = 1e-9  # relative, between predictions
_TRIMMED = 4  # the most extreme predictions at each end, which the curve does not reach; as in rms
_THRESHOLDS = np.arange(1, 100) / 100
_MOST_THRESHOLDS = 1000


@dataclass(frozen=True, eq=False)
class Curve:
    """Called on a batch, it gives (b, points). An ordinal model has one curve after another, for each threshold."""

    at: Callable[[Calibration, Floats], Floats]
    grids: Mapping[str, Floats]
    name: str  # of a point

    def __call__(self, scored: Scored) -> Floats:
        return np.hstack([self.at(each, self.grids[name]) for name, each in scored.calibrations().items()])

    @property
    def index(self) -> pd.Index:
        points = [(name, point) for name, grid in self.grids.items() for point in grid]
        index = pd.MultiIndex.from_tuples(points, names=["at_least", self.name])
        return index if len(self.grids) > 1 else index.droplevel("at_least")


def calibration_curve(original: Scored) -> Curve:
    return Curve(smooth, {name: _grid(curve) for name, curve in original.calibrations().items()}, "predicted")


def _grid(curve: Calibration) -> Floats:
    predicted = np.sort(curve.predicted[0, np.ravel(curve.weights) > 0])
    if not len(predicted):
        raise GlmstabError("No row was followed up to the horizon, so nothing is known of the risk by then.")
    trimmed = _TRIMMED if len(predicted) > 5 * _TRIMMED else 0
    low, high = predicted[trimmed], predicted[-1 - trimmed]
    return np.linspace(low, high, _POINTS if high - low > _EQUAL * abs(high) else 1)


def checked_thresholds(thresholds: Any) -> tuple[float, ...] | None:
    if thresholds is None:
        return None
    if len(given := several("thresholds", thresholds)) > _MOST_THRESHOLDS:
        raise GlmstabError(f"There may be at most {_MOST_THRESHOLDS:,} thresholds, not {len(given):,}.")
    if any(each == 1 for each in given):
        raise GlmstabError("A threshold must be below 1, where the odds are finite.")
    return tuple(sorted({0.0 if each == 0 else number("thresholds", each, 0, 1) for each in given}))


def benefit_curve(original: Scored, thresholds: tuple[float, ...] | None) -> Curve:
    original.predictions.kind.require("risks", "", None)
    grid = _THRESHOLDS if thresholds is None else np.array(thresholds)
    return Curve(net_benefit, dict.fromkeys(original.calibrations(), grid), "threshold")


def benefit_without_a_model(scored: Scored, curve: Curve) -> dict[str, Any]:
    return {"all": replace(curve, at=treating_all)(scored)[0], "none": 0.0}
