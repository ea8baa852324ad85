"""`Expected.fills` as statements of an equation."""

from functools import cached_property

import numpy as np

from glmstab.design.expr.scope import Scope
from glmstab.design.expr.symbolic import Writer
from glmstab.design.imputation.columns import Column, bounds_of
from glmstab.design.imputation.expected import Expected
from glmstab.language.syntax import Name
from glmstab.notation import Expectation, Expression, Symbol, apply, product, total


class ExpectingWriter(Writer):
    def __init__(self, scope: Scope, expected: Expected) -> None:
        super().__init__(scope, imputing=True)
        self.expected = expected

    def filling(self, node: Name, kind: str, by_mode: bool) -> Expression:
        columns = self.expected.columns
        place = [column.name for column in columns].index(node.name)
        column, (first, last) = columns[place], bounds_of(columns)[place : place + 2]
        if column.categorical:
            return apply("likeliest", apply("columns", self._rows, first, last), *(column.levels or column.values))
        number = total(column.centre, product(column.spread, apply("column", self._rows, first)))
        least, most = self.expected.ends[0, place]
        number = apply("pmin", apply("pmax", number, least), most)
        return apply("nearest", number, *column.values) if len(column.values) else number

    @cached_property
    def _rows(self) -> Symbol:
        regressors = tuple(each for column in self.expected.columns for each in self._regressors(column))
        symbol = Symbol("completed")
        self.statements.append(Expectation(symbol, regressors, self.expected.mean[0], self.expected.precision[0]))
        return symbol

    def _regressors(self, column: Column) -> list[Expression]:
        x = self.raw(Name(column.name), optional=True)
        if column.levels:
            return [apply("is", x, level) for level in column.levels[1:]]
        if column.categorical:
            known = apply("%in%", x, *column.values)
            return [apply("ifelse", known, apply("==", x, value), np.nan) for value in column.values[1:]]
        return [apply("/", apply("-", x, column.centre), column.spread)]
