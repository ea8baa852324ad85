"""One run of the procedure."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from glmstab.design import Design
from glmstab.design.expr.source import as_frame
from glmstab.document import Document
from glmstab.learners.learner import Fitted
from glmstab.metrics import Metric
from glmstab.procedure import Procedure
from glmstab.report.equation import FORMATS
from glmstab.report.selection import of_selection
from glmstab.results.external import ExternalValidation
from glmstab.results.model_tables import ModelTables
from glmstab.results.predicting import Predicting
from glmstab.results.shown import Shown
from glmstab.storage import pickles, records, restoring
from glmstab.storage.archive import Record
from glmstab.summaries import arguments
from glmstab.summaries.model.equation import equation

if TYPE_CHECKING:
    from glmstab.report.plots import Draw


class Selection(ModelTables, Predicting, Shown):
    """One selected and fitted model.

    `select`, `res.selection`, `res.replicate(i)` and `res.shrunken()` each give one. Print it for a summary.

    Its standard errors, limits and tests take the model as given, so after a selection they overstate the precision.
    With the option `cluster` they come from the jackknife over clusters. Penalised and shrunken models have none.

    Attributes
    ----------
    procedure : Procedure
        The procedure that selected it.

    Examples
    --------
    The examples of the methods and properties use `clinics` and `fit`:

    >>> import glmstab as gs
    >>> clinics = gs.example("clinics")
    >>> fit = gs.select("y ~ age + trt + smoker + bmi + sbp | aic", clinics)
    """

    def __init__(
        self, procedure: Procedure, design: Design, fitted: Fitted, metrics: tuple[Metric, ...], origin: str = ""
    ) -> None:
        self.procedure = procedure
        self._design, self._fitted, self._metrics, self._origin = design, fitted, metrics, origin

    def validate(self, newdata: Any, *, cluster: str | None = None) -> ExternalValidation:
        """Validate the model on external data.

        The model is applied as it stands, with every transform that it learned, to rows that had no part in making it.

        Parameters
        ----------
        newdata : DataFrame or dict
            The new rows, with the response. Incomplete rows are left out with a warning, unless the procedure imputes.
        cluster : str, optional
            The column of `newdata` that identifies clusters, for the confidence limits. By default it is the
            procedure's `cluster`, if `newdata` has that column.

        Returns
        -------
        ExternalValidation
            It has `performance()`, `calibration()`, `net_benefit()` and `plot()`.

        Examples
        --------
        >>> early = clinics.clinic <= "C20"
        >>> developed = gs.select("y ~ age + trt + smoker + bmi + sbp", clinics[early])
        >>> external = developed.validate(clinics[~early], cluster="clinic")
        >>> external.performance(["auc", "slope"])
                estimate  lower  upper    se    n
        metric
        auc        0.641  0.555  0.728 0.038  207
        slope      1.280  0.561  1.998 0.318  207
        """
        self._require_model("performance")
        if cluster is None and self.procedure.cluster in as_frame(newdata):
            cluster = self.procedure.cluster
        return ExternalValidation(self, newdata, cluster)

    def equation(self, format: str = "text") -> str:
        """Write out the whole model, so that others can predict from it.

        It includes knots, centres, fill-in values, and any thresholds or baseline hazard. A model with `prepare=`
        cannot be written out.

        Parameters
        ----------
        format : str, default "text"
            `"text"` or `"latex"` for a reader. `"r"` or `"python"` gives source code that needs no glmstab. It defines
            `predict(frame, type)`, which for a survival model takes `time` too.

        Returns
        -------
        str
            The equation, or the source code.

        Examples
        --------
        >>> print(fit.equation())
          probability = 1 / (1 + exp(-eta))
        <BLANKLINE>
        Log odds:
          eta = -4.8956
              + 0.01316962 * age
              + 0.02634611 * sbp
        """
        spelling = FORMATS[arguments.choice("format", format, tuple(FORMATS))]
        return str(spelling(equation(self._details("equation"), self._fitted.fits.predictor)))

    def plot(self, kind: str = "effects", ax: Any = None, *, at: Mapping[str, Any] | None = None) -> Any:
        """Plot the model with matplotlib.

        The limits that are drawn are 95% limits that take the model as given.

        Parameters
        ----------
        kind : str, default "effects"
            One of these:

            - `"effects"`: the linear predictor against each variable, with one panel per variable.
            - `"forest"`: `effects()`, as ratios if the link has them.
            - `"nomogram"`: points for each variable, and the prediction for their total.
        ax : Axes or list of Axes, optional
            Where to draw; by default, on a new figure. A plot with several panels takes one Axes to divide, or one per
            panel.
        at : dict, optional
            The values at which other variables are held, such as `{"sbp": 140}`. By default, each is at its median or
            reference level.

        Returns
        -------
        Axes or array of Axes
            An array if there are several panels.

        Examples
        --------
        >>> ax = fit.plot("forest")
        >>> ax.figure.savefig("forest.png")
        """
        arguments.choice("kind", kind, ("effects", "forest", "nomogram"))
        from glmstab.report import plots

        return plots.draw_on(ax, self._plots(kind, at))

    def summary(self) -> Document:
        """Return the summary that `print` and a notebook show.

        It states the data and the procedure, and holds the selected model's fit and coefficients.

        Returns
        -------
        Document
            It prints as text, and has `to_html()`, `to_markdown()` and `to_latex()`.

        Examples
        --------
        >>> print(fit.summary())
        Call: y ~ age + trt + smoker + bmi + sbp | binomial, backward, aic, hierarchy
        <BLANKLINE>
        Data:      600 rows, 205 events
        Family:    binomial (inferred), logit link; the event is 1
        Procedure: backward from 5 terms by AIC; a tie keeps the current model
        Selected:  y ~ age + sbp
        Fit:       deviance 744.598; rank 3; AIC 750.598
        <BLANKLINE>
        Coefficients:
                     Estimate     SE       p
        (Intercept)    -4.896  0.872  <0.001
        age             0.013  0.009   0.129
        sbp             0.026  0.007  <0.001
        ---
        Standard errors and p-values ignore the selection, so they flatter.
        """
        return of_selection(self.procedure, self._design, self._fitted, self._origin)

    def _record(self) -> Record:
        record = records.selection_record(self.procedure, self._design, self._fitted, self._metrics)
        return {"kind": "selection", "origin": self._origin, **record}

    def _restore(self, record: Record) -> None:
        model, self._fitted = restoring.selection_from(record)
        self.procedure, self._design, self._metrics = model.procedure, model.design, model.metrics
        self._origin = record["origin"]

    def _migrate(self, attributes: dict[str, Any]) -> None:
        parts = (attributes[name] for name in ("procedure", "_design", "_fitted", "_metrics"))
        self._restore({"origin": attributes["_origin"], **pickles.selection_record(*parts)})

    def _plots(self, kind: str, at: Mapping[str, Any] | None) -> "list[Draw]":
        from glmstab.report.model_plots import of_model

        return of_model(kind, self.procedure, self._details("plots"), self._fitted.fits.predictor, at)
