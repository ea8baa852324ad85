"""The response: its family, its event, and whether its values suit them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.design.expr.scope import Scope
from glmstab.design.expr.source import label_of, parse_numbers
from glmstab.design.expr.values import Value
from glmstab.errors import GlmstabError, Span, did_you_mean
from glmstab.families import FAMILY_LINKS, Family, get_family
from glmstab.language.syntax import Node

# R's tolerances for a whole number of successes, and for a count.
_SUCCESS_TOLERANCE = 1e-3
_COUNT_TOLERANCE = 1e-7
# Beside two values, so few others are stray codes if they are this rare; or less rare, but this far from the two.
_MOST_STRAY_CODES, _MOST_STRAY = 3, 0.05
_MOST_DETACHED, _DETACHED = 1 / 3, 5


@dataclass(frozen=True, eq=False)
class Response:
    node: Node
    family: Family
    event: str | None  # the level that counts as 1, if the response is binary
    levels: tuple[str, ...]  # empty unless labels are turned into 0 and 1
    learned: bool

    def read(self, scope: Scope, value: Value, weights: Floats) -> tuple[Floats, Floats | None]:
        """(B, n) the response, a proportion for `cbind`, and then also (n,) the trials."""
        if self.levels:
            return scope.source.among(value, self.levels).lookup(level == self.event for level in self.levels), None
        if value.kind == "matrix":
            for side, name in enumerate(("successes", "failures")):
                counts = Value("number", value.data[:, side], node=value.node)
                wrong = (counts.data < 0) | (_fractional(counts.data, _SUCCESS_TOLERANCE) & (not self.family.quasi))
                self._check(scope, counts, wrong, f"its {name} must be whole numbers, 0 or more", None)
            trials = value.data[0].sum(axis=0)
            return value.data[:, 0] / np.where(trials == 0, 1, trials), trials
        y = scope.numbers(value)
        for wrong, rule, fix in self._faults(y, weights):
            self._check(scope, value, wrong, rule, fix)
        return y, None

    def _faults(self, y: Floats, weights: Floats) -> Iterator[tuple[Bools, str, str | None]]:
        name, distribution = self.family.name, self.family.distribution
        if distribution == "binomial":
            fix = "Name the event with `event=`, or give counts as `cbind(successes, failures)`."
            yield (y < 0) | (y > 1), f"a {name} response must lie between 0 and 1", fix
            if not self.family.quasi:
                fix = "Give the numbers of trials as `weights=`, or use `quasibinomial`."
                wrong = _fractional(y, 0) & _fractional(y * weights, _SUCCESS_TOLERANCE)
                yield wrong, "a binomial proportion times its weight must be a whole number", fix
        elif distribution in ("poisson", "negbin"):
            yield y < 0, f"a {name} response cannot be negative", None
            if not self.family.quasi:
                fix = "For a rate, model the count with `offset(log(exposure))`; or use `quasipoisson`."
                yield _fractional(y, _COUNT_TOLERANCE), f"a {name} response must be a whole number", fix
        elif distribution != "gaussian":
            yield y <= 0, f"a response of the {name} family must be positive", None

    def _check(self, scope: Scope, value: Value, wrong: Bools, rule: str, fix: str | None) -> None:
        if scope.failure is None and wrong.any():
            raise value.error(f"is {scope.source.cell(value, wrong[0])}, but {rule}.", fix)
        scope.fail(wrong.any(axis=1), self.node, f"does not suit the family: {rule}")


def _fractional(numbers: Floats, tolerance: float) -> Bools:
    return np.abs(numbers - np.round(numbers)) > tolerance


def looks_like_counts(y: Floats) -> bool:
    """Whole numbers that start near 0, unlike ages or blood pressures."""
    return bool(0 <= y.min() <= 2 < y.max() and not _fractional(y, 0).any())


def describe_response(
    scope: Scope,
    node: Node,
    value: Value,
    family: str | None,
    link: str | None,
    event: object,
    spans: Mapping[str, Span | None],
) -> Response:
    scope.source.refuse_spoiled(value)
    if value.kind == "matrix" and (len(value.levels) != 2 or value.learned):
        raise value.error("must be `cbind(successes, failures)`, with nothing learned from the data.")
    two_valued = value.kind == "number" and _has_two_values(value.data)
    name = family or ("binomial" if value.kind != "number" or two_valued or event is not None else "gaussian")
    if family is None and name == "gaussian":
        _refuse_stray_codes(scope, value)
    if link is not None and link not in FAMILY_LINKS[name]:
        raise GlmstabError(
            f"The {name} family, which the response suggests, has no link `{link}`.",
            spans.get("link"),
            "Name a family.",
        )
    chosen = get_family(name, link)
    if event is not None and (chosen.distribution != "binomial" or value.kind == "matrix"):
        raise GlmstabError("`event` needs a binomial response of one column.", spans.get("event"), "Remove it.")
    if chosen.distribution != "binomial":
        if value.kind not in ("number", "logical"):
            what = "has two columns" if value.kind == "matrix" else "holds labels"
            raise value.error(f"{what}, but the {name} family needs a number a row.", "Use the binomial family.")
        return Response(node, chosen, None, (), value.learned)

    if value.kind == "matrix" or (value.kind == "number" and event is None and family is not None):
        binary = value.kind == "number" and np.isin(value.data, (0, 1)).all()
        return Response(node, chosen, "1" if binary else None, (), value.learned)
    levels = value.with_labels().levels if value.kind == "logical" else value.with_labels().used_levels()
    if event is None and len(levels) != 2:
        if len(levels) == 1:
            raise value.error(f"is `{levels[0]}` in every analysed row, so there is nothing to model.")
        raise value.error(
            f"has {len(levels)} levels, but a binomial response has two.",
            f"Set one against the rest with `event=`; they are {_listed(levels)}",
        )
    level = levels[-1] if event is None else _event_level(event, value, levels, spans.get("event"))
    as_it_stands = value.kind == "number" and (levels, level) == (("0", "1"), "1")
    return Response(node, chosen, level, () if as_it_stands else levels, value.learned)


def _refuse_stray_codes(scope: Scope, value: Value) -> None:
    """A binary response with a code for "unknown", or a slip, must not pass for a continuous one."""
    y = value.data[0]
    for low in (0, 1):
        stray = (y != low) & (y != low + 1)
        if not stray.mean() <= _MOST_DETACHED or not ((y == low).any() and (y == low + 1).any()):
            continue
        codes = np.unique(y[stray])
        detached = (np.abs(codes - (low + 0.5)) >= _DETACHED).all()
        if len(codes) <= _MOST_STRAY_CODES and (detached or stray.mean() <= _MOST_STRAY):
            raise value.error(
                f"is {low} or {low + 1} in every row, but for {scope.source.cell(value, stray)}.",
                "Make such codes missing, or name the family, as `gaussian` or `poisson`, if they are real values.",
            )


def _has_two_values(data: Floats) -> bool:
    low, high = data.min(), data.max()
    return bool(low < high and ((data == low) | (data == high)).all())


def _listed(levels: tuple[str, ...]) -> str:
    return ", ".join(levels[:10]) + (", ..." if len(levels) > 10 else ".")


def _event_level(event: object, value: Value, levels: tuple[str, ...], span: Span | None) -> str:
    written = label_of(event)
    number = parse_numbers((written,))[0]
    spellings = [written, label_of(number)]
    if value.kind == "logical":
        spellings += [written.upper(), label_of(number == 1) if number in (0, 1) else written]
    for spelling in spellings:
        if spelling in levels:
            return spelling
    fix = did_you_mean(written, levels) or f"Its values are {_listed(levels)}"
    raise GlmstabError(f"The response `{value.label}` is never `{written}`.", span, fix)
