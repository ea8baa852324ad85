"""The Procedure: a formula and every statistical option, with no data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from glmstab.document import Code, Document
from glmstab.errors import GlmstabError
from glmstab.language import deparse, parse_text
from glmstab.language.syntax import Formula
from glmstab.procedure.conflicts import check, implied
from glmstab.procedure.declaration import declared
from glmstab.procedure.explanation import in_words
from glmstab.procedure.options import Options
from glmstab.procedure.reading import Setting, overridden, read_keywords, read_options


@dataclass(frozen=True, repr=False)
class Procedure(Options):
    """What `parse` returns. `str()` is canonical, and parses back to an equal Procedure."""

    def updated(self, /, **keywords: Any) -> "Procedure":
        """The same procedure with some options set anew. None gives an option its default."""
        return _assembled(self.formula, self.settings, keywords)

    def explain(self) -> str:
        """The procedure in words."""
        return str(Document((in_words(self),)))

    def __str__(self) -> str:
        return f"{deparse(self.formula, exact=True)} | {', '.join(filter(None, map(self._shown, OPTIONS)))}"

    def __repr__(self) -> str:
        return f"parse({str(self)!r})"

    def _repr_html_(self) -> str:
        return Document((Code("Call", str(self)), in_words(self))).to_html()

    def _shown(self, key: str) -> str | None:
        each = OPTIONS[key]
        value = getattr(self, each.attribute)
        always = key in ("search", "b") or (key == "hierarchy" and self.searching.selects)
        always |= key == "failures" and self.states(key)  # stating it lets any number fail
        if value is None or (value == each.default and not always):
            return None
        text = each.kind.show(value)
        match key:
            case "family" if self.family_settings:
                return f"{text}({', '.join(map('='.join, self.family_settings))})"
            case "search" | "criterion" | "family" | "screen" | "average" | "shrink":
                return text if text.partition("(")[0] in each.kind.words else None  # `k=2` shows as that, not as `k`
            case "firth" | "hierarchy" if value in (True, "strong"):
                return key
            case "decorrelate":
                return f"{key}({text})"
        return f"{each.name}={text}"


OPTIONS = declared(Procedure)


def parse(text: str | Procedure, /, **keywords: Any) -> Procedure:
    """Read a procedure string, `formula | option, option, ...`. A keyword wins over the option in the string."""
    if isinstance(text, Procedure):
        return text.updated(**keywords)
    if not isinstance(text, str):
        raise GlmstabError(
            f"The procedure must be a string, not {type(text).__name__}.",
            fix='The procedure comes first and the data second, as in `bootstrap("y ~ x | bic", data)`.',
        )
    formula, options = parse_text(text)
    return _assembled(formula, read_options(options, OPTIONS), keywords)


def _assembled(formula: Formula, settings: Mapping[str, Setting], keywords: Mapping[str, Any]) -> Procedure:
    settings = overridden(settings, read_keywords(keywords, OPTIONS))
    values = {name: setting.value for name, setting in settings.items()}
    procedure = Procedure(formula, **implied(values, formula), settings=settings)
    check(procedure)
    return procedure
