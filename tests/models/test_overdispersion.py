"""Counts that vary more, or less, than Poisson counts do."""

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from glmstab.fit import fit
from glmstab.fit.newton import Start
from glmstab.fit.solver import fit_from
from tests.models.samples import batch_of, sample

COUNTS = pd.DataFrame({"y": [0, 0, 1, 0, 25, 2, 0, 40, 1, 0], "x": np.arange(10)})


def test_poisson_takes_noise_for_signal_and_the_summary_notes_the_overdispersion():
    result = gs.bootstrap("y ~ x | poisson, B=50, seed=1", COUNTS)
    assert result.selection.terms == ("x",)
    assert "overdispers" in str(result).lower()


@pytest.mark.parametrize("options", ["negbin", "poisson, qaic", "quasipoisson"])
def test_allowing_for_overdispersion_drops_the_noise(options):
    result = gs.bootstrap(f"y ~ x | {options}, B=200, seed=1", COUNTS)
    assert result.selection.terms == ()
    assert result.selection.coefficients.iloc[0] == pytest.approx(np.log(6.9))
    varied = np.ptp(COUNTS.y.to_numpy()[result.resamples()], axis=1) > 0
    assert not any("converge" in reason for reason in result.failures().reason)
    assert len(result.failures()) <= (~varied).sum() + 2


def test_without_overdispersion_the_negative_binomial_is_the_poisson_with_one_more_parameter():
    data = pd.DataFrame({"y": [3, 4, 3, 4, 5, 6, 5, 6, 7, 7], "x": np.arange(10)})
    negbin, poisson = (gs.select(f"y ~ x | {family}, fixed", data) for family in ("negbin", "poisson"))
    pd.testing.assert_series_equal(negbin.coefficients, poisson.coefficients, rtol=1e-6)
    assert negbin.deviance == pytest.approx(poisson.deviance)
    assert negbin.aic == pytest.approx(poisson.aic + 2)


def test_a_fit_that_starts_at_an_infinite_theta_finds_a_finite_one():
    """As a candidate does whose parent shows no overdispersion."""
    batch = batch_of(("count", "", "negbin"), sample(4, 50, 0.4), 40)
    likelihood, every = batch.likelihood, np.arange(40)
    with np.errstate(all="ignore"):
        best = fit(likelihood, every, np.ones((40, likelihood.matrix.p), bool))
        beta = np.where(best.columns == likelihood.matrix.p, 30, best.beta)
        found = fit_from(likelihood, Start(every, best.columns, beta))
    finite = np.isfinite(likelihood.auxiliary(every, best.columns, best.optimum))
    assert 5 < finite.sum() < 40 and np.abs(found.deviance - best.deviance).max() < 1e-7
