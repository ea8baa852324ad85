"""From the analyses that a script holds to procedures, and the choice of one."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from glmstab import r_words
from glmstab.design.positions import has_places
from glmstab.errors import GlmstabError, did_you_mean
from glmstab.language import deparse
from glmstab.language.syntax import Dot, Formula, rewritten
from glmstab.porting import formulas
from glmstab.porting.following import followed
from glmstab.porting.state import State
from glmstab.porting.values import LINES_NAMED, Analysis, Fit
from glmstab.procedure import Procedure, parse
from glmstab.report.wording import joined

_FILE_NAME = re.compile(r"[^\n(<=#]{1,300}\.(r|rmd|qmd|txt)", re.IGNORECASE)
_MOST_LISTED = 30
_WIDEST_LISTED = 200  # characters of a procedure


@dataclass(frozen=True)
class Translation:
    function: str
    line: int
    names: tuple[str, ...]  # that the script gives its result
    outcome: Procedure | GlmstabError
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        outcome, half = self.outcome, _WIDEST_LISTED // 2
        said = f"cannot be translated: {outcome.message}" if isinstance(outcome, GlmstabError) else str(outcome)
        shown = said if len(said) <= _WIDEST_LISTED else f"{said[:half]} ... {said[-half:]}"
        return f"line {self.line}, {''.join(f'{name} <- ' for name in self.names[:1])}{self.function}: {shown}"


def translations(code: str) -> list[Translation]:
    """The distinct ones, in order. Plain fits count only in a script that selects and validates nothing."""
    if _FILE_NAME.fullmatch(code):
        raise GlmstabError("This is the name of a file, and not its text.", fix=f"Pass `open({code!r}).read()`.")
    script, lines = followed(code), _Lines(code)
    analyses = script.analyses or _plain_fits(script)
    found: dict[object, Translation] = {}
    for translation in (each for analysis in analyses for each in _translated(analysis, lines)):
        outcome = translation.outcome
        key = (outcome.message, outcome.span) if isinstance(outcome, GlmstabError) else str(outcome)
        earlier = found.setdefault(key, translation)
        if earlier is not translation and not set(translation.names) <= set(earlier.names):
            found[key] = replace(earlier, names=earlier.names + translation.names)
    return list(found.values())


def chosen(found: list[Translation], analysis: int | str | None) -> Translation:
    if analysis is None:
        matches = found
    elif isinstance(analysis, str):
        matches = [each for each in found if analysis in each.names]
    else:
        matches = found[analysis - 1 : analysis] if analysis > 0 else []
    if len(matches) == 1:
        return matches[0]
    listed = [f"  {number}. {each}" for number, each in enumerate(found[:_MOST_LISTED], 1)]
    listed += [f"  ... and {len(found) - _MOST_LISTED:,} more"] * (len(found) > _MOST_LISTED)
    count = f"{len(found):,} {'analysis' if len(found) == 1 else 'analyses'}"
    said = f"The script holds {count}:" if matches else f"{analysis!r} is none of the script's {count}:"
    near = None if matches else did_you_mean(str(analysis), (name for each in found for name in each.names))
    fix = "Choose one by its number or its name: `analysis=1` in Python, or `--analysis 1` in the command."
    raise GlmstabError("\n".join([said, *listed]), fix=near or fix)


@dataclass(frozen=True)
class _Lines:
    text: str

    @cached_property
    def _ends(self) -> list[int]:
        return [place for place, character in enumerate(self.text) if character == "\n"]

    def of(self, place: int) -> int:
        return bisect_left(self._ends, place) + 1


def _plain_fits(script: State) -> list[Analysis]:
    searches = [each for each in script.foreign if each[0] not in r_words.OTHER_MODELS]
    for name, span in searches or script.foreign * (not script.fits):
        if name in r_words.FUNCTIONS:
            raise GlmstabError(f"`{name}` is not called here, so its model is not known.", span, "Call it on one fit.")
        raise GlmstabError(f"`{name}` is not among the calls that are translated.", span, r_words.hint_for_option(name))
    if not script.fits:
        raise GlmstabError(
            "The script fits no model that can be translated.",
            fix="Paste the call that fits it, such as `glm`, with the one that selects or validates, such as `step`.",
        )
    note = "The script only fits this model, so the procedure selects nothing."
    return [
        replace(each, fit=each.fit.adding("fixed", note=note)) if isinstance(each.fit, Fit) else each
        for each in script.fits
    ]


def _translated(analysis: Analysis, lines: _Lines) -> Iterator[Translation]:
    """One for each way in which later lines pick a model from its result."""
    function, span, fit = analysis.function, analysis.call.span, analysis.fit
    where = function.name, lines.of(span.start) if span else 1, tuple(analysis.names)
    if isinstance(fit, GlmstabError):
        yield Translation(*where, fit)
        return
    notes = [*dict.fromkeys(fit.notes), *_preparation(fit, lines)]
    picks = any("{reading}" in option for option in fit.options)
    for reading in dict.fromkeys(analysis.readings or [next(iter(function.readings.values()), "")]):
        guess = f"No later line is seen to pick one model from `{function.name}`, so the procedure takes `{reading}`."
        said = (*notes, *dict.fromkeys(analysis.notes), *[guess] * (picks and reading not in analysis.settled))
        try:
            yield Translation(*where, _procedure(fit, reading, analysis), said)
        except GlmstabError as error:
            yield Translation(*where, error)


def _procedure(fit: Fit, reading: str, analysis: Analysis) -> Procedure:
    for fault in (fault for side in (fit.response, fit.whole_right) for fault in formulas.faults(side)):
        raise fault
    right = rewritten(fit.whole_right, lambda node: Dot() if node == formulas.ALL_COLUMNS else None)
    sides = (formulas.guarded(side) for side in (fit.response, right))
    options = (each.replace("{reading}", reading) if reading else each for each in dict.fromkeys(fit.options))
    text = f"{deparse(Formula(*sides), exact=True)} | {', '.join(options)}"
    try:
        return parse(text)
    except GlmstabError as error:
        shown = ["As a procedure it is:", error.span.excerpt()] if error.span else []
        raise GlmstabError(error.message, analysis.call.span, "\n".join([*shown, error.fix or ""]).strip()) from None


def _preparation(fit: Fit, lines: _Lines) -> Iterator[str]:
    if fit.data is None:
        return
    if numbers := sorted(set(map(lines.of, fit.data.prepared))):
        runs = ([line for _, line in run] for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0]))
        named = [part for run in runs for part in ([f"{run[0]} to {run[-1]}"] if run[2:] else map(str, run))]
        named += ["perhaps earlier ones"] * (len(fit.data.prepared) == LINES_NAMED)
        listed = f"line{'s' * (len(numbers) > 1)} {joined(named, len(named))}"
        yield f"The script prepares its data on {listed}, and the procedure does not. Prepare yours likewise."
    for place in fit.data.picked:
        yield f"The procedure picks columns as line {lines.of(place)} does. Pass the whole frame that it picks from."
    if any(map(has_places, (fit.response, fit.right))):
        yield "The script picks columns by their places. Pass a frame with R's columns in R's order, and no row names."
