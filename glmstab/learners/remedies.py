"""What a user can do about each reason for which a procedure fails."""

import numpy as np

from glmstab.arrays import TINY, dense
from glmstab.design import Design
from glmstab.search import NO_DISPERSION, NO_MODEL, PERFECT_FIT
from glmstab.terms import Terms

FEWER_AT_ONCE = "`forward`, `lasso` or `screen(top=...)`"
_FEW_LEVELS = 10
_MOST_NAMED = 6
_EXACT = 1e-5  # of the response's spread


def remedy_for(reason: str, design: Design, resampled: bool = True) -> str | None:
    if reason in (PERFECT_FIT, NO_DISPERSION, NO_MODEL):
        return _of_a_perfect_fit(design, resampled)
    return design.kind.remedy(reason, resampled and design.strata is None and design.clusters is None)


def widest_term(terms: Terms) -> str | None:
    """Advice on the variable whose levels bring most of the columns, if there is one."""
    widths = terms.totals(terms.largest[None])[0]
    levels = {coding.variable: coding.levels for codings in terms.codings for coding in codings if coding.levels}
    widest = max(levels, key=levels.__getitem__, default="")
    holds = np.array([widest in variables for variables in terms.variables], bool)
    if levels.get(widest, 0) <= _FEW_LEVELS or 3 * widths[holds].sum() < widths.sum():
        return None
    return f"`{widest}` has {levels[widest]:,} levels. Leave it out, or merge its levels."


def _of_a_perfect_fit(design: Design, resampled: bool) -> str:
    terms = design.terms
    columns = terms.largest.sum()
    if 2 * columns < design.n:
        sources = _computed_from(design)
        if not sources:
            return "Is the response computed from some of the terms? If so, leave those out."
        named = ", ".join(f"`{label}`" for label in sources[:_MOST_NAMED]) + " and more" * (len(sources) > _MOST_NAMED)
        return f"`{design.response_label}` can be computed from {named}. Leave out what is made from the response."
    said = f"The largest model has {columns:,} columns for {design.n:,} rows"
    if resampled:
        said += ", of which a resample holds only some"
    fewer = f"Use fewer terms, or {FEWER_AT_ONCE}{'; or `resample=subsample(size=0.85)`' * resampled}."
    return f"{said}. {widest_term(terms) or fewer}"


def _computed_from(design: Design) -> list[str]:
    """Terms of which the response, on the scale of the link, is an exact combination; none if there are none."""
    if "F test" not in design.kind.supports:  # it has no residual variance that could vanish
        return []
    y = design.kind.rows_of_learner(design.y, design.y, None).linear - (0 if design.offset is None else design.offset)
    if not np.isfinite(y).all():
        return []
    X = dense(design.X) - design.X.mean(axis=0)
    X, y = X / np.maximum(np.linalg.norm(X, axis=0), TINY), y - y.mean()
    shares, exact = np.linalg.lstsq(X, y, rcond=_EXACT)[0], _EXACT * np.linalg.norm(y)
    if np.linalg.norm(y - X @ shares) > exact:
        return []
    return [design.terms.labels[term] for term in np.unique(design.terms.owner[np.abs(shares) > exact])]
