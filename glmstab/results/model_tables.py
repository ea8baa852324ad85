"""A selection's tables: its search, its rivals, and its coefficients, tests and effects."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from glmstab.report.selection import held_at
from glmstab.results.estimates import ModelEstimates
from glmstab.results.readable import noted, readable
from glmstab.summaries import arguments
from glmstab.summaries.labels import model_label
from glmstab.summaries.model.anova import anova
from glmstab.summaries.model.coefficients import coefficient_table
from glmstab.summaries.model.covariates import Covariates
from glmstab.summaries.model.effects import effects
from glmstab.summaries.model.wald import caveat


class ModelTables(ModelEstimates):
    @readable
    def path(self) -> pd.DataFrame:
        """Tabulate the steps of the search, as R's `step` does in `$anova`.

        A search that takes no steps, such as `exhaustive` or `lasso`, gives one row for the selected model.

        Returns
        -------
        DataFrame
            One row for the starting model, and one per step. The columns are:

            - `Step`: the term that was added (`+`) or dropped (`-`).
            - `Df`, `Deviance`: the change in the residual degrees of freedom, and the absolute change in the deviance.
            - `Resid. Df`, `Resid. Dev`: those of the model after the step.
            - `AIC`: with the search's own penalty, as in R, so that under `bic` it is the BIC.
            - `Adj. R2` or `CV deviance`, under `adjr2` or `cv`: that criterion.

        Examples
        --------
        >>> fit.path()
               Step    Df  Deviance  Resid. Df  Resid. Dev     AIC
        0             NaN       NaN        594     741.835 753.835
        1     - bmi 1.000     0.376        595     742.212 752.212
        2  - smoker 1.000     0.775        596     742.986 750.986
        3     - trt 1.000     1.612        597     744.598 750.598
        """
        return self._own(self._fitted.path, "steps")()

    def ranking(self, top: int = 10, by: str | None = None) -> pd.DataFrame:
        """Rank all the models that the procedure allows, as MuMIn's `dredge` does.

        It shows how close the selected model's rivals are. There is no ranking for selection by tests, for penalised
        estimates, or with `fp()`.

        Parameters
        ----------
        top : int, default 10
            The number of models to list.
        by : str, optional
            `"size"` lists the best model of each size instead, as leaps's `regsubsets` does, and ignores `top`.

        Returns
        -------
        DataFrame
            One row per `model`, best first or in order of size. The columns are:

            - `size`, `df`: the numbers of terms and of parameters.
            - `deviance`: the residual deviance.
            - `criterion`, `delta`: the procedure's criterion, or else AIC, and its distance from the best.
            - `weight`: the Akaike weight among all the allowed models, or among those listed if a note says so. It is
              NaN under `adjr2` and `cv`.

        Examples
        --------
        >>> fit.ranking(top=3)[["size", "criterion", "delta", "weight"]]
                         size  criterion  delta  weight
        model
        age + sbp           2    750.598  0.000   0.136
        sbp                 1    750.916  0.318   0.116
        age + trt + sbp     3    750.986  0.388   0.112
        """
        by_size = by is not None and bool(arguments.choice("by", by, ("size",)))
        models, table, whole = self._own(self._fitted.ranking, "ranking")(arguments.whole("top", top, 1), by_size)
        labels = [model_label(self._design.terms.labels, np.flatnonzero(each)) for each in models]
        said = "The allowed models are too many to fit, so the weights are among these alone." * (not whole)
        return noted(table.set_axis(pd.Index(labels, name="model")), said)

    def table(self, exp: bool = False, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """Tabulate the coefficients with their standard errors, tests and confidence limits.

        This is R's `summary` and `confint` in one table. The limits and p-values take the model as given.

        Parameters
        ----------
        exp : bool, default False
            Whether to exponentiate the estimates and limits, to give odds, risk, rate, hazard or time ratios. It is
            refused if the model has no such ratios.
        level : float, default 0.95
            The confidence level.
        interval : str, default "wald"
            `"wald"`, or `"profile"` for profile likelihood limits. Clustered, penalised, shrunken, pooled and averaged
            models refuse `"profile"`.

        Returns
        -------
        DataFrame
            One row per `coefficient`, with the columns:

            - `estimate`, `se`: the estimate and its standard error. Under `exp`, `se` is still that of the logarithm.
            - `statistic`, `p`: the Wald z or t statistic, and its two-sided p-value.
            - `lower`, `upper`: the confidence limits.

        Examples
        --------
        >>> fit.table(exp=True)[["estimate", "lower", "upper"]]
                     estimate  lower  upper
        coefficient
        (Intercept)     0.007  0.001  0.041
        age             1.013  0.996  1.031
        sbp             1.027  1.013  1.041
        Limits and p-values ignore the selection, so they flatter. The bootstrap's
        `coefficients()` shows how far the estimates move when the whole procedure is
        repeated.
        """
        model = self._details("table")
        return noted(
            coefficient_table(model, exp, level, interval), caveat(self.procedure, model, "Limits and p-values")
        )

    def anova(self, test: str | None = None) -> pd.DataFrame:
        """Test the removal of each term, as R's `drop1` does.

        Unlike those of R's `anova`, the tests are not sequential. A term that is part of another, such as a main effect
        under its interaction, is not tested. The p-values take the model as given.

        Parameters
        ----------
        test : str, optional
            `"lr"` for likelihood-ratio tests, `"f"` or `"wald"`. The default is `"wald"` with clusters, `firth` or
            multiple imputation, `"f"` if a dispersion is estimated, and otherwise `"lr"`.

        Returns
        -------
        DataFrame
            One row per `term`, with the columns `df`, `statistic` and `p`. Tests that are pooled over imputations add
            the denominator degrees of freedom, `df2`.

        Examples
        --------
        >>> fit.anova()
              df  statistic        p
        term
        age    1      2.318    0.128
        sbp    1     15.525 0.000081
        Likelihood-ratio tests of dropping each term. They ignore the selection, so they
        flatter. The bootstrap's `coefficients()` shows how far the estimates move when
        the whole procedure is repeated.
        """
        model = self._details("tests")
        table, name = anova(model, test)
        return noted(table, f"{name} of dropping each term.", caveat(self.procedure, model, "They"))

    def effects(self, exp: bool = False, level: float = 0.95, *, at: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """Tabulate the effect of each variable, as `summary` does for an rms fit.

        It compares a numeric variable's upper quartile with its lower, and each level of a factor with the reference
        level. Read it in place of the coefficients when there are splines or interactions.

        Parameters
        ----------
        exp : bool, default False
            Whether to give ratios, as in `table`, in place of differences in the linear predictor.
        level : float, default 0.95
            The confidence level.
        at : dict, optional
            The values at which interacting variables are held, such as `{"age": 60}`. By default, each is at its median
            or reference level. A pair, such as `{"age": (60, 70)}`, is compared in place of that variable's quartiles.

        Returns
        -------
        DataFrame
            One row per `effect`, with the columns:

            - `variable`, `low`, `high`: the variable, and the two values compared. A number with at most three values,
              or with equal quartiles, goes from its minimum to its maximum.
            - `estimate`, `se`: the effect of going from `low` to `high`, and its standard error. Under `exp`, `se` is
              still that of the logarithm.
            - `lower`, `upper`: the confidence limits, which take the model as given.

        Examples
        --------
        >>> fit.effects(exp=True)[["low", "high", "estimate", "lower", "upper"]]
                   low    high  estimate  lower  upper
        effect
        age     49.000  64.000     1.218  0.944  1.572
        sbp    123.000 140.000     1.565  1.247  1.965
        The limits ignore the selection, so they flatter. The bootstrap's
        `coefficients()` shows how far the estimates move when the whole procedure is
        repeated.
        """
        model = self._details("effects")
        covariates = Covariates(self._design, model.selected, at)
        said = caveat(self.procedure, model, "The limits")
        return noted(effects(model, covariates, exp, level), held_at(covariates), said)
