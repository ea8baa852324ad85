"""What `bootstrap` returns."""

import os
import warnings
from collections.abc import Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, Floats, Ints
from glmstab.document import Document
from glmstab.engine import Run
from glmstab.errors import GlmstabError, GlmstabWarning
from glmstab.learners import kept_terms
from glmstab.learners.learner import WEIGHT
from glmstab.procedure import Procedure
from glmstab.report import summary
from glmstab.report.frequencies import Lengths
from glmstab.report.methods import methods
from glmstab.report.saving import save_text
from glmstab.results.frequencies import Frequencies, Labels
from glmstab.results.readable import readable
from glmstab.results.selection import Selection
from glmstab.results.validation import Validation
from glmstab.storage import pickles, records, restoring
from glmstab.storage.archive import Record
from glmstab.summaries import arguments, coefficients, overall, reruns
from glmstab.summaries.forms import forms_table
from glmstab.summaries.influence import Influence, influence
from glmstab.summaries.tally import Tally

if TYPE_CHECKING:
    from glmstab.report.plots import Draw


class Result(Frequencies, Validation):
    """A procedure repeated on resamples: how stable its selection is, and how much its performance flatters."""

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

    def __init__(self, run: Run) -> None:
        self._run = run
        self._paths: dict[float, Floats] = {}

    @property
    def procedure(self) -> Procedure:
        """With its family and seed filled in, so that it repeats this run."""
        return self._run.procedure

    @property
    def partial(self) -> bool:
        """Whether an interrupt cut the run short."""
        return self._run.replicates.partial

    @cached_property
    def selection(self) -> Selection:
        """The procedure's outcome on the original data."""
        run = self._run
        return Selection(run.procedure, run.design, run.original, run.metrics)

    def replicate(self, i: int) -> Selection:
        """Replicate `i`, counted from 0, run again in full. If it failed, `failure` says why."""
        run, count = self._run, len(self._run.replicates)
        if arguments.whole("i", i, 0) >= count:
            raise GlmstabError(f"There is no replicate {i}: they are numbered from 0 to {count - 1}.")
        fitted, stored = run.job.learner.fit_one(run.design, run.scheme.draw([i])), run.replicates.selected
        if run.loaded and stored is not None and not np.array_equal(stored[[i]], fitted.fits.selected):  # type: ignore[arg-type]
            message = f"Run again here, replicate {i} selects other terms than were stored, which `selected()` gives."
            warnings.warn(message, GlmstabWarning, stacklevel=2)
        return Selection(run.procedure, run.design, fitted, run.metrics, f"replicate {i}")

    def resamples(self) -> Ints | list[Ints]:
        """Each replicate's rows, as 0-based positions into the analysed rows: an array, or a list if lengths differ."""
        run = self._run
        if run.scheme.simulates:
            raise GlmstabError("Each replicate has every row once, with simulated responses, so it has no resample.")
        numbers, size = run.replicates.numbers, run.job.batch_size
        rows = [each for at in range(0, len(numbers), size) for each in run.scheme.positions(numbers[at : at + size])]
        return np.array(rows) if len(set(map(len, rows))) == 1 else rows

    def extend(self, B: int) -> "Result":
        """A new result with `B` more replicates, equal to a run that asked for them all. The first are not redone."""
        return Result(self._run.extended(B))

    def failures(self) -> pd.DataFrame:
        """Why each failed replicate failed."""
        replicates = self._run.replicates
        failed = replicates.failure != ""
        index = pd.Index(replicates.numbers[failed], name="replicate")
        return pd.DataFrame({"reason": pd.Series(replicates.failure[failed], index, dtype=str)})

    @readable
    def inclusion(self) -> pd.DataFrame:
        return super().inclusion().assign(**self._beside_inclusion)

    @readable
    def forms(self) -> pd.DataFrame:
        """How often each variable was out, linear, or each curve: a spline, a transform or a fractional polynomial."""
        return forms_table(self._run, self._tally)

    @readable
    def coefficients(self, level: float = 0.95, alpha: float = 0.05) -> pd.DataFrame:
        """Each coefficient in the largest model, in the selected one, and over the replicates, as 0 when left out.

        `lower` and `upper` hold the middle `level` of the replicates. `positive` and `significant` (a Wald test at
        `alpha`) are shares of the replicates that selected the term. `rmsd_ratio` and `bias` are against `full`.
        One separated replicate makes them infinite or NaN; `infinite` counts those, and `firth` avoids them.
        """
        return coefficients.coefficients_table(self._run, self._tally, level, alpha)

    @readable
    def influence(self, value: str = "difference", *, terms: Labels = None) -> pd.DataFrame:
        """A term's frequency in the replicates with a row or cluster, less that in those without; strongest first.

        `value` is "difference", its error "mc_se", or their ratio "z". Among thousands of cells, noise alone gives
        a `z` near 4.
        """
        arguments.choice("value", value, ("difference", "mc_se", "z"))
        found = self._influence(None if terms is None else self._tally.positions(terms))
        return getattr(found, value).copy()

    @readable
    def stability_path(self, penalties: float | Iterable[float] | None = None) -> pd.DataFrame:
        """Inclusion against the lasso's `lambda`, a test's `alpha`, or else the penalty `k`, on the same resamples.

        Each new penalty runs the selection again.
        """
        return reruns.path_table(self._run, self._tally, penalties, self._paths)

    @readable
    def probes(self) -> pd.DataFrame:
        """How often a permuted copy of each term was selected, in a second pass on the same resamples."""
        return self._probes.copy()

    @readable
    def false_selections(self, cutoff: float | Iterable[float] = (0.6, 0.7, 0.8, 0.9)) -> pd.DataFrame:
        """The terms with a frequency of at least `cutoff`, and a bound on the expected number that are noise."""
        if not self._run.scheme.halves:
            raise GlmstabError(
                f"The bound on false selections holds for random halves, not for {self._run.scheme.description}.",
                self.procedure.span_of("resample"),
                "Use `resample=pairs` or `resample=subsample(size=0.5)`.",
            )
        return overall.false_selections_table(self._tally, self._free, cutoff)

    def plot(self, kind: str = "overview", ax: Any = None, *, terms: Labels = None, by: str | None = None) -> Any:
        """Draw a table on `ax`, or on a new figure, and return its axes; an array of them if there are several.

        The kinds are inclusion, coselection, models, sizes, coefficients, path, calibration, instability, influence and
        decision. "effect" draws the replicates' curves behind the selected model's, and "groups" draws
        `performance(by=)`. Of many terms a plot shows the commonest, unless `terms` names others.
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
        return self._summary(Lengths())

    def methods(self) -> str:
        """A paragraph for a paper, with all that a reader needs in order to repeat the run."""
        return methods(self._run)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML file, with tables and plots, that needs no other file and no network."""
        from glmstab.report.page import page

        if not isinstance(path, str | os.PathLike):
            raise GlmstabError(f"`report` takes the name of a file, not {type(path).__name__}.")
        run, kinds = self._run, ["inclusion", "models", "coselection", "sizes"] * self._selects
        table = self.coefficients() if run.original.has_coefficients and run.design.terms.labels else None
        kinds += ["coefficients"] * (table is not None) + ["calibration"]
        kinds += ["decision"] * ("risks" in run.design.kind.supports) + ["instability"]
        drawn = {kind: partial(self._plots, kind) for kind in kinds}
        effects = {"effects": partial(self.selection._plots, "effects", None)} if table is not None else {}
        save_text(path, page(run, self._summary, table, effects | drawn))

    def to_r(self) -> str:
        """An R script that repeats the run with `step` on the same resamples, and compares the selections."""
        from glmstab.report.r_script import r_script

        return r_script(self._run)

    def _record(self) -> Record:
        return {"kind": "result", **records.run_record(self._run)}

    def _restore(self, record: Record) -> None:
        self._run, self._paths = restoring.run_from(record), {}

    def _migrate(self, attributes: dict[str, Any]) -> None:
        self._restore(pickles.run_record(attributes["_run"]))

    @cached_property
    def _tally(self) -> Tally:  # type: ignore[override]
        return Tally.of(self._run)

    @cached_property
    def _free(self) -> Bools:
        return ~kept_terms(self.procedure, self._run.design)

    @cached_property
    def _beside_inclusion(self) -> dict[str, Floats]:
        """Under `average`, the replicates' mean of each term's total Akaike weight; and its probe's frequency."""
        columns = {}
        if (weights := self._run.replicates.by_term.get(WEIGHT)) is not None:
            columns["weight"] = weights.T @ self._tally.weights / self._tally.weights.sum()
        return columns | ({"probe": self._probes["probe"].to_numpy()} if self.procedure.probes else {})

    @cached_property
    def _probes(self) -> pd.DataFrame:
        return reruns.probes_table(self._run, self._tally, self._free)

    @cached_property
    def _all_influence(self) -> Influence:
        return influence(self._run, self._tally, self._tally.positions(None))

    def _influence(self, terms: Ints | None) -> Influence:
        return self._all_influence if terms is None else influence(self._run, self._tally, terms)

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
                return plots.calibration(self.calibration(), self._run.design.kind.horizon)
            case "decision":
                return plots.decision(self.net_benefit(), self._run.design.kind.horizon)
            case "instability":
                return plots.instability(self.instability())
            case "influence":
                self._shown(named, 1)
                return plots.influence(self._influence(named))
        return super()._plot(kind, named)
