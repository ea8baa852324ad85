"""An option or an argument is declared once, as a field of a dataclass; all else is derived from that."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from glmstab.errors import GlmstabError, did_you_mean
from glmstab.language.syntax import Argument, Call, Node
from glmstab.procedure.kinds import Kind, any_of, word
from glmstab.r_words import hint_for_option


@dataclass(frozen=True)
class Option:
    kind: Kind
    default: Any
    example: str
    help: str
    bare: bool = False  # its words, or its own name, may stand without `name=`
    unset: str = "none"  # what a default of None means
    attribute: str = ""

    @property
    def name(self) -> str:
        """`lambda` and `from` cannot be attributes in Python, so those end in an underscore."""
        return self.attribute.removesuffix("_")

    def read(self, node: Node) -> Any:
        return self.kind.take(node, self.name, self.example)


def option(kind: Kind, default: Any, example: str, help: str, *, bare: bool = False, unset: str = "none") -> Any:
    return field(default=default, metadata={"option": Option(kind, default, example, help, bare, unset)})


def declared(owner: type) -> dict[str, Option]:
    """The options of a dataclass, by their names in lower case."""
    options = [replace(each.metadata["option"], attribute=each.name) for each in fields(owner) if each.metadata]
    return {each.name.lower(): each for each in options}


@dataclass(frozen=True)
class Form:
    """A word with its arguments, such as `lasso(alpha=0.5)`."""

    name: str = field(default="", init=False, repr=False)

    def check(self, given: Mapping[str, Argument], call: Node) -> None:
        """Refuse arguments that do not go together."""

    def __str__(self) -> str:
        values = ((each, getattr(self, each.attribute)) for each in declared(type(self)).values())
        shown = [f"{each.name}={each.kind.show(value)}" for each, value in values if self.prints(each, value)]
        return f"{self.name}({', '.join(shown)})" if shown else self.name

    def prints(self, argument: Option, value: Any) -> bool:
        return value != argument.default


@dataclass(frozen=True)
class Word(Form):
    """A form that takes no arguments."""

    name: str = ""


@dataclass(frozen=True)
class Forms(Kind):
    """One of some forms. A string stands for a Word."""

    forms: tuple[str | type[Form], ...]

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(form if isinstance(form, str) else form.name for form in self.forms)

    @property
    def expects(self) -> str:
        return any_of(self.words)

    def read(self, node: Node) -> Form | None:
        form = next(
            (form for name, form in zip(self.words, self.forms, strict=True) if name.lower() == word(node)), None
        )
        if form is None:
            return None
        arguments = node.arguments if isinstance(node, Call) else ()
        if isinstance(form, str):
            match_arguments(form, arguments, {})
            return Word(form)
        options = declared(form)
        given = match_arguments(form.name, arguments, options)
        value = form(**{options[name].attribute: options[name].read(each.value) for name, each in given.items()})
        value.check(given, node)
        return value

    def spell(self, value: Any) -> str:
        if isinstance(value, Mapping) and len(self.forms) == 1:
            return f"{self.words[0]}({', '.join(f'{name}={self.spell(each)}' for name, each in value.items())})"
        return str(value) if isinstance(value, Form) else super().spell(value)


def match_arguments(owner: str, arguments: tuple[Argument, ...], options: Mapping[str, Option]) -> dict[str, Argument]:
    """Each argument by its name. Only where there is one argument to give may its name be left out."""
    given: dict[str, Argument] = {}
    for argument in arguments:
        if not options:
            raise GlmstabError(f"`{owner}` takes no arguments.", argument.span, f"Write `{owner}` alone.")
        takes = f"It takes {any_of(f'{name}=' for name in options)}."
        if argument.name is None and len(options) > 1:
            raise GlmstabError(f"The arguments of `{owner}` need their names.", argument.span, takes)
        name = (argument.name or next(iter(options))).lower()
        if name not in options:
            fix = did_you_mean(name, options) or hint_for_option(name) or takes
            raise GlmstabError(f"`{owner}` has no argument `{argument.name}`.", argument.span, fix)
        if name in given:
            raise GlmstabError(f"`{owner}` is given `{name}` twice.", argument.span, "Remove one.")
        given[name] = argument
    return given
