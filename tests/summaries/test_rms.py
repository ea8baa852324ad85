"""Against `rms::validate` and `rms::calibrate`, on the resamples that R draws."""

from functools import cache

import numpy as np
import pytest

import glmstab as gs
from tests.oracle.record_validate import CASES, SEED, B
from tests.oracle.rscript import recorded

ANSWERS = recorded("validate")


@cache
def run(case):
    model, data, formula = CASES[case]
    family = {"psm": "weibull", "ordinal": "ordinal"}.get(model)
    return gs.bootstrap(f"{formula} | fixed, metrics=rms, rng=R", data(), family=family, B=B, seed=SEED)


@pytest.mark.parametrize("case", CASES)
def test_every_index_agrees(case):
    table, theirs = run(case).performance(), np.array(ANSWERS[case]["table"])
    assert list(table.index) == ANSWERS[case]["index"]
    theirs[table.index.isin(["Emax", "U", "B", "MSE"]), 3] *= -1  # rms prints the optimism of a loss as negative
    ours = table[["apparent", "training", "test", "optimism", "corrected", "n"]].to_numpy()
    assert ours == pytest.approx(theirs, abs=2e-5)


@pytest.mark.parametrize("case", [case for case in CASES if CASES[case][0] == "lrm"])
def test_the_calibration_curve_agrees(case):
    curve, (predicted, apparent, corrected, n) = run(case).calibration(), np.array(ANSWERS[case]["calibration"]).T
    assert curve.index.to_numpy() == pytest.approx(predicted, abs=1e-6)
    # R smooths at some of the rows and interpolates between them.
    assert curve.apparent.to_numpy() == pytest.approx(apparent, abs=2e-3)
    assert curve.corrected.to_numpy() == pytest.approx(corrected, abs=2e-3)
    assert list(curve.n) == list(n)
