"""The multivariable fractional polynomial procedure (Sauerbrei and Royston, 1999), for all replicates in lock-step."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import special

from glmstab import powers
from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit import Aliasing, Neighbours, Solutions, merge
from glmstab.fit.exchanges import Exchanges
from glmstab.search.pooled import PooledTests
from glmstab.search.race import Race
from glmstab.search.significance import log_chi_squared_tail
from glmstab.search.task import Outcome, Task
from glmstab.search.ties import TOLERANCE

_MOST_CYCLES = 20  # as in R's mfp; forms that go round in a circle stay as the last cycle leaves them
_OUT = -1


def mfp(task: Task, select: float, alpha: float) -> Outcome:
    """Each term in turn gets the closed test, with the others' forms fixed, until the forms hold still."""
    terms, count = task.terms, task.scope.shape[1]
    forms = np.full(task.scope.shape, powers.LINEAR)
    linear, test = replace(task, offered=terms.offered(forms)), _ClosedTest(task, select, alpha)
    outcome, models = Outcome.of(task.scope), linear.largest
    outcome.failure = task.faults(models)
    models, order, unchanged = models[outcome.failure == ""], _by_significance(linear), np.zeros(len(forms), np.intp)
    for visit in range(_MOST_CYCLES * count):
        # Once no other term has changed since a term's last test, that test would give the same again.
        if not len(models := models[(unchanged < count)[models.replicate] & (outcome.failure == "")[models.replicate]]):
            break
        replicate = models.replicate
        term = order[replicate, visit % count]
        before = np.where(outcome.selected[replicate, term], forms[replicate, term], _OUT)
        form, models = test.run(models, outcome.selected[replicate], forms[replicate], term)
        outcome.failure[replicate] = task.faults(models)
        outcome.selected[replicate, term], forms[replicate, term] = (
            form != _OUT,
            np.where(form == _OUT, powers.LINEAR, form),
        )
        unchanged[replicate] = np.where(form == before, unchanged[replicate] + 1, 1)
    outcome.forms = forms
    return outcome


def _by_significance(linear: Task) -> Ints:
    """(b, T) the terms by their likelihood-ratio p-values in the model where all are lines."""
    largest, everything = linear.largest, linear.scope
    near = Neighbours(
        linear.aliasing, linear.terms, largest, everything, everything & (linear.faults(largest) == "")[:, None]
    )
    race = Race(near, np.full(everything.shape, np.inf))
    race.fit(near.movable & ~race.known)
    statistic = (race.floor - largest.deviance[:, None]) / _dispersion(linear, largest)[:, None]
    log_p = linear.datasets.mean(log_chi_squared_tail(statistic, near.parent_rank[:, None] - near.rank))
    return np.lexsort((linear.ties.places(linear.everyone, log_p.shape[1]), np.round(log_p / TOLERANCE)))


def _dispersion(task: Task, models: Solutions) -> Floats:
    if not task.likelihood.estimates_dispersion:
        return np.ones(len(models))
    return task.likelihood.dispersion(models.replicate, models.columns, models.optimum)


class _ClosedTest:
    """The most flexible form against none, then against the line, and then against the best single power."""

    def __init__(self, task: Task, select: float, alpha: float) -> None:
        self.task, self.aliasing, count = task, Aliasing(task.likelihood, None), task.scope.shape[1]
        self.degree, self.select, self.alpha = np.zeros(count, np.intp), np.full(count, select), np.full(count, alpha)
        for own in task.terms.flexible:
            self.degree[own.term], self.select[own.term] = own.degree, own.select or select
            self.alpha[own.term] = own.alpha or alpha

    def run(self, current: Solutions, selected: Bools, forms: Ints, term: Ints) -> tuple[Ints, Solutions]:
        """The form of one term per model, or _OUT; and the models that result, with a NaN deviance if a fit failed."""
        task, mean, each = self.task, self.task.datasets.mean, np.arange(len(term))
        constraints, matrix, own = (
            task.constraints,
            task.likelihood.matrix,
            np.arange(selected.shape[1]) == term[:, None],
        )
        inside, degree = selected[each, term], self.degree[term]
        offered = task.terms.offered(np.where(own, powers.LINEAR, forms))
        exchanges = Exchanges(self.aliasing, current)
        without, line = (
            exchanges.fit(task.terms.columns(terms) & offered) for terms in (selected & ~own, selected | own)
        )
        df = np.where(degree > 0, 2 * degree, np.ceil(mean(1.0 * (line.rank(matrix) - without.rank(matrix)))))
        needed = self._needed(line, term)
        out_above = mean(without.deviance) - needed(self.select[term], df)
        out_above[(inside & ~constraints.droppable(selected)[each, term]) | (self.select[term] == 1)] = np.inf
        out_above[~inside & ~constraints.addable(selected)[each, term]] = -np.inf
        out_above[(df == 0) & (out_above < np.inf)] = -np.inf
        line_above = mean(line.deviance) - needed(self.alpha[term], df - 1)

        # Only a form that would pass one of the tests that the line has not passed already need be found.
        ceiling = np.where(mean(line.deviance) <= out_above, line_above, np.maximum(out_above, line_above))
        form, best = self._best(exchanges, without, term, degree, ceiling)
        reached = np.fmin(mean(best.deviance), mean(line.deviance))
        curved = (degree > 0) & (reached <= np.minimum(line_above, out_above)) & (form != _OUT)
        enough = reached + needed(self.alpha[term], np.full(len(term), 2))
        single, simpler = self._best(exchanges, without, term, 1 * (curved & (degree == 2)), enough)
        out, by_single = reached > out_above, single != _OUT
        form = np.select([out, by_single, curved], [_OUT, single, form], powers.LINEAR)
        chosen = [
            (each, line),
            *((each[at], fits[at]) for at, fits in ((curved, best), (by_single, simpler), (out, without))),
        ]
        models = merge(chosen, matrix)
        failed = np.isnan(without.deviance + line.deviance)
        return form, replace(models, deviance=np.where(failed, np.nan, models.deviance)).compact(matrix)

    def _needed(self, line: Solutions, term: Ints) -> Callable[[Floats, Floats], Floats]:
        """A function from a level and degrees of freedom to the fall in the mean deviance that is significant.

        As in R's mfp, a dispersion is that of the line. Over imputations, the fall is discounted as in D3, by the
        relative increase in the variance of the line's coefficients.
        """
        sets = self.task.datasets
        increase: Floats = np.zeros(len(term))
        if sets.count > 1:
            tests = PooledTests(self.task, 1, 1, "wald").by_wald(line, np.arange(len(term)), term)
            increase = np.nan_to_num(tests.increase).repeat(sets.count)
        scale, excess = sets.mean(_dispersion(self.task, line)), increase * (sets.count - 1) / (sets.count + 1)
        return lambda level, df: scale * ((1 + increase) * special.chdtri(np.maximum(df, 1), level) + df * excess)

    def _best(
        self, exchanges: Exchanges, without: Solutions, term: Ints, degree: Ints, ceiling: Floats
    ) -> tuple[Ints, Solutions]:
        """Of the forms of each model's degree, the best under its ceiling; else _OUT, with an infinite deviance."""
        form, parts = (
            np.full(len(term), _OUT),
            [(np.arange(len(term)), replace(without, deviance=np.full(len(term), np.inf)))],
        )
        for wanted in (1, 2):
            if len(at := np.flatnonzero((degree == wanted) & (ceiling > -np.inf))):
                listed, first = np.flatnonzero(wanted == powers.DEGREES), self.task.terms.bounds[term[at]]
                columns = first[:, None, None] + powers.COLUMNS[listed, :wanted]
                choice, models = exchanges.best(at, without.columns[at], columns, ceiling[at], self.task.datasets)
                form[at[choice >= 0]] = listed[choice[choice >= 0]]
                parts.append((at[choice >= 0], models))
        return form, merge(parts, self.task.likelihood.matrix)
