"""The arguments of one R call, matched as R matches them. None can be overlooked: what is not read is refused."""

import math
from collections.abc import Iterable, Iterator, Mapping

from glmstab.errors import GlmstabError, did_you_mean
from glmstab.language import format_number
from glmstab.language.script import EMPTY
from glmstab.language.syntax import Call, Name
from glmstab.porting.values import NULL, Analysis, Given, Opaque, Vector
from glmstab.procedure.kinds import abridged, any_of
from glmstab.r_words import RFunction, hint_for_option

_TAKE_FUNCTIONS = ("rank", "crit", "fitfun")


def matched(names: Iterable[str], arguments: Iterable[Given]) -> dict[str, Given]:
    """By whole name, by the start of a name, and then by position. Others keep their names, or are `..1` and so on."""
    names, found = list(names), dict[str, Given]()
    positional = names[: names.index("...")] if "..." in names else names
    for given in sorted(arguments, key=lambda each: (each.name is None, each.name not in names)):
        name, free = given.name, [each for each in positional if each not in found]
        if name is None:
            name = free[0] if free else f"..{len(found)}"
        elif name not in names and len(near := [each for each in free if each.startswith(name)]) == 1:
            name = near[0]
        if name in found:
            raise GlmstabError(f"`{name}` is given twice.", given.node.span, "Remove one.")
        found[name] = given
    return {name: given for name, given in found.items() if given.node != EMPTY}


def unknown(given: Given, wanted: str, fix: str | None = None) -> GlmstabError:
    """Why a value cannot be used: what spoiled it earlier, or else that it is not what is `wanted`."""
    value = given.value
    if isinstance(value, Opaque) and value.error:
        return value.error
    if isinstance(value, Analysis):
        return GlmstabError(
            f"This is the model that `{value.function.name}` selects, whose terms only the data can tell.",
            given.node.span,
            "Choose that analysis: glmstab repeats and validates its selection, and not just the selected model.",
        )
    message = f"`{abridged(given.node)}` is not {wanted} that can be known without running the script."
    return GlmstabError(message, given.node.span, fix or "Write it out in its place.")


def one_number(given: Given) -> float:
    number = given.value.one if isinstance(given.value, Vector) else None
    if not (isinstance(number, float) and math.isfinite(number)):
        raise unknown(given, "one number")
    return number


class Arguments:
    def __init__(self, function: RFunction, call: Call, given: Mapping[str, Given]) -> None:
        self.function, self.call, self.given = function, call, dict(given)
        self._read = set(function.idle.split())

    def take(self, *names: str) -> Given | None:
        """The first of these that is given, and is not NULL."""
        self._read.update(names)
        return next((self.given[name] for name in names if name in self.given and self.given[name].value != NULL), None)

    def need(self, name: str) -> Given:
        if (given := self.take(name)) is None:
            raise GlmstabError(f"`{self.function.name}` needs the argument `{name}`.", self.call.span)
        return given

    def number(self, *names: str) -> float:
        """Under any of its names. The default is that of the last."""
        given = self.take(*names)
        return float(self.function.defaults[names[-1]][0]) if given is None else one_number(given)

    def written(self, *names: str) -> str:
        """A number, as a procedure string has it."""
        value = self.number(*names)
        return f"{value:.0f}" if value.is_integer() else format_number(value, exact=True)

    def flag(self, name: str) -> bool:
        if (given := self.take(name)) is None:
            return self.function.defaults[name] == ("TRUE",)
        if not (isinstance(given.value, Vector) and isinstance(given.value.one, bool | float)):
            raise unknown(given, "TRUE or FALSE")
        return bool(given.value.one)

    def choice(self, *names: str) -> str:
        """As R's `match.arg` gives it. A function's bare name counts as its text."""
        choices, given = self.function.defaults[names[-1]], self.take(*names)
        if given is None:
            return choices[0]
        if isinstance(given.value, Opaque) and isinstance(given.value.node, Name) and names[-1] in _TAKE_FUNCTIONS:
            word = given.value.node.name
        else:
            word = next(iter(self.texts(names[-1], given)), "")
        near = [each for each in choices if each.lower().startswith(word.lower())]
        if exact := [each for each in near if len(each) == len(word)] or near * (len(near) == 1):
            return exact[0]
        message = f'`{self.function.name}` with `{given.name or names[-1]} = "{word[:40]}"` has no counterpart here.'
        fix = hint_for_option(word) if len(word) > 2 else None
        raise GlmstabError(message, given.node.span, fix or f"It can be {any_of(choices)}.")

    def texts(self, name: str, given: Given | None = None) -> tuple[str, ...]:
        if (given := given or self.take(name)) is None:
            return ()
        if not isinstance(given.value, Vector):
            raise unknown(given, "text")
        if (texts := given.value.texts) is None:
            message = f"`{name}` gives places, and only the data could tell which terms those are."
            raise GlmstabError(message, given.node.span, 'Name them in its place, as in `c("age", "sex")`.')
        return texts

    def refusal(self, name: str, fix: str | None = None) -> GlmstabError:
        given, function = self.given.get(name), self.function
        if name not in function.defaults and not fix and not hint_for_option(name):
            fix = did_you_mean(name, function.defaults)
        what = "This argument" if name.startswith("..") else f"The argument `{name[:40]}`"
        return GlmstabError(
            f"{what} of `{function.name}` may change the answer, and has no counterpart here.",
            given.node.span if given else self.call.span,
            fix or hint_for_option(name) or "Remove it, if the analysis can do without.",
        )

    def finish(self) -> Iterator[str]:
        """Refuse what was not read, or give a note if R ignores it too, against its author's likely belief."""
        for name, given in self.given.items():
            if name in self._read or given.value == NULL or self._at_default(name, given):
                continue
            if name in self.function.defaults or "..." not in self._read:
                raise self.refusal(name)
            ignored = abridged(given.node) if given.name is None else name[:40]
            yield f"R's `{self.function.name}` ignores `{ignored}`, and so does the procedure."

    def _at_default(self, name: str, given: Given) -> bool:
        one = given.value.one if isinstance(given.value, Vector) else None
        shown = str(one).upper() if isinstance(one, bool) else f"{one:g}" if isinstance(one, float) else one
        return (shown,) == self.function.defaults.get(name, ())[:1]
