"""Inverses and ranks of nearly singular matrices, against NumPy's QR decomposition of the rows."""

import numpy as np
import pytest
from pytest import approx

from glmstab.fit.linalg import inverse, standardised
from glmstab.fit.ranks import ALIASED, factored


@pytest.mark.parametrize("size", [5, 19, 20, 60])
def test_an_inverse_skips_padding_and_leaves_its_argument_alone(size):
    X = np.random.default_rng(size).normal(size=(3, 200, size))
    X[1, :, 2] = 0
    grams = X.swapaxes(1, 2) @ X
    given = np.asfortranarray(grams)
    assert inverse(given) == approx(np.linalg.pinv(grams, 1e-10), abs=1e-12) and np.array_equal(given, grams)


@pytest.mark.parametrize("size", [8, 40])
def test_a_step_by_a_nearly_singular_inverse_does_not_run_off(size):
    """As under separation: two directions have almost no curvature, and the score has no part along them."""
    random = np.random.default_rng(size)
    X = random.normal(size=(50, 300, size))
    X[:, :, -2:] = X[:, :, :3] @ random.normal(size=(50, 3, 2)) + 1e-7 * random.normal(size=(50, 300, 2))
    grams, truth = X.swapaxes(1, 2) @ X, random.normal(size=(50, size, 1))
    assert np.abs(inverse(grams) @ (grams @ truth) - truth).max() < 10


@pytest.mark.parametrize("size", [10, 25, 75])
def test_aliased_columns_are_found_with_their_null_vectors(size):
    random = np.random.default_rng(size)
    X, copies = random.normal(size=(4, 150, size)), np.zeros((4, size), bool)
    for each, marks in zip(X, copies, strict=True):
        for j in np.sort(random.choice(np.arange(2, size), 4, replace=False)):
            each[:, j], marks[j] = each[:, random.choice(j, 2, replace=False)] @ [1, -2], True
    grams, length = standardised(X.swapaxes(1, 2) @ X)
    X = X / length[:, None]
    factor, aliased, _, null = factored(grams)
    assert np.array_equal(aliased, copies) and np.abs(X @ null.swapaxes(1, 2)).max() < 1e-10
    for each, own, marks in zip(X, factor, copies, strict=True):
        assert np.abs(each @ own[~marks].T) == approx(np.abs(np.linalg.qr(each[:, ~marks])[0]), abs=1e-9)


def test_near_aliasing_is_judged_column_by_column():
    """Columns are explained to between 1e-9 and 1e-5, on both sides of the limit, so that the first guess errs."""
    random = np.random.default_rng(1)
    X = random.normal(size=(60, 100, 16))
    for j in (4, 7, 9, 12, 15):
        noise = 10 ** random.uniform(-9, -5, (60, 1)) * X[:, :, j]
        X[:, :, j] = (X[:, :, :j] @ random.normal(size=(60, j, 1)))[:, :, 0] + noise
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    found = factored(standardised(X.swapaxes(1, 2) @ X)[0]).aliased
    assert 0.2 < found[:, 4].mean() < 0.9
    for each, aliased in zip(X, found, strict=True):
        for j in range(1, 16):
            earlier = each[:, :j][:, ~aliased[:j]]
            combination = np.linalg.lstsq(earlier, each[:, j])[0]
            share = np.sum((each[:, j] - earlier @ combination) ** 2) / (1 + combination @ combination) / ALIASED
            assert share < 1.2 if aliased[j] else share > 0.8
