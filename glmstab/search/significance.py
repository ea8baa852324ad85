"""Selection by tests at a level alpha, as loops over R's `drop1` and `add1` do it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from glmstab.arrays import TINY, Bools, Floats, Ints
from glmstab.fit import Jackknife, Solutions
from glmstab.fit.separation import undetermined_by_separation
from glmstab.fit.updates import for_wald_tests, wald_statistics
from glmstab.search.criteria import Criterion
from glmstab.search.race import Race
from glmstab.search.ties import TOLERANCE

_UNDERFLOW = 1e-290  # a p-value, below which its logarithm comes from the tail's leading term
_NO_DF = 1e-9  # in place of 0 degrees of freedom, for a p-value of 1


def log_chi_squared_tail(statistic: Floats, df: Ints) -> Floats:
    """The log p-value, which still ranks statistics whose p-values underflow."""
    half, shape = np.clip(statistic, TINY, 1 / TINY) / 2, np.maximum(df, 1) / 2
    half, shape = np.broadcast_arrays(half, shape)
    tail, several = special.erfc(np.sqrt(half)), shape > 0.5  # the general function is twenty times as slow
    tail[several] = special.gammaincc(shape[several], half[several])
    logs, half, shape = np.log(tail), half[far := tail < _UNDERFLOW], shape[far]
    logs[far] = (shape - 1) * np.log(half) - half - special.gammaln(shape) - np.log(np.abs(1 - (shape - 1) / half))
    return logs


def log_f_tail(statistic: Floats, df: Ints, residual_df: Floats) -> Floats:
    """The same for an F test of `statistic / df`."""
    a, b = np.maximum(residual_df, _NO_DF) / 2, np.maximum(df, 1) / 2
    x = 1 / (1 + np.clip(statistic, 0, 1 / _UNDERFLOW) / (2 * a))
    tail = special.betainc(a, b, x)
    far = a * np.log(x) + (b - 1) * np.log1p(-x) - np.log(a) - special.betaln(a, b)
    return np.where(tail < _UNDERFLOW, far, np.log(tail))


@dataclass(frozen=True, eq=False)
class Significance(Criterion):
    """The least significant term leaves if p > `stay`. When none does, the most significant enters if p < `enter`."""

    enter: float
    stay: float
    test: str
    jackknife: Jackknife | None = None  # for the robust test

    @property
    def needs_dispersion(self) -> bool:
        return self.task.likelihood.shares_dispersion

    def merits(self, race: Race, contenders: Bools, ceiling: Floats) -> Floats:
        merits = self._merits(race, contenders & race.near.selected, ceiling, leaving=True)
        stays = merits.min(1, keepdims=True) >= np.where(ceiling < np.inf, -TOLERANCE, np.inf)[:, None]
        return np.minimum(merits, self._merits(race, contenders & ~race.near.selected & stays, ceiling, leaving=False))

    def _merits(self, race: Race, contenders: Bools, ceiling: Floats, leaving: bool) -> Floats:
        sign, bar = (-1, np.log(self.stay)) if leaving else (1, np.log(self.enter))
        if not contenders.any():
            return np.full(contenders.shape, np.inf)
        if self.test in ("wald", "robust"):
            return np.where(contenders, sign * (self.wald(race, contenders, leaving) - bar), np.inf)
        log_p = self.from_deviance(race.near.parents, race.near.rank, leaving)
        return race.run(lambda deviance: sign * (log_p(deviance) - bar), contenders, ceiling)

    def scale(self, models: Solutions) -> Floats:
        """(m,) the dispersion by which R's tests divide."""
        likelihood = self.task.likelihood
        if self.needs_dispersion:
            return self.dispersion[models.replicate]
        if likelihood.estimates_dispersion:
            return likelihood.dispersion(models.replicate, models.columns, models.optimum)
        return np.ones(len(models))

    def from_deviance(self, parents: Solutions, rank: Ints, leaving: bool) -> Callable[[Floats], Floats]:
        """A function from the deviances of moves, which lead to `rank` (m, T), to their log p-values."""
        likelihood, replicate = self.task.likelihood, parents.replicate[:, None]
        parent_rank = parents.rank(likelihood.matrix)[:, None]
        current, df = parents.deviance[:, None], np.abs(rank - parent_rank)
        residual_df = likelihood.size[replicate] - np.maximum(rank, parent_rank)
        by_likelihood = self.test == "lr" and likelihood.tests_by_log_l
        scale = 1 if by_likelihood or self.test == "f" else self.scale(parents)[:, None]
        unresolved = TOLERANCE * likelihood.unit(parents.replicate, parents.deviance)[:, None]

        def log_p(deviance: Floats) -> Floats:
            # A p-value near 1 moves with the root of the statistic, and would be decided by the solver's last digits.
            deviance = np.where(np.abs(deviance - current) < unresolved, current, deviance)
            smaller, larger = (deviance, current) if leaving else (current, deviance)
            if by_likelihood:
                return log_chi_squared_tail(
                    likelihood.minus_two_log_l(replicate, smaller) - likelihood.minus_two_log_l(replicate, larger), df
                )
            if self.test == "lr":
                return log_chi_squared_tail((smaller - larger) / scale, df)
            if self.needs_dispersion:
                left = likelihood.size - self.task.largest.rank(likelihood.matrix)
                return log_f_tail((smaller - larger) / self.dispersion[replicate], df, left[replicate])
            return log_f_tail((smaller / np.maximum(larger, TINY) - 1) * residual_df, df, residual_df)

        return log_p

    def wald(self, race: Race, contenders: Bools, leaving: bool) -> Floats:
        """(m, T) log p-values from the larger model's coefficients.

        A separated term's Wald statistic tends to 0 however strong the term is, so it gets the likelihood ratio.
        """
        near, likelihood = race.near, self.task.likelihood
        log_p, separated = np.zeros(contenders.shape), np.zeros_like(contenders)
        all_parents, all_terms = np.nonzero(contenders)
        for at in [slice(None)] if leaving else race.chunks(len(all_parents)):
            parent, term = all_parents[at], all_terms[at]
            larger, which = (near.parents, parent) if leaving else (near.fit(parent, term), np.arange(len(parent)))
            race.broken[parent[np.isnan(larger.deviance[which])]] = True
            log_p[parent, term] = self._wald_tail(larger, which, term)
            separated[parent, term] = self.task.terms_with(undetermined_by_separation(likelihood, larger))[which, term]
        if separated.any():
            race.fit(separated)
            by_ratio = replace(self, test="lr").from_deviance(near.parents, near.rank, leaving)(race.floor)
            log_p[separated] = by_ratio[separated]
            self.judged_by_ratio[near.parents.replicate] |= separated
        return np.nan_to_num(log_p)

    def _wald_tail(self, larger: Solutions, which: Ints, term: Ints) -> Floats:
        """Chi-squared; F with an estimated dispersion; Hotelling's T-squared with the jackknife's covariance."""
        likelihood, scale = self.task.likelihood, self.scale(larger)
        if self.jackknife is not None:
            covariance = self.jackknife.covariance(likelihood, larger.replicate, larger.columns, larger.optimum, scale)
            robust = for_wald_tests(likelihood, larger, covariance)
            statistic, df = wald_statistics(likelihood.matrix, self.task.terms, robust, which, term)
            clusters = self.jackknife.count(likelihood, larger.replicate)[which]
            return np.where(
                clusters > df, log_f_tail(statistic * (clusters - df) / (clusters - 1), df, clusters - df), 0
            )
        statistic, df = wald_statistics(
            likelihood.matrix, self.task.terms, for_wald_tests(likelihood, larger), which, term
        )
        if not likelihood.estimates_dispersion:
            return log_chi_squared_tail(statistic, df)
        source = self.task.largest[larger.replicate] if self.needs_dispersion else larger
        left = likelihood.size[larger.replicate] - source.rank(likelihood.matrix)
        return log_f_tail(statistic / scale[which], df, left[which])
