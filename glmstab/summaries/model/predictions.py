"""Standard errors and limits of predictions, by the delta method."""

from dataclasses import replace

import numpy as np

from glmstab.arrays import DesignMatrix, Floats
from glmstab.learners.selected import SelectedModel
from glmstab.models import Predictor, Rows
from glmstab.summaries.model.wald import critical_value, plain_errors, standard_errors

_STEP = 1e-4  # in standard errors, for a central difference


def limits(
    model: SelectedModel, predictor: Predictor, X: DesignMatrix, rows: Rows, type: str, times: Floats, level: float
) -> Floats:
    """(3, answers, n) the standard errors, and the lower and upper limits."""
    scale = predictor.scale(type)

    def on_scale(part: SelectedModel) -> tuple[Floats, Floats]:
        own = replace(rows, linear=rows.linear + X @ (part.estimates.scoring - model.estimates.scoring)[0])
        assert scale.to is not None
        centre = scale.to(_stacked(part.fits.predictor, own, type, times))
        variance = _through_parameters(part, X, own, type, times) + part.fits.predictor.other_variance(own, type, times)
        return centre, variance + 0 * plain_errors(part, X, model.origin[0])

    with np.errstate(all="ignore"):
        if scale.to is None:
            centre, (errors, df) = rows.linear - predictor.reference, standard_errors(model, X, model.origin[0])
        else:
            centre, (variance, df) = scale.to(_stacked(predictor, rows, type, times)), model.uncertainty(on_scale)
            # Before the first event, survival is 1 for certain.
            errors, df = np.where(np.isinf(centre), 0, np.sqrt(variance)), np.where(np.isinf(centre), np.inf, df)
        ends = scale.back(centre + critical_value(df, level) * errors * np.array([-1, 1])[:, None, None])
        return np.array([np.where(errors == 0, 0, np.abs(scale.slope(centre)) * errors), *np.sort(ends, axis=0)])


def _stacked(predictor: Predictor, rows: Rows, type: str, times: Floats) -> Floats:
    answer = predictor.answer(rows, type, times, warn=False)
    return np.array(list(answer.values())) if isinstance(answer, dict) else answer[None]


def _through_parameters(model: SelectedModel, X: DesignMatrix, rows: Rows, type: str, times: Floats) -> Floats:
    """(answers, n) the sum of the squared changes along each axis of the parameters' covariance.

    A baseline hazard is estimated again at each point, and so brings its dependence on the coefficients.
    """
    assert model.final is not None and model.final.solved is not None
    if np.isnan(model.covariance).any():
        return np.full((1, 1), np.nan)
    likelihood, first, (columns, beta, covariance) = model.batch.likelihood, np.zeros(1, np.intp), model.final.solved
    sizes, axes = np.linalg.eigh(covariance[0])

    def at(moved: Floats) -> Floats:
        change = likelihood.coefficients(columns, moved) - likelihood.coefficients(columns, beta)
        predictor = model.batch.predictor(model.estimates.scoring + change, likelihood.auxiliary(first, columns, moved))
        to = predictor.scale(type).to
        assert to is not None
        return to(_stacked(predictor, replace(rows, linear=rows.linear + X @ change[0]), type, times))

    steps = (axes * np.sqrt(sizes.clip(0)) * _STEP).T
    return sum((((at(beta + step) - at(beta - step)) / (2 * _STEP)) ** 2 for step in steps), np.zeros((1, 1)))
