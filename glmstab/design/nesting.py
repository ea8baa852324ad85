"""A straight line as part of a spline or a polynomial, so that a search chooses no term, the line or the curve."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from glmstab.design.expr.calls import subject
from glmstab.design.variables import Variable
from glmstab.language import deparse
from glmstab.language.syntax import Call, Node

# The column of each basis that the line makes redundant, which is the one that R reports as aliased.
_REDUNDANT = {"rcs": 0, "pol": 0, "lsp": 0, "poly": 0, "ns": -1, "bs": -1}


class Nest(NamedTuple):
    line: int  # the term that has the plain variable in place of the curve
    variable: str
    redundant: int  # the place of one of its columns


def argument_of(node: Node, supplied: Container[str]) -> Node | None:
    """What a spline or a polynomial is of. Nothing is known of a function that the user `supplied`."""
    if isinstance(node, Call) and node.function in _REDUNDANT and node.function not in supplied:
        return subject(node)
    return None


def nests(
    terms: Sequence[tuple[str, ...]], variables: Mapping[str, Variable], hierarchy: str, supplied: Container[str]
) -> dict[int, list[Nest]]:
    """By term, in a model with an intercept. Only strong hierarchy makes sure of an interaction's line."""
    curves = {
        label: deparse(x)
        for label, each in variables.items()
        if each.suffixes[1:] and (x := argument_of(each.node, supplied))
    }
    place, found = {frozenset(term): number for number, term in enumerate(terms)}, dict[int, list[Nest]]()
    for number, term in enumerate(terms if curves and hierarchy != "none" else ()):
        for label in (label for label in term if label in curves):
            rest, node = frozenset(term) - {label}, variables[label].node
            line = place.get(rest | {curves[label]})
            if (
                line is not None
                and curves[label] not in rest
                and (not rest or (hierarchy == "strong" and rest in place))
            ):
                assert isinstance(node, Call)
                found.setdefault(number, []).append(Nest(line, label, _REDUNDANT[node.function]))
    return found
