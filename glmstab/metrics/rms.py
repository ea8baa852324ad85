"""The indexes of `rms::validate`, under its names. Each reads a property of a kind's `Scored`."""

from operator import attrgetter
from typing import Any

import numpy as np
from scipy import special

from glmstab.arrays import Floats, Ints
from glmstab.metrics.metric import Metric, constant

_EMAX_GRID = np.arange(1, 2000) / 2000
_EMAX_LOGITS = special.logit(_EMAX_GRID)
_EMAX_STRIDE = 27  # reaches both ends of the grid
_ZERO = constant(0.0)


def _emax(scored: Any) -> Floats:
    """On rms's grid. The gap has one peak and one trough, so a coarse look shows where to search for each."""
    intercept, slope = scored.intercept[:, None], scored.slope[:, None]

    def gaps(places: Ints) -> Floats:
        return special.expit(intercept + slope * _EMAX_LOGITS[places]) - _EMAX_GRID[places]

    coarse = np.arange(0, len(_EMAX_GRID), _EMAX_STRIDE)
    rough, around = gaps(coarse), np.arange(1 - _EMAX_STRIDE, _EMAX_STRIDE)
    near = np.hstack([coarse[extreme(rough, axis=1), None] + around for extreme in (np.argmax, np.argmin)])
    # A falling line sends a probability of 0 to 1.
    return np.where(scored.slope < 0, 1, np.abs(gaps(near.clip(0, len(_EMAX_GRID) - 1))).max(axis=1))


def _quality(scored: Any) -> Floats:
    return scored.discrimination - scored.unreliability


_INDEXES = {
    index.name: index
    for index in (
        Metric("Dxy", False, attrgetter("dxy"), no_information=_ZERO, limits=(-1, 1), ported=True),
        Metric("R2", False, attrgetter("nagelkerke"), no_information=_ZERO, limits=(-np.inf, 1), ported=True),
        Metric("Intercept", False, attrgetter("intercept"), calibrates=True, ported=True),
        Metric("Slope", False, attrgetter("slope"), no_information=_ZERO, calibrates=True, ranks=True, ported=True),
        Metric("Emax", True, _emax, calibrates=True, limits=(0, 1), ported=True),
        Metric("D", False, attrgetter("discrimination"), no_information=_ZERO, ported=True),
        Metric("U", True, attrgetter("unreliability"), calibrates=True, ported=True),
        Metric("Q", False, _quality, ported=True),
        Metric("g", False, attrgetter("g"), no_information=_ZERO, ported=True),
        Metric("gp", False, attrgetter("gp"), no_information=_ZERO, ported=True),
    )
}


def indexes(*names: str) -> tuple[Metric, ...]:
    return tuple(_INDEXES[name] for name in names)
