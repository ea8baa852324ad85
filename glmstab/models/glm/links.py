"""R's link functions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from glmstab.arrays import LARGEST_EXPONENT, Floats

# A probability of exactly 0 or 1 is moved this far in before its logarithm is taken, as in R.
EDGE = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Link:
    name: str
    linear: Callable[[Floats], Floats]  # from the mean to the linear predictor
    mean: Callable[[Floats], Floats]  # and back
    slope: Callable[[Floats], Floats]  # the mean's derivative, given the linear predictor
    second_derivative: Callable[[Floats], Floats]  # its second derivative
    unitless: bool = True  # whether the linear predictor is free of the response's units

    def complement(self, eta: Floats) -> Floats:
        """One minus a probability, accurate where that is near 1."""
        if self.name == "cloglog":
            return np.exp(-_exp(eta))
        return -np.expm1(eta) if self.name == "log" else self.mean(-eta)

    def __reduce__(self) -> tuple[Callable[[str], "Link"], tuple[str]]:
        return _named, (self.name,)


def _named(name: str) -> Link:
    return LINKS[name]


def _exp(eta: Floats) -> Floats:
    return np.exp(np.clip(eta, -LARGEST_EXPONENT, LARGEST_EXPONENT))


def _logistic(eta: Floats) -> Floats:
    return 1 / (1 + _exp(-eta))


def _logistic_density(eta: Floats) -> Floats:
    small = np.exp(-np.abs(eta))
    return small / (1 + small) ** 2


def _normal_density(eta: Floats) -> Floats:
    return np.exp(-0.5 * eta**2) / np.sqrt(2 * np.pi)


def _gumbel_density(eta: Floats) -> Floats:
    return np.exp(eta - _exp(eta))


LINKS = {
    link.name: link
    for link in (
        Link("identity", np.positive, np.positive, np.ones_like, np.zeros_like, False),
        Link("log", np.log, _exp, _exp, _exp),
        Link("logit", special.logit, _logistic, _logistic_density, lambda e: -np.tanh(e / 2) * _logistic_density(e)),
        Link("probit", special.ndtri, special.ndtr, _normal_density, lambda e: -e * _normal_density(e)),
        Link(
            "cloglog",
            lambda mu: np.log(-np.log1p(-mu)),
            lambda e: -np.expm1(-_exp(e)),
            _gumbel_density,
            lambda e: _gumbel_density(e) * (1 - _exp(e)),
        ),
        Link(
            "cauchit",
            lambda mu: np.tan(np.pi * (mu - 0.5)),
            lambda e: np.arctan2(1, -e) / np.pi,
            lambda e: 1 / (np.pi * (1 + e**2)),
            lambda e: -2 * e / (np.pi * (1 + e**2) ** 2),
        ),
        Link("sqrt", np.sqrt, np.square, lambda e: 2 * e, lambda e: np.full_like(e, 2), False),
        Link("inverse", lambda mu: 1 / mu, lambda e: 1 / e, lambda e: -1 / e**2, lambda e: 2 / e**3, False),
        Link(
            "1/mu^2", lambda mu: mu**-2.0, lambda e: e**-0.5, lambda e: -0.5 * e**-1.5, lambda e: 0.75 * e**-2.5, False
        ),
    )
}
