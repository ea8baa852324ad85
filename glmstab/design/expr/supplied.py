"""The row-wise functions that a user adds with `functions=`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from glmstab.design.expr.scope import Site
from glmstab.design.expr.source import read_series
from glmstab.design.expr.values import Value, columns_value

_OF_ITSELF, _OF_THE_LARGEST = 1e-5, 1e-6  # by which a value may differ, since a function may work in single precision


def call_supplied(site: Site, function: Callable[..., Any], values: list[Value]) -> Value:
    """Columns go in as Series. A batch goes in as one long column, which a row-wise function cannot tell."""
    if not any(value.per_row for value in values):
        raise site.error("needs a column among its arguments.")
    batch, rows = max(len(value.data) for value in values), len(site.scope.source)
    arguments = [_as_argument(value, batch, rows) for value in values]
    answer = _answer(site, function, arguments, batch * rows)
    if site.scope.failure is None and site.scope.counts is not None:
        half = max(1, len(answer) // 2)
        part = [argument.iloc[:half] if isinstance(argument, pd.Series) else argument for argument in arguments]
        if not same_cells(_answer(site, function, part, half), answer.iloc[:half]):
            raise site.error(
                "is not row-wise: its answer for a row depends on the other rows, which would leak between resamples.",
                "Pass it statistics such as `mean(x)` as arguments, or use `prepare=`.",
            )
    try:
        columns = [read_series(column) for _, column in answer.items()]
    except (TypeError, ValueError) as error:
        raise site.error(f"returned values that cannot be used: {error}.") from error
    if len(columns) == 1:
        columns[0].data = columns[0].data.reshape(batch, rows)
        return columns[0]
    if not columns or any(column.labelled for column in columns):
        raise site.error("must return one column, or several columns of numbers.")
    names = None if isinstance(answer.columns, pd.RangeIndex) else [str(name) for name in answer.columns]
    return columns_value(np.stack([column.data.reshape(batch, rows) for column in columns], axis=1), names)


def _as_argument(value: Value, batch: int, rows: int) -> Any:
    if value.kind == "matrix" or (value.learned and not value.per_row and value.data.shape[1] > 1):
        raise value.error("has several values per row, and cannot be passed to a function from `functions=`.")
    long = value.per_row or value.learned
    cells: Any = np.broadcast_to(value.data, (batch, rows)).flatten() if long else value.data[0]
    if value.labelled:
        cells = np.array([*value.levels, None], dtype=object)[np.nan_to_num(cells, nan=-1).astype(np.intp)]
    elif value.kind == "logical" and not np.isnan(cells).any():
        cells = cells.astype(bool)
    if long:
        return pd.Series(cells)
    plain = [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells.tolist()]
    return plain[0] if len(plain) == 1 else plain


def _answer(site: Site, function: Callable[..., Any], arguments: list[Any], rows: int) -> pd.DataFrame:
    named = list(zip((argument.name for argument in site.node.arguments), arguments, strict=True))
    try:
        answer = function(*(cell for name, cell in named if not name), **{name: cell for name, cell in named if name})
    except Exception as error:
        raise site.error(f"raised {type(error).__name__}: {error}") from error
    if not hasattr(answer, "__len__") or np.ndim(answer) not in (1, 2) or len(answer) != rows:
        raise site.error("must return one value for each row that it is given.")
    return pd.DataFrame(answer)


def same_cells(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Whether two frames hold the same values in the same places, up to rounding."""

    def same(one: pd.Series, other: pd.Series) -> bool:
        if one.array.equals(other.array):
            return True
        if pd.api.types.is_float_dtype(one) and pd.api.types.is_float_dtype(other):
            x, y = one.to_numpy(float, na_value=np.nan), other.to_numpy(float, na_value=np.nan)
            largest = np.abs(y[np.isfinite(y)]).max(initial=0)
            return np.allclose(x, y, rtol=_OF_ITSELF, atol=_OF_THE_LARGEST * largest, equal_nan=True)
        return one.astype(object).where(one.notna(), None).tolist() == (
            other.astype(object).where(other.notna(), None).tolist()
        )

    pairs = zip(first.items(), second.items(), strict=False)
    return first.shape == second.shape and all(same(one, other) for (_, one), (_, other) in pairs)
