"""A start from which the search cannot move. It is refused here and not by `parse`, so that stored runs still open."""

from glmstab.errors import GlmstabError
from glmstab.learners.rules import Rules


def refuse_dead_end(rules: Rules) -> None:
    procedure, constraints, search = rules.procedure, rules.constraints, rules.searching
    if procedure.start is None or constraints.kept.all() or (search.drops and search.adds):
        return
    start, written = rules.start[None], procedure.settings["start"].text
    if search.drops and not constraints.droppable(start).any():
        reason = "has only kept terms" if start.any() else "has none"
        message = f"`{search.name}` only drops terms, and `{written}` {reason}, so the search can make no move."
        raise GlmstabError(message, procedure.span_of("start"), "Use `forward` or `both`, or remove `start`.")
    if search.adds and not constraints.addable(start).any():
        reason = "has them all" if start.all() else "has as many as `max_terms` allows"
        message = f"`{search.name}` only adds terms, and `{written}` {reason}, so the search can make no move."
        raise GlmstabError(message, procedure.span_of("start"), "Use `backward` or `both`, or remove `start`.")
