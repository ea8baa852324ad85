"""Selection by tests at a level alpha, as loops over R's `drop1` and `add1` do it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit import Solutions
from glmstab.fit.likelihood import minus_two_log_l
from glmstab.fit.updates import wald_statistics, with_information
from glmstab.search.criteria import Criterion
from glmstab.search.race import Race
from glmstab.search.ties import TOLERANCE

_UNDERFLOW = 1e-290


def log_chi_squared_tail(statistic: Floats, df: Ints) -> Floats:
    """The log p-value, which still ranks statistics whose p-values underflow."""
    half, shape = np.clip(statistic, 1e-300, 1e300) / 2, np.maximum(df, 1) / 2
    tail = special.gammaincc(shape, half)
    far = (shape - 1) * np.log(half) - half - special.gammaln(shape) - np.log(np.abs(1 - (shape - 1) / half))
    return np.where(tail < _UNDERFLOW, far, np.log(tail))


def log_f_tail(statistic: Floats, df: Ints, residual_df: Floats) -> Floats:
    """The same for an F test of `statistic / df`."""
    a, b = np.maximum(residual_df, 1e-9) / 2, np.maximum(df, 1) / 2
    x = 1 / (1 + np.clip(statistic, 0, 1e290) / (2 * a))
    tail = special.betainc(a, b, x)
    far = a * np.log(x) + (b - 1) * np.log1p(-x) - np.log(a) - special.betaln(a, b)
    return np.where(tail < _UNDERFLOW, far, np.log(tail))


@dataclass(frozen=True, eq=False)
class Significance(Criterion):
    """The least significant term leaves if p > alpha. When none does, the most significant enters if p < alpha."""

    alpha: float
    test: str

    @property
    def needs_dispersion(self) -> bool:
        return self.task.problem.family.quasi

    def merits(self, race: Race, contenders: Bools, ceiling: Floats) -> Floats:
        merits = self._merits(race, contenders & race.near.selected, ceiling, leaving=True)
        stays = merits.min(1, keepdims=True) >= np.where(ceiling < np.inf, -TOLERANCE, np.inf)[:, None]
        return np.minimum(merits, self._merits(race, contenders & ~race.near.selected & stays, ceiling, leaving=False))

    def _merits(self, race: Race, contenders: Bools, ceiling: Floats, leaving: bool) -> Floats:
        sign = -1 if leaving else 1
        if not contenders.any():
            return np.full(contenders.shape, np.inf)
        if self.test == "wald":
            return np.where(contenders, sign * (self.wald(race, contenders, leaving) - np.log(self.alpha)), np.inf)
        log_p = self.from_deviance(race.near.parents, race.near.rank, leaving)
        return race.run(lambda deviance: sign * (log_p(deviance) - np.log(self.alpha)), contenders, ceiling)

    def scale(self, models: Solutions) -> Floats:
        """(m,) the dispersion by which R's tests divide."""
        problem = self.task.problem
        if self.needs_dispersion:
            return self.dispersion[models.replicate]
        if problem.family.estimates_dispersion:
            return problem.dispersion(models.replicate, models.columns, models.optimum)
        return np.ones(len(models))

    def from_deviance(self, parents: Solutions, rank: Ints, leaving: bool) -> Callable[[Floats], Floats]:
        """A function from the deviances of moves, which lead to `rank` (m, T), to their log p-values."""
        problem, replicate = self.task.problem, parents.replicate[:, None]
        parent_rank = parents.rank(problem.matrix)[:, None]
        current, df = parents.deviance[:, None], np.abs(rank - parent_rank)
        residual_df = problem.size[replicate] - np.maximum(rank, parent_rank)
        by_likelihood = self.test == "lr" and problem.family.name == "gaussian"
        scale = 1 if by_likelihood or self.test == "f" else self.scale(parents)[:, None]

        def log_p(deviance: Floats) -> Floats:
            smaller, larger = (deviance, current) if leaving else (current, deviance)
            if by_likelihood:
                return log_chi_squared_tail(
                    minus_two_log_l(problem, replicate, smaller) - minus_two_log_l(problem, replicate, larger), df
                )
            if self.test == "lr":
                return log_chi_squared_tail((smaller - larger) / scale, df)
            if self.needs_dispersion:
                left = problem.size - self.task.largest.rank(problem.matrix)
                return log_f_tail((smaller - larger) / self.dispersion[replicate], df, left[replicate])
            return log_f_tail((smaller / np.maximum(larger, 1e-300) - 1) * residual_df, df, residual_df)

        return log_p

    def wald(self, race: Race, contenders: Bools, leaving: bool) -> Floats:
        """(m, T) log p-values from the larger model's coefficients: t or F with a dispersion, else normal."""
        near, problem = race.near, self.task.problem
        log_p = np.zeros(contenders.shape)
        all_parents, all_terms = np.nonzero(contenders)
        for at in [slice(None)] if leaving else race.chunks(len(all_parents)):
            parent, term = all_parents[at], all_terms[at]
            larger, which = (near.parents, parent) if leaving else (near.fit(parent, term), np.arange(len(parent)))
            race.broken[parent[np.isnan(larger.deviance[which])]] = True
            statistic, df = wald_statistics(problem.matrix, near.terms, with_information(problem, larger), which, term)
            statistic /= self.scale(larger)[which]
            if problem.family.estimates_dispersion:
                source = self.task.largest[larger.replicate] if self.needs_dispersion else larger
                left = problem.size[larger.replicate] - source.rank(problem.matrix)
                log_p[parent, term] = log_f_tail(statistic, df, left[which])
            else:
                log_p[parent, term] = log_chi_squared_tail(statistic, df)
        return np.nan_to_num(log_p)
