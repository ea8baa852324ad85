"""Searches of all subsets: leaps, bestglm, MuMIn and glmulti."""

from dataclasses import replace

from glmstab import r_words
from glmstab.design.algebra import Expansion
from glmstab.design.positions import LAST, by_place
from glmstab.errors import GlmstabError
from glmstab.language import deparse, format_number
from glmstab.language.syntax import Call, Chain, Group, Name, Node, Number
from glmstab.porting import formulas
from glmstab.porting.arguments import Arguments, one_number, unknown
from glmstab.porting.fitters import fit_given, on_data, with_family, with_rows
from glmstab.porting.formulas import ALL_COLUMNS
from glmstab.porting.matrices import of_matrix
from glmstab.porting.readings import EVERY_ROW, delta_limit
from glmstab.porting.state import State
from glmstab.porting.stepwise import keep, keep_named
from glmstab.porting.values import NULL, Analysis, Fit, Given, Opaque, RFormula, Vector

_EVERY_MODEL = 1000  # a distance from the best at which an Akaike weight is 0 to the last bit of any coefficient
_GLMULTI_FITTERS = {"glm": None, "lm": "gaussian", "coxph": "cox"}


def regsubsets(arguments: Arguments, state: State) -> Fit:
    first = arguments.take("formula") or arguments.need("x")
    if isinstance(first.value, RFormula):
        model = on_data(first, arguments, state)
        if formulas.lacks_intercept(model.right):
            raise GlmstabError("`regsubsets` adds an intercept to any formula.", first.node.span, "Remove the `- 1`.")
        model = _without_offsets(model, arguments)
    else:  # its method for a matrix takes `y` second
        model = of_matrix(first, arguments.take("y", "data") or arguments.need("y"))
    model = with_family(with_rows(model, arguments, state), arguments, state)
    excluded = map(formulas.term_named, arguments.texts("force.out"))
    unlimited = "nvmax" in arguments.given and arguments.take("nvmax") is None
    return replace(model, right=formulas.plus(model.right, excluded, "-")).adding(
        *_search(arguments.choice("method")),
        "{reading}",
        None if unlimited else f"max_terms={arguments.written('nvmax')}",
        keep_named(arguments.texts("force.in")),
    )


def _without_offsets(model: Fit, arguments: Arguments) -> Fit:
    right = formulas.without_offsets(model.right)
    note = f"R's `{arguments.function.name}` ignores the offset, and so does the procedure."
    return replace(model, right=right).adding(note=note * (right != model.right))


def _search(method: str) -> tuple[str, ...]:
    return (method,) if method == "exhaustive" else (method, "whole_path")


def bestglm(arguments: Arguments, state: State) -> Fit:
    """Its last column is the response."""
    given = arguments.need("Xy")
    if not isinstance(frame := given.value, Opaque):
        raise unknown(given, "a data frame")
    if frame.last and frame.columns:
        model = Fit(Name(frame.last), formulas.summed(formulas.summands(frame.columns)[:-1]), frame)
    else:
        model = Fit(Name(frame.last) if frame.last else by_place(LAST), ALL_COLUMNS, frame.as_it_stands())
    model = with_family(with_rows(model, arguments, state), arguments, state)
    criterion, method = arguments.choice("IC").lower(), arguments.choice("method")
    if criterion == "bicg":
        criterion = f"ebic(gamma={arguments.written('t')})"
    limited = (most := arguments.take("nvmax")) is not None and most.value != Vector(("default",))
    arguments.take("t")
    return model.adding(
        *_search(method if model.family == "gaussian" else "exhaustive"),
        criterion,
        f"max_terms={arguments.written('nvmax')}" if limited else None,
    )


def dredge(arguments: Arguments, state: State) -> Fit:
    model, fixed = fit_given(arguments.need("global.model")), arguments.take("fixed")
    if fixed and isinstance(fixed.value, RFormula):
        kept = fixed.value.right
    else:
        kept = formulas.total(map(formulas.term_named, arguments.texts("fixed")))
    always = {term for _, term in formulas.summands(kept)}
    for _, term in formulas.summands(model.right):
        is_offset = isinstance(term, Call) and term.function == "offset"
        if is_offset and term not in always:
            fix = f'Add `fixed = "{deparse(term)}"`.'
            raise GlmstabError("`dredge` would try models without this offset, and glmstab never does.", term.span, fix)
    most = arguments.written("m.max") if arguments.take("m.max") else None
    match (limits := arguments.take("m.lim")) and limits.value:
        case Vector(("NA" | "0" | 0.0, str() | float() as largest)) if str(largest).removesuffix(".0").isdecimal():
            most = str(largest).removesuffix(".0")
        case Vector(("NA" | "0", "NA")) | None:
            pass
        case _:
            raise arguments.refusal("m.lim")
    return model.adding("exhaustive", arguments.choice("rank").lower(), keep(kept), most and f"max_terms={most}")


def averaged(arguments: Arguments, state: State) -> Fit:
    given = arguments.need("object")
    if not isinstance(table := given.value, Analysis) or table.function.reader != "dredge":
        raise unknown(
            given._replace(value=NULL), "a table from `dredge`", "Write `candidates=[...], average` yourself."
        )
    if isinstance(table.fit, GlmstabError):
        raise table.fit
    deltas: list[float] = [_EVERY_MODEL]
    for subset in (each for each in (*table.subsets, arguments.take("subset")) if each and each.value not in EVERY_ROW):
        if (limit := delta_limit(subset.node)) is None:
            message = "Models are averaged here within a distance of the best, and not by another rule."
            raise GlmstabError(message, subset.node.span, "Write `subset = delta < 4`.")
        deltas.append(one_number(Given(None, limit, state.value_of(limit))))
    note = "The coefficients are the full average, which R gives as `coef(x, full = TRUE)`."
    return table.fit.adding(f"average(delta={format_number(min(deltas), exact=True)})", note=note)


def glmulti(arguments: Arguments, state: State) -> Fit:
    """Of a fit it takes the formula and the data, and neither the family nor the weights."""
    first, fitter = arguments.need("y"), arguments.take("fitfunction")
    if isinstance(given := first.value, Fit):
        arguments.take("data")
        note = "R's `glmulti` takes only the formula and the data from a fit, and so does the procedure."
        model = Fit(given.response, given.right, given.data).adding(note=note * (given.options != ("gaussian",)))
    else:
        if arguments.take("xr"):
            left, right = (formulas.total(map(formulas.term_named, arguments.texts(name))) for name in ("y", "xr"))
            first = first._replace(value=RFormula(left, right))
        model = on_data(first, arguments, state)
    model = _fitted_by(fitter, _without_offsets(model, arguments), arguments, state)
    arguments.choice("method")
    level, most, nested = arguments.number("level"), arguments.number("maxsize"), arguments.flag("marginality")
    return replace(model, right=_up_to_order(model.right, level)).adding(
        "exhaustive",
        arguments.choice("crit"),
        None if nested else "hierarchy=none",
        f"max_terms={most:.0f}" if most >= 0 else None,
        note="Without its main effects, an interaction of factors has more columns in R than here."
        * (level > 1 and not nested),
    )


def _fitted_by(fitter: Given | None, model: Fit, arguments: Arguments, state: State) -> Fit:
    name = "glm" if fitter is None else getattr(fitter.value, "one", None) or getattr(fitter.node, "name", "")
    if name not in _GLMULTI_FITTERS:
        raise arguments.refusal(
            "fitfunction", r_words.hint_for_option(str(name)) or "It can be `glm`, `lm` or `coxph`."
        )
    if (family := _GLMULTI_FITTERS[name]) is None:
        return with_family(model, arguments, state)
    return replace(model, family=family).adding(family)


def _up_to_order(right: Node, level: float) -> Node:
    """At level 2 a formula's own pairs are the candidates, and if it has none, all pairs are."""
    expansion = Expansion(())
    terms = [[expansion.variables[label] for label in term] for term in expansion.terms(right)]
    mains = formulas.total(term[0] for term in terms if len(term) == 1)
    if all(len(term) == 1 for term in terms):
        mains = formulas.terms_alone(right)
    pairs = [Chain(tuple(term), (":",)) for term in terms if len(term) == 2]
    if level > 1:
        mains = formulas.plus(mains, pairs) if pairs else Chain((Group(mains), Number(2)), ("^",))
    return formulas.plus(mains, expansion.strata.values())
