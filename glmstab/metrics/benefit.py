"""Net benefit (Vickers and Elkin, 2006): the true positives, less the false ones at the odds of a threshold."""

import numpy as np

from glmstab.arrays import Floats
from glmstab.metrics.scored import Calibration

_AT_THE_THRESHOLD = 1e-12  # a risk this far below it is there but for rounding


def net_benefit(risks: Calibration, thresholds: Floats) -> Floats:
    """(b, thresholds) per row, of treating those whose risk is at least each of the rising thresholds."""
    count, size = len(risks.predicted), len(thresholds) + 1
    passed = thresholds.searchsorted(risks.predicted + _AT_THE_THRESHOLD, "right") + size * np.arange(count)[:, None]

    def treated(values: Floats) -> Floats:
        sums = np.bincount(passed.ravel(), np.broadcast_to(values, passed.shape).ravel(), count * size)
        return sums.reshape(count, size)[:, ::-1].cumsum(1)[:, ::-1]

    events, everyone = treated(risks.weights * risks.observed), treated(risks.weights)
    return (events - (everyone - events) * np.append(0, thresholds / (1 - thresholds)))[:, 1:] / everyone[:, :1]


def treating_all(risks: Calibration, thresholds: Floats) -> Floats:
    return net_benefit(risks._replace(predicted=np.ones_like(risks.predicted)), thresholds)
