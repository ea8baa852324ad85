"""Frequency tables for selections recorded elsewhere, against hand calculation and brute force."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glmstab as gs

FIRST = {"x1 + x2": 42, "x1": 25, "x2": 18, "x1 + x3": 10, "x3": 5}
SECOND = {"1": 30, "age": 110, "trt": 80, "age + trt": 230, "age + trt + age:trt": 50}


def test_frequencies_and_errors_known_by_hand():
    tables = gs.tabulate(FIRST)
    assert tables.inclusion().frequency.to_dict() == {"x1": 0.77, "x2": 0.60, "x3": 0.15}
    assert tables.coselection().loc["x1", "x2"] == 0.42
    assert tables.inclusion().mc_se["x1"] == pytest.approx(0.0421, abs=5e-5)
    larger = gs.tabulate({model: 4 * count for model, count in FIRST.items()})
    assert larger.inclusion().mc_se["x1"] == pytest.approx(0.0210, abs=5e-5)


def test_an_interaction_and_the_empty_model():
    tables = gs.tabulate(SECOND)
    assert tables.inclusion().frequency.tolist() == [0.78, 0.72, 0.10]
    assert tables.coselection().loc["age", "trt"] == 0.56
    assert tables.models().index.tolist() == ["age + trt", "age", "trt", "age + trt + age:trt", "1"]
    assert tables.models().cumulative.tolist() == [0.46, 0.68, 0.84, 0.94, 1]
    assert tables.sizes()["count"].to_dict() == {0: 30, 1: 190, 2: 230, 3: 50}
    given, error = tables.inclusion().loc["age:trt", ["given", "given_mc_se"]]
    assert (given, error) == pytest.approx((50 / 280, np.sqrt(50 * 230 / 280**3)))


@pytest.mark.parametrize(("cover", "count"), [(0.1, 1), (0.46, 1), (0.461, 2), (0.84, 3), (1, 5)])
def test_the_covering_set_is_the_smallest(cover, count):
    assert len(gs.tabulate(SECOND).models(cover)) == count


def test_failures_cover_nothing_and_make_no_association():
    tables = gs.tabulate({"<failed>": 400, "a + b": 25, "a": 25, "b": 25, "1": 25})
    assert tables.models(cover=0.1).index.tolist() == ["1", "a"]
    assert tables.pairs().iloc[0][["frequency", "expected", "correlation"]].tolist() == pytest.approx([0.05, 0.05, 0])
    assert tables.inclusion().upper.tolist() == pytest.approx([0.9, 0.9])


def test_the_summary():
    assert str(gs.tabulate(SECOND)) == (
        """\
Selections: 500 recorded selections of 3 terms; 0 failed

Inclusion frequencies:
          Freq  MC SE
age      0.780  0.019
trt      0.720  0.020
age:trt  0.100  0.013

Co-selection frequencies:
           age    trt
trt      0.560
age:trt  0.100  0.100

Models (5 distinct):
                     Size  Count   Freq  MC SE   Cum.
age + trt               2    230  0.460  0.022  0.460
age                     1    110  0.220  0.019  0.680
trt                     1     80  0.160  0.016  0.840
age + trt + age:trt     3     50  0.100  0.013  0.940
1                       0     30  0.060  0.011  1.000
1 is the empty model: 30 replicates selected no term.
---
A frequency is how often this procedure chose a term in resamples of these data,
not the probability that the term matters."""
    )


def test_order_and_spacing_do_not_make_another_model():
    tables = gs.tabulate(pd.Series({"a+b+a:b": 1, "b:a + b + a": 2, "I(x ^ 2)": 3, "I(x^2) + 1": 4, "`my x`": 0}))
    assert tables.models()["count"].to_dict() == {"I(x^2)": 7, "a + b + a:b": 3}
    assert tables.coselection(["b : a", "my x"]).index.tolist() == ["a:b", "`my x`"]


@pytest.mark.parametrize(
    ("counts", "said"),
    [
        (["a", "b"], "mapping"),
        ({}, "no selections"),
        ({"a": 0.4}, "whole number"),
        ({"a": -1}, "whole number"),
        ({"a": float("nan")}, "whole number"),
        ({"a": "3"}, "whole number"),
        ({("a", "b"): 3}, "string of terms"),
        ({"a * b": 3}, "one by one"),
        ({"a - b": 3}, "one by one"),
        ({"a +": 3}, r"\^"),
    ],
)
def test_bad_selections(counts, said):
    with pytest.raises(gs.GlmstabError, match=said):
        gs.tabulate(counts)


@pytest.mark.parametrize(
    ("ask", "said"),
    [
        (lambda tables: tables.groups({"g": ["agee"]}), "Did you mean `age`"),
        (lambda tables: tables.groups({"g": []}), "no terms"),
        (lambda tables: tables.groups(["age"]), "mapping"),
        (lambda tables: tables.pairs([0, 1]), "label"),
        (lambda tables: tables.models(cover=80), "at most 1"),
        (lambda tables: tables.plot("inclusoin"), "Did you mean `inclusion`"),
    ],
)
def test_bad_arguments(ask, said):
    with pytest.raises(gs.GlmstabError, match=said):
        ask(gs.tabulate(SECOND))


def label(row):
    return " + ".join(f"x{term}" for term in np.flatnonzero(row)) or "1"


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([2, 5, 62, 63, 70]), st.integers(2, 60))
def test_tables_equal_brute_force(seed, terms, count):
    random = np.random.default_rng(seed)
    rows = (random.random((8, terms)) < 0.5)[random.integers(8, size=count)]
    everything = label(np.ones(terms))
    counts = Counter(map(label, rows))
    tables = gs.tabulate({everything: 0} | counts)
    assert tables.models()["count"].to_dict() == counts
    assert tables.models().frequency.is_monotonic_decreasing
    assert Counter(map(label, tables.selected().to_numpy())) == counts
    np.testing.assert_allclose(tables.coselection(), rows.T.astype(float) @ rows / count)
    np.testing.assert_allclose(tables.inclusion().mc_se, rows.std(axis=0) / np.sqrt(count), atol=1e-8)
    pairs = tables.pairs()
    for a, b in combinations(range(min(terms, 4)), 2):
        pair, both = pairs.loc[f"x{a}"].loc[f"x{b}"], rows[:, a] & rows[:, b]
        assert pair.either == pytest.approx((rows[:, a] | rows[:, b]).mean())
        assert pair.mc_se == pytest.approx(both.std() / np.sqrt(count))
        assert pair.correlation == pytest.approx(pd.DataFrame(rows[:, [a, b]]).corr().iloc[0, 1], nan_ok=True)
    group = tables.groups({"g": ["x0", "x1"]}).loc["g"]
    assert (group["any"], group["all"]) == pytest.approx((rows[:, :2].any(1).mean(), rows[:, :2].all(1).mean()))


def nogueira(rows):
    share = rows.mean()
    return 1 - rows.var(axis=0, ddof=1).mean() / (share * (1 - share))


def test_the_stability_index_and_its_error():
    rows = np.random.default_rng(1).random((400, 6)) < [0.95, 0.8, 0.5, 0.3, 0.1, 0.05]
    index = gs.tabulate(Counter(map(label, rows))).stability().iloc[0]
    jackknife = np.std([nogueira(np.delete(rows, row, axis=0)) for row in range(400)]) * np.sqrt(399)
    assert index.value == pytest.approx(nogueira(rows))
    assert index.mc_se == pytest.approx(jackknife, rel=0.02)
    assert gs.tabulate({"a": 9, "b": 0}).stability().value.item() == 1
    assert np.isnan(gs.tabulate({"a + b": 9}).stability().value.item())


def test_stand_ins_are_named_only_beyond_noise():
    assert "a and b stand in for each other" in str(gs.tabulate({"a": 45, "b": 45, "a + b": 10}))
    assert "stand in" not in str(gs.tabulate({"a": 4, "b": 4, "a + b": 1}))
