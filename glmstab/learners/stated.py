"""Models whose terms are given, and the detail of one that a search has selected."""

import numpy as np

from glmstab.arrays import Bools, Floats
from glmstab.design import Design
from glmstab.fit import Final
from glmstab.learners.batch import Batch
from glmstab.learners.learner import FORM, Fits, Fitted
from glmstab.learners.outcomes import Outcomes
from glmstab.learners.selected import Combination, SelectedModel
from glmstab.resample import Resamples
from glmstab.search import Members

_FIRST = np.zeros(1, np.intp)


def fit_model(design: Design, terms: Bools, resample: Resamples, firth: bool = False, robust: bool = False) -> Fitted:
    """One stated model, with no search, on a batch of one."""
    with np.errstate(all="ignore"):
        outcomes = stated(Batch(design, resample, firth, robust=robust), terms)
        return in_detail(outcomes.batch, outcomes.fits(), outcomes.last).fitted()


def stated(batch: Batch, terms: Bools, forms: Floats | None = None) -> Outcomes:
    """The models with (T,) or (b, T) terms, and perhaps (b, T) forms."""
    outcomes, each = Outcomes(batch.imputed), np.arange(len(batch.resamples)).repeat(batch.imputed.datasets.count)
    terms = terms if terms.ndim == 1 else terms[each]
    outcomes.settle(np.flatnonzero(outcomes.failure == ""), terms, None if forms is None else forms[each])
    return outcomes.pooled(batch)


def in_detail(
    batch: Batch, fits: Fits, final: Final | None, members: Members | None = None, penalised: bool = False
) -> SelectedModel:
    """For a batch of one. An average, or a model pooled over imputations, gets the models that it is made of."""
    if not fits.usable[0] or fits.estimates is None or fits.selected is None:
        return SelectedModel(batch, fits, None)
    combines = not penalised and (members is not None or batch.imputed is not batch)
    if final is None or combines:
        coefficients, auxiliary = (
            fits.estimates.coefficients,
            np.zeros((1, 0)) if fits.auxiliary is None else fits.auxiliary,
        )
        final = Final.given(fits.estimates.scoring, auxiliary, np.where(np.isfinite(coefficients), 0, coefficients))
    if not combines:
        return SelectedModel(batch, fits, final)
    members, forms = members or Members(_FIRST, fits.selected, np.ones(1)), fits.by_term.get(FORM)
    parts = []
    for dataset in map(batch.imputed.only, range(len(batch.imputed.resamples))):
        fitted = (stated(dataset, terms, forms) for terms in members.selected)
        parts.append([SelectedModel(dataset, own.fits(), own.last) for own in fitted])
    return SelectedModel(batch, fits, final, Combination(parts, members.weight)).with_errors()
