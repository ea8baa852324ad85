"""Recalibration under links whose means can leave their range, against a general constrained optimiser."""

import numpy as np
import pytest
from scipy import optimize, special

import glmstab as gs
from tests import datasets


@pytest.mark.parametrize("replicate", range(8))
def test_the_best_slope_may_lie_on_the_edge_of_the_range(replicate):
    data = datasets.pima()
    result = gs.bootstrap("type ~ glu + bmi + age | binomial(link=log), fixed, B=8, seed=1", data)
    linear, y = np.log(result.replicate(replicate).predict().to_numpy()), (data.type == "Yes").to_numpy()

    def loss(line):  # with the highest log risk in place of the intercept, the range is a bound
        risk = np.exp(line[0] + line[1] * (linear - linear.max()))
        return -(special.xlogy(y, risk) + special.xlogy(~y, 1 - risk)).sum()

    best = optimize.minimize(loss, [-0.1, 1], method="Nelder-Mead", bounds=[(-5, -1e-12), (0.1, 3)], tol=1e-10)
    assert result.scores().test[replicate, "slope"] == pytest.approx(best.x[1], abs=1e-3)
