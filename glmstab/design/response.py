"""The types of response, and how each is read from the rows."""

from dataclasses import dataclass

import numpy as np

from glmstab.arrays import Bools, Floats, Responses
from glmstab.design.expr.evaluate import evaluate_rows
from glmstab.design.expr.scope import Scope
from glmstab.design.expr.values import Value
from glmstab.language.syntax import Node
from glmstab.models import ModelKind
from glmstab.models.base import TIMES

_WHOLE = 1e-3  # R's tolerance for a number of successes
_SAME_TIME = 1.5e-8  # of the mean time: R's `timefix`


@dataclass(frozen=True, eq=False)
class Response:
    """A number per row."""

    node: Node
    kind: ModelKind
    learned: bool
    event: str | None = None  # the level that counts as 1, if the response is binary
    levels: tuple[str, ...] = ()  # empty unless labels are turned into numbers
    stratum: Node | None = None  # the `strata()` of a survival model

    def read(self, scope: Scope, value: Value, weights: Floats) -> tuple[Responses, Floats | None]:
        """(B, n) the response, and (n,) the trials if it is a proportion of them."""
        self._check_faults(scope, value, y := scope.numbers(value), weights)
        return y, None

    def unknown(self, rows: int, scope: Scope | None = None) -> Responses:
        """(n,) for rows that are only to be predicted. A stratum is read from their `scope`, if that is given."""
        return np.full(rows, np.nan)

    def _check_faults(self, scope: Scope, value: Value, numbers: Floats, weights: Floats) -> None:
        for wrong, rule, fix in self.kind.faults(numbers, weights):
            self._check(scope, value, wrong, rule, fix)

    def _check(self, scope: Scope, value: Value, wrong: Bools, rule: str, fix: str | None) -> None:
        if scope.failure is None and wrong.any():
            raise value.error(f"is {scope.source.cell(value, wrong[0])}, but {rule}.", fix)
        scope.fail(wrong.any(axis=1), self.node, f"does not suit the family: {rule}")


class Labels(Response):
    """0 and 1 for a binary response, and the levels' numbers from 0 for an ordered one."""

    def read(self, scope: Scope, value: Value, weights: Floats) -> tuple[Responses, Floats | None]:
        placed = scope.source.among(value, self.levels)
        return placed.data if self.event is None else placed.lookup(level == self.event for level in self.levels), None


class Proportions(Response):
    """`cbind(successes, failures)`"""

    def read(self, scope: Scope, value: Value, weights: Floats) -> tuple[Responses, Floats | None]:
        whole = "likelihood criteria" in self.kind.supports
        for side, name in enumerate(("successes", "failures")):
            counts = Value("number", value.data[:, side], node=value.node)
            wrong = (counts.data < 0) | ((np.abs(counts.data - np.round(counts.data)) > _WHOLE) & whole)
            self._check(scope, counts, wrong, f"its {name} must be whole numbers, 0 or more", None)
        trials = value.data[0].sum(axis=0)
        return value.data[:, 0] / np.where(trials == 0, 1, trials), trials


class Times(Response):
    """`Surv(...)`"""

    def read(self, scope: Scope, value: Value, weights: Floats) -> tuple[Responses, Floats | None]:
        *times, status = value.data[0]
        self._check_faults(scope, Value("number", times[-1][None], node=value.node), times[-1][None], weights)
        y, merged = self.unknown(len(status), scope), _merged(np.array(times))
        y["start"], y["time"], y["status"] = merged[0] if len(times) == 2 else -np.inf, merged[-1], status
        stop = Value("number", times[-1][None], node=value.node)
        self._check(scope, stop, (y["time"] <= y["start"])[None], "that is its start, to within rounding", None)
        return y[None], None

    def unknown(self, rows: int, scope: Scope | None = None) -> Responses:
        y = np.full(rows, np.nan, TIMES)
        y["stratum"] = 0 if self.stratum is None or scope is None else evaluate_rows(scope, self.stratum).data[0]
        return y


def _merged(times: Floats) -> Floats:
    """Times that differ only by rounding become the least of them."""
    values, place = np.unique(times, return_inverse=True)
    tolerance = _SAME_TIME * np.nansum(values) / len(values)
    least = np.maximum.accumulate(np.where(np.diff(values, prepend=-np.inf) <= tolerance, -np.inf, values))
    return least[place].reshape(times.shape)


def has_gap(y: Responses) -> Bools:
    """(n,) of any type of response."""
    return np.isnan(np.ascontiguousarray(y).view(float).reshape(len(y), -1)).any(axis=1)
