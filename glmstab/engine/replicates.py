"""What a run keeps of each replicate. Predictions are reduced to scores, so memory does not grow as B times n."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy.sparse import csr_array

from glmstab.arrays import Bools, Floats, Ints, Texts
from glmstab.design import Design
from glmstab.learners.learner import Estimates, Fits
from glmstab.resample import Resamples, Scheme


class Score(Protocol):
    def __call__(self, resamples: Resamples, fits: Fits) -> Any:
        """What is kept of a batch's predictions."""

    def on_patterns(self, design: Design, scheme: Scheme) -> "Score | None":
        """The same for a design whose equal rows are merged; None if it needs the rows themselves."""


@dataclass(frozen=True, eq=False)
class StoredEstimates:
    """`Estimates` for a whole run, (B, p) each. A column that a replicate left out takes no room, and reads as 0."""

    coefficients: csr_array
    p_values: csr_array
    scoring: csr_array

    @classmethod
    def of(cls, estimates: Estimates, usable: Bools) -> "StoredEstimates":
        kept = ((estimates.coefficients != 0) | (estimates.scoring != 0)) & usable[:, None]
        return cls(*_sparse(kept, estimates.coefficients, estimates.p_values, estimates.scoring))

    def rows(self, index: Ints | slice) -> Estimates:
        """Dense (k, p) arrays for some replicates, by their positions in the run."""
        return Estimates(*(array[index].toarray() for array in (self.coefficients, self.p_values, self.scoring)))

    def columns(self, index: Any) -> Estimates:
        """Dense (B, k) arrays for some columns, by their positions or a slice."""
        return Estimates(*(array[:, index].toarray() for array in (self.coefficients, self.p_values, self.scoring)))


@dataclass(frozen=True, eq=False)
class Replicates:
    """The fields of `Resamples` and `Fits` that are small enough to keep, for B replicates in order."""

    numbers: Ints  # (B,)
    probability: Floats  # (B,) up to a common factor
    failure: Texts  # (B,) the reason, or ""
    usable: Bools  # (B,)
    sparse_selected: csr_array | None  # (B, T) booleans; None for a learner that does not say
    sparse_screened: csr_array | None  # (B, T) booleans
    estimates: StoredEstimates | None
    auxiliary: Floats | None  # (B, q)
    events: dict[str, csr_array]  # (B, T) booleans, by kind
    scores: Any  # the batches' scores, joined; None without metrics
    partial: bool = False  # whether an interrupt cut the run short
    by_term: dict[str, csr_array] = field(default_factory=dict)  # (B, T)

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def selected(self) -> Bools | None:
        return None if self.sparse_selected is None else self.sparse_selected.toarray()

    @cached_property
    def screened(self) -> Bools | None:
        return None if self.sparse_screened is None else self.sparse_screened.toarray()


def _sparse(kept: Bools, *arrays: Floats | Bools) -> list[csr_array]:
    places = np.flatnonzero(kept)
    columns = (places % max(kept.shape[1], 1)).astype(np.int32)
    ends = np.searchsorted(places, np.arange(len(kept) + 1) * kept.shape[1]).astype(np.int32)
    return [csr_array((array.take(places), columns, ends), shape=kept.shape) for array in arrays]


def _marks(marked: Bools) -> csr_array:
    return _sparse(marked, marked)[0]


def keep(score: Score | None, resamples: Resamples, fits: Fits) -> Replicates:
    """The standard reduction of a batch."""
    return Replicates(
        resamples.numbers,
        resamples.probability,
        fits.failure,
        fits.usable,
        None if fits.selected is None else _marks(fits.selected),
        None if fits.screened is None else _marks(fits.screened),
        None if fits.estimates is None else StoredEstimates.of(fits.estimates, fits.usable),
        fits.auxiliary,
        {kind: _marks(met) for kind, met in fits.events.items()},
        None if score is None else score(resamples, fits),
        by_term={name: _sparse(values != 0, values)[0] for name, values in fits.by_term.items()},
    )
