"""Chained equations recover a known truth, keep to their resample, and never score with the outcome."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import glmstab as gs
from glmstab.design.expr.source import Source
from glmstab.design.imputation.chained import chained
from glmstab.design.imputation.columns import columns_of
from glmstab.language.syntax import Name
from tests.design.missing import auc_of_noise, estimates, study
from tests.models.samples import VARIANTS, procedure, sample

QUICK = "impute=mice(m=3, iterations=2), seed=1"
MODEL = "y ~ x + z + b + f"


@pytest.fixture(scope="module")
def data():
    return study(1, "binomial", 200)[1]


def test_coefficients_are_the_full_datas_and_limits_cover():
    found = estimates("gaussian", 60, "mice(m=5)", n=400)
    shifts = found[["mice", "median"]].sub(found["full"], axis=0).groupby("coefficient")
    assert (shifts.mean().abs() < 3 * shifts.sem())["mice"].all()
    assert (shifts.mean().abs() > 3 * shifts.sem())["median"].sum() >= 4
    assert found["covers"].mean() >= 0.93


def test_noise_has_no_discrimination_out_of_bag():
    aucs = pd.DataFrame([auc_of_noise(seed, 10, "mice(m=2, iterations=2)") for seed in range(25)])
    assert aucs["apparent"].mean() > 0.56 and aucs["corrected"].mean() < aucs["apparent"].mean() - 0.04
    assert aucs["oob"].mean() == approx(0.5, abs=3 * aucs["oob"].sem())


@pytest.mark.parametrize("seed", range(12))
def test_an_imputed_value_is_one_that_the_resample_drew(seed):
    """Also with few rows, ties, absent levels and regressors that fit perfectly."""
    random, n = np.random.default_rng(seed), (8, 20, 80)[seed % 3]
    x = random.lognormal(size=n).round(seed % 2)
    frame = pd.DataFrame({"x": x, "twin": 2 * x, "flag": x > 1, "f": random.choice(list("abcde"), n)})
    frame["o"] = pd.cut(x, [-1, 0.5, 2, np.inf])
    frame = frame.assign(flag=frame.flag.astype("boolean")).mask(
        (random.random(frame.shape) < 0.3) & (np.arange(n) > 0)[:, None]
    )
    source, counts = Source(frame, frame.index), 1.0 * random.poisson(size=(4, n)) + (np.arange(n) == 0)
    columns = columns_of(source, map(Name, frame), ())
    cells, generators = np.array([each.read(source) for each in columns]), random.spawn(4)
    found = chained(columns, cells, random.normal(size=(4, 1, n)), counts, 3, generators)
    assert len(found) == frame.isna().any().sum()
    for place, values in found.items():
        assert all(np.isin(own, cells[place][drawn > 0]).all() for own, drawn in zip(values, counts, strict=True))


@pytest.mark.parametrize("side", ["x + z + b + f", "rcs(x, 3) + scale(z) * f + b"])
def test_rows_left_out_do_not_reach_a_replicate(data, side):
    rows = np.random.default_rng(0).integers(200, size=200)
    out = ~np.isin(np.arange(200), rows)
    other = data.assign(
        x=data.x + 5 * out, z=data.z * (1 + out), y=data.y ^ out, f=data.f.mask(out & data.f.notna(), "r")
    )
    first, second = (
        gs.bootstrap(f"y ~ {side} | {QUICK}", each, resamples=[rows]).replicate(0) for each in (data, other)
    )
    assert first.coefficients.to_numpy() == approx(second.coefficients.to_numpy(), rel=1e-7)
    assert first.predict(data).to_numpy() == approx(second.predict(data).to_numpy(), rel=1e-4)


def test_scores_are_those_of_predictions_that_never_saw_the_outcome(data):
    result = gs.bootstrap(f"{MODEL} | {QUICK}, B=3, metrics=brier", data)
    models, rows = [result.selection, *map(result.replicate, range(3))], result.resamples()
    errors = np.array([(model.predict(data.drop(columns="y")) - data.y) ** 2 for model in models])
    figures = result.performance().loc["brier"]
    assert figures["apparent"] == approx(errors[0].mean())
    assert figures["test"] == approx(errors[1:].mean())
    assert figures["training"] == approx(np.take_along_axis(errors[1:], rows, axis=1).mean())


def test_a_prediction_takes_the_regression_on_the_other_predictors():
    full = study(2, "gaussian", 4000)[0][["y", "x", "z"]]
    model = gs.select(f"y ~ x + z | fixed, {QUICK}", full.assign(x=full.x.mask(full.z > 1)))
    z = np.array([-1, 0, 1.5])
    expected = model.predict(pd.DataFrame({"x": 0.6 * z, "z": z})).to_numpy()
    assert model.predict(pd.DataFrame({"x": np.nan, "z": z})).to_numpy() == approx(expected, abs=0.04)
    assert model.predict({"x": None, "z": 1.5}).item() == approx(expected[2], abs=0.04)


def test_complete_data_give_the_plain_answer():
    full = study(1, "binomial", 200)[0]
    plain, imputing = (gs.bootstrap(f"{MODEL} | B=20, {option}", full) for option in ("seed=1", QUICK))
    pd.testing.assert_frame_equal(plain.coefficients(), imputing.coefficients())


def test_a_replicate_is_the_same_alone_extended_stored_or_on_a_worker(data, tmp_path):
    data = data.assign(site=np.arange(200) % 25)
    text = f"{MODEL} | {QUICK}, cluster=site"
    whole = gs.bootstrap(text, data, B=12, n_jobs=1)
    gs.bootstrap(text, data, B=5).save(tmp_path / "part.zip")
    for other in (
        gs.load(tmp_path / "part.zip").extend(7),
        pickle.loads(pickle.dumps(whole)),
        gs.bootstrap(text, data, B=12, n_jobs=2),
    ):
        pd.testing.assert_frame_equal(other.coefficients(), whole.coefficients(), rtol=1e-6)
        assert other.selection.table().to_numpy() == approx(whole.selection.table().to_numpy())
    assert whole.replicate(9).terms == tuple(whole.selected().columns[whole.selected().iloc[9]])


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_kind_of_model_is_pooled(variant):
    full = sample(1, 200)
    incomplete = full.assign(x=full.x.mask(np.arange(200) % 20 == 0))
    text = procedure(variant, ["x", "z", "f"], "fixed")
    plain, pooled = gs.select(text, full).table(), gs.select(f"{text}, {QUICK}", incomplete).table()
    assert ((pooled.estimate - plain.estimate).abs() < plain.se).all()
    assert (pooled.se / plain.se).between(0.8, 2).all()


@pytest.mark.parametrize(
    "search",
    [
        "both, alpha=0.1, test=lr",
        *[
            "forward",
            "exhaustive",
            "average",
            "fastbw",
            "abe",
            "cv",
            "screen(top=3)",
            "lasso",
            "firth",
            "mfp",
            "shrink",
        ],
    ],
)
def test_every_search_decides_once_and_finds_a_strong_effect(search):
    result = gs.bootstrap(f"{MODEL} | {search}, {QUICK}, B=2", study(3, "binomial", 300, signal=2)[1])
    assert result.failures().empty and result.inclusion().frequency["x"] == 1
    assert "imputed 3 times by chained equations" in result.methods()


def test_the_summary_counts_the_gaps(data):
    said = " ".join(str(gs.select(f"{MODEL} | {QUICK}", data)).split())
    assert all(f"{name}: {count}" in said for name, count in data[["x", "b", "f"]].isna().sum().items())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("impute=mice(m=1)", "`m`"),
        ("impute=mice, resample=parametric", "cannot be simulated"),
        ("impute=mice, freq=n", "its own imputation"),
        ("impute=mice, imputed=n", "imputed already"),
        ("impute=mice, alpha=0.1, test=f", "are F tests"),
    ],
)
def test_what_cannot_work_is_refused(data, options, message):
    with pytest.raises(gs.GlmstabError, match=message):
        gs.bootstrap(f"{MODEL} | {options}", data.assign(n=2))
