"""The kinds of value that options take: how each is read from syntax or from Python, and written back."""

import math
import numbers
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from glmstab.errors import GlmstabError, did_you_mean
from glmstab.language import deparse, format_number, parse_expression, quote_name, quote_text
from glmstab.language.constants import number_of
from glmstab.language.syntax import Call, Chain, Group, Items, Logical, Name, Node, Number, Text, Unary, walk
from glmstab.r_words import hint_for_option


class Kind:
    """`expects` completes the sentence "`name` must be ..."."""

    @property
    def expects(self) -> str:
        raise NotImplementedError

    @property
    def words(self) -> tuple[str, ...]:
        return ()

    def read(self, node: Node) -> Any:
        """The value, or None if the node is not of this kind."""
        raise NotImplementedError

    def show(self, value: Any) -> str:
        return self.spell(value)

    def spell(self, value: Any) -> str:
        """A keyword's Python value as text of the language. A string is such text already."""
        if isinstance(value, str):
            return value
        if isinstance(value, bool | np.bool_):
            return "true" if value else "false"
        if isinstance(value, numbers.Integral):
            return str(int(value)) if abs(int(value)) < 10**30 else "Inf"
        if isinstance(value, float | np.floating):
            return repr(float(str(value)))
        if isinstance(value, Node):
            return deparse(value, exact=True)
        if is_list(value):
            return f"[{', '.join(self.spell(item) for item in value)}]"
        raise TypeError

    def take(self, node: Node, name: str, example: str) -> Any:
        if (value := self.read(node)) is not None:
            return value
        fix = self.advice(node) or f"Write, for example, `{example}`."
        raise GlmstabError(f"`{name}` must be {self.expects}, not `{abridged(node)}`.", node.span, fix)

    def advice(self, node: Node) -> str | None:
        """A fix for a node that is not of this kind, if there is a better one than an example."""
        said = word(node) if self.words else None
        return said and (hint_for_option(said) or did_you_mean(said, self.words))


def is_list(value: Any) -> bool:
    return (
        isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) and getattr(value, "ndim", 1) == 1
    )


def written(node: Node) -> str:
    return node.span.text[node.span.start : node.span.end] if node.span else deparse(node)


def abridged(node: Node) -> str:
    text = " ".join(written(node).split())
    return text if len(text) <= 40 else text[:37] + "..."


def word(node: Node) -> str | None:
    """The word that a name, a string or a call starts with, in lower case."""
    match node:
        case Name(text) | Text(text) | Call(text):
            return text.lower()
    return None


def listed(node: Node) -> tuple[Node, ...] | None:
    """The items of `[a, b]`, or of R's `c(a, b)`."""
    if isinstance(node, Call) and node.function == "c" and not any(part.name for part in node.arguments):
        return tuple(part.value for part in node.arguments)
    return node.items if isinstance(node, Items) else None


def any_of(words: Iterable[str]) -> str:
    *others, last = (f"`{each}`" for each in words)
    return f"{', '.join(others)} or {last}" if others else last


@dataclass(frozen=True)
class Flag(Kind):
    expects = "`true` or `false`"

    def read(self, node: Node) -> bool | None:
        truths = {"true": True, "t": True, "false": False, "f": False}
        return node.value if isinstance(node, Logical) else truths.get(written(node).lower())


@dataclass(frozen=True)
class Whole(Kind):
    least: int
    most: int = 1_000_000

    @property
    def expects(self) -> str:
        return f"a whole number from {self.least:,} to {self.most:,}"

    def read(self, node: Node) -> int | None:
        if (number := number_of(node)) is None or not number.is_integer():
            return None
        digits = written(node)  # a float would round a long seed
        value = int(digits) if digits.isdigit() and len(digits) < 30 else int(number)
        return value if self.least <= value <= self.most else None


@dataclass(frozen=True)
class Real(Kind):
    """A number between 0 and `most`; `zero` and `top` say whether each end is allowed."""

    most: float = math.inf
    zero: bool = False
    top: bool = False

    @property
    def expects(self) -> str:
        upper = f" and {'at most' if self.top else 'below'} {self.most:g}" if self.most < math.inf else ""
        return f"a number {'of at least' if self.zero else 'above'} 0{upper}"

    def read(self, node: Node) -> float | None:
        if (value := number_of(node)) is None:
            return None
        within = 0 < value < self.most or (self.zero and value == 0) or (self.top and value == self.most)
        return value if within else None

    def show(self, value: float) -> str:
        return format_number(value, exact=True)


@dataclass(frozen=True)
class PenaltyPerParameter(Real):
    def advice(self, node: Node) -> str | None:
        of_size = isinstance(node, Call) and node.function == "log" and any(isinstance(n, Name) for n in walk(node))
        return "For the log of the sample size, write `bic`." if of_size else None


@dataclass(frozen=True)
class Choice(Kind):
    """One of some words. `true` and `false` may stand for two of them."""

    choices: Collection[str]
    truths: tuple[str, str] | None = None

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(self.choices)

    @property
    def expects(self) -> str:
        return any_of(self.choices)

    def read(self, node: Node) -> str | None:
        if self.truths and (truth := Flag().read(node)) is not None:
            return self.truths[0 if truth else 1]
        given = (node.value if isinstance(node, Text) else deparse(node).strip("`")).lower()
        return given if given in self.choices else None


@dataclass(frozen=True)
class Choices(Choice):
    """A list of words. `none` is the empty list."""

    @property
    def expects(self) -> str:
        return f"`none`, or one or a list of {any_of(self.choices)}"

    def take(self, node: Node, name: str, example: str) -> tuple[str, ...]:
        items = listed(node)
        if items is None:
            items = () if word(node) == "none" or Flag().read(node) is False else (node,)
        found: list[str] = []
        for item in items:
            found.append(super().take(item, name, example))
            if found[-1] in found[:-1]:
                raise GlmstabError(f"`{name}` lists `{found[-1]}` twice.", item.span, "Remove one.")
        return tuple(found)

    def show(self, value: tuple[str, ...]) -> str:
        return self.spell(value) if len(value) > 1 else value[0] if value else "none"


@dataclass(frozen=True)
class Column(Kind):
    expects = "a column's name"

    def read(self, node: Node) -> str | None:
        return node.name if isinstance(node, Name) else node.value or None if isinstance(node, Text) else None

    def spell(self, value: Any) -> str:
        if is_list(value):
            raise TypeError
        return quote_name(value) if isinstance(value, str) else super().spell(value)


@dataclass(frozen=True)
class Condition(Kind):
    """An expression in columns. It stays syntax until there are data."""

    expects = "a condition such as `age >= 18`"

    def read(self, node: Node) -> Node | None:
        while isinstance(node, Group):
            node = node.inner
        kinds = set(map(type, walk(node)))
        return node if Name in kinds and Items not in kinds else None

    def spell(self, value: Any) -> str:
        node = parse_expression(value) if isinstance(value, str) else value
        if not isinstance(node, Node):
            raise TypeError
        # Outside brackets, `|` ends the formula.
        return deparse(Group(node) if isinstance(node, Chain) and "|" in node.operators else node, exact=True)

    def advice(self, node: Node) -> str | None:
        if isinstance(node, Text):
            return "Leave out the quotes."
        return "Write a list of values as `c(1, 2)`." if Items in map(type, walk(node)) else None


@dataclass(frozen=True)
class Level(Kind):
    expects = "a value of the response"

    def read(self, node: Node) -> str | None:
        match node:
            case Name(text) | Text(text):
                return text
            case Number() | Logical() | Unary("-", Number()):
                return "".join(written(node).split())
        return None

    def spell(self, value: Any) -> str:
        if isinstance(value, str):
            return value if quote_name(value) == value or value.isascii() & value.isdigit() else quote_text(value)
        return super().spell(value).upper() if isinstance(value, bool | np.bool_) else super().spell(value)


@dataclass(frozen=True)
class Either(Kind):
    """A value of the first of several kinds that reads it."""

    kinds: tuple[Kind, ...]

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(each for kind in self.kinds for each in kind.words)

    @property
    def expects(self) -> str:
        return ", or ".join(kind.expects for kind in self.kinds)

    def read(self, node: Node) -> Any:
        return next((value for kind in self.kinds if (value := kind.read(node)) is not None), None)

    def spell(self, value: Any) -> str:
        return self.kinds[-1].spell(value)
