"""What a script has done so far."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from glmstab.errors import GlmstabError, Span
from glmstab.language import MAX_DEPTH, MAX_LENGTH
from glmstab.language.script import TooLarge, statements, too_deep
from glmstab.language.syntax import Call, Chain, Group, Name, Node, Unary, functions_in, rewritten
from glmstab.porting import formulas
from glmstab.porting.arguments import unknown
from glmstab.porting.frames import terms_of
from glmstab.porting.values import Analysis, Fit, Given, Opaque, Picked, RFormula, Value, Vector

_ALLOWANCE = 3 * MAX_LENGTH  # of nodes and characters, since calls and formulas can multiply a short script's work


@dataclass(eq=False)
class State:
    value_of: Callable[[Node], Value]
    variables: dict[str, Value] = field(default_factory=dict)
    places: dict[str, tuple[int, ...]] = field(default_factory=dict)  # where each was last assigned
    attached: Opaque | None = None  # the frame of `attach` or `with`
    seed: int | None = None
    rounding: bool = False  # whether R's sampler is that of before 3.6
    drawn: bool = False  # whether random numbers have been used since the seed was set
    other_generator: bool = False  # than R's default
    loops: int = 0  # that are open, and whose rounds are not followed one by one
    contrasts: bool = False  # whether `options` has set them
    analyses: list[Analysis] = field(default_factory=list)
    fits: list[Analysis] = field(default_factory=list)  # which count as analyses only where there is no other
    foreign: list[tuple[str, Span | None]] = field(default_factory=list)  # models and searches with no counterpart
    written_in: formulas.WrittenIn = field(default_factory=dict)
    _pasted: dict[str, Picked] = field(default_factory=dict)
    _spent: int = 0

    @property
    def rng_option(self) -> str:
        return "rng=R(sample=rounding)" if self.rounding else "rng=R"

    def spend(self, amount: int) -> None:
        self._spent += amount
        if self._spent > _ALLOWANCE:
            raise TooLarge("The script's functions, loops and formulas multiply into too much to follow.")

    def spend_on(self, *nodes: Node | None) -> None:
        """Each `update` can double a formula's size, or add to its depth."""
        level = list(filter(None, nodes))
        for _ in range(MAX_DEPTH):
            self.spend(len(level))
            if not (level := [part for node in level for part in _parts(node)]):
                return
        raise too_deep(level[0].span)

    def assigned_at(self, name: str) -> tuple[int, ...]:
        return self.places.get(name, ()) if name in self.variables else ()

    def in_columns(self, node: Node) -> Node:
        return formulas.in_columns(node, self.value_of, self.written_in)[0]

    def formula(self, given: Given) -> RFormula:
        """As R's `as.formula`."""
        value = given.value
        if isinstance(value, Fit):
            value = value.formula
        elif isinstance(value, Vector) and isinstance(value.one, str):
            self.spend(len(value.one))
            match list(statements(value.one)):
                case [Call("~", (_,) | (_, _)) as call]:
                    value = formulas.of_script(call, self.value_of, self.written_in)
        if not isinstance(value, RFormula):
            raise unknown(given, "a formula", "Write the formula out, as in `y ~ . - id`.")
        self.spend_on(value.response, value.right)
        return value

    def at_present(self, data: Given | None) -> Given | None:
        """R finds a fit's data again by their name whenever it refits."""
        if data and isinstance(data.node, Name) and data.node.name in self.variables:
            return data._replace(value=self.variables[data.node.name])
        return data

    def as_text(self, picked: Picked) -> Vector:
        """A frame's names, to be pasted into a formula. Until the fit, a call stands for those that are not known."""
        if picked.only:
            return Vector(picked.names)
        self._pasted[mark := f"pasted.names.{len(self._pasted)}"] = picked
        return Vector((f"{mark}()",))

    def on_frame(self, side: Node, data: Opaque | None) -> Node:
        """With the pasted names as terms. If they are not all known, they must be those of the fit's own data."""

        def change(node: Node) -> Node | None:
            if not (isinstance(node, Call) and (picked := self._pasted.get(node.function))):
                return None
            own = data is not None and data.heading == picked.frame.heading
            terms = terms_of(replace(picked, frame=picked.frame.as_it_stands()) if own else picked)
            source = picked.frame.source and data and picked.frame.source.heading == data.heading
            if "columns" in functions_in(terms) and not (own or source):
                message = "The formula is pasted from the names of a frame that is not the fit's own."
                raise GlmstabError(message, picked.frame.node.span, "Write it out, as in `y ~ . - id`.")
            self.spend_on(terms)
            return formulas.enclosed(terms)

        return formulas.summed(formulas.summands(rewritten(side, change)))


def _parts(node: Node) -> Iterable[Node]:
    match node:
        case Call(_, arguments):
            return (each.value for each in arguments)
        case Chain(operands):
            return operands
        case Group(inner) | Unary(_, inner):
            return (inner,)
    return ()
