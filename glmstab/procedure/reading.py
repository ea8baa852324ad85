"""Options in a string, and keywords, to the settings that they state."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from glmstab.errors import GlmstabError, Span, did_you_mean
from glmstab.language import parse_option
from glmstab.language.syntax import Argument, Call, Logical, Name, Node
from glmstab.models import KINDS, ModelKind
from glmstab.procedure.declaration import Option, match_arguments
from glmstab.procedure.kinds import Choice, Flag, abridged, word
from glmstab.r_words import hint_for_option

# Options that fill one place: a string may have one of each group, and a keyword replaces whichever it has.
_RIVALS = {"search": ("search", "candidates"), "criterion": ("criterion", "k", "alpha")}
_LEVELS = {"alpha", "enter", "stay"}  # of tests
_PLACES = {name: place for place, names in _RIVALS.items() for name in names}


@dataclass(frozen=True)
class Setting:
    """A value that the user stated, and how it was written."""

    value: Any
    syntax: Argument

    @property
    def text(self) -> str:
        return abridged(self.syntax)

    @property
    def value_span(self) -> Span | None:
        return self.syntax.value.span

    def argument_span(self, name: str) -> Span | None:
        arguments = self.syntax.value.arguments if isinstance(self.syntax.value, Call) else ()
        return next((each.value.span for each in arguments if (each.name or "").lower() == name), self.value_span)


def read_options(written: Iterable[Argument], options: Mapping[str, Option]) -> dict[str, Setting]:
    settings: dict[str, Setting] = {}
    for argument in written:
        for name, setting in _read(argument, options, settings):
            place = _PLACES.get(name, name)
            if earlier := next((settings[rival] for rival in _RIVALS.get(place, (name,)) if rival in settings), None):
                if earlier.value == setting.value and name in settings:
                    raise GlmstabError(f"`{setting.text}` is given twice.", setting.syntax.span, "Remove one.")
                message = f"`{earlier.text}` and `{setting.text}` both set `{place}`."
                raise GlmstabError(message, setting.syntax.span, "Remove one.")
            settings[name] = setting
    return settings


def read_keywords(keywords: Mapping[str, Any], options: Mapping[str, Option]) -> dict[str, Setting | None]:
    """Each keyword is spelled as an option and read like one, so both have the same checks and carets."""
    written, cleared = [], []
    for name, value in keywords.items():
        option = options.get(name.lower())
        if option is None:
            if owner := _owner(name.lower(), options):
                raise GlmstabError(f"`{name}` is not a keyword.", fix=f'Write `{owner.name}="{name}"`.')
            raise _unknown(name, Span(name, 0, len(name)), options)
        if option.name in ("shrink", "average") and isinstance(value, bool):
            value = name if value else None
        if value is None:
            cleared.append(option.attribute)
            continue
        try:
            spelled = option.kind.spell(value)
        except (TypeError, RecursionError):
            raise GlmstabError(
                f"`{option.name}` must be {option.kind.expects}, not a value of type {type(value).__name__}.",
                fix="Give a column by its name, as a string." if "column" in option.kind.expects else None,
            ) from None
        if option.name == "screen" and not spelled.lstrip().lower().startswith("screen"):
            spelled = f"screen({spelled})"
        written.append(parse_option(f"{option.name}={spelled}"))
    return dict.fromkeys(cleared) | read_options(written, options)


def overridden(settings: Mapping[str, Setting], keywords: Mapping[str, Setting | None]) -> dict[str, Setting]:
    stated = {name: setting for name, setting in keywords.items() if setting}
    replaced = {*keywords, *(rival for name in stated for rival in _RIVALS.get(_PLACES.get(name, ""), ()))}
    if stated.keys() & _RIVALS["criterion"]:
        replaced.update(_LEVELS)
    elif stated.keys() & _LEVELS:
        replaced.update(_RIVALS["criterion"])
    if settings.keys() & _LEVELS and not (settings.keys() - replaced | stated.keys()) & _LEVELS:
        replaced.add("test")
    if "family" in replaced:
        replaced.add("family_settings")
    return {name: setting for name, setting in settings.items() if name not in replaced} | stated


def _read(
    argument: Argument, options: Mapping[str, Option], earlier: Mapping[str, Setting]
) -> Iterator[tuple[str, Setting]]:
    option, node = _resolved(argument, options, earlier)
    if option.name == "family" and isinstance(node, Call):
        call, node = node, Name(node.function, span=node.span)
        yield from _family_arguments(KINDS[option.read(node)], call, options["link"], argument)
    yield option.attribute, Setting(option.read(node), argument)


def _family_arguments(
    kind: type[ModelKind], call: Call, link: Option, written: Argument
) -> Iterator[tuple[str, Setting]]:
    own = {
        name: Option(Choice(values), values[0], f"{kind.name}({name}={values[-1]})", "", attribute=name)
        for name, values in kind.arguments.items()
    }
    given = match_arguments(call.function, call.arguments, own | ({"link": link} if kind.links else {}))
    if "link" in given:
        yield "link", Setting(link.read(given["link"].value), given["link"])
    values = {name: own[name].read(given[name].value) for name in own if name in given}
    if changed := tuple((name, value) for name, value in values.items() if value != own[name].default):
        yield "family_settings", Setting(changed, written)


def _resolved(argument: Argument, options: Mapping[str, Option], earlier: Mapping[str, Setting]) -> tuple[Option, Node]:
    """The option that is meant, and the syntax of its value."""
    node = argument.value
    if argument.name is not None:
        if option := options.get(argument.name.lower()):
            return option, node
        span = argument.span and Span(argument.span.text, argument.span.start, argument.span.start + len(argument.name))
        if _owner(argument.name.lower(), options):
            fix = f"Write `{argument.name}` alone, or with named arguments in brackets."
            raise GlmstabError(f"`{argument.name}` takes no `=`.", span, fix)
        raise _unknown(argument.name, span, options)
    name = word(node) or ""
    if owner := _owner(name, options):
        return owner, node
    if option := options.get(name):
        if isinstance(node, Call) and len(node.arguments) == 1 and node.arguments[0].name is None:
            return option, node.arguments[0].value
        if not isinstance(node, Call) and (isinstance(option.kind, Flag) or getattr(option.kind, "truths", None)):
            return option, Logical(True, span=node.span)
        raise GlmstabError(f"`{option.name}` needs one value.", node.span, f"Write, for example, `{option.example}`.")
    lists = {"keep": "keep=a + b", "start": "start=a + b", "metrics": "metrics=[auc, brier]"}
    previous = next(reversed(list(earlier)), "")
    hint = f"Several values are written `{lists[previous]}`." if previous in lists else None
    raise _unknown(node.function if isinstance(node, Call) else abridged(node), node.span, options, hint)


def _owner(name: str, options: Mapping[str, Option]) -> Option | None:
    """The option that a word sets when it stands alone. `cv` is the criterion, which is declared first."""
    return next((option for option in options.values() if option.bare and name in option.kind.words), None)


def _unknown(name: str, span: Span | None, options: Mapping[str, Option], hint: str | None = None) -> GlmstabError:
    known = [each for option in options.values() for each in (option.name, *(option.kind.words if option.bare else ()))]
    value_of = next((option for option in options.values() if name.lower() in option.kind.words), None)
    fix = (
        (value_of and not hint and f"Did you mean `{value_of.name}={name}`?")
        or hint_for_option(name)
        or hint
        or did_you_mean(name[:100], known)
        or "`help(glmstab.bootstrap)` and the command `glmstab options` list them all."
    )
    return GlmstabError(f"There is no option `{name[:100]}`.", span, fix)
