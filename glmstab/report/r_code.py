"""A formula's expressions as R code that means the same, in any locale and whatever the columns are called."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from glmstab.design.expr.calls import MAKES_LEVELS, argument, subject
from glmstab.design.expr.contrasts import contrasts_named
from glmstab.design.expr.values import Value
from glmstab.language import deparse
from glmstab.language.syntax import Argument, Call, Chain, Group, Name, Node, Number, Text, Unary

_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9._]*")
_RESERVED = {
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break", "TRUE", "FALSE", "NULL", "Inf"),
    *("NaN", "NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_"),
}


def string(text: str) -> str:
    """A string literal in ASCII. R refuses octal escapes beside Unicode ones, so control characters are Unicode too."""
    quoted = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + re.sub(r"[^ -~]", lambda found: f"\\U{{{ord(found[0]):x}}}", quoted) + '"'


@dataclass(frozen=True)
class Translation:
    names: dict[str, str]  # each column's name in the script
    kinds: dict[str, str]

    @classmethod
    def of(cls, columns: Mapping[str, Value]) -> "Translation":
        """Backticks are not enough for a name such as `NA` or `...`, which `step` prints and parses again."""
        names = {
            name: name if _PLAIN_NAME.fullmatch(name) and name not in _RESERVED else f".column{place}"
            for place, name in enumerate(columns, 1)
        }
        return cls(names, {name: value.kind for name, value in columns.items()})

    def code(self, node: Node) -> str:
        return deparse(self._translated(node, as_factor=True), exact=True)

    def _translated(self, node: Node, as_factor: bool) -> Node:
        """The script holds text as factors, so a column of text is turned back unless it is wanted `as_factor`."""
        match node:
            case Name(name) if name in self.names:
                column = Name(self.names[name])
                return _call("as.character", column) if self.kinds[name] == "text" and not as_factor else column
            case Text(text) if not text.isprintable():  # R's parser refuses some such characters as they stand
                return _call("intToUtf8", _call("c", *(Number(ord(character)) for character in text)))
            case Group(inner):
                return Group(self._translated(inner, as_factor))
            case Unary(operator, operand):
                return Unary(operator, self._translated(operand, False))
            case Chain(operands, operators):
                interaction = as_factor and set(operators) == {":"}
                return Chain(tuple(self._translated(operand, interaction) for operand in operands), operators)
            case Call(function, arguments):
                return Call(function, tuple(self._argument(node, place) for place in range(len(arguments))))
        return node

    def _argument(self, call: Call, place: int) -> Argument:
        given = call.arguments[place]
        value = self._translated(given.value, call.function in MAKES_LEVELS or call.function == "I")
        if call.function in ("relevel", "C") and given.value is subject(call):
            held_as_factor = isinstance(given.value, Name) and self.kinds.get(given.value.name) != "logical"
            value = value if held_as_factor else _call("as.factor", value)  # R's take nothing else
        elif call.function == "C" and isinstance(word := argument(call, "object", "contr"), Name | Text):
            value = Text(str(contrasts_named(word.name if isinstance(word, Name) else word.value)))
        elif call.function == "ifelse" and self._may_be_factor(given.value):  # R's would give the codes
            value = _call("as.vector", value)
        return replace(given, value=value)

    def _may_be_factor(self, node: Node) -> bool:
        if isinstance(node, Name):
            return self.kinds.get(node.name) == "factor"
        return isinstance(node, Group) or (isinstance(node, Call) and node.function in (*MAKES_LEVELS, "cut"))


def _call(function: str, *arguments: Node) -> Call:
    return Call(function, tuple(Argument(None, argument) for argument in arguments))
