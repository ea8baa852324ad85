"""A run leaves its caller's things as they were, and its result can be stored."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from tests.properties.studies import BY_COLUMN, PROCEDURES, name, run, study

LEARNED = [("normal", "impute=median, probes=1, ties=random"), ("binary", "impute=median, screen(alpha=0.5)")]


def with_gaps():
    data = study(2)
    return data.assign(b=data.b.mask(data.index % 25 == 0)).set_axis(data.index[::-1])


def tables(result):
    return [result.selected(), result.inclusion(), result.coefficients(), result.performance(), result.scores()]


def assert_equal_tables(result, other):
    for table, expected in zip(tables(result), tables(other), strict=True):
        pd.testing.assert_frame_equal(table, expected, check_exact=True)


def global_state():
    return pickle.dumps((random.getstate(), np.random.get_state(), np.geterr()))


@pytest.mark.parametrize("procedure", PROCEDURES + BY_COLUMN + LEARNED, ids=name)
def test_the_data_and_the_global_random_state_are_untouched(procedure):
    data, before = with_gaps(), global_state()
    result = run(procedure, data, B=4)
    str(result), tables(result), result.replicate(0), result.selection.predict(data)
    assert global_state() == before
    pd.testing.assert_frame_equal(data, with_gaps(), check_exact=True)


@pytest.mark.parametrize("procedure", PROCEDURES[::2] + BY_COLUMN[::2] + LEARNED, ids=name)
def test_a_result_pickles(procedure):
    data = with_gaps()
    result = run(procedure, data, B=8)
    text = str(result)
    copy = pickle.loads(pickle.dumps(result))
    assert str(copy) == text
    assert_equal_tables(copy.extend(4), result.extend(4))
    pd.testing.assert_series_equal(copy.selection.predict(data), result.selection.predict(data))


def test_a_selection_a_comparison_and_recorded_frequencies_pickle():
    data = study(2)
    result = run(("binary", "aic"), data, "rcs(a, 3) + scale(b) + f")
    comparison = gs.compare({"aic": "normal ~ a + f", "bic": "normal ~ a + f | bic"}, data, B=8, seed=1)
    for shown in (result.selection, result.shrunken(), result.replicate(1), comparison, gs.tabulate({"a": 2, "1": 1})):
        assert str(pickle.loads(pickle.dumps(shown))) == str(shown)


def test_a_result_with_local_functions_pickles():
    def learner(train):
        return lambda frame: train.normal.mean() + 0.4 * frame.a

    result = gs.bootstrap("normal ~ a | B=8, seed=1", study(2), learner=learner, loss=lambda y, p: abs(y - p))
    copy = pickle.loads(pickle.dumps(result))
    pd.testing.assert_frame_equal(copy.extend(4).performance(), result.extend(4).performance())


def test_changing_the_data_afterwards_does_not_change_a_result():
    data = study(2)
    result, expected = (run(("normal", "aic"), each, "a + ns(b, 2) + f") for each in (data, study(2)))
    data.loc[:, ["a", "b", "normal"]] = 0.0
    assert_equal_tables(result.extend(4), expected.extend(4))


def test_changing_arrays_afterwards_does_not_change_a_result():
    columns = {column: values.to_numpy(copy=True) for column, values in study(2)[["normal", "a", "b", "w"]].items()}
    result, expected = (run(("normal", "weights=w"), each, "a + ns(b, 2)") for each in (columns, study(2)))
    for values in columns.values():
        values[:] = 1
    assert_equal_tables(result.extend(4), expected.extend(4))


def test_changing_a_table_does_not_change_the_result():
    result, expected = (run(("binary", "probes=1"), study(2)) for _ in range(2))
    more = ("models", "coselection", "influence", "probes", "calibration", "instability")
    for table in (*tables(result), *(getattr(result, each)() for each in more)):
        table.iloc[:] = table.iloc[::-1].to_numpy()
    assert_equal_tables(result, expected)
    for each in more:
        pd.testing.assert_frame_equal(getattr(result, each)(), getattr(expected, each)())
