"""Following a script from top to bottom, without running it, to the analyses that it holds."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from glmstab import r_words
from glmstab.errors import GlmstabError
from glmstab.language import MAX_DEPTH
from glmstab.language.script import EMPTY, TooLarge, Unreadable, statements, too_deep
from glmstab.language.syntax import Call, Chain, Dot, Group, Logical, Name, Node, Number, Text, Unary, names_in, walk
from glmstab.porting import calls, formulas, frames, readings
from glmstab.porting.arguments import matched
from glmstab.porting.readers import SEARCHES
from glmstab.porting.state import State
from glmstab.porting.values import (
    MOST_WAYS,
    NULL,
    Analysis,
    Closure,
    Column,
    Given,
    Listed,
    Opaque,
    Picked,
    Value,
    Vector,
    derived,
    either,
    place_of,
    undecided,
)

_CONSTANTS: dict[str, Value] = {"T": Vector((True,)), "F": Vector((False,)), "NULL": NULL, "NA": Vector(("NA",))}
_ASSIGNED = re.compile(r"(?<![\w.])([\w.]+) *(?:<-|=)")
_CALLED = re.compile(r"(?<![\w.])([\w.]+) *\(")
_DOTS = Name("...")


def followed(text: str) -> State:
    return _Script(text).state


class _Returned(Exception):
    """A `return` that is sure to be reached."""


@dataclass(eq=False)
class _Running:
    """A call of one of the script's functions."""

    closure: Closure
    dots: list[Given]
    returned: list[Value] = field(default_factory=list)
    doubts: int = 0  # the open branches and loops


class _Script:
    def __init__(self, text: str) -> None:
        self.state, self._depth = State(self.value), 0
        self._uncalled: dict[Closure, None] = {}
        self._running: list[_Running] = []
        for statement in statements(text):
            self.value(statement)
        # A function that the script only defines, or hands to `lapply`, is read with its arguments unknown.
        while self._uncalled:
            for closure in list(self._uncalled):
                self._called(closure, None)

    def value(self, node: Node) -> Value:
        """A fault stays with the value that it spoils, until an analysis needs that."""
        self._depth += 1
        try:
            if self._depth > MAX_DEPTH:
                raise too_deep(node.span)
            return self._paid_for(self._value(node))
        except TooLarge:
            raise
        except GlmstabError as error:
            return Opaque(node, error)
        finally:
            self._depth -= 1

    def _value(self, node: Node) -> Value:
        match node:
            case Number(constant) | Text(constant) | Logical(constant):
                return Vector((constant,))
            case Name() | Dot():
                return self._variable(getattr(node, "name", "."), node)
            case Group(inner):
                return self.value(inner)
            case Unary(_, operand):
                return calls.operated(node, [Given(None, operand, self.value(operand))])
            case Chain(operands):
                return calls.operated(node, [Given(None, each, self.value(each)) for each in operands])
            case Call(function, arguments) if function in _SYNTAX and len(arguments) in _SYNTAX[function][1]:
                return _SYNTAX[function][0](self, node, *(each.value for each in arguments))
            case Call():
                return self._call(node)
            case Unreadable():
                self._pass_over(node)
        return Opaque(node)

    def _variable(self, name: str, node: Node) -> Value:
        if name in self.state.variables:
            return self.state.variables[name]
        if name in r_words.FUNCTIONS and r_words.FUNCTIONS[name].reader in SEARCHES:  # as in `lapply(fits, step)`
            self.state.foreign.append((name, node.span))
        return _CONSTANTS.get(name) or Opaque(node, rows=name, heading=name)

    def _paid_for(self, value: Value) -> Value:
        self.state.spend(1)
        if isinstance(value, Vector):
            self.state.spend(sum(len(item) if isinstance(item, str) else 1 for item in value.items) // 4)
        elif isinstance(value, Picked | Listed):
            self.state.spend(len(value.names if isinstance(value, Picked) else value.items))
        elif isinstance(value, Opaque):
            self.state.spend_on(value.columns)
        return value

    def _pass_over(self, lines: Unreadable) -> None:
        assert lines.span is not None
        text = lines.span.text[lines.span.start : lines.span.end]
        self.state.variables.update(dict.fromkeys(_ASSIGNED.findall(text), Opaque(lines, lines.error)))
        for function in filter(None, map(r_words.FUNCTIONS.get, dict.fromkeys(_CALLED.findall(text)))):
            found = self.state.analyses if function.reader in SEARCHES else self.state.fits
            found.append(Analysis(function, Call(function.name, (), span=lines.span), lines.error))

    # Assignments

    def _assignment(self, call: Call, target: Node, source: Node) -> Value:
        state, value = self.state, self.value(source)
        if (name := _target(target)) is None or (call.function == "assign" and not isinstance(target, Text)):
            return value
        if isinstance(value, Analysis) and not value.member:
            value.names.append(name)
        elif state.fits and state.fits[-1].fit is value:
            state.fits[-1].names.append(name)
        self._set(name, self._with_part(name, call, target, value) if isinstance(target, Call) else value, call)
        return value

    def _set(self, name: str, value: Value, call: Call) -> None:
        outer = [each.closure.scope for each in self._running] if call.function == "<<-" else []
        for scope in (self.state.variables, *outer):
            scope[name] = value
        self.state.places[name] = place_of(call)

    def _with_part(self, name: str, call: Call, target: Call, part: Value) -> Value:
        """A variable after an assignment such as `d$x <- ...` or `names(d) <- ...`."""
        old, (subject, *keys) = self._variable(name, Name(name)), (each.value for each in target.arguments)
        key = _target(keys[0]) if keys and isinstance(keys[0], Name if target.function == "$" else Text) else None
        if key and isinstance(subject, Name) and isinstance(old, Listed):
            return Listed({**old.items, key: part})
        if key and isinstance(part, Column) and getattr(part.node, "function", "") == "Surv":
            self.state.variables[key] = part  # no frame of ours can hold it, so a formula gets it written out
            return old
        return frames.changed(old, call, heading=True) if isinstance(old, Opaque) else derived(call, [old, part])

    def _assigned(self, call: Call, arrows: Sequence[str] = ("<-", "<<-")) -> list[str]:
        parts = list(walk(call))
        self.state.spend(len(parts))
        assignments = (part for part in parts if isinstance(part, Call) and part.function in arrows and part.arguments)
        return list(dict.fromkeys(filter(None, (_target(part.arguments[0].value) for part in assignments))))

    def _forget(self, names: list[str], call: Call) -> None:
        for name in names:
            self._set(name, undecided(f"`{name[:40]}`", call, [self.state.variables.get(name, NULL)]), call)

    # Branches and loops

    def _block(self, call: Call, *lines: Node) -> Value:
        return [NULL, *map(self.value, lines)][-1]

    @contextmanager
    def _in_doubt(self) -> Iterator[None]:
        for each in self._running[-1:]:
            each.doubts += 1
        yield
        for each in self._running[-1:]:
            each.doubts -= 1

    def _if(self, call: Call, condition: Node, *branches: Node) -> Value:
        test = self.value(condition)
        if isinstance(test, Vector) and isinstance(test.one, bool | float):
            return self._block(call, *branches[not test.one :][:1])
        return self._any_of(call, (*branches, EMPTY)[:2])

    def _switch(self, call: Call, key: Node, *arms: Node) -> Value:
        word, names = self.value(key), [each.name for each in call.arguments[1:]]
        if not (isinstance(word, Vector) and isinstance(word.one, str)):
            return self._any_of(call, [arm for arm in arms if arm != EMPTY] or arms)
        first = names.index(word.one) if word.one in names else names.index(None) if None in names else len(arms)
        return self._block(call, *[arm for arm in arms[first:] if arm != EMPTY][:1])  # an empty one falls through

    def _any_of(self, call: Call, branches: Sequence[Node]) -> Value:
        """Each branch is followed, and a variable may then hold what any of them leaves it."""
        variables = self.state.variables
        before, values, left = {name: variables.get(name) for name in self._assigned(call)}, [], []
        self.state.spend(len(before) * len(branches))
        for branch in branches:
            with self._in_doubt():
                values.append(self.value(branch))
            left.append({name: variables.pop(name, None) for name in before})
            variables.update({name: value for name, value in before.items() if value is not None})
        for name in before:
            if known := [value for outcome in left if (value := outcome[name]) is not None]:
                variables[name] = either(f"`{name[:40]}`", call, known)
        return either("This", call, values)

    def _loop(self, call: Call, *parts: Node) -> Value:
        """One over a few names is followed round by round; any other once, with nothing known that a round changes."""
        state = self.state
        counter = [parts[0].name] if call.function == "for" and parts[2:] and isinstance(parts[0], Name) else []
        over, assigned = self.value(parts[1]) if counter else NULL, self._assigned(call)
        rounds = over.texts if isinstance(over, Vector) and len(over.items) <= MOST_WAYS else None
        if rounds and not {"break", "next"} & names_in(call):
            for name in rounds:
                state.variables[counter[0]] = Vector((name,))
                self._block(call, *parts[2:])
            return NULL
        self._forget([*counter, *filter(state.variables.__contains__, assigned)], call)
        state.loops += 1
        with self._in_doubt():
            self._block(call, *parts[2 * len(counter) :])
        state.loops -= 1
        return NULL

    # Scopes

    @contextmanager
    def _scope(self, outer: dict[str, Value]) -> Iterator[dict[str, Value]]:
        state, before = self.state, self.state.variables
        state.spend(len(outer) // 10)
        state.variables = dict(outer)
        try:
            yield state.variables
        finally:
            state.variables = before

    def _with(self, call: Call, data: Node, expression: Node) -> Value:
        frame, state, outer = self.value(data), self.state, self.state.attached
        with self._scope(state.variables) as inner:
            if isinstance(frame, Analysis):
                words = names_in(expression)
                inner.update(
                    {word: readings.member(frame, [word]) for word in sorted(words & {*frame.function.readings})}
                )
            state.attached = frame if isinstance(frame, Opaque) else None
            value, state.attached = self.value(expression), outer
        if not isinstance(frame, Opaque):
            return value
        if call.function == "within":
            return frames.changed(frame, call, heading=True)
        return replace(value, frame=frame) if isinstance(value, Column) else value

    def _local(self, call: Call, expression: Node) -> Value:
        with self._scope(self.state.variables):
            return self.value(expression)

    def _function(self, call: Call, *parts: Node) -> Value:
        self._uncalled[closure := Closure(call, self.state.variables)] = None
        return closure

    def _return(self, call: Call, *values: Node) -> Value:
        value = self._block(call, *values)
        for running in self._running[-1:]:
            running.returned.append(value)
            if not running.doubts:
                raise _Returned
        return value

    def _called(self, closure: Closure, given: list[Given] | None) -> Value:
        """Without arguments, none is known, since a caller may replace any default."""
        self._uncalled.pop(closure, None)
        *parameters, body = closure.node.arguments
        names = [each.name or getattr(each.value, "name", "") for each in parameters]
        self.state.spend(len(names) * (1 + len(given or ())))
        supplied = matched(names, given or ())
        self._running.append(running := _Running(closure, [own for name, own in supplied.items() if name not in names]))
        try:
            with self._scope(closure.scope) as inner:
                for name, parameter in zip(names, parameters, strict=True):
                    default = self.value(parameter.value) if parameter.name and given is not None else None
                    inner[name] = supplied[name].value if name in supplied else default or Opaque(Name(name))
                    self.state.places.pop(name, None)
                running.returned.append(self.value(body.value))
        except _Returned:
            pass
        finally:
            self._running.pop()
        return either("What it returns", closure.node, running.returned)

    # Calls

    def _formula(self, call: Call, *sides: Node) -> Value:
        formula = formulas.of_script(call, self.value, self.state.written_in)
        self.state.spend_on(formula.response, formula.right)
        return formula

    def _member(self, call: Call, subject: Node, member: Node) -> Value:
        return calls.member(call, Given(None, subject, self.value(subject)), getattr(member, "name", ""))

    def _call(self, call: Call) -> Value:
        given, variables = list[Given](), self.state.variables
        for each in call.arguments:
            dots = self._running[-1].dots if each.value == _DOTS and self._running else None
            given += [Given(each.name, each.value, self.value(each.value))] if dots is None else dots
        self.state.spend(len(given))
        if isinstance(own := variables.get(call.function), Closure):
            again = any(each.closure is own for each in self._running)
            return derived(call, [each.value for each in given]) if again else self._called(own, given)
        for handed in (each.value for each in given if isinstance(each.value, Closure)):
            self._forget(self._assigned(handed.node, ["<<-"]), call)
        by_reference = any(
            getattr(each.node, "function", "") == ":=" for each in given
        )  # as data.table changes a column
        if by_reference and isinstance(frame := given[0].value, Opaque) and (name := _target(call)):
            self._set(name, frames.changed(frame, call, heading=True), call)
        return calls.called(self.state, call, given)


def _target(node: Node) -> str | None:
    """The variable that an assignment changes."""
    while isinstance(node, Call) and node.arguments:
        node = node.arguments[0].value
    match node:
        case Dot():
            return "."
        case Name(name) | Text(name):
            return name
    return None


# Each with the numbers of arguments that it can have, since a script may also call it by its name in backticks.
_ANY, _TWO = range(1, 10**9), range(2, 3)
_SYNTAX: dict[str, tuple[Callable[..., Value], range]] = {
    **dict.fromkeys(("<-", "<<-", "assign"), (_Script._assignment, _TWO)),
    "{": (_Script._block, _ANY),
    "if": (_Script._if, range(2, 4)),
    "switch": (_Script._switch, range(2, 10**9)),
    **dict.fromkeys(("for", "while", "repeat"), (_Script._loop, _ANY)),
    **dict.fromkeys(("with", "within"), (_Script._with, _TWO)),
    "local": (_Script._local, range(1, 2)),
    "function": (_Script._function, _ANY),
    "return": (_Script._return, range(2)),
    "~": (_Script._formula, range(1, 3)),
    "$": (_Script._member, _TWO),
}
