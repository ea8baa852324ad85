"""What is known of an R value without running the script."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from glmstab.errors import GlmstabError
from glmstab.language.syntax import Argument, Call, Chain, Node
from glmstab.r_words import RFunction

LINES_NAMED = 200  # the latest of those that prepare some data
MOST_WAYS = 20  # rounds of a loop over names, or values that branches leave a variable, that are each followed


@dataclass(frozen=True)
class Vector:
    items: tuple[str | float | bool, ...]

    @property
    def one(self) -> str | float | bool | None:
        return self.items[0] if len(self.items) == 1 else None

    @property
    def texts(self) -> tuple[str, ...] | None:
        texts = tuple(item for item in self.items if isinstance(item, str))
        return texts if len(texts) == len(self.items) else None


NULL = Vector(())


@dataclass(frozen=True, eq=False)
class Opaque:
    """Anything else. It may be a data frame, so it carries what is known of one."""

    node: Node  # that made it
    error: GlmstabError | None = None  # why no more is known
    prepared: tuple[int, ...] = ()  # where in the text the script changes these data
    # Frames with one token have the same rows, or the same columns.
    rows: object = field(default_factory=object)
    heading: object = field(default_factory=object)
    columns: Node | None = None  # as terms, if they were picked by name from another frame or are a design matrix
    source: "Opaque | None" = None  # that other frame
    picked: tuple[int, ...] = ()  # where in the text they were first picked
    last: str | None = None  # its last column
    alternatives: tuple["Value", ...] = ()  # if the branches of an `if` leave it one of these

    def as_it_stands(self) -> "Opaque":
        """As data that the user must pass with just these columns."""
        return replace(self, prepared=latest(self.prepared, self.picked), columns=None, source=None, picked=())


@dataclass(frozen=True, eq=False)
class Column:
    """An expression in a frame's columns, such as `log(d$y)`."""

    node: Node
    frame: Opaque | None
    size: int = 1  # in nodes, about


@dataclass(frozen=True, eq=False)
class Picked:
    """Some columns of a frame, as names, flags or positions: the `names` alone, or all but those."""

    frame: Opaque
    names: tuple[str, ...] = ()
    only: bool = False
    places: Node | None = None  # from which the others are taken, if not from all


@dataclass(frozen=True, eq=False)
class Places:
    """Positions of columns that depend on their number, `LAST`."""

    node: Node


@dataclass(frozen=True, eq=False)
class Size:
    """The number of some rows, or its logarithm. `rows` is a token, or the fit whose `nobs` this is."""

    rows: object
    logarithm: bool = False


@dataclass(frozen=True, eq=False)
class Listed:
    items: Mapping[str, "Value"]  # those with names


@dataclass(frozen=True, eq=False)
class Closure:
    node: Call
    scope: dict[str, "Value"]  # the variables where it was defined


@dataclass(frozen=True, eq=False)
class RFormula:
    response: Node | None
    right: Node
    frames: tuple[Opaque, ...] = ()  # those that it names, as in `d$y`
    data: Opaque | None = None  # of the fit that it was taken from, whose columns its `.` stands for


class Given(NamedTuple):
    """An argument."""

    name: str | None
    node: Node
    value: Any


@dataclass(frozen=True, eq=False)
class Fit:
    """A model and its data. In its formula the `.` is `ALL_COLUMNS`, so that it survives an `update`."""

    response: Node
    right: Node
    data: Opaque | None = None
    options: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    family: str | None = None
    function: RFunction | None = None
    given: Mapping[str, Given] = field(default_factory=dict)
    offset: Node | None = None  # from its argument, which is no part of R's formula

    @property
    def formula(self) -> RFormula:
        return RFormula(self.response, self.right, data=self.data)

    @property
    def whole_right(self) -> Node:
        if self.offset is None:
            return self.right
        return Chain((self.right, Call("offset", (Argument(None, self.offset),))), ("+",))

    def adding(self, *options: str | None, note: str | None = None) -> "Fit":
        return replace(
            self, options=(*self.options, *filter(None, options)), notes=(*self.notes, *filter(None, [note]))
        )


@dataclass(eq=False)
class Analysis:
    """A call that selects or validates. Its `fit` has all the options, of which one may hold a `{reading}`."""

    function: RFunction
    call: Call
    fit: Fit | GlmstabError
    names: list[str] = field(default_factory=list)  # that it is assigned to
    readings: list[str] = field(default_factory=list)
    settled: list[str] = field(default_factory=list)  # those of them that surely pick a model
    notes: list[str] = field(default_factory=list)
    member: str = ""  # the part of its result that this value is, as `bic` in `summary(fit)$bic`
    subsets: tuple[Given, ...] = ()  # that have been taken of its table of models


Value = Vector | Opaque | Column | Picked | Places | Size | Listed | Closure | RFormula | Fit | Analysis


def latest(*places: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted({place for some in places for place in some})[-LINES_NAMED:])


def frame_of(value: Value) -> Opaque | None:
    return value if isinstance(value, Opaque) else value.frame if isinstance(value, Column | Picked) else None


def derived(node: Node, sources: Iterable[Value]) -> Opaque:
    """What a call makes of some values, of which nothing is known but that it may be data that it has changed."""
    frames = [frame for frame in map(frame_of, sources) if frame]
    error = next((frame.error for frame in frames if frame.error), None)
    return Opaque(
        node, error, latest(*(frame.prepared + frame.picked for frame in frames), place_of(node) if frames else ())
    )


def either(what: str, call: Call, values: list[Value]) -> Value:
    """One of some values, as a branch decides."""
    ways = list(dict.fromkeys(way for value in values for way in getattr(value, "alternatives", ()) or [value]))
    if len(ways) == 1:
        return ways[0]
    unknown, known = undecided(what, call, values), [way for way in ways if isinstance(way, Vector | RFormula | Fit)]
    others = [unknown] * (len(known) < len(ways))
    return replace(unknown, alternatives=(*known, *others) if 0 < len(known) <= MOST_WAYS else ())


def undecided(what: str, call: Call, values: list[Value]) -> Opaque:
    fix = "Paste only the lines for the analysis that you want."
    error = GlmstabError(f"{what} depends on how this `{call.function}` runs.", call.span, fix)
    return replace(derived(call, values), error=error)


def place_of(node: Node) -> tuple[int, ...]:
    return (node.span.start,) if node.span else ()
