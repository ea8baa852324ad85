"""`columns(2:9)`: columns by their places in the data, as R scripts pick them. They are named first of all."""

import math
from collections.abc import Collection, Sequence

from glmstab.errors import GlmstabError
from glmstab.language.constants import number_of
from glmstab.language.syntax import Argument, Call, Chain, Group, Name, Node, Number, Unary, rewritten, walk

LAST = Name("last")


def by_place(places: Node) -> Call:
    return Call("columns", (Argument(None, places),))


def has_places(node: Node) -> bool:
    return any(isinstance(part, Call) and part.function == "columns" and part.arguments for part in walk(node))


def named(node: Node, columns: Sequence[str], reserved: Collection[str] = ()) -> Node:
    """With each `columns(...)` as the sum of those columns, less the `reserved` ones, which are the response's."""

    def change(part: Node) -> Node | None:
        if not (isinstance(part, Call) and part.function == "columns" and part.arguments):
            return None
        names = [Name(name, span=part.span) for name in _picked(part, columns) if name not in reserved]
        if not names:
            raise GlmstabError("No column is left at these places.", part.span)
        return Group(Chain(tuple(names), ("+",) * (len(names) - 1)), span=part.span) if names[1:] else names[0]

    return rewritten(node, change)


def _picked(call: Call, columns: Sequence[str]) -> list[str]:
    """As in R, places count from 1, and negative ones are left out."""
    count = len(columns)
    known = rewritten(Call("c", call.arguments), lambda part: Number(count) if part == LAST else None)
    places = [place for place in _numbers(known, count) if place] or [0]  # R passes over a 0, as in `1:last - 1`
    if not all(1 <= abs(place) <= count and place % 1 == 0 for place in places) or min(places) < 0 < max(places):
        message = f"`columns` needs places from 1 to {count:,}, which are the data's, or else such places with a minus."
        raise GlmstabError(message, call.span, "Write, for example, `columns(2:9)`, `columns(-1)` or `columns(last)`.")
    if places[0] > 0:
        return list(dict.fromkeys(columns[int(place) - 1] for place in places))
    left_out = set(places)
    return [name for place, name in enumerate(columns, 1) if -place not in left_out]


def _numbers(node: Node, most: int) -> list[float]:
    """NaN for what is no place."""
    match node:
        case Group(inner):
            return _numbers(inner, most)
        case Unary("-", inner):
            return [-place for place in _numbers(inner, most)]
        case Call("c", arguments) if arguments:
            return list(dict.fromkeys(place for each in arguments for place in _numbers(each.value, most)))
        case Chain((left, right), (":",)):
            first, last = (number_of(end) or math.nan for end in (left, right))
            if not abs(last - first) <= most:
                return [math.nan]
            return [first + math.copysign(step, last - first) for step in range(int(abs(last - first)) + 1)]
        case Chain((left, right), ("+" | "-" as sign,)) if (step := number_of(right)) is not None:
            return [place + (step if sign == "+" else -step) for place in _numbers(left, most)]
    return [math.nan if (number := number_of(node)) is None else number]
