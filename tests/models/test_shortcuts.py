"""The rest of the contract: each shortcut gives every kind of model what the plain computation gives."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import glmstab as gs
from glmstab.engine import Job
from glmstab.fit import Aliasing, Neighbours, fit
from glmstab.fit.solver import SEARCH_PRECISION
from glmstab.fit.sparsity import Split
from glmstab.search import CrossValidated
from glmstab.search.ties import Ties
from tests.models.samples import VARIANTS, batch_of, name_of, procedure, sample
from tests.models.test_contract import every_variant, one_per_kind, quiet  # noqa: F401

each_kind = pytest.mark.parametrize("variant", one_per_kind.values(), ids=name_of)


@every_variant
def test_sparse_sums_are_the_dense_ones(variant, monkeypatch):
    data = sample(5, 900).assign(f=np.resize([f"level {j}" for j in range(70)], 900))
    monkeypatch.setattr("glmstab.fit.sparsity._OF_A_DENSE_BLOCK", 0)

    def sums():
        likelihood = batch_of(variant, data, 5).likelihood
        every, chosen = np.arange(5), np.random.default_rng(0).random((5, likelihood.matrix.p)) < 0.9
        columns = likelihood.columns(every, chosen | (np.arange(likelihood.matrix.p) == 0))
        beta = likelihood.null_start(every, columns) + 1e-3 * (columns < likelihood.matrix.p)
        found = *likelihood.evaluate(every, columns, beta, True), likelihood.gram(every, columns)
        return likelihood.matrix, found

    matrix, sparse = sums()
    assert matrix._sparse_for(60) and 0 < len(matrix.sparsity.full) < 10
    monkeypatch.setattr(Split, "pays_for", lambda self, width: False)
    for ours, plain in zip(sparse, sums()[1], strict=True):
        assert np.isfinite(plain).all() and np.allclose(ours, plain, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    ("variant", "options"),
    [*product(VARIANTS, ["both, k=1"]), *product(one_per_kind.values(), ["alpha=0.3", "cv(folds=3)"])],
    ids=name_of,
)
def test_no_shortcut_changes_a_selection(variant, options, monkeypatch):
    """With so few rows many fits are separated, and many moves tie."""
    text, data = procedure(variant, options=f"{options}, B=6, seed=1, failures=count, metrics=none"), sample(4, 50, 0.4)
    monkeypatch.setattr("glmstab.search.race._DEAR", 0)
    quick = gs.bootstrap(text, data)
    monkeypatch.setattr(Neighbours, "bounds", [])
    monkeypatch.setattr(Neighbours, "nested", property(lambda near: np.zeros_like(near.selected)))
    monkeypatch.setattr(Ties, "precedence", lambda *_: None)
    monkeypatch.setattr(Neighbours, "fit", from_scratch)
    monkeypatch.setattr(CrossValidated, "_by_updates", lambda self, near, moves: np.full(moves.shape, np.nan))
    monkeypatch.setattr("glmstab.search.crossvalidation.may_be_separated", lambda _, fits: np.ones(len(fits), bool))
    plain = gs.bootstrap(text, data)
    both = ~quick.selected().index.isin([*quick.failures().index, *plain.failures().index])
    assert both.sum() >= 3 and quick.selected()[both].equals(plain.selected()[both])


def from_scratch(near, parent, term, precision=SEARCH_PRECISION):
    return fit(near.likelihood, near.parents.replicate[parent], studied(near, parent, term), precision)


def studied(near, parent, term):
    """The moves' columns, each model's rank being found afresh."""
    selected = near.selected[parent] ^ (np.arange(near.selected.shape[1]) == term[:, None])
    return Aliasing(near.likelihood, None).independent(near.parents.replicate[parent], near.terms.columns(selected))


def assert_same(one, other):
    assert one.selected().equals(other.selected()) and one.failures().equals(other.failures())
    assert one.scores().to_numpy() == approx(other.scores().to_numpy(), abs=1e-5, nan_ok=True)
    assert one.coefficients().to_numpy(float) == approx(other.coefficients().to_numpy(float), abs=1e-5, nan_ok=True)


MERGED = ["both, k=1", "cv(folds=3), strata=site", "alpha=0.3, test=robust, cluster=count", "resample=pairs, freq=w"]


@pytest.mark.parametrize(
    ("variant", "options"),
    [*product(one_per_kind.values(), MERGED[:1]), *zip(one_per_kind.values(), MERGED[1:] * 9, strict=False)],
    ids=name_of,
)
def test_merging_equal_rows_changes_no_replicate(variant, options, monkeypatch):
    data = sample(2, 150, 0.2).sample(1000, replace=True, random_state=1, ignore_index=True).eval("copy = x")
    text = procedure(variant, ["x", "copy", "z", "f", "x:f"], f"{options}, B=6, seed=1")
    merged = gs.bootstrap(text, data)
    assert merged._run.job.on_patterns.design.n <= 150
    monkeypatch.setattr(Job, "on_patterns", None)
    assert_same(merged, gs.bootstrap(text, data))


def test_rows_that_differ_only_in_their_last_digits_are_not_merged():
    data = pd.DataFrame({"x": np.resize([1e18, 2e18, 3e18], 1200), "y": np.resize([0, 1, 1, 0, 1], 1200)})
    assert gs.bootstrap("y ~ x | B=2", data)._run.job.on_patterns is None  # in a sum, x swamps y
    assert gs.bootstrap("y ~ x | B=2", data.eval("x = x / 1e18"))._run.job.on_patterns.design.n == 6


@each_kind
def test_a_design_that_is_held_sparse_gives_what_a_dense_one_does(variant, monkeypatch):
    data = sample(5, 500).assign(g=np.resize([f"level {j}" for j in range(12)], 500))
    text = procedure(variant, ["x", "z", "g", "x:g"], "both, k=1, B=4, seed=1")
    plain = gs.bootstrap(text, data)
    monkeypatch.setattr("glmstab.design.columns._FEWEST_SPARSE", 0)
    monkeypatch.setattr("glmstab.design.columns._MOSTLY_ZEROS", 1)
    monkeypatch.setattr("glmstab.fit.sparsity._OF_A_DENSE_BLOCK", 0)
    monkeypatch.setattr("glmstab.arrays.FLOATS_AT_ONCE", 5000)
    sparse = gs.bootstrap(text, data)
    assert sparse._run.design.X.nnz < 5 * 500
    assert_same(sparse, plain)
    assert sparse.instability().to_numpy() == approx(plain.instability().to_numpy(), rel=1e-4, abs=1e-6)
    assert sparse.selection.predict().to_numpy() == approx(plain.selection.predict().to_numpy(), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("options", ["lasso", "probes=1", "firth", "cluster=entry", "cv(folds=3)", "decorrelate=0.9"])
def test_what_needs_whole_columns_gets_them_from_a_sparse_design(options, monkeypatch):
    data = sample(5, 300).assign(g=np.resize([f"level {j}" for j in range(8)], 300))
    text = procedure(one_per_kind["binomial"], ["x", "z", "g"], f"{options}, B=3, seed=1")
    plain = gs.bootstrap(text, data)
    monkeypatch.setattr("glmstab.design.columns._FEWEST_SPARSE", 0)
    monkeypatch.setattr("glmstab.design.columns._MOSTLY_ZEROS", 1)
    sparse = gs.bootstrap(text, data)
    assert_same(sparse, plain)
    assert str(sparse) == str(plain) and sparse.selection.model_matrix().equals(plain.selection.model_matrix())


@pytest.mark.parametrize("family", ["binomial", "binomial(link=probit)", "poisson"])
def test_an_earlier_fit_bounds_a_separated_drop_and_is_near(family, monkeypatch):
    random = np.random.default_rng(3)
    data = pd.DataFrame(random.normal(size=(400, 12))).add_prefix("x")
    data["y"] = random.binomial(1, 1 / (1 + np.exp(1 - data.x0)))
    for j in range(4):
        data[f"rare{j}"] = data.index.isin(random.choice(data.index[data.y == 0], 5)) * 1.0
    recalled, gaps = Neighbours._recalled_floors, []

    def checked(near, parent, term):
        floors = recalled(near, parent, term)
        if len(at := np.flatnonzero(floors > -np.inf)):
            deviance = from_scratch(near, parent[at], term[at]).deviance
            gaps.extend((deviance - floors[at] + 1e-7) / (deviance - near.parents.deviance[parent[at]]))
        return floors

    monkeypatch.setattr("glmstab.search.race._DEAR", 0)
    monkeypatch.setattr(Neighbours, "_recalled_floors", checked)
    gs.bootstrap(f"y ~ . | {family}, B=10, seed=1, metrics=none", data)
    assert len(gaps) > 30 and min(gaps) > 0 and np.median(gaps) < 0.2


@pytest.mark.parametrize("seed", range(4))
def test_what_a_drop_frees_is_what_a_study_of_the_smaller_model_finds(seed):
    """There are empty cells, exact sums, and sums that are rounded to six or nine digits."""
    random, data = np.random.default_rng(seed), sample(seed, 60)
    data = data.assign(a=data.x + data.z, b=(data.x - 3 * data.w).round(9), c=(data.z - data.w / 3).round(6))
    data = data.assign(g=random.choice([*"pqrstu"], 60))
    terms = ["x", "z", "w", "a", "b", "c", "f", "g", "f:g", "x:g", "a:g", "z:g"]
    batch = batch_of(one_per_kind["gaussian"], data, 12, terms)
    terms, every = batch.design.terms, np.arange(12)
    aliasing, selected = (
        Aliasing(batch.likelihood, np.ones((12, len(terms.owner)), bool)),
        random.random((12, 12)) < 0.8,
    )
    near = Neighbours(aliasing, terms, aliasing.fit(every, terms.columns(selected)), selected, selected)
    parent, term = np.nonzero(selected)
    expected = studied(near, parent, term)
    assert (expected & ~near.parents.active(near.matrix)[parent]).any(1).mean() > 0.2
    assert np.array_equal(near.columns(parent, term), expected)
