"""A result's summary, plots and reports."""

import os
from functools import partial
from typing import TYPE_CHECKING, Any

from glmstab.arrays import Ints
from glmstab.document import Document
from glmstab.errors import GlmstabError
from glmstab.report import summary
from glmstab.report.frequencies import Lengths
from glmstab.report.methods import methods
from glmstab.report.saving import NOT_TEXT, save_text
from glmstab.results.frequencies import Frequencies, Labels
from glmstab.results.stability import Stability
from glmstab.results.validation import Validation
from glmstab.summaries import arguments
from glmstab.summaries.performance import calibrated_rows

if TYPE_CHECKING:
    from glmstab.report.plots import Draw


class Reporting(Stability, Validation):
    _PLOTS = (
        *Frequencies._PLOTS,
        "coefficients",
        "path",
        "calibration",
        "instability",
        "influence",
        "decision",
        "effect",
        "groups",
    )

    def plot(self, kind: str = "overview", ax: Any = None, *, terms: Labels = None, by: str | None = None) -> Any:
        """Plot the stability of the selection, or the model's performance, with matplotlib.

        If there are many terms, a plot shows the commonest.

        Parameters
        ----------
        kind : str, default "overview"
            One of these:

            - `"overview"`: inclusion, models, coefficients and sizes. If the procedure selects nothing, it is
              calibration and instability.
            - `"inclusion"`, `"coselection"`, `"models"`, `"sizes"`, `"coefficients"`, `"influence"`, `"calibration"` or
              `"instability"`: the table of that name.
            - `"path"`: `stability_path()`.
            - `"decision"`: `net_benefit()`.
            - `"effect"`: the selected model's curve for each variable, over the replicates' curves.
            - `"groups"`: a forest plot of `performance(by=by)`.
        ax : Axes or list of Axes, optional
            Where to draw; by default, on a new figure. A plot with several panels takes one Axes to divide, or one per
            panel.
        terms : str or list of str, optional
            The terms to show; for `"effect"`, terms or variables. A plot that shows no terms refuses it.
        by : str, optional
            The column that defines the groups. `"groups"` needs it, and the other kinds refuse it.

        Returns
        -------
        Axes or array of Axes
            An array if there are several panels.

        Examples
        --------
        >>> ax = res.plot("inclusion")
        >>> ax.figure.savefig("inclusion.png")
        """
        if (by is not None) != (kind == "groups"):
            raise GlmstabError('`by` and the kind "groups" go together.', fix='Write `plot("groups", by="site")`.')
        if kind not in ("effect", "groups"):
            return super().plot(kind, ax, terms=terms)
        from glmstab.report import model_plots, plots

        if kind == "effect":
            return plots.draw_on(
                ax, model_plots.of_replicates(self._run, None if terms is None else arguments.several("terms", terms))
            )
        if terms is not None:
            raise GlmstabError("The groups plot shows no terms.", fix="Remove `terms`.")
        return plots.draw_on(ax, plots.groups(self.performance(by=by)))

    def summary(self) -> Document:
        """Return the summary that `print` and a notebook show.

        It states what was run, and holds the main frequencies, the corrected performance, and notes on anything to act
        on. Long tables are cut.

        Returns
        -------
        Document
            It prints as text, and has `to_html()`, `to_markdown()` and `to_latex()`.

        Examples
        --------
        >>> print(res.summary())  # doctest: +ELLIPSIS
        Call: y ~ age + trt + smoker + bmi + sbp | binomial, backward, aic, hierarchy,
              B=200, cluster=clinic, seed=1
        ...
        Selected:   y ~ age + sbp
        ...
        Performance, corrected for optimism, with 95% limits:
                  Apparent  Optimism  Corrected   Lower  Upper  MC SE    n
        auc          0.613     0.019      0.594   0.531  0.649  0.002  200
        ...
        >>> latex = res.summary().to_latex()
        """
        return self._summary(Lengths())

    def methods(self) -> str:
        """Write a paragraph for the methods section of a paper.

        It states every step that a reader needs in order to repeat the run, from the rows excluded to the seed.

        Returns
        -------
        str
            The paragraph, as plain text.

        Examples
        --------
        >>> print(res.methods())  # doctest: +ELLIPSIS
        We analysed 600 observations in 30 clusters defined by clinic, with 205 events. ...
        """
        return methods(self._run)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write a report as one HTML file.

        It holds the summary, the final model, the plots and the methods paragraph, and needs no other file and no
        network.

        Parameters
        ----------
        path : str or path
            The file. An existing file is replaced.

        Examples
        --------
        >>> res.report("report.html")
        """
        from glmstab.report.page import page

        if not isinstance(path, str | os.PathLike):
            raise GlmstabError(f"`report` takes the name of a file, not {type(path).__name__}.")
        if (extension := os.path.splitext(path)[1].lower()) in NOT_TEXT:
            raise GlmstabError(
                f"The report is HTML, not {extension}.", fix="End its name in .html, which Word can open."
            )
        run, kinds = self._run, ["inclusion", "models", "coselection", "sizes"] * self._selects
        table = self.coefficients() if run.original.has_coefficients and run.design.terms.labels else None
        kinds += ["coefficients"] * (table is not None) + ["calibration"]
        kinds += ["decision"] * ("risks" in run.design.kind.supports) + ["instability"]
        drawn = {kind: partial(self._plots, kind) for kind in kinds}
        effects = {"effects": partial(self.selection._plots, "effects", None)} if table is not None else {}
        save_text(path, page(run, self._summary, table, effects | drawn))

    def to_r(self) -> str:
        """Write an R script that repeats the run with `step`, and compares the selections.

        It covers `backward`, `forward` and `both` by `aic`, `bic` or `k`; an option that `step` cannot follow is
        refused by name. The script holds the analysed data, so share it only as you would share them.

        Returns
        -------
        str
            The script, for `Rscript`.

        Examples
        --------
        >>> with open("check.R", "w", encoding="utf-8") as file:
        ...     print(res.to_r(), file=file)
        """
        from glmstab.report.r_script import r_script

        return r_script(self._run)

    @property
    def _selects(self) -> bool:
        """Whether there is a selection whose stability can be shown."""
        run, procedure = self._run, self.procedure
        if run.replicates.sparse_selected is None or not run.design.terms.labels:
            return False
        return procedure.selects or not run.original.has_coefficients  # a user's learner selects by its own rule

    def _summary(self, lengths: Lengths) -> Document:
        return summary.of_run(self._run, self._models if self._selects else None, self._beside_inclusion, lengths)

    def _overview(self) -> tuple[str, ...]:
        has_coefficients = self._run.original.has_coefficients
        if not self._selects:
            kind = self._run.design.kind
            untimed = "horizon" in kind.supports and kind.horizon is None
            return ("instability",) if untimed else ("calibration", "instability")
        return ("inclusion", "models", "coefficients" if has_coefficients else "coselection", "sizes")

    def _plots(self, kind: str) -> "list[Draw]":
        return [self._plot(kind, None)]

    def _plot(self, kind: str, named: Ints | None) -> "Draw":
        from glmstab.report import plots

        match kind:
            case "coefficients":
                return plots.coefficients(self.coefficients(), self._run.design, self._shown(named, 30), named is None)
            case "path":
                return plots.path(self.stability_path(), self._shown(named, 10))
            case "calibration":
                return plots.calibration(self.calibration(), *calibrated_rows(self._run), self._run.design.kind.horizon)
            case "decision":
                return plots.decision(self.net_benefit(), self._run.design.kind.horizon)
            case "instability":
                return plots.instability(self.instability())
            case "influence":
                self._shown(named, 1)
                return plots.influence(self._influence(named))
        return super()._plot(kind, named)
