"""Separation, aliasing, absent levels, saturation, ties and constraints, each against its stated rule."""

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from tests import datasets

QUASI_SEPARATED = pd.DataFrame({"x": [0] * 15 + [1] * 4, "y": [1] * 5 + [0] * 10 + [1] * 4})


def noise(n, p, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(n, p + 1)), columns=["y", *(f"x{j}" for j in range(p))])


def test_a_separated_fit_reports_its_limit():
    selection = gs.select("y ~ x", QUASI_SEPARATED)
    assert selection.terms == ("x",)
    assert selection.coefficients.tolist() == [pytest.approx(np.log(0.5)), np.inf]
    assert selection.deviance == pytest.approx(-2 * (5 * np.log(1 / 3) + 10 * np.log(2 / 3)), abs=1e-7)
    np.testing.assert_allclose(selection.predict({"x": [0, 1]}), [1 / 3, 1], atol=1e-6)


def test_the_intercept_diverges_when_the_reference_level_separates():
    data = QUASI_SEPARATED.assign(x=1 - QUASI_SEPARATED.x)
    assert gs.select("y ~ x", data).coefficients.tolist() == [np.inf, -np.inf]


def test_a_large_but_finite_coefficient_is_not_separation():
    x = np.r_[np.linspace(-1, -0.01, 20), 0.002, 0.001, np.linspace(0.01, 1, 20)]
    slope = gs.select("y ~ x | fixed", {"x": x, "y": [0] * 21 + [1] * 21}).coefficients["x"]
    assert 100 < slope < 1000


def test_scores_under_separation_do_not_depend_on_units_or_coding():
    data = datasets.birthwt()
    other = data.assign(lwt=1e4 + data.lwt / 7, race=data.race.cat.reorder_categories(["other", "black", "white"]))
    text = "low ~ (lwt + race + smoke) * ht | fixed, B=60, seed=3, metrics=[brier, log_loss, slope]"
    one, two = gs.bootstrap(text, data), gs.bootstrap(text, other)
    assert "separat" in str(one)
    pd.testing.assert_frame_equal(one.scores(), two.scores(), rtol=1e-4, atol=1e-4)


def test_an_absent_level_gets_the_mean_of_the_other_effects():
    data = pd.DataFrame({"f": list("aaabbbbcc"), "y": [1.0, 2, 3, 5, 6, 6, 7, 20, 21]})
    for levels in ("abc", "cab", "bca"):
        coded = data.assign(f=pd.Categorical(data.f, list(levels)))
        replicate = gs.bootstrap("y ~ f | fixed", coded, resamples=[[0, 1, 2, 3, 4, 5, 6]]).replicate(0)
        np.testing.assert_allclose(replicate.predict({"f": list("abc")}), [2, 6, 4])


def test_coefficients_are_not_reported_against_an_absent_reference_level():
    data = pd.DataFrame({"f": list("aabbbccc"), "x": [3.0, 1, 4, 1, 5, 9, 2, 6], "y": [2.0, 7, 1, 8, 2, 8, 1, 8]})
    replicate = gs.bootstrap("y ~ f + x | fixed", data, resamples=[range(2, 8)]).replicate(0)
    assert replicate.coefficients.isna().tolist() == [True, True, True, False]


def test_an_empty_cell_gets_no_interaction():
    data = pd.DataFrame({"a": list("ppppqq"), "b": list("uuvvuu"), "y": [0.0, 2, 3, 5, 10, 12]})
    for first in (data, data.assign(a=pd.Categorical(data.a, ["q", "p"]), b=pd.Categorical(data.b, ["v", "u"]))):
        selection = gs.select("y ~ a * b | fixed", first)
        assert selection.rank == 3
        np.testing.assert_allclose(selection.predict({"a": ["q"], "b": ["v"]}), [14])


def test_the_later_of_two_aliased_columns_leaves():
    data = noise(40, 1).eval("y = y + 2 * x0").eval("x1 = 2 * x0")
    assert gs.select("y ~ x0 + x1", data).terms == ("x0",)
    assert gs.select("y ~ x1 + x0 | forward", data).terms == ("x1",)
    assert gs.select("y ~ x0 + x1 | fixed", data).coefficients.isna().tolist() == [False, False, True]


def test_npk_loses_the_interaction_that_blocks_confound():
    result = gs.bootstrap("yield ~ factor(block) + N*P*K | keep=factor(block), B=5", datasets.load("datasets", "npk"))
    assert result.selection.terms == ("factor(block)", "N", "P", "K", "N:P", "N:K")
    assert "not estimable" in str(result)


def test_birthwt_takes_the_published_steps():
    text = (
        "low ~ (age + lwt + race + smoke + ptd + ht + ui + ftv)^2 + I(scale(age)^2) + I(scale(lwt)^2)"
        " | both, start=age + lwt + race + smoke + ptd + ht + ui + ftv"
    )
    path = gs.select(text, datasets.birthwt()).path()
    assert path.Step.tolist() == ["", "+ age:ftv", "+ smoke:ui", "- race"]
    np.testing.assert_allclose(path.AIC, [217.48, 209.00, 207.94, 207.07], atol=0.005)


def test_a_saturated_resample_is_a_named_failure():
    result = gs.bootstrap("y ~ . | B=60, seed=1, failures=count", noise(20, 13))
    distinct = np.array([len(set(rows)) for rows in np.asarray(result.resamples())])
    assert result.failures().index.tolist() == np.flatnonzero(distinct <= 14).tolist()
    assert result.failures().reason.str.contains("perfectly").all()


def test_a_growing_model_stops_short_of_saturation():
    result = gs.bootstrap("y ~ . | forward, B=30, seed=1", noise(12, 15))
    distinct = np.array([len(set(rows)) for rows in np.asarray(result.resamples())])
    assert result.failures().empty
    assert (result.selected().sum(axis=1) + 1 < distinct).all()


def test_a_saturated_table_of_counts_is_a_legal_fit():
    table = {"a": list("ppqq"), "b": list("uvuv"), "y": [40, 3, 5, 50]}
    selection = gs.select("y ~ a * b | poisson", table)
    assert selection.terms == ("a", "b", "a:b")
    assert selection.deviance == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(("rule", "size"), [("count", None), ("null", 0), ("full", 1)])
def test_a_constant_response_fails_and_may_fall_back(rule, size):
    result = gs.bootstrap("y ~ x", QUASI_SEPARATED, failures=rule, resamples=[range(19), [0, 1, 15, 16]])
    assert result.failures().reason.to_dict() == {1: "constant response"}
    assert result.scores().loc[(1, "brier"), "test"] == pytest.approx(
        np.nan if size is None else 10 / 19, 1e-4, nan_ok=True
    )
    assert result.selected().loc[1].sum() == (size or 0)


@pytest.mark.parametrize("search", ["forward", "exhaustive, max_terms=1", "candidates=[a, b]", "max_terms=1"])
def test_ties_follow_their_rule(search):
    # Swapping a and b leaves the data as they are, and one of them is enough.
    half = noise(15, 2).eval("x1 = x0 + x1 / 100").eval("y = y + 3 * x0")
    data = pd.concat([half.set_axis(["y", "a", "b"], axis=1), half.set_axis(["y", "b", "a"], axis=1)])
    first, last = ("b", "a") if search == "max_terms=1" else ("a", "b")  # backward search chooses what to drop
    text = f"y ~ a + b | {search}"
    assert gs.select(text, data).terms == (first,)
    assert gs.select(text, data, ties="last").terms == (last,)
    shares = gs.bootstrap(text, data, ties="random", seed=1, resamples=[range(30)] * 200).inclusion().frequency
    assert shares.sum() == pytest.approx(1)
    assert 0.4 < shares["a"] < 0.6


def test_keeping_an_interaction_keeps_its_parts():
    data = noise(60, 3)
    assert gs.select("y ~ x0 * x1 + x2 | k=30, keep=x0:x1", data).terms == ("x0", "x1", "x0:x1")
    assert gs.select("y ~ x0 * x1 + x2 | k=30, keep=x0:x1, hierarchy=none", data).terms == ("x0:x1",)


def test_a_search_in_a_wide_design_passes_over_aliased_columns():
    data = noise(60, 300).eval("y = y + 2 * x5 + 2 * x7").eval("x8 = x5").eval("x9 = x7")
    assert gs.select("y ~ . | forward, k=15", data).terms == ("x5", "x7")
    binary = data.assign(y=data.y > 0)
    assert gs.select("y ~ . | forward, k=15", binary).terms == ("x5", "x7")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ x0 * x1 | keep=x0:x1, max_terms=2", "fewer than the 3 kept"),
        ("y ~ x0 * x1 | both, start=x0:x1", "lacks `x0`, `x1`"),
        ("y ~ . | exhaustive", "too many models"),
        ("y ~ .^2", "1,831 columns to 100 rows"),
    ],
)
def test_impossible_requests_are_refused_with_a_caret(text, message):
    with pytest.raises(gs.GlmstabError, match=message) as error:
        gs.select(text, noise(100, 60))
    assert "^" in str(error.value)


@pytest.mark.parametrize("options", ["screen(top=3)", "decorrelate(0.5)", "lasso", "exhaustive", "fastbw", "abe", "cv"])
@pytest.mark.parametrize("right", ["1", "0"])
def test_a_formula_without_terms_selects_the_empty_model(right, options):
    assert gs.bootstrap(f"y ~ {right} | {options}, B=3", noise(30, 1)).models().frequency.tolist() == [1]


def test_theta_converges_where_it_is_tied_up_with_the_coefficients():
    visits = datasets.load("survival", "cgd").groupby("id")
    patients = visits.first().assign(infections=visits.status.sum(), days=visits.tstop.max())
    terms = "treat + sex + age + height + weight + inherit + steroids + propylac + hos.cat + offset(log(days / 365.25))"
    result = gs.bootstrap(f"infections ~ {terms} | negbin, keep=treat, cluster=center, seed=1, B=203", patients)
    assert result.failures().empty
