"""A selection's methods for predicting and scoring rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelMatrix

from glmstab.arrays import dense
from glmstab.design.columns import as_model_matrix
from glmstab.errors import GlmstabError
from glmstab.metrics import Metric
from glmstab.results.estimates import ModelEstimates
from glmstab.results.new_data import evaluate, predict
from glmstab.results.readable import noted
from glmstab.summaries.arguments import confidence_level
from glmstab.summaries.model.wald import caveat


class Predicting(ModelEstimates):
    _metrics: tuple[Metric, ...]

    def model_matrix(self, newdata: Any = None) -> ModelMatrix:
        """Return the selected model's design matrix, as R's `model.matrix` does.

        New rows are coded with the knots, centres and factor levels that this fit learned.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            The rows to code, as a frame or a dict of columns. By default, the analysed rows.

        Returns
        -------
        ModelMatrix
            formulaic's wrapper of a data frame, with one row per row of the data and one column per coefficient, under
            R's labels.

        Examples
        --------
        >>> fit.model_matrix().head(3)
           (Intercept)   age    sbp
        0          1.0  32.0  106.0
        1          1.0  38.0  133.0
        2          1.0  52.0  134.0
        """
        columns, learned = (
            self._own(self._fitted.columns, "model matrix"),
            self._own(self._fitted.learned, "model matrix"),
        )
        index: pd.Index | None = self._design.index
        if newdata is not None:
            learned = learned.apply(newdata, terms=self._own(self._fitted.fits.selected, "terms")[0])
            index = newdata.index if isinstance(newdata, pd.DataFrame) else None
        X = learned.X if learned.X.ndim == 2 else learned.X[0]
        return as_model_matrix(pd.DataFrame(dense(X[:, columns]), index, self.coefficients.index.tolist()))

    def predict(
        self,
        newdata: Any = None,
        type: str = "response",
        interval: bool = False,
        time: float | Iterable[float] | None = None,
        *,
        level: float = 0.95,
    ) -> Any:
        """Predict for new rows, or for the analysed rows.

        The default is the scale of the response, where R's `predict.glm` defaults to the link. An incomplete row gets
        NaN, unless the procedure imputes.

        Parameters
        ----------
        newdata : DataFrame or dict or Series, optional
            The rows. One row can be a dict of scalars, or a Series. By default, the analysed rows.
        type : str, default "response"
            One of these:

            - `"response"`: a GLM's mean, each level's probability for an ordinal model, a Cox model's relative hazard,
              or the exponential of a parametric survival model's linear predictor.
            - `"link"`: the linear predictor.
            - `"survival"`: for a survival model, the probability of no event by `time`.
        interval : bool, default False
            Whether to add standard errors and confidence limits. They are for the expected value, not for a new
            response, and take the model as given.
        time : float or list of float, optional
            The times for `"survival"`. By default, the procedure's `horizon`.
        level : float, default 0.95
            The confidence level.

        Returns
        -------
        Series or DataFrame
            A Series named `prediction`, with one value per row and the index of a pandas frame. An ordinal model's
            probabilities are a frame with one column per `level`, and a list of times gives one column per `time`.

            With `interval=True` it is a frame with the columns `prediction`, `se`, `lower` and `upper`. Any levels or
            times are then a second level of the index.

        Examples
        --------
        >>> fit.predict(clinics.head(3)).round(3)
        0    0.157
        1    0.291
        2    0.336
        Name: prediction, dtype: float64

        For one patient, only the selected model's variables are needed:

        >>> fit.predict({"age": 60, "sbp": 140}, interval=True)
           prediction    se  lower  upper
        0       0.397 0.024  0.352  0.444
        The limits ignore the selection, so they flatter. The bootstrap's
        `coefficients()` shows how far the estimates move when the whole procedure is
        repeated.
        """
        self._require_model("predictions")
        if not isinstance(interval, bool | np.bool_):
            raise GlmstabError(f"`interval` must be True or False, not {interval!r}.")
        if not interval:
            return predict(self._design, self._fitted, newdata, type, time, None)
        if self._fitted.penalised:
            fix = "The bootstrap's `instability()` shows how far each prediction moves."
            raise GlmstabError("Penalised and shrunken estimates have no standard errors, so no limits.", fix=fix)
        said = caveat(self.procedure, self._details("limits"), "The limits")
        gaps = "They take a new row's own imputed values as known." * self._design.recipe.impute
        return noted(predict(self._design, self._fitted, newdata, type, time, confidence_level(level)), said, gaps)

    def evaluate(self, newdata: Any) -> pd.Series:
        """Score the model on new rows.

        It gives the estimates of `validate` without their confidence limits.

        Parameters
        ----------
        newdata : DataFrame or dict
            The rows, with the response. Incomplete rows are left out with a warning, unless the procedure imputes.

        Returns
        -------
        Series
            One score per `metric`: the procedure's metrics, or the family's usual ones if it has none.

        Examples
        --------
        >>> early = clinics.clinic <= "C20"
        >>> developed = gs.select("y ~ age + trt + smoker + bmi + sbp", clinics[early])
        >>> developed.evaluate(clinics[~early]).round(3)
        metric
        auc         0.641
        brier       0.199
        log_loss    0.587
        r2         -0.015
        citl       -0.590
        slope       1.280
        Name: test, dtype: float64
        """
        self._require_model("performance")
        return evaluate(self._design, self._fitted, self._metrics, newdata)
