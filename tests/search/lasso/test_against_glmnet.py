"""On given resamples and folds of real data, the lasso and ridge have glmnet's penalty, coefficients and terms."""

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from glmstab.resample import Resamples
from tests.datasets import given_resamples
from tests.oracle.record_lasso import CASES
from tests.oracle.rscript import recorded

ANSWERS = recorded("lasso")


@pytest.mark.parametrize("name", CASES)
def test_each_resample_has_the_answer_of_glmnet(name, monkeypatch):
    case, data = CASES[name], CASES[name].load()
    folds = case.given_folds(len(data))
    monkeypatch.setattr(Resamples, "folds", lambda self, count: np.where(self.counts > 0, folds, -1))
    result = gs.bootstrap(case.procedure, data, resamples=given_resamples(len(data), case.count), metrics="none")
    assert result.failures().empty
    selected = result.selected()
    for number, answer in enumerate(ANSWERS[name]):
        fit, theirs = result.replicate(number), pd.Series(answer["coefficients"], dtype=float)
        ours = fit.coefficients[fit.coefficients.abs() > 1e-10]
        assert fit.penalty == pytest.approx(answer["lambda"], rel=1e-5)
        pd.testing.assert_series_equal(ours, theirs, check_names=False, check_index_type=False, rtol=1e-4, atol=1e-5)
        assert fit.terms == tuple(selected.columns[selected.loc[number]])
        assert set(fit.terms) == set(answer["terms"]) or (case.alpha == 0 and selected.all(axis=None))
