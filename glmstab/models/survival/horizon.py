"""Scores of the predicted risk of an event by a time, with inverse probability of censoring weights.

The censoring distribution is Kaplan and Meier's among the scored rows, as in Gerds and Schumacher (2006).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import TINY, Floats, Responses
from glmstab.metrics.ranking import Ranking
from glmstab.metrics.scored import RESOLUTION, weighted_sum


def censoring_weights(y: Responses, weights: Floats, horizon: float) -> Floats:
    """(b, n) the rows' weights once those censored by the horizon have passed theirs on; NaN if no row can take it."""
    order = np.lexsort((-y["status"], y["time"]))  # at one time, events come first
    weights, early = weights[:, order], y["time"][order] <= horizon
    lost = early & (y["status"][order] == 0)
    from_here = weights[:, ::-1].cumsum(1)[:, ::-1]
    after = np.pad(from_here[:, 1:], ((0, 0), (0, 1)))
    uncensored = np.where(lost & (weights > 0), after / (from_here + TINY), 1).cumprod(1)
    passed_on = np.empty_like(weights)
    passed_on[:, order] = np.where(uncensored[:, -1:] > 0, weights * ~lost / (uncensored + TINY), np.nan)
    return passed_on


@dataclass(frozen=True, eq=False)
class AtHorizon:
    """A binary outcome, and its predictions. Properties are (b,)."""

    risk: Floats  # (b, n)
    failed: Floats  # (n,) 1 for an event by the horizon
    weights: Floats  # (b, n) from `censoring_weights`

    def _average(self, values: Floats) -> Floats:
        return weighted_sum(self.weights, values) / self.weights.sum(1)

    @cached_property
    def observed(self) -> Floats:
        """One minus the Kaplan-Meier estimate."""
        return self._average(self.failed)

    @property
    def brier(self) -> Floats:
        return self._average((self.failed - self.risk) ** 2)

    @property
    def auc(self) -> Floats:
        """Of the events by the horizon against the rows that outlast it."""
        cases, controls = self.weights * self.failed, self.weights * (1 - self.failed)
        # On this scale, rounding is alike for small risks and large ones.
        ranking = Ranking(np.log(TINY - np.log1p(-self.risk.clip(max=1 - 2**-53))), np.full(len(cases), RESOLUTION))
        pairs = cases.sum(1) * controls.sum(1)
        return np.clip(0.5 + np.vecdot(cases, ranking.balance(controls)) / np.where(pairs > 0, 2 * pairs, np.nan), 0, 1)
