"""Responses simulated at a fixed design."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import glmstab as gs
from tests.resample.drawing import scheme_of


@pytest.mark.parametrize("scheme", ["parametric", "residual"])
def test_the_optimism_of_least_squares_is_2_p_s2_over_n(study, scheme):
    row = (
        gs.bootstrap(f"y ~ a + b + c | fixed, resample={scheme}, B=20000, seed=1, metrics=mse", study)
        .performance()
        .loc["mse"]
    )
    expected = 2 * 4 * smf.ols("y ~ a + b + c", study).fit().scale / 60
    assert abs(row.optimism - expected) < 3.5 * row.mc_se < 0.08 * expected


def test_the_wild_bootstrap_gives_the_sandwich_variance(study):
    for options, kind in [
        ("", {"cov_type": "HC1"}),
        (", cluster=clinic", {"cov_type": "cluster", "cov_kwds": {"groups": study.clinic}}),
    ]:
        fit = smf.ols("y ~ a + b", study).fit(**kind)
        responses = scheme_of(f"resample=wild{options}", study, "y ~ a + b").draw(range(20000)).responses
        variance = (np.linalg.pinv(fit.model.exog) @ responses.T).var(axis=1)
        small_sample = 12 / 11 * 59 / 60 if options else 1
        assert variance * small_sample == pytest.approx(fit.bse.to_numpy() ** 2, rel=0.04)


@pytest.mark.parametrize(
    ("source", "formula"), [("full", "a + b + c"), ("null", "1"), ("b + c", "b + c"), ("selected", "a")]
)
def test_responses_come_from_the_stated_model(study, source, formula):
    result = gs.bootstrap(f"y ~ a + b + c | k=8, resample=wild(from={source}), B=2, seed=1", study)
    resamples, fit = result._run.scheme.draw([0]), smf.ols(f"y ~ {formula}", study).fit()
    inflated = np.abs(fit.resid) * np.sqrt(60 / fit.df_resid)
    assert np.abs(resamples.responses[0] - fit.fittedvalues).to_numpy() == pytest.approx(inflated.to_numpy())
    named = {"full": "largest model", "b + c": "y ~ b + c"}.get(source, f"{source} model")
    assert named in " ".join(str(result).split())


def test_residuals_are_drawn_within_strata(study):
    residuals = smf.ols("y ~ a", study).fit().resid * np.sqrt(60 / 58)
    centred = residuals - residuals.groupby(study.region).transform("mean")
    scheme = scheme_of("resample=residual, strata=region", study, "y ~ a")
    drawn = scheme.draw(range(200)).responses - scheme.source.mean
    for rows in study.groupby("region").indices.values():
        assert np.unique(drawn[:, rows].round(6)) == pytest.approx(np.sort(centred[rows]), abs=1e-6)


@pytest.mark.parametrize(
    ("formula", "options", "family"),
    [
        ("size ~ x", "gaussian, weights=w", sm.families.Gaussian()),
        ("size ~ x", "gamma(link=log), weights=w", sm.families.Gamma(sm.families.links.Log())),
        ("size ~ x", "inverse.gaussian(link=log), weights=w", sm.families.InverseGaussian(sm.families.links.Log())),
        ("count ~ x", "poisson, weights=w", sm.families.Poisson()),
        ("count ~ x", "negbin", None),
        ("event ~ x", "binomial", sm.families.Binomial()),
        ("cbind(wins, w - wins) ~ x", "binomial", sm.families.Binomial()),
    ],
)
def test_parametric_responses_have_the_models_mean_and_variance(formula, options, family):
    random = np.random.default_rng(2)
    x, w = random.normal(size=50), random.integers(1, 5, 50)
    data = pd.DataFrame({"x": x, "w": w, "size": random.gamma(8, np.exp(0.3 * x)), "wins": random.binomial(w, 0.4)})
    data = data.assign(count=random.negative_binomial(3, 0.3, 50), event=random.integers(0, 2, 50))
    scheme = scheme_of(f"{options}, resample=parametric", data, formula)
    y = data.wins / w if "cbind" in formula else data[formula.split()[0]]
    weights = w if "w" in formula + options else np.ones(50)
    family = family or sm.families.NegativeBinomial(alpha=1 / scheme.source.auxiliary[0])
    fit = sm.GLM(y.to_numpy(), sm.add_constant(x), family, var_weights=weights).fit()
    resamples, deviation = scheme.draw(range(4000)), np.sqrt(fit.scale * family.variance(fit.mu) / weights)
    training, test = ((each - fit.mu) / deviation for each in (resamples.responses, resamples.fresh_responses))
    assert np.abs(training.mean(axis=0)).max() < 0.07
    assert [training.var(), test.var()] == pytest.approx([1, 1], abs=0.02)
    assert abs((training * test).mean()) < 0.01
