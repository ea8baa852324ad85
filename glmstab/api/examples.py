"""Data frames to try glmstab on, none of which needs a download."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special

from glmstab.arrays import Floats
from glmstab.errors import GlmstabError, did_you_mean

_ROWS, _CLINICS, _SEED = 600, 30, 11


def example(name: str) -> pd.DataFrame:
    """Return a data set to try glmstab on.

    None needs a download. The real data sets are those that statsmodels ships.

    Parameters
    ----------
    name : str
        One of these:

        - `"clinics"`: 600 simulated patients in 30 clinics, which differ in risk. `y` is binary, and depends on `age`,
          `trt`, `sbp`, `smoker` and, weakly, on `age:trt`. `bmi` and `chol` are correlated with `sbp`, and have no
          effect of their own; nor has `sex`. `visits` is a count over `years` of follow-up.
        - `"anes96"`: 944 voters in the American National Election Studies of 1996, with the binary `vote`.
        - `"randhie"`: 20,190 rows of the RAND Health Insurance Experiment, with `mdvis`, a count of visits to a doctor.
        - `"stackloss"`: 21 days of a plant that oxidises ammonia, from Brownlee (1965), Statistical Theory and
          Methodology in Science and Engineering.

    Returns
    -------
    DataFrame
        A fresh copy. Its `attrs["source"]` says where the data come from.

    Examples
    --------
    >>> gs.example("clinics").head(3)
       y  age      trt clinic     sex smoker   bmi  sbp  chol  visits  years
    0  0   32  control    C01  female     no  23.4  106   4.4       1    1.8
    1  0   38  treated    C01  female    yes  29.4  133   6.3       2    4.5
    2  0   52  treated    C01  female     no  22.5  134   4.8       0    1.4
    """
    if not isinstance(name, str) or name not in _EXAMPLES:
        listing = f"The examples are {', '.join(_EXAMPLES)}."
        raise GlmstabError(f"There is no example `{name}`.", fix=did_you_mean(str(name), _EXAMPLES) or listing)
    return _EXAMPLES[name]()


def _clinics() -> pd.DataFrame:
    # NumPy keeps a bit generator's stream fixed between versions, but not that of its distributions.
    bits = np.random.PCG64(_SEED)

    def uniform(size: int = _ROWS) -> Floats:
        return ((bits.random_raw(size) >> np.uint64(12)) + 0.5) / 2.0**52

    def normal(size: int = _ROWS) -> Floats:
        return special.ndtri(uniform(size))

    shares = np.cumsum(0.5 + uniform(_CLINICS))
    clinic = np.searchsorted(shares / shares[-1], (np.arange(_ROWS) + 0.5) / _ROWS)
    clinic_risk, clinic_age, clinic_use = (scale * normal(_CLINICS)[clinic] for scale in (0.8, 4, 0.25))
    age = np.round(58 + clinic_age + 10 * normal())
    decades, build = (age - 58) / 10, normal()
    treated, male, smoker = uniform() < 0.5, uniform() < 0.5, uniform() < 0.25
    bmi = np.round(27 + 3.2 * build + 2 * normal(), 1)
    sbp = np.round(132 + 4 * decades + 10 * build + 9 * normal())
    chol = np.round(5.3 + 0.15 * decades + 0.5 * build + 0.7 * normal(), 1)
    years = np.round(0.5 + 4.5 * uniform(), 1)

    risk = -0.6 + clinic_risk + 0.25 * decades - (0.35 + 0.1 * decades) * treated + 0.025 * (sbp - 132) + 0.5 * smoker
    rate = years * np.exp(0.2 + clinic_use + 0.15 * decades - 0.15 * treated + 0.2 * smoker)
    y = uniform() < special.expit(risk)
    visits = (special.pdtr(np.arange(100)[:, None], rate) < uniform()).sum(axis=0)
    frame = pd.DataFrame(
        {
            "y": y.astype(np.int64),
            "age": age.astype(np.int64),
            "trt": np.where(treated, "treated", "control"),
            "clinic": [f"C{number + 1:02}" for number in clinic],
            "sex": np.where(male, "male", "female"),
            "smoker": np.where(smoker, "yes", "no"),
            "bmi": bmi,
            "sbp": sbp.astype(np.int64),
            "chol": chol,
            "visits": visits,
            "years": years,
        }
    )
    frame.attrs["source"] = "Simulated by glmstab. These are not real patients."
    return frame


def _shipped(name: str) -> pd.DataFrame:
    from statsmodels import datasets

    dataset = getattr(datasets, name)
    frame: pd.DataFrame = dataset.load_pandas().data
    frame.attrs["source"] = " ".join(f"{dataset.SOURCE} {dataset.COPYRIGHT} Shipped with statsmodels.".split())
    return frame


_EXAMPLES: dict[str, Callable[[], pd.DataFrame]] = {
    "clinics": _clinics,
    "anes96": lambda: _shipped("anes96"),
    "randhie": lambda: _shipped("randhie"),
    "stackloss": lambda: _shipped("stackloss"),
}
