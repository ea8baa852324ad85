"""The roots of all that the package raises, and the caret that points at a cause."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

_EXCERPT_WIDTH = 76
_NEAR_MISS = 0.75  # the share of two words' letters that match: one slip in four letters, but not one in three


@dataclass(frozen=True)
class Span:
    """The characters `text[start:end]` of a procedure string."""

    text: str
    start: int
    end: int

    def excerpt(self) -> str:
        """The line that holds the span, cut to fit a terminal, above a row of carets."""
        begin = self.text.rfind("\n", 0, self.start) + 1
        line = self.text[begin:].partition("\n")[0].rstrip("\r").replace("\t", " ")
        column = self.start - begin
        if len(line) > _EXCERPT_WIDTH and column > _EXCERPT_WIDTH // 2:
            cut = column - _EXCERPT_WIDTH // 2
            line, column = "..." + line[cut + 3 :], column - cut
        if len(line) > _EXCERPT_WIDTH:
            line = line[: _EXCERPT_WIDTH - 3] + "..."
        width = max(1, min(self.end - self.start, len(line) - column))
        return f"  {line}\n  {' ' * column}{'^' * width}"


class GlmstabError(Exception):
    """The error for bad input, or for a procedure that cannot run.

    Printed, it says what is wrong, points at the cause if that is in the procedure string, and often suggests a fix.
    Those three parts are also its attributes, under the names below.

    Parameters
    ----------
    message : str
        What is wrong.
    span : Span, optional
        Where the cause is: the characters `span.text[span.start:span.end]` of the procedure string.
    fix : str, optional
        A likely remedy.

    Examples
    --------
    >>> try:
    ...     gs.select("y ~ age + smokr", gs.example("clinics"))
    ... except gs.GlmstabError as error:
    ...     print(error)
    The data have no column `smokr`.
      y ~ age + smokr
                ^^^^^
    Did you mean `smoker`?
    """

    def __init__(self, message: str, span: Span | None = None, fix: str | None = None) -> None:
        super().__init__(message, span, fix)
        self.message, self.span, self.fix = message, span, fix

    def __str__(self) -> str:
        return "\n".join(part for part in (self.message, self.span and self.span.excerpt(), self.fix) if part)


class GlmstabWarning(UserWarning):
    """The warning for something that you should know, although the work goes on.

    It is given, for example, when a run is interrupted or incomplete new rows are left unscored. It is a
    `UserWarning`, so Python's `warnings` module can silence it or turn it into an error.

    Examples
    --------
    >>> import warnings
    >>> clinics = gs.example("clinics")
    >>> fit = gs.select("y ~ sbp", clinics)
    >>> gaps = clinics.assign(sbp=clinics.sbp.mask(clinics.index < 5))
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", gs.GlmstabWarning)
    ...     fit.evaluate(gaps)
    Traceback (most recent call last):
        ...
    glmstab.errors.GlmstabWarning: 5 of 600 new rows are incomplete, and were not scored.
    """


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    """A suggestion of the choice nearest to a mistyped word, if it is a near miss or swaps or doubles letters."""
    word, by_folded = word.casefold(), {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(word, by_folded, n=1, cutoff=_NEAR_MISS)
    near = near or [choice for choice in by_folded if abs(len(choice) - len(word)) < 2 and set(choice) == set(word)]
    return f"Did you mean `{by_folded[near[0]]}`?" if near else None
