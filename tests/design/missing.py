"""Studies with a known truth, whose values are missing at random given the outcome and a complete column."""

import numpy as np
import pandas as pd
from scipy import special

import glmstab as gs

TRUTH = pd.Series({"x": 0.7, "z": -0.5, "b": 0.6, "fq": 0.5, "fr": -0.5})
RESPONSES = {"gaussian": "y", "binomial": "y", "cox": "Surv(y, event)"}


def study(seed, family, n=500, signal=1):
    """The full data, and the same with about a quarter of each of `x`, `b` and `f` missing."""
    random = np.random.default_rng(seed)
    z = random.normal(size=n)
    x = 0.6 * z + 0.8 * random.normal(size=n)
    b, level = (
        1.0 * (random.logistic(size=n) < 0.7 * x),
        np.argmax(random.gumbel(size=(3, n)) + np.array([0 * z, z / 2, -x / 2]), 0),
    )
    eta = signal * np.column_stack([x, z, b, level == 1, level == 2]) @ TRUTH.to_numpy()
    full = pd.DataFrame({"x": x, "z": z, "b": b, "f": pd.Categorical.from_codes(level, list("pqr"))})
    if family == "cox":
        times, censored = random.exponential(np.exp(-eta)), random.exponential(2, n)
        full = full.assign(y=np.minimum(times, censored), event=(outcome := 1 * (times < censored)))
    else:
        full["y"] = outcome = (
            eta + random.normal(size=n) if family == "gaussian" else 1 * (random.logistic(size=n) < eta)
        )
    chance = special.expit(-1.2 + 0.5 * z + 0.6 * signal * (outcome - outcome.mean()) / outcome.std())
    return full, full.assign(**{name: full[name].mask(random.random(n) < chance) for name in "xbf"})


def estimates(family, studies, mice="mice", n=500):
    """By study and coefficient: the full data's estimate, the median's, the pooled one, and if its limits cover."""
    tables = []
    for seed in range(studies):
        (full, incomplete), model = study(seed, family, n), f"{RESPONSES[family]} ~ x + z + b + f | {family}, fixed"
        pooled = gs.select(f"{model}, impute={mice}, seed={seed}", incomplete).table().loc[TRUTH.index]
        found = {
            "full": gs.select(model, full).coefficients,
            "median": gs.select(f"{model}, impute=median", incomplete).coefficients,
            "mice": pooled.estimate,
            "covers": TRUTH.between(pooled.lower, pooled.upper),
        }
        tables.append(pd.DataFrame(found, TRUTH.index))
    return pd.concat(tables, keys=range(studies), names=["study", "coefficient"])


def auc_of_noise(seed, B, mice="mice", n=150):
    """The apparent, the corrected and the out-of-bag one, where the outcome depends on nothing."""
    data = study(seed, "binomial", n, signal=0)[1]
    result = gs.bootstrap(f"y ~ x + z + b + f | fixed, impute={mice}, metrics=auc", data, B=B, seed=seed, n_jobs=1)
    figures = result.performance().loc["auc", ["apparent", "corrected"]].to_dict()
    return figures | {"oob": result.performance(method="oob").loc["auc", "corrected"]}
