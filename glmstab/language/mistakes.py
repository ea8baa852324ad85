"""A parser's complaint as a message for the person who typed the string."""

import re

from lark import Token, UnexpectedInput, UnexpectedToken

from glmstab.errors import GlmstabError, Span
from glmstab.language.syntax import Chain, Formula, Group, Items, Number, walk

_OPERANDS = {"NAME", "BACKTICKED", "NUMBER", "TEXT", "DIGIT_WORD"}
_CLOSERS = {"(": ")", "[": "]"}
_SHAPE = "Write `response ~ terms | options`, as in `y ~ age + sex | bic`."
_LIST = "A formula cannot hold a list in `[ ]`.", "Write `c(1, 2, 3)`."
_BACKTICKS = "A column's name with spaces or signs in it goes in backticks, as in `body mass`."

# What the text may start with where the parser stopped.
_KNOWN = (
    (r"``", "A name in backticks cannot be empty.", "Put the column's name between them."),
    (r"[`\"']", "This quote is never closed.", "End it with the mark that begins it."),
    (r"[\u2018\u2019\u201c\u201d]", "A curly quote is not a quote.", 'Type a straight one: `"`.'),
    (r"[\u2010-\u2015\u2212]", "This dash is not a minus sign.", "Type `-`."),
    (r"\$", "`$` is not needed.", "Name the column alone: `age`, not `data$age`."),
    (r"(?<=\w:):", "A function cannot be taken from a package.", "Name it alone: `ns(x, 3)`, not `splines::ns(x, 3)`."),
    (r"(?<=&)&|(?<=\|)\|", "`&&` and `||` do not work on columns.", "Write the sign once."),
    (r"%[^%\s]*%?", "This operator is unknown.", "The operators with `%` are `%%`, `%/%` and `%in%`."),
    (r";", "`;` separates nothing here.", "Put `|` before the options, and commas between them."),
)


def diagnose(text: str, read: list[Token], error: UnexpectedInput, whole: bool) -> GlmstabError:
    """`read` holds the tokens up to the fault. `whole` is false for one option or expression alone."""
    token = error.token if isinstance(error, UnexpectedToken) else None
    if token is not None and token.type == "$END":
        return _ended_early(text, read, whole)
    at = error.pos_in_stream or 0
    for pattern, message, fix in _KNOWN:
        if found := re.compile(pattern).match(text, at):
            return GlmstabError(message, Span(text, at, found.end()), fix)
    if token is None:
        return GlmstabError(f"The character {text[at]!r} has no meaning here.", Span(text, at, at + 1), _BACKTICKS)
    message, fix = _misplaced(token, read[:-1], whole)
    return GlmstabError(message, _span(text, token), fix)


def refuse_foreign(formula: Formula) -> None:
    """Refuse what the grammar lets through, but a formula cannot mean."""
    for node in walk(formula):
        match node:
            case Items():
                raise GlmstabError(_LIST[0], node.span, _LIST[1])
            case Group(Chain((Number(1) | Chain((Number(0 | 1), *_), ("+", *_)), _), ("|",))):
                fix = "Remove it, and resample whole groups with the option `cluster=`."
                raise GlmstabError("This is a random effect, and mixed models are not supported.", node.span, fix)


def _span(text: str, token: Token) -> Span:
    return Span(text, token.start_pos or 0, token.end_pos or 0)


def _context(read: list[Token]) -> tuple[list[Token], set[str]]:
    """The brackets that are still open, and the kinds of token met outside all brackets."""
    opened: list[Token] = []
    outside = set()
    for token in read:
        if token in _CLOSERS:
            opened.append(token)
        elif token in _CLOSERS.values():
            opened.pop()
        elif not opened:
            outside.add(token.type)
    return opened, outside


def _complete(read: list[Token]) -> bool:
    return bool(read) and (read[-1].type in _OPERANDS or read[-1] in _CLOSERS.values())


def _ended_early(text: str, read: list[Token], whole: bool) -> GlmstabError:
    opened, _ = _context(read)
    if not read:
        return GlmstabError("The procedure is empty.", fix=_SHAPE) if whole else GlmstabError("A term is empty.")
    if opened:
        return GlmstabError("This bracket is never closed.", _span(text, opened[-1]), f"Add `{_CLOSERS[opened[-1]]}`.")
    if _complete(read):
        return GlmstabError("The formula has no `~`.", Span(text, read[0].start_pos or 0, len(text)), _SHAPE)
    fixes = {"~": "Add the terms, or `.` for all the other columns.", "=": "Add a value."}
    return GlmstabError(
        f"Nothing follows `{read[-1]}`.",
        _span(text, read[-1]),
        fixes.get(read[-1], "Add what is missing, or remove it."),
    )


def _misplaced(token: Token, read: list[Token], whole: bool) -> tuple[str, str]:
    opened, outside = _context(read)
    in_formula = whole and "BAR" not in outside
    shown = token if len(token) <= 40 else token[:37] + "..."
    if token == "~":
        if not read and whole:
            return "The formula has no response.", _SHAPE
        return "`~` stands once, between the response and the terms.", _SHAPE if in_formula else "Leave it out here."
    if token.type == "DIGIT_WORD" and not _complete(read):
        return f"`{shown}` is neither a number nor a name.", "A name that starts with a digit goes in backticks."
    if token in _CLOSERS.values() and not opened:
        return "This bracket closes nothing.", "Remove it, or add the one that opens."
    if token == "[" and in_formula and not _complete(read):
        return _LIST
    if token == "[" and _complete(read):
        return "`[` cannot pick rows or columns.", "Take the subset of the data first, and name the column alone."
    if not _complete(read):
        where = f"between `{read[-1]}` and" if read else "before"
        return f"Something is missing {where} `{shown}`.", "Add it, or remove the sign that is left over."
    if token in _CLOSERS.values():
        return f"`{token}` cannot close `{opened[-1]}`.", f"Write `{_CLOSERS[opened[-1]]}`."
    if token.type == "COMPARE":
        return "Comparisons cannot be chained.", "Join them with `&`, as in `1 < x & x < 5`."
    if in_formula and not opened and "TILDE" not in outside and token in ("=", "|", ","):
        return "The formula has no `~`.", _SHAPE
    if token == "=":
        return "`=` cannot stand here.", "Options follow `|`, with commas between them. A comparison is `==`."
    if token == "|" and "subset" in read:
        return "`|` stands once, before the options.", "An `or` needs brackets, as in `subset=(a > 1 | b > 1)`."
    if token == "|":
        return "`|` stands once, before the options.", "Put commas between the options."
    if token == ",":
        if not whole and not opened:
            return "A keyword takes one value.", "Join terms with `+`, and give other options their own keywords."
        return "A comma cannot stand here.", "Join terms with `+`, and put `|` before the options."
    if in_formula or opened or not whole:
        return f"An operator is missing before `{shown}`.", f"Join terms with `+`. {_BACKTICKS}"
    return f"A comma is missing before `{shown}`.", f"Put commas between the options. {_BACKTICKS}"
