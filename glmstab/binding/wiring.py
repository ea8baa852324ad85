"""From a procedure and data to a design, a learner and a run."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from glmstab import procedure as forms
from glmstab.arrays import Ints
from glmstab.binding.schemes import build_scheme, units_of
from glmstab.binding.starts import refuse_dead_end
from glmstab.design import Design, build_design
from glmstab.design.expr.source import as_frame
from glmstab.design.imputation.attaching import by_chained_equations, from_copies
from glmstab.design.imputation.copies import Copies
from glmstab.design.inference import ModelOptions
from glmstab.design.rows import after_dropping
from glmstab.design.subset import refuse_other_rows
from glmstab.engine import Job, Run, start
from glmstab.engine.job import MAX_BATCH
from glmstab.errors import GlmstabError, did_you_mean
from glmstab.fit.likelihood import CONSTANT_RESPONSE
from glmstab.language.syntax import Name
from glmstab.learners import builtin_learner, check_width, remedy_for
from glmstab.learners.learner import Fitted, Learner
from glmstab.learners.rules import kept_terms
from glmstab.learners.user import UserLearner
from glmstab.metrics import Metric
from glmstab.models.choice import choose_metrics
from glmstab.procedure import MAX_REPLICATES, OPTIONS, Procedure
from glmstab.resample import Bootstrap, Given, Scheme, read_positions
from glmstab.summaries.performance import ScoreBatch

_NAMED_BY_DESIGN = (
    "family",
    "link",
    "event",
    "horizon",
    "weights",
    "freq",
    "cluster",
    "strata",
    "order",
    "impute",
    "hierarchy",
)


@dataclass(frozen=True)
class Extras:
    """The keywords that hold Python objects or steer the machine, and so are no part of a procedure string."""

    resamples: Any = None
    learner: Any = None
    loss: Any = None
    prepare: Any = None
    functions: Mapping[str, Callable[..., Any]] | None = None
    n_jobs: int | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        whole = isinstance(self.n_jobs, int | np.integer) and not isinstance(self.n_jobs, bool)
        if self.n_jobs is not None and not (whole and self.n_jobs):
            raise GlmstabError(f"`n_jobs` must be a number of workers, or -1 for one per core, not {self.n_jobs!r}.")
        if not isinstance(self.progress, bool | np.bool_ | None):
            raise GlmstabError(f"`progress` must be True, False or None, not {self.progress!r}.")
        if self.prepare is not None and callable(self.learner) and not hasattr(self.learner, "fit"):
            raise GlmstabError(
                "A learner function gets the columns as they are, so `prepare=` would not reach it.",
                fix="Do that step inside the function.",
            )


@dataclass(frozen=True, eq=False)
class BoundProcedure:
    """A procedure bound to data, and fitted once."""

    procedure: Procedure
    design: Design
    learner: Learner
    metrics: tuple[Metric, ...]
    seed: int

    def fit(self) -> Fitted:
        original = Bootstrap(units_of(self.design), self.seed).original()
        fitted = self.learner.fit_one(self.design, original)
        if failure := fitted.fits.failure[0]:
            with after_dropping(self.design.dropped, self.design.n, self.design.dropped_by):
                raise self._refusal(failure)
        return fitted

    def _refusal(self, failure: str) -> GlmstabError:
        formula = self.procedure.formula
        if failure == CONSTANT_RESPONSE:
            message = f"`{self.design.response_label}` has the same value in every analysed row."
            return GlmstabError(message, formula.response.span, "A model needs a response that varies.")
        remedy = remedy_for(failure, self.design, resampled=False)
        return GlmstabError(f"The procedure fails on the original data: {failure}", formula.span, remedy)


def check_keywords(options: Mapping[str, Any]) -> None:
    """Catch a slip in a call's own keywords, which `parse` knows nothing of."""
    own = [field.name for field in fields(Extras)]
    for name in options:
        fix = None if name.lower() in OPTIONS else did_you_mean(name, [*own, *OPTIONS])
        if name in own:
            raise GlmstabError(f"`{name}` has no use here.", fix=f"Only `bootstrap` and `compare` take `{name}`.")
        if fix and fix == did_you_mean(name, own):
            raise GlmstabError(f"There is no keyword `{name}`.", fix=fix)


def draw_seed() -> int:
    """Short enough to type, legal in R, and from no global generator."""
    return secrets.randbelow(10**9)


def design_for(
    procedure: Procedure,
    data: Any,
    extras: Extras,
    only: Ints | None = None,
    ids: tuple[str, ...] | None = None,
    nested: bool = True,
) -> Design:
    """`only`, `ids` and `nested` are as `build_design` takes them."""
    build = partial(_built, procedure, extras, nested)
    if procedure.imputed is not None:
        copies = Copies.of(as_frame(data), Name(procedure.imputed, span=procedure.span_of("imputed")))
        first, named = build(copies.frame(0), False, only, ids), set(procedure.columns) - {procedure.imputed}
        if procedure.subset is not None and ids is None:
            refuse_other_rows(procedure.subset, copies, first.recipe.functions)
        return from_copies(copies, first, tuple(sorted(named)), lambda frame: build(frame, True, None, first.ids))
    design, form = build(data, procedure.impute is not None, only, ids), procedure.impute
    return by_chained_equations(design, form.m, form.iterations) if isinstance(form, forms.Mice) else design


def _built(
    procedure: Procedure,
    extras: Extras,
    nested: bool,
    data: Any,
    impute: bool,
    only: Ints | None,
    ids: tuple[str, ...] | None,
) -> Design:
    spans = {name: procedure.span_of(name) for name in _NAMED_BY_DESIGN}
    return build_design(
        procedure.formula,
        data,
        ModelOptions(
            procedure.family, procedure.link, dict(procedure.family_settings), procedure.event, procedure.horizon, spans
        ),
        weights=procedure.weights,
        freq=procedure.freq,
        cluster=procedure.cluster,
        strata=procedure.strata,
        order=procedure.resample.order if isinstance(procedure.resample, forms.Block) else None,
        subset=procedure.subset if ids is None else None,  # rows that were analysed before are the subset
        impute=impute,
        prepare=extras.prepare,
        functions=extras.functions,
        hierarchy=procedure.hierarchy,
        nested=nested,
        split=procedure.split,
        only=only,
        ids=ids,
        admit=partial(check_width, procedure) if extras.learner is None and ids is None else None,
    )


def bind(procedure: Procedure, design: Design, extras: Extras, show_seed: bool = True) -> BoundProcedure:
    """Resolve the defaults that depend on data or chance, so that the procedure's `str` repeats the run."""
    seed = draw_seed() if procedure.seed is None else procedure.seed
    resolved: dict[str, Any] = {"seed": seed} if show_seed and procedure.seed is None else {}
    if design.family_inferred:
        resolved["family"] = design.kind.name
        if procedure.event is None and design.event not in (None, "1", "TRUE"):
            resolved["event"] = design.event
    if isinstance(procedure.search, forms.Lasso) and procedure.search.pfer:
        resolved["search"] = _within_bound(procedure, procedure.search, design)
    procedure = procedure.updated(**resolved)
    metrics = choose_metrics(procedure.metrics, design.kind, loss=extras.loss, span=procedure.span_of("metrics"))
    if extras.learner is None:
        builtin = builtin_learner(procedure, design)
        refuse_dead_end(builtin.rules)
        return BoundProcedure(procedure, design, builtin, metrics, seed)
    learner = UserLearner.of(extras.learner, procedure, design)
    return BoundProcedure(procedure.updated(search="fixed"), design, learner, metrics, seed)  # no built-in search runs


def _within_bound(procedure: Procedure, form: forms.Lasso, design: Design) -> forms.Lasso:
    terms = int((~kept_terms(procedure, design)).sum())
    if (found := form.within_bound(terms, procedure.B / 2 if isinstance(procedure.B, int) else 1)).q:
        return found
    message = f"Among {terms:,} terms, even selecting one per resample breaks this bound."
    raise GlmstabError(message, procedure.span_of("pfer"), "Raise `pfer` or `cutoff`.")


def scheme_and_fit(model: BoundProcedure, resamples: Any, keyword_b: bool) -> tuple[Scheme, Fitted]:
    """A scheme is checked before the first fit, which may be slow, unless it is made from that fit.

    `resamples`, being a keyword, wins over a `B` in the string, but must agree with one that is a keyword too.
    """
    procedure, design = model.procedure, model.design
    if resamples is not None:
        given = _given(procedure, design, model.seed, resamples)
        if keyword_b and given.limit != procedure.B:
            raise GlmstabError(f"`B` is {procedure.B}, but `resamples` holds {given.limit}.", fix="Leave out `B`.")
        return given, model.fit()
    if isinstance(procedure.resample, forms.Simulated):
        original = model.fit()
        return build_scheme(procedure, design, model.seed, original), original
    return build_scheme(procedure, design, model.seed), model.fit()


def _given(procedure: Procedure, design: Design, seed: int, resamples: Any) -> Scheme:
    drawing = {
        "resample": procedure.resample != forms.Bootstrap(),
        "rng": procedure.rng is not None,
        "B": not isinstance(procedure.B, int),
    }
    for option in filter(drawing.get, drawing):
        message = f"`resamples=` gives the resamples, so `{option}` has none to draw."
        raise GlmstabError(message, procedure.span_of(option), "Remove one of the two.")
    rows = read_positions(resamples, design.n)
    if len(rows) > MAX_REPLICATES:
        raise GlmstabError(f"{len(rows):,} resamples are more than the limit of {MAX_REPLICATES:,}.")
    return Given(units_of(design), seed, rows)


def run_model(model: BoundProcedure, scheme: Scheme, original: Fitted, extras: Extras) -> Run:
    procedure = model.procedure
    if scheme.limit is not None and procedure.B != "exact":
        procedure = procedure.updated(B=scheme.limit)
    if isinstance(procedure.B, forms.Auto) and original.fits.selected is None:
        raise GlmstabError(
            "`B=auto` watches inclusion frequencies, and this learner does not say what it selected.",
            procedure.span_of("B"),
            "Give a number of replicates, or set a `selected` attribute on the prediction function.",
        )
    score = ScoreBatch(model.design, scheme, model.metrics)
    if extras.loss is not None:  # a bad loss should fail before the run
        score(scheme.original(), original.fits)
    return start(procedure, job_for(model, scheme, extras.n_jobs, extras.progress), original, model.metrics, score)


def job_for(model: BoundProcedure, scheme: Scheme, n_jobs: int | None, progress: bool | None) -> Job:
    return Job(model.learner, model.design, scheme, n_jobs, progress, _max_batch(model))


def _max_batch(model: BoundProcedure) -> int:
    """Where one replicate is slow, a large batch gains little and keeps progress, interrupts and workers waiting."""
    procedure, design = model.procedure, model.design
    many_subsets = procedure.searching.enumerates and len(design.terms.labels) > 20
    if isinstance(model.learner, UserLearner) or (many_subsets and not design.kind.least_squares):
        return 8
    if isinstance(procedure.search, forms.Lasso):
        return 16
    cross_validates = isinstance(procedure.criterion, forms.CrossValidation) or procedure.searching.penalised
    if design.preparation is not None or cross_validates or design.datasets > 1 or design.terms.flexible:
        return 48
    if procedure.firth:
        return 150
    # A search's work grows as the square of the number of terms.
    return int(np.clip(300_000 // max(1, len(design.terms.labels)) ** 2, 64, MAX_BATCH))
