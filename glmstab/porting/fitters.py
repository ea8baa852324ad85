"""R's calls that fit a model."""

from dataclasses import replace

from glmstab.design.expr.values import column_names
from glmstab.design.positions import has_places
from glmstab.errors import GlmstabError
from glmstab.language import deparse, parse_option, quote_name
from glmstab.language.syntax import Argument, Call, Chain, Name, Node, Text, names_in, walk
from glmstab.porting import formulas
from glmstab.porting.arguments import Arguments, unknown
from glmstab.porting.formulas import ALL_COLUMNS
from glmstab.porting.frames import as_frame, as_named
from glmstab.porting.state import State
from glmstab.porting.values import Column, Fit, Given, Opaque, RFormula, Value, Vector, latest, place_of
from glmstab.r_words import FAMILIES, OTHER_MODELS, hint_for_option
from glmstab.report.wording import joined

_MOST_NAMED = 8


def fit(arguments: Arguments, state: State) -> Fit:
    model = with_rows(on_data(arguments.need("formula"), arguments, state), arguments, state)
    return with_family(model, arguments, state)


def logistic_fit(arguments: Arguments, state: State) -> Fit:
    """`lrm` is binary or ordinal as its response has two values or more, and so is an ordered factor here."""
    model = fit(arguments, state)
    if isinstance(model.response, Call) and model.response.function == "ordered":
        return model
    return replace(model, response=Call("ordered", (Argument(None, model.response),)))


def fit_given(given: Given) -> Fit:
    if isinstance(given.value, Fit):
        return given.value
    made_by = getattr(getattr(given.value, "node", None), "function", None)
    if made_by in OTHER_MODELS:
        raise GlmstabError(f"`{made_by}` has no counterpart here.", given.value.node.span, OTHER_MODELS[made_by])
    raise unknown(given, "a fitted model", "Paste the call of `lm`, `glm`, `coxph` or the like that fits it.")


def on_data(written: Given, arguments: Arguments, state: State) -> Fit:
    """The model that a formula states, with the call's `data`."""
    formula, given = state.formula(written), arguments.take("data")
    if formula.response is None:
        raise GlmstabError("The formula has no response.", written.node.span)
    data = state.attached if given is None else _frame(given)
    response, right = (
        state.on_frame(side, data) for side in (formula.response, formulas.updated(ALL_COLUMNS, formula.right))
    )
    frames = list(formula.frames)
    own = _own_variables(state, response, right)
    if given is None:  # the script's own variables are the data
        frames += [Opaque(written.node, prepared=state.assigned_at(name)) for name in own]
    data = data or next(iter(frames), Opaque(written.node))
    notes = [dot_note(formula, data), _variables_note(own) if given else None, _surv_note(state, response, right)]
    data, right = _with_picks(data, written.node if given is None else given.node, right, formula)
    data = replace(data, prepared=latest(data.prepared, *(frame.prepared for frame in frames)))
    # As in R, `cluster(x)` becomes an argument, and so outlasts an `update` of the formula.
    parts = formulas.summands(right)
    for term in (term for _, term in parts if isinstance(term, Call) and term.function == "cluster"):
        for each in term.arguments[:1]:
            arguments.given["cluster"] = Given("cluster", each.value, Opaque(each.value))
    right = formulas.summed(part for part in parts if getattr(part[1], "function", "") != "cluster")
    return Fit(response, right, data, (), tuple(filter(None, notes)), None, arguments.function, arguments.given)


def _own_variables(state: State, *nodes: Node) -> list[str]:
    """The names in a formula that the script has given a value, other than a column of that very name."""
    names = (name for node in nodes for name in column_names(node) if state.assigned_at(name))
    return [name for name in dict.fromkeys(names) if not _is_column(state.variables[name], name)]


def _is_column(value: Value, name: str) -> bool:
    return isinstance(value, Column) and value.node == Name(name) and not (value.frame and value.frame.prepared)


def _variables_note(names: list[str]) -> str | None:
    listed = joined([f"`{name[:40]}`" for name in names], _MOST_NAMED)
    said = f"The script makes {listed} itself. Where R's data have no such column, give yours one with those values."
    return said if names else None


def bounds_note(state: State, *nodes: Node) -> str | None:
    """R looks for a name among the columns first, and only the data could tell whether it finds one."""
    parts = (part for node in nodes for part in walk(node) if isinstance(part, Chain) and len(part.operands) == 2)
    names = dict.fromkeys(f"`{name[:40]}`" for part in parts if (name := state.written_in.get((part, part.span))))
    said = (
        f"The script's value of {joined(list(names), _MOST_NAMED)} is written into a comparison. "
        "If your data have a column of that name, R compares with the column: put the name back."
    )
    return said if names else None


def _surv_note(state: State, response: Node, right: Node) -> str | None:
    name = state.written_in.get((response, response.span), "") if isinstance(response, Call) else ""
    said = (
        f"With `{name[:40]}` as the response, R's `.` also holds the time and the status, if the data have them. "
        "Here it leaves them out."
    )
    return said if name and ALL_COLUMNS in walk(right) else None


def dot_note(formula: RFormula, data: Opaque) -> str | None:
    """For a formula that was taken from a fit to other data."""
    one, other = ((frame.source or frame).heading for frame in (formula.data or data, data))
    said = "The formula's `.` stands for the columns of an earlier fit's data. Pass a frame with just those."
    return said if one != other and ALL_COLUMNS in walk(formula.right) else None


def _with_picks(data: Opaque, written: Node, right: Node, formula: RFormula) -> tuple[Opaque, Node]:
    """Where the call itself takes some of a frame's columns, as in `data = d[, -1]`, so does the formula."""
    if any(map(has_places, filter(None, [formula.response, formula.right]))):
        if any(frame.heading != (data.source or data).heading for frame in formula.frames):
            message = "The formula picks columns by their places in a frame that is not the fit's own."
            raise GlmstabError(message, formula.right.span, "Name them in their place.")
    elif has_places(right):  # pasted from the names of these very data
        data = data.as_it_stands()
    elif ALL_COLUMNS in walk(right):
        data = as_named(data, written)
    else:
        data = replace(data, picked=())
    return data, formulas.substituted(right, ALL_COLUMNS, data.columns or ALL_COLUMNS)


def _frame(given: Given) -> Opaque:
    if isinstance(given.value, Column):
        return as_frame(given.value, given.node)
    return given.value if isinstance(given.value, Opaque) else Opaque(given.node, prepared=place_of(given.node))


def with_rows(model: Fit, arguments: Arguments, state: State) -> Fit:
    """With whichever of `weights`, `offset`, `subset` and `cluster` the function has."""
    has = arguments.function.defaults
    for name in filter(has.__contains__, ("weights", "cluster")):
        given = arguments.take(name)
        own = _own_variables(state, given.node) if given and not isinstance(given.value, Column) else []
        model = model.adding(column_option(name, given), note=_variables_note(own))
    if "offset" in has and (given := arguments.take("offset")):
        offset = given.value.node if isinstance(given.value, Column) else state.in_columns(given.node)
        model = replace(model, offset=offset).adding(note=_variables_note(_own_variables(state, offset)))
    if "subset" in has and (given := arguments.take("subset")):
        condition = formulas.enclosed(_condition(given, arguments, state))
        model = model.adding(f"subset={deparse(condition, exact=True)}", note=bounds_note(state, condition))
    return _with_whole_dot(model, state)


def _with_whole_dot(model: Fit, state: State) -> Fit:
    """R's `.` also holds the columns of the weights, offsets and strata, which a procedure's leaves out."""
    calls = [term for _, term in formulas.summands(model.whole_right) if not formulas.is_term(term)]
    options = [parse_option(each).value for each in model.options if each.startswith(("weights=", "cluster="))]
    names = {name: node for part in (*calls, *options) for name, node in column_names(part).items()}
    taken = {
        *column_names(model.response),
        *(term.name for _, term in formulas.summands(model.right) if isinstance(term, Name)),
    }
    columns = [node for name, node in names.items() if name not in taken and not state.assigned_at(name)]
    return replace(model, right=formulas.substituted(model.right, ALL_COLUMNS, formulas.plus(ALL_COLUMNS, columns)))


def _condition(given: Given, arguments: Arguments, state: State) -> Node:
    if isinstance(given.value, Column):
        return given.value.node
    condition = state.in_columns(given.node)
    names = names_in(condition)
    if not names or any(formulas.faults(condition)) or any(map(state.assigned_at, names)):
        raise arguments.refusal("subset", "Only a condition on columns can stand here. Pass those rows as the data.")
    return condition


def column_option(option: str, given: Given | None) -> str | None:
    if given is None:
        return None
    node = given.value.node if isinstance(given.value, Column) else given.node
    if not isinstance(node, Name):
        raise GlmstabError(f"`{option}` takes a column here.", given.node.span, "Make this a column, and name it.")
    return f"{option}={quote_name(node.name)}"


def with_family(model: Fit, arguments: Arguments, state: State) -> Fit:
    """The family is always stated, since R infers none."""
    function, link = arguments.function, None
    has, (family, *others) = function.defaults, function.implies or (None,)
    if "family" in has:
        family, link = _family(arguments, state)
    elif "dist" in has:
        family = FAMILIES[arguments.choice("dist")]
    if "link" in has and (given := arguments.take("link")):
        link = _word(given.node, given)
    if family == "ordinal" and (method := arguments.choice("method")) != "logistic":
        link = method
    ties = family == "cox" and "efron" in has.get("method", ()) and arguments.choice("ties", "method") != "efron"
    stated = f"{family}(link={link})" if link else "cox(ties=breslow)" if ties else family
    return replace(model, family=family).adding(stated, *(function.implies if "family" in has else others))


def _family(arguments: Arguments, state: State) -> tuple[str, str | None]:
    if (given := arguments.take("family")) is None:
        return "gaussian", None
    node = given.value.node if isinstance(given.value, Opaque) else given.node
    name = node.function if isinstance(node, Call) and isinstance(given.value, Opaque) else _word(node, given)
    if (family := FAMILIES.get(name.lower())) is None:
        raise GlmstabError(f"The family `{name[:40]}` has no counterpart here.", given.node.span, hint_for_option(name))
    links = node.arguments if isinstance(node, Call) and isinstance(given.value, Opaque) else ()
    if links and (len(links) > 1 or not isinstance(links[0].value, Name | Text)):
        raise GlmstabError("Only a link's name can stand here.", links[-1].span, 'Write it as in `link = "probit"`.')
    link = links[0].value if links else None
    return family, None if link is None else quote_name(_word(link, Given(None, link, state.value_of(link))))


def _word(node: Node, given: Given) -> str:
    """A bare name, or text."""
    if isinstance(given.value, Vector) and given.value.texts:
        return given.value.texts[0]
    if isinstance(node, Name | Text):
        return node.name if isinstance(node, Name) else node.value
    raise unknown(given, "a name")
