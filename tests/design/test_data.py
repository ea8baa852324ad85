import datetime
import decimal
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import glmstab as gs

Y = [0.5, 1.5, 0.25, 3.0, 2.0, 4.5]
NUMBERS = [1, 2, 4, 3, None, 7]
WORDS = ["no", "Yes", "no", "Yes", None, "Yes"]
TRUTHS = [False, True, False, True, None, True]


@pytest.mark.parametrize(
    "column",
    [
        *(pd.Series(NUMBERS, dtype=dtype) for dtype in ("float32", "Int64", "UInt8", "Float64", object)),
        pd.Series(NUMBERS, dtype="int64[pyarrow]"),
        pd.Series(NUMBERS, dtype="Sparse[float]"),
        pd.Series([1, 2.0, np.int8(4), 3, pd.NA, 7], dtype=object),
        pd.Series([number and decimal.Decimal(number) for number in NUMBERS]),
        pd.Series([number and datetime.date(1970, 1, 1 + number) for number in NUMBERS]),
        pd.to_datetime(pd.Series(NUMBERS), unit="D"),
        pd.to_datetime(pd.Series(NUMBERS), unit="D", utc=True).dt.tz_convert("Asia/Tokyo"),
        pd.to_datetime(pd.Series(NUMBERS), unit="D").dt.to_period("D"),
        pd.to_timedelta(pd.Series(NUMBERS), unit="D"),
    ],
    ids=lambda column: str(column.dtype),
)
def test_numbers_of_any_dtype_are_numbers(column, design_of):
    design = design_of("y ~ x", pd.DataFrame({"y": Y, "x": column}))
    assert design.X[:, 1].tolist() == [1, 2, 4, 3, 7]
    assert design.dropped_by == {"x missing": 1}


@pytest.mark.parametrize(
    ("column", "label"),
    [
        *((pd.Series(WORDS, dtype=dtype), "xYes") for dtype in (object, "string", pd.ArrowDtype(pa.string()))),
        (pd.Series(pd.Categorical(WORDS, ["unused", "no", "Yes"])), "xYes"),
        (pd.Series(pd.arrays.ArrowExtensionArray(pa.array(WORDS).dictionary_encode())), "xYes"),
        (pd.Series(pd.Categorical([1.0, 2.0, 1.0, 2.0, None, 2.0])), "x2"),
        *((pd.Series(TRUTHS, dtype=dtype), "xTRUE") for dtype in (object, "boolean", "bool[pyarrow]", "category")),
    ],
)
def test_labels_of_any_dtype_are_factors(column, label, design_of):
    design = design_of("y ~ x", pd.DataFrame({"y": Y, "x": column}))
    assert design.terms.column_labels == ("(Intercept)", label)
    assert design.X[:, 1].tolist() == [0, 1, 0, 1, 1]


def test_pandas_polars_and_dicts_give_one_design(design_of):
    columns = {"y": Y, "x": NUMBERS, "w": WORDS, "t": TRUTHS, "c": WORDS, "e": WORDS}
    polars = pl.DataFrame(columns, schema_overrides={"c": pl.Categorical, "e": pl.Enum(["no", "Yes"])})
    shuffled_labels = columns | {"y": pd.Series(Y, index=[5, 4, 3, 2, 1, 0]), "x": pd.Series(NUMBERS)}
    expected = design_of("y ~ .", pd.DataFrame(columns))
    for data in (columns, polars, shuffled_labels):
        design = design_of("y ~ .", data)
        assert design.terms.column_labels == expected.terms.column_labels
        np.testing.assert_array_equal(np.c_[design.y, design.X], np.c_[expected.y, expected.X])


def test_rows_are_dropped_by_position_and_the_data_stay_as_they_were(design_of):
    data = pd.DataFrame({"y": Y, "x": NUMBERS, 7: [np.nan] * 6}, index=list("aabbbc"))
    before = data.copy()
    design = design_of("y ~ scale(x)", data)
    assert (design.positions.tolist(), list(design.index)) == ([0, 1, 2, 3, 5], list("aabbc"))
    pd.testing.assert_frame_equal(data, before)


def test_a_design_outlives_changes_to_the_data_and_pickles(design_of):
    data = pd.DataFrame({"y": Y, "x": np.arange(6.0), "w": np.arange(1.0, 7)})
    design = design_of("y ~ poly(x, 2)", data, weights="w")
    data.loc[:, :] = 0.0
    for copy in (design, pickle.loads(pickle.dumps(design))):
        assert (copy.y.tolist(), copy.weights.tolist()) == (Y, [1, 2, 3, 4, 5, 6])
        np.testing.assert_allclose(copy.learn(np.ones((1, 6))).X[0], design.X)


def test_the_dot_leaves_out_the_response_offsets_and_options(frames, design_of):
    data = frames("simulated")[["s", "f", "x", "t", "k", "a", "c", "b", "z"]]
    design = design_of("cbind(s, f) ~ . + offset(log(t))", data, weights="k", cluster="a", strata="c", order="z")
    assert design.terms.labels == ("x", "b")
    np.testing.assert_array_equal(design.weights, data.k * (data.s + data.f))


def test_a_removed_column_drops_no_rows(frames, design_of):
    assert design_of("y ~ . - gappy", frames("simulated")[["y", "x", "gappy"]]).dropped == 0


def test_rows_that_an_expression_loses_are_counted_and_noted(design_of):
    design = design_of("y ~ log(x - 1.5)", {"y": Y, "x": NUMBERS})
    assert design.dropped_by == {"x missing": 1, "log(x - 1.5) undefined": 1}
    assert "`log(x - 1.5)` has no value in row 0" in design.notes[0]


def test_a_noise_column_with_gaps_fixes_the_rows_of_every_model():
    random = np.random.RandomState(1)
    data = pd.DataFrame(random.normal(size=(20, 3)), columns=["y", "x", "noise"])
    data.loc[:3, "noise"] = np.nan
    result = gs.bootstrap("y ~ x + noise | B=20, seed=1", data)
    pd.testing.assert_frame_equal(result.scores(), gs.bootstrap("y ~ x + noise | B=20, seed=1", data[4:]).scores())
    assert "4 rows dropped" in str(result)


def test_squares_of_integers(design_of):
    assert design_of("y ~ I(x^2)", {"y": Y[:4], "x": [1, 2, 3, 4]}).X[:, 1].tolist() == [1, 4, 9, 16]


def test_clusters_follow_rs_order_and_keep_large_ids_apart(design_of):
    design = design_of("y ~ 1", {"y": Y, "g": list("bBaAbB"), "h": 2**60 + np.arange(6) // 2}, cluster="h", strata="g")
    assert design.clusters.tolist() == [0, 0, 1, 1, 2, 2]
    assert list(design.strata_labels) == ["a", "A", "b", "B"]


def test_rows_of_frequency_zero_are_dropped_with_their_levels(design_of):
    design = design_of("y ~ g", {"y": Y, "g": list("abcbcb"), "n": [0, 2, 3, 1, 1, 4]}, freq="n")
    assert (design.dropped_by, design.terms.column_labels[1:]) == ({"n is 0": 1}, ("gc",))
    assert design.population.tolist() == [2, 3, 1, 1, 4]


@pytest.mark.parametrize("stray", ["n/a", "<5", "?", "1,5", " "])
@pytest.mark.parametrize("cells", [[1.5, 2.5, 3.25, 4.0], list(range(12))], ids=["decimals", "whole"])
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ .", "y ~ log(x)", "y ~ I(x > 2)", "y ~ I(x)", "x ~ y"])
def test_a_stray_cell_never_makes_a_factor(formula, cells, stray, design_of):
    for column in ([*cells, stray], [*map(str, cells), stray]):
        with pytest.raises(
            gs.GlmstabError, match=rf"(?s)is `{stray.replace('?', '.')}` in row {len(cells)}.*as.numeric"
        ):
            design_of(formula, {"y": np.arange(len(column)) / 3, "x": column})


def test_the_fixes_for_a_stray_cell_work(design_of):
    data = {"y": Y, "x": ["0", "1", "n/a", "1", "0", "1"]}
    with pytest.raises(gs.GlmstabError, match="n/a"):
        design_of("y ~ x", data)
    assert design_of("y ~ as.numeric(x)", data).X[:, 1].tolist() == [0, 1, 1, 0, 1]
    assert design_of("y ~ as.numeric(x)", data, impute=True).X[:, 1].tolist() == [0, 1, 1, 1, 0, 1]
    assert design_of("y ~ factor(x)", data).X.shape == (6, 3)


@pytest.mark.parametrize("levels", [["0", "1", "2+"], ["1", "2", "3"], ["3", "4", "rotary"], ["<20", "20-40", ">40"]])
def test_a_few_codes_are_a_factor(levels, design_of):
    assert design_of("y ~ x", {"y": Y, "x": levels * 2}).X.shape == (6, 3)


def test_one_response_in_several_forms_gives_one_result(frames):
    data = frames("simulated")
    forms = {
        "1": data.flag.astype(int),
        "TRUE": data.flag,
        "Yes": np.where(data.flag, "Yes", "no"),
        "case": pd.Categorical(np.where(data.flag, "case", "well"), ["well", "case"]),
        "2": data.flag + 1,
    }
    results = {event: gs.bootstrap("r ~ x + z | B=20, seed=1", data.assign(r=r)) for event, r in forms.items()}
    for event, result in results.items():
        pd.testing.assert_frame_equal(result.scores(), results["1"].scores())
        again = gs.bootstrap(str(result.procedure), data.assign(r=forms[event]))
        pd.testing.assert_frame_equal(again.scores(), result.scores())
    assert "Yes" in str(results["Yes"])


@pytest.mark.parametrize(
    ("response", "event", "named", "y"),
    [
        (list("abcabc"), "b", "b", [0, 1, 0, 0, 1, 0]),
        ([1, 2, 1, 2, 2, 2], "1", "1", [1, 0, 1, 0, 0, 0]),
        ([0.0, 1, 0, 1, 1, 1], 0, "0", [1, 0, 1, 0, 0, 0]),
        ([False, True] * 3, "false", "FALSE", [1, 0] * 3),
    ],
)
def test_the_event_can_be_named(response, event, named, y, design_of):
    design = design_of("y ~ 1", {"y": response}, event=event)
    assert (design.kind.name, design.event, design.y.tolist()) == ("binomial", named, y)


def test_counts_are_gaussian_unless_said_but_are_recognised(frames):
    counts, numbers = (str(gs.select(f"{name} ~ x", frames("simulated"))) for name in ("count", "y"))
    assert "gaussian (inferred)" in counts and "looks like a count" in counts and "looks like a count" not in numbers


def test_new_rows_need_only_the_selected_terms_and_may_have_other_dtypes(frames):
    data = frames("simulated")
    fit = gs.select("y ~ x + a + factor(k) + t | candidates=[x + a + factor(k)]", data)
    new = {"x": pd.array([0, None], "Int64"), "a": ["q", "q"], "k": pd.Categorical([4.0, 4.0])}
    expected = fit.coefficients[["(Intercept)", "aq", "factor(k)4"]].sum()
    np.testing.assert_allclose(fit.predict(new), [expected, np.nan])


@pytest.mark.parametrize(
    ("term", "new", "message"),
    [
        ("a", {"a": ["p", "unused"]}, "`a` is `unused` in row 1, a level that the original data lack"),
        ("b", {"b": ["yes"]}, "`b` is `yes` in row 0, a level"),
        ("as.numeric(factor(k))", {"k": [1, 9]}, "is `9` in row 1, a level"),
        ("x", {"x": ["1", "n/a"]}, "must hold numbers, as it did in the original data, but is `n/a` in row 1"),
        ("x", {"x": [np.inf]}, "`x` is infinite in row 0"),
        ("x", {"z": [1]}, "no column `x`"),
    ],
)
def test_bad_new_rows_are_refused(term, new, message, frames):
    with pytest.raises(gs.GlmstabError, match=message):
        gs.select(f"y ~ {term} | fixed", frames("simulated")).predict(new)


def test_new_numbers_find_the_levels_that_spell_them():
    fit = gs.select("y ~ a + b | fixed", {"y": Y, "a": pd.Categorical([1, 100000] * 3), "b": ["01"] * 3 + ["02"] * 3})
    assert fit.predict({"a": [100000], "b": [2]}).tolist() == pytest.approx([fit.coefficients.sum()])


def test_a_stray_cell_is_found_in_a_categorical_too(design_of):
    data = {"y": np.arange(13) / 3, "x": pd.Categorical([*map(str, range(12)), "n/a"])}
    with pytest.raises(gs.GlmstabError, match="`n/a` in row 12"):
        design_of("y ~ x", data)
    assert design_of("y ~ factor(x)", data).X.shape == (13, 13)
