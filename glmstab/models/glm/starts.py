"""Fits under the links whose deviance has several minima, or has its minimum at the edge of the means' range."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.fit import Solutions, merge
from glmstab.fit.linalg import solution
from glmstab.fit.newton import Effort, Start
from glmstab.fit.solver import descend, from_null, mended, solve

_SCORING_STEPS, _SCORING_TOLERANCE = 25, 1e-8  # those of R's `glm.control`
_ELSEWHERE = 1e-4  # in points of AIC: two fits this far apart may be in different minima
_FAINT, _FAINTEST = 9, 11  # barriers of 10 to minus these powers leave a deviance as precise as a search needs


def fit_with_care(glm: Any, replicate: Ints, columns: Ints, precision: float, ridged: bool) -> Solutions:
    effort = Effort(precision, patient=not glm.bounded)
    # From a positive response, a step that leaps the inverse link's pole mostly lands in a poor local minimum.
    leaps = glm.family.lowest < 0 and glm.family.link.name == "inverse" and glm.y.min() > 0
    models = descend(replace(glm, positive=True) if leaps else glm, replicate, columns, effort, ridged)
    if not (glm.convex or glm.matrix.auxiliaries or ridged):
        models = _no_worse_than_r(glm, models, effort)
    if not glm.bounded:
        return models
    return mended(glm, models, lambda at: _from_inside(glm, from_null(glm, models[at], ridged)))


def _no_worse_than_r(glm: Any, models: Solutions, effort: Effort) -> Solutions:
    """Where the deviance has several minima, also descend from where R's `glm` ends, and keep the lower."""
    beta, deviance = _fisher_scoring(glm, models.replicate, models.columns)
    margin = _ELSEWHERE * glm.unit(models.replicate, models.deviance)
    at = np.flatnonzero(np.isfinite(deviance) & ~(np.abs(deviance - models.deviance) < margin))
    if not len(at):
        return models
    others = solve(glm, Start(models.replicate[at], models.columns[at], beta[at]), effort)
    lower = ~np.isnan(others.deviance) & ~(others.deviance > models.deviance[at] - margin[at])
    return merge([(np.arange(len(models)), models), (at[lower], others[lower])], glm.matrix)


def _fisher_scoring(glm: Any, replicate: Ints, columns: Ints) -> tuple[Floats, Floats]:
    """Coefficients and deviances after full steps, uphill too, which are halved only to keep the means possible."""
    beta = glm.start(replicate, columns, as_in_r=True)[0]
    step, deviance, going = np.zeros_like(beta), np.full(len(beta), np.inf), np.arange(len(beta))
    for _ in range(_SCORING_STEPS):
        trial = beta[going] + step[going]
        on_tile = partial(glm.derivatives, beta=trial, expected=True)
        value, score, information = glm.add_up(replicate[going], columns[going], True, on_tile)
        possible = np.isfinite(value + score.sum(1))
        settled = np.abs(value - deviance[going]) < _SCORING_TOLERANCE * (np.abs(value) + 0.1)
        step[going[~possible]] /= 2
        at = going[possible]
        beta[at], deviance[at], step[at] = (
            trial[possible],
            value[possible],
            solution(information[possible], score[possible]),
        )
        if not len(going := going[~settled & np.isfinite(deviance[going])]):
            break
    return beta, glm.evaluate(replicate, columns, beta, False)[0]


def _from_inside(glm: Any, start: Start) -> Solutions:
    """Reach an optimum at the edge of the means' range: responses moved inwards make a barrier, which then fades."""
    own, each, beta = glm.subset(start.replicate), np.arange(len(start.beta)), start.beta
    reached = []
    for power in range(1, _FAINTEST + 1):
        moved = replace(own, y=own.y + 10.0**-power * (own.mean_response[:, None] - own.y))
        models = solve(moved, Start(each, start.columns, beta, centre=start.centre), Effort(10.0 ** -(power + 1)))
        beta = models.beta
        # Together with separation, the faintest barriers can be past all precision, and then an earlier one must do.
        usable = np.flatnonzero(~np.isnan(models.deviance) | (power == _FAINT))
        if power >= _FAINT:
            reached.append((usable, models[usable]))
    models = merge(reached, glm.matrix)
    deviance = np.where(np.isnan(models.deviance), np.nan, own.evaluate(each, start.columns, models.beta, False)[0])
    return replace(models, replicate=start.replicate, step=np.zeros_like(beta), deviance=deviance)
