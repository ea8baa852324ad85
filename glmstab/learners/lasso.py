"""The lasso as the search of a built-in learner."""

import numpy as np

from glmstab.arrays import Bools, Responses, dense
from glmstab.design import Design, Learned
from glmstab.errors import GlmstabError
from glmstab.fit import Likelihood, finish
from glmstab.models import ModelKind
from glmstab.procedure import Lasso, Procedure
from glmstab.resample import Resamples
from glmstab.search import Outcome, Task

_NUDGE = 1e-8  # as for the predictions of any separated fit


def check_lasso(procedure: Procedure, design: Design) -> None:
    kind = design.kind
    kind.require("lasso", "", procedure.span_of("family") or procedure.span_of("search"))
    if kind.link_name and kind.link_name != kind.links[0]:
        raise GlmstabError(
            f"`lasso` fits the {kind.name} family with the {kind.links[0]} link alone, not {kind.link_name}.",
            procedure.span_of("link") or procedure.span_of("search"),
            "Remove `link`, or use another search.",
        )


def lasso_search(form: Lasso, kind: ModelKind, task: Task, learned: Learned, resamples: Resamples) -> Outcome:
    from glmstab.search.lasso import LassoRule, lasso

    likelihood, kept = task.likelihood, task.constraints.kept
    y, limits = likelihood.y, None
    if kept.any():
        # No penalty holds the kept terms back, so they are aliased or diverge just as they would alone.
        alone = finish(task.aliasing, task.terms, task.everyone, np.broadcast_to(kept, task.scope.shape))
        limits, y = (
            np.where(alone.aliased | alone.separated, alone.coefficients, 0),
            _nudged(likelihood, alone.separated),
        )
    rule = LassoRule(task.constraints, kind, form.alpha, form.lambda_, form.q)
    held_out = resamples.fold_counts(form.folds) if rule.tunes else None
    places = task.ties.places_if_redundant(task.everyone, task.scope.shape[1])
    fits = lasso(
        rule, dense(learned.X), y, likelihood.prior, likelihood.counts, likelihood.offset, held_out, task.scope, places
    )
    outcome = Outcome.of(fits.selected)
    outcome.failure, outcome.penalty = fits.failure, fits.penalty
    if not form.refit:
        outcome.coefficients, outcome.limits = fits.coefficients, limits
    return outcome


def _nudged(likelihood: Likelihood, separated: Bools) -> Responses:
    """(b, n) with the outcomes of separated replicates moved a little towards their mean, so that their fits exist."""
    y = np.array(np.broadcast_to(likelihood.y, likelihood.counts.shape))
    outcome = y["status"] if y.dtype.names else y
    mean = np.vecdot(likelihood.weights, outcome) / likelihood.total_weight
    outcome += _NUDGE * separated.any(axis=1, keepdims=True) * (mean[:, None] - outcome)
    return y
