"""On given resamples of real data, glmstab selects what R's `step` selects."""

from collections import Counter
from functools import cache

import numpy as np
import pytest

import glmstab as gs
from tests.datasets import given_resamples
from tests.oracle.record_stepwise import CASES, RESAMPLES
from tests.oracle.rscript import recorded

ANSWERS = recorded("stepwise")


@cache
def run(name):
    data = CASES[name].load()
    return gs.bootstrap(CASES[name].procedure, data, resamples=given_resamples(len(data), RESAMPLES), metrics="none")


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
    assert ours == {number: expected(name, number)[0] for number in range(RESAMPLES)}


@pytest.mark.parametrize("name", CASES)
def test_the_final_aic_is_that_of_step(name):
    numbers = range(0, RESAMPLES, 20)
    ours = [run(name).replicate(number).aic for number in numbers]
    np.testing.assert_allclose(ours, [expected(name, number)[1] for number in numbers], rtol=0, atol=1e-4)


def test_step_differs_only_where_rounding_broke_a_tie_or_glm_went_wrong():
    """`expected` departs from `step` only on resamples with separation, and each departure has a measured cause.

    With the ranks right and every deviance within 1e-5 of its least value, putting them right can change a step only
    between moves whose AICs are that close: a tie, which R broke by where its iterations stopped.
    """
    causes = Counter()
    for name, answer in ANSWERS.items():
        for _, _, excess, rank_error in answer["repaired"].values():
            causes[name, "rank" if rank_error else "tie" if excess < 1e-5 else "convergence"] += 1
    assert causes == {}
