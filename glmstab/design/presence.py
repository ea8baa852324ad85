"""Which terms have a factor that lacks a level in a resample."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from glmstab.arrays import Bools, Floats
from glmstab.design.expr.values import Value
from glmstab.terms import Terms


@dataclass(frozen=True, eq=False)
class Presence:
    members: sparse.csr_array  # (L, n) the rows with weight at each level that the original data have
    holders: sparse.csr_array  # (T, L) the terms that hold each level's factor

    @classmethod
    def of(cls, terms: Terms, values: Mapping[str, Value], weights: Floats) -> "Presence | None":
        """For factors that are the same in every resample."""
        rows = np.flatnonzero(weights).astype(np.int32)
        blocks, places, count = [], {}, 0
        for label, value in values.items():
            if value.labelled:
                codes = value.data[0, rows].astype(np.int32)
                block = sparse.csr_array(
                    (np.ones(len(rows), np.float32), (codes, rows)), (len(value.levels), len(weights))
                )
                blocks.append(block[np.diff(block.indptr) > 0] if not np.diff(block.indptr).all() else block)
                places[label] = range(count, count := count + blocks[-1].shape[0])
        if not blocks:
            return None
        pairs = [
            (term, level)
            for term, labels in enumerate(terms.variables)
            for label in labels
            for level in places.get(label, ())
        ]
        holders = sparse.csr_array(
            (np.ones(len(pairs), np.float32), tuple(np.transpose(pairs))), (len(terms.labels), count)
        )
        return cls(sparse.vstack(blocks, format="csr"), holders)

    def absent(self, counts: Floats) -> Bools:
        """(b, T)"""
        lacking = self.members @ counts.T.astype(np.float32, order="C") == 0
        return (self.holders @ lacking.astype(np.float32)).T > 0


def absent_learned(terms: Terms, values: Mapping[str, Value], expected: Mapping[str, Bools], drawn: Bools) -> Bools:
    """(b, T) the same for factors that differ between resamples, given the levels that the original data have."""
    absent = np.zeros((len(drawn), len(terms.labels)), bool)
    for label in values.keys() & expected.keys():
        lacking = (expected[label] & ~levels_drawn(values[label], drawn)).any(axis=1, keepdims=True)
        absent[:, [label in variables for variables in terms.variables]] |= lacking
    return absent


def levels_drawn(value: Value, drawn: Bools) -> Bools:
    """(b, levels)"""
    present = np.zeros((len(drawn), len(value.levels) + 1), bool)
    codes = np.where(drawn, np.nan_to_num(value.data, nan=-1), -1).astype(np.intp)
    np.put_along_axis(present, codes, True, axis=1)
    return present[:, :-1]
