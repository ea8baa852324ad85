"""Choosing among options that are equally good."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import Bools, Floats, Ints

TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False)
class Ties:
    """Under `shuffle` each replicate follows the rule `first`, but takes the terms in an order of its own."""

    rule: str
    draw: Callable[[], Floats] | None = None  # (b, 1) a uniform number for each replicate
    shuffled: Callable[[], Ints] | None = None  # (b, T) each term's place in that order
    as_in_r: bool = False  # whether redundant terms leave in the formula's order all the same, to be checked against R

    @cached_property
    def _seeds(self) -> Ints:
        assert self.draw is not None
        return (self.draw()[:, 0] * 2**53).astype(np.uint64)

    @cached_property
    def _shuffled(self) -> Ints:
        assert self.shuffled is not None
        return self.shuffled()

    def places(self, replicate: Ints, terms: int) -> Ints:
        """(m, T) where each term stands in the order that the replicates take them."""
        if self.rule == "shuffle":
            return self._shuffled[replicate]
        return np.broadcast_to(np.arange(terms), (len(replicate), terms))

    def places_if_redundant(self, replicate: Ints, terms: int) -> Ints:
        """The same for terms that add no rank, of which the last leaves first."""
        return (IN_ORDER if self.as_in_r else self).places(replicate, terms)

    def precedence(self, replicate: Ints, selected: Bools) -> Callable[[Ints], Ints] | None:
        """For some rows of (m, T) `selected`, the order in which their moves win a tie; None if chance decides."""

        def of(rows: Ints) -> Ints:
            places = self.places(replicate[rows], selected.shape[1]) + selected.shape[1] * ~selected[rows]
            return -places if self.rule == "last" else places

        return None if self.rule == "random" else of

    def choose_term(self, replicate: Ints, merits: Floats, occasion: int = 0) -> tuple[Ints, Bools]:
        """`choose` among (m, T) terms."""
        return self.choose(replicate, merits, occasion, lambda rows: self.places(replicate[rows], merits.shape[1]))

    def choose(
        self, replicate: Ints, merits: Floats, occasion: int = 0, order: Callable[[Ints], Floats | Ints] | None = None
    ) -> tuple[Ints, Bools]:
        """The lowest of each row's merits, which come in the order that `first` prefers; and all that tie with it.

        `order` gives, for some rows, the same preference with the terms shuffled: the lowest is preferred.
        """
        tied = (merits <= merits.min(1, keepdims=True) + TOLERANCE) & (merits < np.inf)
        if self.rule == "last":
            return np.where(tied.any(1), tied.shape[1] - 1 - tied[:, ::-1].argmax(1), 0), tied
        choice, rows = tied.argmax(1), np.flatnonzero(tied.sum(1) > 1)
        if self.rule == "shuffle" and order is not None and len(rows):
            choice[rows] = np.where(tied[rows], order(rows), np.inf).argmin(1)
        elif self.rule == "random":
            for row in rows:
                generator = np.random.default_rng([self._seeds[replicate[row]], occasion])
                choice[row] = generator.choice(np.flatnonzero(tied[row]))
        return choice, tied


IN_ORDER = Ties("first")
