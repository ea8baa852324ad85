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
        """Apparent performance, its correction, and confidence limits at `level`, with a row per metric.

        By default a stated rule picks each metric's estimator, and the column `method` names it. `method=` asks for
        "optimism", "oob", ".632" or ".632+" as published. `interval=` asks for a published interval in place of the
        default, which covers better: "shifted", or "two-stage", which runs the procedure `outer` x `inner` more times
        (200 x 200 by default). `mc_se` is only the error that more replicates would remove, and `n` counts the
        replicates in which the metric is defined. `metrics` names others than the run's, at no new search.

        `by` names a column, and gives each of its groups. If the groups are the clusters and each is a fold, these
        are held-out scores, and a last group pools them, with a prediction interval for a new one.
        """
        if by is None:
            return tables.performance(self._run, method, interval, level, outer, inner, metrics)
        if outer is not None or inner is not None:
            raise GlmstabError("`outer` and `inner` size a two-stage interval, which `by` does not have.")
        return tables.by_group(self._run, by, method, interval, level, metrics)

    @readable
    def scores(self) -> pd.DataFrame:
        """Each replicate's training and test score; NaN where it failed or the metric is undefined."""
        return tables.scores(self._run)

    @readable
    def calibration(self) -> pd.DataFrame:
        """The smoothed mean response at each predicted value, as it appears and corrected for optimism.

        For a survival model that is the risk by the horizon. An ordinal model has a curve for each level but the
        lowest, of the probability of that level or a higher one.
        """
        return tables.calibration(self._run)

    @readable
    def net_benefit(self, thresholds: float | Iterable[float] | None = None) -> pd.DataFrame:
        """The decision curve: true positives per row, less false ones at the odds of each threshold of risk.

        It is given as it appears and corrected for optimism, beside treating `all` and `none`. For a survival model the
        risk is that by the horizon. An ordinal model has a curve for each level but the lowest.
        """
        return tables.net_benefit(self._run, thresholds)

    @readable
    def instability(self, level: float = 0.95) -> pd.DataFrame:
        """Each row's prediction, the central `level` of the replicates' predictions, and their mean gap from it."""
        return tables.instability(self._run, level)

    def shrunken(self) -> Selection:
        """The selected model with its coefficients times the corrected slope.

        Its intercept, thresholds, scale or baseline hazard are estimated again.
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
