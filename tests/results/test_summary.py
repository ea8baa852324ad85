"""The printed summary says what was done, counts each hard case, and stays short."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from tests import datasets


def printed(procedure, data, **options):
    """The summary on one line, once it is known to fit a terminal."""
    text = str(gs.bootstrap(procedure, data, **{"B": 60, "seed": 1} | options))
    assert max(map(len, text.splitlines())) <= 80
    return " ".join(text.split())


def test_an_ordinary_run_states_its_design_and_has_no_notes(clinics):
    text = " ".join(str(clinics).split())
    for said in (
        "Call: y ~ age * trt | binomial",
        "clusters",
        "binomial (inferred)",
        "200 bootstrap samples of whole clusters; 0 failed",
        "backward from 3 terms by AIC; interactions need their main effects; a tie keeps the current model",
        f"Selected: y ~ {' + '.join(clinics.selection.terms)}",
        f"age {clinics.inclusion().frequency['age']:.3f} {clinics.inclusion().mc_se['age']:.3f}",
        f"{clinics.performance().corrected['auc']:.3f}",
        "not the probability that the term matters",
    ):
        assert said in text
    assert "Notes" not in text


def test_the_empty_model_is_counted_as_an_ordinary_result(signal):
    result = gs.bootstrap("y ~ c + d | bic, B=60, seed=1", signal)
    assert f"empty model: {result.models()['count']['1']} replicates selected no term" in str(result)
    assert "Hard cases" not in str(result)


def test_models_that_were_each_chosen_once_are_not_listed():
    text = str(gs.tabulate({"a": 3} | {f"x{number}": 1 for number in range(20)})).partition("Models")[2]
    assert "20 more models, each chosen once" in text and "x0" not in text


def test_one_wild_replicate_does_not_decide_the_correction():
    x = np.linspace(0, 1, 40)
    frame = pd.DataFrame({"x": x, "y": np.sin(40 * x)})

    def learner(train):
        wild = 100.0 * (sorted(train.y) == sorted(frame.y[resamples[7]]))
        return lambda rows: rows.x + wild

    resamples = np.random.default_rng(1).integers(40, size=(60, 40))
    result = gs.bootstrap("y ~ x", frame, learner=learner, resamples=resamples, seed=1)
    without = gs.bootstrap("y ~ x", frame, learner=learner, resamples=np.delete(resamples, 7, axis=0), seed=1)
    right = without.performance().corrected["mse"]
    assert abs(result.performance("optimism").corrected["mse"] - right) > 0.05
    assert result.performance().corrected["mse"] == pytest.approx(right, abs=0.03)


def test_a_term_that_is_nearly_always_selected_has_no_stand_in():
    assert "stand in" not in str(gs.tabulate({"a": 800, "a + b": 165, "b": 35}))


def test_one_selection_shows_no_number_of_replicates_unless_given(signal):
    assert "Call: y ~ a | gaussian, backward, bic, hierarchy\n" in str(gs.select("y ~ a | bic", signal))
    assert "hierarchy, B=20\n" in str(gs.select("y ~ a | bic, B=20", signal))


def test_the_selected_model_shows_its_offset_and_hierarchy_goes_unsaid_without_interactions():
    text = printed("visits ~ age + offset(log(years)) | poisson, keep=age", gs.example("clinics"))
    assert "Selected: visits ~ age + offset(log(years))" in text and "interactions" not in text


def test_an_absent_level_is_counted():
    frame = pd.DataFrame({"f": ["a"] * 15 + ["b"] * 14 + ["c"], "y": np.random.default_rng(1).normal(size=30)})
    result = gs.bootstrap("y ~ f | B=100, seed=1", frame)
    assert f"an absent level in {(result.resamples() != 29).all(axis=1).sum()} (f)" in " ".join(str(result).split())


def test_failures_and_few_events(rare):
    text = printed("y ~ a + b + c + d", rare, B=150, seed=2)
    for said in ("stay in every denominator", "<failed>", "Upper", "`strata=`", "3 events for 4 candidate parameters"):
        assert said in text


def test_separation_names_the_term():
    frame = pd.DataFrame({"x": [0] * 15 + [1] * 4, "y": [1] * 5 + [0] * 10 + [1] * 4})
    assert "Separation by x" in printed("y ~ x", frame) and "`firth`" in printed("y ~ x", frame)
    assert "Separat" not in printed("y ~ x | firth", frame)


def test_a_term_that_adds_no_rank_is_not_estimable():
    text = printed("yield ~ factor(block) + N*P*K | keep=factor(block)", datasets.load("datasets", "npk"))
    assert "N:P:K (not estimable)" in text


def test_dropped_rows_are_counted(signal):
    text = printed("y ~ a + b", signal.assign(b=signal.b.mask(signal.index < 1004)))
    assert "116 rows; 4 rows dropped (b missing)" in text


def test_overdispersion_is_noted_until_it_is_allowed_for():
    frame = pd.DataFrame({"y": [0, 0, 1, 0, 25, 2, 0, 40, 1, 0], "x": np.arange(10.0) ** 1.5})
    assert "Overdispersion" in printed("y ~ x | poisson", frame)
    assert "Overdispersion" not in printed("y ~ x | poisson, qaic", frame)
    assert "Consider `poisson`" in printed("y ~ x", frame)


def test_few_clusters_are_noted(signal):
    assert "Only 12 clusters" in printed("y ~ a | cluster=clinic", signal.assign(clinic=signal.clinic // 2))


def test_a_fixed_model_has_no_stability_tables(signal):
    assert "Inclusion" not in printed("y ~ a + b | fixed", signal)


def test_long_labels_fit(signal):
    names = {name: f"{name} long name of a measurement " * 3 for name in "abcd"}
    assert "Co-selection" in printed("y ~ .^2", signal.drop(columns="clinic").rename(columns=names))


def test_thousands_of_terms_print_briefly_and_in_little_memory():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 5001))).add_prefix("x")
    result = gs.bootstrap("x0 ~ . | screen(top=5), B=20, seed=1, metrics=none", frame)
    tracemalloc.start()
    text = str(result)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6 and len(text.splitlines()) < 70 and "4,980 more terms" in text
    for table in (result.pairs, result.coselection):
        with pytest.raises(gs.GlmstabError, match="Name the terms"):
            table()
    assert len(result.pairs(result.inclusion().nlargest(10, "frequency").index)) == 45


def test_methods_state_all_that_repeats_the_run(clinics):
    for said in (
        "whole clusters",
        "by clinic",
        "200 bootstrap",
        "age, trt and age:trt",
        "AIC",
        "main effects",
        "a tie",
        "failed in none",
        "seed 1",
        "glmstab",
    ):
        assert said in clinics.methods()


def test_a_selection_and_a_comparison_print(signal):
    selection = gs.select("y ~ a + b + c + d | bic", signal)
    assert f"{selection.coefficients['a']:.3f}" in str(selection) and "ignore the selection" in str(selection)
    comparison = gs.compare({"loose": "y ~ a + b + c", "strict": "y ~ a + b + c | bic"}, signal, B=30, seed=1)
    assert f"{comparison.performance().difference['strict', 'mse']:z.3f}" in str(comparison)
    assert "<table>" in comparison._repr_html_() and "<table>" in selection._repr_html_()
