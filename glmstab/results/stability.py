"""A result's stability tables that need more than the selections: the estimates, the rows, or another pass."""

from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from glmstab.arrays import Bools, Floats, Ints
from glmstab.errors import GlmstabError
from glmstab.learners import kept_terms
from glmstab.learners.learner import WEIGHT
from glmstab.results.frequencies import Frequencies, Labels
from glmstab.results.readable import readable
from glmstab.results.replicates import Replicates
from glmstab.summaries import arguments, coefficients, overall, reruns
from glmstab.summaries.forms import forms_table
from glmstab.summaries.influence import Influence, influence
from glmstab.summaries.tally import Tally


class Stability(Frequencies, Replicates):
    _paths: dict[float, Floats]

    @readable
    def inclusion(self) -> pd.DataFrame:
        """Tabulate how often each term was selected.

        The bootstrap inflates the frequency of a noise term: AIC keeps one in about a third of resamples. `probes`
        measures that baseline.

        Returns
        -------
        DataFrame
            One row per candidate `term`, with the columns:

            - `count`, `frequency`: the number and the proportion of replicates that selected it.
            - `mc_se`: the Monte Carlo standard error of `frequency`.
            - `upper`: the frequency if every failed replicate had selected it. This is not a confidence limit.
            - `original`: whether it was selected on the original data.
            - `among_fitted`, if failed replicates are in the denominator: the frequency among the others.
            - `screened`, with `screen` or `decorrelate`: how often it reached the search.
            - `given`, `given_mc_se`, if there are interactions: an interaction's frequency among the replicates that
              selected all its lower-order terms, and its Monte Carlo standard error.
            - `weight`, with `average`: its summed Akaike weight, averaged over the replicates.
            - `probe`, with `probes`: the frequency of its permuted copies.

        Examples
        --------
        >>> res.inclusion()
                count  frequency  mc_se  upper  original
        term
        age       116      0.580  0.035  0.580      True
        trt        91      0.455  0.035  0.455     False
        smoker     60      0.300  0.032  0.300     False
        bmi        45      0.225  0.030  0.225     False
        sbp       193      0.965  0.013  0.965      True
        """
        return super().inclusion().assign(**self._beside_inclusion)

    @readable
    def forms(self) -> pd.DataFrame:
        """Tabulate how often each variable was left out, linear, or each kind of curve.

        It is for formulas that offer a choice of functional form, such as `age + rcs(age, 3)` or `fp(age)`. Only main
        effects count.

        Returns
        -------
        DataFrame
            One row per `variable` and `form`. A form is `out`, `linear`, `in` for a factor, or the label of a spline, a
            transform or a fractional polynomial. The columns are:

            - `count`, `frequency`: the number and the proportion of replicates that chose it.
            - `mc_se`: the Monte Carlo standard error of `frequency`.
            - `original`: whether it was chosen on the original data.

        Examples
        --------
        >>> gs.bootstrap("y ~ sbp + rcs(sbp, 3) | B=50, seed=1", clinics).forms()
                              count  frequency  mc_se  original
        variable form
        sbp      out              0      0.000  0.000     False
                 linear          38      0.760  0.060      True
                 rcs(sbp, 3)     12      0.240  0.060     False
        """
        return forms_table(self._run, self._tally)

    @readable
    def coefficients(self, level: float = 0.95, alpha: float = 0.05) -> pd.DataFrame:
        """Tabulate how each coefficient varies when the selection is repeated.

        This is the table of Heinze, Wallisch and Dunkler. A coefficient is 0 in a replicate that left its term out.

        Parameters
        ----------
        level : float, default 0.95
            The central proportion of the replicates that lies between `lower` and `upper`.
        alpha : float, default 0.05
            The level of the Wald test behind `significant`.

        Returns
        -------
        DataFrame
            One row per `coefficient`, with the columns:

            - `full`, `full_se`: the estimate and its standard error in the largest model.
            - `selected`: the estimate in the model selected on the original data.
            - `median`, `lower`, `upper`: percentiles over the replicates, zeros included. They are not confidence
              limits.
            - `positive`, `significant`: among the replicates that selected the term, the proportions with a positive
              estimate, and with a p-value below `alpha`.
            - `rmsd_ratio`: the root mean squared difference from `full`, divided by `full_se`. Above 1, selection
              adds variance.
            - `bias`: the relative conditional bias, which is the mean when selected, divided by `full`, minus 1.
            - `frequency`: the proportion of replicates that had it in the model.
            - `infinite`: the number in which separation made it infinite. One is enough to make `rmsd_ratio` and `bias`
              infinite or NaN; the option `firth` avoids that.
            - `n`: the number of replicates used, without those that failed or in which it was aliased.

        Examples
        --------
        >>> res.coefficients()[["full", "selected", "median", "lower", "upper"]]
                      full  selected  median  lower  upper
        coefficient
        (Intercept) -4.920    -4.896  -4.964 -6.365 -3.348
        age          0.015     0.013   0.015  0.000  0.036
        trttreated  -0.231     0.000   0.000 -0.660  0.000
        smokeryes    0.181     0.000   0.000  0.000  0.582
        bmi          0.020     0.000   0.000 -0.001  0.077
        sbp          0.022     0.026   0.026  0.000  0.037
        """
        return coefficients.coefficients_table(self._run, self._tally, level, alpha)

    @readable
    def influence(self, value: str = "difference", *, terms: Labels = None) -> pd.DataFrame:
        """Find the rows or clusters that sway the selection.

        A unit's influence on a term is the term's frequency in the replicates that drew the unit, minus its frequency
        in the others. Most differences are Monte Carlo noise, which alone gives a largest `z` near 3 among 300 figures,
        and near 4 among 10,000.

        Parameters
        ----------
        value : str, default "difference"
            `"difference"`, its Monte Carlo standard error `"mc_se"`, or their ratio `"z"`.
        terms : str or list of str, optional
            The terms to show. By default, all.

        Returns
        -------
        DataFrame
            One row per `row` of the data, or per `cluster` if there are clusters, and one column per `term`. The unit
            with the largest absolute `z` comes first. One that was always drawn, or never, gets NaN.

        Examples
        --------
        >>> res.influence().head(3)
        term       age    trt  smoker    bmi    sbp
        cluster
        C23      0.004  0.072   0.334 -0.132 -0.011
        C03      0.023 -0.334   0.142  0.179 -0.060
        C18     -0.310 -0.095  -0.118 -0.030 -0.036
        """
        arguments.choice("value", value, ("difference", "mc_se", "z"))
        found = self._influence(None if terms is None else self._tally.positions(terms))
        return getattr(found, value).copy()

    @readable
    def stability_path(self, penalties: float | Iterable[float] | None = None) -> pd.DataFrame:
        """Tabulate the inclusion frequencies at several strengths of penalty.

        It shows whether the frequencies hinge on the choice of criterion. The selection is run again on the same
        resamples for each new penalty, so each costs about one run.

        Parameters
        ----------
        penalties : float or list of float, optional
            Values of `lambda` for the lasso, of `select` for `mfp`, or of `alpha` for selection by tests. For any other
            search they are values of `k`, the penalty per parameter, which is 2 for AIC. By default, about eight that
            range from lenient to strict.

        Returns
        -------
        DataFrame
            Frequencies, with one row per penalty in increasing order, and one column per `term`. The index is named
            `lambda`, `select`, `alpha` or `k`.

        Examples
        --------
        >>> res.stability_path([2, 4, 6])
        term    age   trt  smoker   bmi   sbp
        k
        2.000 0.580 0.455   0.300 0.225 0.965
        4.000 0.395 0.280   0.085 0.085 0.940
        6.000 0.290 0.175   0.035 0.065 0.915
        """
        return reruns.path_table(self._run, self._tally, penalties, self._paths)

    @readable
    def probes(self) -> pd.DataFrame:
        """Tabulate how often a permuted copy of each term was selected, as a baseline for noise.

        The procedure must have the option `probes`. The copies compete with the real terms in a second pass over the
        same resamples, so they affect no other figure.

        Returns
        -------
        DataFrame
            One row per `term`, with the columns:

            - `frequency`: the term's own inclusion frequency.
            - `probe`, `mc_se`: the frequency of its copies, and the Monte Carlo standard error of that. They are NaN
              for a term in `keep`.
            - `beside_probes`: the term's frequency in the second pass. If it is far from `frequency`, the copies crowd
              out real terms and the baseline is rough.

        Examples
        --------
        >>> gs.bootstrap(res.procedure, clinics, probes=1).probes()
                frequency  probe  mc_se  beside_probes
        term
        age         0.580  0.360  0.034          0.575
        trt         0.455  0.350  0.034          0.455
        smoker      0.300  0.335  0.033          0.285
        bmi         0.225  0.325  0.033          0.210
        sbp         0.965  0.390  0.034          0.975
        """
        return self._probes.copy()

    @readable
    def false_selections(self, cutoff: float | Iterable[float] = (0.6, 0.7, 0.8, 0.9)) -> pd.DataFrame:
        """Bound the expected number of noise terms among those that reach a frequency.

        This is Meinshausen and Bühlmann's bound for stability selection. It needs half-samples, from `resample=pairs`
        or `resample=subsample(size=0.5)`. It assumes that all noise terms are equally likely to be selected, and that
        the procedure is no worse than guessing.

        Parameters
        ----------
        cutoff : float or list of float, default (0.6, 0.7, 0.8, 0.9)
            The frequency that a term must reach; above 0.5 and at most 1.

        Returns
        -------
        DataFrame
            One row per `cutoff`. Terms in `keep` are not counted. The columns are:

            - `bound`: q² / (p (2 cutoff - 1)).
            - `q`, `p`: the mean number of terms selected, and the number of candidates.
            - `size`, `terms`: the number of terms that reach the cutoff, and their labels joined by `+`; `1` if there
              are none.

        Examples
        --------
        >>> halves = gs.bootstrap(res.procedure, clinics, k=6, resample="pairs")
        >>> halves.false_selections([0.6, 0.8])
                bound     q  p  size terms
        cutoff
        0.600   1.040 1.020  5     1   sbp
        0.800   0.347 1.020  5     1   sbp
        """
        if not self._run.scheme.halves:
            raise GlmstabError(
                f"The bound on false selections holds for random halves, not for {self._run.scheme.description}.",
                self.procedure.span_of("resample"),
                "Use `resample=pairs` or `resample=subsample(size=0.5)`.",
            )
        return overall.false_selections_table(self._tally, self._free, cutoff)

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
