"""A candidate is skipped on the strength of a lower bound, so no bound may exceed the deviance that a fit finds."""

import numpy as np
import pytest

from glmstab.families import get_family
from glmstab.fit import Aliasing, Matrix, Neighbours, Problem, fit
from glmstab.terms import Terms


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("n", [25, 80, 1500])
@pytest.mark.parametrize("seed", range(3))
def test_bounds_lie_below_fitted_deviances_and_prune(family, n, seed):
    random, count = np.random.default_rng(seed), 30
    X = np.c_[np.ones(n), random.standard_t(3, (n, 4)), random.random((n, 4)) < [0.5, 0.2, 0.1, 0.1]]
    offset = random.normal(0, 0.3, n)
    eta = np.clip(X @ random.normal(0, 0.4, 9) + offset, -4, 4)
    y = 1.0 * (random.logistic(size=n) < eta if family == "binomial" else random.poisson(np.exp(eta - 1)))
    owner = np.array([-1, 0, 1, 2, 2, 3, 4, 5, 5])
    terms = Terms(tuple("abcdef"), tuple(map(frozenset, "abcdef")), tuple("123456789"), owner)
    counts = random.multinomial(n, np.ones(n) / n, count).astype(float)
    selected, every = random.random((count, 6)) < 0.7, np.arange(count)
    with np.errstate(all="ignore"):
        problem = Problem(Matrix(X, True), get_family(family), y, offset, random.uniform(0.5, 2, n), counts)
        aliasing = Aliasing(problem, np.ones((count, 9), bool))
        parents = fit(problem, every, aliasing.independent(every, terms.columns(selected)))
        near = Neighbours(aliasing, terms, parents, selected, np.ones_like(selected))
        parent, term = np.nonzero(near.regular)
        deviance = near.fit(parent, term).deviance
        floors = np.array([bound(parent, term) for bound in near.bounds])
    assert np.isfinite(deviance).all()
    assert (floors <= deviance + 1e-7).all()
    if n == 1500:
        change = np.abs(deviance - parents.deviance[parent])
        assert np.median((deviance - floors.max(0)) / change) < 0.2
