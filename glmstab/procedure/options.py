"""Every statistical option, declared once."""

# ruff: noqa: RUF009  (`option` makes a dataclass field)

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from glmstab.errors import Span
from glmstab.language.syntax import Formula, Node
from glmstab.models import KINDS
from glmstab.procedure import forms
from glmstab.procedure.declaration import Form, Forms, Word, declared, option
from glmstab.procedure.kinds import (
    Choice,
    Choices,
    Column,
    Condition,
    Either,
    Flag,
    Level,
    PenaltyPerParameter,
    Real,
    Whole,
)
from glmstab.procedure.reading import Setting
from glmstab.procedure.searches import SEARCHES, Search
from glmstab.procedure.term_lists import ModelList, TermSum

_LINKS = tuple(dict.fromkeys(link for kind in KINDS.values() for link in kind.links))
_METRICS = tuple(dict.fromkeys(name for kind in KINDS.values() for name in kind.metric_names))
_SEARCHES = Forms(tuple(search.form or search.name for search in SEARCHES.values() if not search.listed))
_CRITERIA = Forms(("aic", "bic", "aicc", "qaic", "adjr2", forms.Ebic, forms.CrossValidation))
_SCHEMES = Forms(
    (
        *(forms.Bootstrap, forms.Subsample, "pairs", forms.Block, forms.CrossValidation),
        *(forms.Parametric, forms.Residual, forms.Wild),
    )
)


@dataclass(frozen=True, repr=False)
class Options:
    """A default that needs data (`family`, `metrics`) or chance (`seed`) is None until a run resolves it."""

    formula: Formula

    family: str | None = option(
        Choice(KINDS.keys()),
        None,
        "poisson",
        "The kind of model; `cox(ties=breslow)` replaces Efron's rule for tied times.",
        bare=True,
        unset="`cox` for `Surv`, `ordinal` for an ordered factor, `binomial` for two values or `cbind`, "
        "else `gaussian`",
    )
    link: str | None = option(
        Choice(_LINKS), None, "link=probit", "The link; also as `binomial(link=probit)`.", unset="R's"
    )
    firth: bool = option(Flag(), False, "firth", "Fit a binomial model by Firth's penalised likelihood.", bare=True)

    event: str | None = option(Level(), None, "event=Yes", "The level that is the event.", unset="the last level")
    subset: Node | None = option(
        Condition(),
        None,
        "subset=age >= 18",
        "Analyse only the rows in which this is true; an `or` needs brackets round it.",
        unset="all rows",
    )
    weights: str | None = option(Column(), None, "weights=w", "R's prior weights.")
    freq: str | None = option(Column(), None, "freq=n", "A row stands for this many units, and units are resampled.")
    impute: Form | None = option(
        Forms(("median", forms.Mice)),
        None,
        "impute=mice",
        "Fill missing predictors in each resample: by the median or mode, or many times by chained equations.",
        unset="incomplete rows are dropped",
    )
    imputed: str | None = option(
        Column(), None, "imputed=.imp", "The column that numbers stacked copies of the data, imputed elsewhere."
    )

    screen: forms.Screen | None = option(
        Forms((forms.Screen,)),
        None,
        "screen(top=40)",
        "Before the search, test one term at a time by likelihood ratio.",
        bare=True,
    )
    decorrelate: float | None = option(
        Real(1), None, "decorrelate(0.9)", "Before the search, drop one of two terms that correlate more than this."
    )

    search: Form = option(
        _SEARCHES,
        Word("backward"),
        "both",
        "How terms are selected; `fixed` and `ridge` keep all. `fp()` implies `mfp`.",
        bare=True,
    )
    candidates: tuple[Node, ...] | None = option(
        ModelList(), None, "candidates=[a + b, a, 1]", "In place of a search, choose among these models."
    )
    start: Node | None = option(
        TermSum(),
        None,
        "start=a + b",
        "The model that `backward`, `forward` or `both` starts from.",
        unset="the whole formula; the kept terms for `forward`",
    )
    whole_path: bool = option(
        Flag(),
        False,
        "whole_path",
        "Let `backward` or `forward` go on to the end, and select the best model on its way.",
        bare=True,
    )
    alternate: bool = option(
        Flag(),
        False,
        "alternate",
        "Let `both` add a term and then drop at most one, in turn, until none can enter; none enters twice.",
        bare=True,
    )

    criterion: Form | None = option(
        _CRITERIA,
        None,
        "bic",
        "What the search minimises; `adjr2` is maximised.",
        bare=True,
        unset="`aic`; `qaic` for a quasi family",
    )
    k: float | None = option(
        PenaltyPerParameter(zero=True), None, "k=3.84", "In place of a criterion, this penalty per parameter."
    )
    alpha: float | None = option(Real(1), None, "alpha=0.157", "In place of a criterion, tests at this level.")
    enter: float | None = option(Real(1), None, "enter=0.05", "In place of `alpha`, the level at which a term enters.")
    stay: float | None = option(Real(1), None, "stay=0.1", "In place of `alpha`, the level at which a term stays.")
    test: str | None = option(
        Choice(("lr", "wald", "f", "robust")),
        None,
        "test=wald",
        "The test behind `alpha`; `robust` respects clusters.",
        unset="`lr`; `wald` for `fastbw`, and over imputations",
    )

    average: forms.Average | None = option(
        Forms((forms.Average,)),
        None,
        "average(delta=4)",
        "Average the best models of `exhaustive` or `candidates` by their Akaike weights.",
        bare=True,
    )
    shrink: forms.Shrink | None = option(
        Forms((forms.Shrink,)),
        None,
        "shrink",
        "Multiply the coefficients by the procedure's cross-validated calibration slope, found in each resample.",
        bare=True,
    )

    hierarchy: str = option(
        Choice(("strong", "weak", "none"), truths=("strong", "none")),
        "strong",
        "hierarchy=weak",
        "Whether an interaction needs all, one or none of its parts; `hierarchy` alone is `strong`.",
    )
    split: bool = option(
        Flag(),
        False,
        "split",
        "Make each column of a factor, a curve or an interaction a term of its own. It implies `hierarchy=none`.",
        bare=True,
    )
    keep: Node | None = option(TermSum(), None, "keep=trt + age", "Terms that are in every model, with no penalty.")
    max_terms: int | None = option(Whole(0), None, "max_terms=5", "The most terms that a selected model may have.")
    ties: str = option(
        Choice(("shuffle", "first", "last", "random")),
        "shuffle",
        "ties=first",
        "Which of equally good moves wins; `shuffle` is `first` with the terms in a new order in each resample.",
    )
    failures: str = option(
        Choice(("count", "drop", "null", "full", "error")),
        "count",
        "failures=drop",
        "What becomes of a replicate that fails. If this is not given and over a quarter fail, the run stops.",
    )

    resample: Form = option(
        _SCHEMES, forms.Bootstrap(), "resample=subsample(size=0.5)", "How resamples are drawn.", bare=True
    )
    B: int | Literal["exact"] | forms.Auto = option(
        Either((Whole(1, forms.MAX_REPLICATES), Choice(("exact",)), Forms((forms.Auto,)))),
        1000,
        "B=500",
        "The number of replicates; `exact` enumerates every distinct resample.",
    )
    cluster: str | None = option(Column(), None, "cluster=clinic", "Resample whole clusters.", unset="rows")
    strata: str | None = option(Column(), None, "strata=sex", "Resample within each stratum.")
    probes: int = option(Whole(0, 100), 0, "probes=1", "Permuted copies of each candidate, as a noise baseline.")
    metrics: tuple[str, ...] | None = option(
        Choices((*_METRICS, "rms")),
        None,
        "metrics=[auc, brier]",
        "The measures of performance; `rms` gives the indexes of `rms::validate`.",
        unset="the family's",
    )
    horizon: float | None = option(
        Real(), None, "horizon=1826", "The time at which a survival model's predicted risks are scored and calibrated."
    )
    rng: forms.RRandom | None = option(
        Forms((forms.RRandom,)), None, "rng=R", "Draw what R draws after `set.seed`.", unset="NumPy's"
    )
    seed: int | None = option(
        Whole(0, 2**64 - 1), None, "seed=1", "The seed of all that is random.", unset="drawn and printed"
    )

    family_settings: tuple[tuple[str, str], ...] = ()  # as in `cox(ties=breslow)`, unless at their default
    settings: Mapping[str, Setting] = field(default_factory=dict, compare=False)

    def states(self, name: str) -> bool:
        """Whether the option was given, and so is not just a default."""
        return name in self.settings

    def span_of(self, name: str) -> Span | None:
        """Where an option's value was written. An argument, such as `order`, points at its option."""
        for key, setting in self.settings.items():
            if key == name or (isinstance(setting.value, Form) and name in declared(type(setting.value))):
                return setting.value_span if key == name else setting.argument_span(name)
        return None

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that options name, which `.` leaves out."""
        order = self.resample.order if isinstance(self.resample, forms.Block) else None
        names = self.weights, self.freq, self.cluster, self.strata, order, self.imputed
        return tuple(name for name in names if name is not None)

    @property
    def pools(self) -> bool:
        """Whether there are several imputed data sets."""
        return isinstance(self.impute, forms.Mice) or self.imputed is not None

    @property
    def searching(self) -> Search:
        """What the search is like."""
        return SEARCHES[self.search.name]

    @property
    def levels(self) -> tuple[float, float] | None:
        """Those at which terms enter and stay, if tests select them."""
        enter, stay = self.alpha or self.enter or self.stay, self.alpha or self.stay or self.enter
        return None if enter is None or stay is None else (enter, stay)

    @property
    def shrinks(self) -> bool:
        """Whether the coefficients are drawn towards 0, and so have no standard errors."""
        return self.shrink is not None or self.penalises

    @property
    def penalises(self) -> bool:
        """Whether they are those of the lasso or of ridge."""
        return isinstance(self.search, forms.Penalty) and not self.search.refit

    @property
    def uses_chance(self) -> bool:
        """Whether even one selection depends on the seed."""
        drawn = isinstance(self.criterion, forms.CrossValidation) or self.shrink is not None
        drawn |= isinstance(self.impute, forms.Mice)
        return drawn or self.ties == "random" or (isinstance(self.search, forms.Penalty) and self.search.tunes)

    @property
    def selects(self) -> bool:
        """Whether any step can leave a term out."""
        return self.searching.selects or bool(self.screen or self.decorrelate)
