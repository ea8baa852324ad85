"""R's functions of constants, names and formulas, as far as scripts use them to build a model.

Each gives None for what it cannot know.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress, cycle, islice

from glmstab.language import MAX_LENGTH, deparse, format_number
from glmstab.language.constants import number_of
from glmstab.language.script import TooLarge
from glmstab.language.syntax import Call, Chain, Node, Unary, rewritten
from glmstab.porting.formulas import literal
from glmstab.porting.values import Given, Listed, Picked, RFormula, Size, Value, Vector

Function = Callable[[Call, list[Given]], Value | None]

MOST_ITEMS = 20_000  # in a vector, which is as many as the widest data have columns


def operated(node: Node, operands: list[Given]) -> Value | None:
    """Arithmetic, or a function such as `log`, on numbers."""
    match node, [each.value for each in operands]:
        case Call("log"), [Size(logarithm=False) as size]:
            return replace(size, logarithm=True)
        case Chain(_, (":",)), [Vector((float(first),)), Vector((float(last),))] if 0 <= last - first < MOST_ITEMS:
            return Vector(tuple(first + step for step in range(int(last - first) + 1)))
        case Unary("!"), [Vector(items)] if all(isinstance(item, bool) for item in items):
            return Vector(tuple(not item for item in items))
        case Call("is.null"), [Vector(items)]:
            return Vector((not items,))
        case Chain(_, ("==" | "!=" | "%in%" as sign,)), [Vector(items), Vector(others)] if (
            sign == "%in%" or len(others) == 1
        ):
            among = set(others)
            return Vector(tuple((item in among) != (sign == "!=") for item in items))
        case Unary("-"), [Vector(items)] if all(isinstance(item, float) for item in items):
            return Vector(tuple(-float(item) for item in items))
    if not all(isinstance(each.value, Vector) and each.value.one is not None for each in operands):
        return None
    known = {id(each.node): literal(each.value) for each in operands}
    number = number_of(rewritten(node, lambda part: known.get(id(part))))
    return None if number is None else Vector((number,))


def elements(vector: Vector, index: Value) -> Vector | None:
    places = index.items if isinstance(index, Vector) else ()
    if places and len(places) == len(vector.items) and all(isinstance(at, bool) for at in places):
        return Vector(tuple(compress(vector.items, places)))
    if not places or not all(isinstance(at, float) and 1 <= abs(at) <= len(vector.items) for at in places):
        return None
    if all(float(at) > 0 for at in places):
        return Vector(tuple(vector.items[int(at) - 1] for at in places))
    left_out = set(places)
    return Vector(tuple(item for at, item in enumerate(vector.items, 1) if -at not in left_out))


def _listed(call: Call, given: list[Given]) -> Value:
    return Listed({each.name: each.value for each in given if each.name})


def _combined(call: Call, given: list[Given]) -> Value | None:
    if not all(isinstance(each.value, Vector) for each in given):
        return _listed(call, given) if all(each.name for each in given) else None
    if sum(len(each.value.items) for each in given) > MOST_ITEMS:
        return None
    items = tuple(item for each in given for item in each.value.items)
    return Vector(tuple(map(_text, items)) if any(isinstance(item, str) for item in items) else items)


def _text(item: str | float | bool) -> str:
    return item if isinstance(item, str) else str(item).upper() if isinstance(item, bool) else format_number(item)


def _limited(length: int, call: Call) -> None:
    if length > MAX_LENGTH:
        raise TooLarge(f"This text would have more than {MAX_LENGTH:,} characters.", call.span)


def _pasted(call: Call, given: list[Given]) -> Value | None:
    if not all(isinstance(each.value, Vector) for each in given):
        return None
    named = {each.name: "".join(map(_text, each.value.items[:1])) for each in given if each.value.items}
    between = named.get("sep", " " * (call.function == "paste"))
    parts = [each.value.items for each in given if each.name not in ("sep", "collapse") and each.value.items]
    count, ends = max(map(len, parts), default=0), named.get("collapse", "")
    _limited(count * (len(ends) + sum(len(between) + max(len(_text(item)) for item in own) for own in parts)), call)
    texts = tuple(between.join(map(_text, row)) for row in islice(zip(*map(cycle, parts), strict=True), count))
    return Vector((ends.join(texts),) if "collapse" in named else texts)


def _formatted(call: Call, given: list[Given]) -> Value | None:
    texts = [each.value.one for each in given if isinstance(each.value, Vector) and isinstance(each.value.one, str)]
    pieces = texts[0].split("%s") if texts else []
    if not texts or not len(given) == len(texts) == len(pieces) or "%" in "".join(pieces):
        return None
    _limited(sum(map(len, texts)), call)
    return Vector(("".join(piece + text for piece, text in zip(pieces, [*texts[1:], ""], strict=True)),))


def _difference(call: Call, given: list[Given]) -> Value | None:
    match [each.value for each in given]:
        case [Vector(items), Vector(others)]:
            left_out = set(others)
            return Vector(tuple(item for item in dict.fromkeys(items) if item not in left_out))
        case [Picked(_, names, False) as picked, Vector() as others] if others.texts is not None:
            return replace(picked, names=(*names, *others.texts))
    return None


def _as_text(call: Call, given: list[Given]) -> Value | None:
    match [each.value for each in given]:
        case [Vector(items)]:
            return Vector(tuple(map(_text, items)))
        case [RFormula(response, right)] if response and call.function == "deparse":
            return Vector((f"{deparse(response, exact=True)} ~ {deparse(right, exact=True)}",))
    return None


FUNCTIONS: dict[str, Function] = {
    "c": _combined,
    "list": _listed,
    "paste": _pasted,
    "paste0": _pasted,
    "str_c": _pasted,
    "sprintf": _formatted,
    "setdiff": _difference,
    "as.character": _as_text,
    "deparse": _as_text,
}
