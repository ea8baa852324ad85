"""The regression of the response on a batch of linear predictors, by the model's own likelihood."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import TINY, Bools, Floats, Ints
from glmstab.fit import Likelihood, Solutions, fit
from glmstab.fit.likelihood import Sums
from glmstab.fit.lines import INTERCEPT, SLOPE, Lines
from glmstab.fit.newton import Start
from glmstab.fit.separation import undetermined_by_separation
from glmstab.fit.solver import fit_from
from glmstab.metrics.scored import Scored

# In points of AIC per row. Either leaves about seven digits of a slope, since an exact step doubles the digits.
_AFTER_EXACT_STEPS, _OTHERWISE = 2e-12, 2e-16


@dataclass(frozen=True, eq=False)
class Regressor:
    """The fitted part of each replicate's predictions is `centre + spread * x`, as `Lines` wants it."""

    x: Floats  # (b, n)
    centre: Floats  # (b,)
    spread: Floats  # (b,)

    @classmethod
    def of(cls, scored: Scored) -> "Regressor":
        centre = np.nan_to_num(scored.average(scored.predictions.fitted_part))
        x = scored.predictions.fitted_part - centre[:, None]
        spread = np.maximum(x.max(axis=1), -x.min(axis=1)) + TINY
        x *= 1 / spread[:, None]
        return cls(x, centre, spread)


@dataclass(frozen=True, eq=False)
class Recalibration:
    """Fits over `Lines`, with or without a slope. Properties have a row per replicate, NaN if it has no fit."""

    likelihood: Likelihood
    models: Solutions

    @classmethod
    def fit(
        cls,
        likelihood: Likelihood,
        wanted: Bools,
        sloped: bool,
        near: tuple[Floats, Floats] | None = None,
        known: Sums | None = None,
    ) -> "Recalibration":
        """For the `wanted` replicates. `near` holds (b, 2) coefficients and (b, q) auxiliaries to start from.

        `known` holds the likelihood's sums there, for all replicates and both columns.
        """
        assert isinstance(likelihood.matrix, Lines)
        replicate = np.flatnonzero(wanted)
        active = np.tile([likelihood.matrix.intercept, sloped], (len(replicate), 1))
        precision = np.inf if likelihood.quadratic else _AFTER_EXACT_STEPS if likelihood.self_concordant else _OTHERWISE
        precision *= likelihood.matrix.n
        if near is None:
            return cls(likelihood, fit(likelihood, replicate, active, precision))
        columns = likelihood.columns(replicate, active)
        if (careful := likelihood.fit_with_care(replicate, columns, precision, False)) is not None:
            return cls(likelihood, careful)
        # A start of NaN fails at once, and that replicate is then fitted from scratch.
        beta, k = likelihood.parameters(replicate, columns, *(values[replicate] for values in near)), columns.shape[1]
        if known is not None:
            known = known[0][replicate] + 0 * beta[:, 0], known[1][replicate, :k], known[2][replicate, :k, :k]
        return cls(likelihood, fit_from(likelihood, Start(replicate, columns, beta, known=known), precision))

    def _spread_out(self, values: Floats) -> Floats:
        every = np.full((len(self.likelihood.counts), *values.shape[1:]), np.nan)
        converged = ~np.isnan(self.models.deviance)
        every[self.models.replicate[converged]] = values[converged]
        return every

    @cached_property
    def _coefficients(self) -> Floats:
        return self._spread_out(self.likelihood.coefficients(self.models.columns, self.models.optimum))

    @property
    def level(self) -> Floats:
        return self._coefficients[:, INTERCEPT]

    @property
    def tilt(self) -> Floats:
        """The coefficient of x."""
        return self._coefficients[:, SLOPE]

    @cached_property
    def deviance(self) -> Floats:
        return self._spread_out(self.models.deviance)

    @cached_property
    def auxiliary(self) -> Floats:
        models = self.models
        return self._spread_out(self.likelihood.auxiliary(models.replicate, models.columns, models.optimum))

    @cached_property
    def separated(self) -> Ints:
        """The replicates whose predictions order the responses perfectly, so that no finite slope is best."""
        return self.models.replicate[undetermined_by_separation(self.likelihood, self.models)[:, SLOPE]]
