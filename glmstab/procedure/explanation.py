"""A Procedure in words."""

from collections.abc import Iterator

from glmstab.document import Facts
from glmstab.language import deparse, quote_name
from glmstab.models import KINDS
from glmstab.procedure import forms
from glmstab.procedure.options import Options

_TESTS = {"lr": "likelihood-ratio", "wald": "Wald", "f": "F", "robust": "jackknife Wald"}
_HIERARCHY = {
    "strong": "interactions need their main effects",
    "weak": "interactions need one of their main effects",
    "none": "interactions need no main effects",
}
_FAILURES = {
    "count": "stays in every denominator",
    "drop": "is left out, so results are conditional on success",
    "null": "falls back to the null model",
    "full": "falls back to the full model",
    "error": "ends the run",
}
_SOURCES = {"full": "the largest model", "selected": "the selected model", "null": "the null model"}


def in_words(p: Options) -> Facts:
    selection = "; ".join(selection_clauses(p))
    parts = {
        "Model": _model(p),
        "Data": _data(p),
        "Selection": [f"{selection[0].upper()}{selection[1:]}."],
        "Resampling": _resampling(p),
        "Performance": _performance(p),
    }
    return Facts(tuple((title, " ".join(sentences)) for title, sentences in parts.items()))


def _model(p: Options) -> Iterator[str]:
    yield f"{deparse(p.formula)} is {'the largest model' if p.searching.selects else 'the model'}."
    if p.family:
        yield f"The family is {p.family}, with {KINDS[p.family](p.link, dict(p.family_settings)).in_prose}."
    else:
        yield (
            "The family is cox for a Surv response, ordinal for an ordered factor of three or more levels, "
            "binomial for two values or a cbind, and otherwise gaussian."
        )
        if p.link:
            yield f"The link is {p.link}."
    if p.firth:
        yield "Fits use Firth's penalised likelihood."
    if p.event is not None:
        yield f"The event is {p.event}."


def _data(p: Options) -> Iterator[str]:
    if p.subset:
        yield f"Only the rows in which {deparse(p.subset)} is true are analysed."
    if isinstance(p.impute, forms.Mice):
        yield f"In each resample, missing predictors are imputed {p.impute.m} times by chained equations."
    elif p.imputed:
        yield f"{quote_name(p.imputed)} numbers imputed copies of the data; the same rows are drawn from each."
    elif p.impute:
        yield "A missing predictor gets its median, or its mode, in each resample."
    else:
        yield "Incomplete rows are dropped once, before any fit."
    if p.weights:
        yield f"The prior weights are {quote_name(p.weights)}."
    if p.freq:
        yield f"A row stands for as many units as {quote_name(p.freq)} says."


def selection_clauses(p: Options, terms: int | None = None) -> Iterator[str]:
    """The steps and rules of selection, in lower case. `terms` is the number of candidates, once that is known."""
    if p.screen:
        passing = f"those with p < {p.screen.alpha:g}" if p.screen.alpha else f"the best {p.screen.top}"
        yield f"terms screened singly by likelihood ratio, passing {passing}"
    if p.decorrelate:
        yield f"one of any two terms that correlate above {p.decorrelate:g} dropped"
    pool = "all the terms" if terms is None else f"{terms:,} term{'s' * (terms != 1)}"
    yield _search(p, pool) + (f" by {criterion_in_words(p)}" if p.criterion else "")
    if p.alternate:
        yield "an addition and at most one drop in turn, and no term enters twice"
    if p.whole_path:
        yield "the search goes on to its end, and the best model on the way is selected"
    if p.average:
        yield f"the models within {p.average.delta:g} of the best averaged by Akaike weights"
    if p.keep:
        yield f"{deparse(p.keep)} {'always kept' if p.selects else 'not penalised'}"
    if p.max_terms is not None:
        yield f"at most {p.max_terms} term{'s' * (p.max_terms != 1)}"
    if p.split:
        yield "each column is a term of its own"
    elif p.searching.selects:
        yield _HIERARCHY[p.hierarchy]
    if p.criterion and not p.average:
        yield _ties(p)
    if p.shrink:
        yield f"coefficients shrunken by the calibration slope of {p.shrink.folds}-fold cross-validation"
    if p.probes:
        yield f"{p.probes} permuted {'copy' if p.probes == 1 else 'copies'} of each candidate as a noise baseline"


def _search(p: Options, pool: str) -> str:
    start = deparse(p.start) if p.start else None
    match p.search:
        case forms.Penalty(alpha=alpha, refit=refit):
            method = p.search.name if alpha in (0, 1) else f"elastic net (alpha = {alpha:g})"
            rule = penalty_rule(p.search) + (KINDS[p.family].when_penalised if p.family and alpha else "")
            return f"{method} on {pool} {rule}" + (", then an unpenalised refit" if refit else "")
        case forms.Mfp(select=select, alpha=alpha):
            return f"closed tests of {pool}, at level {select:g} to stay and {alpha:g} for a fractional polynomial"
        case forms.Abe(tau=tau, exact=exact):
            return f"augmented backward elimination (tau = {tau:g}{', approximated' * (not exact)}) from {pool}"
        case forms.Fastbw(type=kind):
            return f"fast backward elimination ({kind} Wald statistics of one fit) from {pool}"
    return {
        "backward": f"backward from {start or pool}",
        "forward": f"forward from {start or ('the kept terms' if p.keep else 'the empty model')} towards {pool}",
        "both": f"both directions from {start} among {pool}" if start else f"both directions from {pool}",
        "exhaustive": f"the best subset of {pool}",
        "candidates": f"the best of the models [{', '.join(map(deparse, p.candidates or ()))}]",
        "fixed": f"no search among {pool}" if p.screen or p.decorrelate else f"{pool}, with no selection",
    }[p.search.name]


def penalty_rule(form: forms.Penalty) -> str:
    if form.q:
        return f"until {form.q} have entered"
    if form.pfer:
        return f"until as many have entered as keep the expected false selections within {form.pfer:g}"
    tuned = f"lambda.{form.lambda_} of {form.folds}-fold cross-validation"
    return f"at {tuned if form.tunes else f'lambda = {form.lambda_}'}"


def _ties(p: Options) -> str:
    if p.ties == "random":
        return "ties are broken at random"
    return f"a tie {p.searching.tie_goes_to[p.ties == 'last']}"


def criterion_in_words(p: Options) -> str:
    match p.criterion:
        case forms.Ebic(gamma=gamma):
            return f"extended BIC with gamma = {gamma:g}"
        case forms.CrossValidation(folds=folds):
            return f"{folds}-fold cross-validated deviance"
    if p.k is not None:
        return f"a penalty of {p.k:g} per parameter"
    if p.test and p.levels:
        enter, stay = p.levels
        return f"{_TESTS[p.test]} tests at level {enter:g}" + f" to enter and {stay:g} to stay" * (enter != stay)
    return str(p.criterion).upper().replace("AICC", "AICc").replace("ADJR2", "adjusted R-squared")


def _resampling(p: Options) -> Iterator[str]:
    if isinstance(p.B, forms.Auto):
        times = f"until every inclusion frequency has a Monte Carlo error of at most {p.B.se:g},"
    else:
        times = "once for each distinct resample," if p.B == "exact" else f"{p.B:,} time{'s' * (p.B != 1)},"
    within = f", within strata of {quote_name(p.strata)}" if p.strata else ""
    yield f"All this is repeated {times} on {_scheme(p)}{within}."
    if p.ties == "shuffle" and p.criterion:
        yield "Each replicate takes the terms in a random order, so that ties favour none of them."
    yield f"A replicate that fails {_FAILURES[p.failures]}."
    if not p.states("failures"):
        yield "The run stops if over a quarter fail."
    yield "A seed is drawn and printed." if p.seed is None else f"The seed is {p.seed}."
    if p.rng:
        yield f"The draws are R's, with its {p.rng.sample} sampler."


def _scheme(p: Options) -> str:
    units = f"whole clusters of {quote_name(p.cluster)}" if p.cluster else "units" if p.freq else "rows"
    match p.resample:
        case forms.Bootstrap(size=size):
            return f"bootstrap samples of {units}" + ("" if size == 1 else f", at {100 * size:g}% of the data's size")
        case forms.Subsample(size=size):
            return f"subsamples of {100 * size:g}% of the {units}"
        case forms.Block(length=length, order=order):
            return f"moving blocks of {length} " + (f"periods of {quote_name(order)}" if order else units)
        case forms.CrossValidation(folds=folds):
            return f"the training sets of {folds}-fold cross-validation of {units}"
        case forms.Simulated(name=name, from_=source):
            model = _SOURCES[source] if isinstance(source, str) else f"the model {deparse(source)}"
            return f"{name} bootstrap responses from {model}" + (f", by {units}" if p.cluster else "")
    return f"complementary halves of the {units}"


def _performance(p: Options) -> Iterator[str]:
    if p.metrics == ():
        yield "Not measured."
        return
    names = ", ".join(p.metrics or ["the family's usual metrics"]).replace("rms", "the indexes of rms::validate")
    how = "Out-of-bag" if p.resample.name in ("subsample", "pairs", "cv") else "Corrected for optimism"
    yield f"{how}: {names}."
    if p.horizon is not None:
        yield f"Risks are those of an event by time {p.horizon:g}."
