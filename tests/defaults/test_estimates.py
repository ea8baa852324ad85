"""The default estimate of performance, and its interval, where a plain mean of the optimism would mislead."""

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import glmstab as gs
from tests import datasets

BIRTHWT = "low ~ age + lwt + race + smoke + ptd + ht + ui"


def simulated(rows, columns, effect, seed, binary=True):
    """The first four columns each have the effect."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    linear = effect * X[:, :4].sum(axis=1)
    y = random.binomial(1, special.expit(linear)) if binary else linear + random.normal(size=rows)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


@pytest.mark.parametrize("effect", [0, 0.6])
def test_a_forest_is_judged_on_rows_that_it_has_not_seen(effect):
    data, forest = simulated(300, 6, effect, 1), RandomForestClassifier(20)
    result = gs.bootstrap("y ~ . | B=15, seed=1, metrics=[auc]", data, learner=forest, n_jobs=1)
    truth, auc = result.selection.evaluate(simulated(5000, 6, effect, 2))["auc"], result.performance().loc["auc"]
    assert result.performance("optimism").corrected["auc"] > 0.88
    assert auc.method == "oob" and auc.corrected == pytest.approx(truth, abs=0.06)
    assert auc.lower < truth < auc.upper


def test_a_regression_as_a_learner_keeps_the_ordinary_correction():
    result = gs.bootstrap("y ~ . | B=20, seed=1", simulated(150, 10, 0.5, 1), learner=LogisticRegression(), n_jobs=1)
    assert set(result.performance().method) == {"optimism"}
    pd.testing.assert_frame_equal(result.performance(), result.performance("optimism"))


def test_a_pruned_forest_memorises_too_and_a_polynomial_does_not():
    data, options = simulated(200, 6, 0.3, 1, binary=False), {"B": 20, "seed": 1, "n_jobs": 1}
    pruned = gs.bootstrap("y ~ .", data, learner=RandomForestRegressor(15, min_samples_leaf=10), **options)
    quadratic = gs.bootstrap("y ~ .", data, learner=make_pipeline(PolynomialFeatures(2), LinearRegression()), **options)
    assert (pruned.performance().method["r2"], quadratic.performance().method["r2"]) == ("oob", "optimism")
    truth = pruned.selection.evaluate(simulated(5000, 6, 0.3, 2, binary=False))["r2"]
    assert pruned.performance().lower["r2"] < truth < pruned.performance().upper["r2"]


def test_screened_wide_noise_is_no_better_than_chance():
    result = gs.bootstrap("y ~ . | screen(top=10), B=60, seed=1", simulated(60, 200, 0, 1))
    assert result.performance("optimism").corrected["auc"] > 0.7
    assert result.performance().method["auc"] == ".632+"
    assert result.performance().corrected["auc"] == pytest.approx(0.5, abs=0.07)


def test_disagreement_with_632_plus_is_no_reason_to_switch():
    result = gs.bootstrap("y ~ . | B=100, seed=1", simulated(60, 25, 0.35, 3, binary=False))
    truth = result.selection.evaluate(simulated(5000, 25, 0.35, 4, binary=False))["r2"]
    assert result.performance().method["r2"].startswith("optimism")
    assert abs(result.performance().corrected["r2"] - truth) < abs(result.performance(".632+").corrected["r2"] - truth)


def test_a_few_replicates_that_extrapolate_do_not_decide_a_poisson_r2():
    ships = datasets.load("MASS", "ships").query("service > 0")
    formula = "incidents ~ type + factor(year) + factor(period) + offset(log(service))"
    result = gs.bootstrap(f"{formula} | poisson, seed=1", ships)
    assert result.performance("optimism").corrected["r2"] < -10
    assert result.performance().corrected["r2"] == pytest.approx(0.5, abs=0.08)
    assert "r2" in result.methods() and "median" in result.methods()


def test_separated_replicates_do_not_decide_a_logistic_r2():
    result = gs.bootstrap("vs ~ mpg + wt | seed=1", datasets.mtcars())
    assert result.performance("optimism").corrected["r2"] < 0
    assert result.performance().corrected["r2"] == pytest.approx(0.3, abs=0.08)


def test_the_metrics_of_rms_stay_a_plain_mean():
    result = gs.bootstrap("vs ~ mpg + wt | metrics=rms, B=100, seed=1", datasets.mtcars())
    gaps = (result.scores().training - result.scores().test).groupby("metric", sort=False).mean()
    table = result.performance()
    np.testing.assert_allclose(table.corrected, table.apparent - gaps, atol=1e-7)


@pytest.mark.parametrize(
    "options", ["", ", cluster=clinic", ", resample=cv", ", resample=subsample", ", resample=parametric", ", lasso"]
)
def test_every_figure_has_limits_that_widen_with_the_level(options):
    result = gs.bootstrap(f"y ~ age + trt + sbp | B=40, seed=1{options}", gs.example("clinics"))
    narrow, wide = result.performance(level=0.8), result.performance()
    assert (wide.lower <= narrow.lower).all() and (narrow.lower < wide.corrected).all()
    assert (wide.upper >= narrow.upper).all() and (narrow.upper > wide.corrected).all()
    assert 0 <= wide.lower["auc"] < wide.upper["auc"] <= 1 and wide.lower["brier"] >= 0


def test_the_interval_covers_the_truth_under_few_clusters():
    def sample(clusters, random):
        site = np.repeat(np.arange(clusters), 15)
        x, z, own = random.normal(size=len(site)), *random.normal(size=(2, clusters))[:, site]
        return pd.DataFrame({"x": x, "z": z, "site": site, "y": random.binomial(1, special.expit(x / 2 + z / 2 + own))})

    covered, new = [], sample(1000, np.random.default_rng(0))
    for seed in range(1, 41):
        result = gs.bootstrap("y ~ x + z | cluster=site, B=100", sample(15, np.random.default_rng(seed)), seed=seed)
        table, truth = result.performance(), result.selection.evaluate(new)
        covered.append(~((truth < table.lower) | (truth > table.upper)))
    assert (np.mean(covered, axis=0) >= 0.875).all()


def held_out(result, data):
    """Each row's prediction from the replicate that left it out."""
    parts = [result.replicate(at).predict(data.drop(data.index[rows])) for at, rows in enumerate(result.resamples())]
    return pd.concat(parts).sort_index()


def test_folds_are_pooled_over_their_rows():
    data = datasets.birthwt()
    result = gs.bootstrap(f"{BIRTHWT} | fixed, resample=cv(folds=10), B=10, seed=1", data)
    risk, table = held_out(result, data), result.performance()
    slope = sm.GLM(data.low, sm.add_constant(special.logit(risk)), sm.families.Binomial()).fit().params.iloc[1]
    assert table.corrected["auc"] == pytest.approx(roc_auc_score(data.low, risk))
    assert table.corrected["slope"] == pytest.approx(slope, abs=1e-6) and 0.5 < slope < 0.8
    shrunken = result.shrunken().coefficients / result.selection.coefficients
    assert shrunken.drop("(Intercept)").to_numpy() == pytest.approx(slope, abs=1e-6)


def test_a_fold_per_cluster_gives_the_r2_of_all_the_rows():
    data = gs.example("clinics")
    data["z"] = data.age / 10 + data.clinic.factorize()[0] % 5 / 2 + np.random.default_rng(1).normal(size=len(data))
    result = gs.bootstrap("z ~ age + trt | fixed, cluster=clinic, resample=cv(folds=30), B=30, seed=1", data)
    errors = data.z - held_out(result, data)
    assert result.performance().corrected["r2"] == pytest.approx(1 - (errors**2).mean() / data.z.var(ddof=0))
    assert 0.9 < (result.shrunken().coefficients / result.selection.coefficients)["age"] < 1.01


def test_the_calibration_curve_of_folds_is_that_of_the_pooled_rows():
    result = gs.bootstrap(f"{BIRTHWT} | fixed, resample=cv(folds=10), B=50, seed=1", datasets.birthwt())
    curve = result.calibration().dropna()
    assert curve.corrected.between(0, 1).all()
    assert 0.4 < np.polyfit(curve.index if "predicted" not in curve else curve.predicted, curve.corrected, 1)[0] < 0.9


@pytest.mark.parametrize(
    ("procedure", "data"),
    [
        ("type ~ . | binomial(link=log)", datasets.pima),
        ("y ~ trt + base + age + V4 | poisson(link=identity)", lambda: datasets.load("MASS", "epil")),
    ],
)
def test_predictions_out_of_range_are_held_at_its_end_and_counted(procedure, data):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = gs.bootstrap(f"{procedure}, B=100, seed=1", data())
        table = result.performance()
    assert np.isfinite(table.drop(columns="method").to_numpy()).all()
    assert "brier" not in table.index or table.corrected["brier"] < 0.25
    assert "impossible means brought into range in" in str(result)
    assert table.apparent["slope"] == pytest.approx(1, abs=1e-3) and table.n["slope"] == 100


def test_the_summary_gives_the_events_and_the_kind_of_r2():
    text = str(gs.bootstrap(f"{BIRTHWT} | B=20, seed=1", datasets.birthwt()))
    assert "189 rows, 59 events" in text and "r2 is McFadden's" in text


def test_a_notebook_shows_plain_decimals():
    result = gs.bootstrap(f"{BIRTHWT} | B=50, seed=1", datasets.birthwt())
    for table in (result.performance(), result.coefficients(), result.inclusion(), result.performance().iloc[:, :5]):
        assert isinstance(table, pd.DataFrame)
        assert "e-0" not in repr(table) and "e-0" not in table._repr_html_()
    assert f">{result.performance().corrected['auc']:.3f}<" in result.performance()._repr_html_()


def test_the_empty_model_has_an_auc_of_a_half():
    result = gs.bootstrap("y ~ . | bic, B=100, seed=1", simulated(100, 10, 0, 2))
    assert result.selection.terms == () and result.performance("optimism").corrected["auc"] < 0.48
    assert result.performance().corrected["auc"] == pytest.approx(0.5)


def test_limits_cover_the_truth_where_most_replicates_separate():
    covered, new = [], simulated(5000, 35, 0.5, 0)
    for seed in range(1, 9):
        result = gs.bootstrap("y ~ . | forward, B=20, metrics=[brier, slope]", simulated(90, 35, 0.5, seed), seed=seed)
        table, truth = result.performance(), result.selection.evaluate(new)
        covered += list(~((truth < table.lower) | (truth > table.upper)))
    assert np.mean(covered) > 0.9


def test_a_model_that_separates_all_its_rows_is_judged_out_of_bag_and_may_fail_badly():
    result = gs.bootstrap("y ~ . | fixed, B=40, seed=1", simulated(50, 24, 1, 1))
    table, truth = result.performance(), result.selection.evaluate(simulated(5000, 24, 1, 2))
    assert table.apparent["auc"] == 1 and "the model separates all its rows" in " ".join(str(result).split())
    assert truth["log_loss"] > 5 and ((table.lower < truth) & (truth < table.upper)).all()


@pytest.mark.parametrize(("response", "metric"), [("delta", "auc"), ("Surv(time, delta)", "c")])
def test_limits_do_not_collapse_where_nearly_half_the_replicates_select_nothing(response, metric):
    data, procedure = datasets.load("KMsurv", "tongue"), f"{response} ~ type | k=2.5, B=200"
    for seed in range(5):
        run = gs.bootstrap(procedure, data, seed=seed)
        scores, found = run.scores().xs(metric, level="metric"), run.performance().loc[metric]
        assert 0.35 < run.inclusion().frequency.iloc[0] < 0.65
        assert found.upper - found.lower > 2 * 1.96 * (scores.training - scores.test).std()
