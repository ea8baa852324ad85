"""A syntax tree as text, spaced and quoted as R prints it."""

import math
import re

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

ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}

_ESCAPED = {code: f"\\{code:03o}" for code in (*range(1, 32), 127)} | {ord("\\"): "\\\\"}
_ESCAPED |= {ord(character): f"\\{letter}" for letter, character in ESCAPES.items()}
_UNSPACED = {"/", "^", ":", "%%", "%/%"}
_SYNTACTIC = re.compile(r"([^\W\d_]|\.(?![0-9]))[\w.\u0300-\u036f\u0900-\u0eff]*")
_RESERVED = {".", "if", "else", "repeat", "while", "function", "for", "next", "break", "in", "TRUE", "FALSE", "Inf"}


def deparse(node: Node, exact: bool = False) -> str:
    """The text of R's term label. R rounds numbers to 15 digits there; with `exact` they read back unchanged."""
    match node:
        case Name(name):
            return quote_name(name)
        case Number(value):
            return format_number(value, exact)
        case Text(text):
            return quote_text(text)
        case Logical(truth):
            return "TRUE" if truth else "FALSE"
        case Dot():
            return "."
        case Group(inner):
            return f"({deparse(inner, exact)})"
        case Unary(operator, operand):
            return operator + deparse(operand, exact)
        case Chain(operands, operators):
            joints = ("", *(sign if sign in _UNSPACED else f" {sign} " for sign in operators))
            return "".join([joint + deparse(part, exact) for joint, part in zip(joints, operands, strict=True)])
        case Argument(label, given):
            return deparse(given, exact) if label is None else f"{quote_name(label)} = {deparse(given, exact)}"
        case Call(function, arguments):
            return f"{quote_name(function)}({', '.join([deparse(part, exact) for part in arguments])})"
        case Items(items):
            return f"[{', '.join([deparse(item, exact) for item in items])}]"
        case Formula(response, right):
            return f"{deparse(response, exact)} ~ {deparse(right, exact)}"
    raise TypeError(f"not a syntax node: {node!r}")


def quote_name(name: str) -> str:
    """A column's name, in backticks if R needs them."""
    return name if _SYNTACTIC.fullmatch(name) and name not in _RESERVED else _quoted(name, "`")


def quote_text(text: str) -> str:
    """A string literal that both R and the parser read as `text`."""
    return _quoted(text, '"')


def _quoted(text: str, mark: str) -> str:
    return mark + text.translate(_ESCAPED).replace(mark, "\\" + mark) + mark


def format_number(value: float, exact: bool = False) -> str:
    """R's way: the fewest digits, in fixed notation unless the scientific one is shorter."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    target = value if exact else float(f"{value:.14e}")
    decimals = next((count for count in range(17) if float(f"{value:.{count}e}") == target), 14)
    scientific = f"{value:.{decimals}e}"
    fixed = f"{value:.{max(0, decimals - int(scientific.partition('e')[2]))}f}"
    return fixed if len(fixed) <= len(scientific) else scientific
