"""One model's performance on data that had no part in making it."""

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from glmstab.design import Design
from glmstab.design.expr.source import as_frame
from glmstab.design.expr.values import column_names
from glmstab.document import Document
from glmstab.errors import GlmstabError, GlmstabWarning
from glmstab.models.choice import choose_metrics
from glmstab.report.external import of_validation
from glmstab.results.new_data import new_rows
from glmstab.results.readable import readable
from glmstab.results.shown import Shown
from glmstab.storage.archive import Record
from glmstab.storage.frames import frame_from, frame_record
from glmstab.summaries import arguments
from glmstab.summaries.arguments import confidence_level
from glmstab.summaries.performance import grids
from glmstab.summaries.performance.fixed import Tested
from glmstab.summaries.performance.tables import named_metrics

if TYPE_CHECKING:
    from glmstab.report.plots import Draw
    from glmstab.results.selection import Selection


class ExternalValidation(Shown):
    """A model's performance on external data, as `Selection.validate` returns it.

    The model is fixed, so the confidence limits reflect only the sampling of the new rows or clusters. Print it for a
    summary.

    Attributes
    ----------
    selection : Selection
        The model that was validated.

    Examples
    --------
    The examples of the methods use `external`. Twenty clinics develop the model, and the other ten validate it:

    >>> import glmstab as gs
    >>> clinics = gs.example("clinics")
    >>> early = clinics.clinic <= "C20"
    >>> fit = gs.select("y ~ age + trt + smoker + bmi + sbp | aic", clinics[early])
    >>> external = fit.validate(clinics[~early], cluster="clinic")
    """

    def __init__(self, selection: "Selection", newdata: Any, cluster: str | None) -> None:
        design = selection._design
        self.selection, self._frame, self._cluster = selection, as_frame(newdata), cluster
        self._new = new_rows(design, selection._fitted, newdata, cluster)
        self._metrics = selection._metrics or choose_metrics(None, design.kind)
        _refuse_one_outcome(design, self._new.tested)

    @readable
    def performance(self, metrics: str | Iterable[str] | None = None, *, level: float = 0.95) -> pd.DataFrame:
        """Tabulate the model's performance on the new rows, with confidence limits.

        The AUC of a binary outcome has DeLong's limits, or with clusters Obuchowski's. Other metrics have the
        jackknife's, over rows or clusters.

        Parameters
        ----------
        metrics : str or list of str, optional
            The metrics, such as `["auc", "ici"]`. By default, the procedure's, or the family's usual ones if it has
            none.
        level : float, default 0.95
            The confidence level.

        Returns
        -------
        DataFrame
            One row per `metric`. The columns are its `estimate`, the confidence limits `lower` and `upper`, the
            standard error `se`, and the number of rows scored, `n`.

        Examples
        --------
        >>> external.performance()
                  estimate  lower  upper    se    n
        metric
        auc          0.641  0.555  0.728 0.038  207
        brier        0.199  0.174  0.224 0.011  207
        log_loss     0.587  0.533  0.642 0.024  207
        r2          -0.015 -0.100  0.070 0.038  207
        citl        -0.590 -1.040 -0.140 0.199  207
        slope        1.280  0.561  1.998 0.318  207
        """
        chosen = (
            self._metrics if metrics is None else named_metrics(metrics, self.selection._design.kind, self._metrics)
        )
        return self._new.tested.table(chosen, confidence_level(level))

    @readable
    def calibration(self, level: float = 0.95) -> pd.DataFrame:
        """Estimate the calibration curve on the new rows, with pointwise confidence limits.

        It is a lowess curve of the response against the prediction, and its limits come from a bootstrap of the new
        rows or clusters. A survival model needs the option `horizon`, and its curve is of the risk by then.

        Parameters
        ----------
        level : float, default 0.95
            The confidence level.

        Returns
        -------
        DataFrame
            One row for each of 50 `predicted` values; for an ordinal model, per level `at_least` too. The columns are
            the smoothed mean response `observed`, and its limits `lower` and `upper`.

        Examples
        --------
        >>> external.calibration().iloc[::12]
                   observed  lower  upper
        predicted
        0.231         0.214  0.000  0.447
        0.322         0.186  0.114  0.257
        0.414         0.266  0.167  0.365
        0.505         0.385  0.237  0.533
        0.596         0.593  0.408  0.778
        """
        tested = self._new.tested
        with np.errstate(all="ignore"):
            curve = grids.calibration_curve(tested.scored)
        figures = tested.band(curve, confidence_level(level)).T
        if "risks" in tested.predictions.kind.supports:
            figures = figures.clip(0, 1)
        return pd.DataFrame(figures, curve.index, ["observed", "lower", "upper"])

    @readable
    def net_benefit(self, thresholds: float | Iterable[float] | None = None) -> pd.DataFrame:
        """Estimate the decision curve on the new rows.

        Net benefit is the true positives per row, minus the false positives per row times the odds of the threshold. It
        needs predicted risks: from a binomial model, a survival model with `horizon`, or an ordinal model.

        Parameters
        ----------
        thresholds : float or list of float, optional
            The risks above which one would treat; at least 0 and below 1. By default 0.01, 0.02, ..., 0.99.

        Returns
        -------
        DataFrame
            One row per `threshold`; for an ordinal model, per level `at_least` too. The columns are the net benefit of
            treating by the `model`, and of treating `all` and `none`.

        Examples
        --------
        >>> external.net_benefit([0.2, 0.3, 0.4])
                   model    all  none
        threshold
        0.200      0.083  0.082 0.000
        0.300     -0.024 -0.049 0.000
        0.400     -0.024 -0.224 0.000
        """
        scored = self._new.tested.scored
        with np.errstate(all="ignore"):
            curve = grids.benefit_curve(scored, grids.checked_thresholds(thresholds))
            return pd.DataFrame(
                {"model": curve(scored)[0], **grids.benefit_without_a_model(scored, curve)}, curve.index
            )

    def plot(self, kind: str = "calibration", ax: Any = None) -> Any:
        """Plot the calibration curve or the decision curve with matplotlib.

        Both are for the new rows alone.

        Parameters
        ----------
        kind : str, default "calibration"
            `"calibration"` draws that curve with its 95% band and the distribution of the predictions. `"decision"`
            draws `net_benefit()`.
        ax : Axes, optional
            Where to draw; by default, on a new figure.

        Returns
        -------
        Axes
            The axes drawn on.

        Examples
        --------
        >>> ax = external.plot("calibration")
        >>> ax.figure.savefig("calibration.png")
        """
        from glmstab.report import plots

        return plots.draw_on(ax, [self._plot(arguments.choice("kind", kind, ("calibration", "decision")))])

    def summary(self) -> Document:
        """Return the summary that `print` and a notebook show.

        It describes the model and both data sets, and holds the performance with 95% limits.

        Returns
        -------
        Document
            It prints as text, and has `to_html()`, `to_markdown()` and `to_latex()`.

        Examples
        --------
        >>> print(external.summary())
        Model:        y ~ age + sbp
        Developed on: 393 rows, 150 events
        Validated on: 207 rows in 10 clusters, 55 events
        <BLANKLINE>
        External performance, with 95% limits:
                  Estimate   Lower   Upper
        auc          0.641   0.555   0.728
        brier        0.199   0.174   0.224
        log_loss     0.587   0.533   0.642
        r2          -0.015  -0.100   0.070
        citl        -0.590  -1.040  -0.140
        slope        1.280   0.561   1.998
        The limits are DeLong's for auc, and otherwise the jackknife's, over clusters.
        r2 is McFadden's.
        <BLANKLINE>
        Notes:
        - With under 100 events, calibration is measured only roughly.
        """
        own, new = self.selection, self._new
        return of_validation(
            own._design, own._fitted, own._origin, new.tested, new.total, new.imputed, self.performance()
        )

    def _plot(self, kind: str) -> "Draw":
        from glmstab.report import plots

        horizon, tested = self.selection._design.kind.horizon, self._new.tested
        if kind == "decision":
            return plots.decision(self.net_benefit(), horizon)
        table = self.calibration()
        predicted = {name: each.predicted[0] for name, each in tested.scored.calibrations().items()}
        return plots.banded_calibration(table, predicted, tested.units.population, horizon)

    def _record(self) -> Record:
        own, frame = self.selection, self._frame
        procedure, design = own.procedure, own._design
        used = {*design.recipe.schema, *column_names(procedure.formula.response), *procedure.columns, self._cluster}
        whole = own._fitted.users is not None or design.preparation is not None
        frame = frame if whole else frame.loc[:, frame.columns.isin(used)]
        return {
            "kind": "validation",
            "selection": own._record(),
            "frame": frame_record(frame, whole),
            "cluster": self._cluster,
        }

    def _restore(self, record: Record) -> None:
        from glmstab.results.selection import Selection

        selection = object.__new__(Selection)
        selection._restore(record["selection"])
        with warnings.catch_warnings(action="ignore", category=GlmstabWarning):  # they were given when it was made
            ExternalValidation.__init__(self, selection, frame_from(record["frame"]), record["cluster"])


def _refuse_one_outcome(design: Design, tested: Tested) -> None:
    y, label = tested.predictions.y, design.response_label
    units = tested.units.population * (tested.weights > 0)
    events, horizon = design.kind.events(y, units), design.kind.horizon
    if events is not None and not min(events):
        found = "no events" if not events[0] else "only events"
        raise GlmstabError(f"The new data have {found} in `{label}`, so performance cannot be measured on them.")
    if events is None and np.ptp(y[units > 0]) == 0:
        raise GlmstabError(f"`{label}` has one value in all the new rows, so performance cannot be measured on them.")
    if horizon is not None and not (y["time"] >= horizon).any():
        raise GlmstabError(
            f"No new row was followed up to the horizon of {horizon:g}; the last time is {y['time'].max():g}.",
            fix="Check that both data sets have one unit of time, or use an earlier `horizon`.",
        )
