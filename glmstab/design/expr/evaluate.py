"""Expressions to values, through a fixed table of functions. Nothing reaches `eval`."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TypeVar

import numpy as np

from glmstab.design.expr import factors, fractional, operators, restricted, rowwise, splines, statistics, survival
from glmstab.design.expr.calls import SYNONYMS, contrast_word, spelled_column
from glmstab.design.expr.sample import Sample
from glmstab.design.expr.scope import Scope, Site
from glmstab.design.expr.supplied import call_supplied
from glmstab.design.expr.values import Value, constant, text_constant
from glmstab.errors import GlmstabError, did_you_mean
from glmstab.language.syntax import Call, Chain, Group, Logical, Name, Node, Number, Text, Unary
from glmstab.r_words import hint_for_term

Given = TypeVar("Given")

# After the Site, each takes R's arguments under R's names, with `_` for `.`.
FUNCTIONS: dict[str, Callable[..., Value]] = {
    "I": rowwise.identity,
    "log": rowwise.log,
    "log2": rowwise.elementwise(np.log2),
    "log10": rowwise.elementwise(np.log10),
    "log1p": rowwise.elementwise(np.log1p),
    "exp": rowwise.elementwise(np.exp),
    "sqrt": rowwise.elementwise(np.sqrt),
    "abs": rowwise.elementwise(np.abs),
    "pmin": rowwise.parallel(np.minimum, np.fmin),
    "pmax": rowwise.parallel(np.maximum, np.fmax),
    "ifelse": rowwise.ifelse,
    "is.na": rowwise.is_na,
    "as.numeric": rowwise.as_numeric,
    "offset": rowwise.elementwise(np.positive),
    "c": rowwise.combine,
    "cbind": rowwise.cbind,
    "factor": factors.factor,
    "as.factor": factors.as_factor,
    "ordered": factors.factor,
    "relevel": factors.relevel,
    "cut": factors.cut,
    "mean": statistics.summary(Sample.mean),
    "median": statistics.summary(lambda sample: sample.quantiles([0.5])),
    "sd": statistics.summary(lambda sample: sample.sd_about(sample.mean())),
    "min": statistics.extreme(0, np.minimum),
    "max": statistics.extreme(1, np.maximum),
    "quantile": statistics.quantile,
    "scale": statistics.scale,
    "poly": statistics.poly,
    "bs": splines.bs,
    "ns": splines.ns,
    "rcs": restricted.rcs,
    "fp": fractional.fp,
    "Surv": survival.surv,
    "strata": survival.strata,
}

# Programs had functions of their own under these names before they were built in, and theirs come first.
_REPLACEABLE: dict[str, Callable[..., Value]] = {
    "round": rowwise.round_to,
    "floor": rowwise.elementwise(np.floor),
    "ceiling": rowwise.elementwise(np.ceil),
    "sign": rowwise.elementwise(np.sign),
    "sin": rowwise.elementwise(np.sin),
    "cos": rowwise.elementwise(np.cos),
    "qlogis": rowwise.qlogis,
    "plogis": rowwise.plogis,
    "as.integer": rowwise.as_integer,
    "as.character": factors.as_character,
    "interaction": factors.interaction,
    "C": factors.with_contrasts,
    "pol": restricted.pol,
    "lsp": restricted.lsp,
}
RESERVED = frozenset(FUNCTIONS)
FUNCTIONS |= _REPLACEABLE

# A column of the same name hides one of these.
CONSTANTS = {
    "T": constant(1, "logical"),
    "F": constant(0, "logical"),
    "NA": constant(np.nan, "logical"),
    "pi": constant(np.pi),
}


def evaluate(scope: Scope, node: Node, *, imputing: bool = False) -> Value:
    scope.imputing, scope.learning = imputing, False
    with np.errstate(all="ignore"):
        return _evaluate(scope, node)


def evaluate_rows(scope: Scope, node: Node, *, imputing: bool = False) -> Value:
    """The value of a variable, which has one for each row."""
    value = evaluate(scope, node, imputing=imputing)
    if not value.per_row:
        raise value.error("is a constant, but it must have a value for each row.")
    return value


def _evaluate(scope: Scope, node: Node) -> Value:
    earlier, scope.learning = scope.learning, False
    value = _compute(scope, node)
    if value.node is not node or value.learned != scope.learning:
        unimputed = value.unimputed if isinstance(node, Name | Group) else None
        value = replace(value, node=node, learned=scope.learning, unimputed=unimputed)
    scope.learning |= earlier
    return value


def _compute(scope: Scope, node: Node) -> Value:
    match node:
        case Name(name) if name in CONSTANTS and name not in scope.source and name not in scope.source.schema:
            return CONSTANTS[name]
        case Name():
            return scope.filled(scope.source.column(node))
        case Number(number):
            return constant(number)
        case Logical(truth):
            return constant(truth, "logical")
        case Text(text):
            return text_constant(text)
        case Group(inner):
            return _evaluate(scope, inner)
        case Unary(operator, operand):
            return operators.unary(scope, operator, _evaluate(scope, operand))
        case Chain(operands, signs):
            value = _evaluate(scope, operands[0])
            for sign, operand in zip(signs, operands[1:], strict=True):
                value = operators.binary(scope, sign, value, _evaluate(scope, operand))
                value.node = node
            return value
        case Call():
            return _call(Site(scope, node))
    raise GlmstabError("`.` stands for columns only among the terms, not inside an expression.", node.span)


def _call(site: Site) -> Value:
    scope, name = site.scope, site.node.function
    if name not in FUNCTIONS and name not in scope.functions:
        near = did_you_mean(name.rpartition(".")[2], [*FUNCTIONS, *SYNONYMS, *scope.functions])
        fix = f'Add a row-wise function with `functions={{"{name}": f}}`.'
        fix = hint_for_term(name) or (f"{near} {fix}" if near else fix)
        raise GlmstabError(f"There is no function `{name}`.", site.node.span, fix)
    if name in scope.functions:
        values = [_evaluate(scope, argument.value) for argument in site.node.arguments]
        return call_supplied(site, scope.functions[name], values)
    word = contrast_word(site.node)
    values = [
        text_constant(word.name, word) if word and each is word else _evaluate(scope, each)
        for each in argument_nodes(site)
    ]
    positional, named = matched(site, values)
    return FUNCTIONS[name](site, *positional, **named)


def argument_nodes(site: Site) -> list[Node]:
    """Those of one of R's functions. A column that is read as numbers goes through text only if it is a factor."""
    source, x = site.scope.source, spelled_column(site.node, site.scope.functions)
    if x and x.name in source and source.column(x).kind in ("number", "text"):
        return [x]
    return [argument.value for argument in site.node.arguments]


@cache
def _parameters(name: str) -> dict[str, inspect.Parameter]:
    parameters = list(inspect.signature(FUNCTIONS[name]).parameters.values())[1:]
    return {p.name if p.name == "ordered_result" else p.name.replace("_", "."): p for p in parameters}


def matched(site: Site, values: list[Given]) -> tuple[list[Given], dict[str, Given]]:
    """R's matching of arguments: by whole name, by the start of a name, and then by position."""
    parameters = dict(_parameters(site.node.function))
    takes_any = parameters.pop("values", None) is not None
    positional, named = [], {}
    for argument, value in zip(site.node.arguments, values, strict=True):
        if argument.name is None or (takes_any and not parameters):
            positional.append(value)
            continue
        matches = [name for name in parameters if name == argument.name or name.startswith(argument.name)]
        if len(matches) != 1:
            fix = did_you_mean(argument.name, parameters) or f"It takes {', '.join(map('`{}`'.format, parameters))}."
            raise GlmstabError(f"`{site.node.function}` has no argument `{argument.name}`.", argument.span, fix)
        if parameters[matches[0]].name in named:
            raise GlmstabError(f"`{matches[0]}` is given twice.", argument.span)
        named[parameters[matches[0]].name] = value
    if takes_any:
        if not positional:
            raise site.error("needs an argument.")
        return positional, named
    free = [p.name for p in parameters.values() if p.name not in named and p.kind is not p.KEYWORD_ONLY]
    if len(positional) > len(free):
        raise site.error("has too many arguments.", f"It takes {', '.join(map('`{}`'.format, parameters))}.")
    named.update(zip(free, positional, strict=False))
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and parameter.name not in named:
            raise site.error(f"needs the argument `{name}`.")
    return [], named
