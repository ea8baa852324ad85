"""The terms of a formula whose form `mfp` chooses."""

from collections.abc import Iterator, Mapping, Sequence

from glmstab.design.expr.evaluate import evaluate, matched
from glmstab.design.expr.fractional import DEGREE_OF_DF
from glmstab.design.expr.scope import Scope, Site
from glmstab.design.variables import Variable
from glmstab.errors import GlmstabError
from glmstab.language.syntax import Call, Node, walk
from glmstab.powers import Flexible


def fp_calls(node: Node) -> list[Call]:
    return [part for part in walk(node) if isinstance(part, Call) and part.function == "fp"]


def flexible_terms(
    scope: Scope, terms: Sequence[tuple[str, ...]], variables: Mapping[str, Variable]
) -> Iterator[Flexible]:
    for number, term in enumerate(terms):
        calls = (
            (call, variables[label].node)
            for label in term
            if "fp(" in label
            for call in fp_calls(variables[label].node)
        )
        for call, whole in calls:
            if len(term) > 1 or call is not whole:
                fix = "Select the powers first, and then write them out with `I()` and `log()`."
                raise GlmstabError("`fp()` must be a term by itself, and no part of another.", call.span, fix)
            named = matched(Site(scope, call), [each.value for each in call.arguments])[1]
            given = {name: evaluate(scope, node).data.item() for name, node in named.items() if name != "x"}
            yield Flexible(number, DEGREE_OF_DF[int(given.get("df", 4))], given.get("select"), given.get("alpha"))
