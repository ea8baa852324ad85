"""What the lasso needs of Cox's partial likelihood, with Breslow's ties as in glmnet.

Its Hessian is that of a Poisson model of the rows' expected events, less the outer products of the risk sets' means.
"""

from typing import NamedTuple

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.compiling import compiled
from glmstab.models.survival.sums import summed
from glmstab.models.survival.times import Plan


class Hazards(NamedTuple):
    """A model with no risk sets has no times."""

    plans: tuple[Plan, Plan]
    events: Floats  # (E,) their weight at each time
    at_risk: Floats  # (E, 1) the sum of the risks


@compiled
def _over_rows(hazards: Hazards, values: Floats, sums: Floats) -> None:
    """A penalty keeps the risks within the range of a float, so all are at level 0."""
    levels: Ints = np.zeros(len(values), np.intp)
    summed(hazards.plans[0], values.reshape(-1, 1), levels, sums, np.empty(len(sums), np.intp))


@compiled
def expected_events(hazards: Hazards, risks: Floats, out: Floats) -> None:
    _over_rows(hazards, risks, hazards.at_risk)
    jumps, levels = hazards.events.reshape(-1, 1) / hazards.at_risk, np.zeros(len(hazards.events), np.intp)
    summed(hazards.plans[1], jumps, levels, out.reshape(-1, 1), np.empty(len(out), np.intp))
    out *= risks


@compiled
def scaled_means(hazards: Hazards, risks: Floats, at_risk: Floats, column: Floats, out: Floats) -> None:
    """(E,) a column's mean in each risk set, times the root of the weight of the events."""
    if len(out):
        _over_rows(hazards, risks * column, out.reshape(-1, 1))
        out *= np.sqrt(hazards.events) / at_risk
