"""The tables of a run: one contract for all, and each figure against its definition."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import glmstab as gs

TERMS = ["a", "b", "c", "d"]
CONTRACT = {
    "selected": (["replicate"], TERMS),
    "inclusion": (["term"], ["count", "frequency", "mc_se", "upper", "original"]),
    "coselection": (["term"], TERMS),
    "pairs": (["term", "other"], ["frequency", "expected", "either", "mc_se", "correlation"]),
    "models": (["model"], ["size", "count", "frequency", "mc_se", "cumulative", "original"]),
    "sizes": (["size"], ["count", "frequency", "mc_se"]),
    "groups": (["group"], ["any", "all", "mc_se"]),
    "stability": (["index"], ["value", "mc_se"]),
    "coefficients": (
        ["coefficient"],
        ["full", "selected", "median", "lower", "upper", "positive", "significant", "rmsd_ratio", "bias"],
    ),
    "failures": (["replicate"], ["reason"]),
    "influence": (["row"], TERMS),
    "stability_path": (["k"], TERMS),
    "probes": (["term"], ["frequency", "probe", "mc_se"]),
    "false_selections": (["cutoff"], ["bound", "terms"]),
    "performance": (["metric"], ["apparent", "corrected", "mc_se", "n"]),
    "scores": (["replicate", "metric"], ["training", "test"]),
    "calibration": (None, ["apparent", "corrected"]),
    "instability": (None, ["prediction", "lower", "upper", "mean_gap"]),
}
SHARES = ["frequency", "expected", "either", "any", "all", "cumulative", "positive", "significant", "probe"]


@pytest.fixture(scope="module")
def with_failures(rare):
    result = gs.bootstrap("y ~ a + b + c + d | resample=pairs, B=20, probes=1, seed=1", rare)
    assert len(result.failures())
    return result


@pytest.mark.parametrize("name", CONTRACT)
def test_every_table_keeps_the_contract(with_failures, name):
    index, columns = CONTRACT[name]
    arguments = {"groups": [{"g": ["a", "b"]}], "stability_path": [[2, 4]]}.get(name, [])
    table = getattr(with_failures, name)(*arguments)
    assert isinstance(table, pd.DataFrame) and len(table) and table.index.is_unique
    assert index is None or list(table.index.names) == index
    assert set(columns) <= set(table.columns)
    shares = table[table.columns.intersection(SHARES)].fillna(0)
    assert ((shares >= 0) & (shares <= 1)).all(axis=None)
    before = table.copy()
    table.iloc[:, 0] = table.iloc[::-1, 0].to_numpy().copy()
    table.index.names = ["spoiled"] * table.index.nlevels
    pd.testing.assert_frame_equal(getattr(with_failures, name)(*arguments), before)


def test_a_result_pickles(clinics):
    assert str(pickle.loads(pickle.dumps(clinics))) == str(clinics)


def test_each_rule_for_failures(rare):
    count, drop, null, full = (
        gs.bootstrap("y ~ a + b + c + d | B=150, seed=2", rare, failures=rule)
        for rule in ("count", "drop", "null", "full")
    )
    failed, chosen = len(count.failures()), count.inclusion()["count"]
    assert failed > 0 and len(count.selected()) == 150 and len(drop.selected()) == 150 - failed
    np.testing.assert_allclose(count.inclusion().frequency, chosen / 150)
    np.testing.assert_allclose(count.inclusion().upper, (chosen + failed) / 150)
    np.testing.assert_allclose(drop.inclusion().frequency, chosen / (150 - failed))
    np.testing.assert_allclose(null.inclusion().upper, chosen / 150)
    np.testing.assert_allclose(full.inclusion().frequency, (chosen + failed) / 150)
    assert count.models()["count"]["<failed>"] == failed
    assert null.models()["count"]["1"] == count.models()["count"]["1"] + failed
    assert count.sizes()["count"].sum() == 150 - failed
    for result, said in [(drop, "conditional on success"), (null, "null model"), (full, "full model")]:
        assert "<failed>" not in result.models().index
        assert result.failures().equals(count.failures())
        assert said in " ".join(str(result).split())


def test_a_failed_replicate_can_be_shown(rare):
    result = gs.bootstrap("y ~ a + b + c + d | B=150, seed=2", rare)
    number, reason = next(result.failures().reason.items())
    replicate = result.replicate(number)
    assert replicate.failure == reason and replicate.terms == () and "Failed:" in str(replicate)
    with pytest.raises(gs.GlmstabError, match="failed"):
        replicate.predict(rare)


def test_replicates_and_resamples_repeat_the_run(signal):
    result = gs.bootstrap("y ~ a + b + c + d | B=8, seed=1", signal)
    for number, rows in enumerate(result.resamples()):
        replicate, direct = result.replicate(number), gs.select("y ~ a + b + c + d", signal.iloc[rows])
        assert replicate.terms == direct.terms == tuple(np.array(TERMS)[result.selected().loc[number]])
        pd.testing.assert_series_equal(replicate.coefficients, direct.coefficients)
    for bad in (8, -1, 1.5):
        with pytest.raises(gs.GlmstabError):
            result.replicate(bad)


def test_extending_equals_one_longer_run(signal):
    short = gs.bootstrap("y ~ a + b + c + d | B=30, seed=1, cluster=clinic", signal)
    before, longer = str(short), short.extend(20)
    assert str(longer) == str(gs.bootstrap("y ~ a + b + c + d | B=50, seed=1, cluster=clinic", signal))
    assert str(short) == before


def error_by_definition(values, group):
    means = np.reshape(values, (-1, group)).mean(axis=1)
    return means.std(ddof=int(group > 1)) / np.sqrt(len(means))


@pytest.mark.parametrize(("scheme", "group"), [("bootstrap", 1), ("pairs", 2), ("cv(folds=5)", 5)])
def test_errors_treat_a_split_as_one_draw(signal, scheme, group):
    result = gs.bootstrap("y ~ a + b + c + d | B=100, seed=1", signal, resample=scheme)
    chosen = result.selected()
    top = chosen.eq([term in result.models().index[0].split(" + ") for term in TERMS]).all(axis=1)
    pairs = result.pairs().mc_se
    for reported, values in [
        (result.inclusion().mc_se["b"], chosen.b),
        (result.models().mc_se.iloc[0], top),
        (result.sizes().mc_se[2], chosen.sum(axis=1) == 2),
        (pairs["b", "c"], chosen.b & chosen.c),
        (result.groups({"g": ["b", "d"]}).mc_se["g"], chosen.b | chosen.d),
    ]:
        assert reported == pytest.approx(error_by_definition(values.to_numpy(), group), abs=1e-8)


def test_enumerated_resamples_are_weighted_by_their_probabilities():
    frame = pd.DataFrame({"x": [0.0, 1, 2, 4], "y": [1, 0, 3, 2]})
    exact = gs.bootstrap("y ~ x | poisson, B=exact, k=0.7", frame)
    every = gs.bootstrap("y ~ x | poisson, k=0.7", frame, resamples=np.indices([4] * 4).reshape(4, -1).T)
    assert len(exact.selected()) == 35 and (exact.inclusion().mc_se == 0).all()
    for name in ("inclusion", "models", "sizes"):
        pd.testing.assert_series_equal(getattr(exact, name)().frequency, getattr(every, name)().frequency)
    columns = ["median", "positive", "significant", "frequency"]
    pd.testing.assert_frame_equal(exact.coefficients()[columns], every.coefficients()[columns], atol=1e-6)
    pd.testing.assert_frame_equal(exact.influence().sort_index(), every.influence().sort_index())


def test_coefficients_equal_refits_by_statsmodels(signal):
    result = gs.bootstrap("y ~ a + b + c + d | B=60, seed=1", signal)
    X = signal[TERMS].assign(**{"(Intercept)": 1.0})[["(Intercept)", *TERMS]]
    fits = [
        sm.OLS(signal.y.iloc[rows], X.iloc[rows].loc[:, [True, *chosen]]).fit()
        for rows, chosen in zip(result.resamples(), result.selected().to_numpy(), strict=True)
    ]
    full = sm.OLS(signal.y, X).fit()
    values, p = (pd.DataFrame([getattr(fit, name) for fit in fits])[X.columns] for name in ("params", "pvalues"))
    zeros = values.fillna(0)
    expected = {
        "full": full.params,
        "full_se": full.bse,
        "selected": result.selection.coefficients.reindex(X.columns, fill_value=0),
        "median": zeros.median(),
        "lower": zeros.quantile(0.025),
        "upper": zeros.quantile(0.975),
        "positive": (values > 0).sum() / values.count(),
        "significant": (p < 0.05).sum() / values.count(),
        "rmsd_ratio": np.sqrt(((zeros - full.params) ** 2).mean()) / full.bse,
        "bias": zeros.mean() / (full.params * values.notna().mean()) - 1,
    }
    np.testing.assert_allclose(result.coefficients()[list(expected)], pd.DataFrame(expected), atol=1e-7)


def test_an_infinite_coefficient_counts_and_an_aliased_one_does_not():
    frame = pd.DataFrame({"x": [0] * 15 + [1] * 4, "y": [1] * 5 + [0] * 10 + [1] * 4})
    result = gs.bootstrap("y ~ x | fixed, B=300, seed=1", frame)
    with_x = int((result.resamples() >= 15).any(axis=1).sum())
    x = result.coefficients().loc["x"]
    assert x.n == with_x < 300
    assert x.full == x["median"] == x.upper == np.inf and x.positive == 1 and x.significant == 0
    assert np.isnan(x.rmsd_ratio) and np.isnan(x.bias)


def test_planted_near_copies_top_the_pairs(signal):
    twin = signal.a + np.random.default_rng(1).normal(0, 0.05, len(signal))
    result = gs.bootstrap("y ~ b + a + c + twin + d | B=200, seed=1", signal.assign(twin=twin))
    assert result.pairs().index[0] == ("a", "twin")
    assert result.groups({"twins": ["a", "twin"]})["any"].item() == 1
    assert "a and twin stand in for each other" in str(result)


def test_a_selection_is_its_glm(signal):
    selection = gs.select("y ~ a + b + c + d | bic", signal)
    reference = sm.OLS(signal.y, sm.add_constant(signal[list(selection.terms)])).fit()
    np.testing.assert_allclose(selection.coefficients, reference.params)
    np.testing.assert_allclose(selection.model.params, reference.params)
    assert (selection.deviance, selection.aic) == pytest.approx((reference.ssr, reference.aic + 2))
    assert selection.rank == len(reference.params) == 6 - len(selection.path())
    for predicted in (selection.predict(signal), selection.predict()):
        pd.testing.assert_series_equal(predicted, reference.fittedvalues, check_names=False)


def test_a_learner_without_selections_has_no_stability_tables(signal):
    result = gs.bootstrap("y ~ a | B=5, seed=1", signal, learner=lambda train: lambda new: new.a)
    assert "Inclusion" not in str(result) and "Performance" in str(result)
    for ask in (result.inclusion, result.coefficients, result.stability_path, lambda: result.selection.terms):
        with pytest.raises(gs.GlmstabError, match="learner"):
            ask()
