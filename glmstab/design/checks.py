"""Variables that are legal in R, but almost surely a mistake here."""

import unicodedata
from collections.abc import Mapping

import numpy as np

from glmstab.arrays import Ints
from glmstab.design.expr.source import Source
from glmstab.design.expr.values import Value
from glmstab.errors import GlmstabError
from glmstab.language import deparse
from glmstab.language.syntax import Chain, Name, Node


def refuse_cluster_factor(values: Mapping[str, Value], clusters: Ints) -> None:
    """Refuse a factor whose levels are the clusters, under whatever name."""
    first = np.unique(clusters, return_index=True)[1]
    for value in values.values():
        if not (value.labelled or value.kind == "logical"):
            continue
        codes = value.data[0]
        if len(np.unique(codes[first])) == len(first) > 1 and (codes[first][clusters] == codes).all():
            raise value.error(
                "is a factor with one level for each cluster, so no resample can estimate it for the clusters that it "
                "leaves out.",
                "To keep it in the model, use `strata=` in place of `cluster=`; or remove it from the formula.",
            )


def refuse_random_effect(source: Source, node: Node) -> None:
    """R's `glm` would read `(age | site)` as a logical "or". The parser has refused `(1 | site)` already."""
    if not (isinstance(node, Chain) and node.operators == ("|",)):
        return
    right = node.operands[1]
    groups = source.column(right) if isinstance(right, Name) and right.name in source else None
    if groups is not None and (groups.labelled or (np.nan_to_num(groups.data) > 1).any()):
        raise GlmstabError(
            f"`({deparse(node)})` is a random effect, and mixed models are not supported.",
            node.span,
            f"Leave it out, and resample whole groups with `cluster={deparse(right)}`.",
        )


def spelling_notes(values: Mapping[str, Value]) -> list[str]:
    """A note on each factor with two levels that may be one, spelled in two ways. Some, like `aa` and `Aa`, are not."""
    notes = []
    for label, value in values.items():
        first: dict[str, str] = {}
        for level in value.levels if value.labelled else ():
            plain = " ".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip(".")
            if first.setdefault(plain, level) != level:
                notes.append(
                    f"`{label}` has both {first[plain]!r} and {level!r} as levels. If they are one, mend the data."
                )
                break
    return notes[:5]
