"""`Selection.model` is the selection's own fit. Expected figures are from R's `summary(glm(...))`."""

import formulaic
import numpy as np
import pytest

import glmstab as gs
from tests import datasets

CARS, CLINICS = datasets.mtcars(), gs.example("clinics")


def test_an_estimated_dispersion_gives_t_tests():
    assert gs.select("mpg ~ wt + qsec + drat | fixed", CARS).model.pvalues["qsec"] == pytest.approx(0.001163, abs=5e-7)


@pytest.mark.parametrize(
    ("procedure", "data"),
    [
        ("sbp ~ pop + I(pop^2) + trt | fixed", CLINICS.assign(pop=CLINICS.age * 1e5)),
        ("cbind(ncases, ncontrols) ~ agegp + alcgp", datasets.esoph()),
        ("Days ~ Eth + Age | negbin", datasets.quine()),
        ("mpg ~ wt + hp | gamma(link=log), weights=gear", CARS),
        ("mpg ~ wt + hp | freq=gear", CARS),
        ("visits ~ age + offset(log(years)) | poisson, fixed", CLINICS),
    ],
)
def test_the_model_is_the_selections(procedure, data):
    selection = gs.select(procedure, data)
    model = selection.model
    assert model.params.to_dict() == pytest.approx(selection.coefficients.to_dict(), rel=1e-9)
    assert (model.deviance, model.aic) == pytest.approx((selection.deviance, selection.aic))
    assert np.asarray(model.fittedvalues) == pytest.approx(selection.predict().to_numpy())
    assert model.bse.gt(0).all() and model.pvalues.between(0, 1).all()
    assert np.asarray(model.predict(data[data.columns[::-1]])) == pytest.approx(selection.predict().to_numpy())
    assert "Generalized Linear Model" in str(model.summary())


def test_a_large_predictor_leaves_the_other_tests_alone():
    large, small = (
        gs.select("sbp ~ pop + I(pop^2) + trt | fixed", CLINICS.assign(pop=CLINICS.age * unit)).model
        for unit in (1e5, 1)
    )
    np.testing.assert_allclose(large.pvalues, small.pvalues, rtol=1e-5)


def test_penalised_coefficients_have_no_tests_or_limits():
    lasso = gs.select("mpg ~ wt + hp + qsec | lasso(folds=4), seed=1", CARS)
    for selection in (lasso, gs.bootstrap("mpg ~ wt + hp + qsec | B=20, seed=1", CARS).shrunken()):
        model = selection.model
        assert model.params.to_dict() == pytest.approx(selection.coefficients.to_dict())
        assert model.pvalues.isna().all() and model.conf_int().isna().all(axis=None)


def test_a_replicate_that_lacks_a_level_has_a_model():
    result = gs.bootstrap("mpg ~ wt + factor(carb) | lasso(lambda=0.05), B=10, seed=1", CARS)
    assert any(CARS.carb[rows].nunique() < 6 for rows in result.resamples())
    for replicate in map(result.replicate, range(10)):
        assert np.asarray(replicate.model.predict(CARS)) == pytest.approx(replicate.predict(CARS).to_numpy())


@pytest.mark.parametrize(
    "formula", ["low ~ ns(age, 2) * race + smoke", "low ~ 1", "Surv(lwt, low) ~ race:age", "Surv(lwt, low) ~ 1"]
)
def test_the_model_matrix_gives_the_linear_predictor(formula):
    data = datasets.birthwt().set_axis([f"p{row % 100}" for row in range(189)])
    selection = gs.select(f"{formula} | fixed", data)
    X = selection.model_matrix()
    assert isinstance(X, formulaic.ModelMatrix) and X.index.equals(data.index)
    assert list(X.model_spec.column_names) == list(X.columns) == list(selection.coefficients.index)
    assert np.ptp(X.to_numpy() @ selection.coefficients.to_numpy() - selection.predict(type="link")) < 1e-9
    np.testing.assert_allclose(selection.model_matrix(data.head(3)).to_numpy(float), X.to_numpy(float)[:3])
