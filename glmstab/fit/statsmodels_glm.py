"""A selected model as a statsmodels result. Nothing else in the package imports statsmodels' models."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM

from glmstab.arrays import Floats
from glmstab.fit.problem import Problem

_LINKS = {
    "identity": families.links.Identity,
    "log": families.links.Log,
    "logit": families.links.Logit,
    "probit": families.links.Probit,
    "cloglog": families.links.CLogLog,
    "cauchit": families.links.Cauchy,
    "sqrt": families.links.Sqrt,
    "inverse": families.links.InversePower,
    "1/mu^2": families.links.InverseSquared,
}
_FAMILIES = {
    "gaussian": families.Gaussian,
    "binomial": families.Binomial,
    "poisson": families.Poisson,
    "negbin": families.Poisson,  # its limit, for an infinite theta
    "gamma": families.Gamma,
    "inverse.gaussian": families.InverseGaussian,
}


def statsmodels_glm(problem: Problem, X: pd.DataFrame, response: str, linear: Floats, theta: float, hold: bool) -> Any:
    """Fit `X` to the rows of a problem with one replicate, from the (n,) `linear` predictor; or `hold` it there."""
    if X.shape[1] == 0:
        return None
    used = problem.weights[0] > 0
    offset = np.zeros(len(X)) if problem.offset is None else problem.offset.reshape(-1)
    X, counts, link = X[used], problem.counts[0, used], _LINKS[problem.family.link.name]()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of unusual links and separation, which the summary has named
        if np.isfinite(theta):
            family = families.NegativeBinomial(link, alpha=1 / theta, check_link=False)
        else:
            family = _FAMILIES[problem.family.distribution](link, check_link=False)
        model = GLM(
            pd.Series(problem.y.reshape(-1)[used], X.index, name=response),
            X,
            family,
            offset=None if problem.offset is None else offset[used],
            var_weights=problem.prior[used],
            freq_weights=counts,
        )
        length = np.linalg.norm(X, axis=0)
        start = np.linalg.lstsq(X.to_numpy() / length, (linear - offset)[used])[0] / length
        scale = "X2" if problem.family.estimates_dispersion else 1.0
        if hold:
            return model.fit(start, maxiter=0, method="bfgs", max_start_irls=0, scale=scale)
        return model.fit(start, scale=scale)
