"""The Cholesky factor of the active columns' Hessian, kept up to date as columns come and go.

`lower[:size, :size]` is the factor, in the order of `active[:size]`. A row of `Z` is a column of the design.
The Hessian is `(Z * curvature) @ Z.T - means @ means.T`, where `means` has no columns but for a Cox model.
"""

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.compiling import compiled

# Added to the Hessian's diagonal, and not to the gradient, so it changes no solution. Where the Hessian is singular
# it makes a step run along the flat direction until some coefficient reaches zero.
_DAMPING = 1e-11
_TINY = 1e-30
_DEPENDENT = 1e-8


@compiled
def dot(a: Floats, b: Floats, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += a[i] * b[i]
    return total


@compiled
def factorise(
    lower: Floats, Z: Floats, means: Floats, active: Ints, size: int, curvature: Floats, ridge: Floats
) -> None:
    if size == 0:
        return
    root = np.sqrt(curvature)
    weighted = np.empty((size, len(root)))
    for k in range(size):
        for i in range(len(root)):
            weighted[k, i] = Z[active[k], i] * root[i]
    hessian = weighted @ weighted.T
    for k in range(size):
        hessian[k, k] = hessian[k, k] * (1 + _DAMPING) + _TINY + ridge[k]
    if means.shape[1]:
        own = means[active[:size]]
        hessian -= own @ own.T
    whole = np.linalg.cholesky(hessian)
    for k in range(size):
        for j in range(k + 1):
            lower[k, j] = whole[k, j]


@compiled
def append(lower: Floats, Z: Floats, means: Floats, active: Ints, size: int, curvature: Floats, ridge: float) -> bool:
    """Write the row of column `active[size]`, and say whether that column is independent of those before it."""
    column = Z[active[size]]
    weighted = column * curvature
    row, own = lower[size], means[active[size]]
    for k in range(size):
        product = dot(Z[active[k]], weighted, len(column)) - dot(means[active[k]], own, len(own))
        row[k] = (product - dot(lower[k], row, k)) / lower[k, k]
    diagonal = dot(column, weighted, len(column)) + ridge
    pivot = diagonal - dot(own, own, len(own)) - dot(row, row, size)
    row[size] = np.sqrt(max(pivot, 0.0) + _DAMPING * diagonal + _TINY)
    return pivot > _DEPENDENT * diagonal


@compiled
def remove(lower: Floats, active: Ints, size: int, place: int) -> None:
    """Take out the column at `place`, and make the factor triangular again by Givens rotations."""
    cosine, sine = np.empty(size), np.empty(size)
    for k in range(place, size - 1):
        active[k] = active[k + 1]
        for j in range(place):
            lower[k, j] = lower[k + 1, j]
        carried = lower[k + 1, place]
        for j in range(place, k):
            following = lower[k + 1, j + 1]
            lower[k, j] = cosine[j] * carried + sine[j] * following
            carried = cosine[j] * following - sine[j] * carried
        last = lower[k + 1, k + 1]
        lower[k, k] = np.sqrt(carried * carried + last * last)
        cosine[k], sine[k] = carried / lower[k, k], last / lower[k, k]


@compiled
def solve(lower: Floats, size: int, right: Floats, out: Floats) -> float:
    """Solve `Hessian @ out = right`, and return `right @ out`."""
    for k in range(size):
        total = right[k]
        for j in range(k):
            total -= lower[k, j] * out[j]
        out[k] = total / lower[k, k]
    product = dot(out, out, size)
    for k in range(size - 1, -1, -1):
        value = out[k] / lower[k, k]
        out[k] = value
        for j in range(k):
            out[j] -= lower[k, j] * value
    return product
