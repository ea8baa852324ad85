"""What the text of a call says about its arguments, before there are data."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar, cast

from glmstab.design.expr.contrasts import contrasts_named
from glmstab.language.syntax import Call, Name, Node, rewritten, walk

Tree = TypeVar("Tree", bound=Node)

_OF_EVERY_ARGUMENT = ("interaction", "strata")
MAKES_LEVELS = ("factor", "as.factor", "ordered", "relevel", "as.character", "C", *_OF_EVERY_ARGUMENT)
MAKES_NUMBERS = ("as.numeric", "as.integer")
SYNONYMS = {"strat": "strata"}


def argument(call: Call, *parameters: str) -> Node | None:
    """What a call gives for the last of its function's first `parameters`."""
    given = (each for each in call.arguments if each.name)
    named = {name: each.value for each in given for name in parameters if name.startswith(str(each.name))}
    free = (name for name in parameters if name not in named)
    unnamed = (each.value for each in call.arguments if each.name is None)
    return (named | dict(zip(free, unnamed, strict=False))).get(parameters[-1])


def subject(call: Call) -> Node | None:
    """What a function of one variable is of."""
    return argument(call, "object" if call.function == "C" else "x")


def contrast_word(node: Node) -> Name | None:
    """The `sum` of `C(x, sum)`."""
    word = argument(node, "object", "contr") if isinstance(node, Call) and node.function == "C" else None
    return word if isinstance(word, Name) else None


def columns_in(node: Node) -> Iterator[Name]:
    """Each mention of a column."""
    words = set[int]()  # by identity, since a column may have the same name
    for part in walk(node):
        if isinstance(part, Name) and id(part) not in words:
            yield part
        elif (word := contrast_word(part)) and contrasts_named(word.name):
            words.add(id(word))


def spelled_column(call: Call, supplied: Container[str]) -> Name | None:
    """The `x` of `as.numeric(as.character(x))`, by which R reads numbers, whatever kind of column holds them."""
    inner = subject(call) if call.function in MAKES_NUMBERS and len(call.arguments) == 1 else None
    if not (isinstance(inner, Call) and inner.function == "as.character" and inner.function not in supplied):
        return None
    return x if isinstance(x := subject(inner), Name) and len(inner.arguments) == 1 else None


def made_levels(nodes: Iterable[Node], supplied: Container[str] = ()) -> list[Node]:
    """The arguments that calls make levels of. The functions that the user `supplied` are not R's."""
    found, spelled = list[Node](), None
    for call in _calls(nodes, supplied):
        spelled = spelled_column(call, supplied) or spelled
        if call.function in _OF_EVERY_ARGUMENT:
            found += (each.value for each in call.arguments if each.name is None)
        elif call.function in MAKES_LEVELS and (x := subject(call)) and x is not spelled:
            found.append(x)
    return found


def made_numbers(nodes: Iterable[Node], supplied: Container[str] = ()) -> list[Node]:
    """The arguments that calls read as numbers."""
    calls = (call for call in _calls(nodes, supplied) if call.function in MAKES_NUMBERS)
    return [x for call in calls if (x := spelled_column(call, supplied) or subject(call))]


def _calls(nodes: Iterable[Node], supplied: Container[str]) -> Iterator[Call]:
    parts = (part for node in nodes for part in walk(node))
    return (part for part in parts if isinstance(part, Call) and part.function not in supplied)


def without_synonyms(node: Tree, supplied: Container[str]) -> Tree:
    """The same with each function under the one name by which all else knows it."""

    def renamed(part: Node) -> Node | None:
        if isinstance(part, Call) and part.function in SYNONYMS and part.function not in supplied:
            return rewritten(replace(part, function=SYNONYMS[part.function]), renamed)
        return None

    used = any(call.function in SYNONYMS for call in _calls([node], supplied))
    return cast(Tree, rewritten(node, renamed)) if used else node
