"""Weights, seeds, folds and labels reach every part of a scikit-learn estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import RandomForestRegressor, StackingClassifier, VotingClassifier, VotingRegressor
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFE, RFECV, SelectFromModel, SelectKBest
from sklearn.linear_model import LassoCV, LinearRegression, LogisticRegression, LogisticRegressionCV, Ridge, RidgeCV
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    KFold,
    PredefinedSplit,
    RandomizedSearchCV,
    check_cv,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import glmstab as gs
from tests import datasets

CARS = datasets.mtcars()
CLINICS = gs.example("clinics")[:300]
GRID = {"model__C": [1e-5, 100]}


def scaled(model):
    return Pipeline([("scale", StandardScaler()), ("model", model)])


def logistic():
    return scaled(LogisticRegression(C=100))


@pytest.fixture(scope="module")
def trials():
    """Every row has events and non-events, so without the weights the response has nothing to do with `x`."""
    random = np.random.default_rng(1)
    x, noise = random.uniform(-1.5, 1.5, (2, 60))
    events = random.binomial(100, 1 / (1 + np.exp(-x)))
    return pd.DataFrame({"x": x, "noise": noise, "events": events, "others": 100 - events})


def search(**settings):
    return GridSearchCV(logistic(), GRID, **{"scoring": "neg_log_loss", "cv": 3} | settings)


WEIGHTED = {
    "grid": search(),
    "own score": search(scoring=None),
    "several scores": search(scoring=["neg_log_loss", "roc_auc"], refit="neg_log_loss"),
    "randomised": RandomizedSearchCV(logistic(), GRID, n_iter=2, scoring="neg_brier_score", cv=3),
    "halving": HalvingGridSearchCV(logistic(), GRID, scoring="neg_log_loss", cv=3),
    "in a pipeline": scaled(GridSearchCV(LogisticRegression(), {"C": [1e-5, 100]}, scoring="neg_log_loss", cv=3)),
    "steps in the grid": GridSearchCV(
        logistic(), {"model": [LogisticRegression(C=1e-5), logistic()]}, scoring="neg_log_loss", cv=3
    ),
    "path": LogisticRegressionCV(Cs=[1e-5, 100], scoring="neg_log_loss", cv=3),
    "vote": VotingClassifier([("plain", LogisticRegression()), ("tuned", search())], voting="soft", weights=[1, 2]),
    "stack": StackingClassifier([("scaled", logistic())], LogisticRegression(C=100), cv=3),
    "calibrated": CalibratedClassifierCV(logistic(), cv=3),
    "selector": make_pipeline(SelectFromModel(LogisticRegression(), max_features=1), LogisticRegression()),
    "inner selector": make_pipeline(
        make_pipeline(RFE(LogisticRegression(), n_features_to_select=1), StandardScaler()), LogisticRegression()
    ),
}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", WEIGHTED)
def test_trials_reach_every_fit_and_scorer(trials, name):
    fit = gs.select("cbind(events, others) ~ noise + x | seed=1", trials, learner=WEIGHTED[name])
    logit = np.log(fit.predict(trials) / (1 - fit.predict(trials)))
    assert np.polyfit(trials.x, logit, 1)[0] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("routing", [False, True])
def test_a_tuned_pipeline_is_calibrated_in_resamples_and_can_be_pickled(trials, routing):
    with sklearn.config_context(enable_metadata_routing=routing):
        result = gs.bootstrap("cbind(events, others) ~ x | B=3, seed=1", trials, learner=search())
    assert result.performance().corrected["slope"] == pytest.approx(1, abs=0.05)
    assert pickle.loads(pickle.dumps(result)).selection.predict(trials).equals(result.selection.predict(trials))


@pytest.mark.parametrize(
    "tuner",
    [
        RidgeCV(alphas=[1e-3, 1e9], cv=3),
        LassoCV(alphas=[1e-3, 1e3], cv=3),
        TransformedTargetRegressor(GridSearchCV(scaled(Ridge()), {"model__alpha": [1e-3, 1e9]}, cv=3)),
        VotingRegressor([("only", GridSearchCV(Ridge(), {"alpha": [1e-3, 1e9]}, cv=3))]),
    ],
    ids=lambda tuner: type(tuner).__name__,
)
def test_prior_weights_reach_the_scorer(tuner):
    """The slope is 1 in the rows that count. Unweighted, the others would favour a slope of 0."""
    x, heavy = np.random.default_rng(1).normal(size=90), np.arange(90) % 3 == 0
    data = pd.DataFrame({"x": x, "y": np.where(heavy, x, -x), "w": np.where(heavy, 1000, 1)})
    predicted = gs.select("y ~ x | weights=w", data, learner=tuner).predict(data)
    assert np.polyfit(x, predicted, 1)[0] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("learner", "culprit"),
    [
        (make_pipeline(SelectKBest(k=1), LogisticRegression()), "SelectKBest"),
        (make_pipeline(RFECV(LogisticRegression()), LogisticRegression()), "RFECV"),
        (GridSearchCV(logistic(), {"model": [KNeighborsClassifier()]}), "KNeighborsClassifier"),
        (VotingClassifier([("near", scaled(KNeighborsClassifier()))], voting="soft"), "KNeighborsClassifier"),
        (CalibratedClassifierCV(KNeighborsClassifier()), "KNeighborsClassifier"),
        (search(scoring=lambda model, X, y: 0), "`scoring` of GridSearchCV"),
        (search(scoring=make_scorer(lambda y, predicted: 0)), "`scoring` of GridSearchCV"),
    ],
)
def test_a_part_that_would_ignore_the_trials_is_named(trials, learner, culprit):
    with pytest.raises(gs.GlmstabError, match=f"{culprit} takes no `sample_weight`"):
        gs.select("cbind(events, others) ~ x + noise", trials, learner=learner)


def test_a_forest_in_a_grid_follows_the_seed():
    forest = RandomForestRegressor(2)
    tuner = GridSearchCV(scaled(LinearRegression()), [{"model": [scaled(forest)]}], cv=2)
    first, second = (gs.bootstrap("mpg ~ wt + hp | B=2, seed=1", CARS, learner=tuner).scores() for _ in range(2))
    pd.testing.assert_frame_equal(first, second)
    assert forest.random_state is None


class Halves:
    """A user's splitter, which splits `rows` rows if that is set, and otherwise those that it is given."""

    def __init__(self, rows=None):
        self.rows = rows

    def get_n_splits(self, X=None, y=None, groups=None):
        return 2

    def split(self, X, y=None, groups=None):
        return KFold(2).split(np.arange(self.rows or len(X)))


class ByCylinders(Halves):
    def split(self, X, y=None, groups=None):
        return GroupKFold(2).split(X, y, CARS.cyl)


@pytest.mark.parametrize(
    "cv", [PredefinedSplit(np.arange(32) % 2), check_cv(list(KFold(2).split(CARS))), Halves(32), ByCylinders()]
)
def test_fixed_folds_are_refused(cv):
    with pytest.raises(gs.GlmstabError, match="LassoCV has fixed folds"):
        gs.select("mpg ~ wt", CARS, learner=scaled(LassoCV(cv=cv)))


def test_a_users_rule_for_folds_is_followed():
    ours, usual = (gs.select("mpg ~ wt + hp", CARS, learner=LassoCV(cv=cv)).predict(CARS) for cv in (Halves(), 2))
    assert ours.equals(usual)


def test_a_tuner_in_a_grid_is_refused():
    with pytest.raises(gs.GlmstabError, match="LassoCV is cross-validated inside"):
        gs.select("mpg ~ wt", CARS, learner=GridSearchCV(scaled(Ridge()), {"model": [LassoCV()]}))


@pytest.fixture(params=["lightgbm", "xgboost"])
def booster(request):
    library = pytest.importorskip(request.param)
    if request.param == "lightgbm":
        return library.LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1)
    return library.XGBClassifier(n_estimators=3, n_jobs=1)


@pytest.mark.parametrize("weights", [{}, {"weights": "years"}])
def test_boosters_take_any_label_and_fit_as_they_do_on_a_matrix(booster, weights):
    data = CLINICS.assign(old=CLINICS.age > 60, treated=CLINICS.trt == CLINICS.trt.max())
    formula = "y ~ age * treated + cut(age, c(0, 60, 200))"
    result = gs.bootstrap(f"{formula} | B=2, seed=1", data, learner=booster, **weights)
    X = np.column_stack([data.age, data.treated, data.old, data.age * data.treated])
    expected = booster.fit(X, data.y, sample_weight=data.years if weights else None).predict_proba(X)[:, 1]
    assert result.failures().empty
    assert list(result.selection.predict(data)) == pytest.approx(expected)


@pytest.mark.filterwarnings("error::UserWarning")  # a search only warns of a candidate that fails
def test_a_booster_runs_inside_other_estimators_which_keep_the_labels(booster):
    by_label = make_column_transformer((StandardScaler(), ["age:sbp", "I(age < 50)TRUE"])).set_output(
        transform="pandas"
    )
    steps = Pipeline([("columns", by_label), ("model", booster)])
    tuned = GridSearchCV(steps, {"model": [booster], "model__max_depth": [1, 2]}, scoring="roc_auc", cv=2)
    vote = VotingClassifier([("tuned", tuned), ("plain", booster)], voting="soft")
    result = gs.bootstrap("y ~ age * sbp + I(age < 50) | B=1, seed=1, weights=years", CLINICS, learner=vote)
    assert result.failures().empty
    assert result.performance().apparent["auc"] > 0.6
