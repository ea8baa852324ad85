"""What a reader is told: the columns that the procedure needs, and the user's flags."""

from dataclasses import dataclass
from functools import cached_property

from glmstab.errors import GlmstabError
from glmstab.language.syntax import Dot, Name, walk
from glmstab.procedure import Procedure


@dataclass(frozen=True)
class Request:
    procedures: tuple[Procedure, ...]
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    encoding: str | None = None

    @cached_property
    def names(self) -> frozenset[str]:
        named = (node.name for each in self.procedures for node in walk(each.formula) if isinstance(node, Name))
        return frozenset(named).union(*(each.columns for each in self.procedures))

    @cached_property
    def _dotted(self) -> bool:
        return any(Dot() in walk(each.formula) for each in self.procedures)

    def uses(self, column: str) -> bool:
        return self._dotted or column in self.names

    def refuse_flags(self, source: str, *but: str) -> None:
        for flag in ("sheet", "missing", "decimal", "encoding"):
            if getattr(self, flag) and flag not in but:
                raise GlmstabError(f"--{flag} does not apply to {source}.", fix="Leave it out.")
