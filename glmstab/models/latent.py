"""The standard distributions behind an ordinal response's thresholds, and behind a log survival time."""

import numpy as np
from scipy import special

from glmstab.arrays import LARGEST_EXPONENT, Floats

_ROOT_TWO_PI = np.sqrt(2 * np.pi)


class Latent:
    """Its density is log-concave, which makes both likelihoods convex (Pratt, 1981)."""

    most_decay = 1.0  # a bound on `decay`, in all rows that have any curvature to speak of
    decay_of_events = 1.0  # how quickly the curvature of minus the log of the distribution function falls to the left

    def at(self, z: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The distribution function, its complement, the density, and the slope of the density's logarithm."""
        raise NotImplementedError

    def quantile(self, share: Floats) -> Floats:
        raise NotImplementedError

    def losses(self, z: Floats, event: Floats) -> tuple[Floats, Floats, Floats]:
        """Minus the log of the density where `event` is 1, and of the upper tail where it is 0; and two derivatives."""
        raise NotImplementedError

    def decay(self, z: Floats, event: Floats) -> Floats | float:
        """How quickly the second derivative of `losses` can fall as z moves; see docs/development/numerics.md."""
        return 1.0


class Logistic(Latent):
    def at(self, z: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        below = np.exp(z.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT))
        above = 1 / (1 + below)
        below *= above
        return below, above, below * above, above - below

    def quantile(self, share: Floats) -> Floats:
        return special.logit(share)

    def losses(self, z: Floats, event: Floats) -> tuple[Floats, Floats, Floats]:
        below, above, density, _ = self.at(z)
        tails = 1 + event
        loss = np.maximum(z - LARGEST_EXPONENT, 0) - np.log(above)
        return tails * loss - event * z, tails * below - event, tails * density


class SmallestExtreme(Latent):
    """The logarithm of an exponential variable."""

    def at(self, z: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        hazard = np.exp(z.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT))
        above = np.exp(-hazard)
        return -np.expm1(-hazard), above, hazard * above, 1 - hazard

    def quantile(self, share: Floats) -> Floats:
        return np.log(-np.log1p(-share))

    def losses(self, z: Floats, event: Floats) -> tuple[Floats, Floats, Floats]:
        hazard = np.exp(np.minimum(z, LARGEST_EXPONENT))
        return hazard - event * z, hazard - event, hazard


class Normal(Latent):
    most_decay, decay_of_events = 10.0, 0.0
    _FURTHEST = 40  # beyond this the density underflows
    _MEAN_EXCESS = 0.8  # above that of the half-normal

    def at(self, z: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        z = z.clip(-self._FURTHEST, self._FURTHEST)
        tail = special.ndtr(-np.abs(z))
        between = 1 - 2 * tail  # added to the side that has the larger share; `where` would be slower
        return tail + between * (z > 0), tail + between * (z < 0), np.exp(-0.5 * z * z) / _ROOT_TWO_PI, -z

    def quantile(self, share: Floats) -> Floats:
        return special.ndtri(share)

    def losses(self, z: Floats, event: Floats) -> tuple[Floats, Floats, Floats]:
        loss, first, second = z * z / 2 + np.log(_ROOT_TWO_PI), z.copy(), np.ones_like(z)
        censored = np.broadcast_to(event == 0, z.shape)
        tail = special.log_ndtr(-z[censored])
        hazard = np.exp(-loss[censored] - tail)
        loss[censored], first[censored], second[censored] = -tail, hazard, (hazard * (hazard - z[censored])).clip(0, 1)
        return loss, first, second

    def decay(self, z: Floats, event: Floats) -> Floats:
        return (1 - event) * (np.maximum(-z, 0) + self._MEAN_EXCESS)


# The distribution whose distribution function is each link's inverse.
OF_LINK: dict[str, Latent] = {"logit": Logistic(), "probit": Normal(), "cloglog": SmallestExtreme()}
