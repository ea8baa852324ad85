"""Which rows are analysed, and the columns that options name."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, Floats, Ints
from glmstab.design.expr.evaluate import evaluate_rows
from glmstab.design.expr.scope import Scope
from glmstab.design.expr.source import Source
from glmstab.design.expr.values import Value, column_names
from glmstab.errors import GlmstabError
from glmstab.language.syntax import Name, Node

_ISO_DATE = re.compile(r"\d{4}-?Q[1-4]|\d{4}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?Z?)?)?")
_KEEP_THEM = "Leave such columns out of the formula, or use `impute=mice` or `impute=median`."


@dataclass(eq=False)
class Rows:
    """The rows still in the analysis, and why the others left. A row can have several reasons."""

    source: Source
    positions: Ints
    reasons: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def gaps(self, scope: Scope, values: Iterable[Value]) -> dict[str, Bools]:
        """For each reason, the rows in which it leaves one of the values missing."""
        gaps: dict[str, Bools] = {}
        for value in values:
            missing = value.missing()[0]
            if not missing.any():
                continue
            unexplained = missing
            for name in column_names(value.node).values():
                if name.name in scope.source and (rows := missing & scope.source.column(name).missing()[0]).any():
                    reason = f"{name.name} missing"
                    gaps[reason] = gaps.get(reason, False) | rows
                    unexplained = unexplained & ~rows
            if unexplained.any():
                gaps[f"{value.label} undefined"] = unexplained
                self.notes.append(
                    f"`{value.label}` has no value in {scope.source.first_row(unexplained)}, although nothing is "
                    "missing there. Such rows were dropped, as in R."
                )
        return gaps

    def drop(self, gaps: dict[str, Bools]) -> bool:
        """Whether any row was dropped."""
        counts = {reason: int(rows.sum()) for reason, rows in gaps.items() if rows.any()}
        if not counts:
            return False
        self.reasons.update(counts)
        kept = np.flatnonzero(~np.any(list(gaps.values()), axis=0))
        if not len(kept):
            raise GlmstabError(f"No rows are left: {_commonest(self.reasons)}.", fix=_KEEP_THEM)
        self.keep(kept)
        return True

    def keep(self, kept: Ints) -> None:
        frame = self.source.frame.take(kept).reset_index(drop=True)
        self.source = Source(frame, self.source.row_labels[kept], self.source.described())
        self.positions = self.positions[kept]


@contextmanager
def after_dropping(dropped: int, kept: int, reasons: Mapping[str, int]) -> Iterator[None]:
    """Around a check of the analysed rows, whose true cause may be the rows that are gone."""
    try:
        yield
    except GlmstabError as error:
        if not dropped:
            raise
        said = f"{dropped:,} of {dropped + kept:,} rows were dropped first: {_commonest(reasons)}. {_KEEP_THEM}"
        raise GlmstabError(error.message, error.span, "\n".join(filter(None, [error.fix, said]))) from None


def _commonest(reasons: Mapping[str, int]) -> str:
    return ", ".join(f"{reason} in {count:,}" for reason, count in Counter(reasons).most_common(5))


def read_weights(scope: Scope, node: Node | None, option: str) -> Value:
    """The values of `weights=` or `freq=`, which are ones if the option is not given."""
    if node is None:
        return Value("number", np.ones((1, len(scope.source))))
    value = evaluate_rows(scope, node)
    numbers: Floats = scope.numbers(value)[0]
    scope.refuse_infinite(value)
    wrong = (numbers < 0) | ((option == "freq") & (numbers % 1 > 0))
    if wrong.any():
        rule = "whole numbers, 0 or more" if option == "freq" else "numbers that are not negative"
        raise value.error(f"is {scope.source.cell(value, wrong)}, but `{option}` needs {rule}.")
    return value


def read_groups(source: Source, node: Name | None, option: str) -> tuple[Ints | None, pd.Index | None]:
    """Each row's group, numbered in the order of R's `factor`, and the groups' labels."""
    if node is None:
        return None, None
    value = source.column(node)
    if (rows := value.missing()[0]).any():
        raise value.error(
            f"is missing in {source.first_row(rows)}, but `{option}` needs a value in every row.",
            "Fill it in, or remove such rows.",
        )
    if option == "order" and value.kind == "text":
        rows = value.lookup(not _ISO_DATE.fullmatch(level) for level in value.levels)[0] == 1
        if rows.any():
            source.refuse_spoiled(value)
            raise value.error(
                f"is text, such as {source.cell(value, rows)}, so its order is not known.",
                "Use numbers, dates, text such as 2024-01-31, or a categorical with its levels in order.",
            )
    column = source.series(node)
    # Large integer ids would collide as floats.
    keys = column.to_numpy() if column.dtype.kind in "iu" else value.data[0]
    _, first, codes = np.unique(keys, return_index=True, return_inverse=True)
    return codes, pd.Index(column.iloc[first].tolist(), name=node.name)
