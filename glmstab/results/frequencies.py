"""The stability tables, which need nothing but the selections."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, Ints
from glmstab.document import Document
from glmstab.errors import GlmstabError
from glmstab.report import summary
from glmstab.report.frequencies import Lengths, commonest
from glmstab.results.readable import readable
from glmstab.results.shown import Shown
from glmstab.storage.archive import Record
from glmstab.summaries import arguments, inclusion, models, overall, pairs
from glmstab.summaries.models import DistinctModels
from glmstab.summaries.recorded import counts_of, tally_of_counts
from glmstab.summaries.tally import Tally

if TYPE_CHECKING:
    from glmstab.report.plots import Draw

Labels = str | Iterable[str] | None


class Frequencies(Shown):
    """How often terms and models were selected. A frequency is not the probability that a term matters."""

    _PLOTS: tuple[str, ...] = ("inclusion", "coselection", "models", "sizes")

    def __init__(self, tally: Tally) -> None:
        self._tally = tally

    def selected(self) -> pd.DataFrame:
        """Whether each replicate selected each term. A failure that is counted selected none."""
        return inclusion.selected_table(self._tally)

    @readable
    def inclusion(self) -> pd.DataFrame:
        """How often each term was selected, with its Monte Carlo error.

        `upper` supposes that every failed replicate had selected it, and `among_fitted` leaves the failures out.
        `given` is an interaction's frequency among the replicates that selected all its parts, and `screened` how
        often a term reached the search.
        """
        return inclusion.inclusion_table(self._tally)

    @readable
    def coselection(self, terms: Labels = None) -> pd.DataFrame:
        """How often each two terms were selected together; the diagonal is inclusion."""
        return pairs.coselection_table(self._tally, self._tally.positions(terms))

    @readable
    def pairs(self, terms: Labels = None) -> pd.DataFrame:
        """Co-selection against what independence would give, with terms that stand in for each other first."""
        return pairs.pairs_table(self._tally, self._tally.positions(terms))

    @readable
    def models(self, cover: float | None = None) -> pd.DataFrame:
        """Each distinct model, commonest first. `cover=0.8` gives the fewest that make up 80% of the replicates."""
        return models.models_table(self._models, cover)

    @readable
    def sizes(self) -> pd.DataFrame:
        """How often the model had each number of terms."""
        return models.sizes_table(self._tally)

    @readable
    def groups(self, groups: Mapping[str, Iterable[str]]) -> pd.DataFrame:
        """How often any, and all, of each group's terms were selected: `groups({"size": ["weight", "height"]})`."""
        return inclusion.groups_table(self._tally, groups)

    @readable
    def stability(self) -> pd.DataFrame:
        """Nogueira's index: 1 if every replicate selects the same terms, and about 0 if it selects them at random."""
        return overall.stability_table(self._tally, self._free)

    def summary(self) -> Document:
        return summary.of_recorded(self._models, Lengths())

    def plot(self, kind: str = "overview", ax: Any = None, *, terms: Labels = None) -> Any:
        """Draw a table on `ax`, or on a new figure, and return its axes; an array of them for the overview.

        The kinds are inclusion, coselection, models and sizes. Of many terms a plot shows the commonest, unless
        `terms` names others.
        """
        arguments.choice("kind", kind, ("overview", *self._PLOTS))
        if terms is not None and kind in ("sizes", "calibration", "instability", "decision"):
            raise GlmstabError(f"The {kind} plot shows no terms.", fix="Remove `terms`.")
        named = None if terms is None else self._tally.positions(arguments.several("terms", terms))
        from glmstab.report import plots

        kinds = self._overview() if kind == "overview" else (kind,)
        return plots.draw_on(ax, [self._plot(each, named) for each in kinds])

    def _record(self) -> Record:
        return {"kind": "frequencies", "counts": counts_of(self._tally)}

    def _restore(self, record: Record) -> None:
        models, counts = zip(*record["counts"], strict=True)
        self._tally = tally_of_counts(pd.Series(counts, models))

    def _migrate(self, attributes: dict[str, Any]) -> None:
        self._restore({"counts": counts_of(attributes["_tally"])})

    @cached_property
    def _models(self) -> DistinctModels:
        return DistinctModels.of(self._tally)

    @property
    def _free(self) -> Bools:
        """(T,) the terms that a model may lack."""
        return np.ones(len(self._tally.terms.labels), bool)

    def _overview(self) -> tuple[str, ...]:
        return ("inclusion", "models", "coselection", "sizes")

    def _shown(self, named: Ints | None, most: int) -> Ints:
        if not self._tally.terms.labels:
            raise GlmstabError("There are no terms to plot.")
        return commonest(self._tally, most) if named is None else named

    def _plot(self, kind: str, named: Ints | None) -> "Draw":
        from glmstab.report import plots

        match kind:
            case "inclusion":
                return plots.inclusion(self.inclusion(), self._shown(named, 30))
            case "coselection":
                return plots.coselection(self._tally, self._shown(named, 20))
            case "models":
                return plots.models(self._models, self._shown(named, 30))
        original = self._tally.original
        return plots.sizes(self.sizes(), None if original is None else int(original.sum()))


def tabulate(counts: "Mapping[str, int] | pd.Series") -> Frequencies:
    """The frequency tables for selections recorded elsewhere: `tabulate({"x1 + x2": 42, "x1": 25, "1": 3})`.

    `1` is the empty model and `<failed>` a failure. The errors take the selections to be independent.
    """
    return Frequencies(tally_of_counts(counts))
