"""`rms::validate(bw = TRUE)`, ported as it stands."""

import numpy as np
import pytest

import glmstab as gs
from tests.oracle.record_validate_fastbw import CASES, SEED, B
from tests.oracle.rscript import recorded

ANSWERS = recorded("validate_fastbw")


@pytest.mark.parametrize("name", CASES)
def test_selections_and_indexes_are_those_of_rms(name):
    load, formula, options, _ = CASES[name]
    result = gs.bootstrap(f"{formula} | {options}, metrics=rms, rng=R", load(), B=B, seed=SEED)
    selected = result.selected().to_numpy()
    assert list(selected @ 2 ** np.arange(selected.shape[1])) == ANSWERS[name]["kept"]
    table = result.performance()[["apparent", "training", "test", "corrected", "n"]]
    assert list(table.index) == ANSWERS[name]["index"]
    same = table.index != "Emax"  # ours follows rms 8.1, and the record an earlier version
    if not (filled := selected.any(1)).all():  # rms gives the empty model a slope of 1; we give it none
        assert table.n["Slope"] == filled.sum()
        same &= ~table.index.isin(["Intercept", "Slope"])
    assert table[same].to_numpy() == pytest.approx(np.array(ANSWERS[name]["table"], float)[same], abs=1e-4)
