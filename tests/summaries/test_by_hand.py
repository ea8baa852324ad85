"""Optimism and its relatives where the answer is known exactly."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import glmstab as gs
from glmstab.summaries.performance import scoring
from tests import datasets

GIVEN = [(0, 1, 2, 2), (0, 0, 1, 1), (2, 3, 3, 3)]
BALANCED = pd.DataFrame({"y": [0, 0, 1, 1], "x": [0, 0, 1, 0], "clinic": list("aabb")})
ERRORS = "y ~ x | metrics=[misclassification]"


def majority(train):
    return lambda frame: np.full(len(frame), float(train.y.mean() >= 0.5))


def always_x(train):
    return lambda frame: frame.x


def better_of_two(train):
    return always_x(train) if (train.x != train.y).sum() < train.y.sum() else lambda frame: 0 * frame.x


def differences(result):
    scores = result.scores()
    return list(scores.test - scores.training)


def test_the_majority_label_over_every_resample():
    data = pd.DataFrame({"y": [0, 0, 0, 1]})
    result = gs.bootstrap("y ~ 1 | metrics=[misclassification], B=exact", data, learner=majority)
    row = result.performance().loc["misclassification"]
    assert [row.apparent, row.optimism, row.corrected] == pytest.approx([0.25, 162 / 1024, 0.408203125], abs=1e-14)
    assert row.mc_se == 0


def test_a_choice_between_two_predictions():
    result = gs.bootstrap(ERRORS, BALANCED, learner=better_of_two, resamples=GIVEN)
    assert differences(result) == [1 / 4, 1 / 2, -1 / 2]
    assert list(result.performance().loc["misclassification", ["optimism", "corrected"]]) == pytest.approx(
        [1 / 12, 1 / 3]
    )


def test_no_choice_no_optimism():
    result = gs.bootstrap(ERRORS, BALANCED, learner=always_x, resamples=GIVEN)
    assert differences(result) == [1 / 4, 1 / 4, -1 / 2]
    assert result.performance().optimism.item() == 0


@pytest.mark.parametrize("unit", [{}, {"cluster": "clinic"}])
def test_a_fixed_predictor_has_no_optimism_over_every_resample(unit):
    data = pd.DataFrame({"y": [1.5, -2, 0.3, 4, 1, 0], "x": [1.0, 0, 2, 3, 1, 1], "clinic": list("aabbcc")})
    result = gs.bootstrap("y ~ x | metrics=[mse, mae], B=exact", data, learner=always_x, **unit)
    assert list(result.performance().optimism) == pytest.approx([0, 0], abs=1e-13)
    assert list(result.performance("oob").corrected) == pytest.approx(list(result.performance().apparent))


@pytest.mark.parametrize(("unit", "variance"), [({}, 1 / 16), ({"cluster": "clinic"}, 1 / 8)])
def test_clusters_double_the_variance_of_the_training_loss(unit, variance):
    data = BALANCED.assign(x=0)
    result = gs.bootstrap(ERRORS, data, learner=always_x, B="exact", **unit)
    training, probability = result.scores().training.to_numpy(), result._run.replicates.probability
    assert np.average((training - 0.5) ** 2, weights=probability) == pytest.approx(variance)


@pytest.mark.parametrize("method", ["optimism", "oob", ".632", ".632+"])
def test_exact_enumeration_equals_every_ordered_resample(method):
    data, options = pd.DataFrame({"y": [1.0, 3, 2, 7], "x": [0.0, 1, 2, 4]}), {"metrics": ["mse", "mae", "r2"]}

    def line(train):
        slope = (train.x @ train.y) / (train.x @ train.x + 1)
        return lambda frame: slope * frame.x

    exact = gs.bootstrap("y ~ x | B=exact", data, learner=line, **options)
    listed = gs.bootstrap("y ~ x", data, learner=line, resamples=list(product(range(4), repeat=4)), **options)
    assert list(exact.performance(method).corrected) == pytest.approx(list(listed.performance(method).corrected))
    assert list(exact.instability().mean_gap) == pytest.approx(list(listed.instability().mean_gap))


def test_simulated_responses_give_mallows_optimism():
    random = np.random.default_rng(1)
    data = pd.DataFrame(random.normal(size=(40, 4)), columns=list("yabc"))
    result = gs.bootstrap("y ~ a + b + c | fixed, resample=parametric, B=20000, seed=1, metrics=[mse]", data)
    row, variance = result.performance().loc["mse"], result.selection.deviance / 36
    assert row.optimism == pytest.approx(2 * 4 * variance / 40, abs=3 * row.mc_se)
    assert row.mc_se < row.optimism / 50


def test_a_nearest_neighbour_on_noise_is_seen_through():
    """Efron and Tibshirani's example: the true error is a half."""
    random = np.random.default_rng(2)
    data = pd.DataFrame({"y": np.arange(400) % 2, "x": random.normal(size=400)})

    def nearest(train):
        return lambda frame: train.y.to_numpy()[np.abs(frame.x.to_numpy()[:, None] - train.x.to_numpy()).argmin(1)]

    result = gs.bootstrap(ERRORS, data, learner=nearest, B=40, seed=1)
    found = [result.performance(method).corrected.item() for method in ("optimism", "oob", ".632", ".632+")]
    assert found == pytest.approx([0.184, 0.5, 0.316, 0.5], abs=0.05)
    assert result.performance().corrected.item() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("kept", [0, 10**6])
def test_the_summary_sees_through_a_memoriser_whose_optimism_looks_small(kept, monkeypatch):
    monkeypatch.setattr(scoring, "KEPT_PREDICTIONS", kept)
    forest = RandomForestClassifier(25)
    result = gs.bootstrap("Class ~ . | B=6, seed=1, metrics=[auc]", datasets.ad_data(), learner=forest, n_jobs=1)
    assert result.performance("optimism").optimism["auc"] < 0.04
    assert result.performance().optimism["auc"] > 0.1
    assert "out-of-bag" in str(result) and "memorises" in str(result)


def test_the_summary_leaves_out_632_plus_where_it_agrees():
    assert ".632+" not in str(gs.bootstrap("type ~ . | B=50, seed=1", datasets.pima()))


def test_the_summary_shows_632_plus_for_wide_data():
    noise = pd.DataFrame(np.random.default_rng(3).normal(size=(50, 300))).add_prefix("x").assign(y=np.arange(50) % 2)
    result = gs.bootstrap("y ~ . | screen(top=5), fixed, B=40, seed=1", noise)
    assert result.performance("optimism").corrected["auc"] > 0.65
    assert result.performance().corrected["auc"] == pytest.approx(0.5, abs=0.1)
    assert "by .632+" in str(result)
