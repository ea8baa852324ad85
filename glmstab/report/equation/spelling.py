"""Expressions as strings: what the formats share. Brackets go where R's precedence, and Python's, needs them."""

from collections.abc import Mapping
from typing import ClassVar

from glmstab.notation import Apply, Equation, Expression, Symbol

_EITHER, _BOTH, _COMPARISON, _SUM, _PRODUCT, _SIGN, _POWER, ATOM = range(8)
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_BINDING = {
    "|": _EITHER, "&": _BOTH, **dict.fromkeys(COMPARISONS, _COMPARISON), "+": _SUM, "-": _SUM, "*": _PRODUCT,
    "/": _PRODUCT, "^": _POWER,
}  # fmt: skip


class Spelling:
    """`str` of one gives the whole equation."""

    signs: ClassVar[Mapping[str, str]] = {}  # operators that are spelled otherwise than in R
    # Functions, and operators that are spelled as functions. "{all}" is the arguments, and "{rest}" all but the first.
    forms: ClassVar[Mapping[str, str]] = {}

    def __init__(self, equation: Equation) -> None:
        self.equation = equation

    def number(self, value: float) -> str:
        raise NotImplementedError

    def symbol(self, symbol: Symbol) -> str:
        raise NotImplementedError

    def text(self, text: str) -> str:
        """A label in quotes."""
        raise NotImplementedError

    def function(self, name: str) -> str:
        """The form of one that has none in `forms`."""
        return name + "({all})"

    def spelled(self, expression: Expression, binding: int = 0) -> str:
        """In brackets, if it binds less tightly than that."""
        text, own = self._bound(expression)
        return text if own >= binding else f"({text})"

    def signed(self, part: Expression) -> tuple[str, str]:
        """A part of a sum, as its sign and the rest."""
        text = self.spelled(part, _PRODUCT)
        return ("-", text[1:]) if text.startswith("-") else ("+", text)

    def _bound(self, expression: Expression) -> tuple[str, int]:
        match expression:
            case Symbol():
                return self.symbol(expression), ATOM
            case str():
                return self.text(expression), ATOM
            case Apply(name, arguments) if name in self.forms or name not in _BINDING:
                form = self.forms.get(name) or self.function(name)
                tight = name in ("%%", "%/%", "!", "%in%")
                texts = [self.spelled(each, ATOM * tight) for each in arguments]
                return form.format(*texts, all=", ".join(texts), rest=", ".join(texts[1:])), ATOM
            case Apply("-", (only,)):
                return f"-{self.spelled(only, _POWER)}", _SIGN
            case Apply("+", (first, *others)):
                return " ".join([self.spelled(first, _SUM), *(" ".join(self.signed(each)) for each in others)]), _SUM
            case Apply("-", (left, float(right))) if right < 0:
                return self._bound(Apply("+", (left, -right)))
            case Apply(name, (left, right)):
                own = _BINDING[name]
                sides = self.spelled(left, own + (own in (_POWER, _COMPARISON))), self.spelled(right, own + 1)
                return self.signs.get(name, f" {name} ").join(sides), own
        assert isinstance(expression, float)
        return self.number(expression), _SIGN if expression < 0 else ATOM
