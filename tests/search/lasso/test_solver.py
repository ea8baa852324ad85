"""Every solution meets the conditions that define it, on awkward data."""

import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from glmstab.models import KINDS
from glmstab.search.lasso.path import DrawnRows, fit_path


def awkward(seed, name):
    random = np.random.default_rng(seed)
    n, p = random.choice([8, 25, 120]), random.choice([1, 4, 20, 150])
    X = random.standard_normal((n, p)) + random.choice([0, 1, 30]) * random.standard_normal((n, 1))
    kind = random.integers(5, size=p)
    X = np.where(kind == 0, X > 1, np.where(kind == 1, random.standard_cauchy((n, p)), X))
    if p > 3:
        X[:, -1], X[:, -2] = -2 * X[:, 0], X[:, 0] + X[:, 1]
    eta = random.choice([0, 1, 4]) * np.tanh(X[:, :3].sum(axis=1))
    offset = random.choice([0, 1]) * random.standard_normal(n)
    y = {
        "gaussian": eta + random.choice([0, 1]) * random.standard_normal(n),
        "binomial": random.random(n) < 1 / (1 + np.exp(-eta)),
        "poisson": random.poisson(np.exp(eta + offset) * random.choice([1, 1000])),
    }[name].astype(float)
    columns = np.vstack([np.ones(n), (X * 10.0 ** random.integers(-6, 7, p)).T])
    weights = np.exp(random.choice([0, 2]) * random.standard_normal(n))
    sample = DrawnRows(np.ascontiguousarray(columns), True, np.arange(p + 1) == 0, y, weights, offset, KINDS[name]())
    return sample, random.multinomial(n, np.ones(n) / n).astype(float)


def worst_violation(sample, counts, alpha):
    """Of the Karush-Kuhn-Tucker conditions along the whole path, as a share of the response's spread."""
    path = fit_path(sample, counts, alpha)
    X, w = sample.columns.T, counts * sample.weights / (counts @ sample.weights)
    beta = np.zeros((X.shape[1], len(path.penalties)))
    beta[path.used] = path.coefficients
    varies = np.ptp(X[counts > 0], axis=0) > 0
    eta = X[counts > 0] @ beta + sample.offset[counts > 0, None]
    X, y, offset, w = X[counts > 0][:, varies], sample.y[counts > 0], sample.offset[counts > 0], w[counts > 0]
    residual = w[:, None] * (y[:, None] - sample.family.link.mean(eta))
    sd = np.sqrt(w @ (X - w @ X) ** 2)
    response = y - offset * sample.family.least_squares
    spread = np.sqrt(w @ (response - w @ response) ** 2)
    beta = beta[varies] * sd[:, None]
    ridge = (1 - alpha) * path.penalties / (spread if sample.family.least_squares else 1)
    pull = ((X - w @ X) / sd).T @ residual - ridge * beta
    gap = np.where(
        beta != 0, np.abs(pull - alpha * path.penalties * np.sign(beta)), np.abs(pull) - alpha * path.penalties
    )
    return max(gap.max(initial=0), np.abs(residual.sum(axis=0)).max()) / max(spread, y.max(), 1e-3)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, 10**6), st.sampled_from(["gaussian", "binomial", "poisson"]), st.sampled_from([1, 1, 0.5]))
def test_the_whole_path_is_optimal(seed, name, alpha):
    sample, counts = awkward(seed, name)
    assume(np.ptp(sample.y[counts > 0]) > 0)
    assert worst_violation(sample, counts, alpha) < 1e-6
