"""Selections that were recorded elsewhere, as a tally."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from glmstab.errors import GlmstabError
from glmstab.summaries.labels import EMPTY, FAILED, read_model
from glmstab.summaries.tally import Tally
from glmstab.terms import Terms

_EXAMPLE = 'Write, say, {"x1 + x2": 42, "x1": 25, "1": 3}.'
_MOST = 10**12


def tally_of_counts(counts: "Mapping[str, int] | pd.Series") -> Tally:
    if not isinstance(counts, Mapping | pd.Series):
        raise GlmstabError(
            f"`tabulate` takes a mapping from models to counts, not {type(counts).__name__}.",
            fix=f"{_EXAMPLE} `collections.Counter` makes one from a list of models.",
        )
    items = [(_checked_model(model), _checked_count(model, count)) for model, count in counts.items()]
    if not any(count for _, count in items):
        raise GlmstabError("There are no selections to tabulate.", fix=_EXAMPLE)
    models = [[] if model == FAILED else read_model(model) for model, _ in items]
    labels: dict[frozenset[str], str] = {}
    for variables in (term for model in models for term in model):
        labels.setdefault(frozenset(variables), ":".join(dict.fromkeys(variables)))
    place = {variables: term for term, variables in enumerate(sorted(labels, key=len))}
    cells = [(row, place[frozenset(term)]) for row, model in enumerate(models) for term in model]
    rows, terms = np.array(cells, np.intp).reshape(-1, 2).T
    selected = sparse.csr_array((np.ones(len(cells), bool), (rows, terms)), shape=(len(models), len(place)))
    selected.sort_indices()
    names = tuple(labels[variables] for variables in place)
    return Tally(
        Terms(names, tuple(place), names, np.arange(len(names))),
        np.arange(len(models)),
        selected,
        np.array([model == FAILED for model, _ in items]),
        np.ones(len(models)),
        np.array([count for _, count in items]),
    )


def counts_of(tally: Tally) -> list[tuple[str, int]]:
    """The models and counts that give this tally."""
    labels = np.array(tally.terms.labels, object)
    rows = zip(tally.selected.toarray(), tally.failed, tally.repeats.tolist(), strict=True)
    return [(FAILED if failed else " + ".join(labels[row]) or EMPTY, count) for row, failed, count in rows]


def _checked_model(model: Any) -> str:
    if not isinstance(model, str):
        raise GlmstabError(f"A model is a string of terms, not {model!r}.", fix=_EXAMPLE)
    return model.strip() or EMPTY


def _checked_count(model: Any, count: Any) -> int:
    if isinstance(count, bool) or not isinstance(count, Real) or not 0 <= float(count) <= _MOST or count % 1:
        raise GlmstabError(
            f"The count of `{model}` must be a whole number from 0 to {_MOST:,}, not {count!r}.",
            fix="Give counts, not shares: the Monte Carlo errors depend on their total.",
        )
    return int(float(count))
