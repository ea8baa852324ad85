"""A Procedure in words."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from glmstab.families import FAMILY_LINKS
from glmstab.language import deparse, quote_name
from glmstab.procedure import forms

if TYPE_CHECKING:
    from glmstab.procedure.procedure import Procedure

_TESTS = {"lr": "likelihood-ratio", "wald": "Wald", "f": "F"}
_HIERARCHY = {
    "strong": "An interaction needs all its parts.",
    "weak": "An interaction needs one of its parts.",
    "none": "An interaction may stand without its parts.",
}
_TIES = {
    "first": "A tie goes to the first choice: staying, then dropping, then the earlier term or model.",
    "last": "A tie goes to the last choice.",
    "random": "A tie is broken at random.",
}
_FAILURES = {
    "count": "stays in every denominator",
    "drop": "is left out, so results are conditional on success",
    "null": "falls back to the null model",
    "full": "falls back to the full model",
    "error": "ends the run",
}
_SOURCES = {"full": "the largest model", "selected": "the selected model", "null": "the null model"}


def explain(p: "Procedure") -> str:
    parts = {
        "Model": _model(p),
        "Data": _data(p),
        "Selection": _selection(p),
        "Resampling": _resampling(p),
        "Performance": _performance(p),
    }
    return "\n".join(
        textwrap.fill(" ".join(sentences), 80, initial_indent=f"{title + ':':13}", subsequent_indent=" " * 13)
        for title, sentences in parts.items()
    )


def _model(p: "Procedure") -> Iterator[str]:
    yield f"{'The model' if p.search.name == 'fixed' else 'The largest model'} is {deparse(p.formula)}."
    if p.family:
        yield f"The family is {p.family}, with the {p.link or FAMILY_LINKS[p.family][0]} link."
    else:
        yield "The family is binomial if the response is two-valued or a cbind, and otherwise gaussian."
        if p.link:
            yield f"The link is {p.link}."
    if p.firth:
        yield "Fits use Firth's penalised likelihood."
    if p.event is not None:
        yield f"The event is {p.event}."


def _data(p: "Procedure") -> Iterator[str]:
    if p.impute:
        yield "A missing predictor gets its median, or its mode, in each resample."
    else:
        yield "Incomplete rows are dropped once, before any fit."
    if p.weights:
        yield f"The prior weights are {quote_name(p.weights)}."
    if p.freq:
        yield f"A row stands for as many units as {quote_name(p.freq)} says."


def _selection(p: "Procedure") -> Iterator[str]:
    if p.screen:
        passing = f"those with p < {p.screen.alpha:g}" if p.screen.alpha else f"the best {p.screen.top}"
        yield f"Terms are screened one at a time by likelihood ratio, and {passing} go on."
    if p.decorrelate:
        yield f"Of two terms that correlate more than {p.decorrelate:g}, one is dropped."
    yield _search(p) + (f", by {_criterion(p)}." if p.criterion else ".")
    if p.keep:
        yield f"Every model keeps {deparse(p.keep)}."
    if p.max_terms is not None:
        yield f"The number of terms is at most {p.max_terms}."
    if p.search.name != "fixed":
        yield _HIERARCHY[p.hierarchy]
    if p.criterion:
        yield _TIES[p.ties]
    if p.probes:
        yield f"Permuted copies of the candidates, {p.probes} of each, give a noise baseline."


def _search(p: "Procedure") -> str:
    start = deparse(p.start) if p.start else None
    match p.search:
        case forms.Lasso(alpha=alpha, lambda_=penalty, folds=folds, refit=refit, q=q):
            method = "The lasso" if alpha == 1 else f"The elastic net with alpha = {alpha:g}"
            tuned = f"lambda.{penalty} of {folds}-fold cross-validation" if isinstance(penalty, str) else None
            rule = f"the first {q} terms to enter" if q else f"at {tuned or f'lambda = {penalty}'}"
            return f"{method} selects {rule}" + (", and they are fitted again without a penalty" if refit else "")
        case forms.Abe(tau=tau):
            return f"Augmented backward elimination with tau = {tau:g}"
        case forms.Fastbw(type=kind):
            return f"Fast backward elimination on the {kind} Wald statistics of one full fit"
    return {
        "backward": f"Backward elimination from {start or 'the largest model'}",
        "forward": f"Forward selection from {start or ('the kept terms' if p.keep else 'the empty model')}",
        "both": f"Steps in both directions from {start or 'the largest model'}",
        "exhaustive": "The best of all subsets of the terms",
        "candidates": f"The best of the models [{', '.join(map(deparse, p.candidates or ()))}]",
        "fixed": "No search: every term stays",
    }[p.search.name]


def _criterion(p: "Procedure") -> str:
    match p.criterion:
        case forms.Ebic(gamma=gamma):
            return f"extended BIC with gamma = {gamma:g}"
        case forms.CrossValidation(folds=folds):
            return f"{folds}-fold cross-validated deviance"
    if p.k is not None:
        return f"a penalty of {p.k:g} a parameter"
    if p.test:
        return f"{_TESTS[p.test]} tests at level {p.alpha:g}"
    return str(p.criterion).upper().replace("AICC", "AICc")


def _resampling(p: "Procedure") -> Iterator[str]:
    if isinstance(p.B, forms.Auto):
        times = f"until every inclusion frequency has a Monte Carlo error of at most {p.B.se:g},"
    else:
        times = "once for each distinct resample," if p.B == "exact" else f"{p.B:,} time{'s' * (p.B != 1)},"
    within = f", within strata of {quote_name(p.strata)}" if p.strata else ""
    yield f"All this is repeated {times} on {_scheme(p)}{within}."
    yield f"A replicate that fails {_FAILURES[p.failures]}."
    yield "A seed is drawn and printed." if p.seed is None else f"The seed is {p.seed}."
    if p.rng:
        yield f"The draws are R's, with its {p.rng.sample} sampler."


def _scheme(p: "Procedure") -> str:
    units = f"whole clusters of {quote_name(p.cluster)}" if p.cluster else "units" if p.freq else "rows"
    match p.resample:
        case forms.Bootstrap(size=size):
            return f"bootstrap samples of {units}" + ("" if size == 1 else f", at {100 * size:g}% of the data's size")
        case forms.Subsample(size=size):
            return f"subsamples of {100 * size:g}% of the {units}"
        case forms.Block(length=length, order=order):
            return f"moving blocks of {length} {units}" + (f" in the order of {quote_name(order)}" if order else "")
        case forms.CrossValidation(folds=folds):
            return f"the training sets of {folds}-fold cross-validation of {units}"
        case forms.Simulated(name=name, from_=source):
            model = _SOURCES[source] if isinstance(source, str) else f"the model {deparse(source)}"
            return f"{name} bootstrap responses from {model}" + (f", by {units}" if p.cluster else "")
    return f"complementary halves of the {units}"


def _performance(p: "Procedure") -> Iterator[str]:
    if p.metrics == ():
        yield "Not measured."
        return
    names = ", ".join(p.metrics or ["the family's usual metrics"]).replace("rms", "the indexes of rms::validate")
    how = "Out-of-bag" if p.resample.name in ("subsample", "pairs", "cv") else "Corrected for optimism"
    yield f"{how}: {names}."
