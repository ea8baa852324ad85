"""A design matrix that is too large to hold whole, and is mostly zeros."""

from functools import cached_property

import numpy as np
from scipy import sparse

from glmstab.arrays import TINY, Floats, Ints
from glmstab.fit.matrix import Matrix
from glmstab.fit.sparsity import Sparsity, Split


class SparseMatrix(Matrix):
    """Only its fuller columns are centred. A likelihood that asks for all the `values` still gets them."""

    held_sparse, single = True, None

    def __init__(self, X: sparse.csr_array, intercept: bool, auxiliaries: int = 0, absorbs: bool = False) -> None:
        (self.n, self.p), self.intercept, self.shared = X.shape, intercept, True
        self.auxiliaries, self.pad = auxiliaries, self.p + auxiliaries
        by_column = X.T.tocsr()
        thin = ~Split(np.diff(by_column.indptr) / self.n, self.n).full
        thin[:intercept] = False
        full = np.flatnonzero(~thin)
        block = Matrix(by_column[full].toarray().T, intercept, 0, absorbs)
        reach = abs(by_column).max(axis=1).toarray().ravel()
        typical = reach * np.sqrt(np.diff(by_column.indptr) / self.n)
        self.centre, self.scale = np.zeros(self.p), np.exp2(np.frexp(typical)[1].astype(float))
        self.centre[full], self.scale[full] = block.centre, block.scale
        self.reach = np.concatenate([reach / self.scale, np.ones(auxiliaries), [0]])
        self.reach[full] = block.reach[:-1]
        rest = sparse.diags_array(thin / self.scale, shape=(self.pad + 1, self.p)).tocsr() @ by_column
        self.sparsity = Sparsity(full, block.values[:-1], rest, self.p)

    @cached_property
    def values(self) -> Floats:  # type: ignore[override]
        return self.sparsity.gather(np.arange(self.pad + 1), slice(None))

    @cached_property
    def _grams(self) -> Floats:
        packed, place = self.sparsity.summed_products(np.ones((1, self.n)), np.arange(self.p)[None])
        return packed[:, place]

    def _sparse_for(self, width: int) -> bool:
        return True

    def longest_move(self, source: Ints, columns: Ints, change: Floats) -> Floats:
        return self.rough_move(columns, change) + TINY

    def gather(self, source: Ints, columns: Ints, rows: slice = slice(None)) -> Floats:
        return self.sparsity.gather(columns.ravel(), rows).reshape(*columns.shape, -1)
