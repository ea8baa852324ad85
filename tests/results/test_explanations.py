"""Why a selection is unstable: influence, paths, probes and the bound on false selections."""

import numpy as np
import pandas as pd
import pytest

import glmstab as gs

FORMULA = "y ~ a + b + c + d"


def test_a_planted_clinic_tops_the_influence(signal):
    planted = signal.assign(clinic="clinic " + signal.clinic.astype(str))
    there = planted.clinic == "clinic 7"
    planted.loc[there, "d"] = [-3, -2, 2, 3, 4]
    planted.loc[there, "y"] += 2 * planted.d[there]
    result = gs.bootstrap(f"{FORMULA} | cluster=clinic, B=300, seed=1", planted)
    assert result.influence().index[0] == result.influence().d.idxmax() == "clinic 7"
    assert result.influence("z").loc["clinic 7", "d"] > 8


@pytest.mark.parametrize(("scheme", "group"), [("bootstrap", 1), ("pairs", 2), ("cv(folds=4)", 4)])
def test_influence_equals_its_definition(signal, scheme, group):
    result = gs.bootstrap(f"{FORMULA} | B=80, seed=1", signal, resample=scheme)
    chosen, splits = result.selected().to_numpy(float), 80 // group
    for row in (0, 57):
        inside = np.array([row in rows for rows in result.resamples()])
        difference = chosen[inside].mean(axis=0) - chosen[~inside].mean(axis=0)
        pulls = np.where(inside, 1 / inside.sum(), -1 / (~inside).sum())[:, None] * (chosen - chosen.mean(axis=0))
        observed = (pulls.reshape(splits, group, 4).sum(axis=1) ** 2).sum(axis=0)
        pooled = chosen.var(axis=0) * (1 / inside.sum() + 1 / (~inside).sum())
        variance = np.maximum(observed, pooled) * splits / (splits - (group > 1))
        np.testing.assert_allclose(result.influence().loc[1000 + row], difference, atol=1e-12)
        np.testing.assert_allclose(result.influence("mc_se").loc[1000 + row], np.sqrt(variance), atol=1e-8)


@pytest.mark.parametrize("scheme", ["bootstrap", "pairs"])
def test_influence_varies_between_seeds_as_its_errors_say(signal, scheme):
    runs = [gs.bootstrap(f"{FORMULA} | B=200, metrics=none", signal, resample=scheme, seed=seed) for seed in range(10)]
    differences, errors = ([run.influence(value).b.sort_index() for run in runs] for value in ("difference", "mc_se"))
    assert np.sqrt(np.var(differences, axis=0, ddof=1).mean()) == pytest.approx(np.mean(errors), rel=0.1)


@pytest.mark.parametrize("scheme", ["bootstrap", "cv(folds=10)"])
def test_a_rare_selection_by_chance_is_not_read_as_influence(signal, scheme):
    def by_chance(train):
        def predict(new):
            return new.a

        predict.selected = ["a"] if train.b.sum() * 1e6 % 1 < 0.1 else []
        return predict

    result = gs.bootstrap("y ~ a | B=300, seed=1, metrics=none", signal, resample=scheme, learner=by_chance)
    assert "Inclusion frequencies" in str(result)
    assert 1.5 < result.influence("z").a.abs().max() < 3.9


def test_a_row_that_is_never_left_out_has_unknown_influence(signal):
    rows = np.random.default_rng(1).integers(120, size=(30, 120))
    rows[:, 0] = 5
    influence = gs.bootstrap(FORMULA, signal, resamples=rows).influence()
    assert (
        influence.index[-1] == 1005 and influence.iloc[-1].isna().all() and influence.iloc[:-1].notna().all(axis=None)
    )


@pytest.mark.parametrize(
    ("options", "name", "value", "direct"),
    [
        ("bic", "k", 3.5, "k=3.5"),
        ("alpha=0.2, test=f", "alpha", 0.01, "alpha=0.01, test=f"),
        ("lasso(alpha=0.8, folds=3)", "lambda", 0.15, "lasso(alpha=0.8, lambda=0.15)"),
    ],
)
def test_a_path_is_the_run_at_other_penalties(signal, options, name, value, direct):
    result = gs.bootstrap(f"{FORMULA} | {options}, keep=d, B=30, seed=4, cluster=clinic", signal)
    expected = gs.bootstrap(f"{FORMULA} | {direct}, keep=d, B=30, seed=4, cluster=clinic", signal).inclusion().frequency
    assert result.stability_path(value).loc[value].to_dict() == expected.to_dict()
    path = result.stability_path()
    assert ("lambda = " in str(result)) == (result.selection.penalty is not None) == (name == "lambda")
    assert path.index.name == name and len(path) >= 7
    assert (path.b.iloc[0] < path.b.iloc[-1]) == (name == "alpha")


def test_probes_change_nothing_else(signal):
    plain, probed = (gs.bootstrap(f"{FORMULA} | B=40, seed=1, keep=a", signal, probes=count) for count in (0, 2))
    assert probed.probes().probe.isna().tolist() == [True, False, False, False]
    assert "Probe" in str(probed) and probed.selection.terms == plain.selection.terms
    for name in ("selected", "models", "coefficients", "performance"):
        pd.testing.assert_frame_equal(getattr(probed, name)(), getattr(plain, name)())


@pytest.mark.parametrize(
    ("options", "noise"), [("bootstrap", 0.32), ("subsample(size=0.5)", 0.16), ("bootstrap, start=a + b", 0.32)]
)
def test_a_probe_has_the_inflation_of_a_noise_column(options, noise):
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(400, 3)), columns=["y", "a", "b"])
    probes = gs.bootstrap(f"y ~ a + b | resample={options}, probes=2, B=400, seed=1, metrics=none", frame).probes()
    assert probes.probe.mean() == pytest.approx(noise, abs=0.035)


def test_the_bound_on_false_selections(signal):
    result = gs.bootstrap(f"{FORMULA} | resample=pairs, keep=d, B=60, seed=1", signal)
    q = result.selected()[["a", "b", "c"]].sum(axis=1).mean()
    row = result.false_selections(0.9).loc[0.9]
    assert row.bound == pytest.approx(q**2 / (3 * 0.8)) and row.terms == "a"
    with pytest.raises(gs.GlmstabError, match=r"above 0\.5"):
        result.false_selections(0.5)


@pytest.mark.parametrize(
    ("options", "table", "said"),
    [
        ("resample=bootstrap", "false_selections", "random halves"),
        ("resample=bootstrap(size=0.5)", "false_selections", "random halves"),
        ("resample=subsample(size=0.7)", "false_selections", "random halves"),
        ("resample=cv(folds=5)", "false_selections", "random halves"),
        ("resample=wild", "influence", "leave no row out"),
        ("resample=wild", "resamples", "simulated"),
        ("fixed", "stability_path", "selects nothing"),
        ("aic", "probes", "probes=1"),
    ],
)
def test_a_table_is_refused_where_it_would_mean_nothing(signal, options, table, said):
    result = gs.bootstrap(f"{FORMULA} | {options}, B=10", signal)
    with pytest.raises(gs.GlmstabError, match=said):
        getattr(result, table)()
