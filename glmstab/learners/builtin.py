"""The whole procedure that a string states, as a learner."""

from dataclasses import dataclass, fields, replace
from functools import cached_property, partial

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, Texts
from glmstab.design import Design
from glmstab.design.patterns import merge_patterns
from glmstab.errors import GlmstabError
from glmstab.fit import Final, Matrix, finish
from glmstab.learners.batch import Batch, matrix_for
from glmstab.learners.learner import Estimates, Fits, Fitted, Route, cases_met
from glmstab.learners.rules import Rules
from glmstab.learners.selected import SelectedModel
from glmstab.learners.shrinkage import NO_FACTOR, shrinkage_factors, shrunken
from glmstab.learners.steps import step_table
from glmstab.procedure import CrossValidation, Penalty, Procedure, Ridge, Shrink
from glmstab.resample import ORIGINAL, Resamples
from glmstab.search import HOPELESS, NO_CONVERGENCE, Constraints, Outcome, Task

TERM_EVENTS = ("separated", "judged by ratio", "aliased", "not estimable", "absent level", "tied")


def builtin_learner(procedure: Procedure, design: Design) -> "Builtin":
    rules = Rules(procedure, design)
    rules.check()
    return Builtin(rules)


def jackknifes(procedure: Procedure, design: Design) -> bool:
    """Whether the standard errors and tests that are shown are the jackknife's."""
    return design.clusters is not None or procedure.test == "robust"


def fit_model(design: Design, terms: Bools, resample: Resamples, firth: bool = False, robust: bool = False) -> Fitted:
    """One stated model, with no search, on a batch of one."""
    with np.errstate(all="ignore"):
        return _stated(Batch(design, resample, firth, robust=robust), terms).fitted()


def jackknifed_p_values(design: Design, selected: Bools, resamples: Resamples, firth: bool) -> Floats:
    """(b, p) for the models with (b, T) `selected` terms. A run leaves these, which are dear, until they are wanted."""
    with np.errstate(all="ignore"):
        return _stated(Batch(design, resamples, firth, robust=True), selected).estimates.p_values


def _stated(batch: Batch, terms: Bools) -> "_Results":
    results = _Results(batch)
    results.settle(np.flatnonzero(results.failure == ""), terms)
    return results


@dataclass(frozen=True, eq=False)
class Builtin:
    rules: Rules

    def __reduce__(self) -> tuple[type, tuple[Rules]]:
        return Builtin, (self.rules,)  # a worker makes its own matrix

    @cached_property
    def _matrix(self) -> Matrix | None:
        design = self.rules.design
        return None if design.learns else matrix_for(design, design.X)

    def floats_needed(self, design: Design) -> int:
        procedure, n, p = self.rules.procedure, design.n, len(design.terms.owner)
        reduced = self.rules.grows or procedure.screen is not None
        forms = (procedure.criterion, procedure.search, procedure.shrink)
        folds = sum(form.folds for form in forms if isinstance(form, CrossValidation | Penalty | Shrink))
        width = 0 if procedure.searching.penalised else min(p, 50) if reduced else p
        width += len(design.kind.auxiliary_names)
        if isinstance(procedure.search, Ridge):  # each fold has its own fit, and wide data their own columns
            return (n + 2 * min(n, p) ** 2) * 3 * (1 + folds) + 4 * n * p * (design.learns or p > n)
        return n * (3 + 3 * folds + 2 * p * design.learns) + 4 * width * max(p, width) + 20 * p

    def on_patterns(self, design: Design) -> "tuple[Builtin, Design, Ints] | None":
        procedure = self.rules.procedure
        # Merged resamples know their rows by their numbers, and so cannot be cut into folds twice over.
        merged = None if procedure.shrink else merge_patterns(design, by_cluster=procedure.test == "robust")
        return merged and (Builtin(Rules(procedure, merged[0])), *merged)

    def fit(self, design: Design, resamples: Resamples) -> Fits:
        with np.errstate(all="ignore"):
            return self._shrunken(self._run(resamples)[0]).fits()

    def fit_one(self, design: Design, resample: Resamples) -> Fitted:
        with np.errstate(all="ignore"):
            results, task, outcome = self._run(resample, jackknifes(self.rules.procedure, design))
            results = self._shrunken(results)
            if results.failure[0] == HOPELESS and resample.numbers[0] == ORIGINAL:
                raise GlmstabError(
                    f"{HOPELESS[0].upper()}{HOPELESS[1:]}.",
                    self.rules.procedure.span_of("search"),
                    "Set a small `max_terms`, use `screen(top=...)`, or search with `both`.",
                )
            if task is None or outcome is None or results.failure[0]:
                return results.fitted()
            fitted = self._with_path(results.fitted(), results.batch, task, Route.of(outcome))
            return fitted if outcome.penalty is None else replace(fitted, penalty=float(outcome.penalty[0]))

    def as_recorded(self, resample: Resamples, fits: Fits, route: Route | None, penalised: bool) -> Fitted:
        """What `fit_one` gave, from its `fits` and with no search. `penalised` coefficients are no fit's optimum."""
        rules, recorded = self.rules, fits.estimates
        assert recorded is not None and fits.selected is not None
        with np.errstate(all="ignore"):
            robust = jackknifes(rules.procedure, rules.design)
            batch = Batch(rules.design, resample, rules.procedure.firth, self._matrix, robust)
            results, final, coefficients = _Results(batch), None, recorded.coefficients
            if fits.usable[0] and not penalised:
                results.settle(np.zeros(1, np.intp), fits.selected)
            if results.usable[0] and results.last is not None:
                final = replace(results.last, scoring=recorded.scoring)
            elif fits.usable[0]:
                auxiliary = np.zeros((1, 0)) if fits.auxiliary is None else fits.auxiliary
                final = Final.given(recorded.scoring, auxiliary, np.where(np.isfinite(coefficients), 0, coefficients))
            results.estimates = replace(recorded, p_values=results.estimates.p_values)
            results.failure, results.usable, results.selected = fits.failure, fits.usable, fits.selected
            results.screened, results.last = fits.screened, final
            results.events |= fits.events
            results.auxiliary = results.auxiliary if fits.auxiliary is None else fits.auxiliary
            if route is None:
                return results.fitted()
            scope = np.ones_like(fits.selected) if fits.screened is None else fits.screened
            task = Task(batch.likelihood, rules.constraints, scope, rules.ties(resample), rules.grows)
            return self._with_path(results.fitted(), batch, task, route)

    def _with_path(self, fitted: Fitted, batch: Batch, task: Task, route: Route) -> Fitted:
        criterion = self.rules.criterion(task, batch.resamples)
        final = fitted.details.final if fitted.details and self.rules.procedure.penalises else None
        return replace(fitted, route=route, path=partial(step_table, batch, task, criterion, route, final))

    def _shrunken(self, results: "_Results") -> "_Results":
        if (form := self.rules.procedure.shrink) is not None:
            results.shrink(shrinkage_factors(results.batch, form.folds, lambda fold: self._run(fold)[0].fits()))
        return results

    def _run(self, resamples: Resamples, robust: bool = False) -> tuple["_Results", Task | None, Outcome | None]:
        rules, procedure = self.rules, self.rules.procedure
        batch = Batch(rules.design, resamples, procedure.firth, self._matrix, robust)
        results, task, outcome = _Results(batch), None, None
        if procedure.screen is not None or procedure.decorrelate is not None:
            results.screened = np.zeros_like(results.selected)
        if len(sound := np.flatnonzero(results.failure == "")):
            likelihood, learned, part = batch.part(sound)
            everything = np.ones((len(sound), results.selected.shape[1]), bool)
            task, broken = rules.screened(
                Task(likelihood, rules.constraints, everything, rules.ties(part), rules.grows)
            )
            outcome = rules.search(task, learned, part)
            outcome.failure[broken] = NO_CONVERGENCE
            results.take(sound, task, outcome)
        if procedure.failures in ("null", "full"):
            fallback = rules.constraints.kept | (procedure.failures == "full")
            # Where learning failed, the design holds nothing to fit but the intercept.
            learned = batch.learned
            shared = all(values is None or values.ndim == 1 for values in (learned.y, learned.offset))
            fittable = (learned.failure == "") | (shared and not fallback.any())
            results.settle(np.flatnonzero(~results.usable & fittable & (batch.likelihood.total_weight > 0)), fallback)
        return results, task, outcome


class _Results:
    """The arrays of a batch's Fits, filled in as its replicates get their models."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.terms = batch, batch.design.terms
        count, size, p = len(batch.resamples), len(self.terms.labels), len(self.terms.owner)
        self.failure: Texts = batch.failures()
        self.usable, self.selected = np.zeros(count, bool), np.zeros((count, size), bool)
        self.screened: Bools | None = None
        self.estimates = Estimates(np.zeros((count, p)), np.full((count, p), np.nan), np.zeros((count, p)))
        self.auxiliary = np.full((count, len(batch.design.kind.auxiliary_names)), np.nan)
        self.events = {kind: np.zeros((count, size), bool) for kind in TERM_EVENTS}
        self.events["absent level"] |= batch.learned.absent
        self.last: Final | None = None
        self.factors: Floats | None = None

    def settle(self, replicates: Ints, terms: Bools) -> None:
        """Give some replicates a stated model: (T,) one for all, or (b, T) each its own."""
        if len(replicates):
            scope = np.broadcast_to(terms, self.selected.shape)[replicates]
            task = Task(
                self.batch.likelihood.subset(replicates),
                Constraints(self.terms, "none", np.zeros(scope.shape[1], bool)),
                scope,
            )
            self.take(replicates, task, Outcome.of(scope))

    def take(self, replicates: Ints, task: Task, outcome: Outcome) -> None:
        """Keep a search's outcome for some replicates. An earlier failure stands, although a model is found."""
        failure, chosen = outcome.failure.copy(), np.flatnonzero(outcome.failure == "")
        if self.screened is not None:
            self.screened[replicates] |= task.scope & (self.failure[replicates] == "")[:, None]
        self.events["tied"][replicates] |= outcome.tied
        if outcome.judged_by_ratio is not None:
            self.events["judged by ratio"][replicates] = outcome.judged_by_ratio
        # What is aliased in the largest model says nothing of a search that never fits it.
        if not task.grows:
            wanted = self.terms.columns(task.scope)
            active = task.aliasing.independent(task.everyone, wanted)
            self.events["not estimable"][replicates] = task.scope & ~task.terms_with(active)
            self.events["aliased"][replicates] = task.terms_with(wanted & ~active) & task.terms_with(active)
        else:
            self.events["not estimable"][replicates] = task.scope & ~task.terms_with(~task.aliasing.empty)
        if len(chosen):
            selected = outcome.selected[chosen]
            if outcome.coefficients is not None:
                limits = None if outcome.limits is None else outcome.limits[chosen]
                auxiliary = (self.auxiliary if outcome.auxiliary is None else outcome.auxiliary)[chosen]
                final = Final.given(outcome.coefficients[chosen], auxiliary, limits)
            else:
                warm = (
                    outcome.models if outcome.models is None or len(chosen) == len(failure) else outcome.models[chosen]
                )
                final = finish(task.aliasing, self.terms, chosen, selected, warm, self.batch.jackknife(replicates))
            failure[chosen[~final.converged]] = NO_CONVERGENCE
            at, good = replicates[chosen], final.converged
            estimates = self.batch.estimates(at, selected, final)
            at, self.last = at[good], final
            for field in fields(estimates):
                getattr(self.estimates, field.name)[at] = getattr(estimates, field.name)[good]
            self.usable[at], self.selected[at], self.auxiliary[at] = True, selected[good], final.auxiliary[good]
            self.events["separated"][at] = task.terms_with(final.separated[good])
            if task.grows:
                self.events["aliased"][at] = task.terms_with(final.aliased[good])
        self.failure[replicates] = np.where(self.failure[replicates] == "", failure, self.failure[replicates])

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
        events = self.events | cases_met(predictor, self.usable)
        return Fits(self.failure, self.usable, predictor, self.selected, self.screened, self.estimates, events)

    def fitted(self) -> Fitted:
        fitted = SelectedModel(self.batch, self.fits(), self.last).fitted()
        return fitted if self.factors is None else replace(fitted, shrinkage=float(self.factors[0]))
