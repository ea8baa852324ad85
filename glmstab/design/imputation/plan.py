"""Where a design's imputed data sets come from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from glmstab.arrays import Floats, Responses
from glmstab.design.expr.scope import Scope
from glmstab.design.expr.source import Source
from glmstab.design.imputation.chained import chained
from glmstab.design.imputation.columns import Column, Fill, bounds_of
from glmstab.design.imputation.copies import Copies
from glmstab.design.imputation.expected import Expected
from glmstab.language.syntax import Name

Generators = Callable[[int, str], np.random.Generator]  # for a resample of a batch, and a purpose

_CHAINED_FLOATS = 400_000  # in the regressors of the chains that run together, so that these stay in cache


@dataclass(frozen=True, eq=False)
class Imputation:
    columns: tuple[Column, ...]  # the predictors
    datasets: int  # 1 if nothing is missing

    repeated: ClassVar[bool]  # whether each resample imputes afresh

    def expected(self, scope: Scope) -> Expected:
        def learned() -> Expected:
            assert scope.counts is not None
            for column in self.columns:
                unseen = scope.counts @ ~np.isnan(column.read(scope.source)) == 0
                scope.fail(unseen, Name(column.name), "has no values that are not missing")
            return Expected.learn(self.columns, scope.source, scope.counts)

        return scope.learn(Expected, learned)

    def fills(self, source: Source, counts: Floats, outcome: Floats, generators: Generators) -> dict[str, Fill]:
        """By column, (b, m, n) values for b resamples. `outcome` holds their (b, k, n) further regressors."""
        raise NotImplementedError

    def responses(self, y: Responses, weights: Floats) -> tuple[Responses, Floats]:
        """What is fitted, where that is not what is scored: (m, n) responses, and the rows' weights."""
        return y, weights


@dataclass(frozen=True, eq=False)
class ByChainedEquations(Imputation):
    sweeps: int
    fixed: tuple[Column, ...]  # the strata

    repeated = True

    def fills(self, source: Source, counts: Floats, outcome: Floats, generators: Generators) -> dict[str, Fill]:
        columns, m = (*self.columns, *self.fixed), self.datasets
        cells, resample = np.array([column.read(source) for column in columns]), np.arange(len(counts)).repeat(m)
        completed = {place: np.tile(own, (len(resample), 1)) for place, own in enumerate(cells) if np.isnan(own).any()}
        size = max(1, _CHAINED_FLOATS // ((bounds_of(columns)[-1] + outcome.shape[1]) * len(source)))
        for first in range(0, len(resample), size):
            own = resample[at := slice(first, first + size)]
            random = [generators(each, f"imputation {number % m}") for number, each in enumerate(own.tolist(), first)]
            for place, values in chained(columns, cells, outcome[own], counts[own], self.sweeps, random).items():
                completed[place][at, np.isnan(cells[place])] = values
        return {
            columns[place].name: columns[place].fill(own.reshape(len(counts), m, -1))
            for place, own in completed.items()
        }


@dataclass(frozen=True, eq=False)
class Elsewhere(Imputation):
    """Copies that the user imputed. A row whose outcome was imputed is fitted, but is not scored."""

    values: Mapping[str, Fill]  # (m, n) for the predictors that differ
    y: Responses | None  # (m, n), if it differs
    weights: Floats
    given: Copies

    repeated = False

    def fills(self, source: Source, counts: Floats, outcome: Floats, generators: Generators) -> dict[str, Fill]:
        return {
            name: (np.broadcast_to(own, (len(counts), *own.shape)), labels)
            for name, (own, labels) in self.values.items()
        }

    def responses(self, y: Responses, weights: Floats) -> tuple[Responses, Floats]:
        return y if self.y is None else self.y, self.weights
