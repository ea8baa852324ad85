"""Every search and criterion selects, on given resamples of real data, what R selects."""

import pytest

import glmstab as gs
from tests import datasets
from tests.oracle.record_searches import CASES, RESAMPLES
from tests.oracle.rscript import recorded

ANSWERS = recorded("searches")


@pytest.mark.parametrize("name", CASES)
def test_selections_are_those_of_r(name):
    case, labels = CASES[name], ANSWERS[name]["labels"]
    data, procedure = case.load(), f"{case.formula} | {case.options}, metrics=none"
    result = gs.bootstrap(procedure, data, resamples=datasets.given_resamples(len(data), RESAMPLES), n_jobs=1)
    assert result.failures().reason.to_dict() == {}
    selected = result.selected()
    assert list(selected.columns) == labels
    ours = [list(selected.columns[row]) for row in selected.to_numpy()]
    theirs = [[label for at, label in enumerate(labels) if bits >> at & 1] for bits in ANSWERS[name]["terms"]]
    assert {number: pair for number, pair in enumerate(zip(ours, theirs, strict=True)) if pair[0] != pair[1]} == {}
    assert len({tuple(model) for model in theirs}) > 1
