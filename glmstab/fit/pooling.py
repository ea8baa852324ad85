"""Rubin's rules, and tests of several coefficients over imputed data sets.

Arrays are (resamples, m, ...), and `complete` is the residual degrees of freedom that complete data would have.
"""

import numpy as np

from glmstab.arrays import TINY, Floats, Ints
from glmstab.fit.linalg import inverse, times

_LEAST_MISSING = 1e-4  # a share of the information, as in mice
_FEWEST_FOR_REITER = 4  # of k (m - 1), below which his formula has no value


def by_rubin(estimates: Floats, variances: Floats, complete: Floats) -> tuple[Floats, Floats]:
    """The total variances (Rubin, 1987), and their degrees of freedom."""
    m = estimates.shape[1]
    added = (1 + 1 / m) * estimates.var(1, ddof=1)
    total = variances.mean(1) + added
    return total, barnard_rubin(added / (total + TINY), m, complete)


def barnard_rubin(missing: Floats, m: int, complete: Floats) -> Floats:
    """The degrees of freedom of Barnard and Rubin (1999), given the share of the variance that is due to the gaps."""
    missing = np.maximum(missing, _LEAST_MISSING)
    return 1 / (missing**2 / (m - 1) + 1 / (_adjusted(complete) * (1 - missing)))


def d1(estimates: Floats, covariances: Floats, complete: Floats) -> tuple[Floats, Floats, Floats]:
    """The pooled Wald test of Li, Raghunathan and Rubin (1991).

    It gives an F ratio, its denominator's degrees of freedom, and the relative increase in variance due to the gaps.
    A coefficient with no variance in any data set is padding.
    """
    m, mean, within = estimates.shape[1], estimates.mean(1), covariances.mean(1)
    k, precision, gaps = np.einsum("cii->ci", within > 0).sum(1).clip(1), inverse(within), estimates - mean[:, None]
    increase = (1 + 1 / m) * np.einsum("cmi,cij,cmj->c", gaps, precision, gaps) / (m - 1) / k
    few = barnard_rubin(increase / (1 + increase), m, complete)
    df = _reiter(increase, k * (m - 1), complete)
    return np.vecdot(mean, times(precision, mean)) / (k * (1 + increase)), np.where(df >= 4, df, few), increase


def d3(ratios: Floats, at_pooled: Floats, k: Ints) -> tuple[Floats, Floats, Floats]:
    """The same for likelihood ratios (Meng and Rubin, 1992), at each data set's estimates and at the pooled ones."""
    m = ratios.shape[1]
    t = k * (m - 1)
    increase = np.maximum((m + 1) / t * (ratios - at_pooled).mean(1), _LEAST_MISSING**2)  # its estimate can be negative
    df = np.where(t > 4, 4 + (t - 4) * (1 + (1 - 2 / t) / increase) ** 2, t * (1 + 1 / k) * (1 + 1 / increase) ** 2 / 2)
    return at_pooled.mean(1) / (k * (1 + increase)), df, increase


def _adjusted(complete: Floats) -> Floats:
    return complete * (1 - 2 / (complete + 3))


def _reiter(increase: Floats, t: Ints, complete: Floats) -> Floats:
    """Reiter's (2007) degrees of freedom for small samples; NaN where t is too small."""
    a = increase * t / (t - 2)
    c1, c2 = (_adjusted(complete) - each * (1 + a) for each in (2, 4))
    rest = c1 / ((1 + a) ** 2 * c2) + 8 * c1 / ((1 + a) * c2**2) + 4 / ((1 + a) * c2)
    rest += 4 / (c2 * c1) + 16 * c1 / c2**3 + 8 / c2**2
    return np.where((t >= _FEWEST_FOR_REITER) & (c2 > 0), 4 + 1 / (1 / c2 + a**2 * rest / (t - 4)), np.nan)
