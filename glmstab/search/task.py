"""What every search is given, and what it gives back."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, Texts
from glmstab.fit import Aliasing, Likelihood, Solutions
from glmstab.fit.datasets import ONE, DataSets
from glmstab.fit.likelihood import NO_CONVERGENCE
from glmstab.search.constraints import Constraints
from glmstab.search.ties import IN_ORDER, Ties
from glmstab.terms import Terms

PERFECT_FIT = "the model fits the response perfectly, with no residual variance"
NO_MODEL = "no model is allowed for so few rows"

# A search that grows a model in a design with more columns than this does not study them all.
_WIDEST_STUDIED = 200


@dataclass(frozen=True, eq=False)
class Task:
    """A batch of replicates to select terms for."""

    likelihood: Likelihood
    constraints: Constraints
    scope: Bools  # (b, T) each replicate's largest model
    ties: Ties = IN_ORDER
    grows: bool = False  # whether the largest model may never be fitted
    datasets: DataSets = ONE  # how many consecutive replicates are imputations of one resample, and decide together
    offered: Bools | None = None  # (b, p) the columns that a model may have, if a term's form leaves it only some

    @property
    def terms(self) -> Terms:
        return self.constraints.terms

    @property
    def everyone(self) -> Ints:
        return np.arange(len(self.scope))

    @cached_property
    def owned(self) -> Bools:
        """(b, p) the columns that any model in the scope can have."""
        owned = np.append(self.scope, np.ones((len(self.scope), 1), bool), axis=1)[:, self.terms.owner]
        return owned if self.offered is None else owned & self.offered

    def columns(self, replicate: Ints, selected: Bools) -> Bools:
        """(m, p) those of the models with (m, T) terms."""
        columns = self.terms.columns(selected)
        return columns if self.offered is None else columns & self.offered[replicate]

    @cached_property
    def aliasing(self) -> Aliasing:
        wide = self.grows and self.owned.sum(1).max() > _WIDEST_STUDIED
        return Aliasing(self.likelihood, None if wide else self.owned)

    def terms_with(self, columns: Bools) -> Bools:
        """(m, T) the terms that own any of the (m, p) columns."""
        return self.terms.totals(columns) > 0

    def fit(self, replicate: Ints, selected: Bools) -> Solutions:
        return self.aliasing.fit(replicate, self.columns(replicate, selected))

    @cached_property
    def largest(self) -> Solutions:
        return self.fit(self.everyone, self.scope)

    @cached_property
    def _distinct_rows(self) -> Ints:
        return np.count_nonzero(self.likelihood.weights, axis=1)

    def unsaturated(self, replicate: Ints, rank: Ints) -> Bools:
        """A model that estimates a dispersion needs more distinct rows than coefficients."""
        return (rank < self._distinct_rows[replicate]) | (not self.likelihood.fits_variance)

    def faults(self, models: Solutions) -> Texts:
        """(m,) why each fit cannot be used, or "". The data sets of a resample come side by side."""
        faults = np.full(len(models), "", object)
        faults[np.isnan(models.deviance)] = NO_CONVERGENCE
        if self.likelihood.fits_variance:
            saturated = ~self.unsaturated(models.replicate, models.rank(self.likelihood.matrix))
            faults[saturated | (models.deviance <= self.likelihood.rounding[models.replicate])] = PERFECT_FIT
        return self.datasets.worst(faults)


class Members(NamedTuple):
    """The models that are averaged, sorted by replicate."""

    replicate: Ints
    selected: Bools
    weight: Floats


@dataclass(eq=False)
class Outcome:
    selected: Bools  # (b, T)
    failure: Texts  # (b,)
    tied: Bools  # (b, T) the terms whose fate a tie decided
    models: Solutions | None = None  # the selected models' fits, if the search has them all
    start: Bools | None = None  # (b, T) where a stepwise search began,
    moves: list[tuple[Ints, Ints]] = field(default_factory=list)  # and at each step, the replicates and their terms
    judged_by_ratio: Bools | None = None  # (b, T) the terms whose Wald tests separation ruled out
    # (b, p) the coefficients of a penalised search, which stand in place of a refit; and its penalty (b,).
    coefficients: Floats | None = None
    penalty: Floats | None = None
    auxiliary: Floats | None = None  # (b, q) that go with them
    limits: Floats | None = None  # (b, p) infinite or NaN where an unpenalised column separates or is aliased, else 0
    members: Members | None = None
    forms: Ints | None = None  # (b, T) places in `powers.FORMS`, where the search chose them

    @classmethod
    def of(cls, selected: Bools) -> "Outcome":
        return cls(selected.copy(), np.full(len(selected), "", object), np.zeros_like(selected))
