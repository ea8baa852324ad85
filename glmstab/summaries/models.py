"""How often each whole model, and each size of model, was selected."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glmstab.arrays import SHARE_ROUNDING, Bools, Floats, Ints
from glmstab.summaries import arguments
from glmstab.summaries.labels import EMPTY, FAILED, model_label
from glmstab.summaries.tally import Tally


@dataclass(frozen=True, eq=False)
class DistinctModels:
    """The distinct outcomes, commonest first; then the smaller, then the one with the earlier terms."""

    tally: Tally
    rows: Ints  # a row of the tally that shows each
    size: Ints
    count: Ints
    frequency: Floats
    mc_se: Floats
    cumulative: Floats
    original: Bools

    @classmethod
    def of(cls, tally: Tally) -> "DistinctModels":
        rows = np.flatnonzero(tally.counted)
        codes = np.full(len(tally.failed), -1)
        distinct, codes[rows] = np.unique(_keys(tally)[rows], return_inverse=True)
        counted, rows = rows, np.empty(len(distinct), np.intp)
        rows[codes[counted]] = counted
        frequency, mc_se = tally.share_of_codes(codes, len(rows))
        count = np.bincount(codes + 1, tally.counted, len(rows) + 1)[1:].astype(np.int64)
        size, failed = tally.sizes[rows], tally.failed[rows]
        original = np.zeros(len(rows), bool)
        if tally.original is not None:
            shared = (tally.selected @ tally.original.astype(np.int64))[rows]
            original = (size == tally.original.sum()) & (shared == size) & ~failed
        order = np.lexsort((size, failed, -frequency.round(14)))
        mass = np.cumsum(np.bincount(codes + 1, tally.weights, len(rows) + 1)[1:][order])
        rows, size, count, original = rows[order], size[order], count[order], original[order]
        return cls(tally, rows, size, count, frequency[order], mc_se[order], mass / mass[-1:], original)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def failed(self) -> Bools:
        return self.tally.failed[self.rows]

    def label(self, model: int, most: int | None = None) -> str:
        tally, row = self.tally, self.rows[model]
        terms = tally.selected.indices[tally.selected.indptr[row] : tally.selected.indptr[row + 1]]
        return FAILED if tally.failed[row] else model_label(tally.terms.labels, terms, most)

    def labels(self) -> list[str]:
        """Every label at once, which is several times quicker than one by one."""
        words = np.array(self.tally.terms.labels, object)[self.tally.selected[self.rows].indices].tolist()
        spans = zip(np.cumsum(self.size).tolist(), self.size.tolist(), self.failed.tolist(), strict=True)
        return [FAILED if failed else " + ".join(words[end - size : end]) or EMPTY for end, size, failed in spans]


def _keys(tally: Tally) -> np.ndarray:
    """(b,) values that are equal for equal outcomes. Of two models of one size, that with earlier terms sorts first."""
    count, sizes = len(tally.terms.labels), tally.sizes
    if count < 63:  # integers sort many times faster than bytes
        return np.where(tally.failed, 1, tally.selected @ -(2 ** np.arange(count, dtype=np.int64)[::-1]))
    listed = np.zeros((len(sizes), sizes.max() + 1), ">u4")
    listed[np.arange(listed.shape[1]) < sizes[:, None]] = tally.selected.indices + 1
    listed[:, -1] = tally.failed
    return listed.view(f"V{4 * listed.shape[1]}").ravel()


def models_table(models: DistinctModels, cover: float | None = None) -> pd.DataFrame:
    columns = {
        "size": pd.arrays.IntegerArray(models.size, models.failed),
        "count": models.count,
        "frequency": models.frequency,
        "mc_se": models.mc_se,
        "cumulative": models.cumulative,
        "original": models.original,
    }
    table = pd.DataFrame(columns, pd.Index(models.labels(), name="model"))
    if cover is None:
        return table
    cover = arguments.number("cover", cover, 0, 1)
    table = table[~models.failed]  # a failure is in the denominator, but covers nothing
    if models.failed.any():
        table = table.assign(cumulative=table["frequency"].cumsum())
    return table.iloc[: table["cumulative"].searchsorted(cover - SHARE_ROUNDING) + 1]


def sizes_table(tally: Tally) -> pd.DataFrame:
    known = ~tally.failed & (tally.counted > 0)
    sizes = tally.sizes
    smallest, largest = (sizes[known].min(), sizes[known].max()) if known.any() else (0, -1)
    codes, span = np.where(known, sizes - smallest, -1), largest - smallest + 1
    count = np.bincount(codes[known], tally.counted[known], span).astype(np.int64)
    columns = {"count": count, **tally.share_of_codes(codes, span)._asdict()}
    return pd.DataFrame(columns, pd.Index(np.arange(smallest, largest + 1), name="size"))
