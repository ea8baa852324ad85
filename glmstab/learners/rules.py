"""From a Procedure's words to the constraints, criterion and search that act on a design."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from glmstab.arrays import Bools, Ints
from glmstab.design import Design, Learned
from glmstab.design.probes import add_probes
from glmstab.errors import GlmstabError
from glmstab.fit import Jackknife, Likelihood
from glmstab.fit.datasets import ONE, DataSets
from glmstab.language.syntax import Node
from glmstab.learners.lasso import check_lasso, lasso_search
from glmstab.learners.ridge import ridge_search
from glmstab.learners.stacking import on_stacked
from glmstab.learners.width import check_width
from glmstab.procedure import CrossValidation, Ebic, Lasso, Mfp, Penalty, Procedure, Ridge
from glmstab.procedure.searches import Search
from glmstab.resample import ORIGINAL, Resamples
from glmstab.search import (
    NO_DISPERSION,
    Constraints,
    Criterion,
    CrossValidated,
    Information,
    Outcome,
    PooledTests,
    Significance,
    Task,
    Ties,
    abe,
    alternating,
    among,
    best_on_path,
    count_models,
    decorrelate,
    exhaustive,
    fastbw,
    mfp,
    screen,
    stepwise,
)


def kept_terms(procedure: Procedure, design: Design) -> Bools:
    """(T,) the terms that are in every model."""
    return Rules(procedure, design).constraints.kept


def search_space(procedure: Procedure, design: Design) -> int | None:
    """How many models the constraints allow; None if there are too many to count."""
    return count_models(Rules(procedure, design).constraints)


@dataclass(frozen=True, eq=False)
class Rules:
    procedure: Procedure
    design: Design

    @property
    def searching(self) -> Search:
        return self.procedure.searching

    @cached_property
    def constraints(self) -> Constraints:
        procedure, terms = self.procedure, self.design.terms
        keep = np.zeros(len(terms.labels), bool) if procedure.keep is None else self.design.term_mask(procedure.keep)
        return Constraints(terms, procedure.hierarchy, keep, procedure.max_terms)

    @cached_property
    def start(self) -> Bools:
        """(T,) the first model of a stepwise search, before any screening."""
        if self.procedure.start is not None:
            return self._stated(self.procedure.start, "start")
        return self.constraints.kept | (self.searching.drops or not self.searching.adds)

    @cached_property
    def candidates(self) -> Bools:
        return np.array([self._stated(node, "candidates") for node in self.procedure.candidates or ()])

    @property
    def allowed_candidates(self) -> Bools:
        return self.candidates[self.constraints.small_enough(self.candidates.sum(1))]

    @property
    def delta(self) -> float | None:
        """Within which of the best criterion models are averaged."""
        return None if self.procedure.average is None else self.procedure.average.delta

    @property
    def grows(self) -> bool:
        """Whether the search can do without the largest model."""
        return not (self.start.all() and (self.searching.from_largest or self.searching.stepwise))

    def _stated(self, node: Node, option: str) -> Bools:
        """A model that the user wrote out, with the kept terms."""
        model = self.design.term_mask(node) | self.constraints.kept
        lacking = self.constraints.closed(model[None])[0] & ~model
        if lacking.any():
            names = ", ".join(f"`{self.design.terms.labels[term]}`" for term in np.flatnonzero(lacking)[:5])
            raise GlmstabError(
                f"A model in `{option}` has an interaction without its parts: it lacks {names}.",
                node.span or self.procedure.span_of(option),
                "Write the interaction with `*`, or set `hierarchy=none`.",
            )
        return model

    def check(self) -> None:
        """Refuse, before any replicate runs, what no resample could satisfy."""
        procedure, constraints = self.procedure, self.constraints
        if isinstance(procedure.search, Lasso):
            check_lasso(procedure, self.design)
        if not constraints.small_enough(constraints.kept.sum()):
            raise GlmstabError(
                f"`max_terms={procedure.max_terms}` is fewer than the {constraints.kept.sum()} kept terms.",
                procedure.span_of("max_terms"),
                "`max_terms` counts kept terms, and the parts of kept interactions.",
            )
        self._check_width()
        if procedure.probes and not constraints.kept.all():  # their pass comes after the run, too late to be refused
            Rules(procedure, add_probes(self.design, procedure.probes, ~constraints.kept))._check_width()
        if self.searching.adds and not self.searching.drops and not constraints.small_enough(self.start.sum()):
            raise GlmstabError(
                f"`forward` starts from {self.start.sum()} terms, and cannot come down to `max_terms`.",
                procedure.span_of("max_terms"),
                "Use `both`, or start from fewer terms.",
            )
        if self.searching.listed and not constraints.small_enough(self.candidates.sum(1)).any():
            raise GlmstabError("Every candidate has more than `max_terms` terms.", procedure.span_of("max_terms"))

    def _check_width(self) -> None:
        first = self.candidates if self.searching.listed else self.start[None]
        check_width(self.procedure, self.design.terms, self.design.n, first)

    def task(
        self, likelihood: Likelihood, resamples: Resamples, datasets: DataSets = ONE, scope: Bools | None = None
    ) -> Task:
        """By default with all the terms in its scope."""
        shape = len(resamples), len(self.design.terms.labels)
        scope = np.ones(shape, bool) if scope is None else np.broadcast_to(scope, shape).copy()
        return Task(likelihood, self.constraints, scope, self.ties(resamples), self.grows, datasets)

    def ties(self, resamples: Resamples) -> Ties:
        draw, shuffled = partial(resamples.uniforms, "ties", 1), partial(self._term_places, resamples)
        return Ties(self.procedure.ties, draw, shuffled, resamples.external)

    def _term_places(self, resamples: Resamples) -> Ints:
        """(b, T) each term's place in each resample's own order. The original data keep the formula's.

        Places go to the terms alphabetically, so the order in which they were written changes nothing.
        """
        places = resamples.permutations(len(self._alphabetical))[:, self._alphabetical]
        places[resamples.numbers == ORIGINAL] = np.arange(places.shape[1])
        return places

    @cached_property
    def _alphabetical(self) -> Ints:
        names = [sorted(variables) for variables in self.design.terms.variables]
        return np.argsort(sorted(range(len(names)), key=names.__getitem__))

    def criterion(self, task: Task, resamples: Resamples) -> Criterion | None:
        procedure, form = self.procedure, self.procedure.criterion
        if form is None:
            return None
        if isinstance(form, CrossValidation):
            return CrossValidated(task, resamples.fold_counts(form.folds))
        if procedure.levels is not None:
            design, robust = self.design, procedure.test == "robust"
            jackknife = Jackknife.of(design.clusters, resamples.counts, design.population) if robust else None
            tests = Significance if task.datasets.count == 1 else PooledTests
            return tests(task, *procedure.levels, procedure.test or "lr", jackknife)
        k = 2 if procedure.k is None else procedure.k
        return Information(task, form.name, k, form.gamma if isinstance(form, Ebic) else 0)

    def screened(self, task: Task) -> tuple[Task, Bools]:
        """The task without the terms that fall before the search, and (b,) whether a fit for that failed."""
        form, limit, broken = self.procedure.screen, self.procedure.decorrelate, np.zeros(len(task.scope), bool)
        if form is not None and task.scope.size:
            scope, broken = screen(task, form.alpha, form.top)
            task = replace(task, scope=scope)
        if limit is not None:
            task = replace(task, scope=decorrelate(task, limit))
        return task, broken

    def search(self, task: Task, learned: Learned, resamples: Resamples) -> Outcome:
        form, criterion = self.procedure.search, self.criterion(task, resamples)
        if isinstance(form, Mfp) and task.scope.size:
            return mfp(task, form.select, form.alpha)
        if isinstance(form, Penalty) and task.datasets.count > 1:
            return on_stacked(self.task, self.search, task, learned, resamples)
        if isinstance(form, Ridge) and task.scope.size:
            return ridge_search(form, task, learned, resamples)
        if isinstance(form, Lasso) and task.scope.size:
            return lasso_search(form, self.design.kind, task, learned, resamples)
        if criterion is None or not task.scope.size:
            outcome = Outcome.of(task.scope)
            outcome.models, outcome.failure = task.largest, task.faults(task.largest)
            return outcome
        outcome = _RUNS[form.name](self, form, criterion)
        outcome.judged_by_ratio = criterion.judged_by_ratio
        if criterion.needs_dispersion:
            outcome.failure[np.isnan(criterion.dispersion)] = NO_DISPERSION
        return outcome


def _stepwise(rules: Rules, form: Any, criterion: Criterion) -> Outcome:
    start = rules.constraints.pruned(rules.start & criterion.task.scope)
    if rules.procedure.alternate:
        return alternating(criterion, start)
    if rules.procedure.whole_path:
        return best_on_path(criterion, start, rules.searching.drops)
    return stepwise(criterion, start, rules.searching.drops, rules.searching.adds)


def _among(rules: Rules, form: Any, criterion: Criterion) -> Outcome:
    return among(criterion, rules.allowed_candidates, rules.delta)


# How each search that compares models is run, given its form with the arguments.
_RUNS: dict[str, Callable[[Rules, Any, Criterion], Outcome]] = {
    **dict.fromkeys(("backward", "forward", "both"), _stepwise),
    "exhaustive": lambda rules, form, criterion: exhaustive(criterion, rules.delta),
    "abe": lambda rules, form, criterion: abe(criterion, form.tau, form.exact),
    "fastbw": lambda rules, form, criterion: fastbw(criterion, jointly=form.type == "residual"),
    "candidates": _among,
}
