"""The limits on how many columns a search may start from."""

import numpy as np

from glmstab.arrays import Bools
from glmstab.errors import GlmstabError
from glmstab.learners.remedies import FEWER_AT_ONCE, widest_term
from glmstab.procedure import Procedure
from glmstab.terms import Terms

MOST_COLUMNS = 2000
MOST_COLUMNS_PAST_ROWS = 300
MOST_DECORRELATED = 5000


def check_width(procedure: Procedure, terms: Terms, rows: int, first: Bools | None = None) -> None:
    """`first` holds the (m, T) models that the search fits first.

    Without it the check needs no data, and so can come before the matrix is built, but covers only searches that start
    from all the terms.
    """
    search = procedure.searching
    if procedure.screen is not None:
        return  # what is left is only known in a resample
    if procedure.decorrelate is not None and len(terms.owner) > MOST_DECORRELATED:
        raise GlmstabError(
            f"`decorrelate` takes at most {MOST_DECORRELATED:,} columns, and the formula has {len(terms.owner):,}.",
            procedure.span_of("decorrelate"),
            "Put `screen(top=...)` before it.",
        )
    if search.name == "ridge" and min(rows, len(terms.owner)) > MOST_COLUMNS:
        message = f"`ridge` takes over {MOST_COLUMNS:,} columns only with at most that many rows."
        raise GlmstabError(message, procedure.span_of("search"), widest_term(terms) or f"Use {FEWER_AT_ONCE}.")
    if procedure.decorrelate is not None or search.penalised or search.enumerates:
        return
    if first is None:
        if procedure.start is not None or not search.from_largest:
            return
        first = np.ones((1, len(terms.labels)), bool)
    columns = int(terms.columns(first).sum(1).max())
    if columns > min(MOST_COLUMNS, max(rows, MOST_COLUMNS_PAST_ROWS)):
        raise GlmstabError(
            f"`{search.name}` would fit a model of {columns:,} columns to {rows:,} rows. The limit is "
            f"{MOST_COLUMNS:,} columns, or {MOST_COLUMNS_PAST_ROWS} where they outnumber the rows.",
            procedure.span_of("search") or procedure.formula.right.span,
            widest_term(terms) or f"Use {FEWER_AT_ONCE}.",
        )
