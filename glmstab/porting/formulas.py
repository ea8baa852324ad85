"""R's formulas as they stand in a script, to those of a procedure string."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from glmstab.design.expr.evaluate import FUNCTIONS
from glmstab.errors import GlmstabError, Span
from glmstab.language import deparse, parse_expression
from glmstab.language.script import EMPTY
from glmstab.language.syntax import (
    Argument,
    Call,
    Chain,
    Dot,
    Group,
    Logical,
    Name,
    Node,
    Number,
    Text,
    Unary,
    rewritten,
    walk,
)
from glmstab.porting.values import Column, Opaque, RFormula, Value, Vector
from glmstab.r_words import hint_for_term

ALL_COLUMNS = Call("columns", ())  # a fit's `.`, where the `.` of an `update` is the old formula
ONE = Number(1)

# After its first, these take constants, so a name there is the script's and no column.
_SHAPES = {"poly", "ns", "bs", "rcs", "pol", "lsp", "fp", "cut", "relevel", "factor", "ordered", "round", "log"}
_BESIDE_CONSTANTS = {"^", "<", "<=", ">", ">=", "==", "!=", "%in%"}
_LONGEST_CONSTANT = 100
_NO_TERMS = ("offset", "strata", "strat", "cluster")

Summand = tuple[str, Node]  # with its sign
WrittenIn = dict[tuple[Node, Span | None], str]  # the span tells such a part from an equal one that was typed out


def enclosed(node: Node) -> Node:
    return Group(node, span=node.span) if isinstance(node, Chain | Unary) else node


def guarded(side: Node) -> Node:
    """In a procedure string, a bare `|` would end the formula."""
    return Group(side) if isinstance(side, Chain) and side.operators[0] == "|" else side


def summands(node: Node) -> list[Summand]:
    """Brackets that change nothing are taken off."""
    if isinstance(node, Group) or (isinstance(node, Unary) and node.operator == "+"):
        return summands(node.inner if isinstance(node, Group) else node.operand)
    if not (isinstance(node, Chain) and node.operators[0] in "+-"):
        return [("+", node)]
    found = summands(node.operands[0])
    for sign, operand in zip(node.operators, node.operands[1:], strict=True):
        inner = summands(operand)
        found += [(sign, each) for _, each in inner] if all(own == "+" for own, _ in inner) else [(sign, operand)]
    return found


def summed(parts: Iterable[Summand]) -> Node:
    parts = list(parts)
    if parts[1:] and parts[0] == ("+", ONE) and parts[1][0] == "+":
        del parts[0]
    signs, operands = zip(*([("+", ONE)] * (not parts or parts[0][0] == "-") + parts), strict=True)
    return Chain(operands, signs[1:]) if operands[1:] else operands[0]


def total(nodes: Iterable[Node]) -> Node:
    return summed(("+", node) for node in nodes)


def plus(node: Node, nodes: Iterable[Node], sign: str = "+") -> Node:
    return summed([*summands(node), *((sign, each) for each in nodes)])


def is_term(node: Node) -> bool:
    """Not the intercept, nor what is in every model."""
    node = node.operand if isinstance(node, Unary) else node
    return not (isinstance(node, Number) or (isinstance(node, Call) and node.function in _NO_TERMS))


def terms_alone(right: Node) -> Node:
    return summed(part for part in summands(right) if is_term(part[1]))


def without_offsets(right: Node) -> Node:
    return summed(part for part in summands(right) if getattr(part[1], "function", "") != "offset")


def lacks_intercept(right: Node) -> bool:
    return any(part in (("-", ONE), ("+", Number(0)), ("+", Unary("-", ONE))) for part in summands(right))


def updated(old: Node, new: Node) -> Node:
    """As R's `update` reads one side of a formula."""
    return substituted(new, Dot(), old)


def substituted(side: Node, mark: Node, terms: Node) -> Node:
    marks = (mark, Group(mark))
    return summed(summands(rewritten(side, lambda node: enclosed(terms) if node in marks else None)))


def term_named(label: str) -> Node:
    """A term's label, or else a column's name."""
    try:
        node = parse_expression(label)
    except GlmstabError:
        return Name(label)
    return node if isinstance(node, Call) or (isinstance(node, Chain) and node.operators[0] == ":") else Name(label)


def literal(vector: Vector) -> Node:
    def one(item: str | float | bool) -> Node:
        if isinstance(item, str | bool):
            return Text(item) if isinstance(item, str) else Logical(item)
        return Number(item) if item >= 0 else Group(Unary("-", Number(-item)))

    items = [one(item) for item in vector.items]
    return items[0] if len(items) == 1 else Call("c", tuple(Argument(None, each) for each in items))


def in_columns(node: Node, value_of: Callable[[Node], Value], written_in: WrittenIn) -> tuple[Node, tuple[Opaque, ...]]:
    """With the script's constants and `Surv` objects written in, and `d$x` as `x`; and the frames that it named.

    `written_in` gains each comparison and `Surv` object that a variable went into, with that variable's name.
    """
    frames: dict[Node, Opaque] = {}

    def constant(part: Node) -> Node:
        value = value_of(part) if isinstance(part, Name) else None
        known = isinstance(value, Vector) and 0 < len(value.items) <= _LONGEST_CONSTANT
        return literal(value) if known else rewritten(part, change)  # type: ignore[arg-type]

    def change(part: Node) -> Node | None:
        match part:
            case Call("$" | "[[" | "[") if isinstance(column := value_of(part), Column) and column.frame:
                if frames.setdefault(column.node, column.frame).heading != column.frame.heading:
                    raise GlmstabError(
                        f"Two data frames give a column `{deparse(column.node)}`.", part.span, "Rename one."
                    )
                return enclosed(column.node)
            case Name(name) if (
                isinstance(made := value_of(part), Column) and getattr(made.node, "function", "") == "Surv"
            ):
                frames.update({made.node: made.frame} if made.frame else {})
                written_in[made.node, made.node.span] = name
                return made.node
            case Call(function, (first, *others)) if function in _SHAPES:
                rest = (replace(each, value=constant(each.value)) for each in others)
                return replace(part, arguments=(replace(first, value=rewritten(first.value, change)), *rest))
            case Chain((left, right), (sign,)) if sign in _BESIDE_CONSTANTS:
                bound = constant(right)
                whole = replace(part, operands=(rewritten(left, change), bound))
                if isinstance(right, Name) and bound != right and sign != "^":
                    written_in[whole, whole.span] = right.name
                return whole
        return None

    return rewritten(node, change), tuple(frames.values())


def of_script(call: Call, value_of: Callable[[Node], Value], written_in: WrittenIn) -> RFormula:
    both, frames = in_columns(call, value_of, written_in)
    assert isinstance(both, Call)
    *left, right = (each.value for each in both.arguments)
    return RFormula(left[0] if left else None, right, frames)


def faults(node: Node) -> Iterator[GlmstabError]:
    """What R's formulas allow, and ours do not."""
    for part in walk(node):
        match part:
            case Call("$" | "[" | "[["):
                fix = "Name the column alone, as in `lm(y ~ x, data = d)`."
                yield GlmstabError("Only the data could tell which columns these are.", part.span, fix)
            case Call(function) if function not in FUNCTIONS and function not in ("columns", "strat"):
                fix = hint_for_term(function) or "Make it a column of the data."
                yield GlmstabError(f"A formula here cannot use `{function}`.", part.span, fix)
            case Chain(_, signs) if odd := {sign for sign in signs if sign[0] == "%"} - {"%in%", "%%", "%/%"}:
                yield GlmstabError(
                    f"A formula here cannot use `{min(odd)}`.", part.span, "Write interactions with `:`."
                )
            case Name() if part == EMPTY:
                yield GlmstabError("An argument in this formula is empty.", node.span)
