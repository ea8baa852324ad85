"""A fitted model as arithmetic on columns, with every learned number filled in. `report/equation` spells it out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from glmstab.arrays import Floats


@dataclass(frozen=True, eq=False)
class Symbol:
    """What a statement defines. The name may be any text."""

    name: str


@dataclass(frozen=True)
class Apply:
    """An operator or a function, under its name in R and with R's treatment of missing values."""

    name: str
    arguments: tuple["Expression", ...]


# A string is a level, and stands only on the right of "is", or for a missing one.
Expression = Symbol | Apply | float | str


def apply(name: str, *arguments: Expression) -> Apply:
    return Apply(name, tuple(each if isinstance(each, Symbol | Apply | str) else float(each) for each in arguments))


def product(*factors: Expression) -> Expression:
    kept = [factor for factor in factors if factor != 1]
    return 1.0 if not kept else kept[0] if len(kept) == 1 else apply("*", product(*kept[:-1]), kept[-1])


def total(*parts: Expression) -> Expression:
    kept = [part for part in parts if part != 0]
    return 0.0 if not kept else kept[0] if len(kept) == 1 else apply("+", *kept)


class Read(NamedTuple):
    symbol: Symbol
    column: str
    how: Literal["number", "parsed", "date", "duration", "level"]
    levels: tuple[str, ...] = ()
    optional: bool = False  # new rows may lack the column, which is then missing


class Fill(NamedTuple):
    symbol: Symbol
    column: Symbol
    value: Expression


class Expectation(NamedTuple):
    """A matrix of the regressors, with each missing one at its mean given the others, under a normal model."""

    symbol: Symbol
    regressors: tuple[Expression, ...]
    mean: Floats
    precision: Floats


class Positive(NamedTuple):
    """The value where it is above 0, and otherwise the `least`."""

    symbol: Symbol
    x: Expression
    least: float


class Pieces(NamedTuple):
    """Piece j starts at knot j - 1, and is a polynomial in the distance from its origin."""

    symbol: Symbol
    x: Expression
    title: str
    knots: Floats  # (pieces - 1,)
    origins: Floats  # (pieces,)
    polynomials: Floats  # (pieces, powers)


class Hazard(NamedTuple):
    """A cumulative baseline hazard, which is 0 before the first of the `times`."""

    symbol: Symbol
    title: str
    times: Floats
    values: Floats


class Sum(NamedTuple):
    """It is missing in a row where one of the conditions `needs` fails."""

    symbol: Symbol
    parts: tuple[Expression, ...]
    needs: tuple[Expression, ...] = ()


class Answer(NamedTuple):
    """One of `predict`'s types: its words, and its expression, or one per column."""

    title: str
    value: Expression | Mapping[str, Expression]


Statement = Read | Fill | Expectation | Positive | Pieces | Hazard | Sum
TIME = Symbol("time")


class Equation(NamedTuple):
    statements: tuple[Statement, ...]
    answers: Mapping[str, Answer]
    horizon: float | None = None


def inverse_link(link: str, eta: Expression) -> Expression:
    """Also the distribution function of the latent variable behind a link."""
    return {
        "identity": eta,
        "log": apply("exp", eta),
        "logit": apply("/", 1, apply("+", 1, apply("exp", apply("-", eta)))),
        "probit": apply("pnorm", eta),
        "cloglog": apply("-", 1, apply("exp", apply("-", apply("exp", eta)))),
        "cauchit": apply("+", 0.5, apply("/", apply("atan", eta), apply("pi"))),
        "sqrt": apply("^", eta, 2),
        "inverse": apply("/", 1, eta),
        "1/mu^2": apply("/", 1, apply("sqrt", eta)),
    }[link]
