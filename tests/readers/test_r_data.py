"""Files that R wrote; `from_r/make.R` says what is in them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from glmstab.api.data import frame_of
from glmstab.errors import GlmstabError


def from_r(name, procedure="y ~ ."):
    return frame_of(Path(__file__).parent / "from_r" / name, gs.parse(procedure))


EXPECTED = {
    "y": [1.5, 2, None, 4],
    "count": [1, None, 3, 4],
    "truth": [True, None, False, True],
    "word": ["Köln", None, "Zürich", "NA"],
    "digits": ["10", None, "30", "40"],
    "arm": ["b", None, "a", "c"],
    "gap": ["b", "NA", "a", "c"],
    "series": [5, 6, 7, 8],
    "scaled": [-1, 1, 1, -1],
    "day": [1, 2, 3, 4],
    "moment": [1.5, 2.5, 3.5, 4.5],
    "stay": [0.5, 1, 1.5, None],
    "clock": [0.25, 0.5, 0.75, 0],
    "big": [900000000000000001, 900000000000000002, None, -3],
    "age": [30, None, 41, None],
    "dose": ["none", "high", "low", "none"],
}


@pytest.mark.parametrize("name", EXPECTED)
def test_each_known_class_gives_its_values(name):
    assert [None if pd.isna(cell) else cell for cell in from_r("classes.rds")[name]] == EXPECTED[name]


def test_levels_and_row_names_are_kept():
    data = from_r("classes.rds")
    assert (list(data.arm.cat.categories), data.arm.cat.ordered, data.grade.cat.ordered) == (list("cba"), False, True)
    assert list(data.index) == list("pqrs")


def test_as_numeric_gives_the_stored_values_of_a_labelled_column():
    assert from_r("classes.rds", "y ~ as.numeric(dose)").dose.tolist() == [0, 20, 5, 0]


@pytest.mark.parametrize("procedure", ["y ~ g | fixed", "y ~ . - parts - outcome - pair - numeral - byte | fixed"])
def test_a_grouped_tibble_with_other_columns_out_of_use(procedure):
    np.testing.assert_allclose(gs.select(procedure, from_r("grouped.rds", procedure)).coefficients, [1.5, 2])


@pytest.mark.parametrize(
    ("name", "kind"),
    [("parts", "list"), ("outcome", "Surv"), ("pair", "matrix"), ("numeral", "roman"), ("byte", "raw")],
)
def test_another_class_in_use_is_refused_by_name(name, kind):
    with pytest.raises(GlmstabError, match=f"column {name} has the R class {kind},"):
        from_r("grouped.rds", f"y ~ {name}")


def test_a_function_a_fit_and_other_objects_beside_the_data():
    assert from_r("workspace.RData").y.tolist() == [1, 2, 4, 3]


@pytest.mark.parametrize("name", ["cp1252.rds", "cp1252-unstated.rds"])
def test_text_in_a_windows_code_page(name):
    assert from_r(name).site.tolist() == ["Köln", "5€"]


@pytest.mark.parametrize(
    ("name", "expected"),  # as R's `lm` gives them
    [
        ("g", {"(Intercept)": 13 / 3, "g1": -7 / 3, "g2": 1 / 6}),
        ("h", {"(Intercept)": 13 / 3, "h1": 1.25, "h2": 13 / 12}),
        ("s", {"(Intercept)": 6.5, "sa": -4.5, "sb": -2}),
        ("t", {"(Intercept)": 4.5, "t1": -2.5, "t3": 2}),
        ("one", {"(Intercept)": 13 / 3, "one.L": 4.5 / 2**0.5}),
        ("factor(g)", {"(Intercept)": 2, "factor(g)b": 2.5, "factor(g)c": 4.5}),
    ],
)
def test_stored_contrasts_are_applied(name, expected):
    data = from_r("contrasts.rds")
    selection = gs.select(f"y ~ {name} | fixed", data)
    assert selection.coefficients.to_dict() == pytest.approx(expected)
    gappy = data.iloc[[0, *range(6)]].assign(y=[None, *data.y])
    assert gs.select(f"y ~ {name} | fixed", gappy).coefficients.to_dict() == pytest.approx(expected)
    assert selection.predict(data.astype(str)).mean() == pytest.approx(13 / 3)
