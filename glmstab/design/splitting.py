"""`split`: each column of a term as a term of its own. Its variables are then single columns of the formula's."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from glmstab.design.algebra import Term, TermSet
from glmstab.design.coding import distinct_labels
from glmstab.design.variables import Part, Variable
from glmstab.language import quote_name
from glmstab.terms import Coding, Terms


def split_terms(terms: Terms, variables: Mapping[str, Variable]) -> tuple[Terms, dict[str, Variable]]:
    """The same columns in the same order. A term's columns must not depend on which other terms are in the model."""
    # A factor may have contrasts in one term, and a column per level in another.
    codings = {(coding.variable, coding.suffixes): coding for own in terms.codings for coding in own}
    parts: dict[tuple[str, str, bytes], Variable] = {}
    keys = defaultdict(list)
    for (label, suffixes), coding in codings.items():
        for suffix, weights in zip(suffixes, coding.matrix().T, strict=True):
            keys[label, suffixes].append(key := (label, suffix, weights.tobytes()))
            parts[key] = replace(variables[label], part=Part(label, weights)) if len(weights) > 1 else variables[label]
    # The formula's own labels come first, so that they keep their meaning where a column has the same one.
    wanted = {key: key[0] + key[1] for key, variable in parts.items() if variable.part}
    names = dict(zip(wanted, distinct_labels([*variables, *wanted.values()])[len(variables) :], strict=True))
    names |= {key: key[0] for key in parts.keys() - wanted.keys()}

    columns = [
        [names[key] for key in cell[::-1]]
        for own in terms.codings
        for cell in product(*(keys[coding.variable, coding.suffixes] for coding in own[::-1]))
    ]
    labels = distinct_labels([*terms.column_labels[: terms.intercept], *map(":".join, columns)])
    split = Terms(
        labels[terms.intercept :],
        tuple(map(frozenset, columns)),
        labels,
        np.concatenate([terms.owner[: terms.intercept], np.arange(len(columns))]),
        tuple(tuple(Coding(name, 1) for name in column) for column in columns),
    )
    return split, {names[key]: variable for key, variable in parts.items()}


def other_names(terms: Terms, variables: Mapping[str, Variable]) -> dict[Term, TermSet]:
    """The split terms that a term list means by a column's whole label, or by a term of the formula."""
    parts = {label: variable.part.of for label, variable in variables.items() if variable.part}
    by_label, by_term = dict[Term, TermSet](), defaultdict[Term, TermSet](dict)
    for label, own in zip(terms.labels, terms.variables, strict=True) if parts else ():
        by_label[frozenset([quote_name(label)])] = {own: None}
        by_term[frozenset(parts.get(each, each) for each in own)][own] = None
    return by_label | by_term
