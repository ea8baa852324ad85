"""How often each term, or group of terms, was selected."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from glmstab.arrays import Ints
from glmstab.errors import GlmstabError
from glmstab.summaries.tally import Share, Tally


def selected_table(tally: Tally) -> pd.DataFrame:
    """Every replicate in the denominator. Rows that stand for several are written out."""
    rows = np.repeat(np.arange(len(tally.counted)), tally.counted)
    numbers = tally.numbers[rows] if (tally.repeats == 1).all() else np.arange(len(rows))
    return pd.DataFrame(tally.selected[rows].toarray(), pd.Index(numbers, name="replicate"), tally.index(), copy=False)


def inclusion_table(tally: Tally) -> pd.DataFrame:
    frequency, mc_se = tally.inclusion
    count = tally.selected.T @ tally.counted
    columns = {
        "count": count,
        "frequency": frequency,
        "mc_se": mc_se,
        "upper": np.minimum(frequency + tally.failed_share, 1),
        "original": np.zeros(len(count), bool) if tally.original is None else tally.original,
    }
    if tally.failed.any():
        columns["among_fitted"] = tally.with_models().inclusion.frequency
    if tally.screened is not None:
        columns["screened"] = tally.share(tally.screened).frequency
    if len(tally.terms.margins):
        interactions = np.unique(tally.terms.margins[:, 0])
        for name, values in zip(("given", "given_mc_se"), given_margins(tally, interactions), strict=True):
            columns[name] = np.full(len(count), np.nan)
            columns[name][interactions] = values
    return pd.DataFrame(columns, tally.index())


def given_margins(tally: Tally, terms: Ints) -> Share:
    """Each term's frequency among the replicates that selected every term that is part of it."""
    margins, size = tally.terms.margins, len(tally.terms.labels)
    parts = sparse.csr_array((np.ones(len(margins), bool), tuple(margins.T)), shape=(size, size))[terms]
    needed = np.unique(parts.indices)
    eligible = ~(parts[:, needed] @ ~tally.columns(needed).T).T
    return tally.share(tally.columns(terms), eligible)


def groups_table(tally: Tally, groups: Mapping[str, Iterable[str]]) -> pd.DataFrame:
    if not isinstance(groups, Mapping) or not groups:
        raise GlmstabError(
            "`groups` takes a mapping from names to terms.", fix='Write, say, {"size": ["weight", "height"]}.'
        )
    members = [tally.positions(() if terms is None else terms) for terms in groups.values()]
    for name, terms in zip(groups, members, strict=True):
        if not len(terms):
            raise GlmstabError(f"The group `{name}` has no terms.", fix="Name at least one, or remove the group.")
    some = tally.share(np.column_stack([tally.columns(terms).any(axis=1) for terms in members]))
    every = tally.share(np.column_stack([tally.columns(terms).all(axis=1) for terms in members]))
    columns = {"any": some.frequency, "all": every.frequency, "mc_se": some.mc_se, "all_mc_se": every.mc_se}
    return pd.DataFrame(columns, pd.Index(list(groups), name="group", tupleize_cols=False))
