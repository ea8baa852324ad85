"""How the terms were chosen and their coefficients shrunken, as an author would describe it."""

from collections.abc import Iterator

from glmstab.engine import Run
from glmstab.language import deparse
from glmstab.procedure import Procedure, forms
from glmstab.procedure.explanation import criterion_in_words
from glmstab.report.wording import abridged, counted, joined

_MOST_MODELS = 12
_CRITERIA = {
    "aic": "Akaike's information criterion (AIC)",
    "bic": "the Bayesian information criterion (BIC)",
    "aicc": "the small-sample form of Akaike's information criterion (AICc)",
    "qaic": "the quasi-likelihood form of Akaike's information criterion (QAIC)",
}
_HIERARCHY = {
    "strong": "An interaction could be in the model only together with its main effects.",
    "weak": "An interaction could be in the model only together with at least one of its main effects.",
    "none": "An interaction could be in the model without its main effects.",
}


def sentences(run: Run) -> Iterator[str]:
    if not run.original.has_coefficients:
        return
    p = run.procedure
    if p.screen:
        passing = f"those with p < {p.screen.alpha:g}" if p.screen.alpha else f"the {p.screen.top} most significant"
        yield f"We screened the terms one at a time by likelihood-ratio tests, and retained {passing}."
    if p.decorrelate:
        yield f"Of any two terms with a correlation above {p.decorrelate:g}, we retained only the first."
    yield _penalty(run, p.search) if isinstance(p.search, forms.Penalty) else _search(p)
    if p.alternate:
        yield "After each addition at most one term could leave, and a term that had left could not return."
    if p.whole_path:
        yield "The search went on until no move was left, and we selected the best of the models that it had passed."
    if p.average:
        yield (
            f"We averaged the models within {p.average.delta:g} of the best by their Akaike weights, with a "
            "coefficient taken as 0 where its term was absent."
        )
    if run.design.datasets > 1:
        yield _pooling(p)
    if p.keep:
        kept = abridged(deparse(p.keep))
        yield f"We {'forced ' + kept + ' into every model' if p.selects else 'exempted ' + kept}" + (
            "." if not p.searching.penalised else ", with no penalty." if p.selects else " from the penalty."
        )
    if p.max_terms is not None:
        yield f"A model could have at most {counted(p.max_terms, 'term')}."
    if p.searching.selects and any(len(variables) > 1 for variables in run.design.terms.variables):
        yield _HIERARCHY[p.hierarchy]
    if p.searching.selects and run.design.terms.lines:
        yield "A predictor with both a linear term and a curve could be left out, linear, or given the whole curve."
    if p.criterion and not p.average:
        yield _ties(p)
    if p.shrink:
        yield (
            "To counter overfitting, we multiplied the coefficients by a uniform shrinkage factor "
            f"({run.original.shrinkage:.2f}), which was the calibration slope from {p.shrink.folds}-fold "
            "cross-validation of all these steps, and then estimated the model's other parameters again."
        )


def _search(p: Procedure) -> str:
    if not p.searching.selects:
        return "We fitted all the remaining terms." if p.selects else "No terms were selected or removed."
    start = f", starting from {abridged(deparse(p.start))}" if p.start else ""
    listed = [f"({deparse(each)})" for each in p.candidates or ()]
    match p.search:
        case forms.Mfp(select=select, alpha=alpha):
            return (
                "We selected terms and their forms by the multivariable fractional polynomial procedure, with closed "
                f"tests at level {select:g} for inclusion and {alpha:g} for non-linearity."
            )
        case forms.Abe(tau=tau, exact=exact):
            change = "change in estimate" if exact else "approximate change in estimate"
            method = f"augmented backward elimination (with a threshold of {tau:g} for the {change})"
        case forms.Fastbw(type=kind):
            method = f"fast backward elimination (from the full model's {kind} Wald statistics)"
        case _:
            method = {
                "backward": "backward elimination",
                "forward": "forward selection",
                "both": "stepwise selection in both directions",
                "exhaustive": "a search of all subsets",
                "candidates": f"comparing the models {joined(listed, _MOST_MODELS)}",
            }[p.search.name]
    return f"We selected terms by {method}{start}, using {_CRITERIA.get(str(p.criterion)) or criterion_in_words(p)}."


def _pooling(p: Procedure) -> str:
    if p.penalises:
        return "The penalised model was fitted to the stacked imputed data sets, with equal weights."
    pooled = "pooled by Rubin's rules"
    if not p.searching.selects:
        return f"Coefficients and their variances were {pooled}."
    if isinstance(p.search, forms.Mfp):
        by = "their mean deviance, discounted for the variance between them"
    else:
        by = "the mean criterion" if p.test is None else f"the pooled test {'D3' if p.test == 'lr' else 'D1'}"
    return f"Each choice was made once for all the imputed data sets, by {by}, and coefficients were {pooled}."


def _penalty(run: Run, form: forms.Penalty) -> str:
    method = {1: "the lasso", 0: "ridge regression"}.get(form.alpha) or f"the elastic net (alpha = {form.alpha:g})"  # type: ignore[call-overload]
    said = f"We {'selected terms' if form.alpha else 'shrank the coefficients'} by {method} on standardised columns"
    said += run.design.kind.when_penalised * bool(form.alpha)
    said += f". The penalty (lambda = {run.original.penalty or 0:.3g}) was "
    if form.q:
        said += f"the smallest at which no more than {counted(form.q, 'term')} had entered."
    elif not form.tunes:
        said += "fixed in advance."
    elif form.lambda_ == "min":
        said += f"chosen to minimise the {form.folds}-fold cross-validated deviance."
    else:
        said += f"the largest within one standard error of the least {form.folds}-fold cross-validated deviance."
    return said + " The selected terms were then fitted again without a penalty." * form.refit


def _ties(p: Procedure) -> str:
    if p.ties == "random":
        return "A tie between models was broken at random."
    order = "the order of the terms" + ", which was shuffled in each resample" * (p.ties == "shuffle")
    rule = p.searching.tie_goes_to[p.ties == "last"].replace("keeps", "kept").replace("goes", "went")
    return f"In the search a tie {rule}, and otherwise followed {order}."
