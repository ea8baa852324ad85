"""A selected model as a statsmodels result. Nothing else in the package imports statsmodels' models."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM, GLMResults, GLMResultsWrapper

from glmstab.fit import Likelihood
from glmstab.models.base import Reported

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


class SelectedGLMResults(GLMResults):
    """A result that was not fitted by statsmodels, whose solver loses badly scaled columns."""

    def __init__(self, model: GLM, reported: Reported) -> None:
        scale, use_t = reported.dispersion, bool(np.isfinite(reported.df))
        super().__init__(model, reported.coefficients, reported.covariance / scale, scale, use_t=use_t)
        self._reported, self.df_resid_inference = reported, reported.df
        self.method, self.converged, self.fit_history = "glmstab", True, {"iteration": 0}
        if reported.jackknifed:
            self.cov_type, self.cov_kwds = "jackknife", {"description": "Standard errors are the cluster jackknife's."}

    @property
    def deviance(self) -> float:
        return self._reported.deviance

    @property
    def llf(self) -> float:
        return self._reported.log_likelihood(None)

    @property
    def llnull(self) -> float:
        return self._reported.log_likelihood(np.asarray(self.null))

    @property
    def aic(self) -> float:
        return -2 * self.llf + 2 * self._reported.parameters

    @property
    def bic(self) -> float:
        return -2 * self.llf + np.log(self.model.wnobs) * self._reported.parameters

    bic_llf = bic

    def predict(self, exog: Any = None, transform: bool = True, *arguments: Any, **keywords: Any) -> Any:
        exog, keywords = self._by_name(exog, keywords)
        return super().predict(exog, transform, *arguments, **keywords)

    def get_prediction(self, exog: Any = None, *arguments: Any, **keywords: Any) -> Any:
        exog, keywords = self._by_name(exog, keywords)
        return super().get_prediction(exog, *arguments, **keywords)

    def _by_name(self, exog: Any, keywords: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """A frame holds the data's columns, or else the design matrix's. Only an array is taken by position."""
        if exog is None or isinstance(exog, np.ndarray | list | tuple):
            return exog, keywords
        labels = self.model.exog_names
        if isinstance(exog, pd.Series):
            exog = exog.to_frame().T.infer_objects() if len(exog.index.intersection(labels)) else exog.to_frame()
        if isinstance(exog, pd.DataFrame) and "(Intercept)" in exog:
            return exog[labels], keywords
        X, offset = self._reported.columns_for(exog)
        if keywords.get("offset") is None and keywords.get("exposure") is None:
            keywords = keywords | {"offset": offset}
        return pd.DataFrame(X, exog.index if isinstance(exog, pd.DataFrame) else None, labels), keywords


def statsmodels_glm(family: Any, glm: Likelihood, reported: Reported) -> Any:
    """For a likelihood with one replicate."""
    X, used = reported.X, glm.weights[0] > 0
    if X.shape[1] == 0:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of unusual links
        model = GLM(
            pd.Series(glm.y.reshape(-1)[used], X.index[used], name=reported.response),
            X[used],
            family.given(reported.auxiliary).statsmodels_family(families, _LINKS[family.link.name]()),
            offset=None if glm.offset is None else glm.offset.reshape(-1)[used],
            var_weights=glm.prior[used],
            freq_weights=glm.counts[0, used],
        )
    model.df_model, model.df_resid = reported.rank - 1, glm.size[0] - reported.rank
    model.scaletype = "X2" if glm.estimates_dispersion else reported.dispersion
    return GLMResultsWrapper(SelectedGLMResults(model, reported))
