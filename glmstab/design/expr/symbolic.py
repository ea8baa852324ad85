"""Expressions to plain arithmetic, in which all that was learned stands as numbers.

Where it can, it asks the evaluator: a function of a factor is tried on each level, and a spline is read off at a few
points between each two knots. So each function's meaning is written once.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby, product

import numpy as np
import pandas as pd
from numpy.polynomial import polynomial

from glmstab import notation
from glmstab.arrays import Floats
from glmstab.design.expr import operators
from glmstab.design.expr.calls import MAKES_LEVELS, MAKES_NUMBERS
from glmstab.design.expr.evaluate import FUNCTIONS, argument_nodes, evaluate, matched
from glmstab.design.expr.factors import crossed
from glmstab.design.expr.scope import Scope, Site
from glmstab.design.expr.values import LOGICAL_LEVELS, Value
from glmstab.language.syntax import Call, Chain, Group, Name, Node, Unary
from glmstab.notation import Expression, Fill, Read, Statement, Symbol, apply, total
from glmstab.powers import POWERS

_HOW_READ = {"datetime64": "date", "datetime": "date", "date": "date", "period": "date"}
_HOW_READ |= {"timedelta64": "duration", "timedelta": "duration"}
_ROUNDING = 1e-11  # of a piece's coefficient, beside its largest
_AS_IT_IS = ("I", "offset", "as.numeric")


@dataclass(frozen=True, eq=False)
class Levels:
    """Labels, as the condition for each."""

    value: Value  # with each level once
    conditions: list[Expression]


@dataclass(frozen=True, eq=False)
class Basis:
    """Columns that are polynomials in pieces."""

    x: Expression
    knots: Floats
    origins: Floats
    polynomials: Floats  # (pieces, powers, columns)


# A `Value` here is a constant, and a list holds the columns of a matrix.
Symbolic = Expression | Value | Levels | Basis | list[Expression]


class Writer:
    """For a scope that has learned. It gathers the `statements` that read columns, and the conditions rows `need`."""

    def __init__(self, scope: Scope, imputing: bool) -> None:
        self.scope, self.imputing = scope, imputing
        self.statements: list[Statement] = []
        self.needs: list[Expression] = []
        self._curves = 0
        self._symbols: dict[tuple[object, ...], Symbol] = {}

    def write(self, node: Node) -> Symbolic:
        if not (value := self._value(node)).per_row:
            return value
        match node:
            case Name():
                return self._column(node, value)
            case Group(inner):
                return self.write(inner)
            case Unary(operator, operand):
                return self.number(operand) if operator == "+" else apply(operator, self.number(operand))
            case Chain(operands, signs):
                left, *others = map(self.write, operands)
                return reduce(lambda left, step: self._binary(left, *step), zip(signs, others, strict=True), left)
        assert isinstance(node, Call)
        return self._call(node)

    def number(self, node: Node) -> Expression:
        return self.as_number(self.write(node))

    def levels(self, node: Node, by_mode: bool = False) -> Levels:
        """As R's `as.character` would have them. Of numbers, only those that the data have are known."""
        value = self._value(node)
        found = self._column(node, value, by_mode) if by_mode and isinstance(node, Name) else self.write(node)
        if isinstance(found, Levels):
            return found
        if isinstance(found, Value):
            labelled = found.with_labels()
            return Levels(
                _each_level(labelled), [float(code == labelled.data.item()) for code in range(len(labelled.levels))]
            )
        x = self.as_number(found)
        if value.kind == "logical":
            return Levels(_each_level(Value("text", value.data, levels=LOGICAL_LEVELS)), [apply("!", x), x])
        seen = (value.unimputed or value).data
        distinct = np.unique(seen[~np.isnan(seen)])
        self.needs.append(apply("%in%", x, *distinct))
        return Levels(Value("number", distinct[None]).with_labels(), [apply("==", x, each) for each in distinct])

    def _value(self, node: Node) -> Value:
        return evaluate(self.scope, node, imputing=self.imputing)

    def as_number(self, found: Symbolic) -> Expression:
        if isinstance(found, Value):
            return float(found.data.flat[0])
        if isinstance(found, Basis):  # of one column
            return self.curve("", found, np.ones(1))
        assert not isinstance(found, Levels)
        return found[0] if isinstance(found, list) else found

    def curve(self, title: str, basis: Basis, weights: Floats) -> Expression:
        """The sum of the basis's columns times their weights."""
        self._curves += 1
        symbol, polynomials = Symbol(f"f{self._curves}"), basis.polynomials @ weights
        self.statements.append(notation.Pieces(symbol, basis.x, title, basis.knots, basis.origins, polynomials))
        return symbol

    # Columns

    def _defined(self, name: str, key: object, statement: Callable[[Symbol], Statement]) -> Symbol:
        if (name, key) not in self._symbols:
            self._symbols[name, key] = Symbol(name)
            self.statements.append(statement(self._symbols[name, key]))
        return self._symbols[name, key]

    def raw(self, node: Name, parsed: bool = False, optional: bool = False) -> Symbol:
        value, dtype = self.scope.source.column(node), pd.api.types.infer_dtype(self.scope.source.series(node))
        how = "parsed" if parsed else "level" if value.labelled else _HOW_READ.get(dtype, "number")
        return self._defined(
            node.name,
            (how, optional),
            lambda symbol: Read(symbol, node.name, how, value.levels, optional),  # type: ignore[arg-type]
        )

    def _filled(self, node: Name, raw: Symbol, kind: str, by_mode: bool = False) -> Symbol:
        if not self.imputing:
            return raw
        value, name = self.filling(node, kind, by_mode), node.name + ", as a level" * by_mode
        return self._defined(name, (raw, value), lambda symbol: Fill(symbol, raw, value))

    def filling(self, node: Name, kind: str, by_mode: bool) -> Expression:
        """What takes the place of a missing value."""
        fill, levels = self.scope.learned_state[node, kind, by_mode]
        return levels[int(fill.item())] if levels else float(fill.item())

    def _column(self, node: Name, value: Value, by_mode: bool = False) -> Symbolic:
        symbol = self._filled(node, self.raw(node), value.kind, by_mode and value.kind == "number")
        return (
            Levels(_each_level(value), [apply("is", symbol, level) for level in value.levels])
            if value.labelled
            else symbol
        )

    # Operators and functions

    def _binary(self, left: Symbolic, sign: str, right: Symbolic) -> Symbolic:
        if isinstance(left, Value) and isinstance(right, Value):
            return operators.binary(self.scope, sign, left, right)
        if isinstance(left, Levels) or isinstance(right, Levels):
            found = self._tried(lambda *sides: operators.binary(self.scope, sign, *sides), left, right)
            # Unlike a comparison, it is false where the value is missing.
            return (
                apply("ifelse", apply("is.na", self.as_number(found)), 0, self.as_number(found))
                if sign == "%in%"
                else found
            )
        if isinstance(right, Value) and (sign == "%in%" or right.labelled):
            choices = (
                pd.to_numeric(right.levels, errors="coerce")[right.data[0].astype(int)]
                if right.labelled
                else right.data[0]
            )
            return apply(sign, self.as_number(left), *choices)
        return apply(sign, self.as_number(left), self.as_number(right))

    def _call(self, node: Call) -> Symbolic:
        name, site = node.function, Site(self.scope, node)
        if name in self.scope.functions:
            return apply(f"supplied {name}", *(self.number(argument.value) for argument in node.arguments))
        listed, named = matched(site, argument_nodes(site))
        if name in ("pmin", "pmax"):
            lenient = "na_rm" in named and self.number(named["na_rm"])
            return reduce(
                lambda one, other: apply(name + " of any" * bool(lenient), one, other), map(self.number, listed)
            )
        if name == "cbind":
            return list(map(self.number, listed))
        if name == "ifelse":
            return self._ifelse(node, **named)
        if name == "interaction":
            return self._interaction(site, listed, named.get("sep"))
        if name == "C":  # contrasts become an effect per level
            whole, given = self._value(node), self.levels(named["object"])
            return self._tried(lambda value: replace(whole, data=value.relevelled(whole.levels).data), given)
        if name == "plogis":
            return notation.inverse_link("logit", self.number(named["q"]))
        if name == "qlogis":
            return apply("log", apply("/", p := self.number(named["p"]), apply("-", 1, p)))
        x, rest = named.pop("x"), {key: self._value(each) for key, each in named.items()}

        def function(value: Value) -> Value:
            return FUNCTIONS[name](site, x=replace(value, node=x), **rest)

        if name in MAKES_LEVELS:
            return self._tried(function, self.levels(x, by_mode=True))
        if name in MAKES_NUMBERS and isinstance(x, Name) and self._value(x).kind == "text":
            parsed = self._filled(x, self.raw(x, parsed=True), "number")
            return parsed if name in _AS_IT_IS else apply(name, parsed)
        if name == "is.na":
            return apply(name, self.raw(x) if isinstance(x, Name) else self._any(self.write(x)))
        if isinstance(found := self.write(x), Levels):
            return self._tried(function, found)
        if name in _AS_IT_IS:
            return found
        if node in self.scope.pieces:
            return self._in_pieces(node, self.as_number(found), self._value(x).data, function)
        if name == "fp":
            return self._fractional(node, self.as_number(found))
        if name == "scale":
            return self._scaled(site, self.as_number(found), rest)
        if name == "round":
            return apply(name, self.as_number(found), *map(self.number, named.values()))
        plain = apply(name, self.as_number(found))
        return apply("/", plain, apply("log", self.number(named["base"]))) if "base" in named else plain

    def _any(self, found: Symbolic) -> Expression:
        """Something that is missing just where the value is."""
        return total(*found.conditions) if isinstance(found, Levels) else self.as_number(found)

    def _interaction(self, site: Site, parts: list[Node], sep: Node | None) -> Symbolic:
        levels, joint = self._value(site.node).levels, None if sep is None else self._value(sep)
        given = [self.levels(part, by_mode=True) for part in parts]
        return self._tried(lambda *values: crossed(site, values, joint).relevelled(levels), *given)

    def _fractional(self, node: Call, x: Expression) -> Symbolic:
        if node not in self.scope.learned_state:  # it can only be a line
            return x
        shift, least = (each.item() for each in self.scope.learned_state[node])
        shifted, positive = total(x, shift), Symbol(f"z{len(self.statements)}")
        self.statements.append(notation.Positive(positive, shifted, least))
        log = apply("log", positive)
        columns = [shifted if power == 1 else apply("^", positive, power) if power else log for power in POWERS]
        return [*columns, *(apply("*", each, log) for each in columns)][: len(self._value(node).levels)]

    def _scaled(self, site: Site, x: Expression, given: dict[str, Value]) -> Expression:
        for sign, name, neutral in (("-", "center", 0), ("/", "scale", 1)):
            stated = given[name].data if name in given and given[name].kind == "number" else np.array(neutral)
            amount = self.scope.learned_state.get((site.node, name), stated).item()
            x = x if amount == neutral else apply(sign, x, amount or np.inf)
        return x

    def _ifelse(self, node: Call, test: Node, yes: Node, no: Node) -> Symbolic:
        value, condition = self._value(node), self.number(test)
        if not value.labelled:
            return apply("ifelse", condition, self.number(yes), self.number(no))
        sides = [dict(zip(each.value.levels, each.conditions, strict=True)) for each in map(self.levels, (yes, no))]
        choices = ([side.get(level, 0.0) for side in sides] for level in value.levels)
        conditions = [condition if each == [1, 0] else apply("ifelse", condition, *each) for each in choices]
        return Levels(_each_level(value), conditions)

    def _tried(self, function: Callable[..., Value], *arguments: Symbolic) -> Symbolic:
        """A function of labels and constants, from its value at each combination of the labels."""
        given = [each for each in arguments if isinstance(each, Levels)]
        codes = np.array(list(product(*(range(len(each.conditions)) for each in given)))).T
        cells = [notation.product(*both) for both in product(*(each.conditions for each in given))]
        grids = (replace(each.value, data=each.value.data[:, at]) for each, at in zip(given, codes, strict=True))
        found = function(*(next(grids) if isinstance(each, Levels) else each for each in arguments))
        return self._from_cells(found, cells, notation.product(*(each.conditions[0] for each in given)))

    def _from_cells(self, found: Value, cells: list[Expression], some: Expression) -> Symbolic:
        """A value per cell, given the condition for each, and `some` expression that is missing where they are."""
        values, never = found.data[0].tolist(), apply("*", 0, some)
        if np.isnan(values).any():
            self.needs.append(total(*(cell for cell, value in zip(cells, values, strict=True) if value == value)))
        if not found.labelled:
            return (
                total(*(notation.product(v, cell) for v, cell in zip(values, cells, strict=True) if abs(v) > 0))
                or never
            )
        members = (
            [cell for cell, v in zip(cells, values, strict=True) if v == code] for code in range(len(found.levels))
        )
        return Levels(_each_level(found), [total(*own) or never for own in members])

    def _in_pieces(self, node: Call, x: Expression, seen: Floats, function: Callable[[Value], Value]) -> Symbolic:
        knots, degree = self.scope.pieces[node]
        knots, ends = np.unique(knots[np.isfinite(knots)]), [np.nanmin(seen), np.nanmax(seen)]
        if degree == 0:
            return self._steps(x, knots, function)
        span = ends[1] - ends[0] or 1
        origins = np.append(knots[0], knots) if len(knots) else np.array([np.nanmedian(seen)])
        widths = np.concatenate([[-span], np.diff(knots), [span]]) if len(knots) else np.array([span])
        # Chebyshev's points keep the interpolation well conditioned.
        shares = np.cos(np.pi * (np.arange(degree + 1) + 0.5) / (degree + 1)) / 2 + 0.5 * bool(len(knots))
        values = function(Value("number", (origins[:, None] + widths[:, None] * shares).reshape(1, -1))).data
        values = values.reshape(-1, len(origins), degree + 1).transpose(1, 2, 0)
        fitted = np.linalg.solve(polynomial.polyvander(shares, degree), values)
        return Basis(
            x, knots, origins, _without_rounding(fitted) / widths[:, None, None] ** np.arange(degree + 1)[:, None]
        )

    def _steps(self, x: Expression, edges: Floats, function: Callable[[Value], Value]) -> Symbolic:
        """It is tried just below the first edge, and then on each edge and just above it."""
        points = np.append(np.nextafter(edges[0], -np.inf), np.column_stack([edges, np.nextafter(edges, np.inf)]))
        cells: list[Expression] = []
        found, kept = function(Value("number", points[None])), []
        for _, run in groupby(range(len(points)), np.nan_to_num(found.data[0], nan=-1).__getitem__):
            first, *others = run
            last = (others or [first])[-1]
            sides = [apply(">=" if first % 2 else ">", x, edges[(first - 1) // 2])] * (first > 0)
            sides += [apply("<=" if last % 2 else "<", x, edges[min(last // 2, len(edges) - 1)])] * (
                last < len(points) - 1
            )
            cells.append(apply("&", *sides) if len(sides) == 2 else sides[0] if sides else apply("==", x, x))
            kept.append(first)
        return self._from_cells(replace(found, data=found.data[:, kept]), cells, x)


def _each_level(value: Value) -> Value:
    return replace(value, data=np.arange(len(value.levels), dtype=float)[None], per_row=True, unimputed=None)


def _without_rounding(polynomials: Floats) -> Floats:
    """Or else a spline's straight tail would bend, far from the data."""
    return polynomials * (np.abs(polynomials) > _ROUNDING * np.abs(polynomials).max(axis=1, keepdims=True))
