"""A selected model's table, tests, effects and limits of predictions, against R and against brute force."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, special

import glmstab as gs
from tests import datasets
from tests.models.samples import VARIANTS, name_of, procedure, sample
from tests.oracle.record_reporting import CASES
from tests.oracle.rscript import recorded

R = recorded("reporting")


def having(ask):
    return pytest.mark.parametrize("name", [name for name, case in CASES.items() if ask in case.asks])


@cache
def stated(name):
    case = CASES[name]
    data, new = case.parts()
    return gs.select(f"{case.formula} | {case.options}, fixed" + ", horizon=1000" * ("Surv" in case.formula), data), new


def columns(table, names):
    return table[names.split()].to_numpy(float).T


@having("table")
def test_the_table_is_r_summary(name):
    theirs = np.array(R[name]["table"])
    ours = columns(stated(name)[0].table(), "estimate se statistic p")[: len(theirs)]
    assert ours == approx(theirs, rel=2e-4 if name == "ordinal" else 2e-6, abs=1e-7)


@having("profile")
def test_profile_limits_are_confint(name):
    table = stated(name)[0].table(interval="profile")
    assert (np.abs(columns(table, "lower upper") - R[name]["profile"]) / table.se.to_numpy()).max() < 2e-4


@pytest.mark.parametrize(("name", "ask"), [(n, ask) for n in CASES for ask in ("anova", "lr") if ask in CASES[n].asks])
def test_anova_is_drop1(name, ask):
    ours, theirs = stated(name)[0].anova("lr" if ask == "lr" else None), R[name][ask]
    assert ours.index.tolist() == theirs["term"]
    assert columns(ours, "df statistic p") == approx(np.array([theirs[c] for c in ours]), rel=1e-5, abs=1e-6)


@having("effects")
def test_effects_are_the_summary_of_rms(name):
    ours, (labels, *figures) = stated(name)[0].effects(), R[name]["effects"]
    theirs = pd.DataFrame(np.array(figures).T, [label.split(":")[0].replace(" - ", "") for label in labels])
    assert sorted(ours.index) == sorted(theirs.index)
    assert columns(ours, "estimate se lower upper") == approx(theirs.loc[ours.index].to_numpy().T[2:], abs=2e-5)
    numeric = ours[ours.index == ours.variable]
    assert columns(numeric, "low high") == approx(theirs.loc[numeric.index].to_numpy().T[:2])


@pytest.mark.parametrize(("name", "type"), [(n, t) for n in CASES for t in ("link", "response") if t in CASES[n].asks])
def test_errors_of_predictions_are_those_of_predict(name, type):
    selection, new = stated(name)
    ours = selection.predict(new.head(8), type, interval=True)
    assert columns(ours, "prediction se") == approx(np.array(R[name][type]), rel=2e-6)
    assert ((ours.lower < ours.prediction) & (ours.prediction < ours.upper)).all()
    if "limits" in R[name]:
        assert columns(ours, "prediction lower upper") == approx(np.array(R[name]["limits"]))


@having("survival")
def test_limits_of_survival_are_those_of_survfit(name):
    selection, new = stated(name)
    ours = selection.predict(new.head(8), "survival", interval=True, time=[1000, 0])
    assert approx(np.array(R[name]["survival"]), rel=1e-6) == ours.xs(1000, level="time").to_numpy().T
    assert ours.xs(0, level="time").to_numpy().tolist() == [[1, 0, 1, 1]] * 8


def test_limits_of_the_lowest_level_are_those_of_lrm():
    (selection, new), (logit, error) = stated("ordinal"), np.array(R["ordinal"]["lowest"])
    ours = selection.predict(new.head(8), interval=True).xs("2", level="level")
    expected = special.expit(-logit + np.array([[0], [-1], [1]]) * special.ndtri(0.975) * error)
    assert columns(ours, "prediction lower upper") == approx(expected, rel=1e-5)


@pytest.mark.parametrize("variant", VARIANTS, ids=name_of)
def test_every_kind_has_them(variant):
    data = sample(4, 300, 0.5)
    selection = gs.select(procedure(variant, ["ns(x, 2)", "z", "f", "g", "z:g"], "fixed"), data)
    table, profile = selection.table(), selection.table(interval="profile")
    assert table.estimate.tolist() == selection.coefficients.tolist() and np.isfinite(profile).all(axis=None)
    assert (np.abs(columns(profile - table, "lower upper")) < table.se.to_numpy() * 2).all()
    assert selection.anova("wald").p["z:g"] == approx(table.p["z:gq"])
    assert columns(selection.effects().loc[["fb"]], "estimate se") == approx(columns(table.loc[["fb"]], "estimate se"))
    for type in selection._fitted.fits.predictor.types:
        limits = selection.predict(data.head(5), type, True, time=10 if type == "survival" else None)
        assert ((limits.lower < limits.prediction) & (limits.prediction < limits.upper)).all()


def test_firth_limits_profile_the_penalised_likelihood():
    data = datasets.nodal().iloc[:25]
    table = gs.select("r ~ stage + xray + acid | firth, fixed", data).table(interval="profile")
    X = np.column_stack([np.ones(25), data[["stage", "xray", "acid"]]])

    def penalised(beta):
        p = special.expit(X @ beta)
        return 2 * np.sum(np.logaddexp(0, X @ beta) - data.r * (X @ beta)) - np.linalg.slogdet(X.T * p * (1 - p) @ X)[1]

    for j, limits in enumerate(table[["lower", "upper"]].to_numpy()):
        for limit in limits:
            best = optimize.minimize(lambda rest, j=j, at=limit: penalised(np.insert(rest, j, at)), np.zeros(3))
            assert best.fun - penalised(table.estimate.to_numpy()) == approx(3.841459, abs=1e-4)


def test_a_separated_coefficient_has_one_finite_profile_limit_and_no_wald_limits():
    data = pd.DataFrame({"x": [0] * 20 + [1] * 5, "y": [0, 1] * 10 + [1] * 5})
    selection = gs.select("y ~ x | fixed", data)
    lower, upper = selection.table(interval="profile").loc["x", ["lower", "upper"]]

    def deviance(level):
        return 2 * (20 * np.logaddexp(0, level) - 10 * level + 5 * np.logaddexp(0, -level - lower))

    assert optimize.minimize_scalar(deviance).fun - selection.deviance == approx(3.841459, abs=1e-4) and upper == np.inf
    assert selection.table().loc["x", ["se", "lower", "upper"]].isna().all()
    assert selection.effects().estimate["x"] == np.inf and selection.anova().p["x"] < 0.05
    assert selection.predict({"x": [0, 1]}, interval=True).se.isna().tolist() == [False, True]


def test_a_cell_that_the_data_lack_has_no_standard_error():
    selection = gs.select("Days ~ Age * Lrn | poisson, fixed", datasets.quine())
    errors = selection.predict({"Age": ["F3", "F3", "F2"], "Lrn": ["AL", "SL", "SL"]}, interval=True).se
    assert errors.isna().tolist() == [False, True, False]


def test_clusters_reach_every_limit_and_test():
    selection = gs.select("y ~ age + trt | fixed, cluster=clinic", data := gs.example("clinics"))
    table, clusters = selection.table(), data.clinic.nunique()
    assert ((table.upper - table.estimate) / table.se).tolist() == approx(
        [special.stdtrit(clusters - 1, 0.975)] * len(table)
    )
    assert selection.anova().p["age"] == approx(table.p["age"]) and "jackknife over clusters" in str(table)
    for refused in (lambda: selection.table(interval="profile"), lambda: selection.anova("lr")):
        with pytest.raises(gs.GlmstabError, match="jackknife"):
            refused()


def test_limits_that_ignore_a_selection_say_so():
    data = datasets.pima()
    selection, fixed = (gs.select(f"type ~ . | {search}", data) for search in ("backward", "fixed"))
    for table in (selection.table(), selection.anova(), selection.effects(), selection.predict(data, interval=True)):
        assert "ignore the selection" in " ".join(str(table).split()) and "coefficients()" in table._repr_html_()
    assert "selection" not in str(fixed.table())


def test_a_penalised_model_has_estimates_and_no_limits():
    selection = gs.select("type ~ . | lasso(lambda=0.02)", data := datasets.pima())
    for table in (selection.table(exp=True), selection.effects(exp=True)):
        assert (table.estimate > 0).all() and table.lower.isna().all() and "no standard errors" in str(table)
    for refused in (selection.anova, lambda: selection.predict(data, interval=True)):
        with pytest.raises(gs.GlmstabError, match="Penalised"):
            refused()


def test_ratios_and_where_the_others_are_held():
    selection = stated("logistic")[0]
    table, beta = selection.effects(exp=True, at={"age": 30}), selection.coefficients
    assert table.estimate["smoke"] == approx(np.exp(beta["smoke"] + 30 * beta["age:smoke"]))
    assert "age = 30, smoke = 0" in str(table)
    assert selection.table(exp=True).upper.tolist() == approx(np.exp(selection.table().upper).tolist())
    with pytest.raises(gs.GlmstabError, match="no ratio"):
        stated("linear")[0].table(exp=True)
    with pytest.raises(gs.GlmstabError, match="no level `green`"):
        selection.effects(at={"race": "green"})


def test_numbers_that_are_made_levels_have_an_effect_per_level():
    selection = gs.select("mpg ~ relevel(factor(cyl), 2) + wt | fixed", datasets.mtcars())
    assert selection.effects().index.tolist() == ["cyl4", "cyl8", "wt"]
    assert selection.effects().estimate.iloc[:2].tolist() == approx(selection.coefficients.iloc[1:3].tolist())


def test_one_patient_is_a_dict_of_scalars_or_a_row():
    selection, new = stated("logistic")
    for patient in (new.iloc[3].to_dict(), new.iloc[3]):
        assert selection.predict(patient).tolist() == approx([selection.predict(new)[3]])


def test_the_empty_model_has_empty_tables():
    selection = gs.select("Surv(time, status) ~ u | k=50", data := sample(1, 60))
    assert selection.table(interval="profile").empty and selection.anova().empty and selection.effects().empty
    assert (selection.predict(data, "survival", True, 10).se > 0).all()


def test_a_formula_without_terms_has_no_tests():
    table = gs.select("y ~ 1", gs.example("clinics")).anova()
    assert table.empty and list(table.columns) == ["df", "statistic", "p"]
