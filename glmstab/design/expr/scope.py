"""What an expression is evaluated in: rows, the resamples to learn from, and what has been learned."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from glmstab.arrays import Bools, Floats, Texts
from glmstab.design.expr.sample import Sample
from glmstab.design.expr.source import Source
from glmstab.design.expr.values import Value, collated
from glmstab.errors import GlmstabError
from glmstab.language import deparse
from glmstab.language.syntax import Call, Node

T = TypeVar("T")


@dataclass(eq=False)
class Scope:
    """Without `counts`, nothing is learned, and the `learned_state` of another scope is applied to these rows."""

    source: Source
    counts: Floats | None  # (b, n)
    functions: Mapping[str, Callable[..., Any]]
    known: dict[Node, tuple[str, ...]]  # the levels that each call gave on the original data
    learned_state: dict[Hashable, Any] = field(default_factory=dict)
    failure: Texts | None = None  # (b,); None where a failure is an error, as on the original data
    resampled: bool = False  # whether a transform that cannot be fully learned loses columns, or is an error
    imputing: bool = False
    fills: Mapping[str, tuple[Floats, tuple[str, ...]]] | None = None  # by column, in place of the median or the mode
    foresees_gaps: bool = False  # whether to learn what to impute in complete columns too, for new rows
    imputed: dict[str, int] = field(default_factory=dict)
    learning: bool = False  # whether the expression at hand has used anything learned
    provisional: set[Node] = field(default_factory=set)  # the entries of `known` that rest on what was learned
    pieces: dict[Node, tuple[Floats, int]] = field(default_factory=dict)  # see `Site.in_pieces`

    def learn(self, key: Hashable, estimate: Callable[[], T]) -> T:
        self.learning = True
        if key not in self.learned_state:
            self.learned_state[key] = estimate()
        return self.learned_state[key]

    def levels_of(self, node: Node, first: Callable[[], tuple[str, ...]]) -> tuple[str, ...]:
        """The levels that a call gave on the original data, which every resample and all new rows share."""
        if node not in self.known:
            self.known[node] = first()
            if self.learning:
                self.provisional.add(node)
        return self.known[node]

    def fail(self, failed: Bools | np.bool_, node: Node | None, reason: str, fix: str | None = None) -> None:
        """Mark the resamples in which a node cannot be learned. Their numbers mean nothing from here on."""
        if not failed.any():
            return
        message = f"`{deparse(node)}` {reason}" if node else reason
        if self.failure is None:
            raise GlmstabError(f"{message}.", node.span if node else None, fix)
        self.failure[failed & (self.failure == "")] = message

    def sample(self, value: Value) -> Sample:
        """The values that each resample drew, less the missing ones."""
        assert self.counts is not None
        sorting = [] if value.learned else self.source.sortings.setdefault((value.node, value.kind, value.levels), [])
        finite = np.isfinite(value.data)
        if finite.all():
            return Sample(value.data, self.counts, sorting)
        if self.failure is None:
            self.refuse_infinite(value)
        counts = self.counts * finite
        self.fail(~counts.any(axis=1), value.node, "has no values that are not missing")
        return Sample(np.where(finite, value.data, 0), counts, sorting)

    def refuse_spoiled(self, value: Value) -> None:
        """Only the original data can tell: a few new rows may hold any of a column's labels."""
        if self.counts is not None and self.failure is None:
            self.source.refuse_spoiled(value)

    def refuse_infinite(self, value: Value) -> None:
        infinite = np.isinf(value.data[0])
        if infinite.any():
            rows = infinite.any(axis=0) if value.kind == "matrix" else infinite
            raise value.error(f"is infinite in {self.source.first_row(rows)}.", "Mend or remove such rows.")

    def filled(self, value: Value, *, by_mode: bool = False) -> Value:
        """A column with its `fills` in the gaps, or each resample's median or mode, if that was asked for."""
        if not self.imputing:
            return value
        gaps = value.missing()
        if not (self.foresees_gaps or gaps.any()):
            return value
        if gaps.any():
            self.imputed[value.label] = int(gaps[0].sum())

        def typical() -> tuple[Floats, tuple[str, ...]]:
            if value.labelled:
                # Alphabetical, so that a tie between levels does not depend on their order.
                levels = collated(value.levels)
                return self.sample(value.relevelled(levels)).mode(), levels
            sample = self.sample(value)
            return sample.mode() if by_mode or value.kind == "logical" else sample.quantiles([0.5]), ()

        if self.fills is None:
            fill, levels = self.learn((value.node, value.kind, by_mode), typical)
        elif gaps.any():
            (fill, levels), self.learning = self.fills[value.label], True
        else:
            return value
        whole = value
        if value.labelled:
            whole = value if value.kind == "factor" else value.relevelled(collated(value.levels + levels))
            fill = Value("text", fill, levels=levels).relevelled(whole.levels).data
        return replace(whole, data=np.where(gaps, fill, whole.data), unimputed=value)

    def numbers(self, value: Value) -> Floats:
        if value.kind in ("number", "logical"):
            return value.data
        if value.kind == "matrix":
            raise value.error("has several columns, and only one can be used here.")
        self.source.refuse_spoiled(value)
        raise value.error(f"is {'text' if value.kind == 'text' else 'a factor'}, but numbers are needed here.")


@dataclass(frozen=True)
class Site:
    """A call that is being evaluated, with checks of its arguments."""

    scope: Scope
    node: Call

    def error(self, complaint: str, fix: str | None = None) -> GlmstabError:
        return GlmstabError(f"`{self.node.function}` {complaint}", self.node.span, fix)

    def fail(self, failed: Bools | np.bool_, reason: str, fix: str | None = None) -> None:
        self.scope.fail(failed, self.node, f"cannot be learned: {reason}", fix)

    def lose_columns(self, lost: Bools | np.bool_, reason: str, fix: str | None = None) -> None:
        """The caller makes zeros of what a resample cannot learn. The original data must be able to learn it all."""
        if not self.scope.resampled:
            self.fail(lost, reason, fix)

    def learn(self, estimate: Callable[[], T]) -> T:
        return self.scope.learn(self.node, estimate)

    def in_pieces(self, knots: Floats, degree: int) -> None:
        """Say that between (B, k) knots, some perhaps NaN, the call is a polynomial in its first argument."""
        self.scope.pieces[self.node] = knots, degree

    def rows(self, value: Value) -> Floats:
        """(B, n) a number per row."""
        if not value.per_row:
            raise value.error(f"must have a value for each row in `{self.node.function}`.")
        return self.scope.numbers(value)

    def vector(self, value: Value, name: str) -> Floats:
        """(B, k) a few numbers."""
        if value.per_row or value.kind != "number":
            raise self.error(f"needs numbers for `{name}`, such as `c(1, 2)`, not `{value.label}`.")
        self.scope.fail(value.missing().any(axis=1), value.node, "is missing")
        return value.data

    def whole(self, value: Value | None, name: str, default: int, least: int, most: int) -> int:
        if value is None:
            return default
        number = value.data.flat[0] if value.kind == "number" and not value.per_row and value.data.size == 1 else np.nan
        if not (least <= number <= most and number == int(number)):
            raise self.error(f"needs a whole number from {least} to {most} for `{name}`, not `{value.label}`.")
        return int(number)

    def flag(self, value: Value | None, name: str, default: bool = False) -> bool:
        if value is None:
            return default
        if value.per_row or value.labelled or value.data.size != 1 or value.missing().any():
            raise self.error(f"needs TRUE or FALSE for `{name}`, not `{value.label}`.")
        return bool(value.data.flat[0])

    def labels(self, value: Value, name: str) -> tuple[str, ...]:
        if value.per_row or value.missing().any():
            raise self.error(f'needs a list for `{name}`, such as `c("a", "b")`, not `{value.label}`.')
        text = value.with_labels()
        return tuple(text.levels[int(code)] for code in text.data[0])


def share_rows(*values: Value) -> bool:
    """Whether the values, combined element by element, give one a row. R's recycling of short vectors is refused."""
    per_row = any(value.per_row for value in values)
    longest = 1 if per_row else max(value.data.shape[-1] for value in values)
    for value in values:
        if not value.per_row and value.data.shape[-1] not in (1, longest):
            fix = "To test for one of several values, use `%in%`."
            raise value.error(f"has {value.data.shape[-1]} values, which do not pair off with the others.", fix)
    return per_row
