"""The lasso as the search of a built-in learner."""

import numpy as np

from glmstab.design import Design, Learned
from glmstab.errors import GlmstabError
from glmstab.families import FAMILY_LINKS
from glmstab.fit import finish
from glmstab.procedure import Lasso, Procedure
from glmstab.resample import Resamples
from glmstab.search import Outcome, Task

_DISTRIBUTIONS = ("gaussian", "binomial", "poisson")
_NUDGE = 1e-8  # as for the predictions of any separated fit


def check_lasso(procedure: Procedure, design: Design) -> None:
    family = design.family
    if family.distribution not in _DISTRIBUTIONS:
        nearest = "`poisson`" if family.name == "negbin" else "`gaussian` with the log of the response"
        raise GlmstabError(
            f"`lasso` fits the gaussian, binomial and poisson families, not {family.name}.",
            procedure.span_of("family") or procedure.span_of("search"),
            f"Use {nearest}, or another search.",
        )
    if family.link.name != (usual := FAMILY_LINKS[family.name][0]):
        raise GlmstabError(
            f"`lasso` fits the {family.name} family with the {usual} link alone, not {family.link.name}.",
            procedure.span_of("link") or procedure.span_of("search"),
            "Remove `link`, or use another search.",
        )


def lasso_search(form: Lasso, task: Task, learned: Learned, resamples: Resamples) -> Outcome:
    from glmstab.search.lasso import LassoRule, lasso

    problem, kept = task.problem, task.constraints.kept
    y, limits = problem.y, None
    if kept.any():
        # No penalty holds the kept terms back, so they are aliased or diverge just as they would alone.
        alone = finish(task.aliasing, task.terms, task.everyone, np.broadcast_to(kept, task.scope.shape))
        limits = np.where(alone.aliased | alone.separated, alone.coefficients, 0)
        y = y + _NUDGE * alone.separated.any(axis=1, keepdims=True) * (problem.mean_response[:, None] - y)
    rule = LassoRule(task.constraints, problem.family, form.alpha, form.lambda_, form.q)
    held_out = resamples.fold_counts(form.folds) if rule.tunes else None
    places = task.ties.places_if_redundant(task.everyone, task.scope.shape[1])
    fits = lasso(rule, learned.X, y, problem.prior, problem.counts, problem.offset, held_out, task.scope, places)
    outcome = Outcome.of(fits.selected)
    outcome.failure, outcome.penalty = fits.failure, fits.penalty
    if not form.refit:
        outcome.coefficients, outcome.limits = fits.coefficients, limits
    return outcome
