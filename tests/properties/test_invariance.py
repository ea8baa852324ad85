"""What is arbitrary in the data or the formula must not show in the results."""

from functools import cache
from zlib import crc32

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from tests.properties.studies import BY_COLUMN, PROCEDURES, assert_same, models, name, run, study


def each(procedures):
    """Every procedure, with a data set of its own."""
    cases = [pytest.param(procedure, crc32(name(procedure).encode()), id=name(procedure)) for procedure in procedures]
    return pytest.mark.parametrize(("procedure", "seed"), cases)


@cache
def baseline(procedure, seed):
    return run(procedure, study(seed))


@each(PROCEDURES + BY_COLUMN)
def test_the_units_of_a_predictor(procedure, seed):
    data = study(seed)
    result, other = (
        baseline(procedure, seed),
        run(procedure, data.assign(a=data.a * 1e-6, b=data.b * -1e9, c=data.c * 12)),
    )
    assert_same(result, other)
    columns = ["median", "lower", "upper"]
    np.testing.assert_allclose(
        result.coefficients().loc["a", columns], 1e-6 * other.coefficients().loc["a", columns], rtol=1e-5, atol=1e-7
    )


@each(PROCEDURES)
def test_the_origin_of_a_predictor(procedure, seed):
    data = study(seed)
    assert_same(baseline(procedure, seed), run(procedure, data.assign(a=data.a + 2000, c=data.c - 1e5)))


@each([procedure for procedure in PROCEDURES + BY_COLUMN if procedure[0] in ("normal", "positive")])
@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_the_units_of_the_response(procedure, seed, factor):
    data, response = study(seed), procedure[0]
    result, other = baseline(procedure, seed), run(procedure, data.assign(**{response: data[response] * factor}))
    assert models(result) == models(other)
    free = ["r2", "slope"]
    pd.testing.assert_frame_equal(result.performance().loc[free], other.performance().loc[free], atol=1e-6)


@each(PROCEDURES)
def test_the_order_of_levels(procedure, seed):
    data = study(seed)
    f, g = data.f.cat.reorder_categories(["top", "low", "mid"]), data.g.cat.reorder_categories(["on", "off"])
    assert_same(baseline(procedure, seed), run(procedure, data.assign(f=f, g=g)))


@each([("normal", "backward"), ("positive", "gamma(link=log), both"), ("normal", "exhaustive, bic")])
@pytest.mark.parametrize("order", [["rare", "low", "mid", "top"], ["top", "rare", "mid", "low"]])
def test_the_order_of_levels_when_resamples_lack_one(procedure, seed, order):
    data = study(seed)
    data["f"] = data.f.cat.add_categories("rare").mask(data.index < 2, "rare")
    result = run(procedure, data, "a + f * g", B=40, keep="f")
    assert "an absent level" in " ".join(str(result).split())
    reordered = data.assign(f=data.f.cat.reorder_categories(order))
    assert_same(result, run(procedure, reordered, "a + f * g", B=40, keep="f"))


@each([procedure for procedure in PROCEDURES + BY_COLUMN if "decorrelate" not in procedure[1]])
def test_the_order_of_terms(procedure, seed):
    data = study(seed)
    assert_same(baseline(procedure, seed), run(procedure, data, "g + c + f + a + g:a + b"))


@each([procedure for procedure in PROCEDURES + BY_COLUMN if procedure[0] != "normal"][::3])
def test_the_index_and_unused_columns(procedure, seed):
    data = study(seed)
    other = data[data.columns[::-1]].assign(unused=np.nan).set_axis(np.arange(len(data))[::-1] // 2)
    assert_same(baseline(procedure, seed), run(procedure, other), tolerance=0)


@pytest.mark.parametrize("options", ["both", "firth", "exhaustive, bic", "link=probit, alpha=0.1", "lasso(folds=4)"])
def test_which_outcome_is_the_event(options):
    data = study(1)
    result, other = (run(("binary", options), data, event=event) for event in (1, 0))
    assert models(result) == models(other)
    np.testing.assert_allclose(result.selection.predict(), 1 - other.selection.predict(), atol=1e-6)
    same = ["auc", "brier", "log_loss", "r2", "slope"]
    pd.testing.assert_frame_equal(result.performance().loc[same], other.performance().loc[same], atol=1e-6)


def on_rows(procedures):
    """The same procedures with plain rows as their units, and none that draws folds."""
    unit = ("resample=", "cluster=", "strata=", "rng=", "order=")
    return [
        (response, ", ".join(option for option in options.split(", ") if not option.startswith(unit)))
        for response, options in procedures
        if "folds" not in options.partition("resample=")[0]
    ]


@each(on_rows(PROCEDURES + BY_COLUMN))
def test_a_replicate_equals_the_procedure_on_its_rows_written_out(procedure, seed):
    data, terms = study(seed), "a + b + ns(c, 2) + I(w > median(w)) + f + g + a:g"
    result = run(procedure, data, terms, B=2)
    replicate, scores = result.replicate(1), result.scores().loc[1]
    rows = data.iloc[result.resamples()[1]]
    written = gs.select(result.procedure, rows)
    assert replicate.terms == written.terms
    pd.testing.assert_series_equal(replicate.coefficients, written.coefficients, atol=1e-6)
    np.testing.assert_allclose(scores.training, written.evaluate(rows), atol=1e-6)
    np.testing.assert_allclose(scores.test, written.evaluate(data), atol=1e-6)


@each(on_rows(PROCEDURES + BY_COLUMN))
def test_counts_equal_repeated_rows(procedure, seed):
    data = study(seed, n=100).assign(copies=np.random.default_rng(seed).integers(1, 4, 100))
    rows = np.repeat(np.arange(100), data.copies)
    result, other = run(procedure, data, freq="copies", rng="R"), run(procedure, data.iloc[rows], rng="R")
    assert models(result) == models(other)
    pd.testing.assert_frame_equal(result.coefficients(), other.coefficients(), atol=1e-6)
    pd.testing.assert_frame_equal(result.performance(), other.performance(), atol=1e-6)
    assert result.selection.aic == pytest.approx(other.selection.aic, nan_ok=True)


def test_decorrelating_an_interaction_does_not_depend_on_the_reference_level():
    data, procedure = study(110, n=35), ("normal", "ebic, screen(top=4), decorrelate(0.7), resample=pairs")
    other = data.assign(g=data.g.cat.reorder_categories(["on", "off"]))
    assert models(run(procedure, data)) == models(run(procedure, other))


@pytest.mark.parametrize(("seed", "n"), [(102, 35), (110, 35), (109, 60)])
def test_firths_fit_to_few_rows_does_not_depend_on_the_origin(seed, n):
    data, procedure = study(seed, n), ("binary", "firth, strata=binary")
    assert_same(run(procedure, data), run(procedure, data.assign(a=data.a + 50)), tolerance=1e-5)
