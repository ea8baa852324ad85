"""`learner=` and `loss=`."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn.ensemble import RandomForestRegressor, StackingClassifier
from sklearn.linear_model import LassoCV, LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import glmstab as gs
from tests import datasets

PIMA = datasets.pima()
CARS = datasets.mtcars()
LOGISTIC = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12)


def returning(predict):
    return lambda train: predict


def least_squares(train):
    return smf.ols("mpg ~ wt + hp", train).fit().predict


@pytest.mark.parametrize(
    ("procedure", "data", "learner"),
    [
        ("mpg ~ wt + hp | gaussian", CARS, least_squares),
        ("mpg ~ wt + hp | freq=gear", CARS, least_squares),
        ("mpg ~ wt + hp | resample=wild", CARS, least_squares),
        ("mpg ~ ns(wt, 2) + hp | weights=gear", CARS, make_pipeline(StandardScaler(), LinearRegression())),
        ("type ~ glu + bmi | event=No", PIMA, LOGISTIC),
        ("type ~ glu + bp | impute=median", datasets.load("MASS", "Pima.tr2"), LOGISTIC),
        ("cbind(ncases, ncontrols) ~ tobgp + alcgp | binomial", datasets.esoph(), LOGISTIC),
        (
            "Days ~ Eth + Age | poisson",
            datasets.quine(),
            PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-12),
        ),
        (
            "type ~ glu | resample=parametric",
            PIMA,
            lambda train: smf.logit("e ~ glu", train.assign(e=(train.type == "Yes") * 1)).fit(disp=0).predict,
        ),
    ],
)
def test_a_learner_that_fits_the_same_model_gives_the_same_tables(procedure, data, learner):
    ours, theirs = (gs.bootstrap(f"{procedure}, fixed, B=6, seed=1", data, learner=given) for given in (None, learner))
    pd.testing.assert_frame_equal(theirs.performance(), ours.performance(), atol=1e-5)
    for table in (lambda r: r.instability(), lambda r: r.selection.evaluate(data.dropna())):
        assert table(theirs).to_numpy() == pytest.approx(table(ours).to_numpy(), abs=1e-5)


def test_an_exception_is_that_replicates_failure():
    def fragile(train):
        if train.hp.max() < 335:
            raise ValueError("no Maserati")
        return least_squares(train)

    result = gs.bootstrap("mpg ~ wt + hp | B=12, seed=1", CARS, learner=fragile)
    lacking = [i for i, rows in enumerate(result.resamples()) if CARS.hp.argmax() not in rows]
    assert result.failures().reason.to_dict() == dict.fromkeys(lacking, "ValueError: no Maserati")
    assert set(result.performance().n) == {12 - len(lacking)} != {12}
    assert result.replicate(lacking[0]).failure == "ValueError: no Maserati"
    with pytest.raises(gs.GlmstabError, match=r"original data.*no Maserati"):
        gs.bootstrap("mpg ~ wt + hp", CARS[CARS.hp < 335], learner=fragile)


def test_a_selected_attribute_gives_the_stability_tables_on_several_workers():
    def learner(train):
        def predict(frame):
            return np.full(len(frame), train.mpg.mean())

        predict.selected = ["hp:wt", "wt"] if train.mpg.mean() > 20 else []
        return predict

    result = gs.bootstrap("mpg ~ wt * hp | B=20, seed=1", CARS, learner=learner, n_jobs=2)
    high = sum(CARS.mpg[rows].mean() > 20 for rows in result.resamples())
    assert result.inclusion()["count"].to_dict() == {"wt": high, "hp": 0, "wt:hp": high}


@pytest.mark.parametrize("unit", [{}, {"cluster": "carb"}])
def test_a_function_is_told_the_unit_of_each_row(unit):
    data, seeds = CARS.assign(row=np.arange(32)), []

    def learner(train, groups, seed):
        assert list(pd.factorize(groups)[0]) == list(pd.factorize(train[unit.get("cluster", "row")])[0])
        seeds.append(seed)
        return lambda frame: frame.wt

    result = gs.bootstrap("mpg ~ wt | B=4, seed=1", data, learner=learner, n_jobs=1, **unit)
    result.replicate(2)
    assert result.failures().empty
    assert len(set(seeds)) == 5
    assert seeds[-1] == seeds[3]


def test_a_tuner_never_sees_copies_of_a_row_in_two_folds():
    """If it did, the nearest neighbour, which is the copy, would win on pure noise."""
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(100, 2)), columns=["x", "y"])
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 30]}, cv=KFold(4, shuffle=True))
    training = gs.bootstrap("y ~ x | B=8, seed=1", data, learner=search).scores().training
    assert training.xs("mse", level="metric").min() > 0.4


def test_on_the_original_data_a_tuner_has_its_own_folds():
    columns = ["wt", "hp", "qsec", "drat"]
    lasso = make_pipeline(StandardScaler(), LassoCV(cv=4))
    ours = gs.select(f"mpg ~ {' + '.join(columns)}", CARS, learner=lasso).predict(CARS)
    assert list(ours) == pytest.approx(lasso.fit(CARS[columns], CARS.mpg).predict(CARS[columns]))


def test_an_estimator_that_can_predict_only_once_fitted_is_accepted():
    stack = StackingClassifier([("glm", LogisticRegression())], cv=2)
    assert gs.select("type ~ glu", PIMA, learner=stack).evaluate(PIMA)["auc"] == pytest.approx(0.789, abs=1e-3)


def test_certain_predictions_are_noted():
    result = gs.bootstrap("type ~ glu + bmi | B=3, seed=1", PIMA, learner=DecisionTreeClassifier())
    assert "exactly 0 or 1" in str(result)
    assert np.isfinite(result.performance().corrected["log_loss"])


def test_an_unseeded_estimator_follows_the_runs_seed():
    forest = RandomForestRegressor(3)
    first, second = (gs.bootstrap("mpg ~ wt + hp | B=3, seed=1", CARS, learner=forest).scores() for _ in range(2))
    pd.testing.assert_frame_equal(first, second)
    assert forest.random_state is None


def test_a_learner_cannot_change_the_data():
    def meddling(train):
        def predict(frame):
            frame["wt"] += 1
            return frame.wt

        return predict

    scores = gs.bootstrap("mpg ~ wt | B=3, seed=1, metrics=[mse]", CARS, learner=meddling).scores()
    assert list(scores.test) == pytest.approx([np.mean((CARS.mpg - CARS.wt - 1) ** 2)] * 3)


def test_a_loss_gets_a_row_under_its_own_name():
    def squared(y, prediction):
        return (y - prediction) ** 2

    result = gs.bootstrap("mpg ~ wt + hp + qsec | weights=gear, B=20, seed=1", CARS, loss=squared)
    # The default limits of `mse` use that it cannot be negative, which is not known of a user's loss.
    for table in (result.performance(interval="shifted"), result.performance(".632+").drop(columns=["lower", "upper"])):
        assert list(table.loc["squared"]) == pytest.approx(list(table.loc["mse"]))


def naming(selected):
    def predict(frame):
        return frame.ped / 3

    predict.selected = selected
    return returning(predict)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"learner": returning(lambda frame: np.full((len(frame), 2), 0.5))}, r"(?s)shape \(200, 2\).*Expected 200"),
        ({"learner": returning(lambda frame: 0.5)}, "a single float"),
        ({"learner": returning(lambda frame: None)}, "None"),
        ({"learner": returning(lambda frame: frame.type)}, "(?s)labels.*'No'.*probability of the event"),
        ({"learner": returning(lambda frame: frame.ped.where(frame.ped < 1))}, "NaN"),
        ({"learner": returning(lambda frame: frame.glu)}, "not a linear predictor"),
        ({"learner": lambda train: train.glu}, "not a function"),
        ({"learner": "forest"}, "function or a scikit-learn estimator"),
        ({"learner": LogisticRegression}, "an instance"),
        ({"learner": LinearSVC()}, "predict_proba"),
        ({"learner": naming(["gluc"])}, "Did you mean `glu`"),
        ({"learner": naming("glu")}, "not a list"),
        ({"learner": KNeighborsRegressor(), "weights": "age"}, "sample_weight"),
        ({"learner": GridSearchCV(LassoCV(), {"eps": [0.1]})}, "one fold"),
        ({"learner": LassoCV(cv=[([0], [1])])}, "fixed folds"),
        ({"learner": LOGISTIC, "criterion": "bic"}, "replaces the search"),
        ({"learner": LOGISTIC, "failures": "null"}, "fall back"),
        ({"learner": least_squares, "impute": "median"}, "impute"),
        ({"loss": lambda y, p: np.mean((y - p) ** 2)}, "not their mean"),
        ({"loss": lambda y, p: np.where(y, "miss", "hit")}, "labels"),
        ({"loss": lambda y, p: y * np.nan}, "NaN"),
        ({"loss": lambda y: y}, r"\(y, prediction\)"),
        ({"loss": "brier"}, "must be a function"),
    ],
)
def test_a_bad_learner_or_loss_is_told_what_was_expected(keywords, message):
    with pytest.raises(gs.GlmstabError, match=message):
        gs.bootstrap("type ~ glu + ped | B=2", PIMA, **keywords)


def test_an_estimator_cannot_take_an_offset():
    with pytest.raises(gs.GlmstabError, match="offset"):
        gs.bootstrap("incidents ~ type + offset(log(service)) | poisson", datasets.ships(), learner=PoissonRegressor())
