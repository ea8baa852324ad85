"""R's and rms's functions in all that a model does. Their fits are held to R's in test_against_r.py."""

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from tests import datasets
from tests.oracle import record_language
from tests.oracle.rscript import recorded


def test_round_is_rs_to_the_last_bit(design_of):
    data = {"x": record_language.NUMBERS, "y": np.arange(len(record_language.NUMBERS)) / 2}
    for digits, expected in zip(record_language.DIGITS, recorded("language")["rounded"], strict=True):
        assert design_of(f"y ~ round(x, {digits})", data).X[:, 1].tolist() == list(map(float, expected))


@pytest.mark.parametrize("curve", ["pol(x, 3)", "lsp(x, c(-1, 1))"])
def test_a_line_is_part_of_its_curve(curve, frames):
    both, alone = (gs.select(f"y ~ {side} | fixed", frames("simulated")) for side in (f"x + {curve}", curve))
    assert both.coefficients.to_numpy() == pytest.approx(alone.coefficients.to_numpy())
    assert list(gs.select(f"y ~ x + {curve} | bic", frames("simulated")).terms) == ["x"]


def test_strat_is_strata():
    data = datasets.veteran()
    one, other = (gs.select(f"Surv(time, status) ~ . + {name}(celltype)", data) for name in ("strat", "strata"))
    pd.testing.assert_series_equal(one.coefficients, other.coefficients)
    assert "strata(celltype)" in str(one)


@pytest.mark.parametrize("name", ["sin", "round", "pol", "C", "strat", "interaction", "as.character", "as.integer"])
def test_a_users_function_takes_the_place_of_a_newer_built_in(name, frames):
    data, own = frames("simulated"), {name: lambda x, z: np.c_[np.tanh(x), x * z]}
    fit = gs.select(f"y ~ x + {name}(x, z) | fixed", data, functions=own)
    expected = gs.select("y ~ x + cbind(2 * plogis(2 * x) - 1, x * z) | fixed", data)
    assert fit.coefficients.to_numpy() == pytest.approx(expected.coefficients.to_numpy())
    assert fit.effects().estimate.to_numpy() == pytest.approx(expected.effects().estimate.to_numpy())


def test_the_word_for_contrasts_is_no_column(frames, tmp_path):
    data = frames("simulated")[["y", "c", "gappy"]].rename(columns={"c": "treatment", "gappy": "sum"})
    data.to_csv(path := tmp_path / "trial.csv", index=False)
    assert list(gs.select("y ~ C(treatment, sum) | fixed", path).effects().variable) == ["treatment"] * 2
    assert "C(treatment, treatment)c2" in gs.select("y ~ C(treatment, treatment) | fixed", path).coefficients


def test_contrasts_are_of_the_levels_in_use(frames):
    data = frames("simulated")
    means = data.groupby("a", observed=True).y.mean()
    expected = [means.mean(), *(means - means.mean())[:2]]
    assert gs.select("y ~ C(a, sum) | fixed", data).coefficients.tolist() == pytest.approx(expected)


def test_numbers_that_are_made_levels_have_an_effect_per_level(frames):
    fit = gs.select(
        "y ~ interaction(b, k) + as.character(s > 2) + as.numeric(as.character(t)) | fixed", frames("simulated")
    )
    assert list(fit.effects().index) == ["bYes", "k2", "k3", "k4", "k5", "k6", "s", "t"]


@pytest.mark.parametrize("impute", ["median", "mice(m=2, iterations=1)"])
def test_an_imputed_row_may_fall_in_an_empty_cell(impute, frames, tmp_path):
    data = frames("simulated").query("not (k == 1 and b == 'no')")
    data = data.assign(k=data.k.where(data.gappy.notna()))
    result = gs.bootstrap(f"y ~ interaction(k, b) + C(c, sum) + pol(gappy) | impute={impute}, k=0, B=8, seed=1", data)
    assert "0 failed" in str(result)
    result.save(tmp_path / "run")
    assert str(gs.load(tmp_path / "run")) == str(result)


@pytest.mark.parametrize(
    ("term", "said"),
    [
        ("C(k, sum)", r"C\(factor\(k\)"),
        ("C(a, summ)", "names no contrasts"),
        ("C(a, 2)", "names no contrasts"),
        ("pol(x, 1)", "from 2 to 25"),
        ("lsp(x)", "needs the argument"),
        ("lsp(x, z)", "needs numbers for"),
        ("round(a)", "numbers are needed"),
        ("interaction(a, 1)", "must be a column"),
        ("interaction(a, b, sep=1)", "text in quotes"),
        ("interaction(x, z, t)", "combinations"),
        ("strat(a)", "needs `cox`"),
    ],
)
def test_a_misused_function_is_pointed_at(term, said, frames):
    with pytest.raises(gs.GlmstabError, match=said) as raised:
        gs.select(f"y ~ {term}", frames("simulated"))
    assert raised.value.span
