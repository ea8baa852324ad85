"""Variables' values to columns of the design matrix. formulaic gives the contrasts and forms the products.

It gets neutral names and ready values, never text. The resamples of a batch are stacked, so that one call serves all.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd
from formulaic import ModelMatrix, SimpleFormula
from formulaic.parser.types import Factor, Term
from formulaic.transforms.contrasts import TreatmentContrasts
from scipy import sparse

from glmstab.arrays import FLOATS_AT_ONCE, Bools, DesignMatrix, Floats, in_parts
from glmstab.design.expr.source import Source
from glmstab.design.expr.values import Value
from glmstab.errors import GlmstabError
from glmstab.terms import Coding, Terms

_FEWEST_SPARSE = 20_000_000  # cells
_MOSTLY_ZEROS = 0.1  # the largest share of a row that is filled


def design_matrix(terms: Terms, values: Mapping[str, Value], source: Source, learns: bool) -> DesignMatrix:
    """(n, p) for the original data. A large one that is mostly zeros is made in parts, and is never held whole."""
    n, p = len(source), len(terms.owner)
    filled = sum(math.prod(1 if c.levels and c.contrasts is None else c.width for c in own) for own in terms.codings)
    if learns or n * p < _FEWEST_SPARSE or filled > _MOSTLY_ZEROS * p:
        X = _rows(terms, values, source, slice(0, n))
        X.flags.writeable = False
        return X
    parts = []
    for rows in in_parts(n, p):
        part = _rows(terms, values, source, rows)
        row, column = np.divmod(np.flatnonzero(part != 0).astype(np.int32), p)
        parts.append(sparse.csr_array((part[row, column], (row, column)), part.shape))
    return sparse.vstack(parts, format="csr")


def _rows(terms: Terms, values: Mapping[str, Value], source: Source, rows: slice) -> Floats:
    X = np.empty((1, len(range(len(source))[rows]), len(terms.owner)))
    X[..., : terms.intercept] = 1
    own = {label: replace(value, data=value.data[..., rows]) for label, value in values.items()}
    fill_columns(X, terms, range(len(terms.labels)), own)
    if max(map(len, terms.variables), default=0) > 1 and not np.isfinite([X.min(), X.max()]).all():
        column = np.argmin(np.isfinite(X[0]).all(axis=0))
        where = source.first_row(np.pad(~np.isfinite(X[0, :, column]), (rows.start, 0)))
        raise GlmstabError(f"`{terms.column_labels[column]}` is infinite in {where}.", fix="Rescale its variables.")
    return X[0]


def fill_columns(X: Floats, terms: Terms, wanted: Iterable[int], values: Mapping[str, Value]) -> None:
    """Write the columns of the wanted terms into X, which is (b, n, p). The values are conformed."""
    starts = terms.bounds.tolist()
    waiting: list[int] = []
    cells = 0
    for term in wanted:
        first, *others = terms.codings[term]
        if not others:
            X[..., starts[term] : starts[term + 1]] = _coded(first, values[first.variable])
            continue
        waiting.append(term)
        cells += math.prod(X.shape[:2]) * (starts[term + 1] - starts[term])
        if cells > FLOATS_AT_ONCE:  # so that the matrix is not held twice
            _expand(X, terms, waiting, starts, values)
            waiting, cells = [], 0
    if waiting:
        _expand(X, terms, waiting, starts, values)


def as_model_matrix(columns: pd.DataFrame) -> ModelMatrix:
    """The same columns as formulaic's type, with their labels looked up and not parsed."""
    formula = SimpleFormula([Term([Factor(label, eval_method="lookup")]) for label in columns], _ordering="none")
    matrix = formula.get_model_matrix(columns.reset_index(drop=True), ensure_full_rank=False, na_action="ignore")
    return ModelMatrix(matrix.__wrapped__.set_axis(columns.index), matrix.model_spec)


@lru_cache(maxsize=32)
def _indicators(levels: int, width: int) -> Bools:
    """(levels, width) treatment coding, or a column for every level."""
    coding = TreatmentContrasts().get_coding_matrix(range(levels), reduced_rank=width < levels, sparse=True)
    return coding.astype(bool).toarray(order="C")


def _coded(coding: Coding, value: Value) -> Floats | Bools:
    """(B, n, width). A factor's rows are looked up in its coding matrix, which is far cheaper than to code each."""
    if not coding.levels:
        columns = value.data.swapaxes(1, 2)
        return columns if coding.contrasts is None else columns[:, :, coding.contrasts.any(1)]
    matrix = _indicators(coding.levels, coding.width) if coding.contrasts is None else coding.contrasts
    return matrix.take(np.nan_to_num(value.data).astype(np.intp), axis=0)


def _expand(X: Floats, terms: Terms, wanted: list[int], starts: list[int], values: Mapping[str, Value]) -> None:
    factors: dict[tuple[str, int, bool], Factor] = {}
    context = {}

    def factor(coding: Coding) -> Factor:
        key = coding.variable, coding.width, coding.contrasts is None
        if key not in factors:
            name = f"v{len(factors)}"
            columns = np.moveaxis(_coded(coding, values[coding.variable]), 2, 0).astype(float, order="C", copy=False)
            context[name] = {str(j): np.broadcast_to(column, X.shape[:2]).ravel() for j, column in enumerate(columns)}
            factors[key] = Factor(name, eval_method="lookup")
        return factors[key]

    formula = SimpleFormula([Term(map(factor, terms.codings[term])) for term in wanted], _ordering="none")
    rows = pd.DataFrame(index=range(math.prod(X.shape[:2])))
    with np.errstate(all="ignore"):
        block = formula.get_model_matrix(
            rows, context=context, output="numpy", ensure_full_rank=False, na_action="ignore"
        )
    columns = np.concatenate([np.arange(starts[term], starts[term + 1]) for term in wanted])
    X[..., columns] = np.asarray(block).reshape(*X.shape[:2], len(columns))
