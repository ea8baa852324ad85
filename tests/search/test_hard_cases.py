"""Searches and criteria on inputs that are known to break them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from tests import datasets


def noise(rows, columns, seed):
    return pd.DataFrame(np.random.RandomState(seed).randn(rows, columns)).add_prefix("x")


@pytest.mark.parametrize("search", ["backward", "forward", "both", "exhaustive"])
def test_aicc_never_picks_a_model_that_it_is_undefined_for(search):
    data = noise(12, 10, seed=1)
    # The larger the model, the better by far; and the formula of AICc would reward the largest with a negative penalty.
    data["y"] = data.to_numpy() @ 3.0 ** np.arange(10) + 1e-3 * noise(12, 1, seed=2).x0
    assert len(gs.select(f"y ~ . | {search}, aic", data).terms) == 10
    selection = gs.select(f"y ~ . | {search}, aicc", data)
    assert 12 - (selection.rank + 1) - 1 > 0
    assert {"x9", "x8"} <= set(selection.terms)


def test_an_exhaustive_search_with_a_kept_treatment_has_27_models():
    models = {
        ("trt", *mains, *(f"trt:{name}" for name in modifiers))
        for size in range(4)
        for mains in combinations("abc", size)
        for count in range(size + 1)
        for modifiers in combinations(mains, count)
    }
    data = noise(60, 5, seed=3).set_axis(["y", "trt", "a", "b", "c"], axis=1)
    result = gs.bootstrap("y ~ trt*(a + b + c) | exhaustive, keep=trt, k=0.7, B=3000, seed=1, metrics=none", data)
    selected = result.selected()
    assert {tuple(selected.columns[row]) for row in selected.to_numpy()} == models
    assert len(models) == 27
    assert "27 models" in " ".join(str(result).split())


def test_screening_of_a_thousand_noise_columns_is_repeated_in_each_resample():
    data = noise(50, 1000, seed=4).assign(y=np.arange(50) % 2)
    result = gs.bootstrap("y ~ . | screen(top=10), B=60, seed=1, metrics=auc", data)
    screened = result.inclusion().screened
    assert screened.sum() == pytest.approx(10)
    assert (screened > 0).sum() > 150
    assert result.performance().apparent["auc"] > 0.9
    assert result.performance(method="oob").corrected["auc"] == pytest.approx(0.5, abs=0.1)


GROUPED = pd.DataFrame({"y": [0, 1, 0, 1], "x": [0, 0, 1, 1], "n": [30, 20, 22, 28]})


def expanded(frame):
    return frame.loc[frame.index.repeat(frame.n)].reset_index(drop=True)


def test_freq_gives_the_fit_and_the_resamples_of_the_expanded_rows():
    grouped = gs.bootstrap("y ~ x | freq=n, B=3000, seed=1", GROUPED)
    rows = gs.bootstrap("y ~ x | B=3000, seed=2", expanded(GROUPED))
    pd.testing.assert_series_equal(grouped.selection.coefficients, rows.selection.coefficients)
    assert grouped.selection.aic == pytest.approx(rows.selection.aic)
    one, other = grouped.inclusion().loc["x"], rows.inclusion().loc["x"]
    assert one.frequency == pytest.approx(other.frequency, abs=4 * np.hypot(one.mc_se, other.mc_se))
    one, other = grouped.performance(), rows.performance()
    assert one.apparent.to_numpy() == pytest.approx(other.apparent.to_numpy(), abs=1e-8)
    assert ((one.corrected - other.corrected).abs() < 4 * np.hypot(one.mc_se, other.mc_se)).all()


@pytest.mark.parametrize(
    "procedure",
    [
        "mpg ~ %s | bic",
        "mpg ~ %s | aicc, both",
        "mpg ~ %s | ebic, exhaustive",
        "mpg ~ %s | alpha=0.01, test=f, weights=gear",
        "mpg ~ %s | alpha=0.01, test=wald",
        "mpg ~ %s | gamma(link=log), forward",
        "mpg ~ %s | inverse.gaussian(link=log), weights=gear",
        "mpg ~ %s | abe(tau=0.1), bic",
        "mpg ~ %s | fastbw",
        "mpg ~ %s | screen(alpha=1e-9), decorrelate(0.8)",
        "mpg ~ ns(hp, df = 3) + scale(wt) + poly(qsec, 2) + %s | k=8",
        "hp ~ %s | negbin",
        "hp ~ %s | quasipoisson",
        "am ~ %s | firth",
    ],
)
def test_freq_selects_as_the_expanded_rows_do(procedure):
    data = datasets.mtcars().assign(n=lambda d: d.index % 5)
    procedure %= "disp + drat + log(wt) + factor(cyl) + vs"
    grouped, rows = gs.select(procedure, data, freq="n"), gs.select(procedure, expanded(data))
    pd.testing.assert_frame_equal(grouped.path(), rows.path(), rtol=1e-6)
    pd.testing.assert_series_equal(grouped.coefficients, rows.coefficients, rtol=1e-6)
    pd.testing.assert_series_equal(grouped.model.bse, rows.model.bse, rtol=1e-5)
    assert grouped.aic == pytest.approx(rows.aic, nan_ok=True)
