"""How often two terms were selected together, and whether that is less often than independence would give."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from glmstab.arrays import Floats, Ints
from glmstab.errors import GlmstabError
from glmstab.summaries.tally import Tally

MAX_COSELECTION_TERMS = 4000
MAX_PAIR_TERMS = 1500

# Stand-ins are sought among this many terms, those whose selection varies most.
_SEARCHED = 60
_STAND_IN_CORRELATION = -0.3
_STAND_IN_ERRORS = 4
# Beside a term that is nearly always selected, a few replicates make a large correlation.
_STAND_IN_SHORTFALL = 0.05
_NO_VARIANCE = 1e-14  # of a term that is always selected, or never


class StandIns(NamedTuple):
    first: str
    second: str
    together: float
    expected: float
    either: float


def together(tally: Tally, terms: Ints) -> Floats:
    """(k, k) the frequency of each two of `terms`."""
    seen = np.flatnonzero(tally.inclusion.frequency[terms] > 0)
    selected, sums = tally.columns(terms[seen]), np.zeros((len(seen), len(seen)))
    step = max(2000, 1_000_000 // max(len(seen), 1))
    for start in range(0, len(tally.weights), step):
        chosen = selected[start : start + step].astype(float)
        sums += chosen.T @ (chosen * tally.weights[start : start + step, None])
    both = np.zeros((len(terms), len(terms)))
    both[np.ix_(seen, seen)] = sums
    with np.errstate(invalid="ignore"):
        both /= tally.weights.sum()
    return np.minimum(both, 1, out=both)


def coselection_table(tally: Tally, terms: Ints) -> pd.DataFrame:
    _refuse_many("coselection", terms, MAX_COSELECTION_TERMS)
    return pd.DataFrame(together(tally, terms), tally.index(terms), tally.index(terms), copy=False)


def pairs_table(tally: Tally, terms: Ints) -> pd.DataFrame:
    _refuse_many("pairs", terms, MAX_PAIR_TERMS)
    first, second, columns = _pairs(tally, terms)
    columns["mc_se"] = _errors(tally, terms[first], terms[second], columns["frequency"])
    order = np.argsort(columns["correlation"].round(12), kind="stable")
    index = pd.MultiIndex([tally.index(terms)] * 2, [first[order], second[order]], names=["term", "other"])  # type: ignore[list-item]
    names = ("frequency", "expected", "either", "mc_se", "correlation")
    return pd.DataFrame({name: columns[name][order] for name in names}, index, copy=False)


def most_variable(tally: Tally, most: int) -> Ints:
    """Up to `most` terms, in order, among those that some models hold and others lack."""
    frequency = tally.inclusion.frequency
    spread = frequency * (1 - tally.failed_share - frequency)
    widest = np.argsort(-spread, kind="stable")[:most]
    return np.sort(widest[spread[widest] > _NO_VARIANCE])


def strongest_stand_ins(tally: Tally) -> StandIns | None:
    """The two terms whose selections are most opposed, if the opposition is both large and beyond Monte Carlo noise."""
    terms = most_variable(tally, _SEARCHED)
    first, second, columns = _pairs(tally, terms)
    large = columns["expected"] - columns["frequency"] >= _STAND_IN_SHORTFALL
    correlation = np.where(large, np.nan_to_num(columns["correlation"]), 0)
    independent = max(tally.counted[~tally.failed].sum() / tally.group, 1)
    limit = min(_STAND_IN_CORRELATION, 0 if tally.exact else -_STAND_IN_ERRORS / np.sqrt(independent))
    if not (correlation <= limit).any():
        return None
    pair = correlation.round(12).argmin()
    labels = (tally.terms.labels[terms[side[pair]]] for side in (first, second))
    return StandIns(*labels, *(float(columns[name][pair]) for name in ("frequency", "expected", "either")))  # type: ignore[arg-type]


def _pairs(tally: Tally, terms: Ints) -> tuple[Ints, Ints, dict[str, Floats]]:
    """Independence is judged among the replicates with a model: failing together is no association."""
    matrix, success = together(tally, terms), 1 - tally.failed_share
    first, second = np.triu_indices(len(terms), 1)
    alone, both = matrix.diagonal(), matrix[first, second]
    with np.errstate(invalid="ignore", divide="ignore"):
        expected = alone[first] * alone[second] / np.float64(success)
        variance = alone * (success - alone) / np.float64(success)
        spread = np.sqrt(np.where(variance > _NO_VARIANCE, variance, np.nan))
        correlation = np.clip((both - expected) / (spread[first] * spread[second]), -1, 1)
    either = np.minimum(alone[first] + alone[second] - both, 1)
    return first, second, {"frequency": both, "expected": expected, "either": either, "correlation": correlation}


def _errors(tally: Tally, first: Ints, second: Ints, frequency: Floats) -> Floats:
    count = tally.counted.sum()
    if tally.exact or (tally.group == 1 and (tally.probability[tally.counted > 0] == 1).all()):
        return tally.error(frequency * (1 - frequency) / max(count, 1), count)
    errors = np.repeat(tally.share(np.zeros((len(tally.failed), 1), bool)).mc_se, len(frequency))
    met = np.flatnonzero(frequency > 0)
    for block in tally.blocks(len(met)):
        pairs = met[block]
        errors[pairs] = tally.share(tally.columns(first[pairs]) & tally.columns(second[pairs])).mc_se
    return errors


def _refuse_many(table: str, terms: Ints, most: int) -> None:
    if len(terms) > most:
        raise GlmstabError(
            f"`{table}` takes at most {most:,} terms, and there are {len(terms):,}.",
            fix=f'Name the terms of interest: `{table}(result.inclusion().nlargest(100, "frequency").index)`.',
        )
