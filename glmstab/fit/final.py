"""Selected models, fitted to full precision and put in the terms in which they are reported."""

from dataclasses import dataclass

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.aliasing import Aliasing
from glmstab.fit.completion import completed
from glmstab.fit.linalg import inverse
from glmstab.fit.newton import Start
from glmstab.fit.separation import find_separation
from glmstab.fit.solutions import Solutions, merge
from glmstab.fit.solver import fit_from
from glmstab.terms import Terms

_PRECISION = 1e-16


@dataclass(frozen=True, eq=False)
class Final:
    """Arrays are (m,) or (m, p), in raw units."""

    converged: Bools
    rank: Ints
    coefficients: Floats  # NaN where aliased, infinite where separated, 0 where left out
    variances: Floats  # for a dispersion of 1; NaN where there is no finite estimate
    scoring: Floats  # finite, for predictions
    limiting: Floats  # finite, and give the drawn rows their fitted means, or under separation these means' limits
    theta: Floats
    dispersion: Floats  # Pearson's where the family has one, else 1
    aliased: Bools
    entangled: Bools  # estimated, but with a meaning that depends on an aliased column
    separated: Bools

    @classmethod
    def given(cls, scoring: Floats, limits: Floats | None = None) -> "Final":
        """For coefficients found by other means, with no standard errors. Those with `limits` not 0 report these."""
        limits = np.zeros_like(scoring) if limits is None else limits
        every, unknown = np.ones(len(scoring), bool), np.full(scoring.shape, np.nan)
        aliased, separated = np.isnan(limits), np.isinf(limits)
        rank, reported = np.count_nonzero(scoring * ~aliased, axis=1), np.where(limits != 0, limits, scoring)
        return cls(
            every, rank, reported, unknown, scoring, scoring, every * np.inf, every * 1.0, aliased, aliased, separated
        )


def finish(aliasing: Aliasing, terms: Terms, replicate: Ints, selected: Bools, warm: Solutions | None = None) -> Final:
    """Report the models with (m, T) `selected` terms. `warm` holds their fits, if a search has made them."""
    problem, matrix = aliasing.problem, aliasing.problem.matrix
    wanted = terms.columns(selected)
    searched = aliasing.fit(replicate, wanted) if warm is None else warm.compact(matrix)
    places, stand_ins, limits = find_separation(problem, searched)
    ordinary = np.setdiff1d(np.arange(len(searched)), places)
    near = searched[ordinary] if len(places) else searched
    constant = near.covariance if problem.family.least_squares else None
    polished = fit_from(problem, Start(near.replicate, near.columns, near.optimum, constant), _PRECISION)
    models = merge([(ordinary, polished), (places, searched[places])], matrix)
    converged = ~np.isnan(models.deviance)
    converged[places] &= ~np.isnan(stand_ins.deviance)
    columns, beta = models.columns, np.where(converged[:, None], models.optimum, 0)

    active = models.active(matrix)
    aliased, entangled, separated = wanted & ~active, np.zeros_like(active), np.zeros_like(active)
    limiting = matrix.raw_coefficients(columns, beta)
    scoring, coefficients = limiting.copy(), np.where(aliased, np.nan, limiting)
    scoring[places] = np.nan_to_num(matrix.raw_coefficients(stand_ins.columns, stand_ins.optimum))
    # Along a direction of separation, a last step that was never tried can lead anywhere.
    limiting[places] = matrix.raw_coefficients(columns[places], models.beta[places])
    separated[places] = limits != 0
    coefficients[places] = np.where(separated[places], limits, coefficients[places])
    if len(short := np.flatnonzero(aliased.any(1))):
        null = aliasing.null_vectors(replicate[short], wanted[short])
        scoring[short] = completed(matrix, terms, scoring[short], null)
        entangled[short] = active[short] & matrix.raw_support(null)

    covariance = (
        models.covariance if problem.hessian_is_information else inverse(problem.information(replicate, columns, beta))
    )
    rank = models.rank(matrix)
    dispersion: Floats = np.ones(len(models))
    if problem.family.least_squares:
        left = problem.size[replicate] - rank
        dispersion = models.deviance / np.where(left > 0, left, np.nan)
    elif problem.family.estimates_dispersion:
        dispersion = problem.dispersion(replicate, columns, beta)
    theta = problem.theta(columns, beta)
    return Final(
        converged,
        rank,
        coefficients,
        np.where(active & ~separated, matrix.raw_variances(columns, covariance), np.nan),
        scoring,
        limiting,
        np.where(theta > 1e6 * (1 + np.abs(problem.mean_response[replicate])), np.inf, theta),
        dispersion,
        aliased,
        entangled,
        separated,
    )
