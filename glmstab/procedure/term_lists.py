"""The kinds of option that name terms. They stay syntax until there are data to expand them."""

from dataclasses import dataclass
from typing import Any

from glmstab.errors import GlmstabError
from glmstab.language import deparse, parse_expression, quote_name
from glmstab.language.syntax import Call, Chain, Dot, Group, Items, Name, Node, Number, Text, walk
from glmstab.procedure.kinds import Kind, abridged, is_list, listed

SOURCES = ("full", "selected", "null")
_TERM_OPERATORS = {"+", "-", "*", ":", "/", "%in%"}


@dataclass(frozen=True)
class TermSum(Kind):
    """`a + b`, or the same as a list, `[a, b]`."""

    expects = "terms of the formula"

    def read(self, node: Node) -> Node:
        operands: list[Node] = []
        operators: list[str] = []
        items = listed(node)
        for item in (node,) if items is None else items:
            terms = _checked(item)
            if isinstance(terms, Chain) and terms.operators[0] in ("+", "-"):
                operands += terms.operands
                operators += ("+", *terms.operators)
            else:
                operands.append(terms)
                operators.append("+")
        if len(operands) > 1:
            return Chain(tuple(operands), tuple(operators[1:]), span=node.span)
        return operands[0] if operands else Number(1, span=node.span)

    def spell(self, value: Any) -> str:
        if not is_list(value):
            return super().spell(value)
        return f"[{', '.join(_label(item) if isinstance(item, str) else self.spell(item) for item in value)}]"


@dataclass(frozen=True)
class GeneratingTerms(TermSum):
    """A model by a word, or by its terms. A column named like one of the words goes in a list: `[full]`."""

    expects = "`full`, `selected`, `null` or terms of the formula"

    def read(self, node: Node) -> Any:
        return _source(node) or super().read(node)

    def show(self, value: Any) -> str:
        return f"[{self.spell(value)}]" if _source(value) else self.spell(value)


@dataclass(frozen=True)
class ModelList(Kind):
    expects = "a list of models"

    def read(self, node: Node) -> tuple[Node, ...] | None:
        models: dict[Node, None] = {}
        for item in listed(node) or ():
            if (model := TermSum().read(item)) in models:
                raise GlmstabError(f"The model `{abridged(item)}` is listed twice.", item.span, "Remove one.")
            models[model] = None
        return tuple(models) or None

    def spell(self, value: Any) -> str:
        return f"[{', '.join(map(TermSum().spell, value))}]" if is_list(value) else super().spell(value)


def _source(node: Any) -> str | None:
    match node:
        case Name(text) | Text(text) if text.lower() in SOURCES:
            return text.lower()
    return None


def _label(text: str) -> str:
    """A string that stands for a term: its label if it reads as one, and otherwise a column's name."""
    try:
        node = _checked(parse_expression(text))
    except GlmstabError:
        return quote_name(text)
    hyphenated = isinstance(node, Chain) and "-" in node.operators and " - " not in text
    return quote_name(text) if hyphenated else deparse(node, exact=True)


def _checked(node: Node) -> Node:
    """The same terms with quoted names read, or an error at what cannot be a term."""
    match node:
        case Name() | Dot() | Number(1):
            return node
        case Text(text) if text:
            term = parse_expression(_label(text))
            return Name(term.name, span=node.span) if isinstance(term, Name) else term
        case Call("offset"):
            raise GlmstabError("An offset is in every model, and is not a term.", node.span, "Leave it out here.")
        case Call("strata"):
            raise GlmstabError("`strata()` is in every model, and is not a term.", node.span, "Leave it out here.")
        case Call(function) if function != "c" and not any(isinstance(part, Items) for part in walk(node)):
            return node
        case Group(inner):
            return Group(_checked(inner), span=node.span)
        case Chain((base, Number() as power), ("^",)):
            return Chain((_operand(base), power), ("^",), span=node.span)
        case Chain(operands, operators) if _TERM_OPERATORS.issuperset(operators):
            return Chain(tuple(map(_operand, operands)), operators, span=node.span)
    raise GlmstabError(
        f"`{abridged(node)}` is not a term.", node.span, "Name terms of the formula, as in `age + log(dose)`, or `1`."
    )


def _operand(node: Node) -> Node:
    term = _checked(node)
    return Group(term, span=node.span) if isinstance(node, Text) and isinstance(term, Chain) else term
