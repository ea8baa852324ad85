"""An R script that repeats a run with `step`, on the same resamples, and compares the selections."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.design import Design
from glmstab.design.expr.values import Value, column_names
from glmstab.document.blocks import one_line
from glmstab.engine import Run
from glmstab.errors import GlmstabError
from glmstab.language import format_number, parse_expression
from glmstab.language.syntax import functions_in
from glmstab.learners.builtin import Builtin
from glmstab.learners.rules import Rules
from glmstab.report.r_code import Translation, string

# A script holds a number for each row of each resample, and R takes about a second to read a million.
MAX_NUMBERS = 5_000_000

_PACKAGES = {"ns": "splines", "bs": "splines", "rcs": "rms", "pol": "rms", "lsp": "rms", "Surv": "survival"}

_COMPARISON = """
# R may print an interaction's variables in another order, so terms are matched by their variables.
variables_of <- function(model) {
  holds <- attr(terms(model, keep.order = TRUE), "factors")
  if (!length(holds)) return(character())
  found <- unname(apply(holds > 0, 2, function(held) paste(sort(rownames(holds)[held]), collapse = ":")))
  found[!startsWith(found, "strata(")]
}
formula_of <- function(which) as.formula(paste(c(fixed_part, candidates[which]), collapse = " + "), env = globalenv())
shown <- function(which) if (length(which)) paste(labels[which], collapse = " + ") else "1"
known <- variables_of(formula_of(seq_along(candidates)))

outcomes <- character()
for (run in runs) {
  rows <- analysed
  if (!is.null(run$y)) rows[[response]] <- scan(text = run$y, quiet = TRUE)
  rows <- rows[rep(seq_len(nrow(rows)), scan(text = run$counts, quiet = TRUE)), , drop = FALSE]
  order <- if (is.null(run$order)) seq_along(candidates) else run$order
  largest <- formula_of(order)
  first <- intersect(order, start)
  best <- if (!is.null(run$selected)) tryCatch(suppressWarnings(search_from(fit(first))), error = identity)
  if (is.null(best)) {
    outcome <- "failed in glmstab"
  } else if (inherits(best, "error")) {
    outcome <- "failed in R"
    cat(run$name, ": R fails: ", conditionMessage(best), "\\n", sep = "")
  } else {
    chosen <- sort(match(variables_of(formula(best)), known), na.last = TRUE)
    outcome <- if (setequal(chosen, run$selected)) "same" else "different"
    if (outcome == "different") {
      ours <- tryCatch(suppressWarnings(criterion(fit(run$selected))), error = function(error) NA)
      if (isTRUE(abs(ours - criterion(best)) < 1e-5)) outcome <- "tied"
      cat(run$name, ": ", outcome, "\\n", sep = "")
      cat(sprintf("  R        %.6f  %s\\n", criterion(best), shown(chosen)))
      cat(sprintf("  glmstab  %.6f  %s\\n", ours, shown(run$selected)))
    }
  }
  outcomes <- c(outcomes, outcome)
}

cat("Original data: ", outcomes[1], "\\n", sep = "")
cat("R and glmstab select the same model in", sum(outcomes[-1] == "same"), "of", length(runs) - 1L, "resamples.\\n")
for (kind in setdiff(outcomes[-1], "same")) cat("  ", kind, ": ", sum(outcomes[-1] == kind), "\\n", sep = "")
if (length(runs) - 1 < replicates) cat("Those are the first of the run's ", replicates, " resamples.\\n", sep = "")
if (all(outcomes == "same")) cat("Full agreement.\\n")
"""


def r_script(run: Run) -> str:
    """The script holds the analysed columns and the resamples, so it needs no other file."""
    rules, design = _rules(run), run.design
    terms = [*map(parse_expression, design.terms.labels)]
    nodes = [*terms, *design.recipe.in_every_model, design.recipe.response.node]
    nodes += filter(None, [design.recipe.weights])
    functions = functions_in(*nodes)
    if own := functions & design.recipe.functions.keys():
        raise GlmstabError(f"R has no counterpart for `{min(own)}` from `functions=`.", fix="Make it a column.")
    names = {name: part for node in nodes for name, part in column_names(node).items() if name in design.source}
    values = {name: design.source.column(node) for name, node in names.items()}
    in_r = Translation.of(values)
    columns = {in_r.names[name]: _vector(value) for name, value in values.items()}
    response = ".response"
    # R would not know which level is the event, and a simulated response is a column of its own.
    replaced = run.scheme.simulates or bool(design.recipe.response.levels and not design.recipe.response.learned)
    weights = "NULL" if design.recipe.weights is None else in_r.code(design.recipe.weights)
    if replaced:
        # `polr` needs a factor, whose levels in a resample must be those that it has.
        columns[response], left = _numbers(design.y), f"factor({response})" if design.kind.levels else response
        if design.trials is not None:
            weights, columns[f"{response}.weight"] = f"{response}.weight", _numbers(design.weights)
    else:
        left = _response(design, in_r)
    fixed = [
        f"{left} ~ {int(design.terms.intercept or design.kind.absorbs_intercept)}",
        *map(in_r.code, design.recipe.in_every_model),
    ]
    packages = sorted(_PACKAGES[name] for name in functions & _PACKAGES.keys())
    lines = [
        "# Repeats a glmstab run with R's stepwise search, and compares the selections. Run it with Rscript.",
        f"# {one_line(str(run.procedure))}",
        "",
        "# In a locale without Unicode, `step` would garble the text in a formula.",
        'if (!l10n_info()[["UTF-8"]]) invisible(suppressWarnings(Sys.setlocale("LC_CTYPE", "C.UTF-8")))',
        *(f"suppressMessages(library({package}))" for package in dict.fromkeys(packages)),
        *(f"# {alias} is the column {string(name)}." for name, alias in in_r.names.items() if alias != name),
        f"fixed_part <- {string(' + '.join(fixed))}",
        f"candidates <- {_strings(list(map(in_r.code, terms)), 4)}",
        f"labels <- {_strings(design.terms.labels, 4)}",
        f"kept <- {_positions(rules.constraints.kept)}",
        f"start <- {_positions(rules.start)}",
        *_search(run, weights),
        "",
        f"response <- {string(response)}",
        f"analysed <- data.frame(row.names = seq_len({design.n}))",
        *(f"analysed[[{string(name)}]] <- {vector}" for name, vector in columns.items()),
        "",
        "# For each run: the terms that glmstab selected (NULL if it failed), how often each row was drawn,",
        "# and, if it is not the formula's, the order of the terms, which settles ties.",
        f"replicates <- {len(run.replicates)}L",
        "runs <- list(",
        ",\n".join(_runs(run, rules)),
        ")",
        _COMPARISON,
    ]
    return "\n".join(lines)


def _rules(run: Run) -> Rules:
    """The run's rules, if `step` can follow them."""
    p, design, learner = run.procedure, run.design, run.job.learner
    if not isinstance(learner, Builtin) or design.preparation is not None:
        keyword = "prepare" if isinstance(learner, Builtin) else "learner"
        raise GlmstabError(f"R has no counterpart for `{keyword}=`, which is Python code.")
    criterion = p.criterion.name if p.criterion else "aic"
    if design.terms.lines:
        raise GlmstabError("R's `step` does not take a line to be part of its spline.", fix="Use `hierarchy=none`.")
    if design.terms.flexible:
        raise GlmstabError("R's `step` cannot choose the powers of `fp()`.", fix="Compare with the R package mfp.")
    lacking = {
        "candidates": p.candidates is not None,
        "average": p.average is not None,
        "search": not p.searching.stepwise,
        "family": design.kind.r_call is None,
        **{name: p.states(name) for name in ("alpha", "enter", "stay")},
        "criterion": criterion not in ("aic", "bic", "k"),
        "firth": p.firth,
        "split": p.split,
        "whole_path": p.whole_path,
        "alternate": p.alternate,
        "imputed" if p.imputed else "impute": bool(design.imputed),
        "screen": p.screen is not None,
        "decorrelate": p.decorrelate is not None,
        "hierarchy": p.hierarchy != "strong" and len(design.terms.margins) > 0,
        "max_terms": p.max_terms is not None and p.max_terms < len(design.terms.labels),
        "ties": p.ties not in ("first", "shuffle"),
    }
    for name in filter(lacking.get, lacking):
        setting = p.settings[name]
        raise GlmstabError(
            f"R's `step` has no counterpart for `{setting.text}`.",
            setting.syntax.span,
            "It can check `backward`, `forward` and `both`, by `aic`, `bic` or `k`.",
        )
    return learner.rules


def _response(design: Design, in_r: Translation) -> str:
    response = design.recipe.response
    written = in_r.code(response.node)
    return f"I(({written}) == {string(response.event)})" if response.levels and response.event else written


def _search(run: Run, weights: str) -> Iterator[str]:
    p, call = run.procedure, run.design.kind.r_call
    assert call is not None
    if call.caveat:
        yield f'cat("{call.caveat}\\n")'
    how, stepper = call.arguments + f", weights = {weights}" * (weights != "NULL"), call.stepper
    penalty = {"aic": "2", "bic": f"log({call.sample_size})"}.get(str(p.criterion)) or format_number(
        p.k or 0, exact=True
    )
    yield "# The formula is written into the call, where `step` looks for it."
    yield f"fit <- function(which) do.call({call.fitter}, c(formula_of(which), alist({how}, data = rows)))"
    yield f"penalty <- function(model) {penalty}"
    yield "criterion <- function(model) extractAIC(model, k = penalty(model))[2]"
    yield "search_from <- function(model) {"
    yield "  scope <- list(lower = formula_of(kept), upper = largest)"
    yield f'  {stepper}(model, scope, direction = "{p.search.name}", k = penalty(model), trace = 0)'
    yield "}"


def _runs(run: Run, rules: Rules) -> Iterator[str]:
    replicates, original = run.replicates, run.original.fits.selected
    assert replicates.selected is not None and original is not None
    yield _entry("Original data", original[0], run.design.population)
    index = 0
    for batch in run.job.batches(replicates.numbers[: max(1, MAX_NUMBERS // run.design.n)]):
        places = rules.ties(batch).places_if_redundant(np.arange(len(batch.counts)), original.shape[1])
        for at, counts in enumerate(batch.counts):
            selected = None if replicates.failure[index] else replicates.selected[index]
            responses = None if batch.responses is None else batch.responses[at]
            yield _entry(f"Replicate {batch.numbers[at]}", selected, counts, responses, np.argsort(places[at]))
            index += 1


def _entry(
    name: str, selected: Bools | None, counts: Floats, responses: Floats | None = None, order: Ints | None = None
) -> str:
    shuffled = "" if order is None or (np.diff(order) > 0).all() else f", order = {_joined(map(str, order + 1), 25)}"
    simulated = "" if responses is None else f',\n    y = "{_lines(map(repr, responses.tolist()), " ", 5)}"'
    drawn = _lines(map(str, counts.astype(np.int64).tolist()), " ", 500)
    chosen = "NULL" if selected is None else _positions(selected)
    return f'  list(name = "{name}", selected = {chosen}{shuffled},\n    counts = "{drawn}"{simulated})'


def _positions(flags: Bools) -> str:
    return _joined(map(str, np.flatnonzero(flags) + 1), 25) if flags.any() else "integer()"


def _vector(value: Value) -> str:
    if value.kind == "number":
        return _numbers(value.data[0])
    if value.kind == "logical":
        return f"as.logical({_numbers(value.data[0])})"
    # Text too is a factor, since R would sort its values by the locale.
    codes, ordered = _numbers(value.data[0] + 1), ", ordered = TRUE" * bool(value.ordered)
    factor = f"factor({codes}, seq_len({len(value.levels)}), {_strings(value.levels, 8)}{ordered})"
    if value.contrasts is None or tuple(value.contrasts.index) != value.levels:
        return factor
    by_column = _numbers(value.contrasts.to_numpy(float).T.ravel())
    return f"structure({factor}, contrasts = matrix({by_column}, {len(value.levels)}))"


def _strings(texts: Sequence[str], each_line: int) -> str:
    return _joined(map(string, texts), each_line) if texts else "character()"


def _numbers(values: Floats) -> str:
    special = {"nan": "NA_real_", "inf": "Inf", "-inf": "-Inf"}
    return _joined((special.get(text, text.removesuffix(".0")) for text in map(repr, values.tolist())), 20)


def _joined(items: Iterable[str], each_line: int) -> str:
    return f"c({_lines(items, ', ', each_line)})"


def _lines(items: Iterable[str], separator: str, each_line: int) -> str:
    """R's console cuts long lines."""
    rest = iter(items)
    lines = iter(lambda: separator.join(islice(rest, each_line)), "")
    return f"{separator.rstrip()}\n    ".join(lines)
