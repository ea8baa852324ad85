"""Data frames that show 0.681 where pandas would show 6.809788e-01."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, ParamSpec

import pandas as pd

from glmstab.document import Document, Paragraph
from glmstab.document.blocks import figure

Arguments = ParamSpec("Arguments")


def _readably() -> AbstractContextManager[Any]:
    """pandas turns a whole column scientific for the sake of one small number. A user's own format wins."""
    usual = pd.get_option("display.precision") == 6
    return pd.option_context(
        "display.float_format", pd.get_option("display.float_format") or (figure if usual else None)
    )


class Table(pd.DataFrame):
    """A DataFrame in all but how it is shown. The numbers that it holds are not rounded.

    A note in its `attrs` is shown below it.
    """

    @property
    def _constructor(self) -> type["Table"]:
        return Table

    def __repr__(self) -> str:
        with _readably():
            shown, note = super().__repr__(), self.attrs.get("note")
        return f"{shown}\n{Document((Paragraph(note),))}" if note else shown

    def _repr_html_(self) -> Any:
        with _readably():
            shown, note = super()._repr_html_(), self.attrs.get("note")  # type: ignore[misc]
        return shown + Document((Paragraph(note),)).to_html() if note and shown else shown

    def __reduce__(self) -> tuple[Any, ...]:
        return pd.DataFrame, (pd.DataFrame(self),)  # so that it opens without glmstab


def noted(frame: pd.DataFrame, *sentences: str) -> Table:
    table = Table(frame, copy=False)
    table.attrs = frame.attrs | {"note": " ".join(filter(None, sentences))}
    return table


def readable(method: Callable[Arguments, pd.DataFrame]) -> Callable[Arguments, pd.DataFrame]:
    @wraps(method)
    def shown(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> pd.DataFrame:
        frame = method(*arguments, **keywords)
        table = Table(frame, copy=False)
        table.attrs = frame.attrs
        return table

    return shown
