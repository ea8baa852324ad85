"""`subset=`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from tests.oracle.record_language import SUBSETS, small
from tests.oracle.rscript import recorded


@pytest.mark.parametrize("formula", SUBSETS)
def test_a_subset_is_fitted_as_in_r(formula):
    r, procedure = recorded("language")["subsets"][formula], gs.parse(f"{formula} | fixed, subset={SUBSETS[formula]}")
    fit = gs.select(procedure, small())
    assert fit.coefficients.to_dict() == pytest.approx(r["coefficients"])
    assert f"{r['n']} rows; {len(small()) - r['n']} rows outside the subset\n" in str(fit)
    assert gs.parse(str(procedure)) == procedure


def test_a_keyword_needs_no_brackets():
    procedure = gs.parse("y ~ x", subset="a > 1 | b %in% c('p, q', 'r')")
    assert 'subset=(a > 1 | b %in% c("p, q", "r")), ' in str(procedure)
    assert gs.parse(str(procedure)) == procedure
    assert "Only the rows in which a > 1 | b" in procedure.explain()


def test_a_run_is_that_of_those_rows_alone(frames, tmp_path):
    data, text = frames("simulated"), "y ~ ns(x, 3) + gappy + a | B=10, seed=1"
    result = gs.bootstrap(text, data, subset="as.integer(factor(k)) > 2")
    pd.testing.assert_frame_equal(result.performance(), gs.bootstrap(text, data[data.k > 2]).performance())
    outside, dropped = (data.k <= 2).sum(), data.gappy[data.k > 2].isna().sum()
    assert f"{outside} rows outside the subset; {dropped} rows dropped" in " ".join(str(result).split())
    assert f"were eligible, which left out {outside} rows" in " ".join(result.methods().split())
    result.save(tmp_path / "run")
    assert str(gs.load(tmp_path / "run")) == str(result)


def test_new_data_are_not_filtered(frames):
    data = frames("simulated")
    fit = gs.select("y ~ x | subset=k > 4", data)
    assert np.isfinite(fit.predict(data[["x"]])).sum() == len(data)
    assert (fit.validate(data).performance().n == len(data)).all()


def test_a_missing_condition_is_not_imputed(frames):
    data = frames("simulated")
    assert f" {(data.gappy > -1).sum()} rows;" in str(gs.select("y ~ gappy | impute=median, subset=gappy > -1", data))


def test_a_file_gives_the_columns_of_the_subset():
    path = Path(__file__).parents[1] / "readers" / "from_r" / "classes.rds"  # of which only what is used is read
    assert gs.select("y ~ 1 | gaussian, subset=series > 5", path).coefficients.tolist() == pytest.approx([(2 + 4) / 2])


def test_imputed_copies_share_their_subset(frames, tmp_path):
    data, text = frames("simulated"), "y ~ x + gappy | fixed"
    copies = [data.fillna({"gappy": value}) for value in (-1, 1)]
    fit = gs.select(text, copies, subset="k > 2")
    pd.testing.assert_frame_equal(fit.table(), gs.select(text, [copy[copy.k > 2] for copy in copies]).table())
    assert f"{(data.k <= 2).sum()} rows outside" in str(fit)
    fit.save(tmp_path / "fit")
    assert str(gs.load(tmp_path / "fit")) == str(fit)
    with pytest.raises(gs.GlmstabError, match="other rows in one imputed copy"):
        gs.select(text, copies, subset="gappy > 0")


def test_compared_procedures_share_their_subset(frames):
    data = frames("simulated")
    found = gs.compare({"one": "y ~ x | subset=(k > 4 | flag)", "other": "y ~ gappy"}, data, B=3, seed=1)
    expected = gs.compare({"one": "y ~ x", "other": "y ~ gappy"}, data[(data.k > 4) | data.flag], B=3, seed=1)
    pd.testing.assert_frame_equal(found.performance(), expected.performance())
    with pytest.raises(gs.GlmstabError, match="differ in `subset`"):
        gs.compare({"one": "y ~ x | subset=k > 4", "other": "y ~ x | subset=k > 3"}, data)


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ("x > median(x)", "is learned"),
        ("scale(x) > 0", "is learned"),
        ("k", "`k == 1`"),
        ("b", '`b == "Yes"`'),
        ("k > 9", "subset is empty"),
        ("1:100", "must be a condition"),
        ("'k > 2'", "Leave out the quotes"),
        ("kk > 2", "no column `kk`"),
        ("k > 2 | flag", "brackets"),
    ],
)
def test_a_bad_condition_is_pointed_at(condition, said, frames):
    with pytest.raises(gs.GlmstabError, match=said) as raised:
        gs.select(f"y ~ x | subset={condition}", frames("simulated"))
    assert raised.value.span
