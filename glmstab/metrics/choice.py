"""From the names that a user gives to the metrics of a family."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from glmstab.errors import GlmstabError, Span, did_you_mean
from glmstab.families import Family
from glmstab.metrics import rms
from glmstab.metrics.metric import Metric
from glmstab.metrics.standard import STANDARD
from glmstab.metrics.user import Loss, user_metric

METRIC_NAMES = tuple(STANDARD)
_BINOMIAL_ONLY = ("auc", "brier", "log_loss", "misclassification")
_DEFAULTS = {"binomial": ("auc", "brier", "log_loss", "r2", "citl", "slope"), "gaussian": ("mse", "mae", "r2", "slope")}


def default_metrics(family: Family) -> tuple[str, ...]:
    return _DEFAULTS.get(family.name, ("deviance", "r2", "oe", "slope"))


def choose_metrics(
    names: str | Sequence[str] | None,
    family: Family,
    *,
    loss: Loss | Sequence[Loss] | None = None,
    span: Span | None = None,
) -> tuple[Metric, ...]:
    """The metrics for some names (also "rms" and "none"; None is the family's default), then the user's losses."""
    if names is None:
        names = default_metrics(family)
    chosen: dict[str, Metric] = {}
    for name in [names] if isinstance(names, str) else names:
        chosen |= {metric.name: metric for metric in _named(name, family, _narrowed(span, name))}
    losses: Any = [] if loss is None else loss if isinstance(loss, list | tuple) else [loss]
    for function in losses:
        metric = user_metric(function)
        name = metric.name
        while name in chosen:
            name += "_"
        chosen[name] = replace(metric, name=name)
    return tuple(chosen.values())


def _named(name: str, family: Family, span: Span | None) -> tuple[Metric, ...]:
    if name == "none":
        return ()
    if name == "rms":
        if family.least_squares or family.link.name == "logit":
            indexes = rms.LEAST_SQUARES if family.least_squares else rms.LOGISTIC
            return tuple(replace(index, ported=True) for index in indexes)
        raise GlmstabError(
            f"`metrics=rms` is for logistic and least-squares models, not {family.name} with the "
            f"{family.link.name} link.",
            span,
            f"Try `metrics=[{', '.join(default_metrics(family))}]`.",
        )
    offered = [known for known in STANDARD if family.distribution == "binomial" or known not in _BINOMIAL_ONLY]
    if name in offered:
        return (STANDARD[name],)
    choices = f"The metrics for {family.name} are {', '.join(offered)}."
    if name in STANDARD:
        raise GlmstabError(f"`{name}` needs a binomial response, and the family is {family.name}.", span, choices)
    raise GlmstabError(f"There is no metric `{name}`.", span, did_you_mean(name, offered) or choices)


def _narrowed(span: Span | None, name: str) -> Span | None:
    """The span of one name within that of the whole option."""
    if span is None:
        return None
    place = span.text[span.start : span.end].lower().rfind(name)
    return span if place < 0 else Span(span.text, span.start + place, span.start + place + len(name))
