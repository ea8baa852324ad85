"""From a response's values and a procedure's options to a type of response and a kind of model."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from glmstab.arrays import Floats, Responses
from glmstab.design.expr.scope import Scope
from glmstab.design.expr.source import label_of, parse_numbers
from glmstab.design.expr.values import Value
from glmstab.design.response import Labels, Proportions, Response, Times
from glmstab.errors import GlmstabError, Span, did_you_mean
from glmstab.language import deparse, format_number
from glmstab.language.syntax import Call, Group, Node
from glmstab.models import KINDS, ModelKind
from glmstab.models.base import ResponseType
from glmstab.models.registry import INFERRED

MAX_ORDINAL_LEVELS = 100
# Beside two values, so few others are stray codes if they are this rare; or less rare, but this far from the two.
_MOST_STRAY_CODES, _MOST_STRAY = 3, 0.05
_MOST_DETACHED, _DETACHED = 1 / 3, 5


@dataclass(frozen=True)
class ModelOptions:
    """What a procedure says of its model, and where it says so."""

    family: str | None = None
    link: str | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    event: object = None
    horizon: float | None = None
    spans: Mapping[str, Span | None] = field(default_factory=dict)


def describe_response(scope: Scope, node: Node, value: Value, stratum: Call | None, options: ModelOptions) -> Response:
    scope.source.refuse_spoiled(value)
    found = _type_of(node, value, options)
    named = INFERRED[found] if options.family is None else KINDS[options.family]
    _check_options(named, stratum, options)
    if (found == "times") != (named.response == "times"):
        if found == "times":
            raise value.error(f"is a censored time, which the {named.name} family cannot model.", "Use `cox`.")
        raise value.error(
            f"is no survival response, and the {named.name} family needs one.", "Write `Surv(time, status)`."
        )
    levels = _ordered_levels(value) if named.response == "levels" else ()
    strata = () if stratum is None else tuple(sorted(deparse(part.value) for part in stratum.arguments))
    kind = named(options.link, options.settings, options.horizon, levels, strata)
    if named.response in ("times", "levels") and value.learned:
        raise value.error(
            f"is learned from the data, which a response of the {kind.name} family cannot be.", "Make it a column."
        )
    if named.response == "times":
        if len(value.levels) == 3:
            kind.require("entry", "", node.span)
        return Times(node, kind, False, stratum=stratum)
    if named.response == "levels":
        return Labels(node, kind, False, levels=levels)
    if value.kind == "matrix" and (len(value.levels) != 2 or value.learned):
        raise value.error("must be `cbind(successes, failures)`, with nothing learned from the data.")
    if named.response == "events":
        return _events(node, value, kind, options)
    if value.kind not in ("number", "logical"):
        what = "has two columns" if value.kind == "matrix" else "holds labels"
        raise value.error(f"{what}, but the {kind.name} family needs one number per row.", "Use the binomial family.")
    if options.family is None:
        _refuse_stray_codes(scope, value)
    return Response(node, kind, value.learned)


def _type_of(node: Node, value: Value, options: ModelOptions) -> ResponseType:
    while isinstance(node, Group):
        node = node.inner
    if isinstance(node, Call) and node.function == "Surv":
        return "times"
    if value.ordered and options.event is None and len(value.used_levels()) > 2:
        return "levels"
    return "events" if value.kind != "number" or _has_two_values(value.data) or options.event is not None else "numbers"


def _check_options(kind: type[ModelKind], stratum: Call | None, options: ModelOptions) -> None:
    """Those that the design needs before the procedure knows its family."""
    if options.link is not None and options.link not in kind.links:
        message = f"The {kind.name} family, which the response suggests, has no link `{options.link}`."
        raise GlmstabError(message, options.spans.get("link"), "Name a family.")
    if options.event is not None:
        kind.require("event", "", options.spans.get("event"))
    if options.horizon is not None:
        kind.require("horizon", "", options.spans.get("horizon"))
    if stratum is not None:
        kind.require("strata", "", stratum.span)


def check_horizon(response: Response, y: Responses, weights: Floats, span: Span | None) -> None:
    if (horizon := response.kind.horizon) is None:
        return
    y, said = y[weights > 0], f"`horizon={format_number(horizon)}`"
    if (y["start"] > 0).any():
        raise GlmstabError(
            f"{said} asks for each subject's risk from time 0, and some rows start later.",
            span,
            "Remove `horizon`; `c`, `slope` and `r2` allow for late starts.",
        )
    if horizon >= y["time"].max():
        raise GlmstabError(
            f"No row is followed beyond {said}: the last time is {y['time'].max():g}.",
            span,
            "Are they in the same units?",
        )
    if y["status"].any() and horizon < (first := y["time"][y["status"] > 0].min()):
        raise GlmstabError(
            f"There is no event by {said}: the first is at {first:g}.", span, "Are they in the same units?"
        )


def _ordered_levels(value: Value) -> tuple[str, ...]:
    levels = value.with_labels().used_levels()
    if value.kind == "text":
        listed = ", ".join(f'"{level}"' for level in levels[:10])
        raise value.error(
            "is text, so the order of its levels is not known.",
            f"Write `ordered({value.label}, levels=c({listed}))`, from the lowest.",
        )
    if len(levels) < 3:
        raise value.error(
            f"has {len(levels)} level{'s' * (len(levels) > 1)}, but an ordinal response has three or more.",
            "Use `binomial`.",
        )
    if len(levels) > MAX_ORDINAL_LEVELS:
        raise value.error(
            f"has {len(levels):,} levels, and an ordinal response may have {MAX_ORDINAL_LEVELS}.",
            "Group them with `cut`, or use `gaussian`.",
        )
    return levels


def _events(node: Node, value: Value, kind: ModelKind, options: ModelOptions) -> Response:
    event, span = options.event, options.spans.get("event")
    if value.kind == "matrix":
        if event is not None:
            raise GlmstabError("`event` needs a binomial response of one column.", span, "Remove it.")
        return Proportions(node, kind, False)
    if value.kind == "number" and event is None and options.family is not None:
        return Response(node, kind, value.learned, "1" if np.isin(value.data, (0, 1)).all() else None)
    levels = value.with_labels().levels if value.kind == "logical" else value.with_labels().used_levels()
    if event is None and len(levels) != 2:
        if len(levels) == 1:
            raise value.error(f"is `{levels[0]}` in every analysed row, so there is nothing to model.")
        raise value.error(
            f"has {len(levels)} levels, but a binomial response has two, and multinomial models are not supported.",
            f"Use `ordinal` if they are in order, or set one against the rest with `event=`: {_listed(levels)}",
        )
    level = levels[-1] if event is None else _event_level(event, value, levels, span)
    if value.kind == "number" and (levels, level) == (("0", "1"), "1"):
        return Response(node, kind, value.learned, level)
    return Labels(node, kind, value.learned, level, levels)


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
