"""The selections of a run, and the weighted share of them in which something holds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from glmstab.arrays import Bools, Floats, Ints
from glmstab.engine import Run
from glmstab.errors import GlmstabError, did_you_mean
from glmstab.summaries.labels import variables_of
from glmstab.terms import Terms

_BLOCK_CELLS = 1_000_000


class Share(NamedTuple):
    frequency: Floats
    mc_se: Floats


@dataclass(frozen=True, eq=False)
class Tally:
    """A row for each replicate, or for each model with its number of `repeats`. Rows need not be equally likely."""

    terms: Terms
    numbers: Ints  # (b,)
    selected: sparse.csr_array  # (b, T) booleans, none where `failed`; sparse, as wide data select few of many terms
    failed: Bools  # (b,) whether the replicate has no model
    probability: Floats  # (b,) up to a common factor; 0 for a replicate that is left out
    repeats: Ints  # (b,)
    group: int = 1  # how many consecutive numbers come from one random split
    exact: bool = False  # whether these are all the resamples that there are
    original: Bools | None = None  # (T,) the selection on the original data
    screened: sparse.csr_array | None = None  # (b, T)

    @classmethod
    def of(cls, run: Run) -> "Tally":
        replicates, scheme, original = run.replicates, run.scheme, run.original.fits.selected
        if replicates.sparse_selected is None:
            raise GlmstabError(
                "This learner does not say which terms it selected, so there are no stability tables.",
                fix="Give the prediction function that it returns a `selected` attribute: a list of term labels.",
            )
        tally = cls(
            run.design.terms,
            replicates.numbers,
            replicates.sparse_selected,
            ~replicates.usable,
            replicates.probability,
            np.ones(len(replicates), np.int64),
            scheme.group,
            scheme.complete and len(replicates) == scheme.limit,
            None if original is None else original[0],
            replicates.sparse_screened,
        )
        return tally.with_models() if run.procedure.failures == "drop" else tally

    def with_models(self) -> "Tally":
        """The same, conditional on success."""
        return replace(self, probability=np.where(self.failed, 0.0, self.probability))

    @cached_property
    def weights(self) -> Floats:
        return self.probability * self.repeats

    @cached_property
    def counted(self) -> Ints:
        """(b,) how many replicates each row puts in the denominator."""
        return np.where(self.probability > 0, self.repeats, 0)

    @cached_property
    def splits(self) -> Ints:
        """(b,) codes from 0 of the sets of replicates that are independent of each other."""
        return np.cumsum(np.diff(self.numbers // self.group, prepend=-1) != 0) - 1

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.selected.indptr).astype(np.int64)

    @cached_property
    def inclusion(self) -> Share:
        return self.share(self.selected)

    def columns(self, terms: Ints) -> Bools:
        """(b, k) whether each replicate selected each of a few terms."""
        return self._by_term[:, terms].toarray()

    @cached_property
    def _by_term(self) -> sparse.csc_array:
        return self.selected.tocsc()

    @cached_property
    def failed_share(self) -> float:
        return float(self.share(self.failed[:, None]).frequency[0]) if self.failed.any() else 0.0

    def share(self, met: Bools | sparse.csr_array, among: Bools | None = None) -> Share:
        """The frequency of each column of (b, k) `met`; if given, among the replicates in that column of `among`."""
        if isinstance(met, sparse.csr_array):
            return self._share(met, among)
        parts = [
            self._share(met[:, block], None)
            if among is None
            else self._share(met[:, block] & among[:, block], among[:, block])
            for block in self.blocks(met.shape[1])
        ]
        return Share(*map(np.concatenate, zip(*parts, strict=True)))

    def share_of_codes(self, codes: Ints, size: int) -> Share:
        """The frequency of each of `size` outcomes, given each row's (b,) code. A negative code is none of them."""
        rows = codes >= 0
        ends = np.concatenate([[0], np.cumsum(rows)])
        return self._share(sparse.csr_array((np.ones(ends[-1]), codes[rows], ends), shape=(len(codes), size)), None)

    def blocks(self, columns: int) -> Iterator[slice]:
        """Slices of so many columns, each small enough to hold as floats for every replicate."""
        width = max(1, _BLOCK_CELLS // max(len(self.failed), 1))
        return (slice(start, start + width) for start in range(0, max(columns, 1), width))

    def error(self, squares: Floats, splits: Floats | int) -> Floats:
        """The Monte Carlo error of a mean, from the sum over `splits` of each one's squared pull on it.

        It is `Scheme.mean_error` for callers that can form that sum without a column for each replicate.
        """
        if self.exact:
            return 0 * squares
        inflation = 1 if self.group == 1 else splits / np.maximum(splits - 1, 1)
        return np.where(np.greater(splits, 1), np.sqrt(np.maximum(squares, 0) * inflation), np.nan)

    def _share(self, met: Bools | sparse.csr_array, among: Bools | None) -> Share:
        hits = met.astype(float)
        base = np.ones((len(self.failed), 1)) if among is None else among.astype(float)
        if self.group == 1:
            squares = self.weights * self.probability
            hit_squares = cross = hits.T @ squares
            base_squares, splits = squares @ base, self.counted @ base
        else:
            hit_sums, base_sums = self.by_split @ hits, self.by_split @ base
            hit_squares, cross = (hit_sums * hit_sums).sum(axis=0), (hit_sums * base_sums).sum(axis=0)
            base_squares, splits = (base_sums**2).sum(axis=0), (base_sums > 0).sum(axis=0)
        with np.errstate(invalid="ignore", divide="ignore"):
            total = self.weights @ base
            frequency = np.minimum(hits.T @ self.weights / total, 1)
            contributions = (hit_squares - 2 * frequency * cross + frequency**2 * base_squares) / total**2
            return Share(frequency, self.error(contributions, splits))

    @cached_property
    def by_split(self) -> sparse.csr_array:
        """(splits, b) the matrix that gives each split's weighted sum."""
        return sparse.csr_array((self.weights, (self.splits, np.arange(len(self.splits)))))

    def index(self, terms: Ints | None = None) -> pd.Index:
        return self._index.copy() if terms is None else self._index[terms]

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(list(self.terms.labels), name="term")

    def positions(self, labels: str | Iterable[str] | None) -> Ints:
        """The terms that a user named, each once; all of them for None. `b:a` names `a:b`."""
        if labels is None:
            return np.arange(len(self.terms.labels))
        given = labels if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels]
        return np.array(list(dict.fromkeys(map(self._position, given))), np.intp)

    def _position(self, label: str) -> int:
        if not isinstance(label, str):
            raise GlmstabError(
                f"A term is named by its label, not by {label!r}.", fix='Write, say, ["age", "age:trt"].'
            )
        if label in self._index:
            return self.terms.labels.index(label)
        if (variables := variables_of(label)) in self.terms.variables:
            return self.terms.variables.index(variables)
        raise GlmstabError(
            f"There is no term `{label}`.",
            fix=did_you_mean(label, self.terms.labels) or "The terms are the index of `inclusion()`.",
        )
