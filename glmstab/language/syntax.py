"""The syntax tree of a procedure string. Nodes compare by meaning, not by where they were written."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from glmstab.errors import Span


@dataclass(frozen=True)
class Node:
    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Number(Node):
    value: float


@dataclass(frozen=True)
class Text(Node):
    value: str


@dataclass(frozen=True)
class Logical(Node):
    value: bool


@dataclass(frozen=True)
class Name(Node):
    """A column or a word, without backticks."""

    name: str


@dataclass(frozen=True)
class Dot(Node):
    """`.`: every column not otherwise named."""


@dataclass(frozen=True)
class Argument(Node):
    name: str | None
    value: Node


@dataclass(frozen=True)
class Call(Node):
    function: str
    arguments: tuple[Argument, ...]


@dataclass(frozen=True)
class Group(Node):
    """Round brackets, kept because R prints them in labels."""

    inner: Node


@dataclass(frozen=True)
class Unary(Node):
    operator: str
    operand: Node


@dataclass(frozen=True)
class Chain(Node):
    """Operands joined from left to right by operators of one precedence; `^` always has two operands.

    It is flat so that a sum of thousands of terms needs no recursion.
    """

    operands: tuple[Node, ...]
    operators: tuple[str, ...]


@dataclass(frozen=True)
class Formula(Node):
    response: Node
    right: Node


@dataclass(frozen=True)
class Items(Node):
    """`[a, b]`: a list, which only an option may hold."""

    items: tuple[Node, ...]


def walk(node: Node) -> Iterator[Node]:
    """A node and all that it holds, in the order of the text."""
    yield node
    for value in vars(node).values():
        for part in value if isinstance(value, tuple) else (value,):
            if isinstance(part, Node):
                yield from walk(part)


def functions_in(*nodes: Node) -> set[str]:
    return {part.function for node in nodes for part in walk(node) if isinstance(part, Call)}


def names_in(node: Node) -> set[str]:
    return {part.name for part in walk(node) if isinstance(part, Name)}


def rewritten(node: Node, change: Callable[[Node], Node | None]) -> Node:
    """With each outermost part for which `change` gives another replaced."""
    if (changed := change(node)) is not None:
        return changed
    match node:
        case Formula(response, right):
            return replace(node, response=rewritten(response, change), right=rewritten(right, change))
        case Group(inner):
            return replace(node, inner=rewritten(inner, change))
        case Unary(_, operand):
            return replace(node, operand=rewritten(operand, change))
        case Chain(operands):
            return replace(node, operands=tuple(rewritten(each, change) for each in operands))
        case Call(_, arguments):
            return replace(node, arguments=tuple(replace(a, value=rewritten(a.value, change)) for a in arguments))
    return node
