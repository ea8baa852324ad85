"""`subset=`: the rows that meet a condition."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Bools
from glmstab.design.expr.evaluate import evaluate_rows
from glmstab.design.expr.scope import Scope
from glmstab.design.expr.source import Source
from glmstab.design.imputation.copies import Copies
from glmstab.errors import GlmstabError
from glmstab.language import deparse
from glmstab.language.syntax import Node


def rows_meeting(condition: Node, frame: pd.DataFrame, functions: Mapping[str, Callable[..., Any]]) -> Bools:
    """(n,) A row in which the condition is missing does not meet it, whatever is imputed later."""
    scope = Scope(Source(frame.reset_index(drop=True), frame.index), np.ones((1, len(frame))), functions, {})
    value = evaluate_rows(scope, condition)
    if value.learned:
        raise value.error(
            "is learned from the data, so each resample would have another subset.", "Write the number itself."
        )
    if value.kind != "logical":
        level = f'"{value.levels[-1]}"' if value.labelled and value.levels else "1"
        raise value.error(
            "is not true or false, as `subset` needs.",
            f"Write a comparison, such as `{deparse(condition)} == {level}`.",
        )
    if not (met := value.data[0] == 1).any():
        raise value.error("is true in no row, so the subset is empty.")
    return met


def refuse_other_rows(condition: Node, copies: Copies, functions: Mapping[str, Callable[..., Any]]) -> None:
    """The same rows are drawn from each imputed copy, so each must have the same subset."""
    first, *others = (rows_meeting(condition, copies.frame(each), functions) for each in range(len(copies.rows)))
    if any((other != first).any() for other in others):
        message = f"`{deparse(condition)}` holds for other rows in one imputed copy than in another."
        raise GlmstabError(message, condition.span, "Choose the rows by columns that were not imputed.")
