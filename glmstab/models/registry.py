"""Every kind of model, by the word that names it in a procedure."""

from typing import TypeVar

from glmstab.models.base import ModelKind, ResponseType
from glmstab.models.glm.binomial import Binomial, QuasiBinomial
from glmstab.models.glm.continuous import Gamma, Gaussian, InverseGaussian
from glmstab.models.glm.counts import Poisson, QuasiPoisson
from glmstab.models.glm.family import Family
from glmstab.models.glm.negbin import NegativeBinomial
from glmstab.models.ordinal.kind import Ordinal
from glmstab.models.survival.cox import Cox
from glmstab.models.survival.parametric import Exponential, LogLogistic, LogNormal, Weibull

__all__ = ["INFERRED", "KINDS", "Family", "register"]

Kind = TypeVar("Kind", bound=type[ModelKind])

_BUILT_IN: tuple[type[ModelKind], ...] = (
    *(Gaussian, Binomial, Poisson, NegativeBinomial, Gamma, InverseGaussian, QuasiPoisson, QuasiBinomial),
    *(Cox, Weibull, Exponential, LogNormal, LogLogistic, Ordinal),
)
KINDS = {kind.name: kind for kind in _BUILT_IN}
# The kind for each type of response, where none is named.
INFERRED: dict[ResponseType, type[ModelKind]] = {
    "numbers": Gaussian,
    "events": Binomial,
    "times": Cox,
    "levels": Ordinal,
}


def register(kind: Kind) -> Kind:
    """A class decorator, after which a procedure can name the kind."""
    KINDS[kind.name] = kind
    return kind
