"""Following a script from top to bottom, without running it, to the analyses that it holds."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from glmstab import r_words
from glmstab.errors import GlmstabError
from glmstab.language import MAX_DEPTH
from glmstab.language.script import EMPTY, TooLarge, Unreadable, statements, too_deep
from glmstab.language.syntax import Call, Chain, Group, Logical, Name, Node, Number, Text, Unary, walk
from glmstab.porting import formulas, frames, models, vectors
from glmstab.porting.arguments import matched
from glmstab.porting.readers import SEARCHES
from glmstab.porting.state import State
from glmstab.porting.values import (
    NULL,
    Analysis,
    Closure,
    Column,
    Fit,
    Given,
    Listed,
    Opaque,
    Picked,
    RFormula,
    Value,
    Vector,
    derived,
    place_of,
)

_MOST_WAYS = 20  # rounds of a loop over names, or values that branches leave a variable, that are each followed
_CONSTANTS: dict[str, Value] = {"T": Vector((True,)), "F": Vector((False,)), "NULL": NULL, "NA": Vector(("NA",))}
_TRANSPARENT = {"print", "invisible", "suppressWarnings", "suppressMessages", "try", "tryCatch", "return", "eval"}
_RANDOM = re.compile(
    r"sample.*|r(norm|unif|binom|pois|exp|gamma|beta|chisq|t|logis|weibull|nbinom|mvnorm)|mvrnorm|create[A-Z].*|mice"
    r"|boot|bootcov|aregImpute|train|randomForest|initial_split|slice_sample|kmeans|cv\..*"
)
_ASSIGNED = re.compile(r"(?<![\w.])([\w.]+) *(?:<-|=)")
_CALLED = re.compile(r"(?<![\w.])([\w.]+) *\(")


def followed(text: str) -> State:
    return _Script(text).state


class _Script:
    def __init__(self, text: str) -> None:
        self.state, self._depth = State(self.value), 0
        self._uncalled: dict[Closure, None] = {}
        self._calling: set[Closure] = set()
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
            self.state.spend(1)
            return self._value(node)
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
            case Name(name):
                return self._variable(name, node)
            case Group(inner):
                return self.value(inner)
            case Unary(_, operand):
                return self._paid_for(_operated(node, [Given(None, operand, self.value(operand))]))
            case Chain(operands):
                return self._paid_for(_operated(node, [Given(None, each, self.value(each)) for each in operands]))
            case Call(function, arguments) if function in _SYNTAX and len(arguments) in _SYNTAX[function][1]:
                return _SYNTAX[function][0](self, node, *(each.value for each in arguments))
            case Call(_, arguments):
                return self._call(node, [Given(each.name, each.value, self.value(each.value)) for each in arguments])
            case Unreadable():
                self._pass_over(node)
        return Opaque(node)

    def _variable(self, name: str, node: Node) -> Value:
        if name in self.state.variables:
            return self._paid_for(self.state.variables[name])
        if name in r_words.FUNCTIONS and r_words.FUNCTIONS[name].reader in SEARCHES:  # as in `lapply(fits, step)`
            self.state.foreign.append((name, node.span))
        return _CONSTANTS.get(name) or Opaque(node, rows=name, heading=name)

    def _paid_for(self, value: Value) -> Value:
        if isinstance(value, Vector):
            self.state.spend(sum(len(item) if isinstance(item, str) else 1 for item in value.items) // 4)
        elif isinstance(value, Picked):
            self.state.spend(len(value.names))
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

    # R's syntax

    def _assignment(self, call: Call, target: Node, source: Node) -> Value:
        state, value, whole = self.state, self.value(source), isinstance(target, Name | Text)
        if (name := _target(target)) is None:
            return value
        if not whole:  # as in `d$x <- ...` and `names(d) <- ...`
            old = self._variable(name, Name(name))
            value = frames.changed(old, call, heading=True) if isinstance(old, Opaque) else derived(call, [old, value])
        elif isinstance(value, Analysis):
            value.names.append(name)
        elif state.fits and state.fits[-1].fit is value:
            state.fits[-1].names.append(name)
        state.variables[name], state.places[name] = value, place_of(call)
        return value

    def _block(self, call: Call, *lines: Node) -> Value:
        return [NULL, *map(self.value, lines)][-1]

    def _branches(self, call: Call, condition: Node, *branches: Node) -> Value:
        """Where the condition is not known, both branches are followed."""
        test, variables = self.value(condition), self.state.variables
        if isinstance(test, Vector) and isinstance(test.one, bool):
            return self._block(call, *branches[not test.one :][:1])
        before, values, left = {name: variables.get(name) for name in self._assigned(call)}, [], []
        for branch in (*branches, EMPTY)[:2]:
            values.append(self.value(branch))
            left.append({name: variables.pop(name, None) for name in before})
            variables.update({name: value for name, value in before.items() if value is not None})
        for name in before:
            if known := [value for outcome in left if (value := outcome[name]) is not None]:
                variables[name] = _either(f"`{name[:40]}`", call, known)
        return _either("This", call, values)

    def _loop(self, call: Call, *parts: Node) -> Value:
        """One over a few names is followed round by round; any other once, with nothing known that a round changes."""
        variables, places = self.state.variables, self.state.places
        counter = [parts[0].name] if call.function == "for" and parts[2:] and isinstance(parts[0], Name) else []
        over, assigned = self.value(parts[1]) if counter else NULL, self._assigned(call)
        rounds = over.texts if isinstance(over, Vector) and len(over.items) <= _MOST_WAYS else None
        if rounds and not {"break", "next"} & {part.name for part in walk(call) if isinstance(part, Name)}:
            for name in rounds:
                variables[counter[0]] = Vector((name,))
                self._block(call, *parts[2:])
            return NULL
        for name in [*counter, *filter(variables.__contains__, assigned)]:
            variables[name], places[name] = (
                _undecided(f"`{name[:40]}`", call, [variables.get(name, NULL)]),
                place_of(call),
            )
        self._block(call, *parts[2 * len(counter) :])
        return NULL

    def _assigned(self, call: Call) -> list[str]:
        parts = list(walk(call))
        self.state.spend(len(parts))
        assignments = (part for part in parts if isinstance(part, Call) and part.function == "<-" and part.arguments)
        return list(dict.fromkeys(filter(None, (_target(part.arguments[0].value) for part in assignments))))

    def _function(self, call: Call, *parts: Node) -> Value:
        self._uncalled[closure := Closure(call)] = None
        return closure

    def _called(self, closure: Closure, given: list[Given] | None) -> Value:
        """Without arguments, none is known, since a caller may replace any default."""
        self._uncalled.pop(closure, None)
        *parameters, body = closure.node.arguments
        names = [each.name or getattr(each.value, "name", "") for each in parameters]
        state, outer = self.state, self.state.variables
        state.spend(len(outer) // 10 + len(names) * (1 + len(given or ())))
        supplied = matched(names, given or ())
        state.variables = inner = dict(outer)
        self._calling.add(closure)
        try:
            for name, parameter in zip(names, parameters, strict=True):
                default = self.value(parameter.value) if parameter.name and given is not None else None
                inner[name] = supplied[name].value if name in supplied else default or Opaque(Name(name))
                state.places.pop(name, None)
            return self.value(body.value)
        finally:
            state.variables = outer
            self._calling.remove(closure)

    def _formula(self, call: Call, *sides: Node) -> Value:
        formula = formulas.of_script(call, self.value)
        self.state.spend_on(formula.response, formula.right)
        return formula

    def _member(self, call: Call, subject: Node, member: Node) -> Value:
        value, name = self.value(subject), getattr(member, "name", "")
        match value:
            case Listed(items) if name in items:
                return items[name]
            case Fit() if name in ("formula", "terms", "call"):
                return value if name == "call" else RFormula(value.response, value.right)
            case Fit() if name == "x":
                return replace(value.data or Opaque(call), node=Call("model.matrix", ()), columns=value.right)
            case Fit() if name in ("residuals", "resid", "fitted.values", "fitted", "model"):
                return frames.FUNCTIONS["resid"](call, [Given(None, subject, value)]) or Opaque(call)
            case Fit() if name == "y":
                return Column(value.response, value.data)
            case Analysis():
                return _read_off(value, [name])
            case Opaque():
                return Column(Name(name, span=call.span), value)
            case Column():
                return Column(Name(name, span=call.span), frames.as_frame(value, subject))
        return derived(call, [value])

    def _with(self, call: Call, data: Node, expression: Node) -> Value:
        frame, state, outer = self.value(data), self.state, self.state.attached
        state.attached = frame if isinstance(frame, Opaque) else None
        value, state.attached = self.value(expression), outer
        return replace(value, frame=frame) if isinstance(value, Column) and isinstance(frame, Opaque) else value

    # Functions

    def _call(self, call: Call, given: list[Given]) -> Value:
        state, name, values = self.state, call.function, [each.value for each in given]
        if isinstance(own := state.variables.get(name), Closure):
            return derived(call, values) if own in self._calling else self._called(own, given)
        if function := r_words.FUNCTIONS.get(name):
            return models.of_the_table(state, function, call, given)
        if name in r_words.OTHER_MODELS or name in r_words.OTHER_SEARCHES:
            state.foreign.append((name, call.span))
        state.drawn |= bool(_RANDOM.fullmatch(name))
        if not given:
            return NULL if name == "c" else Opaque(call)
        if isinstance(first := values[0], Analysis):
            _read_off(first, [each.one for each in values if isinstance(each, Vector)])
        if name in _TRANSPARENT or (isinstance(first, Analysis) and name in ("summary", "[", "[[")):
            return first
        if name == "ifelse" and values[2:] and all(isinstance(each, Vector) and each.texts for each in values[1:]):
            return _either("This", call, values[1:])
        if name in ("paste", "paste0", "reformulate"):
            given = [
                each._replace(value=state.as_text(v)) if isinstance(v := each.value, Picked) else each for each in given
            ]
        found = _indexed(call, given) if name in ("[", "[[") else None
        if found is None and name in models.FUNCTIONS:
            found = models.FUNCTIONS[name](state, call, given)
        for table in (vectors.FUNCTIONS, frames.FUNCTIONS):
            found = table[name](call, given) if found is None and name in table else found
        return self._paid_for(found or _operated(call, given))


def _operated(node: Node, operands: list[Given]) -> Value:
    found = vectors.operated(node, operands) or frames.operated(node, operands)
    return found or derived(node, [each.value for each in operands])


def _indexed(call: Call, given: list[Given]) -> Value | None:
    subject, *indexes = given
    match subject.value, [each.value for each in indexes]:
        case Vector() as vector, [index]:
            return vectors.elements(vector, index)
        case Listed(items), [Vector((name,))]:
            return items.get(str(name).removesuffix(".0"))
    return frames.indexed(subject.value, call, indexes)


def _read_off(analysis: Analysis, words: Iterable[object]) -> Analysis:
    known = [word for word in words if isinstance(word, str) and word in analysis.function.readings]
    analysis.readings[:] = dict.fromkeys([*analysis.readings, *known])
    return analysis


def _target(node: Node) -> str | None:
    """The variable that an assignment changes."""
    while isinstance(node, Call) and node.arguments:
        node = node.arguments[0].value
    return node.name if isinstance(node, Name) else node.value if isinstance(node, Text) else None


def _either(what: str, call: Call, values: list[Value]) -> Value:
    ways = list(dict.fromkeys(way for value in values for way in getattr(value, "alternatives", ()) or [value]))
    if len(ways) == 1:
        return ways[0]
    undecided, known = _undecided(what, call, values), [way for way in ways if isinstance(way, Vector | RFormula | Fit)]
    others = [undecided] * (len(known) < len(ways))
    return replace(undecided, alternatives=(*known, *others) if 0 < len(known) <= _MOST_WAYS else ())


def _undecided(what: str, call: Call, values: list[Value]) -> Opaque:
    fix = "Paste only the lines for the analysis that you want."
    error = GlmstabError(f"{what} depends on how this `{call.function}` runs.", call.span, fix)
    return replace(derived(call, values), error=error)


# Each with the numbers of arguments that it can have, since a script may also call it by its name in backticks.
_ANY = range(1, 10**9)
_SYNTAX: dict[str, tuple[Callable[..., Value], range]] = {
    "<-": (_Script._assignment, range(2, 3)),
    "{": (_Script._block, _ANY),
    "if": (_Script._branches, range(2, 4)),
    **dict.fromkeys(("for", "while", "repeat"), (_Script._loop, _ANY)),
    "function": (_Script._function, _ANY),
    "~": (_Script._formula, range(1, 3)),
    "$": (_Script._member, range(2, 3)),
    "with": (_Script._with, range(2, 3)),
}
