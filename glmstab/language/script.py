"""An R script to syntax trees, by the grammar in r_script.lark.

As in R, what a formula's nodes cannot express is a call: of `<-`, `~`, `$`, `[`, `{`, `if`, `for` or `function`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from glmstab.errors import GlmstabError, Span
from glmstab.language.parser import MAX_DEPTH, MAX_LENGTH, MAX_STACK, across, leaf, unquoted
from glmstab.language.syntax import Argument, Call, Chain, Dot, Group, Name, Node, Unary, rewritten, walk

EMPTY = Name("")  # an argument that is left out, as in `x[, 1]`

_OPENERS = {"OPEN", "OPEN_SQUARE", "OPEN_BRACE"}
_CLOSERS = {"CLOSE", "CLOSE_SQUARE", "CLOSE_BRACE"}
_OPERANDS = {"NUMBER", "TEXT", "NAME", "BACKTICKED", "OTHER_CONSTANT", *_CLOSERS}
_HEADERS = {"FUNCTION", "IF", "FOR", "WHILE"}  # whose brackets a body must follow
_PLACEHOLDERS = {"%>%": Dot(), "%<>%": Dot(), "|>": Name("_")}
_FENCE = re.compile(r"[ \t]*```")
_R_FENCE = re.compile(r"[ \t]*```+[ \t]*\{?[ \t]*[rR]\b")
_SKIPPED = re.compile(r"eval *= *F")


class TooLarge(GlmstabError):
    """A limit that stops the whole script, where other faults spoil only what depends on them."""


@dataclass(frozen=True)
class Unreadable(Node):
    """Lines that are no R. They matter only if an analysis needs them."""

    error: GlmstabError


def statements(text: str) -> Iterator[Node]:
    """Those of a script, of the R chunks in a Markdown document, or of a transcript of the console."""
    if len(text) > MAX_LENGTH:
        raise TooLarge(
            f"The script has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.",
            fix="Paste only the lines that fit the model and select its terms.",
        )
    tokens, at = list(_parser().lex(_code_in(text))), 0
    while at < len(tokens):
        if tokens[at].type in ("NEWLINE", "END"):
            at += 1
        else:
            statement, at = _statement(tokens, at, text)
            yield statement


def too_deep(span: Span | None) -> TooLarge:
    return TooLarge(f"Brackets, pipes and calls are nested more than {MAX_DEPTH} deep.", span)


@cache
def _parser() -> Lark:
    return Lark.open_from_package(
        "glmstab.language", "r_script.lark", parser="lalr", lexer="basic", start=["statement", "unread"]
    )


def _code_in(text: str) -> str:
    """The text with spaces for all that is not code, so that each position stays."""
    lines = text.replace("\ufeff", " ").split("\n")
    if any(map(_R_FENCE.match, lines)):
        inside = False
        for number, line in enumerate(lines):
            fence = bool(_FENCE.match(line))
            lines[number] = line if inside and not fence else " " * len(line)
            inside = bool(_R_FENCE.match(line) and not _SKIPPED.search(line)) if fence else inside
    elif next((line for line in lines if line.strip()), "").startswith("> "):
        lines = [" " + line[1:] if line.startswith((">", "+ ")) else " " * len(line) for line in lines]
    return "\n".join(lines)


def _statement(tokens: list[Token], first: int, text: str) -> tuple[Node, int]:
    """The statement that begins at a token, and the place of the token after it."""
    parser, at = _parser().parse_interactive("", start="statement"), first
    opened: list[str] = []  # each bracket's kind, or the header that it belongs to
    complete = False
    try:
        while at < len(tokens):
            token = tokens[at]
            if token.type == "NEWLINE":
                last = at
                while last + 1 < len(tokens) and tokens[last + 1].type == "NEWLINE":
                    last += 1
                goes_on = last + 1 < len(tokens) and tokens[last + 1].type == "ELSE"
                if not complete or goes_on or opened[-1:] not in ([], ["OPEN_BRACE"]):
                    at = last + 1
                    continue
                token = token.update("END")
            if token.type == "END" and not opened:
                break
            parser.feed_token(token)
            if len(parser.parser_state.state_stack) > MAX_STACK:
                raise too_deep(across(text, token, token))
            complete = token.type in _OPERANDS
            if token.type in _OPENERS:
                opened.append("header" if at > first and tokens[at - 1].type in _HEADERS else token.type)
            elif token.type in _CLOSERS:
                complete = opened.pop() != "header"
            at += 1
        return _Builder(text).node(parser.feed_eof().children[0], 0), at
    except TooLarge:
        raise
    except GlmstabError as error:
        fault = error
    except UnexpectedInput:
        wrong = tokens[at] if at < len(tokens) else tokens[first]
        message = "This is not R's syntax." if at < len(tokens) else "This statement is never finished."
        fault = GlmstabError(
            message, across(text, wrong, wrong), "Look for a bracket, a quote or a comma that is missing."
        )
    while at < len(tokens) and tokens[at].type != "NEWLINE":
        at += 1
    return Unreadable(fault, span=across(text, tokens[first], tokens[at - 1])), at


def _call(function: str, *values: Node, span: Span | None) -> Call:
    return Call(function, tuple(Argument(None, value, span=value.span) for value in values), span=span)


def _holds_dot(stage: Call) -> bool:
    """Whether a stage of a pipe uses `.` other than as an argument or in a formula."""
    inner = (each.value for each in stage.arguments if each.value != Dot() or stage.function == "{")
    outside = (rewritten(each, lambda part: EMPTY if getattr(part, "function", "") == "~" else None) for each in inner)
    return stage.function == "{" or any(Dot() in walk(each) for each in outside)


@dataclass(frozen=True)
class _Builder:
    text: str

    def node(self, tree: Any, depth: int) -> Node:
        while isinstance(tree, Tree) and len(tree.children) == 1:
            tree = tree.children[0]
        if isinstance(tree, Token):
            return leaf(tree, self.text)
        if depth >= MAX_DEPTH:
            raise too_deep(self._span(tree))
        parts, span, depth = tree.children, self._span(tree), depth + 1

        def each(some: list[Any]) -> list[Node]:
            return [self.node(part, depth) for part in some]

        match tree.data:
            case "group":
                return Group(self.node(parts[1], depth), span=span)
            case "unary":
                return Unary(parts[0].value, self.node(parts[1], depth), span=span)
            case "packaged":
                return Name(unquoted(parts[2], self.text), span=span)
            case "one_sided" | "formula":
                return _call("~", *each([*parts[:-2], parts[-1]]), span=span)
            case "leftwards":
                return _call("<-" if parts[1] == "=" else parts[1].value, *each(parts[::2]), span=span)
            case "rightwards":
                return _call("<<-" if parts[1] == "->>" else "<-", *each([parts[-1], parts[0]]), span=span)
            case "member":
                return _call("$", self.node(parts[0], depth), Name(unquoted(parts[2], self.text)), span=span)
            case "block" | "keyword":
                operands = [part for part in parts[1:-1] if isinstance(part, Tree) or part.type in _OPERANDS - _CLOSERS]
                return _call(parts[0].value, *each(operands + parts[-1:] * (tree.data == "keyword")), span=span)
            case "function":
                body = Argument(None, self.node(parts[-1], depth))
                return Call("function", (*self._arguments(parts[2], depth), body), span=span)
            case "call" | "index":
                subject, arguments = self.node(parts[0], depth), self._arguments(parts[len(parts) // 2], depth)
                if tree.data == "call" and isinstance(subject, Name):
                    return Call(subject.name, arguments, span=span)
                function = "(" if tree.data == "call" else "[" * (len(parts) // 2 - 1)
                return Call(function, (Argument(None, subject, span=subject.span), *arguments), span=span)
        signs = ["^" if part == "**" else part.value for part in parts[1::2]]
        if _PLACEHOLDERS.keys() & signs or "%$%" in signs:
            return self._piped([self.node(part, depth + len(signs)) for part in parts[::2]], signs, depth)
        return Chain(tuple(each(parts[::2])), tuple(signs), span=span)

    def _arguments(self, tree: Tree, depth: int) -> tuple[Argument, ...]:
        found = []
        for argument in tree.children:
            parts: list[Any] = argument.children
            name = unquoted(parts[0], self.text) if parts[1:] else None
            value = self.node(parts[-1], depth + 1) if len(parts) % 2 else EMPTY
            found.append(Argument(name, value, span=self._span(argument) if parts else None))
        return () if found == [Argument(None, EMPTY)] else tuple(found)

    def _piped(self, operands: list[Node], signs: list[str], depth: int) -> Node:
        value = operands[0]
        if depth + 2 * len(signs) > MAX_DEPTH:
            raise too_deep(value.span)
        for sign, stage in zip(signs, operands[1:], strict=True):
            stage = Call(stage.name, (), span=stage.span) if isinstance(stage, Name) else stage
            if sign == "%$%":
                value = _call("with", value, stage, span=stage.span)
            elif sign not in _PLACEHOLDERS or not isinstance(stage, Call):
                value = Chain((value, stage), (sign,), span=stage.span)
            elif sign != "|>" and _holds_dot(stage):
                first = (
                    ()
                    if stage.function == "{" or Dot() in (each.value for each in stage.arguments)
                    else (Argument(None, Dot()),)
                )
                stage = replace(stage, arguments=(*first, *stage.arguments))
                value = _call("{", _call("<-", Dot(), value, span=stage.span), stage, span=stage.span)
            else:
                places = [place for place, each in enumerate(stage.arguments) if each.value == _PLACEHOLDERS[sign]]
                arguments = (
                    list(stage.arguments) if places else [Argument(None, value, span=value.span), *stage.arguments]
                )
                for place in places[:1]:
                    arguments[place] = replace(arguments[place], value=value)
                value = replace(stage, arguments=tuple(arguments))
        return _call("<-", operands[0], value, span=value.span) if signs[0] == "%<>%" else value

    def _span(self, tree: Any) -> Span:
        first = last = tree
        while isinstance(first, Tree):
            first = first.children[0]
        while isinstance(last, Tree):
            last = last.children[-1]
        return across(self.text, first, last)
