"""What a metric is, and the reduction of a batch of predictions to scores."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, rows_of
from glmstab.metrics.scored import Predictions, Scored

# Predictions scored at a time: enough to hide the cost of the many calls that a recalibration makes.
_CHUNK = 400_000


@dataclass(frozen=True)
class Metric:
    name: str
    is_loss: bool  # whether lower is better
    score: Callable[[Any], Floats]  # (b,) from the kind's own `Scored`, and NaN where undefined
    row_losses: Callable[[Any], Floats] | None = None  # (b, n), if the score is their weighted mean
    # For a batch of one: the score over all pairs of a response and a prediction. None if pairing hardly matters.
    no_information: Callable[[Any], float] | None = None
    calibrates: bool = False  # whether it measures calibration, which fitting makes perfect on the training rows
    limits: tuple[float, float] = (-np.inf, np.inf)  # of the scores that are possible
    ranks: bool = False  # whether it measures how well predictions tell rows apart, which overfitting flatters most
    ported: bool = False  # whether it is an index of rms, and so is always corrected as rms corrects it
    loss: Callable[[Floats, Floats], Any] | None = None  # the user's function behind it
    # For one set of fixed predictions, and (n,) clusters or None: the score's variance, if a formula is customary.
    variance: Callable[[Any, Ints | None], float] | None = None
    basis: Hashable = None  # two runs' scores can be subtracted only if this is equal

    @property
    def can_be_wild(self) -> bool:
        """Whether one row can make the score as bad as you like."""
        return bool(np.isinf(self.limits).any())

    @property
    def sign(self) -> int:
        """The factor that turns the metric into a loss."""
        return 1 if self.is_loss else -1


RowLosses = Callable[[Any], Floats]  # from the kind's own `Predictions`


def mean_loss(
    name: str, rows: RowLosses, over_pairs: Callable[[RowLosses, Any], float], limits: tuple[float, float] = (0, np.inf)
) -> Metric:
    """The metric that is the weighted mean of each row's loss."""
    return Metric(name, True, partial(mean_of, rows), rows, partial(over_pairs, rows), limits=limits)


def mean_of(rows: RowLosses, scored: Scored) -> Floats:
    return scored.average(rows(scored.predictions))


def constant(value: float) -> Callable[[Scored], float]:
    """A `no_information` score that is known beforehand."""
    return partial(_constant, value)


def _constant(value: float, _: Scored) -> float:
    return value


@dataclass(frozen=True, eq=False)
class Scorer:
    """Some metrics, and the weight of each row that they score."""

    metrics: tuple[Metric, ...]
    weights: Floats  # (n,) prior weights times trials
    trials: Floats | None = None  # (n,)

    def scored(self, predictions: Predictions, counts: Floats) -> Scored:
        return predictions.scored(counts, self.weights, self.trials)

    def score(self, predictions: Predictions, *counts: Floats, usable: Bools | None = None) -> Floats:
        """(len(counts), b, metrics) the scores of the rows counted in each way, (n,) or (b, n). NaN is undefined."""
        count, n = predictions.mean.shape
        scores = np.full((len(counts), count, len(self.metrics)), np.nan)
        wanted = np.arange(count) if usable is None else np.flatnonzero(usable)
        if not (self.metrics and len(wanted)):
            return scores
        with np.errstate(all="ignore"):
            for chunk in np.array_split(wanted, min(len(wanted), -(-len(wanted) * n // _CHUNK))):
                which = slice(chunk[0], chunk[-1] + 1) if len(wanted) == count else chunk
                some = predictions.take(which)
                for way, counted in enumerate(counts):
                    scores[way, which] = self.measure(self.scored(some, rows_of(counted, which)))
        return scores

    def measure(self, scored: Scored) -> Floats:
        """(b, metrics)"""
        return np.column_stack([metric.score(scored) for metric in self.metrics])
