"""Inverses and ranks of nearly singular matrices, against NumPy's QR decomposition of the rows."""

import numpy as np
import pytest
from pytest import approx

from glmstab.fit.linalg import cholesky_inverse, inverse, standardised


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


@pytest.mark.parametrize("from_rows", [False, True])
@pytest.mark.parametrize("size", [10, 24, 25, 75])
def test_aliased_columns_are_found_in_any_block(size, from_rows):
    random = np.random.default_rng(size)
    X, copies = random.normal(size=(4, 150, size)), np.zeros((4, size), bool)
    for each, marks in zip(X, copies, strict=True):
        for j in np.sort(random.choice(np.arange(2, size), 4, replace=False)):
            each[:, j], marks[j] = each[:, random.choice(j, 2, replace=False)] @ [1, -2], True
    grams, length = standardised(X.swapaxes(1, 2) @ X)
    X = X / length[:, None]
    factor, aliased, null = cholesky_inverse(grams, X if from_rows else None)
    assert np.array_equal(aliased, copies) and np.abs(X @ null.swapaxes(1, 2)).max() < 1e-10
    for each, own, marks in zip(X, factor, copies, strict=True):
        assert np.abs(each @ own[~marks].T) == approx(np.abs(np.linalg.qr(each[:, ~marks])[0]), abs=1e-9)
