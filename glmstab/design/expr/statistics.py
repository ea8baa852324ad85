"""R's summaries, `scale` and `poly`, learned from each resample. Missing values are always left out."""

from collections.abc import Callable

import numpy as np

from glmstab.arrays import Floats
from glmstab.design.expr.sample import Sample
from glmstab.design.expr.scope import Site
from glmstab.design.expr.values import Value, columns_value

MAX_DEGREE = 25

_QUARTILES = np.linspace(0, 1, 5)[None]


def _summarise(site: Site, x: Value, statistic: Callable[[Sample], Floats]) -> Value:
    site.scope.numbers(x)
    if not x.per_row:
        return Value("number", statistic(Sample(x.data, np.ones(x.data.shape))), per_row=False)
    return Value("number", site.learn(lambda: statistic(site.scope.sample(x))), per_row=False)


def summary(statistic: Callable[[Sample], Floats]) -> Callable[..., Value]:
    def function(site: Site, x: Value, *, na_rm: Value | None = None) -> Value:
        site.flag(na_rm, "na.rm")
        return _summarise(site, x, statistic)

    return function


def extreme(end: int, choose: np.ufunc) -> Callable[..., Value]:
    def function(site: Site, *values: Value, na_rm: Value | None = None) -> Value:
        site.flag(na_rm, "na.rm")

        def of(value: Value) -> Floats:
            if not value.per_row:
                return choose.reduce(site.scope.numbers(value), axis=1, keepdims=True)
            site.scope.numbers(value)
            return site.scope.learn(("range", value.node), lambda: site.scope.sample(value).extremes())[:, [end]]

        return Value("number", choose.reduce(np.broadcast_arrays(*map(of, values))), per_row=False)

    return function


def quantile(
    site: Site, x: Value, probs: Value | None = None, na_rm: Value | None = None, names: Value | None = None
) -> Value:
    site.flag(na_rm, "na.rm")
    site.flag(names, "names")
    probabilities = _QUARTILES if probs is None else site.vector(probs, "probs")
    if ((probabilities < 0) | (probabilities > 1)).any():
        raise site.error("needs `probs` from 0 to 1.")
    return _summarise(site, x, lambda sample: sample.quantiles(probabilities))


def scale(site: Site, x: Value, center: Value | None = None, scale: Value | None = None) -> Value:
    def setting(value: Value | None, name: str, neutral: float, statistic: Callable[[Sample], Floats]) -> Floats:
        if value is not None and value.kind == "number":
            if site.vector(value, name).shape[1] != 1:
                raise site.error(f"needs one number for `{name}`.")
            return value.data
        if not site.flag(value, name, True):
            return np.full((1, 1), neutral)
        return site.scope.learn((site.node, name), lambda: statistic(site.scope.sample(x)))

    data = site.rows(x)
    centre = setting(center, "center", 0, Sample.mean)
    spread = setting(scale, "scale", 1, lambda sample: sample.sd_about(centre))
    varies = np.abs(spread) > 0
    site.lose_columns(~varies[:, 0], f"`{x.label}` is constant")
    return Value("number", (data - centre) / np.where(varies, spread, np.inf))


def powers(data: Floats, highest: int) -> Floats:
    """(B, highest, n)"""
    return data[:, None] ** np.arange(1, highest + 1)[:, None]


def poly(site: Site, x: Value, degree: Value | None = None, *, raw: Value | None = None) -> Value:
    data, highest = site.rows(x), site.whole(degree, "degree", 1, 1, MAX_DEGREE)
    site.in_pieces(np.empty((1, 0)), highest)
    if site.flag(raw, "raw"):
        return columns_value(powers(data, highest))

    def recurrence() -> tuple[Floats, list[tuple[Floats, Floats]], Floats]:
        """The three-term recurrence of the polynomials that are orthonormal on each resample."""
        sample = site.scope.sample(x)
        distinct = np.count_nonzero(sample.table()[1], axis=1)
        site.lose_columns(distinct <= highest, f"it needs more than {highest} distinct values")
        centre, first_norm = sample.mean(), np.sqrt(sample.size)
        centred, steps = sample.values - centre, []
        before, current, norm = np.zeros_like(centre), 1 / first_norm, first_norm
        for power in range(1, highest + 1):
            shift = sample.total(centred * current**2)
            following = (centred - shift) * current - _finite(norm) * before
            norm = np.where(distinct[:, None] > power, np.sqrt(sample.total(following**2)), np.inf)
            before, current = current, following / norm
            steps.append((shift, norm))
        return centre, steps, first_norm

    centre, steps, norm = site.learn(recurrence)
    centred = data - centre
    columns = [np.zeros_like(centre), 1 / norm]
    for shift, next_norm in steps:
        columns.append(((centred - shift) * columns[-1] - _finite(norm) * columns[-2]) / next_norm)
        norm = next_norm
    return columns_value(np.stack(columns[2:], axis=1))


def _finite(norm: Floats) -> Floats:
    """An infinite norm marks a degree that is lost, and makes its column zeros."""
    return np.where(norm < np.inf, norm, 0)
