"""A result's methods for performance, and the scoring of new data."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from glmstab.design import Design, Learned
from glmstab.engine import Run
from glmstab.errors import GlmstabError, GlmstabWarning
from glmstab.learners.learner import Fitted
from glmstab.learners.user import linear_of
from glmstab.metrics import Metric, Predictions, Scorer, choose_metrics
from glmstab.results.readable import readable
from glmstab.summaries import performance as tables

if TYPE_CHECKING:
    from glmstab.results.selection import Selection


class Validation:
    _run: Run

    @readable
    def performance(
        self,
        method: str | None = None,
        interval: str | None = None,
        *,
        level: float = 0.95,
        outer: int | None = None,
        inner: int | None = None,
    ) -> pd.DataFrame:
        """Apparent performance, its correction, and confidence limits at `level`, with a row per metric.

        By default a stated rule picks each metric's estimator, and the column `method` names it. `method=` asks for
        "optimism", "oob", ".632" or ".632+" as published. `interval=` asks for a published interval in place of the
        default, which covers better: "shifted", or "two-stage", which runs the procedure `outer` x `inner` more times
        (200 x 200 by default). `mc_se` is only the error that more replicates would remove, and `n` counts the
        replicates in which the metric is defined.
        """
        return tables.performance(self._run, method, interval, level, outer, inner)

    @readable
    def scores(self) -> pd.DataFrame:
        """Each replicate's training and test score; NaN where it failed or the metric is undefined."""
        return tables.scores(self._run)

    @readable
    def calibration(self) -> pd.DataFrame:
        """The smoothed mean response at each predicted value, as it appears and corrected for optimism."""
        return tables.calibration(self._run)

    @readable
    def instability(self, level: float = 0.95) -> pd.DataFrame:
        """Each row's prediction, the central `level` of the replicates' predictions, and their mean gap from it."""
        return tables.instability(self._run, level)

    def shrunken(self) -> "Selection":
        """The selected model with its coefficients times the corrected slope, and its intercept estimated again."""
        from glmstab.results.selection import Selection

        run, fits = self._run, self._run.original.fits
        if run.original.shrink is None:
            raise GlmstabError("A user's learner has no coefficients to shrink.")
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


def evaluate(design: Design, fitted: Fitted, metrics: tuple[Metric, ...], newdata: Any) -> pd.Series:
    """The metrics of a fitted model on new rows, which hold the response and any weights or exposure."""
    metrics = metrics or choose_metrics(None, design.family)
    fits = fitted.fits
    # A built-in model needs only its own columns. A user's function reads the frame itself, and is never imputed for.
    needed = np.full(len(design.terms.labels), design.recipe.impute)
    if fits.estimates is not None and fits.selected is not None:
        needed = fits.selected[0]
    new = (fitted.learned or design.learn(design.population[None])).apply(newdata, response=True, terms=needed)
    _report_filling(new, len(new.y))
    if fitted.on_rows is None:
        mean = np.asarray(fitted.predict(newdata))
        linear = linear_of(design.family, mean)
    else:
        (mean,), (linear,) = fitted.on_rows(new)
    scored = np.flatnonzero(new.complete & ~np.isnan(mean + new.y + new.weights))
    if not len(scored):
        raise GlmstabError("No row of the new data is complete, so there is nothing to score.")
    if len(scored) < len(mean):
        message = f"{len(mean) - len(scored)} of {len(mean)} new rows are incomplete, and were not scored."
        warnings.warn(message, GlmstabWarning, stacklevel=3)
    offset, trials = (None if values is None else values[scored] for values in (new.offset, new.trials))
    predictions = Predictions(
        design.family, new.y[scored], mean[None, scored], linear[None, scored], offset, fits.theta
    )
    counts = np.ones(len(scored)) if new.population is None else new.population[scored]
    weights = new.weights[scored] / np.maximum(counts, 1)  # the scorer multiplies by the counts itself
    values = Scorer(metrics, weights, trials).score(predictions, counts)[0, 0]
    return pd.Series(values, pd.Index([metric.name for metric in metrics], name="metric"), name="test")


def _report_filling(new: Learned, rows: int) -> None:
    for column in (column for column, count in new.imputed.items() if count == rows):
        raise GlmstabError(
            f"`{column}` is missing in every new row, so the scores would be those of a model without it.",
            fix="Supply the column, or validate a model that does not use it.",
        )
    if new.imputed:
        filled = ", ".join(f"{count:,} of `{column}`" for column, count in new.imputed.items())
        warnings.warn(f"Missing values of the {rows:,} new rows were imputed: {filled}.", GlmstabWarning, stacklevel=4)
