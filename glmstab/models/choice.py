"""From the names that a user gives to the metrics of a kind of model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from glmstab.errors import GlmstabError, Span
from glmstab.metrics import Loss, Metric, user_metric
from glmstab.models.base import ModelKind


def choose_metrics(
    names: str | Sequence[str] | None,
    kind: ModelKind,
    *,
    loss: Loss | Sequence[Loss] | None = None,
    span: Span | None = None,
) -> tuple[Metric, ...]:
    """The metrics for some names (also "rms" and "none"; None is the kind's default), then the user's losses."""
    if names is None:
        names = kind.default_metrics
    chosen: dict[str, Metric] = {}
    for name in [names] if isinstance(names, str) else names:
        chosen |= {metric.name: metric for metric in _named(name, kind, _narrowed(span, name))}
    losses: Any = [] if loss is None else loss if isinstance(loss, list | tuple) else [loss]
    for function in losses:
        metric = user_metric(function)
        name = metric.name
        while name in chosen:
            name += "_"
        chosen[name] = replace(metric, name=name)
    return tuple(chosen.values())


def _named(name: str, kind: ModelKind, span: Span | None) -> tuple[Metric, ...]:
    if name == "none":
        return ()
    if name == "rms":
        if kind.rms_indexes:
            return kind.rms_indexes
        raise GlmstabError(
            f"`metrics=rms` follows `rms::validate`, which has no such model ({kind.name}, {kind.description}).",
            span,
            f"Try `metrics=[{', '.join(kind.default_metrics)}]`.",
        )
    if name in kind.metrics:
        return (kind.metrics[name],)
    if name in kind.metric_names and "horizon" in kind.supports:
        raise GlmstabError(f"`{name}` is measured at a time, which is not given.", span, "Add, say, `horizon=365`.")
    choices = f"Its metrics are {', '.join(kind.metrics)}."
    raise GlmstabError(f"The {kind.name} family has no metric `{name}`.", span, choices)


def _narrowed(span: Span | None, name: str) -> Span | None:
    """The span of one name within that of the whole option."""
    if span is None:
        return None
    place = span.text[span.start : span.end].lower().rfind(name)
    return span if place < 0 else Span(span.text, span.start + place, span.start + place + len(name))
