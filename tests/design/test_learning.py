import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import glmstab as gs
from tests.datasets import given_resamples
from tests.design import cases

N = 120


@pytest.fixture(scope="module")
def data():
    frame = cases.simulated(N)[["y", "x", "z", "t", "k", "gappy", "c", "flag"]]
    return frame.assign(c=frame.c.mask(np.arange(N) % 9 == 0), k=frame.k.mask(np.arange(N) % 11 == 0))


def centring(training):
    middle = training.x.median()
    return lambda frame: frame.assign(high=frame.x > middle, z=frame.z - middle)


def components():
    steps = make_pipeline(SimpleImputer(), StandardScaler(), PCA(2))
    return make_column_transformer((steps, ["x", "z", "gappy"]), verbose_feature_names_out=False)


LEARNED = {
    "splines": ("y ~ ns(x, 3) + bs(z, 4) + rcs(t, 4)", {}),
    "scaling": ("y ~ poly(x, 2) * flag + scale(z) + cut(t, 3)", {}),
    "statistics": ("y ~ I(x > median(x)) + pmin(z, quantile(z, 0.9)) + I(t / max(t) - min(t) / sd(t))", {}),
    "response and offset": ("I(y > mean(y)) ~ x + z + offset(t / mean(t))", {"family": "binomial"}),
    "function of a statistic": ("y ~ gap(x, mean(x)) + z", {"functions": {"gap": lambda x, at: abs(x - at)}}),
    "impute": ("y ~ x + ns(gappy, 2) + is.na(gappy) + c + factor(k)", {"impute": "median"}),
    "prepare by function": ("y ~ high + z + scale(t)", {"prepare": (centring, ["x"])}),
    "prepare by transformer": ("y ~ .", {"prepare": components()}),
}


@pytest.mark.parametrize("case", LEARNED)
def test_rows_left_out_never_change_a_replicate(case, data):
    formula, options = LEARNED[case]
    resamples = given_resamples(N, 1)
    left_out = ~np.isin(np.arange(N), resamples)
    changed = data.copy()
    changed.loc[left_out, ["y", "x", "z", "t", "gappy"]] *= 3
    changed.loc[left_out, ["c", "k"]] = ["c2", 6]
    first, second = (
        gs.bootstrap(f"{formula} | k=0.1", frame, resamples=resamples, **options).replicate(0)
        for frame in (data, changed)
    )
    assert first.terms == second.terms != ()
    np.testing.assert_allclose(first.coefficients, second.coefficients, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("case", LEARNED)
def test_a_replicate_is_the_procedure_on_its_repeated_rows(case, data):
    formula, options = LEARNED[case]
    resamples = given_resamples(N, 3)
    result = gs.bootstrap(f"{formula} | fixed", data, resamples=resamples, **options)
    for number, rows in enumerate(resamples):
        replicate, direct = result.replicate(number), gs.select(f"{formula} | fixed", data.iloc[rows], **options)
        np.testing.assert_allclose(replicate.coefficients, direct.coefficients, rtol=1e-6, atol=1e-8)
        np.testing.assert_allclose(replicate.predict(data), direct.predict(data), rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("case", LEARNED)
def test_batches_and_new_rows_get_the_same_columns(case, data, design_of, counts_of):
    formula, options = LEARNED[case]
    design, counts = design_of(formula, data, **options), counts_of(given_resamples(N, 4), N)
    batch, alone = design.learn(counts), design.learn(counts[2:3])
    X = batch.X[2] if design.learns else batch.X
    np.testing.assert_allclose(alone.X.reshape(X.shape), X, atol=1e-12)
    for row in (0, 50):
        new = alone.apply(data[row : row + 1], response=True)
        np.testing.assert_allclose(new.X[0], X[row], atol=1e-12)
        assert new.y[0] == alone.y.flat[row]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(0, 4)), min_size=2, max_size=12), st.floats(0, 1))
def test_statistics_of_counts_are_those_of_repeated_rows(design_of, cells, probability):
    x, counts = np.array(cells, dtype=float).T
    counts[:2] += 1
    statistics = ["mean(x)", "sd(x)", "median(x)", f"quantile(x, {probability!r})", "min(x)", "max(x)"]
    design = design_of("y ~ 0 + " + " + ".join(f"I(0 * x + {s})" for s in statistics), {"y": np.arange(len(x)), "x": x})
    rows = np.repeat(x, counts.astype(int))
    expected = [rows.mean(), rows.std(ddof=1), np.median(rows), np.quantile(rows, probability), rows.min(), rows.max()]
    np.testing.assert_allclose(design.learn(counts[None]).X[0, 0], expected, atol=1e-12)


def test_frequencies_count_in_what_is_learned(data):
    table = data.assign(n=np.arange(N) % 3 + 1)
    repeated = gs.select("y ~ ns(x, 3) + scale(z) | fixed", table.loc[table.index.repeat(table.n)])
    counted = gs.select("y ~ ns(x, 3) + scale(z) | fixed, freq=n", table)
    pd.testing.assert_series_equal(counted.coefficients, repeated.coefficients)


@pytest.mark.parametrize(
    ("term", "reason"),
    [
        ("log(2 - rare + min(rare) - 2 * (rare > max(rare)))", "is undefined for some rows"),
        ("positive(sd(rare) + rare)", "`positive` raised ValueError: not positive"),
    ],
)
def test_what_cannot_be_learned_fails_that_replicate_alone(term, reason, data):
    def positive(x):
        if (x <= 0).any():
            raise ValueError("not positive")
        return x

    frame = data.assign(rare=(np.arange(N) == 0) * 1.0)
    resamples = [np.arange(N), np.arange(N).clip(1), np.arange(N).clip(0, N - 2)]
    failures = gs.bootstrap(f"y ~ x + {term}", frame, resamples=resamples, functions={"positive": positive}).failures()
    assert list(failures.index) == [1]
    assert reason in failures.reason[1]


def test_a_spline_scores_an_extreme_age_that_a_resample_lacked(frames):
    procedure = "y ~ rcs(age, 4) + smooth | fixed, B=40, seed=1"
    one, two = (gs.bootstrap(procedure, frames("tied"), n_jobs=jobs) for jobs in (1, 2))
    assert one.failures().empty
    assert np.isfinite(one.scores()).all(axis=None)
    pd.testing.assert_frame_equal(one.scores(), two.scores())


def test_absent_levels_are_found_for_each_term_that_holds_them(design_of):
    frame = {"y": np.arange(6.0), "g": list("aabbbc"), "x": [1.0, 2, 3, 4, 5, 9], "w": [1, 0, 1, 1, 1, 1]}
    counts = np.array([[1, 1, 1, 1, 1, 1], [2, 1, 1, 1, 1, 0], [0, 2, 1, 1, 1, 1], [2, 0, 2, 0, 0, 2]], dtype=float)
    absent = design_of("y ~ x * g + cut(x, 3)", frame, weights="w").learn(counts).absent
    assert absent.astype(int).tolist() == [[0, 0, 0, 0], [0, 1, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0]]


def test_imputation_fills_the_resamples_median_and_mode(design_of):
    frame = {
        "y": [1.0, 2, 3, 4, 5, np.nan],
        "x": [1, 2, 10, 20, None, 99],
        "g": pd.Categorical(["b", "b", "a", "a", None, "b"], ["b", "a"]),
    }
    design = design_of("y ~ x + g + factor(x)", frame, impute=True)
    assert (design.dropped_by, design.imputed) == ({"y missing": 1}, {"x": 1, "g": 1})
    X = design.learn(np.array([[1, 1, 1, 1, 1], [0, 3, 1, 0, 1], [0, 0, 1, 3, 1.0]])).X
    assert X[:, 4, 1:].tolist() == [[6, 1, 0, 0, 0], [2, 0, 1, 0, 0], [20, 1, 0, 0, 1]]


def test_predictions_impute_in_columns_that_were_complete(data):
    frame = data.assign(b=np.where(np.arange(N) % 3, "often", "seldom"))
    fit = gs.select("y ~ x + b + flag | fixed, impute=median", frame)
    filled = {"x": [frame.x.median()], "b": ["often"], "flag": [frame.flag.mode()[0]]}
    np.testing.assert_allclose(fit.predict({"x": [None], "b": [None], "flag": [np.nan]}), fit.predict(filled))


def test_an_offset_is_never_imputed(data, design_of):
    assert gs.select("y ~ x + offset(gappy) | gaussian, impute=median", data).predict().size == data.gappy.count()


def test_a_transformer_sees_only_predictors_and_is_not_changed(data):
    frame, scaler = data[["y", "x", "z", "t"]], StandardScaler()
    fit = gs.select("y ~ . | fixed, weights=t", frame, prepare=scaler)
    by_hand = frame.assign(**{name: (frame[name] - frame[name].mean()) / frame[name].std(ddof=0) for name in "xz"})
    pd.testing.assert_series_equal(fit.coefficients, gs.select("y ~ x + z | fixed, weights=t", by_hand).coefficients)
    assert not hasattr(scaler, "mean_")


def test_an_exception_in_prepare_fails_that_replicate(data):
    def picky(training):
        return (lambda frame: frame) if (training.x == data.x[0]).any() else 1 / 0

    result = gs.bootstrap("y ~ x", data, prepare=picky, resamples=[np.arange(N), np.arange(N).clip(1)])
    assert result.failures().reason.to_dict() == {1: "`prepare=` raised ZeroDivisionError: division by zero"}


def test_other_columns_in_a_resample_are_a_failure(data):
    frame = data[["t", "x", "z", "y"]]
    result = gs.bootstrap("t ~ . | B=20, seed=1, failures=count", frame, prepare=SelectKBest(f_regression, k=1))
    assert set(result.failures().reason) == {"`prepare=` gave other columns than on the original data"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prepare": lambda training: lambda frame: frame.assign(x=frame.x - frame.x.mean())}, "would leak"),
        ({"prepare": lambda training: lambda frame: frame.assign(y=frame.y * 2)}, "changed `y`"),
        ({"prepare": lambda training: lambda frame: frame[frame.x > 0]}, "one row for each row"),
        ({"prepare": lambda training: lambda frame: frame.sort_values("x")}, "in their order"),
        ({"prepare": lambda training: lambda frame: frame.to_numpy()}, "must give a frame"),
        ({"prepare": lambda training: training}, "must return a function"),
        ({"prepare": StandardScaler}, "cannot use"),
        ({"functions": {"f": lambda x: x - x.mean()}}, "is not row-wise"),
        ({"functions": {"f": lambda x: x.sum()}}, "one value for each row"),
        ({"functions": {"log": np.log}}, "cannot replace `log`"),
        ({"functions": [np.sin]}, "must map names to functions"),
    ],
)
def test_a_step_that_leaks_or_misbehaves_is_refused(options, message, data):
    with pytest.raises(gs.GlmstabError, match=message):
        gs.select("y ~ f(x)" if "functions" in options else "y ~ x", data, **options)


def test_supplied_functions_may_give_numbers_labels_or_several_columns(data, design_of):
    functions = {
        "rounded": lambda x, digits: x.round(digits),
        "last": lambda text: text.str[-1].map({"1": "one", "2": "more", "3": "more"}),
        "wave": lambda x: pd.DataFrame({"sin": np.sin(x), "cos": np.cos(x)}),
    }
    design = design_of("y ~ 0 + rounded(x, digits = 1) + last(c) + wave(z)", data, functions=functions)
    kept = data[data.c.notna()]
    assert design.terms.column_labels[1:] == ("last(c)more", "last(c)one", "wave(z)sin", "wave(z)cos")
    expected = np.c_[kept.x.round(1), kept.c != "c1", kept.c == "c1", np.sin(kept.z), np.cos(kept.z)]
    np.testing.assert_allclose(design.X, expected)
