"""Some of R's functions give many models. Later lines tell which of them the analyst takes."""

from collections.abc import Iterable
from dataclasses import replace

from glmstab.language import format_number
from glmstab.language.syntax import Call, Chain, Name, Node
from glmstab.porting.values import Analysis, Given, Value, Vector

_EXTREMES = ("which.min", "which.max", "min", "max", "order")
_MOST_SUBSETS = 10
EVERY_ROW = (Vector((True,)), Vector(("NA",)))


def member(analysis: Analysis, words: Iterable[object]) -> Analysis:
    """The part of a result that some words name, as in `fit$bic`. It shares the lists of the whole."""
    texts = [word for word in words if isinstance(word, str)]
    known = [analysis.function.readings[word] for word in texts if word in analysis.function.readings]
    _add(analysis.readings, known)
    return replace(analysis, member=(known or texts or [analysis.member])[-1])


def of_call(call: Call, given: list[Given]) -> Value | None:
    """For a call with an analysis, or a part of one, among its arguments."""
    name, first = call.function, given[0].value
    for part in (each.value for each in given[1:] if isinstance(each.value, Analysis)):
        _settle(part)
        if (
            name == "glmnet"
            and not isinstance(part.fit, Exception)
            and _shares(given) != _shares(part.fit.given.values())
        ):
            _add(
                part.notes,
                ["The script tunes lambda at one `alpha` and fits at another. The procedure keeps the first."],
            )
    if not isinstance(first, Analysis):
        return None
    part = member(first, [each.value.one for each in given if isinstance(each.value, Vector)])
    if name in _EXTREMES:
        _settle(part)
    elif name in ("coef", "coefficients", "predict") and first.function.readings:
        _taken(part, given[1:], name)
    elif first.function.reader == "dredge" and name in ("[", "subset", "get.models"):
        return _narrowed(first, given[1:2])
    return part if name in ("summary", "[", "[[") else None


def delta_limit(condition: Node) -> Node | None:
    """The 4 of `delta < 4`."""
    match condition:
        case Chain((Name("delta") | Call("$", (_, _)) as left, limit), ("<" | "<=",)):
            return limit if isinstance(left, Name) or left.arguments[1].value == Name("delta") else None
    return None


def _add(found: list[str], more: list[str]) -> None:
    found[:] = dict.fromkeys([*found, *more])


def _settle(part: Analysis) -> None:
    _add(part.settled, [part.member] * (part.member in part.readings))


def _shares(given: Iterable[Given]) -> list[Value]:
    return [each.value for each in given if each.name == "alpha"] or [Vector((1.0,))]


def _taken(part: Analysis, others: list[Given], function: str) -> None:
    """`coef(fit, s)` and `predict(fit, new, s)`, or with `id` for `regsubsets`."""
    unnamed = [each for each in others if each.name is None]
    unnamed = unnamed[function == "predict" and all(each.name not in ("newx", "newdata") for each in others) :]
    chosen = next(iter([each.value for each in others if each.name in ("s", "id")] or [e.value for e in unnamed]), None)
    number = chosen.one if isinstance(chosen, Vector) and isinstance(chosen.one, float) else None
    if part.function.reader != "cv.glmnet":
        said = 'The script takes the best model of a stated size, which `ranking(by="size")` shows.'
        _add(part.notes, [said] * (number is not None))
    elif chosen is None or number is not None:
        reading = next(iter(part.function.readings.values())) if number is None else format_number(number, exact=True)
        _add(part.readings, [reading])
        _add(part.settled, [reading])
    else:
        _settle(part)


def _narrowed(table: Analysis, subsets: list[Given]) -> Analysis:
    subsets = [each for each in subsets if each.value not in EVERY_ROW and each.node != Name("")]
    if any(each.value != Vector((1.0,)) and delta_limit(each.node) is None for each in subsets):
        _add(table.notes, ["The script also takes other models than the best, which `ranking()` lists."])
    return replace(table, subsets=(*table.subsets, *subsets)[:_MOST_SUBSETS])
