"""On given resamples of real data, glmstab selects what R's `step` selects."""

from functools import cache

import numpy as np
import pytest

import glmstab as gs
from tests.datasets import given_resamples
from tests.oracle.record_stepwise import CASES, RESAMPLES
from tests.oracle.rscript import recorded

ANSWERS = recorded("stepwise")
NEAR_TIE = 27  # a resample of birthwt-two-way


@cache
def run(name, ties="first"):
    data = CASES[name].load()
    return gs.bootstrap(
        CASES[name].procedure, data, resamples=given_resamples(len(data), RESAMPLES), metrics="none", ties=ties
    )


def labelled(name, bits):
    return [label for term, label in enumerate(ANSWERS[name]["labels"]) if bits >> term & 1]


def expected(name, number):
    answer = ANSWERS[name]
    bits, aic, *_ = answer["repaired"].get(str(number), (answer["terms"][number], answer["aic"][number]))
    return labelled(name, bits), aic


@pytest.mark.parametrize("name", CASES)
def test_each_resample_selects_what_step_selects(name):
    assert run(name).failures().empty
    selected = run(name).selected()
    assert list(selected.columns) == ANSWERS[name]["labels"]
    ours = {number: list(selected.columns[row]) for number, row in enumerate(selected.to_numpy())}
    differing = [number for number in range(RESAMPLES) if ours[number] != expected(name, number)[0]]
    assert set(differing) <= ({NEAR_TIE} if name == "birthwt-two-way" else set())


@pytest.mark.parametrize("name", [name for name in CASES if not ANSWERS[name]["repaired"]])
def test_the_default_rule_for_ties_departs_from_step_only_under_separation(name):
    assert run(name, None).selected().equals(run(name).selected())


def test_the_one_other_selection_is_a_tie_within_the_tolerance():
    """Dropping race:ui costs 9e-8 more than dropping smoke:ui: the tolerance, to within the solver's precision."""
    ours, (terms, aic) = run("birthwt-two-way").replicate(NEAR_TIE), expected("birthwt-two-way", NEAR_TIE)
    assert set(terms) ^ set(ours.terms) <= {"race:ui", "smoke:ui"}
    assert ours.path().Deviance[4] < 1.2e-7
    assert ours.aic == pytest.approx(aic, abs=1e-5)


@pytest.mark.parametrize("name", CASES)
def test_the_final_aic_is_that_of_step(name):
    numbers = range(0, RESAMPLES, 20)
    ours = [run(name).replicate(number).aic for number in numbers]
    np.testing.assert_allclose(ours, [expected(name, number)[1] for number in numbers], rtol=0, atol=1e-4)


def test_the_expected_answers_depart_from_step_only_at_ties():
    """In two cases with separation, `expected` is what `step` selects once glm.fit's deviances are made exact.

    Where the two paths part, every rank was right and no deviance moved by 1e-5. So the two moves' AICs were that
    close: a tie, which R broke by where its iterations happened to stop.
    """
    departing = {name for name, answer in ANSWERS.items() if answer["repaired"]}
    assert departing == {"birthwt-two-way", "mtcars-complete-separation"}
    for name in departing:
        for _, _, excess, rank_error in ANSWERS[name]["repaired"].values():
            assert rank_error == 0
            assert excess < 1e-5
