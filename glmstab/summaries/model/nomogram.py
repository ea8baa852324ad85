"""A model as scales of points, which add up to its linear predictor."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from glmstab.arrays import Floats
from glmstab.errors import GlmstabError
from glmstab.learners.selected import SelectedModel
from glmstab.models import Predictor
from glmstab.summaries.model.covariates import Covariates
from glmstab.summaries.model.effects import rows_at

_MOST_SCALES = 40
_READ_AT = 400  # totals


class Scale(NamedTuple):
    """Numbers that lie between its `values` may be marked too, if it is `continuous`."""

    title: str
    values: list[Any]
    points: Floats
    continuous: bool


class Nomogram(NamedTuple):
    scales: list[Scale]
    total: float  # the most points that can be had
    readings: list[Scale]  # against the total


def nomogram(model: SelectedModel, predictor: Predictor, covariates: Covariates) -> Nomogram:
    """Of columns that interact, one has a scale for each setting of the others. The widest effect has 100 points."""
    coefficients = model.estimates.scoring[0]
    if model.final is not None and model.final.separated.any():
        raise GlmstabError(
            "A coefficient is infinite, so its points would be too.", fix=model.batch.design.kind.against_separation
        )
    typical = model.batch.learned.apply(covariates.frame([{}]), terms=model.selected)
    base = float(typical.X[0] @ coefficients)
    groups: list[list[Scale]] = []
    for names in covariates.groups:
        along = max(names, key=lambda name: (covariates[name].continuous, len(covariates[name].values)))
        groups.append([])
        for held in _settings(covariates, [name for name in names if name != along]):
            if sum(map(len, groups)) == _MOST_SCALES:
                raise GlmstabError(f"The nomogram would have over {_MOST_SCALES} scales.", fix="Give the `equation()`.")
            own = covariates[along]
            effect = rows_at(model, covariates, [{**held, along: value} for value in own.values]) @ coefficients - base
            title = along + f" ({', '.join(f'{k} = {shown(v)}' for k, v in held.items())})" * bool(held)
            groups[-1].append(Scale(title, own.values, effect, own.continuous))
    lows, highs = (
        np.array([end([end(scale.points) for scale in group]) for group in groups]) for end in (np.nanmin, np.nanmax)
    )
    unit = (highs - lows).max() / 100 or 1
    scales = [
        s._replace(points=(s.points - low) / unit) for group, low in zip(groups, lows, strict=True) for s in group
    ]
    totals = np.linspace(0, (highs - lows).sum() / unit, _READ_AT)
    linear = base + lows.sum() + totals * unit + (0 if typical.offset is None else typical.offset[0])
    with np.errstate(all="ignore"):
        readings = [Scale(name, values.tolist(), totals, True) for name, values in predictor.readings(linear).items()]
    return Nomogram(scales, float(totals[-1]), readings)


def _settings(covariates: Covariates, names: list[str]) -> Iterator[Mapping[str, Any]]:
    own = [covariates[name] for name in names]
    values = (sorted({each.low, each.typical, each.high}) if each.continuous else each.values for each in own)
    return (dict(zip(names, setting, strict=True)) for setting in product(*values))


def shown(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.4g}"
