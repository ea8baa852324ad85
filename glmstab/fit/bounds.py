"""A lower bound on the deviance of a model that has not been fitted. docs/development/numerics.md derives it."""

import numpy as np

from glmstab.arrays import Floats
from glmstab.fit.likelihood import Likelihood
from glmstab.fit.solutions import Solutions

_SHORTEST_MOVE = 1e-3  # below this the charge's formula cancels, and a longer move only loosens the bound


def curvature_floor(
    likelihood: Likelihood, parents: Solutions, direction: Floats, statistic: Floats, drops: bool, doubt: Floats
) -> Floats:
    """From a move's Wald or score statistic and its change in beta, for a self-concordant likelihood.

    It is a point of the dual problem, in which every row is charged as if it moved as far as any does. The
    charge is raised by the `doubt`, which is the relative error that rounding may have left in the covariance.
    """
    own, at = np.sqrt(parents.gain), (parents.replicate, parents.columns, parents.beta)
    if drops:
        length, far = np.sqrt(statistic), likelihood.longest_move(*at, direction)
        share = np.where(far > 0, -np.expm1(-far) / far, 1)
        reward, length = 2 * share * length * (length - own), own + share * length
        far = share * far + likelihood.rough_move(*at, parents.step)
    else:
        reward, length = 0 * own, np.sqrt(parents.gain + statistic)
        far = likelihood.longest_move(*at, parents.step + direction)
    return parents.deviance + reward - charge(length**2, far) * (1 + doubt)


def charge(squared_length: Floats, far: Floats) -> Floats:
    """What a move of the dual point costs, given its squared length under the Hessian and how `far` any row goes."""
    far = np.maximum(far, _SHORTEST_MOVE)
    return np.where(far < 1, 2 * squared_length * ((1 - far) * np.log1p(-far) + far) / far**2, np.inf)
