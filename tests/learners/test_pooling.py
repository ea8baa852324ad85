"""On given imputations, estimates, tests and selections are those of mice."""

import numpy as np
import pytest
from pytest import approx

import glmstab as gs
from tests.oracle.record_pooling import CASES
from tests.oracle.rscript import recorded

R = recorded("pooling")
TESTS = [(name, test) for name, case in CASES.items() for test in case.tests]


def fixed(name):
    return gs.select(f"{CASES[name].formula} | {CASES[name].family}, fixed", CASES[name].copies())


@pytest.mark.parametrize("name", CASES)
def test_the_table_is_that_of_pool(name):
    model, theirs = fixed(name), np.array(R[name]["table"])
    table, count = model.table()[["estimate", "se", "p", "lower", "upper"]].to_numpy().T, len(model.coefficients)
    assert table == approx(theirs[:, :count], rel=2e-3 if name == "ordinal" else 1e-5, abs=1e-9)
    assert (np.log if name == "weibull" else np.array)(model.auxiliary.to_numpy()) == approx(
        theirs[0, count:], rel=1e-4
    )


@pytest.mark.parametrize(("name", "test"), TESTS)
def test_the_tests_are_d1_and_d3(name, test):
    ours, theirs = fixed(name).anova(test)[["statistic", "df", "df2", "p"]].to_numpy(), np.array(R[name][test]["tests"])
    told = theirs[:, 4] > 0  # mice lets the estimate of an increase in variance be negative
    assert told.sum() > 1 and ours[told] == approx(theirs[told, :4], rel=1e-3, abs=1e-9)
    assert ours[theirs[:, 0] > 0, 3] == approx(theirs[theirs[:, 0] > 0, 3], abs=0.02)


@pytest.mark.parametrize(("name", "rule"), TESTS + [(name, "aic") for name in CASES])
def test_backward_selection_is_a_plain_loop(name, rule):
    case, options = CASES[name], "aic" if rule == "aic" else f"alpha=0.157, test={rule}"
    result = gs.bootstrap(f"{case.formula} | {case.family}, {options}", case.copies(), resamples=case.resamples())
    ours = [list(row.index[row]) for _, row in result.selected().iterrows()]
    theirs = R[name][rule] if rule == "aic" else R[name][rule]["selected"]
    for own, other in zip(ours, theirs, strict=True):  # the loop stops at one term, or where mice has no valid test
        assert own == other or (not own and len(other) == 1) or other == "undefined"
    assert theirs.count("undefined") < (len(theirs) if rule == "lr" else 3)
    assert "not repeated" in " ".join(str(result).split())
