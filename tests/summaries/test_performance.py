"""Each table against a plain loop over the replicates."""

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn.metrics import roc_auc_score
from statsmodels.api import families

import glmstab as gs
from glmstab.summaries.performance import curves, scoring
from tests import datasets

PIMA = datasets.pima().assign(y=lambda d: (d.type == "Yes") * 1, clinic=np.arange(200) // 5)
FORMULA = "y ~ glu + bp + skin + bmi + ped"


def predictions(result, data):
    return np.array([result.replicate(i).predict(data) for i in range(len(result.resamples()))])


def left_out(result, n):
    return np.array([np.bincount(rows, minlength=n) == 0 for rows in result.resamples()])


@pytest.fixture(scope="module", params=["", "cluster=clinic"])
def looped(request):
    result = gs.bootstrap(f"{FORMULA} + ns(age, 2) | B=30, seed=1, {request.param}".rstrip(", "), PIMA)
    return result, predictions(result, PIMA)


def test_scores_are_those_of_each_replicates_model(looped):
    result, means = looped
    auc = result.scores().xs("auc", level="metric")
    training = [roc_auc_score(PIMA.y[rows], mean[rows]) for mean, rows in zip(means, result.resamples(), strict=True)]
    assert list(auc.training) == pytest.approx(training)
    assert list(auc.test) == pytest.approx([roc_auc_score(PIMA.y, mean) for mean in means])
    gaps, row = auc.training - auc.test, result.performance().loc["auc"]
    assert [row.optimism, row.corrected] == pytest.approx([gaps.mean(), row.apparent - gaps.mean()])
    assert row.mc_se == pytest.approx(gaps.sem(), rel=0.02)


def test_out_of_bag_632_and_632_plus(looped):
    result, means = looped
    y, out, original = PIMA.y.to_numpy(), left_out(result, 200), np.asarray(result.selection.predict(PIMA))
    brier = np.mean(((y - means) ** 2 * out).sum(0) / out.sum(0))
    auc = np.mean([roc_auc_score(y[rows], mean[rows]) for mean, rows in zip(means, out, strict=True)])
    for name, bagged, chance in [("brier", brier, np.mean((y[:, None] - original) ** 2)), ("auc", auc, 0.5)]:
        apparent = result.performance().apparent[name]
        weight = 0.632 / (1 - 0.368 * (bagged - apparent) / (chance - apparent))
        found = [result.performance(method).corrected[name] for method in ("oob", ".632", ".632+")]
        assert found == pytest.approx(
            [bagged, apparent + 0.632 * (bagged - apparent), apparent + weight * (bagged - apparent)]
        )


def test_instability(looped):
    result, means = looped
    table = result.instability()
    assert pytest.approx(np.quantile(means, [0.025, 0.975], axis=0)) == table[["lower", "upper"]].to_numpy().T
    assert table.mean_gap.to_numpy() == pytest.approx(np.abs(means - table.prediction.to_numpy()).mean(0))


@pytest.mark.parametrize("term", ["age", "scale(age)"])
def test_instability_is_the_same_in_small_blocks_and_from_disk(term, monkeypatch):
    procedure, data = (
        f"{FORMULA} + {term} + offset(npreg / 10) | binomial, B=12, seed=1",
        PIMA.set_index(PIMA.index + 500),
    )
    result = gs.bootstrap(procedure, data)
    monkeypatch.setattr(curves, "_BLOCK", 100)
    monkeypatch.setattr(curves, "_IN_MEMORY", 1000)
    table = result.instability(level=0.8)
    assert table.index.equals(data.index)
    assert table.upper.to_numpy() == pytest.approx(np.quantile(predictions(result, data), 0.9, axis=0))


def test_the_shifted_interval(looped):
    result, _ = looped
    table, scores = result.performance(interval="shifted", level=0.9), result.scores()
    auc, slope = table.loc["auc"], table.loc["slope"]
    ends = scores.xs("auc", level="metric").training.quantile([0.05, 0.95]) + auc.corrected - auc.apparent
    assert [auc.lower, auc.upper] == pytest.approx(list(ends))
    # Every training slope is 1, and an interval of no width would be false.
    assert [slope.lower, slope.upper] == pytest.approx(
        list(scores.xs("slope", level="metric").test.quantile([0.05, 0.95]))
    )


@pytest.mark.parametrize("method", ["optimism", ".632+"])
def test_the_two_stage_interval_validates_each_outer_resample_as_if_it_were_the_data(method):
    result = gs.bootstrap(f"{FORMULA} | fixed, metrics=[brier], B=3, seed=1", PIMA)
    table = result.performance(method, "two-stage", outer=3, inner=400, level=1)
    again = [
        gs.bootstrap(result.procedure, PIMA.iloc[rows], B=400, seed=2).performance(method).corrected.item()
        for rows in result.resamples()
    ]
    assert [table.lower.item(), table.upper.item()] == pytest.approx([min(again), max(again)], abs=0.003)


def test_the_two_stage_interval_of_a_slope_is_as_wide_as_the_true_slope_is_uncertain():
    result = gs.bootstrap("y ~ glu | fixed, metrics=[slope], B=200, seed=1", PIMA)
    row, fit = result.performance(interval="two-stage", inner=20).loc["slope"], result.selection.model
    assert row.upper - row.lower == pytest.approx(2 * 1.96 * fit.bse["glu"] / fit.params["glu"], rel=0.25)


def test_folds_pool_their_losses_and_are_labelled_out_of_bag():
    data = PIMA.assign(centre=np.repeat(list("abcd"), [20, 40, 60, 80]))
    result = gs.bootstrap(f"{FORMULA} | resample=cv(folds=4), cluster=centre, seed=1, B=4", data)
    held_out = (predictions(result, data) * left_out(result, 200)).sum(0)
    table = result.performance()
    assert table.corrected["brier"] == pytest.approx(np.mean((data.y - held_out) ** 2))
    assert list(table.corrected) == pytest.approx(list(result.performance("oob").corrected))
    assert "out-of-bag" in str(result)


def test_a_count_model_is_shrunken_with_its_exposure_held_fixed():
    data = datasets.ships()
    procedure = "incidents ~ type + year + offset(log(service)) | poisson, fixed, B=60, seed=1"
    result = gs.bootstrap(procedure, data)
    slope, shrunken = result.performance().corrected["slope"], result.shrunken()
    assert result.performance().apparent["slope"] == pytest.approx(1)
    assert list(shrunken.coefficients[1:]) == pytest.approx(list(slope * result.selection.coefficients[1:]))
    assert shrunken.evaluate(data)[["oe", "slope"]].to_list() == pytest.approx([1, 1 / slope])
    unscored = gs.bootstrap(procedure, data, metrics="none").shrunken()
    assert list(unscored.coefficients) == pytest.approx(list(shrunken.coefficients))
    fit = smf.glm("incidents ~ type + year", data, family=families.Poisson(), exposure=data.service).fit()
    assert result.performance().apparent["r2"] == pytest.approx(1 - fit.deviance / fit.null_deviance)


@pytest.mark.parametrize(
    ("procedure", "data"),
    [
        ("cbind(ncases, ncontrols) ~ agegp + alcgp", datasets.esoph),
        ("Days ~ Eth + Age | negbin", datasets.quine),
        ("prestige ~ ns(income, 3) + type | weights=education", datasets.prestige),
        ("mpg ~ wt + hp | gamma, freq=gear", datasets.mtcars),
        ("vs ~ wt | metrics=rms, freq=gear", datasets.mtcars),
        ("low ~ (age + race + ht)^2 | link=probit", datasets.birthwt),
    ],
)
def test_evaluating_the_original_data_gives_the_apparent_performance(procedure, data):
    result = gs.bootstrap(procedure, data(), B=5, seed=1)
    assert list(result.selection.evaluate(data())) == pytest.approx(list(result.performance().apparent), abs=1e-7)
    for table in (result.performance(".632+"), result.calibration().iloc[[25]], result.instability()):
        assert np.isfinite(table.select_dtypes("number").to_numpy()).all()


def test_evaluate_scores_new_rows_and_says_which_it_could_not():
    selection, new = gs.select("type ~ glu + bmi + bp", PIMA), datasets.load("MASS", "Pima.te")
    assert selection.evaluate(new)["auc"] == pytest.approx(roc_auc_score(new.type == "Yes", selection.predict(new)))
    with pytest.warns(gs.GlmstabWarning, match="3 of 332"):
        gappy = selection.evaluate(new.assign(glu=new.glu.mask(new.index < 3)))
    assert list(gappy) == pytest.approx(list(selection.evaluate(new[3:])))
    with pytest.raises(gs.GlmstabError, match="type"):
        selection.evaluate(new.drop(columns="type"))


def test_the_empty_model_lowers_the_n_of_the_slope_alone():
    noise = pd.DataFrame(np.random.default_rng(3).normal(size=(200, 2)), columns=["a", "b"]).assign(y=PIMA.y)
    result = gs.bootstrap("y ~ a + b | bic, B=100, seed=1", noise)
    table = result.performance()
    assert table.apparent["auc"] == 0.5
    assert table.n["slope"] == result.selected().any(axis=1).sum() < 50
    assert set(table.n.drop("slope")) == {100}
    assert list(result.shrunken().coefficients) == pytest.approx(list(result.selection.coefficients))
    assert result.calibration().apparent.item() == pytest.approx(PIMA.y.mean())


def test_separation_gives_finite_figures_and_no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = gs.bootstrap("r ~ aged + stage + grade + xray + acid | B=100, seed=1", datasets.nodal()[::2])
        assert np.isfinite(result.performance(interval="shifted").drop(columns="method").to_numpy()).all()
    assert result.performance().n["slope"] < result.performance().n["auc"]


def test_tables_of_a_learner_are_the_same_from_storage_and_from_refits(monkeypatch):
    calls = []

    def learner(train):
        calls.append(len(train))
        line = np.polyfit(train.glu, train.bmi, 1)
        return lambda frame: np.polyval(line, frame.glu)

    def tables():
        result = gs.bootstrap("bmi ~ glu | B=8, seed=1", PIMA, learner=learner, n_jobs=1)
        return [result.performance(".632+"), result.calibration(), result.instability()]

    stored = tables()
    assert len(calls) == 9
    monkeypatch.setattr(scoring, "KEPT_PREDICTIONS", 600)
    for kept, refitted in zip(stored, tables(), strict=True):
        pd.testing.assert_frame_equal(kept, refitted)


def test_compare_pairs_the_replicates():
    comparison = gs.compare({"aic": f"{FORMULA} | aic", "small": "y ~ glu | fixed"}, PIMA, B=60, seed=1)
    table = comparison.performance()
    aic, small = (comparison[name].scores().xs("auc", level="metric") for name in ("aic", "small"))
    gaps = (small.test - small.training) - (aic.test - aic.training)
    row = table.loc["small", "auc"]
    assert row.difference == pytest.approx(row.corrected - table.corrected["aic", "auc"])
    assert row.difference_mc_se == pytest.approx(gaps.sem(), rel=0.01)
    assert comparison.performance("small").difference["aic", "auc"] == pytest.approx(-row.difference)
    assert f"{row.difference:.3f}" in str(comparison)


def test_compare_does_not_subtract_deviances_on_different_scales():
    procedures = {"poisson": "Days ~ Eth | poisson", "negbin": "Days ~ Eth | negbin"}
    table = gs.compare(procedures, datasets.quine(), B=5, seed=1, metrics=["deviance", "mae"]).performance()
    assert list(table.difference["negbin"].isna()) == [True, False]


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ("aic", {"method": "632"}, "Did you mean `.632`"),
        ("aic", {"interval": "bca"}, "shifted, two-stage"),
        ("aic", {"interval": "shifted", "level": 95}, "level"),
        ("aic", {"outer": 10}, "two-stage"),
        ("aic", {"interval": "two-stage", "inner": 10**9}, "inner"),
        ("metrics=none", {}, "no metrics"),
        ("resample=parametric", {"method": "oob"}, "leave none out"),
        ("resample=parametric", {"interval": "two-stage"}, "not defined"),
        ("resample=subsample", {"method": ".632"}, "as large as the data"),
        ("resample=pairs", {"interval": "shifted"}, "not defined"),
    ],
)
def test_what_cannot_be_computed_is_refused(options, arguments, message):
    result = gs.bootstrap(f"y ~ glu | B=4, seed=1, {options}", PIMA)
    with pytest.raises(gs.GlmstabError, match=message):
        result.performance(**arguments)


def test_scores_do_not_depend_on_the_batch_even_with_tied_cells_and_separation():
    procedure, data = "low ~ (race + smoke + ht + ui)^2 | seed=1", datasets.birthwt()
    result = gs.bootstrap(procedure, data, B=200)
    for i in range(0, 200, 10):
        alone = gs.bootstrap(procedure, data, resamples=result.resamples()[[i]]).scores()
        assert alone.to_numpy() == pytest.approx(result.scores().loc[i].to_numpy(), rel=1e-5, abs=1e-6, nan_ok=True)
