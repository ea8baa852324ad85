"""The whole procedure that a string states, as a learner."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from glmstab.arrays import Ints
from glmstab.design import Design
from glmstab.design.patterns import merge_patterns
from glmstab.errors import GlmstabError
from glmstab.fit import Matrix
from glmstab.learners.batch import Batch, matrix_for
from glmstab.learners.learner import FORM, Fits, Fitted, Route
from glmstab.learners.outcomes import Outcomes
from glmstab.learners.ranking import ranked
from glmstab.learners.rules import Rules
from glmstab.learners.selected import SelectedModel
from glmstab.learners.shrinkage import shrinkage_factors
from glmstab.learners.stated import in_detail
from glmstab.learners.steps import step_table
from glmstab.procedure import CrossValidation, Penalty, Procedure, Ridge, Shrink
from glmstab.resample import ORIGINAL, Resamples
from glmstab.search import HOPELESS, NO_CONVERGENCE, Members, Outcome


def builtin_learner(procedure: Procedure, design: Design) -> "Builtin":
    rules = Rules(procedure, design)
    rules.check()
    return Builtin(rules)


def jackknifes(procedure: Procedure, design: Design) -> bool:
    """Whether the standard errors and tests that are shown are the jackknife's."""
    return design.clusters is not None or procedure.test == "robust"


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
            n *= design.datasets
            return (n + 2 * min(n, p) ** 2) * 3 * (1 + folds) + 4 * n * p * (design.learns or p > n)
        each = n * (3 + 3 * folds + 2 * p * design.learns) + 4 * width * max(p, width) + 20 * p
        return each * (design.datasets + (design.datasets > 1))

    def on_patterns(self, design: Design) -> "tuple[Builtin, Design, Ints] | None":
        procedure = self.rules.procedure
        # Merged resamples know their rows by their numbers, and so cannot be cut into folds twice over.
        if procedure.shrink or design.datasets > 1:
            return None
        merged = merge_patterns(design, by_cluster=procedure.test == "robust")
        return merged and (Builtin(Rules(procedure, merged[0])), *merged)

    def fit(self, design: Design, resamples: Resamples) -> Fits:
        with np.errstate(all="ignore"):
            return self._shrunken(self._run(resamples)[0]).fits()

    def fit_one(self, design: Design, resample: Resamples) -> Fitted:
        procedure = self.rules.procedure
        with np.errstate(all="ignore"):
            found, outcome = self._run(resample, jackknifes(procedure, design))
            if found.failure[0] == HOPELESS and resample.numbers[0] == ORIGINAL:
                raise GlmstabError(
                    f"{HOPELESS[0].upper()}{HOPELESS[1:]}.",
                    procedure.span_of("search"),
                    "Set a small `max_terms`, use `screen(top=...)`, or search with `both`.",
                )
            found, searched = self._shrunken(found), outcome is not None and not found.failure[0]
            penalised = procedure.shrink is not None or (searched and procedure.penalises)
            model = in_detail(found.batch, found.fits(), found.last, found.members, penalised)
            shrinkage = None if found.factors is None else float(found.factors[0])
            fitted = replace(model.fitted(), shrinkage=shrinkage, members=found.members)
            if outcome is None or not searched:
                return fitted
            penalty = None if outcome.penalty is None else float(outcome.penalty[0])
            return self._with_search(replace(fitted, penalty=penalty), model, Route.of(outcome))

    def as_recorded(
        self, resample: Resamples, fits: Fits, route: Route | None, members: Members | None, penalised: bool
    ) -> Fitted:
        """What `fit_one` gave, from its `fits` and with no search. `penalised` coefficients are no fit's optimum."""
        rules, recorded, final = self.rules, fits.estimates, None
        assert recorded is not None and fits.selected is not None
        with np.errstate(all="ignore"):
            batch = Batch(
                rules.design, resample, rules.procedure.firth, self._matrix, jackknifes(rules.procedure, rules.design)
            )
            found = Outcomes(batch)
            if fits.usable[0] and not penalised and members is None and rules.design.datasets == 1:
                found.settle(np.zeros(1, np.intp), fits.selected, fits.by_term.get(FORM))
            if found.usable[0] and found.last is not None:
                final = replace(found.last, scoring=recorded.scoring)
            found.estimates = replace(recorded, p_values=found.estimates.p_values)
            found.failure, found.usable, found.selected = fits.failure, fits.usable, fits.selected
            found.screened, found.events, found.by_term = fits.screened, found.events | fits.events, fits.by_term
            found.auxiliary = found.auxiliary if fits.auxiliary is None else fits.auxiliary
            model = in_detail(batch, found.fits(), final, members, penalised)
            fitted = replace(model.fitted(), members=members)
            return fitted if route is None else self._with_search(fitted, model, route)

    def _with_search(self, fitted: Fitted, model: SelectedModel, route: Route) -> Fitted:
        path, ranking = partial(step_table, self.rules, model, route), partial(ranked, self.rules, model)
        return replace(fitted, route=route, path=path, ranking=ranking)

    def _shrunken(self, found: Outcomes) -> Outcomes:
        if (form := self.rules.procedure.shrink) is not None:
            found.shrink(shrinkage_factors(found.batch, form.folds, lambda fold: self._run(fold)[0].fits()))
        return found

    def _run(self, resamples: Resamples, robust: bool = False) -> tuple[Outcomes, Outcome | None]:
        rules, procedure = self.rules, self.rules.procedure
        whole = Batch(rules.design, resamples, procedure.firth, self._matrix, robust)
        batch, outcome = whole.imputed, None
        found = Outcomes(batch, procedure.average is not None)
        if procedure.screen is not None or procedure.decorrelate is not None:
            found.screened = np.zeros_like(found.selected)
        if len(sound := np.flatnonzero(found.failure == "")):
            likelihood, learned, part = batch.part(sound)
            task, broken = rules.screened(rules.task(likelihood, part, batch.datasets))
            outcome = rules.search(task, learned, part)
            outcome.failure[broken] = NO_CONVERGENCE
            found.take(sound, task, outcome)
        if procedure.failures in ("null", "full"):
            fallback = rules.constraints.kept | (procedure.failures == "full")
            # Where learning failed, the design holds nothing to fit but the intercept.
            learned = batch.learned
            shared = all(values is None or values.ndim == 1 for values in (learned.y, learned.offset))
            fittable = (learned.failure == "") | (shared and not fallback.any())
            found.settle(np.flatnonzero(~found.usable & fittable & (batch.likelihood.total_weight > 0)), fallback)
        return found.pooled(whole), outcome
