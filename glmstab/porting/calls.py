"""What a call of one of R's own functions, an index or a `$` gives."""

import re

from glmstab import r_words
from glmstab.language.syntax import Call, Name, Node
from glmstab.porting import frames, models, readings, vectors
from glmstab.porting.state import State
from glmstab.porting.values import (
    NULL,
    Analysis,
    Column,
    Fit,
    Given,
    Listed,
    Opaque,
    Picked,
    Value,
    Vector,
    derived,
    either,
)

_TRANSPARENT = {"print", "invisible", "suppressWarnings", "suppressMessages", "try", "tryCatch", "eval"}
_RANDOM = re.compile(
    r"sample.*|r(norm|unif|binom|pois|exp|gamma|beta|chisq|t|logis|weibull|nbinom|mvnorm)|mvrnorm|create[A-Z].*|mice"
    r"|boot|bootcov|aregImpute|train|randomForest|initial_split|slice_sample|kmeans|cv\..*"
)


def called(state: State, call: Call, given: list[Given]) -> Value:
    name, values = call.function, [each.value for each in given]
    if any(isinstance(value, Analysis) for value in values):
        if part := readings.of_call(call, given):
            return part
        if name == "stabsel":  # on an earlier result it only changes the cutoff
            return values[0]
    if function := r_words.FUNCTIONS.get(name):
        return models.of_the_table(state, function, call, given)
    if name in r_words.OTHER_MODELS or name in r_words.OTHER_SEARCHES:
        state.foreign.append((name, call.span))
    state.drawn |= bool(_RANDOM.fullmatch(name))
    if not given:
        return NULL if name == "c" else Listed({}) if name == "list" else Opaque(call)
    if name in _TRANSPARENT:
        return values[0]
    if name == "ifelse" and values[2:] and all(isinstance(each, Vector) and each.one for each in values[1:3]):
        test = values[0].one if isinstance(values[0], Vector) else None
        return values[2 - test] if isinstance(test, bool) else _choice(call, values)
    given = _with_names_as_text(state, name, given)
    found = _indexed(call, given) if name in ("[", "[[") else None
    if found is None and name in models.FUNCTIONS:
        found = models.FUNCTIONS[name](state, call, given)
    for table in (vectors.FUNCTIONS, frames.FUNCTIONS):
        found = table[name](call, given) if found is None and name in table else found
    return found or operated(call, given)


def operated(node: Node, operands: list[Given]) -> Value:
    found = vectors.operated(node, operands) or frames.operated(node, operands)
    return found or derived(node, [each.value for each in operands])


def member(call: Call, subject: Given, name: str) -> Value:
    match value := subject.value:
        case Listed(items) if name in items:
            return items[name]
        case Fit() if name in ("formula", "terms", "call"):
            return value if name == "call" else value.formula
        case Fit() if name == "x":
            return frames.design_matrix_of(value, intercept=bool(value.function and value.function.package != "rms"))
        case Fit() if name in ("residuals", "resid", "fitted.values", "fitted", "model"):
            return frames.FUNCTIONS["resid"](call, [subject]) or Opaque(call)
        case Fit() if name == "y":
            return Column(value.response, value.data)
        case Analysis():
            return readings.member(value, ["min" if name == "cvm" else name])
        case Opaque():
            return Column(Name(name, span=call.span), value)
        case Column():
            return Column(Name(name, span=call.span), frames.as_frame(value, subject.node))
    return derived(call, [value])


def _choice(call: Call, values: list[Value]) -> Value:
    """`ifelse` of a column is a column. Of anything else it may be either of two words."""
    column = frames.operated(call, [Given(a.name, a.value, v) for a, v in zip(call.arguments, values, strict=False)])
    words = all(isinstance(each, Vector) and each.texts for each in values[1:3])
    return column or (either("This", call, values[1:3]) if words else derived(call, values))


def _with_names_as_text(state: State, function: str, given: list[Given]) -> list[Given]:
    """A frame's names that are not all known can be followed only into a plain sum of terms."""
    if function not in ("paste", "paste0", "reformulate"):
        return given
    kept = [each for each in given if each.value != Vector(("`",))]
    joints = [each.value.one for each in kept if each.name == "collapse" and isinstance(each.value, Vector)]
    summed = [str(joint).strip() for joint in joints] == ["+"] and sum(each.name is None for each in kept) == 1
    unknown = any(isinstance(each.value, Picked) and not each.value.only for each in given)
    if unknown and not (summed or function == "reformulate"):
        return given
    picks = kept if unknown else given
    return [
        each._replace(value=state.as_text(each.value)) if isinstance(each.value, Picked) else each for each in picks
    ]


def _indexed(call: Call, given: list[Given]) -> Value | None:
    subject, *indexes = given
    match subject.value, [each.value for each in indexes]:
        case Vector() as vector, [index]:
            return vectors.elements(vector, index)
        case Listed(items), [Vector((name,))]:
            return items.get(str(name).removesuffix(".0"))
    return frames.indexed(subject.value, call, indexes)
