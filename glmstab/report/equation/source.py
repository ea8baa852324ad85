"""What the equations in R and in Python share. A user's text reaches them only inside strings."""

import keyword
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import ClassVar

from glmstab.arrays import Floats
from glmstab.errors import GlmstabError
from glmstab.notation import (
    TIME,
    Expectation,
    Expression,
    Fill,
    Hazard,
    Pieces,
    Positive,
    Read,
    Statement,
    Sum,
    Symbol,
    apply,
)
from glmstab.report.equation.spelling import Spelling

_NUMBERS_PER_LINE = 4
# The words of both languages and of the code below, which no column's name may take.
_TAKEN = {*keyword.kwlist, "function", "next", "repeat", "pi", "frame", "type", "time", "np", "pd", "math", "predict"}


class Source(Spelling):
    assign: ClassVar[str]
    vector: ClassVar[str]  # the form of a list of numbers or labels
    helpers: ClassVar[Mapping[str, str]]  # functions that are defined if they are called

    @cached_property
    def _names(self) -> dict[Symbol, str]:
        names, taken = {TIME: "time"}, {*_TAKEN, *self.helpers}
        for statement in self.equation.statements:
            # In lower case it can be no constant of either language.
            stem = re.sub(r"[^a-z0-9]+", "_", statement.symbol.name.lower()).strip("_")[:40]
            name = stem = stem if stem[:1].isalpha() else f"x{stem}"
            copy = 1
            while name in taken:
                name = f"{stem}_{(copy := copy + 1)}"
            names[statement.symbol] = name
            taken.add(name)
        return names

    def symbol(self, symbol: Symbol) -> str:
        return self._names[symbol]

    def function(self, name: str) -> str:
        if name.startswith("supplied "):
            raise GlmstabError(
                f"The model calls `{name.partition(' ')[2]}` from `functions=`, whose code cannot be written out.",
                fix='Compute that column beforehand, or use format="text".',
            )
        return super().function(name)

    def defined(self, code: str) -> list[str]:
        """The helpers that some code calls."""
        return [source.strip() for name, source in self.helpers.items() if re.search(rf"(?<![\w.]){name}\(", code)]

    def numbers(self, values: Floats) -> str:
        texts = [self.number(value) for value in values.tolist()]
        lines = [", ".join(texts[at : at + _NUMBERS_PER_LINE]) for at in range(0, len(texts), _NUMBERS_PER_LINE)]
        return self.vector.format(",\n        ".join(lines))

    def body(self, statements: tuple[Statement, ...]) -> Iterator[str]:
        for statement in statements:
            own = self.symbol(statement.symbol)
            yield from (f"{own} {self.assign} {value}" for value in self._values(statement, own))

    def _values(self, statement: Statement, own: str) -> Iterator[str]:
        match statement:
            case Read(_, column, how, levels, optional):
                listed = [self.vector.format(", ".join(map(self.text, levels)))] * (how == "level")
                frame = f"having(frame, {self.text(column)})" if optional else "frame"
                yield f"read_{how}({', '.join([frame, self.text(column), *listed])})"
            case Fill(_, column, value):
                yield f"fill({self.symbol(column)}, {self.spelled(value)})"
            case Expectation(_, regressors, mean, precision):
                given = (self.numbers(mean), self.numbers(precision.ravel()), *map(self.spelled, regressors))
                yield "expected(\n        {}\n    )".format(",\n        ".join(given))
            case Positive(_, x, least):
                yield self.spelled(apply("ifelse", apply("<=", x, 0), least, x))
            case Pieces(_, x, _, knots, origins, polynomials):
                tables = ",\n        ".join(map(self.numbers, (knots, origins, polynomials.ravel())))
                yield f"pieces(\n        {self.spelled(x)},\n        {tables}\n    )"
            case Hazard(_, _, times, values):
                yield f"steps(\n        {self.numbers(times)},\n        {self.numbers(values)}\n    )"
            case Sum(_, (first, *others), needs):
                yield f"per_row(frame, {self.spelled(first)})"
                yield from (f"{own} {' '.join(self.signed(part))}" for part in others)
                yield from (f"only_where({self.spelled(condition)}, {own})" for condition in needs)

    @property
    def parts(self) -> tuple[tuple[Statement, ...], tuple[Statement, ...]]:
        """The statements that every type needs, and those that only survival does."""
        statements = self.equation.statements
        last = next(place for place, each in enumerate(statements) if isinstance(each, Sum)) + 1
        last = last if "survival" in self.equation.answers else len(statements)
        return statements[:last], statements[last:]

    def columns(self, value: Mapping[str, Expression]) -> tuple[str, str]:
        """An answer's labels, and its expressions."""
        return ", ".join(map(self.text, value)), ", ".join(map(self.spelled, value.values()))
