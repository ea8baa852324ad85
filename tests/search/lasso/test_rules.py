"""The rules that docs/reference/lasso.md states."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from tests import datasets

PIMA = "type ~ npreg + glu + bp + skin + bmi + ped + age"


def noise(n, p, seed=1):
    random = np.random.default_rng(seed)
    columns = {f"x{j}": random.standard_normal(n) for j in range(p)}
    return pd.DataFrame({"y": random.integers(2, size=n), **columns})


@pytest.mark.parametrize("search", ["lasso", "lasso(alpha=0.5, lambda=1se)", "lasso(q=3)", "lasso(refit=true)"])
def test_rows_left_out_never_reach_a_replicate(search):
    data, other = datasets.pima(), datasets.pima()
    resamples = datasets.given_resamples(len(data), 1)
    out = np.setdiff1d(np.arange(len(data)), resamples[0])
    other.loc[out, ["glu", "age"]] *= 7
    other.loc[out, "type"] = "Yes"
    procedure = f"type ~ glu + bp + bmi + ns(age, df = 2) | {search}, seed=1, metrics=none"
    first, second = (gs.bootstrap(procedure, frame, resamples=resamples).replicate(0) for frame in (data, other))
    assert first.terms == second.terms != ()
    pd.testing.assert_series_equal(first.coefficients, second.coefficients, rtol=1e-9)


@pytest.mark.parametrize("options", ["", ", cluster=person"])
def test_copies_share_a_fold_so_noise_is_not_rewarded(options):
    """Were copies split between folds, each would predict its twin, and some 30 columns would enter every time."""
    data = noise(60, 200)
    if options:
        data = data.assign(person=np.arange(60)).loc[np.repeat(np.arange(60), 3)]
    result = gs.bootstrap(f"y ~ . | lasso, B=15, seed=1, metrics=none{options}", data)
    assert result.selected().sum(axis=1).median() < 12


def test_frequencies_are_repeated_rows():
    data = datasets.pima().assign(n=np.arange(200) % 3 + 1)
    procedure = f"{PIMA} | lasso(alpha=0.5, lambda=0.05)"
    repeated = gs.select(procedure, data.loc[data.index.repeat(data.n)])
    pd.testing.assert_series_equal(gs.select(f"{procedure}, freq=n", data).coefficients, repeated.coefficients)


def test_an_interaction_brings_its_margins_but_not_their_coefficients():
    data = noise(200, 2).assign(y=lambda d: d.x0 * d.x1)
    loose, strong = (gs.select(f"y ~ x0 * x1 | lasso(lambda=0.3), hierarchy={h}", data) for h in ("none", "strong"))
    assert loose.terms == ("x0:x1",)
    assert strong.terms == ("x0", "x1", "x0:x1")
    assert list(strong.coefficients) == [loose.coefficients.iloc[0], 0, 0, loose.coefficients.iloc[1]]


def test_a_refit_is_the_ordinary_fit_of_whole_terms():
    data = datasets.birthwt()
    chosen = gs.select("low ~ . | lasso(lambda=0.04, refit=true)", data)
    assert "ftv" in chosen.terms or "race" in chosen.terms
    plain = gs.select(f"low ~ {' + '.join(chosen.terms)} | fixed", data)
    pd.testing.assert_series_equal(chosen.coefficients, plain.coefficients)


@pytest.mark.parametrize("search", ["lasso", "lasso(lambda=0.001)", "lasso(q=5)"])
def test_max_terms_cuts_the_path_and_counts_kept_terms(search):
    selected = gs.bootstrap(f"{PIMA} | {search}, keep=bp, max_terms=3, B=20, seed=1", datasets.pima()).selected()
    assert selected.bp.all()
    assert selected.sum(axis=1).max() == 3


def test_q_counts_terms_and_not_columns_or_kept_terms():
    selected = gs.bootstrap("low ~ . | lasso(q=4), keep=age, B=20, seed=1", datasets.birthwt()).selected()
    assert selected.sum(axis=1).max() == selected.sum(axis=1).median() == 5


def test_a_large_penalty_leaves_the_ordinary_fit_of_the_kept_terms():
    chosen = gs.select(f"{PIMA} | lasso(lambda=10), keep=glu", datasets.pima())
    plain = gs.select("type ~ glu | fixed", datasets.pima())
    pd.testing.assert_series_equal(chosen.coefficients, plain.coefficients, rtol=1e-6)


def test_screened_out_terms_are_as_if_not_in_the_formula():
    data = datasets.pima()
    survivors = gs.select(f"{PIMA} | screen(top=3), fixed", data).terms
    screened = gs.select(f"{PIMA} | screen(top=3), lasso, seed=1", data)
    alone = gs.select(f"type ~ {' + '.join(survivors)} | lasso, seed=1", data)
    pd.testing.assert_series_equal(screened.coefficients, alone.coefficients)


def test_of_two_copies_the_earlier_enters_but_the_elastic_net_shares():
    data = datasets.pima().assign(twice=lambda d: 2 * d.glu)
    selected = gs.bootstrap("type ~ . | lasso, B=20, seed=1", data).selected()
    assert (selected.glu != selected.twice).all()
    net = gs.select("type ~ . | lasso(alpha=0.5, lambda=0.05)", data).coefficients
    assert net.glu == pytest.approx(2 * net.twice)


def test_a_kept_term_that_separates_is_infinite_and_selection_goes_on():
    data = datasets.pima().assign(sure=lambda d: (d.type == "Yes") & (d.index % 5 == 0))
    chosen = gs.select("type ~ . | lasso, keep=sure, seed=1", data)
    assert chosen.coefficients["sureTRUE"] == np.inf
    assert "glu" in chosen.terms
    assert chosen.predict(data)[data.sure].between(1 - 1e-6, 1, inclusive="left").all()


def test_a_fold_without_events_is_a_named_failure():
    data = noise(25, 4).assign(y=np.arange(25) < 3)
    reasons = gs.bootstrap("y ~ . | lasso, B=40, seed=1, failures=count", data).failures().reason
    assert set(reasons) <= {"constant response", "constant response in a fold of the cross-validation"}
    assert reasons.str.contains("fold").any()


@pytest.mark.parametrize(("terms", "mean"), [("1", 0.34), ("0", 0.5), ("same", 0.34), ("0 + same", 0.5)])
def test_no_candidates_is_the_empty_model(terms, mean):
    chosen = gs.select(f"type ~ {terms} | lasso, seed=1", datasets.pima().assign(same=3.0))
    assert chosen.terms == ()
    assert chosen.predict().to_numpy() == pytest.approx(mean)


def test_wide_noise_shows_the_632_plus_estimate():
    result = gs.bootstrap("y ~ . | lasso(q=10), B=30, seed=1", noise(60, 500))
    assert result.performance("optimism").corrected["auc"] > result.performance().corrected["auc"] + 0.1
    assert ".632+" in str(result)


@pytest.mark.parametrize(("options", "culprit"), [("negbin", "negbin"), ("poisson, link=sqrt", "sqrt")])
def test_other_families_and_links_are_refused_with_a_caret(options, culprit):
    with pytest.raises(gs.GlmstabError, match="`lasso` fits") as raised:
        gs.select(f"Days ~ Eth + Age | lasso, {options}", datasets.quine())
    span = raised.value.span
    assert culprit in span.text[span.start : span.end]


@pytest.mark.parametrize("search", ["lasso", "lasso(alpha=0.5, lambda=1se)", "lasso(q=3)", "lasso(refit=true)"])
@pytest.mark.parametrize("model", ["bmi ~ {} | gaussian", "npreg ~ {} | poisson", "type ~ {} | binomial"])
def test_neither_the_scale_of_weights_nor_units_nor_the_order_of_terms_matters(model, search):
    data, terms = datasets.pima().assign(w=np.arange(200) % 4 + 1), ["glu", "bp", "skin", "ped", "age"]

    def chosen(data, terms):
        fit = gs.select(f"{model.format(' + '.join(terms))}, {search}, weights=w, seed=1", data)
        return set(fit.terms), fit.predict(data).to_numpy()

    expected, predicted = chosen(data, terms)
    unit = 1e-9 if "gaussian" in model else 1
    for other, order, factor in [
        (data.assign(w=data.w * 1e-4), terms, 1),
        (data.assign(w=data.w * 1e4), terms, 1),
        (data.assign(glu=data.glu * 1e9, ped=data.ped * 1e-9, bp=data.bp + 1e6, bmi=data.bmi * unit), terms, unit),
        (data, terms[::-1], 1),
    ]:
        found, values = chosen(other, order)
        assert found == expected
        assert values / factor == pytest.approx(predicted, rel=1e-5)


def test_the_solver_compiles_where_no_cache_can_be_written(tmp_path):
    """A file stands where each folder would be made, which stops even a user whom permissions do not."""
    copy = shutil.copytree(Path(gs.__file__).parent, tmp_path / "glmstab", copy_function=shutil.copy2)
    shutil.rmtree(cache := copy / "search" / "lasso" / "__pycache__", ignore_errors=True)
    cache.touch()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
    environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(cache))
    code = "from glmstab.search.lasso import factor as f; print(f.__file__, f.dot(*f.np.ones((2, 3)), 3))"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert printed.strip() == f"{cache.with_name('factor.py')} 3.0"


def test_numba_loads_for_the_lasso_alone():
    code = "import sys, glmstab as gs; gs.select('y ~ age', gs.example('clinics')); sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
