"""A selection's terms, estimates and measures of fit."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from glmstab.design import Design
from glmstab.errors import GlmstabError
from glmstab.learners.learner import Fitted
from glmstab.learners.selected import SelectedModel
from glmstab.procedure import Mfp, Procedure
from glmstab.report.selection import auxiliary
from glmstab.summaries.forms import powers_of


class ModelEstimates:
    procedure: Procedure
    _design: Design
    _fitted: Fitted

    @property
    def failure(self) -> str | None:
        """Why this replicate failed, or None if it did not.

        Only a model from `res.replicate(i)` can have failed. It then has no terms, estimates or predictions.

        Examples
        --------
        >>> print(fit.failure)
        None
        """
        return self._fitted.fits.failure[0] or None

    @property
    def terms(self) -> tuple[str, ...]:
        """The labels of the selected terms.

        A tuple of R's labels, without the intercept. It is empty for the empty model, and for a replicate that
        failed.

        Examples
        --------
        >>> fit.terms
        ('age', 'sbp')
        """
        fits = self._fitted.fits
        if not fits.usable[0]:
            return ()
        return tuple(self._design.terms.labels[term] for term in np.flatnonzero(self._own(fits.selected, "terms")[0]))

    @property
    def coefficients(self) -> pd.Series:
        """The estimated coefficients, as R's `coef` gives them.

        A Series indexed by `coefficient`. A value that is aliased is NaN, and one that diverges under separation
        is infinite.

        Examples
        --------
        >>> fit.coefficients.round(3)
        coefficient
        (Intercept)   -4.896
        age            0.013
        sbp            0.026
        Name: estimate, dtype: float64
        """
        values = self._own(self._fitted.fits.estimates, "coefficients").coefficients[0]
        columns = np.flatnonzero(self._own(self._fitted.columns, "coefficients"))
        labels = pd.Index([self._design.terms.column_labels[column] for column in columns], name="coefficient")
        return pd.Series(values[columns], labels, name="estimate")

    @property
    def auxiliary(self) -> pd.Series:
        """The estimated parameters other than the coefficients.

        A Series indexed by `parameter`: a negative binomial's `theta`, a parametric survival model's `scale`,
        or an ordinal model's thresholds. It is empty for other models.

        Examples
        --------
        >>> counts = gs.select("visits ~ age + offset(log(years)) | negbin", clinics)
        >>> counts.auxiliary.round(1)
        parameter
        theta    11.2
        Name: estimate, dtype: float64
        """
        self._own(self._fitted.rank, "parameters")
        values = auxiliary(self._design, self._fitted)
        return pd.Series(values, dtype=float, name="estimate").rename_axis("parameter")

    @property
    def deviance(self) -> float:
        """The residual deviance, as R's `glm` gives it.

        For a survival or ordinal model it is minus twice the log likelihood, which for a Cox model is the partial one.

        Examples
        --------
        >>> round(fit.deviance, 1)
        744.6
        """
        return float(self._own(self._fitted.deviance, "deviance"))

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased, as in R's `glm`.

        It counts any intercept, but not the `auxiliary` parameters.

        Examples
        --------
        >>> fit.rank
        3
        """
        return int(self._own(self._fitted.rank, "rank"))

    @property
    def aic(self) -> float:
        """Akaike's information criterion, as R's `AIC` gives it.

        Its penalty is 2 per parameter, whichever criterion selected the model. It is NaN for a quasi family.

        Examples
        --------
        >>> round(fit.aic, 1)
        750.6
        """
        return float(self._own(self._fitted.aic, "AIC"))

    @property
    def penalty(self) -> float | None:
        """The lambda of `lasso` or `ridge`, on glmnet's scale.

        It is the tuned value unless the procedure fixed one, and None for any other search.

        Examples
        --------
        >>> round(gs.select("y ~ age + trt + sbp | ridge, seed=1", clinics).penalty, 3)
        0.038
        """
        return self._fitted.penalty

    @property
    def shrinkage(self) -> float | None:
        """The factor by which the coefficients were shrunken.

        It comes from the option `shrink` or from `res.shrunken()`, and is None without them.

        Examples
        --------
        >>> shrunken = gs.select("y ~ age + trt + sbp | shrink, seed=1", clinics)
        >>> round(shrunken.shrinkage, 2)
        0.8
        """
        return self._fitted.shrinkage

    @property
    def powers(self) -> dict[str, tuple[float, ...]]:
        """The powers that `mfp` chose for each variable.

        A dict of tuples: `()` for a variable that is out, and `(1,)` for one that is linear. A power of 0
        is the logarithm. With any other search, asking for them is an error.

        Examples
        --------
        >>> curves = gs.select("visits ~ fp(years) + fp(age) + chol | poisson", clinics)
        >>> curves.powers
        {'years': (0,), 'age': (1,), 'chol': ()}
        """
        if not isinstance(self.procedure.search, Mfp):
            raise GlmstabError("Only `mfp` chooses powers.", fix="Write `fp(x)` in the formula.")
        self._require_model("powers")
        return powers_of(self._design, self._fitted.fits)

    @cached_property
    def model(self) -> Any:
        """The selected GLM as a fitted statsmodels result.

        Use it for residuals and other diagnostics. Survival, ordinal, pooled and averaged models have none.

        Examples
        --------
        >>> fit.model.resid_pearson.head(3).round(2)
        0   -0.43
        1   -0.64
        2   -0.71
        dtype: float64
        """
        return self._own(self._fitted.statsmodels, "statsmodels fit")()

    def _details(self, what: str) -> SelectedModel:
        return self._own(self._fitted.details, what)

    def _require_model(self, what: str) -> None:
        if not self._fitted.fits.usable[0]:
            raise GlmstabError(f"This replicate failed, so it has no {what}: {self.failure}")

    def _own(self, value: Any, what: str) -> Any:
        self._require_model(what)
        if value is None:
            model = "this model" if self._fitted.has_coefficients else "a learner of your own"
            model = "a pooled or averaged model" if self._fitted.details and self._fitted.details.combination else model
            raise GlmstabError(f"glmstab has no {what} for {model}.")
        return value
