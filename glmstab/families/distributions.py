"""R's families: a variance function, a deviance and a link."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from glmstab.arrays import Floats
from glmstab.families.links import LINKS, Link

_BINOMIAL_LINKS = ("logit", "probit", "cloglog", "cauchit", "log")
_COUNT_LINKS = ("log", "identity", "sqrt")

# The links that each family takes; the first is its default.
FAMILY_LINKS = {
    "gaussian": ("identity", "log", "inverse"),
    "binomial": _BINOMIAL_LINKS,
    "poisson": _COUNT_LINKS,
    "negbin": _COUNT_LINKS,
    "gamma": ("inverse", "identity", "log"),
    "inverse.gaussian": ("1/mu^2", "inverse", "identity", "log"),
    "quasipoisson": _COUNT_LINKS,
    "quasibinomial": _BINOMIAL_LINKS,
}

_VARIANCE_POWER = {"gaussian": 0, "poisson": 1, "gamma": 2, "inverse.gaussian": 3}


@dataclass(frozen=True)
class Family:
    """`theta` is the negative binomial's shape, in any shape that broadcasts; other families take none."""

    name: str
    link: Link

    @property
    def quasi(self) -> bool:
        return self.name.startswith("quasi")

    @property
    def distribution(self) -> str:
        """The family whose variance function and deviance this one has."""
        return self.name.removeprefix("quasi")

    @property
    def discrete(self) -> bool:
        return self.distribution in ("binomial", "poisson", "negbin")

    @property
    def estimates_dispersion(self) -> bool:
        return self.name not in ("binomial", "poisson", "negbin")

    @property
    def least_squares(self) -> bool:
        return self.name == "gaussian" and self.link.name == "identity"

    @property
    def canonical(self) -> bool:
        """Least squares, the logit or the Poisson's log: links under which a row's gradient is its residual."""
        return self.least_squares or (self.distribution, self.link.name) in (("binomial", "logit"), ("poisson", "log"))

    @property
    def linear_range(self) -> tuple[float, float]:
        """The linear predictors that give a mean that the family can have."""
        if self.distribution == "binomial":
            return -np.inf, 0 if self.link.name == "log" else np.inf
        return -np.inf if self.distribution == "gaussian" or self.link.name == "log" else 0, np.inf

    def variance(self, mu: Floats, theta: Floats | float = np.inf) -> Floats:
        if self.distribution == "binomial":
            return mu * (1 - mu)
        if self.distribution == "negbin":
            return mu + mu**2 / theta
        return mu ** _VARIANCE_POWER[self.distribution]

    def variance_slope(self, mu: Floats, theta: Floats | float = np.inf) -> Floats:
        if self.distribution == "binomial":
            return 1 - 2 * mu
        if self.distribution == "negbin":
            return 1 + 2 * mu / theta
        power = _VARIANCE_POWER[self.distribution]
        return power * mu ** max(power - 1, 0)

    def unit_deviance(self, y: Floats, mu: Floats, theta: Floats | float = np.inf) -> Floats:
        """Each row's deviance at weight 1. A binomial `y` is a proportion."""
        match self.distribution:
            case "gaussian":
                return (y - mu) ** 2
            case "binomial":
                return 2 * (special.rel_entr(y, mu) + special.rel_entr(1 - y, 1 - mu))
            case "poisson":
                return 2 * special.kl_div(y, mu)
            case "negbin":
                finite = np.minimum(theta, 1e100)  # an infinite theta is the Poisson limit
                return 2 * (special.rel_entr(y, mu) - (y + finite) * np.log1p((y - mu) / (mu + finite)))
            case "gamma":
                return 2 * ((y - mu) / mu - np.log(y / mu))
            case _:
                return (y - mu) ** 2 / (y * mu**2)


def get_family(name: str, link: str | None = None) -> Family:
    return Family(name, LINKS[link or FAMILY_LINKS[name][0]])
