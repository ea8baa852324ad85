"""`columns(...)`."""

import pytest

import glmstab as gs
from glmstab.cli import main
from tests import datasets

SWISS = datasets.swiss()
NAMES = list(SWISS)


@pytest.mark.parametrize(
    ("formula", "response", "terms"),
    [
        ("columns(1) ~ columns(2:4)", 0, [1, 2, 3]),
        ("columns(last) ~ columns(1:last - 1)", 5, [0, 1, 2, 3, 4]),
        ("columns(last) ~ .", 5, [0, 1, 2, 3, 4]),
        ("Fertility ~ columns(-c(2, last))", 0, [2, 3, 4]),
        ("columns(last - 1) ~ columns(-(1:3)) + columns(1)", 4, [3, 5, 0]),
    ],
)
def test_places_become_names(formula, response, terms):
    fit = gs.select(f"{formula} | fixed", SWISS)
    by_name = gs.select(f"{NAMES[response]} ~ {' + '.join(NAMES[term] for term in terms)} | fixed", SWISS)
    assert fit.coefficients.equals(by_name.coefficients) and "columns" not in str(fit.procedure)


@pytest.mark.parametrize("places", ["0", "7", "c(1, -2)", "1.5", "x", "1:1e9", '"a"', "1"])
def test_places_that_the_data_lack_are_refused(places):
    with pytest.raises(gs.GlmstabError, match="places"):
        gs.select(f"Fertility ~ columns({places})", SWISS)


def test_a_response_is_one_column():
    with pytest.raises(gs.GlmstabError, match="one column"):
        gs.select("columns(1:2) ~ Catholic", SWISS)


def test_they_work_in_a_start_in_a_file_and_after_storing(tmp_path):
    SWISS.to_csv(path := tmp_path / "swiss.csv", index=False)
    text = "columns(1) ~ columns(3:5)^2 | both, start=columns(3:5), B=5, seed=1"
    result = gs.bootstrap(text, path)
    result.save(tmp_path / "run.zip")
    assert str(gs.load(tmp_path / "run.zip")) == str(result) == str(gs.bootstrap(text, SWISS))
    assert main(["check", text, str(path)]) == 0
    assert gs.compare({"a": text, "b": "Fertility ~ Catholic"}, SWISS)["a"].selected().equals(result.selected())
