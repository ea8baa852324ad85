"""A batch's selected models, filled in as its replicates get them."""

from dataclasses import replace
from functools import partial

import numpy as np

from glmstab import powers
from glmstab.arrays import Bools, Floats, Ints, Texts, in_parts
from glmstab.fit import Final, finish
from glmstab.fit.pooling import by_rubin
from glmstab.learners.batch import Batch, linear_predictor, p_values
from glmstab.learners.learner import FORM, WEIGHT, Estimates, Fits, cases_met
from glmstab.learners.shrinkage import NO_FACTOR, shrunken
from glmstab.search import NO_CONVERGENCE, Constraints, Members, Outcome, Task

TERM_EVENTS = ("separated", "judged by ratio", "aliased", "not estimable", "absent level", "tied")


class Outcomes:
    def __init__(self, batch: Batch, averages: bool = False) -> None:
        self.batch, self.terms = batch, batch.design.terms
        count, size, p = len(batch.resamples), len(self.terms.labels), len(self.terms.owner)
        self.failure: Texts = batch.failures()
        self.usable, self.selected = np.zeros(count, bool), np.zeros((count, size), bool)
        self.screened: Bools | None = None
        self.estimates = Estimates(np.zeros((count, p)), np.full((count, p), np.nan), np.zeros((count, p)))
        self.auxiliary = np.full((count, len(batch.design.kind.auxiliary_names)), np.nan)
        self.events = {kind: np.zeros((count, size), bool) for kind in TERM_EVENTS}
        self.events["absent level"] |= batch.learned.absent
        kept = [FORM] * bool(self.terms.flexible) + [WEIGHT] * averages
        self.by_term: dict[str, Floats] = {name: np.zeros((count, size)) for name in kept}
        pooled = count * (batch.datasets.count > 1)
        self._variances, self._complete = np.full((pooled, p), np.nan), np.ones(pooled)
        # These describe the model of a batch of one.
        self.last: Final | None = None
        self.members: Members | None = None
        self.factors: Floats | None = None

    def settle(self, replicates: Ints, terms: Bools, forms: Floats | None = None) -> None:
        """Give some replicates a stated model: (T,) one for all, or (b, T) each its own. Forms are by default lines."""
        if len(replicates):
            scope, likelihood = np.broadcast_to(terms, self.selected.shape)[replicates], self.batch.likelihood
            unconstrained, outcome = Constraints(self.terms, "none", np.zeros(scope.shape[1], bool)), Outcome.of(scope)
            outcome.forms = None if forms is None else forms[replicates].astype(np.intp)
            task = Task(likelihood.subset(replicates), unconstrained, scope, datasets=self.batch.datasets)
            self.take(replicates, task, outcome)

    def take(self, replicates: Ints, task: Task, outcome: Outcome) -> None:
        """Keep a search's outcome for some replicates. An earlier failure stands, although a model is found."""
        sets, failure = task.datasets, task.datasets.worst(outcome.failure).copy()
        if self.screened is not None:
            self.screened[replicates] |= task.scope & (self.failure[replicates] == "")[:, None]
        self.events["tied"][replicates] |= outcome.tied
        if outcome.judged_by_ratio is not None:
            self.events["judged by ratio"][replicates] = outcome.judged_by_ratio
        if self.terms.flexible:
            forms = np.full(task.scope.shape, powers.LINEAR) if outcome.forms is None else outcome.forms
            task, self.by_term[FORM][replicates] = replace(task, offered=self.terms.offered(forms)), forms
        self._note_ranks(replicates, task)
        if outcome.members is not None:
            outcome.members = Members(*(values[failure[outcome.members.replicate] == ""] for values in outcome.members))
        if len(chosen := np.flatnonzero(failure == "")):
            selected, final = outcome.selected[chosen], self._final(replicates, task, outcome, chosen)
            at, good = replicates[chosen], sets.all(final.converged)
            failure[chosen[~good]] = NO_CONVERGENCE
            estimates = self.batch.estimates(at, selected, final)
            if sets.count > 1:
                self._variances[at], self._complete[at] = final.variances, self.batch.complete_df(at, final)
            at, self.last, self.members = at[good], final, outcome.members
            for name, values in vars(estimates).items():
                getattr(self.estimates, name)[at] = values[good]
            self.usable[at], self.selected[at], self.auxiliary[at] = True, selected[good], final.auxiliary[good]
            self.events["separated"][at] = task.terms_with(final.separated[good])
            if task.grows:
                self.events["aliased"][at] = task.terms_with(final.aliased[good])
            if WEIGHT in self.by_term:
                members = outcome.members or Members(chosen, selected, np.ones(len(chosen)))
                self.by_term[WEIGHT][at] = _weighted_sums(members, members.selected)[good]
        self.failure[replicates] = np.where(self.failure[replicates] == "", failure, self.failure[replicates])

    def _note_ranks(self, replicates: Ints, task: Task) -> None:
        if task.grows:  # what is aliased in the largest model says nothing of a search that never fits it
            self.events["not estimable"][replicates] = task.scope & ~task.terms_with(~task.aliasing.empty)
            return
        wanted = task.columns(task.everyone, task.scope)
        active = task.aliasing.independent(task.everyone, wanted)
        self.events["not estimable"][replicates] = task.scope & ~task.terms_with(active)
        self.events["aliased"][replicates] = task.terms_with(wanted & ~active) & task.terms_with(active)

    def _final(self, replicates: Ints, task: Task, outcome: Outcome, chosen: Ints) -> Final:
        if outcome.members is not None:
            return self._averaged(task, outcome.members)
        if outcome.coefficients is not None:
            auxiliary = (self.auxiliary if outcome.auxiliary is None else outcome.auxiliary)[chosen]
            limits = None if outcome.limits is None else outcome.limits[chosen]
            return Final.given(outcome.coefficients[chosen], auxiliary, limits)
        warm = outcome.models if outcome.models is None or len(chosen) == len(replicates) else outcome.models[chosen]
        jackknife, offered = self.batch.jackknife(replicates), None if task.offered is None else task.offered[chosen]
        return finish(task.aliasing, self.terms, chosen, outcome.selected[chosen], warm, jackknife, offered)

    def _averaged(self, task: Task, members: Members) -> Final:
        """A coefficient counts as 0 in the models that lack it."""
        parts = []
        for at in in_parts(len(members.weight), 4 * int(task.owned.sum(1).max()) ** 2 + 16 * len(self.terms.owner)):
            final = finish(task.aliasing, self.terms, members.replicate[at], members.selected[at])
            parts.append((final.scoring, final.coefficients, final.auxiliary, ~final.converged[:, None]))
        *estimates, auxiliary, failed = map(np.concatenate, zip(*parts, strict=True))
        mean = partial(_weighted_sums, members)
        scoring, coefficients = map(mean, estimates)
        limits = np.where(np.isfinite(coefficients), 0, coefficients)
        final = Final.given(scoring, self.batch.design.kind.averaged(auxiliary, mean, np.zeros((1, 1))), limits)
        return replace(final, converged=mean(failed)[:, 0] == 0)

    def pooled(self, whole: Batch) -> "Outcomes":
        """By Rubin's rules, for the batch whose imputed data sets these are."""
        if whole is self.batch:
            return self
        sets, own, kind = self.batch.datasets, Outcomes(whole), whole.design.kind
        first = slice(None, None, sets.count)

        def mean(values: Floats) -> Floats:
            return sets.grouped(values).mean(1)

        own.failure, own.usable, own.selected = self.failure[first], self.usable[first], self.selected[first]
        own.screened = None if self.screened is None else self.screened[first]
        own.by_term = {name: values[first] for name, values in self.by_term.items()}
        own.events = {name: sets.any(met)[first] for name, met in self.events.items()}
        coefficients, scoring = mean(self.estimates.coefficients), mean(self.estimates.scoring)
        each, variances = sets.grouped(self.estimates.coefficients), sets.grouped(self._variances)
        own.estimates = Estimates(
            coefficients, p_values(coefficients, *by_rubin(each, variances, self._complete[first, None])), scoring
        )
        if kind.auxiliary_names:
            shift = mean(_centres(self.batch, self.estimates.scoring)) - _centres(whole, scoring)
            own.auxiliary = kind.averaged(self.auxiliary, mean, shift)
        if self.members is not None:
            own.members = Members(*(values[self.members.replicate == 0] for values in self.members))
        return own

    def shrink(self, factors: Floats) -> None:
        """By (b,) factors. A model with no terms needs none."""
        self.factors = factors = np.where(self.selected.any(1), factors, 1)
        failure = np.where(self.usable & np.isnan(factors), NO_FACTOR, "").astype(object)
        if len(at := np.flatnonzero(self.usable & (failure == ""))):
            old = Estimates(*(values[at] for values in vars(self.estimates).values()))
            estimates, self.last = shrunken(self.batch, at, old, factors[at])
            for name, values in vars(estimates).items():
                getattr(self.estimates, name)[at] = values
            self.auxiliary[at], failure[at[~self.last.converged]] = self.last.auxiliary, NO_CONVERGENCE
        self.failure = np.where(self.failure == "", failure, self.failure)
        self.usable[failure != ""] = self.selected[failure != ""] = False

    def fits(self) -> Fits:
        predictor = self.batch.predictor(self.estimates.scoring, self.auxiliary, self.usable)
        events, by_term = self.events | cases_met(predictor, self.usable), self.by_term
        by_term = {name: values * self.selected for name, values in by_term.items()}
        return Fits(self.failure, self.usable, predictor, self.selected, self.screened, self.estimates, events, by_term)


def _weighted_sums(members: Members, values: np.ndarray) -> Floats:
    """Of (c, k) values, for each replicate that has members."""
    return np.add.reduceat(members.weight[:, None] * values, np.flatnonzero(np.diff(members.replicate, prepend=-1)))


def _centres(batch: Batch, scoring: Floats) -> Floats:
    """(b, 1) the mean linear predictors."""
    weights = batch.resamples.counts * batch.learned.weights
    return (np.vecdot(weights, linear_predictor(batch.learned, scoring)) / weights.sum(1))[:, None]
