"""One run of the procedure."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from formulaic import ModelMatrix

from glmstab.arrays import dense
from glmstab.design import Design
from glmstab.design.columns import as_model_matrix
from glmstab.design.expr.source import as_frame
from glmstab.document import Document
from glmstab.errors import GlmstabError
from glmstab.learners.learner import Fitted
from glmstab.learners.selected import SelectedModel
from glmstab.metrics import Metric
from glmstab.procedure import Mfp, Procedure
from glmstab.report.equation import FORMATS
from glmstab.report.selection import auxiliary, held_at, of_selection
from glmstab.results.external import ExternalValidation
from glmstab.results.new_data import evaluate, predict
from glmstab.results.readable import noted, readable
from glmstab.results.shown import Shown
from glmstab.storage import pickles, records, restoring
from glmstab.storage.archive import Record
from glmstab.summaries import arguments
from glmstab.summaries.forms import powers_of
from glmstab.summaries.labels import model_label
from glmstab.summaries.model.anova import anova
from glmstab.summaries.model.coefficients import coefficient_table
from glmstab.summaries.model.covariates import Covariates
from glmstab.summaries.model.effects import effects
from glmstab.summaries.model.equation import equation
from glmstab.summaries.model.wald import caveat, checked_level

if TYPE_CHECKING:
    from glmstab.report.plots import Draw


class Selection(Shown):
    """The model that the procedure chose on the original data, or on one resample."""

    def __init__(
        self, procedure: Procedure, design: Design, fitted: Fitted, metrics: tuple[Metric, ...], origin: str = ""
    ) -> None:
        self.procedure = procedure
        self._design, self._fitted, self._metrics, self._origin = design, fitted, metrics, origin

    @property
    def failure(self) -> str | None:
        """Why this replicate failed, if it did."""
        return self._fitted.fits.failure[0] or None

    @property
    def terms(self) -> tuple[str, ...]:
        """The labels of the selected terms; none for a replicate that failed."""
        fits = self._fitted.fits
        if not fits.usable[0]:
            return ()
        return tuple(self._design.terms.labels[term] for term in np.flatnonzero(self._own(fits.selected, "terms")[0]))

    @property
    def coefficients(self) -> pd.Series:
        """As R's `coef`: NaN where aliased. Under separation a coefficient that diverges is infinite."""
        values = self._own(self._fitted.fits.estimates, "coefficients").coefficients[0]
        columns = np.flatnonzero(self._own(self._fitted.columns, "coefficients"))
        labels = pd.Index([self._design.terms.column_labels[column] for column in columns], name="coefficient")
        return pd.Series(values[columns], labels, name="estimate")

    @property
    def auxiliary(self) -> pd.Series:
        """The other parameters: a negative binomial's `theta`, a survival model's `scale`, or ordinal thresholds."""
        self._own(self._fitted.rank, "parameters")
        values = auxiliary(self._design, self._fitted)
        return pd.Series(values, dtype=float, name="estimate").rename_axis("parameter")

    @property
    def deviance(self) -> float:
        """As R's `glm`; for a survival or ordinal model, minus twice the log likelihood."""
        return float(self._own(self._fitted.deviance, "deviance"))

    @property
    def rank(self) -> int:
        return int(self._own(self._fitted.rank, "rank"))

    @property
    def aic(self) -> float:
        """As R's `AIC`: NaN for a quasi family."""
        return float(self._own(self._fitted.aic, "AIC"))

    @property
    def penalty(self) -> float | None:
        """The lambda of `lasso` or `ridge`; None for any other search."""
        return self._fitted.penalty

    @property
    def shrinkage(self) -> float | None:
        """The factor of `shrink` or `shrunken()`; None without them."""
        return self._fitted.shrinkage

    @property
    def powers(self) -> dict[str, tuple[float, ...]]:
        """Under `mfp`, each variable's powers: `()` if it is out, and `(1,)` if it is linear. 0 is the logarithm."""
        if not isinstance(self.procedure.search, Mfp):
            raise GlmstabError("Only `mfp` chooses powers.", fix="Write `fp(x)` in the formula.")
        self._require_model("powers")
        return powers_of(self._design, self._fitted.fits)

    @cached_property
    def model(self) -> Any:
        """The selected model as a fitted statsmodels result."""
        return self._own(self._fitted.statsmodels, "statsmodels fit")()

    def model_matrix(self, newdata: Any = None) -> ModelMatrix:
        """The selected model's columns under R's labels, as formulaic's `ModelMatrix` of a frame.

        They are for the analysed rows, or for `newdata` under the transforms that this fit learned.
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

    @readable
    def path(self) -> pd.DataFrame:
        """The steps of the search, as R's `step` tabulates them."""
        return self._own(self._fitted.path, "steps")()

    def ranking(self, top: int = 10, by: str | None = None) -> pd.DataFrame:
        """The `top` models of all that the procedure allows, or with `by="size"` the best of each number of terms.

        `criterion` is the procedure's, `delta` its distance from the best, and `weight` the Akaike weight.
        """
        by_size = by is not None and bool(arguments.choice("by", by, ("size",)))
        models, table, whole = self._own(self._fitted.ranking, "ranking")(arguments.whole("top", top, 1), by_size)
        labels = [model_label(self._design.terms.labels, np.flatnonzero(each)) for each in models]
        said = "The allowed models are too many to fit, so the weights are among these alone." * (not whole)
        return noted(table.set_axis(pd.Index(labels, name="model")), said)

    def table(self, exp: bool = False, level: float = 0.95, interval: str = "wald") -> pd.DataFrame:
        """A row per coefficient: `estimate`, `se`, `statistic`, `p`, and the limits `lower` and `upper` at `level`.

        `exp` gives odds, rate, hazard or time ratios, with the `se` of their logarithms. `interval="profile"` gives
        profile likelihood limits, as R's `confint` does.
        """
        model = self._details("table")
        return noted(
            coefficient_table(model, exp, level, interval), caveat(self.procedure, model, "Limits and p-values")
        )

    def anova(self, test: str | None = None) -> pd.DataFrame:
        """A test of each term that is part of no other, as R's `drop1`: its `df`, `statistic` and `p`.

        `test` is "lr", "f" or "wald". By default it is F with an estimated dispersion, Wald's with clusters or
        `firth`, and otherwise the likelihood ratio.
        """
        model = self._details("tests")
        table, name = anova(model, test)
        return noted(table, f"{name} of dropping each term.", caveat(self.procedure, model, "They"))

    def effects(self, exp: bool = False, level: float = 0.95, *, at: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """The effect of each column of the data, going from `low` to `high`, with its `se` and limits.

        Those are its quartiles, or the reference level and each other one. A column that it interacts with is held at
        its median or reference level, or at its value in `at`. `exp` gives ratios, as in `table`.
        """
        model = self._details("effects")
        covariates = Covariates(self._design, model.selected, at)
        said = caveat(self.procedure, model, "The limits")
        return noted(effects(model, covariates, exp, level), held_at(covariates), said)

    def predict(
        self,
        newdata: Any = None,
        type: str = "response",
        interval: bool = False,
        time: float | Iterable[float] | None = None,
        *,
        level: float = 0.95,
    ) -> Any:
        """Predictions for new rows, NaN where one is incomplete; by default, for the analysed rows.

        `type` is "response", "link" for the linear predictor, or "survival" for the probability of no event by `time`,
        which is the horizon unless it is given. The response is a GLM's mean, a Cox model's relative hazard, or the
        exponential of a parametric survival model's linear predictor. An ordinal model gives a frame with each level's
        probability, and a list of times gives a frame with a column per time. One patient can be a dict of scalars.

        With `interval=True` it is a frame of `prediction`, `se`, `lower` and `upper`, with a row per level or time
        if there are several. The limits are for the expected value at `level`, and not for a new response.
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
        return noted(predict(self._design, self._fitted, newdata, type, time, checked_level(level)), said)

    def equation(self, format: str = "text") -> str:
        """The whole model, with its knots, centres, fill-in values, and thresholds or baseline hazard.

        `format` is "text", "latex", "r" or "python". The last two are source that defines `predict(frame)`, which takes
        `type` and `time` too, and needs no glmstab.
        """
        spelling = FORMATS[arguments.choice("format", format, tuple(FORMATS))]
        return str(spelling(equation(self._details("equation"), self._fitted.fits.predictor)))

    def evaluate(self, newdata: Any) -> pd.Series:
        """The run's metrics on new rows, which hold the response too."""
        self._require_model("performance")
        return evaluate(self._design, self._fitted, self._metrics, newdata)

    def validate(self, newdata: Any, *, cluster: str | None = None) -> ExternalValidation:
        """An external validation on new rows, which hold the response too.

        It has `performance()`, `calibration()`, `net_benefit()` and `plot()`. Limits are by `cluster`, which is the
        procedure's unless it is given, if the new rows have that column.
        """
        self._require_model("performance")
        if cluster is None and self.procedure.cluster in as_frame(newdata):
            cluster = self.procedure.cluster
        return ExternalValidation(self, newdata, cluster)

    def plot(self, kind: str = "effects", ax: Any = None, *, at: Mapping[str, Any] | None = None) -> Any:
        """Draw on `ax`, or on a new figure, and return the axes.

        "effects" has a panel per column of the data, with the others at their median or reference level, or at their
        value in `at`. "forest" draws `effects()`, and "nomogram" the whole model.
        """
        arguments.choice("kind", kind, ("effects", "forest", "nomogram"))
        from glmstab.report import plots

        return plots.draw_on(ax, self._plots(kind, at))

    def summary(self) -> Document:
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
