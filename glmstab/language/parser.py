"""Text to a syntax tree, by the grammar in procedure.lark."""

import math
import re
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from glmstab.errors import GlmstabError, Span
from glmstab.language.mistakes import diagnose, refuse_foreign
from glmstab.language.printer import ESCAPES
from glmstab.language.syntax import (
    Argument,
    Call,
    Chain,
    Dot,
    Formula,
    Group,
    Items,
    Logical,
    Name,
    Node,
    Number,
    Text,
    Unary,
)

MAX_LENGTH = 1_000_000
MAX_DEPTH = 100

# No tree within MAX_DEPTH needs a taller parser stack, so a deeper text is refused without being read to its end.
MAX_STACK = 6 * MAX_DEPTH
_ESCAPE = re.compile(r"\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|.)", re.DOTALL)


def parse_text(text: str) -> tuple[Formula, tuple[Argument, ...]]:
    """The formula and the options of a procedure string."""
    written, *rest = _tree(text, "procedure").children
    response, _, right = written.children
    sides = _node(response, text), _node(right, text)
    formula = Formula(*sides, span=across(text, *sides))
    refuse_foreign(formula)
    return formula, tuple(_argument(option, text, 0) for option in rest[1:])


def parse_option(text: str) -> Argument:
    """One option, such as `B=500`."""
    return _argument(_tree(text, "option"), text, 0)


def parse_expression(text: str) -> Node:
    """One expression or sum of terms, such as `age + log(dose)`."""
    return _node(_tree(text, "disjunction"), text)


@cache
def _parser() -> Lark:
    grammar = files("glmstab.language").joinpath("procedure.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", start=["procedure", "option", "disjunction"])


def _tree(text: str, start: str) -> Any:
    if len(text) > MAX_LENGTH:
        raise GlmstabError(
            f"The procedure has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.",
            fix="Write `.` for all the other columns, as in `y ~ . - id`.",
        )
    parser = _parser().parse_interactive(text, start=start)
    read: list[Token] = []
    try:
        for token in parser.iter_parse():
            read.append(token)
            if len(parser.parser_state.state_stack) > MAX_STACK:
                raise _too_deep(across(text, token, token))
        return parser.feed_eof()
    except UnexpectedInput as error:
        raise diagnose(text, read, error, whole=start == "procedure") from None


def _too_deep(span: Span) -> GlmstabError:
    return GlmstabError(
        f"Brackets and operators are nested more than {MAX_DEPTH} deep.", span, "Compute this as a column of the data."
    )


def across(text: str, first: Any, last: Any) -> Span:
    """From the start of one token or node to the end of another."""
    start = first.start_pos if isinstance(first, Token) else first.span.start
    end = last.end_pos if isinstance(last, Token) else last.span.end
    return Span(text, start or 0, end or 0)


def _node(tree: Any, text: str, depth: int = 0) -> Node:
    if isinstance(tree, Token):
        return leaf(tree, text)
    if depth >= MAX_DEPTH:
        while isinstance(tree, Tree):
            tree = tree.children[0]
        raise _too_deep(across(text, tree, tree))
    parts, depth = tree.children, depth + 1
    match tree.data:
        case "digit_word":
            return leaf(parts[0], text)
        case "group":
            return Group(_node(parts[1], text, depth), span=across(text, parts[0], parts[-1]))
        case "unary":
            operand = _node(parts[1], text, depth)
            return Unary(parts[0].value, operand, span=across(text, parts[0], operand))
        case "call":
            arguments = tuple(_argument(part, text, depth) for part in parts[2:-1])
            return Call(unquoted(parts[0], text), arguments, span=across(text, parts[0], parts[-1]))
        case "items":
            items = [_argument(part, text, depth) for part in parts[1:-1]]
            if named := next((item for item in items if item.name), None):
                raise GlmstabError("The items of a list have no names.", named.span, "Is a `]` missing before it?")
            return Items(tuple(item.value for item in items), span=across(text, parts[0], parts[-1]))
    operands = tuple(_node(part, text, depth) for part in parts[::2])
    operators = tuple("^" if part == "**" else part.value for part in parts[1::2])
    return Chain(operands, operators, span=across(text, operands[0], operands[-1]))


def _argument(tree: Tree, text: str, depth: int) -> Argument:
    *named, written = tree.children
    value = _node(written, text, depth + 1)
    name = unquoted(named[0], text) if named else None
    return Argument(name, value, span=across(text, named[0] if named else value, value))


def leaf(token: Token, text: str) -> Node:
    span = across(text, token, token)
    match token.type, token.value:
        case "NUMBER", digits:
            return Number(float(digits.removesuffix("L")), span=span)
        case "TEXT", _:
            return Text(unquoted(token, text), span=span)
        case "NAME", ".":
            return Dot(span=span)
        case "NAME", "TRUE" | "FALSE":
            return Logical(token.value == "TRUE", span=span)
        case "NAME", "Inf":
            return Number(math.inf, span=span)
    return Name(unquoted(token, text), span=span)


def unquoted(token: Any, text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        if code in ESCAPES or code in "\\\"'` ":
            return ESCAPES.get(code, code)
        point = int(code, 8) if code[0] in "01234567" else int(code[1:] or "0", 16)
        if 0 < point <= 0x10FFFF and not 0xD800 <= point <= 0xDFFF:
            return chr(point)
        start = token.start_pos + 1
        span = Span(text, start + escape.start(), start + escape.end())
        raise GlmstabError(f"`{escape[0]}` is not an escape that R knows.", span, r"Write `\\` for a backslash.")

    return _ESCAPE.sub(character, token.value[1:-1]) if token.type in ("TEXT", "BACKTICKED") else token.value
