"""Ways to see what a run draws."""

import numpy as np

import glmstab as gs


def scheme_of(options, data, formula="y ~ 1", **keywords):
    """The scheme behind a call, for tests that need more draws than are worth fitting."""
    text = f"{formula} | {', '.join(filter(None, ['fixed, metrics=none, B=1, seed=1', options]))}"
    return gs.bootstrap(text, data, **keywords)._run.scheme


def counts_of(result, n):
    return np.array([np.bincount(rows, minlength=n) for rows in result.resamples()])
