"""Selected models, fitted to full precision and put in the terms in which they are reported."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit.aliasing import Aliasing
from glmstab.fit.completion import completed
from glmstab.fit.jackknife import SWAMPED, Jackknife
from glmstab.fit.likelihood import Likelihood
from glmstab.fit.linalg import inverse
from glmstab.fit.newton import Start
from glmstab.fit.separation import find_separation
from glmstab.fit.solutions import Solutions, merge
from glmstab.fit.solver import fit_from
from glmstab.terms import Terms

FULL_PRECISION = 1e-16


class Solved(NamedTuple):
    """In the solver's parameters."""

    columns: Ints  # (m, k)
    beta: Floats  # (m, k)
    covariance: Floats  # (m, k, k) with the dispersion, or the jackknife's


@dataclass(frozen=True, eq=False)
class Final:
    """Arrays are (m,) or (m, p), in raw units."""

    converged: Bools
    rank: Ints
    coefficients: Floats  # NaN where aliased, infinite where separated, 0 where left out
    variances: Floats  # NaN where there is no finite estimate
    df: Floats  # of the t distribution of a coefficient over its standard error; infinite for the normal
    scoring: Floats  # finite, for predictions
    limiting: Floats  # finite, and give the drawn rows their fitted means, or under separation these means' limits
    auxiliary: Floats  # (m, q) the other parameters that go with `scoring`
    deviance: Floats  # the solver's; NaN for coefficients found by other means
    aliased: Bools
    entangled: Bools  # estimated, but with a meaning that depends on an aliased column
    separated: Bools
    solved: Solved | None = None  # None for coefficients found by other means

    @classmethod
    def given(cls, scoring: Floats, auxiliary: Floats, limits: Floats | None = None) -> "Final":
        """For coefficients found by other means, with no standard errors. Those with `limits` not 0 report these."""
        limits = np.zeros_like(scoring) if limits is None else limits
        every, unknown = np.ones(len(scoring), bool), np.full(scoring.shape, np.nan)
        aliased, separated, infinite = np.isnan(limits), np.isinf(limits), np.full(len(scoring), np.inf)
        rank, reported = np.count_nonzero(scoring * ~aliased, axis=1), np.where(limits != 0, limits, scoring)
        fitted = scoring, scoring, auxiliary, np.full(len(scoring), np.nan)
        return cls(every, rank, reported, unknown, infinite, *fitted, aliased, aliased, separated)

    def __getitem__(self, which: slice) -> "Final":
        arrays: dict[str, Any] = {
            name: values[which] for name, values in vars(self).items() if isinstance(values, np.ndarray)
        }
        return Final(**arrays)


def finish(
    aliasing: Aliasing,
    terms: Terms,
    replicate: Ints,
    selected: Bools,
    warm: Solutions | None = None,
    jackknife: Jackknife | None = None,
    offered: Bools | None = None,
) -> Final:
    """Report the models with (m, T) `selected` terms. `warm` holds their fits, if a search has made them.

    Variances are the `jackknife`'s if one is given, and otherwise the model's own. A model has only the (m, p)
    columns that are `offered`.
    """
    likelihood, matrix = aliasing.likelihood, aliasing.likelihood.matrix
    wanted = terms.columns(selected) & (True if offered is None else offered)
    searched = aliasing.fit(replicate, wanted) if warm is None else warm.compact(matrix)
    places, stand_ins, limits = find_separation(likelihood, searched)
    ordinary = np.delete(np.arange(len(searched)), places)
    near = searched[ordinary] if len(places) else searched
    constant = near.covariance if likelihood.quadratic else None
    polished = fit_from(likelihood, Start(near.replicate, near.columns, near.optimum, constant), FULL_PRECISION)
    models = merge([(ordinary, polished), (places, searched[places])], matrix)
    converged = ~np.isnan(models.deviance)
    converged[places] &= ~np.isnan(stand_ins.deviance)
    columns, beta = models.columns, np.where(converged[:, None], models.optimum, 0)

    active = models.active(matrix)
    aliased, entangled, separated = wanted & ~active, np.zeros_like(active), np.zeros_like(active)
    limiting, auxiliary = likelihood.coefficients(columns, beta), likelihood.auxiliary(replicate, columns, beta)
    scoring, coefficients = limiting.copy(), np.where(aliased, np.nan, limiting)
    if len(places):
        scoring[places] = np.nan_to_num(likelihood.coefficients(stand_ins.columns, stand_ins.optimum))
        auxiliary[places] = likelihood.auxiliary(stand_ins.replicate, stand_ins.columns, stand_ins.optimum)
        # Along a direction of separation, a last step that was never tried can lead anywhere.
        limiting[places] = likelihood.coefficients(columns[places], models.beta[places])
        separated[places] = limits != 0
        coefficients[places] = np.where(separated[places], limits, coefficients[places])
    if len(short := np.flatnonzero(aliased.any(1))):
        null = aliasing.null_vectors(replicate[short], wanted[short])
        scoring[short] = completed(matrix, terms, scoring[short], null)
        entangled[short] = active[short] & matrix.raw_support(null)

    converged &= ~np.isnan(auxiliary).any(1)
    covariance, variances, df = _uncertainty(likelihood, models, beta, jackknife)
    return Final(
        converged,
        models.rank(matrix),
        coefficients,
        np.where(active & ~separated, variances, np.nan),
        df,
        scoring,
        limiting,
        auxiliary,
        models.deviance,
        aliased,
        entangled,
        separated,
        Solved(columns, beta, covariance),
    )


def _uncertainty(
    likelihood: Likelihood, models: Solutions, beta: Floats, jackknife: Jackknife | None
) -> tuple[Floats, Floats, Floats]:
    """The solver's (m, k, k) covariance, the (m, p) variances in raw units, and the tests' (m,) degrees of freedom."""
    matrix, replicate, columns = likelihood.matrix, models.replicate, models.columns
    covariance = models.covariance
    if not likelihood.hessian_is_information:
        covariance = inverse(likelihood.information(replicate, columns, beta))
    dispersion: Floats = np.ones(len(models))
    df: Floats = np.full(len(models), np.inf)
    if likelihood.estimates_dispersion:
        df = likelihood.size[replicate] - models.rank(matrix)
        if likelihood.quadratic:
            dispersion = models.deviance / np.where(df > 0, df, np.nan)
        else:
            dispersion = likelihood.dispersion(replicate, columns, beta)
        covariance = covariance * dispersion[:, None, None]
    variances = matrix.raw_variances(columns, likelihood.reported_covariance(columns, beta, covariance))
    if jackknife is None:
        return covariance, variances, df
    covariance = jackknife.covariance(likelihood, replicate, columns, beta, dispersion)
    robust = matrix.raw_variances(columns, likelihood.reported_covariance(columns, beta, covariance))
    return (
        covariance,
        np.where(robust < SWAMPED * variances, robust, np.nan),
        jackknife.count(likelihood, replicate) - 1,
    )
