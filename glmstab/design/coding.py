"""Which columns each term has: R's rule for giving a factor contrasts, or one column per level."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
from formulaic.transforms.contrasts import PolyContrasts

from glmstab.arrays import Ints
from glmstab.design.nesting import Nest
from glmstab.design.variables import Variable
from glmstab.errors import GlmstabError
from glmstab.terms import INTERCEPT, Coding, Switch, Terms

MAX_COLUMNS = 200_000
MAX_CELLS = 1_000_000_000
MAX_ORDERED_LEVELS = 20  # beyond this, R's polynomial contrasts are mostly rounding error


def code_terms(
    terms: Sequence[tuple[str, ...]],
    variables: Mapping[str, Variable],
    intercept: bool,
    absorbed: bool,
    recode: bool,
    rows: int,
    nests: Mapping[int, Sequence[Nest]],
) -> Terms:
    """With `recode`, a factor whose coding differs between hierarchical models gets the columns of both codings.

    If the model has `absorbed` the intercept, factors are coded as beside one, whatever the formula says.
    """
    rule = _Rule(terms, variables, intercept or absorbed)
    labels, owner = (["(Intercept)"], [INTERCEPT]) if intercept and not absorbed else ([], [])
    codings, switches = [], []
    for number, term in enumerate(terms):
        needs = [rule.needs(number, label) for label in term]
        coded = [_coding(label, variables[label], need, recode) for label, need in zip(term, needs, strict=True)]
        for nest in nests.get(number, ()):
            axis = term.index(nest.variable)
            coded[axis] = _without_line(coded[axis], nest.redundant)
        widths = [coding.width for coding in coded]
        _check_size(len(labels) + math.prod(widths), rows, term, variables)
        for axis, (coding, need) in enumerate(zip(coded, needs, strict=True)):
            if recode and need and not coding.nested:
                slot = np.arange(math.prod(widths)) // math.prod(widths[:axis]) % coding.width
                polynomial = coding.width - coding.levels
                only = (slot < polynomial, slot >= polynomial if polynomial else slot == 0)
                switches.append(Switch(tuple(need), *(len(labels) + np.flatnonzero(mask) for mask in only)))
        names = ([coding.variable + suffix for suffix in coding.suffixes] for coding in coded[::-1])
        labels += [":".join(parts[::-1]) for parts in product(*names)]
        owner += [number] * math.prod(widths)
        codings.append(tuple(coded))
    return Terms(
        tuple(map(":".join, terms)),
        tuple(map(frozenset, terms)),
        distinct_labels(labels),
        np.array(owner, dtype=np.intp),
        tuple(codings),
        tuple(switches),
        tuple((term, nest.line) for term, own in nests.items() for nest in own),
    )


class _Rule:
    """A factor has contrasts if its term without it is empty or lies in an earlier term.

    Without an intercept, the first factor has one column per level all the same.
    """

    def __init__(self, terms: Sequence[tuple[str, ...]], variables: Mapping[str, Variable], intercept: bool) -> None:
        self.terms, self.variables, self.intercept = terms, variables, intercept
        self.present = set(map(frozenset, terms))
        self.holders = defaultdict(set)
        for number, term in enumerate(terms):
            for label in term:
                self.holders[label].add(number)
        self.with_factor = np.flatnonzero([any(variables[label].levels for label in term) for term in terms])

    def needs(self, number: int, label: str) -> list[Ints]:
        """Sets of terms. A hierarchical model gives the factor contrasts if it has a term from each."""
        if not self.variables[label].levels:
            return []
        term = self.terms[number]
        needs: list[Ints] = []
        rest = frozenset(term) - {label}
        if rest and rest not in self.present:
            holders = set.intersection(*(self.holders[other] for other in rest))
            needs.append(np.array(sorted(other for other in holders if other < number), dtype=np.intp))
        if not self.intercept:
            factors = [other for other in term if self.variables[other].levels]
            # A margin with a factor comes earlier in every model that has this term.
            if label == factors[0] and not (len(term) > 1 and any(frozenset([f]) in self.present for f in factors)):
                needs.append(self.with_factor[: np.searchsorted(self.with_factor, number)])
        return needs


def _coding(label: str, variable: Variable, needs: list[Ints], recode: bool) -> Coding:
    """A variable's coding in a term."""
    if not variable.levels:
        return Coding(label, len(variable.suffixes), suffixes=variable.suffixes)
    count, names = len(variable.levels), variable.levels
    nested, both = not all(map(len, needs)), recode and bool(needs)
    indicators = variable.contrasts is None and not variable.ordered
    if nested or (both and indicators):
        return Coding(label, count, count, nested=nested, suffixes=names)
    if indicators:
        return Coding(label, count - 1, count, suffixes=names[1:])
    if variable.contrasts is None and count > MAX_ORDERED_LEVELS:
        raise GlmstabError(
            f"The ordered factor `{label}` has {count} levels, too many for polynomial contrasts.",
            variable.node.span,
            f"Write `factor({label}, ordered=FALSE)`, which gives the same fit.",
        )
    table = PolyContrasts().get_coding_matrix(range(count)) if variable.contrasts is None else variable.contrasts
    contrasts, degrees = table.to_numpy(), tuple(table.columns)
    if both:
        return Coding(
            label, len(degrees) + count, count, np.hstack([contrasts, np.eye(count)]), suffixes=degrees + names
        )
    return Coding(label, len(degrees), count, contrasts, suffixes=degrees)


def _without_line(coding: Coding, redundant: int) -> Coding:
    kept = np.delete(np.arange(coding.width), redundant)
    suffixes = tuple(coding.suffixes[at] for at in kept)
    return Coding(coding.variable, len(kept), contrasts=np.eye(coding.width)[:, kept], suffixes=suffixes)


def _check_size(columns: int, rows: int, term: tuple[str, ...], variables: Mapping[str, Variable]) -> None:
    if columns > MAX_COLUMNS or columns * rows > MAX_CELLS:
        widest = max(term, key=lambda label: len(variables[label].levels))
        levels = len(variables[widest].levels)
        raise GlmstabError(
            f"With `{':'.join(term)}` the design has {columns:,} columns of {rows:,} rows; the limits are "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells.",
            variables[widest].node.span,
            f"`{widest}` has {levels:,} levels. Is it an id?" if levels > 100 else "Use fewer terms.",
        )


def distinct_labels(labels: list[str]) -> tuple[str, ...]:
    """Level `1` of `x` and the column `x1` have one label in R; here the later one is `x1.1`."""
    taken, seen, unique = set(labels), set(), []
    for label in labels:
        name, copy = label, 0
        while name in seen or (copy and name in taken):
            copy += 1
            name = f"{label}.{copy}"
        seen.add(name)
        unique.append(name)
    return tuple(unique)
