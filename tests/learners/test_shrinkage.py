"""`shrink` and `ridge`, against their definitions."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import glmstab as gs
from glmstab.resample import Resamples
from tests.models.samples import VARIANTS, name_of, procedure, sample


@pytest.mark.parametrize("variant", VARIANTS[::2], ids=name_of)
@pytest.mark.filterwarnings("ignore:The model gives")
def test_the_factor_is_the_slope_of_held_out_predictions(variant, monkeypatch):
    data, fold, terms = sample(4, 160, 0.45), np.arange(160) % 3, ["x", "z", "f"]
    monkeypatch.setattr(Resamples, "folds", lambda self, count: np.where(self.counts > 0, fold, -1))
    plain, shrunken = (gs.select(procedure(variant, terms, more), data) for more in ("", "shrink(folds=3)"))
    held, weights = np.zeros(160), data.w if "weights" in variant[2] else None
    for each in range(3):
        model = gs.select(procedure(variant, terms), data[fold != each])
        linear = model.model_matrix(data).to_numpy() @ model.coefficients.to_numpy()
        held[fold == each] = (linear - np.average(linear, weights=weights))[fold == each]
    slope = gs.select(procedure(variant, ["held"], "fixed"), data.assign(held=held)).coefficients["held"]
    assert shrunken.terms == plain.terms and shrunken.shrinkage == approx(
        np.clip(slope, 0, 1) if plain.terms else 1, abs=1e-5
    )
    slopes = plain.coefficients.drop("(Intercept)", errors="ignore")
    assert shrunken.coefficients[slopes.index].tolist() == approx((shrunken.shrinkage * slopes).tolist())
    pd.testing.assert_frame_equal(shrunken.path(), plain.path())


def test_each_replicate_has_its_own_factor_and_is_scored_under_it():
    data = sample(1, 150, 0.7)
    result = gs.bootstrap("binary ~ x + z + u + f | shrink, B=4, seed=1", data)
    models, stored = [result.replicate(i) for i in range(4)], pickle.loads(pickle.dumps(result))
    assert len({model.shrinkage for model in models}) > 1
    assert result.scores().test.tolist() == approx(
        np.concatenate([model.evaluate(data) for model in models]), nan_ok=True
    )
    assert result.selection.predict().mean() == approx(data.binary.mean())
    assert str(stored) == str(result) and stored.selection.shrinkage == result.selection.shrinkage
    assert "shrinkage factor" in result.methods() and result.coefficients().significant.isna().all()


def test_units_of_a_table_are_split_among_the_folds():
    rows = sample(1, 3000, 0.3)[["binary", "f", "g"]]
    table = rows.value_counts().reset_index()
    factor = gs.select("binary ~ f + g | shrink, seed=1", rows).shrinkage
    assert gs.select("binary ~ f + g | shrink, seed=1, freq=count", table).shrinkage == approx(factor, abs=0.1)


@pytest.mark.parametrize("option", ["shrink", "ridge"])
def test_an_overfitted_model_predicts_new_rows_better_for_it(option):
    random, gains = np.random.default_rng(0), []
    for seed in range(10):
        data = pd.DataFrame(random.normal(size=(2060, 20))).add_prefix("x")
        data["y"] = 0.2 * data.sum(axis=1) + random.normal(size=2060)
        models = (gs.select(f"y ~ . | {each}", data[:60], seed=seed) for each in ("backward", option))
        gains.append(np.subtract(*(model.evaluate(data[60:]).mse for model in models)))
    assert np.mean(gains) > 0.1


@pytest.mark.parametrize("columns", [4, 60])
def test_ridge_solves_the_penalised_normal_equations(columns):
    X = np.random.default_rng(0).normal(size=(30, columns + 1))
    X = (X - X.mean(0)) / X.std(0)
    data, y, X = pd.DataFrame(X).add_prefix("x"), X[:, 0], X[:, 1:]
    model = gs.select("x0 ~ . | ridge(lambda=0.3)", data)
    assert model.coefficients[1:].tolist() == approx(np.linalg.solve(X.T @ X + 9 * np.eye(columns), X.T @ y), abs=1e-7)
    assert len(model.terms) == columns and model.table().se.isna().all()


@pytest.mark.parametrize("variant", VARIANTS, ids=name_of)
@pytest.mark.filterwarnings("ignore:The model gives")
def test_ridge_runs_from_the_plain_fit_to_the_empty_model(variant):
    data, terms = sample(4, 160), ["x", "z", "f"]
    plain, least, tuned, most = (
        gs.select(procedure(variant, terms, each), data, seed=1)
        for each in ("fixed", "ridge(lambda=1e-9)", "ridge", "ridge(lambda=1e9)")
    )
    assert [*least.coefficients, *least.auxiliary] == approx([*plain.coefficients, *plain.auxiliary], abs=1e-5)
    assert most.deviance == approx(gs.select(procedure(variant, []), data).deviance, rel=1e-5)
    assert 0 < tuned.predict(type="link").std() / plain.predict(type="link").std() < 1 or "offset" in variant[1]
    assert tuned.path()["Resid. Dev"][0] == tuned.deviance


@pytest.mark.parametrize("rule", ["min", "1se"])
def test_ridge_is_tuned_by_the_held_out_deviance(rule, monkeypatch):
    data, fold = sample(2, 400, 1), np.arange(400) % 4
    monkeypatch.setattr(Resamples, "folds", lambda self, count: np.where(self.counts > 0, fold, -1))
    formula = "binary ~ x + z + u + f + g | metrics=deviance"
    best, chosen = (gs.select(f"{formula}, ridge(lambda={each}, folds=4)", data).penalty for each in ("min", rule))

    def losses(penalty):
        models = (gs.select(f"{formula}, ridge(lambda={penalty})", data[fold != each]) for each in range(4))
        return pd.Series([model.evaluate(data[fold == each]).item() for each, model in enumerate(models)])

    bar = losses(best).mean() + losses(best).sem() * (rule == "1se")
    assert (
        losses(chosen).mean() <= bar < losses(1.5 * chosen).mean() and losses(best).mean() < losses(best / 1.5).mean()
    )


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("ridge, shrink", "already"),
        ("ridge, bic", "no criterion"),
        ("ridge(lambda=1, folds=3)", "already set"),
    ],
)
def test_what_cannot_go_with_them_is_refused(options, said):
    with pytest.raises(gs.GlmstabError, match=said):
        gs.select(f"count ~ x | {options}", sample(0, 50))


@pytest.mark.parametrize("option", ["shrink", "ridge"])
def test_a_learner_of_ones_own_takes_neither(option):
    with pytest.raises(gs.GlmstabError, match="replaces the search"):
        gs.select(f"amount ~ x | {option}", sample(0, 50), learner=lambda rows: lambda new: new.x)
