"""The stated rules of survival and ordinal models, and what they refuse."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.base import BaseEstimator

import glmstab as gs
from glmstab.fit import Matrix
from glmstab.models import KINDS
from tests import datasets
from tests.models.samples import sample

DATA = sample(1, 120, 0.6)
EVERY = np.arange(120)
COX = "Surv(time, status) ~ x + z"


def flat(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(
    ("text", "changes", "said"),
    [
        (COX, {"status": EVERY % 3}, r"`status` is 2 in row 2.*\n.*\n.*\n.*`status == 2`"),
        (COX, {"status": np.where(DATA.status, "dead", "alive")}, 'status == "dead"'),
        (COX, {"time": np.where(EVERY == 7, -1, DATA.time)}, "is -1 in row 7, but a time cannot be negative"),
        (COX, {"time": np.where(EVERY == 7, np.inf, DATA.time)}, "row 7"),
        (f"{COX} | weibull", {"time": np.where(EVERY == 7, 0, DATA.time)}, "is 0 in row 7.*above 0"),
        ("Surv(entry, time, status) ~ x", {"entry": np.where(EVERY == 9, 999, 0)}, "row 9, but a row must stop after"),
        (COX, {"status": 0}, "no events"),
        (f"{COX} | horizon=999", {}, "No row is followed beyond"),
        (f"{COX} | horizon=0.5", {}, "no event by"),
        ("Surv(entry, time, status) ~ x | horizon=10", {}, "some rows start later"),
        ("Surv(entry, time, status) ~ x | weibull", {}, "no start times"),
        (f"{COX} | metrics=auc", {}, "horizon"),
        (f"{COX} | gaussian", {}, "censored time"),
        ("time ~ x | cox", {}, r"Surv\(time, status\)"),
        ('Surv(time, status, type="left") ~ x', {}, "right-censored"),
        ("Surv(time, x > median(x)) ~ z", {}, "learned from the data"),
        (f"{COX} + strata(cut(u, quantile(u), include.lowest=TRUE))", {}, "learned from the data"),
        (f"{COX} + x:strata(site)", {}, "only be added"),
        (f"{COX} + strata(site) | keep=strata(site)", {}, "in every model"),
        (f"{COX} + cluster(site)", {}, "`cluster=`"),
        (f"{COX} | ties=breslow", {}, r"cox\(ties=breslow\)"),
        (f"{COX} | cox(ties=exact)", {}, "`efron` or `breslow`"),
        (f"{COX} + frailty(site)", {}, "Mixed models are not supported"),
        ("binary ~ x + (1 | site)", {}, "mixed models are not supported"),
        ("binary ~ x + (x | f)", {}, "mixed models are not supported"),
        ("f ~ x | multinomial", {}, "Multinomial models are not supported"),
        ("f ~ x", {}, "multinomial models are not supported"),
        ("f ~ x | ordinal", {}, "order of its levels is not known"),
        ("binary ~ x | ordinal", {}, "three or more"),
        ("u ~ x | ordinal", {}, "may have 100"),
        ("grade ~ x | link=log", {}, "no link `log`"),
    ],
)
def test_it_is_refused(text, changes, said):
    with pytest.raises(gs.GlmstabError, match=said):
        gs.bootstrap(text, DATA.assign(**changes), B=2)


def test_breslows_rule_is_part_of_the_string():
    procedure = gs.parse(f"{COX} | cox(breslow)")
    assert "cox(ties=breslow)" in str(procedure) and gs.parse(str(procedure)) == procedure
    assert gs.parse(f"{COX} | cox(ties=efron)") == gs.parse(f"{COX} | cox") == procedure.updated(family="cox")


def test_each_coding_of_a_status_gives_one_fit_and_holds_for_new_data():
    fits = [
        gs.select(f"{COX} | fixed", DATA.assign(status=status))
        for status in (DATA.status, DATA.status + 1, DATA.status > 0)
    ]
    assert [fit.deviance for fit in fits] == approx([fits[0].deviance] * 3)
    with pytest.raises(gs.GlmstabError, match="1 for a censored time or 2"):
        fits[1].evaluate(DATA)


def test_times_that_differ_by_rounding_are_tied_in_any_units():
    blurred = DATA.assign(time=DATA.time * 1e-9 * (1 + 1e-13 * (EVERY % 5)))
    assert gs.select(f"{COX} | fixed", blurred).deviance == approx(gs.select(f"{COX} | fixed", DATA).deviance)


@pytest.mark.parametrize("family", ["cox", "weibull"])
def test_a_level_with_no_events_has_an_infinite_coefficient_and_finite_scores(family):
    data = DATA.assign(status=DATA.status * (DATA.f != "c"))
    result = gs.bootstrap(f"{COX} + f | {family}, fixed, horizon=15, B=30, seed=1", data)
    assert result.selection.coefficients["fc"] == (-np.inf if family == "cox" else np.inf)
    without = gs.select(f"{COX} + f | {family}, fixed", data[data.f != "c"])
    assert result.selection.deviance == approx(without.deviance, abs=1e-6)
    assert "separation in 30 (f)" in flat(result) and np.isfinite(result.performance().corrected).all()


def test_a_resample_with_no_events_fails_and_is_counted():
    result = gs.bootstrap(COX, DATA, resamples=[EVERY, np.flatnonzero(DATA.status == 0)])
    assert result.failures().reason.to_dict() == {1: "no events"} and result.inclusion().frequency.max() <= 0.5


def test_a_stratum_with_no_events_survives_and_an_absent_one_gets_the_common_baseline():
    no_events, absent = (np.flatnonzero(rows) for rows in ((DATA.site > 0) | (DATA.status == 0), DATA.site > 0))
    result = gs.bootstrap("Surv(time, status) ~ strata(site) | horizon=5", DATA, resamples=[no_events, absent])
    assert "a stratum with no events in 1; an absent stratum in 1" in flat(result)
    new = DATA[DATA.site == 0].head(1)
    assert result.replicate(0).predict(new, "survival").item() == 1
    common = gs.select("Surv(time, status) ~ 1", DATA.take(absent)).predict(new, "survival", time=5)
    assert result.replicate(1).predict(new, "survival").item() == approx(common.item())


def test_a_hazard_stays_level_after_the_last_time():
    result = gs.bootstrap(f"{COX} | fixed, horizon=20", DATA, resamples=[EVERY, np.flatnonzero(DATA.time <= 12)])
    assert "a horizon past the last time in 1" in flat(result)
    with pytest.warns(gs.GlmstabWarning, match="followed beyond 12"):
        survival = result.replicate(1).predict(DATA, "survival", time=[12, 20])
    assert survival[12].tolist() == survival[20].tolist() and np.isfinite(result.scores().test[1]).all()


@pytest.mark.parametrize("level", "ACE")
def test_an_absent_level_merges_its_thresholds_and_gets_the_room_of_half_a_row(level):
    rows = np.flatnonzero(DATA.grade != level)
    result = gs.bootstrap("grade ~ x + z | fixed", DATA, resamples=[EVERY, rows])
    ours, alone = result.replicate(1), gs.select("grade ~ x + z | fixed", DATA.take(rows))
    assert ours.coefficients.tolist() == approx(alone.coefficients.tolist()) and ours.aic == approx(alone.aic)
    probabilities = ours.predict(DATA.take(rows))
    assert 0.25 < probabilities[level].sum() < 1 and probabilities.sum(axis=1).tolist() == approx([1] * len(rows))
    assert "an absent level of the response in 1" in flat(result) and np.isfinite(result.scores()).all(axis=None)


def test_a_column_that_is_constant_within_strata_is_not_estimable():
    fit = gs.select(f"{COX} + sqrt(site + 0.1) + strata(site) | fixed", DATA)
    assert np.isnan(fit.coefficients.iloc[-1]) and fit.rank == 2


def test_the_dot_leaves_out_the_response_and_the_strata():
    fit = gs.select(
        "Surv(time, status) ~ . + strata(site, g) - 1 | fixed", DATA[["time", "status", "site", "g", "x", "f"]]
    )
    assert list(fit.coefficients.index) == ["x", "fb", "fc"]


def test_a_row_without_its_stratum_is_dropped_and_gets_no_survival():
    data = DATA.assign(site=DATA.site.mask(EVERY == 0))
    fit = gs.select(f"{COX} + strata(site) | fixed", data)
    assert "1 row dropped (site missing)" in flat(fit) and fit.predict(data.drop(columns="site")).notna().all()
    assert fit.predict(data, "survival", time=5).isna().tolist() == (EVERY == 0).tolist()
    with pytest.raises(gs.GlmstabError, match="level that the original data lack"):
        fit.predict(DATA.assign(site=7), "survival", time=5)


def test_rows_of_one_subject_get_a_note():
    text = "Surv(start, stop, event) ~ age + transplant"
    assert "`cluster=`" in str(gs.select(text, datasets.heart())) and "`cluster=`" not in str(
        gs.select(f"{text} | cluster=id", datasets.heart())
    )


class ScikitSurvivalLike(BaseEstimator):
    def fit(self, X, y):
        self.fit_ = gs.select(f"{COX} | fixed", X.assign(status=y[y.dtype.names[0]], time=y[y.dtype.names[1]]))
        return self

    def predict(self, X):
        return self.fit_.predict(X, "link").to_numpy()


def own_cox(train):
    fit = gs.select(f"{COX} | fixed", train)
    return lambda frame: fit.predict(frame, "link") + 100


@pytest.mark.parametrize("learner", [own_cox, ScikitSurvivalLike()])
def test_a_learners_risk_score_is_scored_as_a_built_in_models_is(learner):
    options = {"B": 8, "seed": 1, "horizon": 15, "n_jobs": 1}
    theirs, ours = gs.bootstrap(COX, DATA, learner=learner, **options), gs.bootstrap(f"{COX} | fixed", DATA, **options)
    pd.testing.assert_frame_equal(theirs.performance(), ours.performance(), atol=1e-6)
    assert theirs.selection.predict(DATA, "survival").tolist() == approx(
        ours.selection.predict(DATA, "survival").tolist()
    )


def test_a_learner_that_memorises_is_scored_out_of_bag():
    def nearest(train):
        return lambda frame: -train.time.to_numpy()[np.abs(frame.u.to_numpy()[:, None] - train.u.to_numpy()).argmin(1)]

    table = gs.bootstrap("Surv(time, status) ~ u", DATA, learner=nearest, B=40, seed=1, n_jobs=1).performance()
    assert table.apparent["c"] > 0.95 and table.lower["c"] < 0.5 < table.upper["c"] and table.method["c"] == "oob"


def test_kinds_are_compared_only_on_what_means_the_same_in_both():
    procedures = {"cox": COX, "weibull": f"{COX} | weibull", "strata": f"{COX} + strata(site)"}
    paired = gs.compare(procedures, DATA, B=10, seed=1, horizon=10).performance().difference.notna()
    assert paired["weibull"].to_dict() == {
        "c": True,
        "slope": True,
        "r2": False,
        "auc": True,
        "brier": True,
        "oe": True,
    }
    assert paired["strata"].to_dict() == {
        "c": False,
        "slope": False,
        "r2": False,
        "auc": True,
        "brier": True,
        "oe": True,
    }


@pytest.mark.parametrize("text", [COX, f"{COX} | lognormal, horizon=10", "grade ~ x + z"])
def test_the_report_and_the_plots_are_made(text, tmp_path):
    result = gs.bootstrap(text, DATA, B=10, seed=1)
    result.report(tmp_path / "report.html")
    assert ("no calibration plot" in (tmp_path / "report.html").read_text()) == (text == COX)


def test_a_users_loss_gets_the_levels_probabilities():
    def log_loss_again(y, probabilities):
        return -np.log(probabilities[np.arange(len(y)), y.astype(int)])

    table = gs.bootstrap("grade ~ x", DATA, loss=log_loss_again, B=10, seed=1, n_jobs=1).performance(".632+")
    assert table.corrected["log_loss_again"] == approx(table.corrected["log_loss"])


def test_a_lasso_keeps_a_level_with_no_events():
    data = DATA.assign(status=DATA.status * (DATA.f != "c"))
    ours, rest = (gs.select(f"{COX} + f | lasso(lambda=1e-6), keep=f", rows) for rows in (data, data[data.f != "c"]))
    assert ours.coefficients["fc"] == -np.inf and ours.coefficients["x"] == approx(rest.coefficients["x"], abs=1e-4)


def test_a_row_at_the_edge_of_its_range_keeps_its_information_however_it_is_rounded():
    X, y, one = np.array([[1.0, 0], [1, 1], [1, 2]]), np.array([0.0, 1, 4]), np.zeros(1, np.intp)
    likelihood = KINDS["poisson"]("sqrt").likelihood(Matrix(X, False), y, None, np.ones(3), np.ones((1, 3)))
    columns, scaled = np.array([[0, 1]]), X / likelihood.matrix.scale
    for intercept in (1e-16, 0, -1e-16):
        beta = likelihood.matrix.from_raw_units(columns, np.array([[intercept, 1]]))
        assert likelihood.information(one, columns, beta)[0] == approx(4 * scaled.T @ scaled)


def test_a_cox_lasso_says_whose_rule_for_ties_it_follows():
    assert "Breslow's rule for ties in the penalised fits" in flat(
        gs.parse("Surv(t, s) ~ a + b | cox, lasso").explain()
    )
