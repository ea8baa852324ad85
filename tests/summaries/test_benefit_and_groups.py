"""Decision curves, performance by group and paired differences, against plain loops over the replicates."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import special, stats

import glmstab as gs
from glmstab.summaries.performance.groups import POOLED
from tests.models.samples import sample

CLINICS = gs.example("clinics").assign(noise=np.random.default_rng(0).random(600))


@pytest.fixture(scope="module")
def result():
    return gs.bootstrap("y ~ age + trt + bmi + sbp | B=12, seed=1", CLINICS)


def corrected(result, score):
    """Of a function of a model and a frame."""
    gaps = [
        score(result.replicate(i), CLINICS.iloc[rows]) - score(result.replicate(i), CLINICS)
        for i, rows in enumerate(result.resamples())
    ]
    return score(result.selection, CLINICS) - np.mean(gaps, axis=0)


def test_net_benefit_is_corrected_by_the_replicates(result):
    def benefit(model, rows):
        return np.mean(np.where(rows.y == 1, 1, -0.3 / 0.7) * (model.predict(rows) >= 0.3))

    expected = [benefit(result.selection, CLINICS), corrected(result, benefit), 1 - (1 - CLINICS.y.mean()) / 0.7, 0]
    assert result.net_benefit(0.3).loc[0.3].tolist() == approx(expected)


def test_for_survival_treating_all_gains_kaplan_and_meiers_risk():
    data = sample(0, 200)
    table = gs.bootstrap("Surv(time, status) ~ x + f | horizon=15.5, B=5", data).net_benefit([0.0, 0.2])
    times = stats.CensoredData.right_censored(data.time, data.status == 0)
    risk = float(stats.ecdf(times).cdf.evaluate(15.5))
    assert table["all"].tolist() == approx([risk, risk - (1 - risk) / 4]) and table.apparent[0] == approx(risk)


@pytest.mark.parametrize(
    ("procedure", "thresholds", "said"),
    [
        ("amount ~ x", 0.1, "predicts none"),
        ("Surv(time, status) ~ x", 0.1, "horizon"),
        ("binary ~ x", 10, "thresholds"),
    ],
)
def test_net_benefit_refuses_what_has_none(procedure, thresholds, said):
    with pytest.raises(gs.GlmstabError, match=said):
        gs.bootstrap(procedure, sample(0, 60), B=3).net_benefit(thresholds)


def test_a_metric_asked_for_later_is_that_of_a_run_that_had_it(result):
    again = gs.bootstrap(result.procedure, CLINICS, metrics=["ici", "oe"])
    pd.testing.assert_frame_equal(result.performance(metrics=["ici", "oe"]), again.performance())


def test_a_subgroup_is_corrected_on_its_own_rows(result):
    table = result.performance("optimism", by="sex")
    for sex, own in CLINICS.groupby("sex", observed=True):
        expected = corrected(result, lambda model, rows, sex=sex: model.evaluate(rows[rows.sex == sex]))
        assert table.loc[sex].corrected.tolist() == approx(expected.tolist(), abs=1e-6)
        assert table.loc[sex, "auc"][["rows", "events"]].tolist() == [len(own), own.y.sum()]


@pytest.fixture(scope="module")
def centres():
    data = sample(3, 900, strength=0.9).assign(site=np.arange(900) % 6)
    data.loc[data.site < 2, "x"] *= -1  # so that the centres differ
    return data, gs.bootstrap("binary ~ x + z + f | cluster=site, resample=cv(folds=6)", data).performance(by="site")


def test_each_centre_validates_the_model_of_the_others(centres):
    data, table = centres
    for site, own in data.groupby("site"):
        theirs = gs.select("binary ~ x + z + f", data.drop(own.index)).validate(own).performance()
        assert table.loc[site][["corrected", "lower", "upper"]].to_numpy() == approx(
            theirs.iloc[:, :3].to_numpy(), abs=1e-6
        )


def test_the_centres_are_pooled_by_random_effects(centres):
    table = centres[1].xs("auc", level="metric")
    own, pooled = table.drop(POOLED), table.loc[POOLED]
    y, v = special.logit(own.corrected.to_numpy()), ((own.se / own.corrected / (1 - own.corrected)) ** 2).to_numpy()
    between = 0.1
    for _ in range(500):  # the fixed point that defines the REML estimate
        w = 1 / (v + between)
        mean = w @ y / w.sum()
        between = max(0, w**2 @ ((y - mean) ** 2 - v) / (w @ w) + 1 / w.sum())
    variance = max(1, w @ (y - mean) ** 2 / 5) / w.sum()
    reach = stats.t.ppf(0.975, 5) * variance**0.5, stats.t.ppf(0.975, 4) * (variance + between) ** 0.5
    assert between > 0 and pooled.tau**2 == approx(between, rel=1e-5)
    ours = pooled[["corrected", "lower", "prediction_upper"]].tolist()
    assert ours == approx(special.expit([mean, mean - reach[0], mean + reach[1]]).tolist())


@pytest.mark.parametrize(("by", "said"), [("sx", "sex"), ("noise", "too many"), (3, "name of a column")])
def test_bad_groups_are_refused(result, by, said):
    with pytest.raises(gs.GlmstabError, match=said):
        result.performance(by=by)


@pytest.mark.parametrize("scheme", ["bootstrap", "cv(folds=5)"])
def test_a_difference_has_limits_that_use_the_pairing(scheme):
    procedures = {"both": "amount ~ x + u", "same": "amount ~ u + x", "less": "amount ~ u"}
    table = gs.compare(procedures, sample(0, 400, 0.6), B=40, seed=1, search="fixed", resample=scheme).performance()
    same, less = table.loc["same", "r2"], table.loc["less", "r2"]
    assert [same.difference_lower, same.difference_upper] == approx([0, 0], abs=1e-9)
    assert less.difference_lower < less.difference < less.difference_upper < 0
