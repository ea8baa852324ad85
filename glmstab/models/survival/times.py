"""A survival response, and who is at risk at each of its event times."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import Floats, Ints, Responses

NO_EVENTS = "no events"


# How to sum: values are taken in an order, with a 1 where a running sum begins again; then the running sums at some
# places are added to their targets. It is a plain tuple, since numba is slow to take a named one from Python.
Plan = tuple[Ints, Ints, Ints, Ints]
# The two plans, each row's status and last time, the number of times, and whether ties are Efron's.
Setting = tuple[Plan, Plan, Floats, Ints, int, bool]


@dataclass(frozen=True, eq=False)
class RiskSets:
    """Event times are numbered in rising order, one stratum after another. Those of all resamples are among them."""

    status: Floats  # (n,)
    first: Ints  # (n,) a row is at risk at the event times `first` to `last`, and at none if `last` is the less
    last: Ints
    times: Floats  # (E,)
    strata: Ints  # (E,)

    @classmethod
    def of(cls, y: Responses) -> "RiskSets":
        values, ranks = np.unique(np.stack([y["start"], y["time"]]), return_inverse=True)
        start, stop = y["stratum"].astype(np.intp) * len(values) + ranks.reshape(2, -1)
        events = np.unique(stop[y["status"] > 0])
        strata, times = np.divmod(events, len(values))
        first, last = events.searchsorted(start, "right"), events.searchsorted(stop, "right") - 1
        return cls(np.ascontiguousarray(y["status"]), first, last, values[times], strata)

    @cached_property
    def plans(self) -> tuple[Plan, Plan]:
        """For sums over each time's rows, and over each row's times. Both only add: to subtract would lose small risks.

        A sweep steps through neighbouring event times. Rows join it, and stay to its end. Rows at risk from their
        stratum's first event share one sweep. Any other is cut in two at the roundest binary number in its span, so
        that each part ends where many others do, and there are at most E log E steps.
        """
        rows = np.flatnonzero(self.first <= self.last)
        first, last = self.first[rows], self.last[rows]
        cut = (first < last) & (first != self.strata.searchsorted(self.strata[first]))
        bit = np.maximum(np.frexp(first ^ last)[1] - 1, 0)
        middle = np.where(cut, last >> bit << bit, first)
        rows, joins = np.append(rows, rows[cut]), np.append(last, first[cut])
        # A sweep is known by its last time, and by whether it runs upwards.
        keys, sweep = np.unique(np.append(2 * middle, 2 * middle[cut] - 1), return_inverse=True)
        (anchors, upwards), lengths = np.divmod(keys, 2), np.zeros(len(keys), np.intp)
        distance = np.abs(joins - anchors[sweep])
        np.maximum.at(lengths, sweep, distance + 1)
        closing, of_step = lengths.cumsum() - 1, np.repeat(np.arange(len(keys)), lengths)
        step, to_go = closing[sweep] - distance, closing[of_step] - np.arange(len(of_step))
        times, order = anchors[of_step] + (1 - 2 * upwards[of_step]) * to_go, np.argsort(step, kind="stable")
        joined = np.bincount(step, minlength=len(of_step)).cumsum()
        over_rows = rows[order], np.diff(sweep[order], prepend=-1).clip(0, 1), joined - 1, times
        return over_rows, (times[::-1].copy(), (to_go[::-1] == 0).astype(np.intp), len(times) - 1 - step, rows)

    def setting(self, efron: bool) -> Setting:
        return *self.plans, self.status, self.last, len(self.times), efron

    def events_by_time(self, weights: Floats) -> Floats:
        """(b, E) the sums of (b, n) weights over the rows that fail at each time."""
        rows, size = np.flatnonzero(self.status), len(self.times)
        cells = self.last[rows] + size * np.arange(len(weights))[:, None]
        sums = np.bincount(cells.ravel(), weights[:, rows].ravel(), len(weights) * size)
        return sums.astype(float, copy=False).reshape(len(weights), size)
