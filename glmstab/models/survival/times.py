"""A survival response, and who is at risk at each of its event times."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glmstab.arrays import Floats, Ints, Responses

NO_EVENTS = "no events"


class Sweeps(NamedTuple):
    """A plan for summing over every risk set with additions alone, since a subtraction would lose the small risks.

    A sweep is a run of steps through neighbouring event times. Rows join it, and stay to its end.
    """

    rows: Ints  # in the order in which they join
    ends: Ints  # (steps + 1,) step s takes in rows[ends[s] : ends[s + 1]]
    times: Ints  # (steps,)
    opens: Ints  # (steps,) 1 where a sweep begins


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
    def sweeps(self) -> Sweeps:
        """Rows at risk from their stratum's first event share one sweep. Any other is cut in two at the roundest binary
        number in its span, so that each part ends where many others do, and there are at most E log E steps.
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
        ends = np.append(0, np.bincount(step, minlength=len(of_step)).cumsum())
        times, opens = anchors[of_step] + (1 - 2 * upwards[of_step]) * to_go, to_go == lengths[of_step] - 1
        return Sweeps(rows[np.argsort(step, kind="stable")], ends, times, opens.astype(np.intp))

    def events_by_time(self, weights: Floats) -> Floats:
        """(b, E) the sums of (b, n) weights over the rows that fail at each time."""
        rows, size = np.flatnonzero(self.status), len(self.times)
        cells = self.last[rows] + size * np.arange(len(weights))[:, None]
        sums = np.bincount(cells.ravel(), weights[:, rows].ravel(), len(weights) * size)
        return sums.astype(float, copy=False).reshape(len(weights), size)
