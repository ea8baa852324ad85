"""Fits of every family and link, and step tables, against R's `glm`, `glm.nb`, brglm2 and `step`."""

from functools import cache

import numpy as np
import pytest
from pytest import approx

import glmstab as gs
from glmstab.models import KINDS, Family
from tests.oracle.record_fits import FITS, NEW_ROWS, PATHS, samples
from tests.oracle.rscript import recorded

ANSWERS = recorded("fits")


def numbers(values):
    return np.array(values, float)


@cache
def run(name):
    case = (FITS | PATHS)[name]
    data = case.load()
    procedure = f"{case.formula} | {case.options}, metrics=none" + (", fixed" if name in FITS else "")
    return gs.bootstrap(procedure, data, resamples=samples(len(data))[1:], n_jobs=1)


def pairs(name):
    """Our fit and R's, on the data and on the resample."""
    return zip([run(name).selection, run(name).replicate(0)], ANSWERS[name], strict=True)


def test_every_family_and_link_has_a_case():
    assert {f"{name}-{link}" for name, kind in KINDS.items() if issubclass(kind, Family) for link in kind.links} <= set(
        FITS
    )


@pytest.mark.parametrize("name", FITS | PATHS)
def test_the_fit_is_that_of_r(name):
    new = (FITS | PATHS)[name].load().iloc[NEW_ROWS]
    for ours, theirs in pairs(name):
        assert ours.rank == theirs["rank"]
        assert ours.deviance == approx(theirs["deviance"], rel=1e-6)
        assert ours.aic == approx(numbers(theirs["aic"]), abs=1e-5, nan_ok=True)
        assert ours.predict(new).to_numpy() == approx(theirs["predictions"], rel=1e-5)
        if name in FITS:
            assert list(ours.coefficients.index) == theirs["labels"]
            assert ours.coefficients.to_numpy() == approx(numbers(theirs["coefficients"]), rel=1e-4, nan_ok=True)


@pytest.mark.parametrize("name", FITS)
def test_the_statsmodels_model_is_that_of_r(name):
    for ours, theirs in pairs(name):
        estimated = numbers(theirs["coefficients"])
        assert ours.model.params.to_numpy() == approx(estimated[~np.isnan(estimated)], rel=1e-4)
        assert ours.model.bse.to_numpy() == approx(theirs["errors"], rel=1e-4)
        assert ours.model.deviance == approx(theirs["deviance"], rel=1e-6)
        if "theta" in theirs:
            assert 1 / ours.model.family.alpha == approx(theirs["theta"], rel=1e-5)


@pytest.mark.parametrize("name", FITS)
def test_the_coefficient_table_uses_the_errors_and_p_values_of_r(name):
    full, replicate = ANSWERS[name]
    estimated = ~np.isnan(numbers(full["coefficients"]))
    gaps = np.abs(numbers(replicate["coefficients"]) - numbers(full["coefficients"]))[estimated]
    assert run(name).coefficients().rmsd_ratio[estimated].to_numpy() == approx(gaps / full["errors"], abs=1e-4)
    place = np.argmax(replicate["p"])
    p = replicate["p"][place]
    significant = [
        run(name).coefficients(alpha=p * shift).significant[estimated].iloc[place] for shift in (0.999, 1.001)
    ]
    assert significant == [0, 1]


@pytest.mark.parametrize("name", PATHS)
def test_the_path_is_the_table_of_step(name):
    for ours, theirs in pairs(name):
        table, expected = ours.path(), theirs["path"]
        assert list(table.columns) == list(expected)
        assert [sorted(step.replace(":", " ").split()) for step in table.Step] == [
            sorted(step.replace(":", " ").split()) for step in expected["Step"]
        ]
        for column in table.columns[1:]:
            assert table[column].to_numpy() == approx(numbers(expected[column]), abs=1e-4, nan_ok=True), column
