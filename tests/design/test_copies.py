"""Data that were imputed elsewhere."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import glmstab as gs
from tests.design.missing import study

MODEL = "y ~ x + z + b + f"
FULL, INCOMPLETE = study(1, "gaussian", 120)
COPIES = [
    INCOMPLETE.fillna(FULL.sample(frac=1, random_state=seed).set_axis(FULL.index)[["x", "b", "f"]]) for seed in range(3)
]


def long(copies, first=1):
    parts = [copy.assign(**{".imp": number, ".id": copy.index}) for number, copy in enumerate(copies, first)]
    return pd.concat(parts, ignore_index=True)


def test_the_same_rows_are_drawn_from_each_copy():
    result = gs.bootstrap(f"{MODEL} | fixed, B=3, seed=1", COPIES)
    each = [gs.select(f"{MODEL} | fixed", copy.iloc[result.resamples()[2]]).coefficients for copy in COPIES]
    assert result.replicate(2).coefficients.to_numpy() == approx(np.mean(each, axis=0))
    assert "the imputation was not repeated" in " ".join(str(result).split())
    assert "every step above but the multiple imputation" in result.methods()


@pytest.mark.parametrize(
    "data", [long(COPIES), long(COPIES).sort_values(".id", kind="stable"), long([INCOMPLETE, *COPIES], 0)]
)
def test_a_long_frame_is_the_list_of_its_copies(data, tmp_path):
    gs.bootstrap("y ~ . | imputed=.imp, B=6, seed=1", data).save(tmp_path / "long.zip")
    stacked, listed = gs.load(tmp_path / "long.zip").extend(2), gs.bootstrap("y ~ . | B=8, seed=1", COPIES)
    pd.testing.assert_frame_equal(stacked.coefficients(), listed.coefficients())


def test_a_cell_that_differs_is_not_scored_with_its_imputed_values():
    """They were drawn with the outcome's help."""
    result = gs.bootstrap(f"{MODEL} | fixed, B=2, metrics=mse", long([INCOMPLETE, *COPIES], 0), imputed=".imp")
    errors = (result.selection.predict(INCOMPLETE) - FULL.y) ** 2
    assert result.performance().loc["mse", "apparent"] == approx(errors.mean())


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (COPIES[1].iloc[1:], "has 120 rows, and copy 2 has 119"),
        (COPIES[1].drop(columns="z"), "only one has `z`"),
        (COPIES[1].iloc[::-1], "differ in their rows' labels"),
        (COPIES[1].iloc[::-1].reset_index(drop=True), "in every row"),
        (INCOMPLETE, "missing in some imputed copies"),
        (COPIES[1].assign(f=COPIES[1].f.cat.rename_categories(list("uvw"))), "differ in the levels of `f`"),
    ],
)
def test_copies_that_differ_are_refused(odd, message):
    with pytest.raises(gs.GlmstabError, match=message):
        gs.bootstrap(MODEL, [COPIES[0], odd])
