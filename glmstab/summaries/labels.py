"""The labels of terms and models, written and read."""

from collections.abc import Iterator, Sequence

from glmstab.arrays import Ints
from glmstab.errors import GlmstabError
from glmstab.language import deparse, parse_expression, quote_name
from glmstab.language.syntax import Call, Chain, Name, Node, Number

EMPTY = "1"
FAILED = "<failed>"


def model_label(labels: Sequence[str], terms: Ints, most: int | None = None) -> str:
    """`age + trt`; past `most` terms, a count of the rest."""
    shown = " + ".join([labels[term] for term in terms[:most]]) or EMPTY
    return shown if most is None or len(terms) <= most else f"{shown} + ... ({len(terms) - most:,} more)"


def read_model(text: str) -> list[tuple[str, ...]]:
    """The variables of each term in a sum such as `age + trt + age:trt`."""
    return [
        tuple(map(_variable, _operands(term, ":")))
        for term in _operands(parse_expression(text), "+")
        if term != Number(1)
    ]


def variables_of(label: str) -> frozenset[str]:
    """The variables of a term, however its label is spaced or ordered. Other text is taken as a column's name."""
    try:
        (variables,) = read_model(label)
    except (GlmstabError, ValueError):
        variables = (quote_name(label),)
    return frozenset(variables)


def _operands(node: Node, operator: str) -> Iterator[Node]:
    yield from node.operands if isinstance(node, Chain) and set(node.operators) == {operator} else [node]


def _variable(node: Node) -> str:
    if isinstance(node, Name | Call):
        return deparse(node)
    raise GlmstabError(
        "A selection lists its terms one by one.", node.span, "Write `a + b + a:b`, or `1` for the empty model."
    )
