"""A batch of predictions, and the same under one set of weights: what all kinds of model share in being scored."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, Responses, rows_of
from glmstab.metrics.ranking import Ranking

RESOLUTION = 1e-8  # linear predictors without units that are this close are equal but for rounding


def weighted_sum(weights: Floats, values: Floats) -> Floats:
    """Sums over rows, to which a row of weight 0 adds nothing even if its value is not finite."""
    sums = np.vecdot(weights, values)
    return sums if np.isfinite(sums).all() else np.vecdot(weights, np.where(weights > 0, values, 0))


@dataclass(frozen=True, eq=False)
class Predictions:
    """It caches what every set of weights that scores it can share."""

    kind: Any  # of model
    y: Responses  # (n,) or (b, n)
    mean: Floats  # (b, n) the one number by which a row's predictions are followed across replicates
    linear: Floats  # (b, n) with the offset
    offset: Floats | None = None  # (n,) or (b, n)
    auxiliary: Floats | None = None  # (b, 1, q), or (b, n, q) for rows that come from different fits
    # Hard cases met, by name: (b, n), or (b, 1) for one that is no row's.
    cases: Mapping[str, Bools] = field(default_factory=dict)

    shares_response: ClassVar[bool] = True  # whether `y` must be (n,)

    def __len__(self) -> int:
        return len(self.mean)

    def take(self, which: Ints | slice) -> Self:
        arrays = ((each.name, getattr(self, each.name)) for each in fields(self))
        taken: dict[str, Any] = {name: rows_of(value, which) for name, value in arrays if isinstance(value, np.ndarray)}
        return replace(self, cases={}, **taken)

    def of_rows(self, rows: Ints) -> Self:
        arrays = ((each.name, getattr(self, each.name)) for each in fields(self))
        size, taken = self.mean.shape[1], {}
        for name, value in arrays:
            if isinstance(value, np.ndarray) and value.shape[axis := min(1, value.ndim - 1)] == size:
                taken[name] = value.take(rows, axis=axis)
        return replace(self, cases={}, **taken)

    def against(self, y: Responses) -> Self:
        return replace(self, y=y)

    def scored(self, counts: Floats, prior: Floats, trials: Floats | None = None) -> "Scored":
        """Each argument is (n,) or (b, n). `prior` includes the trials."""
        raise NotImplementedError

    def pooled(self, counts: Floats) -> Self:
        """Ready to be scored as one sample, where the rows with these counts come from different fits."""
        return self

    def bounded(self, which: Bools, units: Floats) -> Self:
        """With some replicates no more certain than half an event among the rows' (n,) `units` would make them."""
        raise NotImplementedError

    def for_users(self, replicate: int) -> tuple[Responses, Floats]:
        """What a user's loss function is called with."""
        return rows_of(self.y, slice(replicate, replicate + 1)).reshape(-1), self.mean[replicate]

    @cached_property
    def resolution(self) -> Floats:
        """(b,) linear predictors this close are equal but for rounding."""
        return np.full(len(self), RESOLUTION)

    @cached_property
    def fitted_part(self) -> Floats:
        """The linear predictor without its offset: what a calibration slope multiplies."""
        return self.linear if self.offset is None else self.linear - self.offset

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.linear, self.resolution)


class Calibration(NamedTuple):
    """What a calibration curve smooths. Each is (n,) or (b, n)."""

    predicted: Floats
    observed: Floats
    weights: Floats


@dataclass(frozen=True, eq=False)
class Scored:
    """Training, test and out-of-bag scores differ only in their counts. A property is (b,) unless it says not."""

    predictions: Predictions
    counts: Floats  # (n,) or (b, n)
    prior: Floats  # (n,) or (b, n) prior weights times trials
    trials: Floats | None = None

    @cached_property
    def weights(self) -> Floats:
        """(n,) or (b, n)"""
        return self.counts if self.prior.ndim == 1 and (self.prior == 1).all() else self.counts * self.prior

    @cached_property
    def size(self) -> Floats:
        """The number of observations: counts times trials."""
        size = self.counts.sum(axis=-1) if self.trials is None else np.vecdot(self.counts, self.trials)
        return np.broadcast_to(size, len(self.predictions))

    @cached_property
    def total(self) -> Floats:
        return np.broadcast_to(self.weights.sum(axis=-1), len(self.predictions))

    def average(self, values: Floats) -> Floats:
        return weighted_sum(self.weights, values) / self.total

    @cached_property
    def rank_weights(self) -> Floats:
        """(b, n) such that a sum of values times these is the sum, over pairs, of the higher-ranked less the lower."""
        balance = self.predictions.ranking.balance(self.weights)
        balance *= self.weights
        return balance

    def mean_difference(self, values: Floats) -> Floats:
        """Gini's, between two observations. Without an offset, `values` must be in the order of the predictions."""
        weights, given = self.weights, self.predictions
        pairs = (
            self.rank_weights if given.offset is None else weights * Ranking(values, given.resolution).balance(weights)
        )
        return 2 * np.abs(np.vecdot(pairs, values)) / self.total**2 * self.size / (self.size - 1)

    @cached_property
    def is_flat(self) -> Bools:
        """Whether the fitted part is the same for all scored rows, as in the empty model."""
        seen = np.where(self.weights > 0, self.predictions.fitted_part, np.nan)
        return np.fmax.reduce(seen, axis=1) - np.fmin.reduce(seen, axis=1) <= self.predictions.resolution

    def calibrations(self) -> dict[str, Calibration]:
        """By the names of the curves; a kind with one curve gives it the name ""."""
        raise NotImplementedError
