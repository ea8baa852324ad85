"""Listing and counting the models that constraints allow."""

from math import comb

import numpy as np

from glmstab.arrays import Bools
from glmstab.search.constraints import Constraints

MOST_LISTED = 100_000
_MOST_FLAGS = 50_000_000


def allowed_models(constraints: Constraints, scope: Bools) -> Bools | None:
    """(c, T) every allowed model within the (T,) scope; None if there are more than MOST_LISTED."""
    most = min(MOST_LISTED, _MOST_FLAGS // max(1, len(scope)))
    free = np.flatnonzero(scope & ~constraints.kept)
    # A model grows by terms with ever more parts, so each is reached once, and after its parts.
    order = free[np.argsort(np.bincount(constraints.terms.margins[:, 0], minlength=len(scope))[free], kind="stable")]
    models, last = constraints.kept[None], np.array([-1])
    layers = [models]
    while len(models):
        parent, last = np.nonzero(constraints.addable(models)[:, order] & (np.arange(len(order)) > last[:, None]))
        if len(parent) + sum(map(len, layers)) > most:
            return None
        models = models[parent]
        models[np.arange(len(parent)), order[last]] = True
        layers.append(models)
    return np.concatenate(layers)


def count_models(constraints: Constraints) -> int | None:
    """How many models are allowed; None if hierarchy leaves too many to count."""
    if constraints.parts.nnz:
        models = allowed_models(constraints, np.ones_like(constraints.kept))
        return None if models is None else len(models)
    kept, free = int(constraints.kept.sum()), int((~constraints.kept).sum())
    if constraints.max_terms is None:
        return 2**free
    return sum(comb(free, size) for size in range(min(free, constraints.max_terms - kept) + 1))
