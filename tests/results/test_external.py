"""External validation, against R and against brute force."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import glmstab as gs
from tests.models.samples import VARIANTS, name_of, procedure, sample
from tests.results.test_model_tables import R, stated

LIMITS = ["estimate", "lower", "upper"]


def test_a_logistic_model_has_the_figures_of_val_prob_proc_and_score():
    model, new = stated("logistic")
    ours, theirs = model.validate(new).performance(), R["logistic"]
    assert ours.loc["auc", ["lower", "estimate", "upper"]].tolist() == approx(theirs["pROC"], abs=1e-8)
    for name in ("auc", "brier"):
        assert ours.loc[name, LIMITS].tolist() == approx(theirs["scores"][name], abs=1e-3 if name == "brier" else 1e-8)
    ported = model.validate(new).performance("rms").estimate
    for name, there in {"Dxy": "Dxy", "Intercept": "Intercept", "Slope": "Slope", "B": "Brier"}.items():
        assert ported[name] == approx(theirs["val.prob"][there], abs=1e-6)
    assert ours.estimate["slope"] == approx(theirs["val.prob"]["Slope"], abs=1e-6) and (ours.n == len(new)).all()


@pytest.mark.parametrize("name", ["cox", "stratified cox"])
def test_a_cox_model_has_the_figures_of_score(name):
    model, new = stated(name)
    ours = model.validate(new).performance()
    for metric, theirs in R[name]["scores"].items():
        assert ours.estimate[metric] == approx(theirs[0], abs=1e-7)
        assert ours.loc[metric, LIMITS].tolist() == approx(theirs, abs=2e-3)  # theirs is the infinitesimal jackknife


def test_the_concordance_has_the_error_of_survival():
    model, new = stated("cox")
    assert model.validate(new).performance().loc["c", ["estimate", "se"]].tolist() == approx(
        R["cox"]["concordance"], rel=0.02
    )


@pytest.mark.parametrize("variant", VARIANTS[::3], ids=name_of)
@pytest.mark.filterwarnings("ignore:The model gives")
def test_errors_are_those_of_leaving_out_each_cluster(variant):
    model, new = gs.select(procedure(variant, ["x", "f"], "fixed"), sample(1, 150)), sample(2, 90)
    new["centre"] = np.arange(90) % 5
    table = model.validate(new, cluster="centre").performance().drop("auc", errors="ignore")
    left = pd.DataFrame([model.evaluate(new[new.centre != each]) for each in range(5)])[table.index]
    assert table.estimate.tolist() == approx(model.evaluate(new)[table.index].tolist())
    assert table.se.tolist() == approx((2 * left.std(ddof=0)).tolist(), rel=1e-4)


def test_the_limits_of_an_auc_cover_under_clustering():
    random = np.random.default_rng(0)

    def draw(clusters, size):
        x, level = random.normal(size=(2, clusters)).repeat(size, axis=1)
        x += 0.5 * random.normal(size=len(x))
        return pd.DataFrame({"x": x, "y": x + level + random.logistic(size=len(x)) > 0, "g": np.arange(len(x)) // size})

    model = gs.select("y ~ x | fixed, metrics=auc", draw(100, 1))
    truth, samples = model.evaluate(draw(300_000, 1)).auc, [draw(30, 15) for _ in range(200)]
    covered = {
        cluster: np.mean(
            [
                truth == np.clip(truth, *model.validate(new, cluster=cluster).performance().iloc[0, 1:3])
                for new in samples
            ]
        )
        for cluster in ("g", None)
    }
    assert covered["g"] > 0.89 > 0.8 > covered[None]


def test_net_benefit_counts_those_treated():
    model, new = stated("logistic")
    risk, table = model.predict(new), model.validate(new).net_benefit([0.1, 0.3])
    for threshold, row in table.iterrows():
        worth = np.where(new.low == 1, 1, -threshold / (1 - threshold))
        assert row.tolist() == approx([np.mean(worth * (risk >= threshold)), worth.mean(), 0])


def test_the_band_holds_the_curve_of_a_true_model():
    x = np.random.default_rng(0).normal(size=(2, 22_000))
    data = pd.DataFrame({"x": x[0], "y": x.sum(0)})
    table = gs.select("y ~ x | fixed", data[2000:]).validate(data[:2000]).calibration()
    assert ((table.lower < table.index) & (table.index < table.upper)).mean() > 0.9
    assert (table.upper - table.lower).median() < 0.3


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda new: new.drop(columns="lwt"), "lwt"),
        (lambda new: new.drop(columns="low"), "low"),
        (lambda new: new.assign(race="green"), "green"),
        (lambda new: new[new.low == 0], "no events in `low`"),
        (lambda new: new[new.low == 1], "only events in `low`"),
    ],
)
def test_bad_new_data_are_refused_by_name(spoil, said):
    model, new = stated("logistic")
    with pytest.raises(gs.GlmstabError, match=said):
        model.validate(spoil(new))


def test_the_summary_counts_rows_and_events_and_survives_storing(tmp_path):
    model, new = stated("cox")
    with pytest.warns(gs.GlmstabWarning, match="1 of 228"):
        validation = model.validate(new.assign(age=new.age.where(new.index > 0)))
    assert f"227 rows, {new.status[1:].sum()} events; 1 incomplete row" in str(validation)
    validation.save(tmp_path / "file")
    assert str(gs.load(tmp_path / "file")) == str(validation)
