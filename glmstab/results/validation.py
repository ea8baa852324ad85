"""A result's methods for performance."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from glmstab.engine import Run
from glmstab.errors import GlmstabError
from glmstab.results.readable import readable
from glmstab.results.selection import Selection
from glmstab.summaries import performance as tables


class Validation:
    _run: Run

    @readable
    def performance(
        self,
        method: str | None = None,
        interval: str | None = None,
        *,
        by: str | None = None,
        metrics: str | Iterable[str] | None = None,
        level: float = 0.95,
        outer: int | None = None,
        inner: int | None = None,
    ) -> pd.DataFrame:
        """Estimate the selected model's performance on new data, with confidence limits.

        Apparent performance flatters, because the same rows chose, fitted and scored the model. The correction allows
        for the whole procedure, selection included.

        Parameters
        ----------
        method : str, optional
            The estimator: `"optimism"`, `"oob"` (out-of-bag), `".632"` or `".632+"`, each as published. By default one
            is picked per metric to suit the run, usually `"optimism"`, and is guarded against wild replicates.
            Subsamples and folds allow only `"oob"`, and simulated responses only `"optimism"`.
        interval : str, optional
            A published interval, `"shifted"` or `"two-stage"`, in place of the default, which has better coverage.
            `"two-stage"` runs the procedure `outer` times `inner` more times.
        by : str, optional
            A column of the data, within whose groups the model is scored. If the groups are the clusters and each is a
            fold of `resample=cv`, this is internal-external validation. It cannot go with `interval`.
        metrics : str or list of str, optional
            The metrics, such as `["auc", "ici"]`, or `"rms"` for the indexes of `rms::validate`. By default, the run's.
            Others are scored from the same replicates, with no new search.
        level : float, default 0.95
            The confidence level.
        outer : int, optional
            For `"two-stage"`, the number of outer bootstrap samples, from 2 to 10,000; by default 200.
        inner : int, optional
            For `"two-stage"`, the number of inner samples per outer one, from 2 to 10,000; by default 200.

        Returns
        -------
        DataFrame
            One row per `metric`, with the columns:

            - `apparent`: the selected model's score on the original data.
            - `training`, `test`: the mean score of the replicates' models on their own resamples, and on their test
              data, which for the bootstrap are the original data.
            - `optimism`: the gap between `apparent` and `corrected`, positive when `apparent` flatters. It, `training`
              and `test` are left out if `method` is `"oob"`, `".632"` or `".632+"`.
            - `corrected`, `lower`, `upper`: the estimate for new data, and its confidence limits.
            - `mc_se`: the Monte Carlo standard error of `corrected`, which more replicates would remove.
            - `n`: the number of replicates in which the metric is defined. `"two-stage"` adds `n_outer`.
            - `method`: the estimator, and any guard that acted.

            With `by`, there is one row per group and `metric`, and the group's numbers of `rows` and any `events` come
            first. Internal-external validation then has `apparent`, `corrected`, `lower`, `upper` and `se`. Its last
            group, `(random effects)`, pools the centres, and adds `prediction_lower` and `prediction_upper` for a new
            centre, the standard deviation `tau` between centres, and the number of `centres`.

        Examples
        --------
        >>> res.performance()[["apparent", "optimism", "corrected", "lower", "upper"]]
                  apparent  optimism  corrected  lower  upper
        metric
        auc          0.613     0.019      0.594  0.531  0.649
        brier        0.215     0.008      0.223  0.196  0.254
        log_loss     0.620     0.018      0.638  0.577  0.707
        r2           0.034     0.019      0.015 -0.028  0.055
        citl         0.000    -0.016      0.016 -0.385  0.417
        slope        1.000     0.133      0.867  0.352  1.319
        >>> res.performance(by="sex", metrics="auc")[["rows", "events", "corrected"]]
                       rows  events  corrected
        sex    metric
        female auc      297     100      0.613
        male   auc      303     105      0.578
        """
        if by is None:
            return tables.performance(self._run, method, interval, level, outer, inner, metrics)
        if outer is not None or inner is not None:
            raise GlmstabError("`outer` and `inner` size a two-stage interval, which `by` does not have.")
        return tables.by_group(self._run, by, method, interval, level, metrics)

    @readable
    def scores(self) -> pd.DataFrame:
        """Tabulate each replicate's training and test scores.

        The optimism correction is built from the differences between the two.

        Returns
        -------
        DataFrame
            One row per `replicate` and `metric`. A score is NaN if the replicate failed or the metric is undefined. The
            columns are:

            - `training`: the score of the replicate's model on its own resample.
            - `test`: its score on the original data. For subsamples and folds it is on the rows left out, and for
              simulated responses on fresh ones.

        Examples
        --------
        >>> res.scores().xs("auc", level="metric").head(3)
                   training  test
        replicate
        0             0.631 0.598
        1             0.629 0.613
        2             0.636 0.609
        """
        return tables.scores(self._run)

    @readable
    def calibration(self) -> pd.DataFrame:
        """Estimate the calibration curve, apparent and corrected for optimism.

        As in `rms::calibrate`, it is a lowess curve of the response against the prediction. A survival model needs the
        option `horizon`, and its curve is of the risk by then. An ordinal model has one curve per level but the lowest,
        of the probability of that level or a higher one.

        Returns
        -------
        DataFrame
            One row for each of 50 `predicted` values; for an ordinal model, per level `at_least` too. The columns are:

            - `apparent`, `corrected`: the smoothed mean response at that prediction, before and after correction.
            - `mc_se`: the Monte Carlo standard error of `corrected`.
            - `n`: the number of replicates that gave a value there.

        Examples
        --------
        >>> res.calibration().iloc[::12]
                   apparent  corrected  mc_se    n
        predicted
        0.150         0.105      0.142  0.003  182
        0.268         0.286      0.299  0.002  200
        0.387         0.389      0.391  0.003  200
        0.505         0.479      0.462  0.004  195
        0.623         0.659      0.606  0.005  162
        """
        return tables.calibration(self._run)

    @readable
    def net_benefit(self, thresholds: float | Iterable[float] | None = None) -> pd.DataFrame:
        """Estimate the decision curve, apparent and corrected for optimism.

        Net benefit is the true positives per row, minus the false positives per row times the odds of the threshold. It
        needs predicted risks: from a binomial model, a survival model with `horizon`, or an ordinal model, which has
        one curve per level but the lowest.

        Parameters
        ----------
        thresholds : float or list of float, optional
            The risks above which one would treat; at least 0 and below 1. By default 0.01, 0.02, ..., 0.99.

        Returns
        -------
        DataFrame
            One row per `threshold`; for an ordinal model, per level `at_least` too. The columns are:

            - `apparent`, `corrected`: the net benefit of treating by the model, before and after correction.
            - `all`, `none`: that of treating everyone, and no one.

        Examples
        --------
        >>> res.net_benefit([0.2, 0.3, 0.4])
                   apparent  corrected    all  none
        threshold
        0.200         0.183      0.182  0.177 0.000
        0.300         0.085      0.075  0.060 0.000
        0.400         0.027      0.012 -0.097 0.000
        """
        return tables.net_benefit(self._run, thresholds)

    @readable
    def instability(self, level: float = 0.95) -> pd.DataFrame:
        """Tabulate how far each row's prediction moves when the procedure is repeated.

        This is the prediction instability of Riley and Collins. The prediction is a GLM's mean, an ordinal model's
        expected level, or a survival model's risk by the `horizon`. With no horizon, it is the exponential of the
        linear predictor.

        Parameters
        ----------
        level : float, default 0.95
            The central proportion of the replicates that lies between `lower` and `upper`.

        Returns
        -------
        DataFrame
            One row per analysed row, under the data's own index. The columns are:

            - `prediction`: that of the model selected on the original data.
            - `lower`, `upper`: percentiles of the replicates' predictions.
            - `mean_gap`: their mean absolute difference from `prediction`.

        Examples
        --------
        >>> res.instability().head(3)
           prediction  lower  upper  mean_gap
        0       0.157  0.102  0.250     0.032
        1       0.291  0.177  0.418     0.054
        2       0.336  0.204  0.393     0.051
        """
        return tables.instability(self._run, level)

    def shrunken(self) -> Selection:
        """Return the selected model, shrunken by the corrected calibration slope.

        Its coefficients are multiplied by that slope, and its intercept, thresholds, scale or baseline hazard are
        estimated again. This step is not itself validated; the option `shrink` repeats shrinkage in every resample.

        Returns
        -------
        Selection
            The shrunken model. It predicts, but has no standard errors or tests.

        Examples
        --------
        >>> shrunken = res.shrunken()
        >>> round(shrunken.shrinkage, 2)
        0.87
        >>> shrunken.coefficients.round(3)
        coefficient
        (Intercept)   -4.327
        age            0.011
        sbp            0.023
        Name: estimate, dtype: float64
        """
        run, fits = self._run, self._run.original.fits
        if run.original.shrink is None:
            raise GlmstabError("A user's learner has no coefficients to shrink.")
        if run.procedure.shrink:
            raise GlmstabError("`shrink` has shrunk this model already.", fix="Use `selection`.")
        slope = 1.0 if fits.selected is not None and not fits.selected.any() else tables.corrected_slope(run)
        if np.isnan(slope):
            raise GlmstabError(
                "The calibration slope is undefined: the predictions separate the responses, or test rows are too few.",
                fix="Under separation, `firth` and `lasso` shrink as they fit.",
            )
        if slope <= 0:
            raise GlmstabError(
                f"The corrected calibration slope is {slope:.3g}, so shrinking would reverse the model's effects.",
                fix="The selected model predicts no better than the mean response.",
            )
        origin = f"shrunken by the corrected slope, {slope:.3g}"
        return Selection(run.procedure, run.design, run.original.shrink(slope), run.metrics, origin)
