"""What a reader is told: how the procedures use the columns, and the command's flags."""

import warnings
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from glmstab.design.expr.calls import columns_in, made_levels, made_numbers, without_synonyms
from glmstab.design.positions import has_places
from glmstab.errors import GlmstabError, GlmstabWarning
from glmstab.language.syntax import Chain, Dot, Name, Node, walk
from glmstab.procedure import Procedure


@dataclass(frozen=True)
class Request:
    procedures: tuple[Procedure, ...]
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    encoding: str | None = None
    has_flags: bool = False  # a caller in Python has none

    @cached_property
    def _expressions(self) -> list[Node]:
        return [without_synonyms(node, ()) for each in self.procedures for node in (each.formula, each.subset) if node]

    @cached_property
    def _nodes(self) -> list[Node]:
        return [node for expression in self._expressions for node in walk(expression)]

    @cached_property
    def mentions(self) -> Counter[str]:
        """How often the formulas and subsets name each column."""
        return Counter(node.name for expression in self._expressions for node in columns_in(expression))

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self.mentions).union(*(each.columns for each in self.procedures))

    @cached_property
    def as_levels(self) -> Counter[str]:
        """How often each column is made a factor."""
        return Counter(node.name for node in made_levels(self._expressions) if isinstance(node, Name))

    @cached_property
    def as_numbers(self) -> Counter[str]:
        """How often each column is read as numbers."""
        return Counter(node.name for node in made_numbers(self._expressions) if isinstance(node, Name))

    @cached_property
    def labels(self) -> frozenset[str]:
        """The columns that only tell groups apart."""
        factors = self.as_levels
        groups = {name for each in self.procedures for name in (each.cluster, each.strata) if name}
        return frozenset(name for name in groups.union(factors) if self._in_terms[name] <= factors[name])

    @cached_property
    def _in_terms(self) -> Counter[str]:
        """The mentions, less those that take a column out, as in `. - id`."""
        sides = [each.formula.right for each in self.procedures]
        signed = (zip(side.operators, side.operands[1:], strict=True) for side in sides if isinstance(side, Chain))
        out = (node for pairs in signed for sign, node in pairs if sign == "-" and isinstance(node, Name))
        return self.mentions - Counter(node.name for node in out)

    def uses(self, column: str) -> bool:
        if column in self._in_terms or any(column in each.columns for each in self.procedures):
            return True
        return column not in self.mentions and (Dot() in self._nodes or any(map(has_places, self._expressions)))

    def matched(self, header: list[str]) -> list[str]:
        """Some programs change the letter case of a whole header. A single name in the wrong case is an error."""
        wanted = {name.casefold(): name for name in self.names}
        found = {name: wanted[name.casefold()] for name in header if name.casefold() in wanted}
        if len(found) < 2 or sorted(found.values()) != sorted(self.names) or self.names.intersection(header):
            return header
        example = f"`{min(found)}` is read as `{found[min(found)]}`"
        warnings.warn(f"The header is in another letter case: {example}, and so on.", GlmstabWarning, stacklevel=1)
        return [found.get(name, name) for name in header]

    def advice(self, with_flag: str) -> str:
        return with_flag if self.has_flags else "Read the file yourself, as with pandas, and pass the frame."

    def refuse_flags(self, source: str, *but: str) -> None:
        for flag in ("sheet", "missing", "decimal", "encoding"):
            if getattr(self, flag) and flag not in but:
                raise GlmstabError(f"--{flag} does not apply to {source}.", fix="Leave it out.")
