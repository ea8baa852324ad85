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
    """How often terms and models were selected, as `tabulate` returns it.

    A frequency says how often a procedure chose a term, and is not the probability that the term matters. A `Result`
    has all these methods too, and the examples of those that are the same in both use its `res`.

    Examples
    --------
    The examples of `inclusion`, `summary` and `plot` use this `recorded`:

    >>> import glmstab as gs
    >>> recorded = gs.tabulate({"x1 + x2": 42, "x1": 25, "1": 3})
    """

    _PLOTS: tuple[str, ...] = ("inclusion", "coselection", "models", "sizes")

    def __init__(self, tally: Tally) -> None:
        self._tally = tally

    def selected(self) -> pd.DataFrame:
        """Tabulate which terms each replicate selected.

        These are the raw selections, for any summary that the other tables lack.

        Returns
        -------
        DataFrame
            True or False, with one row per `replicate` and one column per `term`. A failed replicate selected no
            term; under `failures=drop` it has no row.

        Examples
        --------
        >>> res.selected().head(3)
        term         age    trt  smoker    bmi   sbp
        replicate
        0          False  False    True  False  True
        1           True  False   False  False  True
        2          False  False    True  False  True
        """
        return inclusion.selected_table(self._tally)

    @readable
    def inclusion(self) -> pd.DataFrame:
        """Tabulate how often each term was selected.

        Failed replicates stay in the denominator.

        Returns
        -------
        DataFrame
            One row per `term`, with the columns:

            - `count`, `frequency`: the number and the proportion of replicates that selected it.
            - `mc_se`: the Monte Carlo standard error of `frequency`.
            - `upper`: the frequency if every failed replicate had selected it. This is not a confidence limit.
            - `original`: always False, since no selection on the original data was recorded.
            - `among_fitted`, if any replicate failed: the frequency among the others.
            - `given`, `given_mc_se`, if there are interactions: an interaction's frequency among the replicates that
              selected all its lower-order terms, and its Monte Carlo standard error.

        Examples
        --------
        >>> recorded.inclusion()
              count  frequency  mc_se  upper  original
        term
        x1       67      0.957  0.024  0.957     False
        x2       42      0.600  0.059  0.600     False
        """
        return inclusion.inclusion_table(self._tally)

    @readable
    def coselection(self, terms: Labels = None) -> pd.DataFrame:
        """Tabulate how often each pair of terms was selected together.

        `pairs` sets the same frequencies against what independence would give.

        Parameters
        ----------
        terms : str or list of str, optional
            The terms to show, at most 4,000. By default, all.

        Returns
        -------
        DataFrame
            A symmetric matrix of proportions, with one row and one column per `term`. The diagonal holds the inclusion
            frequencies.

        Examples
        --------
        >>> res.coselection(["age", "trt", "sbp"])
        term   age   trt   sbp
        term
        age  0.580 0.295 0.550
        trt  0.295 0.455 0.445
        sbp  0.550 0.445 0.965
        """
        return pairs.coselection_table(self._tally, self._tally.positions(terms))

    @readable
    def pairs(self, terms: Labels = None) -> pd.DataFrame:
        """Compare each pair's joint frequency with what independent selection would give.

        Two terms with middling frequencies, a negative `correlation` and a high `either` stand in for each other.

        Parameters
        ----------
        terms : str or list of str, optional
            The terms to pair, at most 1,500. By default, all.

        Returns
        -------
        DataFrame
            One row per pair, indexed by `term` and `other`, with the lowest correlation first. The columns are:

            - `frequency`: the proportion of replicates that selected both.
            - `expected`: that proportion if the two were selected independently.
            - `either`: the proportion that selected at least one.
            - `mc_se`: the Monte Carlo standard error of `frequency`.
            - `correlation`: that of the two selection indicators; NaN if one never varies.

        Examples
        --------
        >>> res.pairs().head(3)
                    frequency  expected  either  mc_se  correlation
        term other
        bmi  sbp        0.190     0.217   1.000  0.028       -0.353
        trt  bmi        0.070     0.102   0.610  0.018       -0.156
        age  sbp        0.550     0.560   0.995  0.035       -0.107
        """
        return pairs.pairs_table(self._tally, self._tally.positions(terms))

    @readable
    def models(self, cover: float | None = None) -> pd.DataFrame:
        """Tabulate how often each distinct model was selected.

        The table describes the procedure. Its first rows are not a confidence set for the true model.

        Parameters
        ----------
        cover : float, optional
            Keep only the fewest models that make up this proportion of the replicates; above 0 and at most 1.

        Returns
        -------
        DataFrame
            One row per `model`, commonest first. `1` is the empty model, and `<failed>` counts the failures. The
            columns are:

            - `size`: the number of terms.
            - `count`, `frequency`: the number and the proportion of replicates that selected it.
            - `mc_se`: the Monte Carlo standard error of `frequency`.
            - `cumulative`: the running total of `frequency`.
            - `original`: whether it is the model selected on the original data.

        Examples
        --------
        >>> res.models(cover=0.5)[["size", "frequency", "cumulative", "original"]]
                         size  frequency  cumulative  original
        model
        age + trt + sbp     3      0.185       0.185     False
        sbp                 1      0.130       0.315     False
        age + sbp           2      0.120       0.435      True
        trt + sbp           2      0.095       0.530     False
        """
        return models.models_table(self._models, cover)

    @readable
    def sizes(self) -> pd.DataFrame:
        """Tabulate how often the selected model had each number of terms.

        A factor or a spline counts as one term, and the intercept as none.

        Returns
        -------
        DataFrame
            One row per `size`, from the smallest seen to the largest. The columns are the `count` of replicates, their
            `frequency`, and its Monte Carlo standard error `mc_se`.

        Examples
        --------
        >>> res.sizes()
              count  frequency  mc_se
        size
        1        26      0.130  0.024
        2        70      0.350  0.034
        3        78      0.390  0.034
        4        25      0.125  0.023
        5         1      0.005  0.005
        """
        return models.sizes_table(self._tally)

    @readable
    def groups(self, groups: Mapping[str, Iterable[str]]) -> pd.DataFrame:
        """Tabulate how often any, and all, of a group of terms were selected.

        Correlated terms can share out their selections, so that each has a low frequency while the group's is high.

        Parameters
        ----------
        groups : dict
            A name for each group, and the list of its terms.

        Returns
        -------
        DataFrame
            One row per `group`, with the columns:

            - `any`, `all`: the proportions of replicates that selected at least one of its terms, and every one.
            - `mc_se`, `all_mc_se`: the Monte Carlo standard errors of `any` and of `all`.

        Examples
        --------
        >>> res.groups({"examination": ["bmi", "sbp"], "history": ["age", "smoker"]})
                      any   all  mc_se  all_mc_se
        group
        examination 1.000 0.190  0.000      0.028
        history     0.700 0.180  0.032      0.027
        """
        return inclusion.groups_table(self._tally, groups)

    @readable
    def stability(self) -> pd.DataFrame:
        """Measure the stability of the whole selection by the index of Nogueira, Sechidis and Brown.

        It is 1 if every replicate selects the same terms, and near 0 if they select at random. Failed replicates and
        the terms in `keep` are left out.

        Returns
        -------
        DataFrame
            One row, `nogueira`, with the columns:

            - `value`: the index; NaN if all the terms, or none, are always selected.
            - `mc_se`: its Monte Carlo standard error.
            - `terms`, `n`: the numbers of terms and of replicates that it rests on.

        Examples
        --------
        >>> res.stability()
                  value  mc_se  terms    n
        index
        nogueira  0.268  0.021      5  200
        """
        return overall.stability_table(self._tally, self._free)

    def summary(self) -> Document:
        """Return the summary that `print` and a notebook show.

        It holds the frequencies of terms, of pairs and of models.

        Returns
        -------
        Document
            It prints as text, and has `to_html()`, `to_markdown()` and `to_latex()`.

        Examples
        --------
        >>> print(recorded.summary())  # doctest: +ELLIPSIS
        Selections: 70 recorded selections of 2 terms; 0 failed
        <BLANKLINE>
        Inclusion frequencies:
             Freq  MC SE
        x1  0.957  0.024
        x2  0.600  0.059
        ...
        """
        return summary.of_recorded(self._models, Lengths())

    def plot(self, kind: str = "overview", ax: Any = None, *, terms: Labels = None) -> Any:
        """Plot the frequencies with matplotlib.

        If there are many terms, a plot shows the commonest.

        Parameters
        ----------
        kind : str, default "overview"
            `"inclusion"`, `"coselection"`, `"models"` or `"sizes"` draws that table, and `"overview"` draws all four.
        ax : Axes or list of Axes, optional
            Where to draw; by default, on a new figure. The overview takes one Axes to divide, or one per panel.
        terms : str or list of str, optional
            The terms to show. `"sizes"` takes none.

        Returns
        -------
        Axes or array of Axes
            An array for the overview.

        Examples
        --------
        >>> ax = recorded.plot("inclusion")
        >>> ax.figure.savefig("inclusion.png")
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
    """Make the frequency tables from selections that were recorded elsewhere.

    Use it for the output of a loop of your own, in R or Python. The Monte Carlo errors take the selections to be
    independent.

    Parameters
    ----------
    counts : dict or Series
        How many times each model was selected, as whole numbers. A model is its terms joined by `+`. `"1"` is the
        empty model, and `"<failed>"` counts the replicates that failed.

    Returns
    -------
    Frequencies
        The tables and plots of a `Result` that need only the selections.

    Examples
    --------
    >>> recorded = gs.tabulate({"x1 + x2": 42, "x1": 25, "1": 3})
    >>> recorded.inclusion()[["count", "frequency"]]
          count  frequency
    term
    x1       67      0.957
    x2       42      0.600
    """
    return Frequencies(tally_of_counts(counts))
