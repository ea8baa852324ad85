"""A batch of predictions, and what every set of weights that scores it can share."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.families import Family
from glmstab.metrics.ranking import Ranking
from glmstab.metrics.rows import Derivatives, canonical_derivatives, entropy, log_losses, rows_of

_UNITLESS_LINKS = ("logit", "probit", "cloglog", "cauchit", "log")


@dataclass(frozen=True, eq=False)
class Predictions:
    family: Family
    y: Floats  # (n,) or (b, n); a binomial one is a proportion
    mean: Floats  # (b, n)
    linear: Floats  # (b, n) with the offset
    offset: Floats | None = None  # (n,) or (b, n)
    theta: Floats | None = None  # (b,) of the negative binomial; None is the Poisson limit

    def __len__(self) -> int:
        return len(self.mean)

    def take(self, which: Ints | slice) -> "Predictions":
        return replace(
            self,
            y=rows_of(self.y, which),
            mean=self.mean[which],
            linear=self.linear[which],
            offset=rows_of(self.offset, which),
            theta=None if self.theta is None else self.theta[which],
        )

    def against(self, y: Floats) -> "Predictions":
        return replace(self, y=y)

    @property
    def binomial(self) -> bool:
        return self.family.distribution == "binomial"

    @property
    def shape_parameter(self) -> Floats | float:
        """Theta, ready to broadcast over rows."""
        return np.inf if self.theta is None else self.theta[:, None]

    @cached_property
    def unit(self) -> Floats:
        """(b,) the size against which a change in the linear predictor is large or small."""
        if self.family.link.name in _UNITLESS_LINKS:
            return np.ones(len(self))
        return np.maximum(self.linear.max(axis=1), -self.linear.min(axis=1))

    @cached_property
    def resolution(self) -> Floats:
        """(b,) linear predictors this close are equal but for rounding."""
        return self.unit * (1e-8 if self.family.link.name in _UNITLESS_LINKS else 1e-12)

    @cached_property
    def fitted_part(self) -> Floats:
        """The linear predictor without its offset: what a calibration slope multiplies."""
        return self.linear if self.offset is None else self.linear - self.offset

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.linear, self.resolution)

    @cached_property
    def residuals(self) -> Floats:
        return self.y - self.mean

    @cached_property
    def derivatives(self) -> Derivatives:
        """Under a canonical link."""
        if self.family.link.name == "logit":
            return canonical_derivatives(self.family, self.y, self.linear.copy())
        return self.residuals, np.ones(1) if self.family.least_squares else self.mean

    @cached_property
    def squared_errors(self) -> Floats:
        return np.square(self.residuals)

    @cached_property
    def log_losses(self) -> Floats:
        return log_losses(self.family, self.y, self.linear)

    @cached_property
    def deviances(self) -> Floats:
        if self.binomial:
            return 2 * (self.log_losses - entropy(self.y))
        if self.family.distribution == "gaussian":
            return self.squared_errors
        return self.family.unit_deviance(self.y, self.mean, self.shape_parameter)
