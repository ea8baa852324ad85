"""Which models are allowed: hierarchy, kept terms and a largest size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from glmstab.arrays import Bools, Ints
from glmstab.terms import Terms


@dataclass(frozen=True, eq=False)
class Constraints:
    """Methods take models as (m, T) flags. Under weak hierarchy an interaction needs one of its largest parts."""

    terms: Terms
    hierarchy: str
    keep: Bools  # (T,) as the user gave it
    max_terms: int | None = None

    @cached_property
    def parts(self) -> sparse.csr_array:
        """(T, T) for each term, the terms of which it needs all or, under weak hierarchy, one."""
        count = len(self.terms.labels)
        pairs = self.terms.margins[: 0 if self.hierarchy == "none" else None]
        parts = sparse.csr_array((np.ones(len(pairs), np.int32), (pairs[:, 0], pairs[:, 1])), shape=(count, count))
        if self.hierarchy == "weak":
            parts = parts - parts * ((parts @ parts) > 0)
            parts.eliminate_zeros()
        return parts

    @cached_property
    def _needed(self) -> Ints:
        counts = np.diff(self.parts.indptr)
        return np.minimum(counts, 1) if self.hierarchy == "weak" else counts

    @cached_property
    def kept(self) -> Bools:
        """(T,) the terms of the smallest model."""
        return self.closed(self.keep[None])[0]

    def _support(self, selected: Bools) -> Ints:
        """(m, T) how many of its parts each term finds in the model."""
        return (self.parts @ selected.T.astype(np.int32)).T

    def _parts_of(self, selected: Bools) -> Bools:
        return (selected.astype(np.int32) @ self.parts) > 0

    def supported(self, selected: Bools) -> Bools:
        """(m, T) whether each term finds the parts that it needs."""
        return self._support(selected) >= self._needed if self.parts.nnz else np.ones_like(selected)

    def closed(self, selected: Bools) -> Bools:
        """The models with all the parts of each term that lacks what it needs."""
        while (lacking := selected & ~self.supported(selected)).any():
            selected = selected | self._parts_of(lacking)
        return selected

    def pruned(self, selected: Bools) -> Bools:
        """The models without the terms that lack what they need."""
        while (lacking := selected & ~self.supported(selected)).any():
            selected = selected & ~lacking
        return selected

    def droppable(self, selected: Bools) -> Bools:
        free = selected & ~self.kept
        if not self.parts.nnz:
            return free
        return free & ~self._parts_of(selected & (self._support(selected) <= self._needed))

    def addable(self, selected: Bools) -> Bools:
        return ~selected & self.supported(selected) & self.small_enough(selected.sum(1, keepdims=True) + 1)

    def small_enough(self, size: Ints) -> Bools:
        return size <= (np.inf if self.max_terms is None else self.max_terms)
