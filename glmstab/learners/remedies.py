"""What a user can do about each reason for which a procedure fails."""

import numpy as np

from glmstab.design import Design
from glmstab.learners.batch import CONSTANT_RESPONSE
from glmstab.search import NO_CONVERGENCE, NO_DISPERSION, NO_MODEL, PERFECT_FIT

_FEWER = "`forward`, `lasso` or `screen(top=...)`"


def remedy_for(reason: str, design: Design, resampled: bool = True) -> str | None:
    if reason.startswith(CONSTANT_RESPONSE):
        binary = design.family.distribution == "binomial" and design.strata is None and design.clusters is None
        return "`strata=` on the response keeps both outcomes in every resample." if binary else None
    if reason in (PERFECT_FIT, NO_DISPERSION, NO_MODEL):
        return _too_many_columns(design, resampled)
    if reason == NO_CONVERGENCE and not design.family.canonical:
        return "Try another link, or merge sparse levels."
    return None


def _too_many_columns(design: Design, resampled: bool) -> str:
    terms = design.terms
    widths = terms.totals(terms.columns(np.ones((1, len(terms.labels)), bool)))[0]
    columns = widths.sum() + terms.intercept
    if 2 * columns < design.n:
        return "Is the response computed from some of the terms? If so, leave those out."
    said = f"The largest model has {columns:,} columns for {design.n:,} rows"
    if resampled:
        said += ", of which a resample holds only some"
    if widths.max() > 1 and 2 * widths.max() > columns:
        widest = terms.labels[widths.argmax()]
        return f"{said}; {widths.max():,} are those of `{widest}`. Leave it out, or merge its levels."
    return f"{said}. Use fewer terms, or {_FEWER}{'; or `resample=subsample(size=0.85)`' * resampled}."
