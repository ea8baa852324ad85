"""Survival and ordinal models on real data, against `coxph`, `survreg`, `polr`, `survfit` and `riskRegression`."""

import warnings
from functools import cache

import numpy as np
import pytest
from pytest import approx

import glmstab as gs
from tests.datasets import given_resamples
from tests.oracle.record_kinds import CASES, PREDICTED_ROWS, RESAMPLES
from tests.oracle.rscript import recorded

ANSWERS = recorded("kinds")


def having(key):
    return [name for name in CASES if ANSWERS[name].get(key)]


@cache
def largest(name, options=""):
    return gs.select(f"{CASES[name].model}, fixed{options}", CASES[name].load())


@pytest.mark.parametrize("name", CASES)
def test_each_resample_selects_what_r_selects(name):
    data = CASES[name].load()
    result = gs.bootstrap(CASES[name].procedure, data, resamples=given_resamples(len(data), RESAMPLES), metrics="none")
    assert result.failures().empty
    ours = ["".join(str(int(flag)) for flag in row) for row in result.selected().to_numpy()]
    theirs = ANSWERS[name]["selected"]
    assert sum(map(bool, theirs)) >= 95
    assert [number for number in range(RESAMPLES) if theirs[number] not in ("", ours[number])] == []
    assert result.selection.path().AIC.tolist() == approx(ANSWERS[name]["path"], abs=1e-4)


@pytest.mark.parametrize("name", CASES)
def test_the_fit_is_that_of_r(name):
    fit, theirs = largest(name), ANSWERS[name]
    errors = fit._fitted.standard_errors[fit._fitted.columns]
    assert list(fit.coefficients.index) == list(theirs["coefficients"])
    assert (fit.coefficients - list(theirs["coefficients"].values())).abs().div(errors).max() < 1e-3
    assert errors == approx(theirs["se"], rel=1e-2 if CASES[name].family == "ordinal" else 1e-5)  # polr's are numerical
    assert fit.aic == approx(theirs["aic"], abs=1e-4)
    assert fit.auxiliary.to_dict() == approx(theirs.get("auxiliary") or {}, abs=1e-3)


@pytest.mark.parametrize("name", having("response"))
def test_the_levels_have_the_probabilities_of_polr(name):
    ours = largest(name).predict(CASES[name].load().head(PREDICTED_ROWS))
    assert ours.to_numpy() == approx(np.array(ANSWERS[name]["response"]), abs=1e-5)


@pytest.mark.parametrize("name", having("survival"))
def test_predicted_survival_is_that_of_survfit(name):
    fit, new, theirs = largest(name), CASES[name].load().head(PREDICTED_ROWS), ANSWERS[name]
    with warnings.catch_warnings(action="ignore", category=gs.GlmstabWarning):
        assert fit.predict(new, "survival", time=theirs["times"]).to_numpy() == approx(
            np.array(theirs["survival"]), abs=1e-6
        )
    assert fit.predict(new, "link").tolist() == approx(theirs["link"], abs=1e-5)
    assert fit.predict().head(PREDICTED_ROWS).tolist() == approx(np.exp(theirs["link"]), rel=1e-5)


@pytest.mark.parametrize("name", having("c"))
def test_the_concordance_is_that_of_the_survival_package(name):
    assert largest(name).evaluate(CASES[name].load())["c"] == approx(ANSWERS[name]["c"], abs=1e-7)


@pytest.mark.parametrize("name", having("horizon"))
def test_scores_at_a_horizon_are_those_of_risk_regression(name):
    ours = largest(name, f", horizon={CASES[name].horizon}").evaluate(CASES[name].load())
    assert ours[["auc", "brier", "oe"]].to_dict() == approx(ANSWERS[name]["horizon"], abs=1e-6)
