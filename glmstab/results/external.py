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
from glmstab.summaries.model.wald import checked_level
from glmstab.summaries.performance import grids
from glmstab.summaries.performance.fixed import Tested
from glmstab.summaries.performance.tables import named_metrics

if TYPE_CHECKING:
    from glmstab.report.plots import Draw
    from glmstab.results.selection import Selection


class ExternalValidation(Shown):
    """What `Selection.validate` returns. The model is fixed, so only the sampling of the new rows widens limits."""

    def __init__(self, selection: "Selection", newdata: Any, cluster: str | None) -> None:
        design = selection._design
        self.selection, self._frame, self._cluster = selection, as_frame(newdata), cluster
        self._new = new_rows(design, selection._fitted, newdata, cluster)
        self._metrics = selection._metrics or choose_metrics(None, design.kind)
        _refuse_one_outcome(design, self._new.tested)

    @readable
    def performance(self, metrics: str | Iterable[str] | None = None, *, level: float = 0.95) -> pd.DataFrame:
        """Each metric's `estimate`, its limits `lower` and `upper`, its `se`, and the number of rows `n`.

        The AUC of a binary outcome has DeLong's limits, and the others the jackknife's; by cluster if there are any.
        """
        chosen = (
            self._metrics if metrics is None else named_metrics(metrics, self.selection._design.kind, self._metrics)
        )
        return self._new.tested.table(chosen, checked_level(level))

    @readable
    def calibration(self, level: float = 0.95) -> pd.DataFrame:
        """The smoothed `observed` response at each predicted value, with pointwise limits."""
        tested = self._new.tested
        with np.errstate(all="ignore"):
            curve = grids.calibration_curve(tested.scored)
        figures = tested.band(curve, checked_level(level)).T
        if "risks" in tested.predictions.kind.supports:
            figures = figures.clip(0, 1)
        return pd.DataFrame(figures, curve.index, ["observed", "lower", "upper"])

    @readable
    def net_benefit(self, thresholds: float | Iterable[float] | None = None) -> pd.DataFrame:
        """The decision curve of the `model`, beside treating `all` and `none`."""
        scored = self._new.tested.scored
        with np.errstate(all="ignore"):
            curve = grids.benefit_curve(scored, grids.checked_thresholds(thresholds))
            return pd.DataFrame(
                {"model": curve(scored)[0], **grids.benefit_without_a_model(scored, curve)}, curve.index
            )

    def plot(self, kind: str = "calibration", ax: Any = None) -> Any:
        """Draw "calibration", with its band and the distribution of the predictions, or the "decision" curve."""
        from glmstab.report import plots

        return plots.draw_on(ax, [self._plot(arguments.choice("kind", kind, ("calibration", "decision")))])

    def summary(self) -> Document:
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
