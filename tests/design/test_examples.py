import pytest

import glmstab as gs


def test_clinics_is_always_the_same_and_says_that_it_is_simulated():
    clinics = gs.example("clinics")
    assert "Simulated" in clinics.attrs["source"]
    assert (len(clinics), clinics.clinic.nunique()) == (600, 30)
    assert clinics[["y", "age", "sbp", "visits"]].sum().tolist() == [205, 33939, 78916, 1955]


def test_clinics_differ_and_the_selection_is_unstable():
    clinics = gs.example("clinics")
    assert "clinic" in gs.select("y ~ age + trt + clinic", clinics).terms
    result = gs.bootstrap("y ~ age * trt | B=200, cluster=clinic, seed=1", clinics)
    assert result.models().frequency.max() < 0.65
    assert result.inclusion().frequency.between(0.1, 0.97).all()


@pytest.mark.parametrize(("name", "rows"), [("anes96", 944), ("randhie", 20190), ("stackloss", 21)])
def test_real_examples_carry_their_credit(name, rows):
    frame = gs.example(name)
    assert len(frame) == rows
    assert "public domain" in frame.attrs["source"]


def test_an_unknown_example_gets_a_suggestion():
    with pytest.raises(gs.GlmstabError, match="Did you mean `clinics`"):
        gs.example("clinic")
