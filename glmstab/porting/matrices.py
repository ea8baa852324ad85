"""R's functions of a matrix `x` and a response `y`: glmnet's and stabs's."""

from dataclasses import replace

from glmstab.design.positions import has_places
from glmstab.errors import GlmstabError
from glmstab.language import deparse
from glmstab.language.syntax import Argument, Call, Name, Node, walk
from glmstab.porting import formulas
from glmstab.porting.arguments import Arguments, matched
from glmstab.porting.fitters import with_family, with_rows
from glmstab.porting.formulas import ALL_COLUMNS
from glmstab.porting.frames import as_frame, is_design_matrix
from glmstab.porting.state import State
from glmstab.porting.values import Column, Fit, Given, Listed, Opaque, latest
from glmstab.procedure.kinds import abridged
from glmstab.r_words import FUNCTIONS

_STABSEL_REPLICATES = 100  # by default, as subsamples or as halves of pairs


def of_matrix(x: Given, y: Given) -> Fit:
    own = isinstance(x.value, Column)  # as a list's element is
    frame = as_frame(x.value, x.node) if own else x.value
    if not isinstance(frame, Opaque) or (frame.columns is None and frame.prepared and not own):
        fix = "Build it by name, as in `model.matrix(y ~ ., d)[, -1]`."
        raise GlmstabError("Only the data could tell which columns this matrix has.", x.node.span, fix)
    right, whole = frame.columns or ALL_COLUMNS, frame.source is None and frame.columns in (None, ALL_COLUMNS)
    response, parts = _response(y, frame, whole), formulas.summands(right)
    if formulas.lacks_intercept(right):
        message = "Without an intercept, this matrix gives a factor a column for every level, and glmstab does not."
        raise GlmstabError(message, x.node.span, "Write `model.matrix(y ~ ., d)[, -1]`.")
    used = {part for part in walk(response) if isinstance(part, Name)}
    right = formulas.summed(part for part in parts if not (part[0] == "-" and part[1] in used))
    others = y.value.frame.prepared if isinstance(y.value, Column) and y.value.frame else ()
    note = f"Pass a frame with just the columns of `{abridged(x.node)}` and the response, `{deparse(response)}`."
    model = Fit(response, right, replace(frame, prepared=latest(frame.prepared, others)))
    return model.adding(note=note * (whole and not is_design_matrix(frame)))


def _response(y: Given, x: Opaque, whole: bool) -> Node:
    """A variable's name will do if the matrix is the `whole` of its data, and no part of a frame."""
    value = y.value
    node = value.node if isinstance(value, Column) else value.columns if isinstance(value, Opaque) else None
    source = value.frame if isinstance(value, Column) else getattr(value, "source", None)
    if node is not None and has_places(node):
        if source and source.heading == (x.source or x).heading:
            return node
    elif isinstance(value, Column) or isinstance(node, Name):
        assert node is not None
        return node
    if whole and isinstance(y.node, Name):
        return y.node
    raise GlmstabError("Only the data could tell which column this response is.", y.node.span, "Name it, as in `d$y`.")


def cv_glmnet(arguments: Arguments, state: State) -> Fit:
    model = with_family(
        with_rows(of_matrix(arguments.need("x"), arguments.need("y")), arguments, state), arguments, state
    )
    if arguments.choice("type.measure") == "mse" and model.family != "gaussian":
        raise arguments.refusal("type.measure")
    if model.family == "cox" and isinstance(model.response, Call) and model.response.function == "cbind":
        model = replace(model, response=Call("Surv", tuple(Argument(None, a.value) for a in model.response.arguments)))
    model, folds = replace(model, given=arguments.given), arguments.written("nfolds")
    tuning = "lambda={reading}" + f", folds={folds}" * (folds != arguments.function.defaults["nfolds"][0])
    if arguments.number("alpha") == 0:
        return replace(model, options=tuple(each for each in model.options if each != "hierarchy=none")).adding(
            f"ridge({tuning})"
        )
    return model.adding(f"lasso(alpha={arguments.written('alpha')}, {tuning})")


def stabsel(arguments: Arguments, state: State) -> Fit:
    """Any two of `q`, `cutoff` and `PFER` give the third."""
    model, passed = of_matrix(arguments.need("x"), arguments.need("y")), arguments.take("args.fitfun")
    if passed and not isinstance(passed.value, Listed):
        raise arguments.refusal("args.fitfun", 'Write it as in `list(family = "binomial")`.')
    items = [Given(name, passed.node, value) for name, value in passed.value.items.items()] if passed else []
    glmnet = Arguments(FUNCTIONS["cv.glmnet"], arguments.call, matched(["..."], items))
    model, share = with_family(model, glmnet, state), glmnet.written("alpha")
    model = replace(model, notes=(*model.notes, *glmnet.finish()))
    pairs, unimodal = arguments.choice("sampling.type") == "SS", arguments.choice("assumption") == "unimodal"
    count = arguments.number("B") * (1 + pairs) if arguments.take("B") else _STABSEL_REPLICATES
    if sum(arguments.take(name) is not None for name in ("q", "cutoff", "PFER")) != 2:
        raise GlmstabError("`stabsel` needs two of `q`, `cutoff` and `PFER`.", arguments.call.span)
    if arguments.take("q"):
        size = f"q={arguments.written('q')}"
    else:
        size = f"pfer={arguments.written('PFER')}, cutoff={arguments.written('cutoff')}, unimodal={unimodal and pairs}"
    return model.adding(
        *arguments.function.implies,
        f"lasso(alpha={share}, {size})",
        "resample=pairs" if pairs else "resample=subsample",
        f"B={count:.0f}",
        note="lars stops at the very penalty at which term q enters, and glmstab, like glmnet, at one of 100."
        * (arguments.choice("fitfun") == "lars.lasso"),
    )
