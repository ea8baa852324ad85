"""One case for each kind of fault that random awkward data have shown. `draw` makes the data."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from glmstab.fit import Neighbours
from tests import datasets
from tests.differential.cases import draw, with_margins


@pytest.mark.parametrize("sentinel", [1e8, 1e10, 1e12])
def test_one_huge_value_does_not_stall_a_logistic_fit(sentinel):
    # The row is a non-event that the other rows' negative slope fits perfectly, so it changes nothing.
    data, procedure = datasets.birthwt().astype({"lwt": float}), "low ~ age + lwt + race + smoke | fixed"
    data.loc[0, "lwt"] = sentinel
    with_it, without = gs.select(procedure, data), gs.select(procedure, data[1:])
    assert with_it.deviance == pytest.approx(without.deviance)
    pd.testing.assert_series_equal(with_it.coefficients, without.coefficients)


def test_a_huge_value_outside_a_resample_does_not_hide_a_correlation():
    data, resamples = datasets.birthwt().astype({"lwt": float}), 1 + datasets.given_resamples(188, 16)
    before, after = (
        gs.bootstrap("low ~ age + lwt + race + smoke | decorrelate(0.15)", frame, resamples=resamples).selected()
        for frame in (data, data.assign(lwt=np.r_[1e12, data.lwt[1:]]))
    )
    pd.testing.assert_frame_equal(before, after)


@pytest.mark.parametrize(
    ("number", "terms", "aic"),
    [
        pytest.param(66, ("x1", "x2", "x3"), 18.9488119, id="seven weighted rows, logit"),
        pytest.param(324, ("x2",), 4, id="cauchit"),
    ],
)
def test_a_search_under_complete_separation_ends_where_step_does(number, terms, aic):
    case = draw(1, number)
    selection = gs.select(case.procedure, case.data)
    assert selection.terms == terms
    assert selection.aic == pytest.approx(aic, abs=1e-4)


@pytest.mark.parametrize(
    ("number", "family", "options"),
    [
        pytest.param(34, "poisson", "bic", id="a level with no counts"),
        pytest.param(339, "negbin", "bic", id="negbin, separated"),
        pytest.param(525, "negbin", "aicc", id="negbin, tiny and separated"),
        pytest.param(63, "binomial", "firth", id="firth, collinear"),
        pytest.param(17, "binomial", "firth", id="firth, far from the origin"),
        pytest.param(261, "binomial", "firth, aicc", id="firth, tiny"),
        pytest.param(417, "binomial", "firth", id="firth, outlier"),
    ],
)
def test_an_exhaustive_search_converges_and_finds_the_best_of_all_models(number, family, options):
    case = replace(draw(7, number), family=family)
    subsets = (model for size in range(len(case.terms) + 1) for model in combinations(case.terms, size))
    listed = ", ".join(" + ".join(model) or "1" for model in subsets if with_margins(model, case.terms) == model)
    searched, compared = (
        gs.bootstrap(case.stating(search, options), case.data, B=8, seed=1, metrics="none")
        for search in ("exhaustive", f"candidates=[{listed}]")
    )
    assert set(searched.failures().reason) <= {"constant response"}
    pd.testing.assert_frame_equal(searched.selected(), compared.selected())


@pytest.mark.parametrize(
    ("seed", "number", "aic"),
    [
        pytest.param(2, 336, 361.461124, id="across the pole of the inverse link"),
        pytest.param(2, 390, -97.9424196, id="across the pole, with few rows"),
        pytest.param(1, 1884, 10, id="probit, separated"),
        pytest.param(1, 2403, 76.3456169, id="probit, in a resample"),
        pytest.param(1, 858, 8, id="cloglog, on the plateau of a mean that underflows"),
        pytest.param(3, 843, 245.460909, id="across the pole, with collinear columns"),
        pytest.param(1, 503, 366.69178, id="in the minimum that Fisher scoring leaps to"),
        pytest.param(1, 4835, 110.649606, id="in that minimum, with an outlier"),
        pytest.param(1, 598, 178.031873, id="below the local minimum of a larger model"),
    ],
)
def test_a_candidate_is_not_led_astray_by_the_fit_of_its_parent(seed, number, aic):
    case = draw(seed, number)
    rows = case.data if case.resamples is None else case.data.iloc[case.resamples[0]]
    assert gs.select(case.procedure, rows).aic == pytest.approx(aic, abs=1e-4)  # as R's `glm`


def test_a_nearly_collinear_column_does_not_hide_an_empty_cell_from_smaller_models():
    case = draw(1, 645)
    selection = gs.select(case.procedure, case.data)
    assert (selection.rank, selection.aic) == (5, pytest.approx(10))  # as `step`
    assert selection.path()["Resid. Dev"].to_numpy() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("number", "terms", "deviance"),
    [
        pytest.param(1738, "a + x1", 69.7780024, id="log-binomial, a level with no events"),
        pytest.param(991, "x1 + x2", 209.563244, id="gaussian log, collinear"),
    ],
)
def test_other_links_converge_where_glm_does(number, terms, deviance):
    case = draw(1, number)
    assert gs.select(case.stating(f"candidates=[{terms}]"), case.data).deviance == pytest.approx(deviance)


def test_an_optimum_at_the_edge_is_reached_beside_separation():
    case = draw(1, 309)
    selection = gs.select(case.procedure, case.data)
    assert selection.deviance == pytest.approx(selection.path()["Resid. Dev"].iloc[-1], abs=1e-5)


def test_a_nearly_aliased_column_that_is_freed_does_not_hide_the_next_move(monkeypatch):
    data, text = datasets.load("robustbase", "alcohol"), "{} ~ .^2 | B=40, seed=1, failures=count"
    runs = [gs.bootstrap(text.format(y), data).selected() for y in ("logPC", "logSolubility")]
    monkeypatch.setattr(Neighbours, "nested", property(lambda near: np.zeros_like(near.selected)))
    monkeypatch.setattr(Neighbours, "bounds", [])
    for y, run in zip(("logPC", "logSolubility"), runs, strict=True):
        assert run.equals(gs.bootstrap(text.format(y), data).selected())


def test_a_gamma_model_that_fits_to_seven_digits_selects_as_least_squares_on_the_logs():
    data = datasets.load("wooldridge", "ceosal1")  # `lsalary` is the logarithm in single precision
    gamma = gs.bootstrap("salary ~ . | gamma(link=log), B=60, seed=1, failures=count", data)
    assert gamma.selected().equals(gs.bootstrap("log(salary) ~ . | B=60, seed=1, failures=count", data).selected())
