"""Variables' values to columns of the design matrix. formulaic gets neutral names and ready values, never text."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from formulaic import SimpleFormula
from formulaic.parser.types import Factor, Term

from glmstab.arrays import Floats
from glmstab.design.expr.values import Value
from glmstab.terms import Coding, Terms

# Interactions are expanded about so many cells at a time, so that the matrix is not held twice.
_CELLS_AT_ONCE = 4_000_000


def fill_columns(X: Floats, terms: Terms, wanted: Iterable[int], values: Mapping[str, Value]) -> None:
    """Write the columns of the wanted terms into X, which is (b, n, p). The values are conformed."""
    starts = np.searchsorted(terms.owner, np.arange(len(terms.labels) + 1)).tolist()
    waiting: list[int] = []
    cells = 0
    for term in wanted:
        first, *others = terms.codings[term]
        if not others:
            X[..., starts[term] : starts[term + 1]] = _coded(first, values[first.variable]).swapaxes(1, 2)
            continue
        waiting.append(term)
        cells += math.prod(X.shape[:2]) * (starts[term + 1] - starts[term])
        if cells > _CELLS_AT_ONCE:
            _expand(X, terms, waiting, starts, values)
            waiting, cells = [], 0
    if waiting:
        _expand(X, terms, waiting, starts, values)


def _coded(coding: Coding, value: Value) -> Floats:
    """(B, width, n)"""
    if not coding.levels:
        return value.data
    if coding.contrasts is None:
        return value.data[:, None] == np.arange(coding.levels - coding.width, coding.levels)[:, None]
    return coding.contrasts.T[:, np.nan_to_num(value.data).astype(np.intp)].swapaxes(0, 1)


def _expand(X: Floats, terms: Terms, wanted: list[int], starts: list[int], values: Mapping[str, Value]) -> None:
    """The resamples of a batch are stacked, so that one call serves them all."""
    factors: dict[tuple[str, int, bool], Factor] = {}
    context = {}

    def factor(coding: Coding) -> Factor:
        key = coding.variable, coding.width, coding.contrasts is None
        if key not in factors:
            name = f"v{len(factors)}"
            columns = _coded(coding, values[coding.variable]).astype(float, copy=False).swapaxes(0, 1)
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
