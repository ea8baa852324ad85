"""A script's procedure selects what the script selects in R."""

import pytest

import glmstab as gs
from tests.oracle.record_scripts import CASES
from tests.oracle.rscript import recorded

pytestmark = pytest.mark.filterwarnings("ignore::glmstab.GlmstabWarning")

ANSWERS = recorded("scripts")
# The answers are those of rms 6.5, which finds Emax once, and rounds an ordinal model's predictions for Dxy.
NOT_AS_IN_RMS_6 = {"Emax"}


def unordered(labels):
    return {frozenset(label.replace(" * ", ":").split(":")) for label in labels}


def check(procedure, data, answer):
    match answer:
        case {"terms": terms}:
            assert unordered(gs.select(procedure, data).terms) == unordered(terms)
        case {"columns": columns}:
            coefficients = gs.select(procedure, data).coefficients
            assert set(coefficients.index[coefficients != 0]) - {"(Intercept)"} == set(columns)
        case {"coefficients": coefficients}:
            assert gs.select(procedure, data).coefficients.to_dict() == pytest.approx(coefficients, rel=1e-7)
        case {"powers": powers}:
            ours = gs.select(procedure, data).powers
            assert ours == {name: tuple(own) for name, own in powers.items()}
        case {"frequencies": frequencies}:
            ours = gs.bootstrap(procedure, data).inclusion().frequency
            assert ours[ours > 0].to_dict() == pytest.approx(
                {k: v for k, v in frequencies.items() if v and k != "Null"}
            )
        case {"corrected": corrected}:
            ours = gs.bootstrap(procedure, data).performance().corrected.drop(NOT_AS_IN_RMS_6, errors="ignore")
            assert len(ours) > 3 and ours.to_dict() == pytest.approx(
                {k: corrected[k] for k in ours.index}, rel=1e-4, abs=5e-4
            )
        case _:
            assert {"q": gs.select(procedure, data).procedure.search.q, "subsamples": procedure.B} == answer


@pytest.mark.parametrize("name", CASES)
def test_it_does_what_r_does(name):
    case = CASES[name]
    procedure, data = gs.from_r(case.script, case.analysis), case.load()
    assert gs.parse(str(procedure)) == procedure
    for rows, answer in zip(case.rows(), ANSWERS[name], strict=True):
        check(procedure, data.iloc[rows], answer)
