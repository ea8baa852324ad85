"""Probes: copies of the candidate terms with their rows permuted, which measure how often noise is selected."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, dense
from glmstab.design.coding import MAX_CELLS, MAX_COLUMNS
from glmstab.design.design import Design, Learned
from glmstab.design.imputation.plan import Generators
from glmstab.errors import GlmstabError
from glmstab.language.syntax import Node
from glmstab.terms import Switch, Terms


@dataclass(frozen=True, eq=False, repr=False)
class ProbedDesign(Design):
    """Each copy has one permutation a replicate, so its probes are related as the real terms are.

    A term that is constant within clusters is permuted by cluster, as a noise column of that kind would vary.
    """

    real: Design
    copies: int
    probe_of: Ints  # (T,) each probe's real term, and -1 for a real term
    copied: Ints  # the real columns of one copy
    by_cluster: Bools  # which of them

    @property
    def learns(self) -> bool:
        return True

    def _extended(self, by_term: Bools) -> Bools:
        return np.concatenate([by_term, by_term[..., self.probe_of[self.probe_of >= 0]]], axis=-1)

    def term_mask(self, node: Node) -> Bools:
        """A probe is named with its real term."""
        return self._extended(self.real.term_mask(node))

    def learn(self, counts: Floats, generators: Generators | None = None) -> Learned:
        if generators is None:
            raise TypeError("A design with probes needs each resample's generator.")
        return self._with_probes(self.real.learn(counts, generators), generators)

    def imputations(self, learned: Learned, generators: Generators) -> Learned:
        """A resample's data sets share its permutations."""
        real = self.real.imputations(self.real.learn(learned.counts), generators)
        return self._with_probes(real, lambda index, purpose: generators(index // self.datasets, purpose))

    def _with_probes(self, learned: Learned, generators: Generators) -> Learned:
        width, size = self.real.X.shape[1], len(self.copied)
        X = np.empty((len(learned.counts), self.n, width + self.copies * size))
        X[..., :width] = dense(learned.X)
        members = None if self.clusters is None else np.unique(self.clusters, return_index=True)[1]
        for index, matrix in enumerate(X):
            generator, columns = generators(index, "probes"), matrix[:, self.copied]
            for start in range(width, X.shape[2], size):
                probes = matrix[:, start : start + size]
                probes[:] = columns[generator.permutation(self.n)]
                if members is not None and self.by_cluster.any():
                    probes[:, self.by_cluster] = columns[generator.permutation(members)[self.clusters]][
                        :, self.by_cluster
                    ]
        absent = np.pad(learned.absent, ((0, 0), (0, len(self.probe_of) - len(self.real.terms.labels))))
        return replace(learned, X=X, absent=absent, design=self)


def add_probes(design: Design, copies: int, candidates: Bools) -> ProbedDesign:
    """The design with permuted copies of the (T,) candidate terms after its own."""
    real, chosen = design.terms, np.flatnonzero(candidates)
    copied = np.flatnonzero(np.isin(real.owner, chosen))
    width = len(real.owner) + copies * len(copied)
    if width > MAX_COLUMNS or width * design.n > MAX_CELLS:
        raise GlmstabError(f"With these probes the design has {width:,} columns, too many.", fix="Use fewer probes.")
    terms = real
    for copy in range(1, copies + 1):
        terms = _with_copy(terms, real, chosen, copied, f"probe{copy}({{}})")

    given, by_cluster = dense(design.X), np.zeros(len(copied), bool)
    if design.clusters is not None:
        first = np.unique(design.clusters, return_index=True)[1][design.clusters]
        varies = (given[first] != given).any(axis=0)
        by_cluster = ~np.isin(real.owner[copied], real.owner[varies])
    probe_of = np.concatenate([np.full(len(real.labels), -1), np.tile(chosen, copies)])
    # The original data have no permutation of their own, so X only gives the probes' scale.
    X = np.hstack([given, np.tile(np.roll(given[:, copied], design.n // 2, axis=0), copies)])
    shared: dict[str, Any] = {part.name: getattr(design, part.name) for part in fields(Design)} | {
        "terms": terms,
        "X": X,
    }
    return ProbedDesign(**shared, real=design, copies=copies, probe_of=probe_of, copied=copied, by_cluster=by_cluster)


def _with_copy(terms: Terms, real: Terms, chosen: Ints, copied: Ints, pattern: str) -> Terms:
    name = pattern.format
    term_of = np.arange(len(real.labels))
    term_of[chosen] = len(terms.labels) + np.arange(len(chosen))
    column_of = np.full(len(real.owner), -1)
    column_of[copied] = len(terms.owner) + np.arange(len(copied))
    switches = [
        Switch(tuple(term_of[need] for need in switch.needs), *columns)
        for switch in real.switches
        if (columns := (column_of[switch.only_contrasts], column_of[switch.only_levels]))[1][0] >= 0
    ]
    return Terms(
        (*terms.labels, *(name(real.labels[term]) for term in chosen)),
        (*terms.variables, *(frozenset(map(name, real.variables[term])) for term in chosen)),
        (*terms.column_labels, *(name(real.column_labels[column]) for column in copied)),
        np.concatenate([terms.owner, term_of[real.owner[copied]]]),
        (*terms.codings, *(tuple(replace(c, variable=name(c.variable)) for c in real.codings[t]) for t in chosen)),
        (*terms.switches, *switches),
        (*terms.lines, *((term_of[curve], term_of[line]) for curve, line in real.lines if curve in chosen)),
        (*terms.flexible, *(own._replace(term=term_of[own.term]) for own in real.flexible if own.term in chosen)),
    )
