"""`fp`: the columns from which `mfp` chooses a fractional polynomial."""

import numpy as np

from glmstab.arrays import Floats
from glmstab.design.expr.sample import Sample
from glmstab.design.expr.scope import Site
from glmstab.design.expr.values import Value, columns_value
from glmstab.powers import POWERS, SUFFIXES

DEGREE_OF_DF = {1: 0, 2: 1, 4: 2}
_ROUNDING = 1e-9  # in a shift, before it is rounded up


def fp(site: Site, x: Value, df: Value | None = None, select: Value | None = None, alpha: Value | None = None) -> Value:
    """A value that is not positive once shifted takes the least that the resample drew, but for the straight line."""
    data, scope = site.rows(x), site.scope
    if (degree := DEGREE_OF_DF.get(site.whole(df, "df", 4, 1, 4))) is None:
        raise site.error("needs 1, 2 or 4 for `df`.", "1 is a line, 2 one power, and 4 up to two powers.")
    for name, level in (("select", select), ("alpha", alpha)):
        if level is not None and (
            level.learned or site.vector(level, name).size != 1 or not 0 < level.data.item() <= 1
        ):
            raise site.error(f"needs a level above 0 and at most 1 for `{name}`, not `{level.label}`.")
    if not degree:
        return columns_value(data[:, None])
    shift: Floats = np.zeros((1, 1))
    least = shift
    # Where all the data are positive, every resample is, and there is nothing to learn until new rows come.
    if scope.foresees_gaps or scope.counts is None or x.learned or (data <= 0).any():
        shift, least = site.learn(lambda: _shift_and_least(scope.sample(x)))
    shifted = data + shift
    positive = np.where(shifted <= 0, least, shifted)
    log = np.log(positive)
    columns = [shifted if power == 1 else positive**power if power else log for power in POWERS]
    columns += [each * log for each in columns] if degree == 2 else []
    return columns_value(np.stack(np.broadcast_arrays(*columns), axis=1), SUFFIXES[: len(columns)])


def _shift_and_least(sample: Sample) -> tuple[Floats, Floats]:
    """(b, 1) As in R's mfp, the shift is the smallest gap between values less the least one, rounded up to a tenth."""
    values, counts = sample.table()
    drawn = np.sort(np.where(counts > 0, values, np.nan), axis=1)
    least, gap = drawn[:, :1], np.fmin.reduce(np.diff(drawn, axis=1), axis=1, keepdims=True, initial=np.inf)
    shift = np.where(least > 0, 0, np.ceil(10 * (np.where(gap < np.inf, gap, 1) - least) * (1 - _ROUNDING)) / 10)
    return shift, least + shift
