"""Selection by tests that are pooled over imputed data sets: D1 for Wald's, and D3 for the likelihood ratio."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit import Likelihood, Matrix, Solutions, fit, pooling
from glmstab.fit.datasets import DataSets
from glmstab.fit.separation import undetermined_by_separation
from glmstab.fit.updates import for_wald_tests
from glmstab.search.race import Race
from glmstab.search.significance import Significance, log_f_tail

_AS_GOOD_AS_INFINITE = 1e9  # degrees of freedom


class Pooled(NamedTuple):
    """A test per resample."""

    statistic: Floats  # F
    df: Ints
    denominator: Floats
    increase: Floats  # in variance, relative to that of complete data

    @property
    def log_p(self) -> Floats:
        tail = log_f_tail(self.statistic * self.df, self.df, np.minimum(self.denominator, _AS_GOOD_AS_INFINITE))
        return np.where(self.df > 0, tail, 0)


@dataclass(frozen=True, eq=False)
class PooledTests(Significance):
    @property
    def needs_dispersion(self) -> bool:
        """As in mice, each data set takes the dispersion of the larger of the two models."""
        return False

    def _merits(self, race: Race, contenders: Bools, ceiling: Floats, leaving: bool) -> Floats:
        sign, bar = (-1, np.log(self.stay)) if leaving else (1, np.log(self.enter))
        return np.where(contenders, sign * (self.of_moves(race, contenders, leaving) - bar), np.inf)

    def of_moves(self, race: Race, moves: Bools, leaving: bool) -> Floats:
        """(m, T) log p-values. Under separation in any data set, a term gets the likelihood ratio."""
        near, sets, log_p = race.near, self.task.datasets, np.zeros(moves.shape)
        all_parents, all_terms = sets.nonzero(moves)
        for at in sets.in_parts(len(all_parents), near.widest**2 + near.matrix.n):
            parent, term = all_parents[at], all_terms[at]
            larger, which = (near.parents, parent) if leaving else (near.fit(parent, term), np.arange(len(parent)))
            by_ratio, failed = np.full(len(parent), self.test == "lr"), np.isnan(larger.deviance[which])
            if self.test != "lr":
                log_p[parent, term] = self.by_wald(larger, which, term).log_p.repeat(sets.count)
                separated = undetermined_by_separation(self.task.likelihood, larger)
                by_ratio = sets.any(self.task.terms_with(separated)[which, term])
                self.judged_by_ratio[near.parents.replicate[parent[by_ratio]], term[by_ratio]] = True
            if by_ratio.any():
                smaller = near.fit(parent[by_ratio], term[by_ratio]) if leaving else near.parents[parent[by_ratio]]
                tests = self.by_ratio(larger[which[by_ratio]], smaller)
                log_p[parent[by_ratio], term[by_ratio]] = tests.log_p.repeat(sets.count)
                failed[by_ratio] |= np.isnan(smaller.deviance)
            race.broken[parent[failed]] = True
        return np.nan_to_num(log_p)

    def by_wald(self, models: Solutions, which: Ints, term: Ints) -> Pooled:
        """Of terms in the models `which`, whose data sets are side by side."""
        likelihood, sets, scale = self.task.likelihood, self.task.datasets, self.scale(models)
        matrix, at = likelihood.matrix, (models.replicate, models.columns, models.optimum)
        covariance: Floats
        if self.jackknife is None:
            reported, complete = (
                for_wald_tests(likelihood, models),
                likelihood.complete_df(models.replicate, models.rank(matrix)),
            )
            covariance = reported.covariance * scale[:, None, None]
        else:
            reported = for_wald_tests(likelihood, models, self.jackknife.covariance(likelihood, *at, scale))
            covariance, complete = reported.covariance, self.jackknife.count(likelihood, models.replicate) - 1
        slots, active = matrix.scatter(models.columns, np.arange(models.columns.shape[1])), models.active(matrix)
        found = Pooled(*(np.zeros(len(term) // sets.count, kind) for kind in (float, np.intp, float, float)))
        for places, columns in self.task.terms.by_width(term):
            model = which[places, None]
            real, own = sets.all(active[model, columns]), slots[model, columns]
            block = covariance[model[:, :, None], own[:, :, None], own[:, None]] * (real[:, :, None] & real[:, None])
            tests, estimates = places[:: sets.count] // sets.count, sets.grouped(reported.beta[model, own] * real)
            left = complete[which[places[:: sets.count]]]
            pooled = pooling.d1(estimates, sets.grouped(block), left)
            found.statistic[tests], found.denominator[tests], found.increase[tests] = pooled
            found.df[tests] = real[:: sets.count].sum(1)
        return found

    def by_ratio(self, larger: Solutions, smaller: Solutions) -> Pooled:
        """Of pairs of nested models, whose data sets are side by side."""
        likelihood, sets = self.task.likelihood, self.task.datasets
        df = sets.grouped(larger.rank(likelihood.matrix) - smaller.rank(likelihood.matrix)).max(1)
        pooled = (at_pooled_estimates(likelihood, sets, models) for models in (larger, smaller))
        own, shared = self.ratios(larger, larger.deviance, smaller.deviance), self.ratios(larger, *pooled)
        statistic, *others = pooling.d3(sets.grouped(own), sets.grouped(shared), df.clip(1))
        return Pooled(statistic.clip(0), df, *others)

    def ratios(self, larger: Solutions, least: Floats, other: Floats) -> Floats:
        likelihood, replicate = self.task.likelihood, larger.replicate
        if likelihood.tests_by_log_l:
            return likelihood.minus_two_log_l(replicate, other) - likelihood.minus_two_log_l(replicate, least)
        return (other - least) / self.scale(larger)


def at_pooled_estimates(likelihood: Likelihood, sets: DataSets, models: Solutions) -> Floats:
    """(m,) each data set's deviance at the mean of the slopes. As in mice, its other parameters are fitted again."""
    matrix, replicate, each = likelihood.matrix, models.replicate, np.arange(len(models))
    raw = sets.mean(likelihood.coefficients(models.columns, models.optimum))
    columns = matrix.indices(raw != 0)
    slopes = matrix.from_raw_units(columns, raw) * (columns >= matrix.intercept)
    offset = likelihood.all_linear(replicate, columns, slopes)
    level = Matrix(np.ones((matrix.n, 1)), matrix.intercept, matrix.auxiliaries)
    alone = replace(likelihood.subset(replicate), matrix=level, offset=offset, source=None)
    return fit(alone.unpenalised or alone, each, np.full((len(each), 1), matrix.intercept)).deviance
