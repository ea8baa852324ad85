"""`split`."""

import pandas as pd
import pytest

import glmstab as gs
from tests.oracle.record_language import REGSUBSETS
from tests.oracle.rscript import recorded


@pytest.mark.parametrize("formula", REGSUBSETS)
def test_the_best_subsets_are_those_of_regsubsets(formula):
    r = recorded("language")["regsubsets"][formula]
    fit = gs.select(f"{formula} | exhaustive, bic, max_terms=8, split", REGSUBSETS[formula]())
    assert list(fit.terms) == r["models"][str(r["best"])]
    assert {" + ".join(model) for model in r["models"].values()} == set(fit.ranking(by="size").index) - {"1"}


@pytest.mark.parametrize(
    "side", ["a * x + o", "0 + a + a:b + flag", "x:a + C(o, sum):poly(z, 2)", "cut(x, 3) + ns(z, 3)"]
)
def test_the_columns_are_those_of_the_whole_terms(side, frames, design_of, counts_of):
    data = frames("simulated")
    whole, split = (design_of(f"y ~ {side}", data, split=flag) for flag in (False, True))
    assert split.terms.labels == whole.terms.column_labels[whole.terms.intercept :]
    counts = counts_of([range(0, len(data), 2), range(100)], len(data))
    assert (split.X == whole.X).all() and (split.learn(counts).X == whole.learn(counts).X).all()


@pytest.mark.parametrize(
    ("keep", "kept"),
    [
        ("ap", "ap"),
        ("a", "ap; aq"),
        ("a - ap", "aq"),
        ("z:a + o.L", "o.L; ap:z; aq:z"),
        ("z:aq", "aq:z"),
        ("'poly(t, 2)2' + `poly(t, 2)1`", "poly(t, 2)1; poly(t, 2)2"),
        (". - a * z - poly(t, 2) - o.Q", "o.L; o.C"),
    ],
)
def test_a_term_list_names_columns_or_whole_terms(keep, kept, frames):
    fit = gs.select(f"y ~ a * z + o + poly(t, 2) | split, k=1000, keep={keep}", frames("simulated"))
    assert "; ".join(fit.terms) == kept


def test_a_column_of_the_data_keeps_its_name(frames):
    data = frames("simulated").assign(ap=lambda d: d.x)
    assert list(gs.select("y ~ a + ap | split, fixed", data).terms) == ["ap.1", "aq", "ap"]
    assert list(gs.select("y ~ a + ap | split, k=1000, keep=ap", data).terms) == ["ap"]


def test_a_run_is_that_of_dummies_made_by_hand(frames, tmp_path):
    data, options = frames("simulated"), "hierarchy=none, B=10, seed=1, ties=first"
    dummies = data.assign(ap=1.0 * (data.a == "p"), aq=1.0 * (data.a == "q"))
    result = gs.bootstrap(f"y ~ a * z | {options}, split", data)
    expected = gs.bootstrap(f"y ~ (ap + aq) * z | {options}", dummies)
    for table in ("inclusion", "coefficients", "performance"):
        pd.testing.assert_frame_equal(getattr(result, table)(), getattr(expected, table)())
    result.save(tmp_path / "run")
    assert str(gs.load(tmp_path / "run")) == str(result)
    with pytest.raises(gs.GlmstabError, match="no counterpart for `split`"):
        result.to_r()


def test_split_implies_no_hierarchy():
    procedure = gs.parse("y ~ a * b | split")
    assert "hierarchy=none, split," in str(procedure) and gs.parse(str(procedure)) == procedure
    assert procedure.updated(split=False) == gs.parse("y ~ a * b")
    for text, said in (("a * b | split, hierarchy", "no hierarchy"), ("fp(x) | split", "`mfp` chooses")):
        with pytest.raises(gs.GlmstabError, match=said):
            gs.parse(f"y ~ {text}")
