"""A result's methods for the run itself, and for single replicates."""

import warnings
from functools import cached_property

import numpy as np
import pandas as pd

from glmstab.arrays import Ints
from glmstab.engine import Run
from glmstab.errors import GlmstabError, GlmstabWarning
from glmstab.procedure import Procedure
from glmstab.results.selection import Selection
from glmstab.summaries import arguments


class Replicates:
    _run: Run

    @property
    def procedure(self) -> Procedure:
        """The procedure that was run.

        Its family and seed are filled in, so `bootstrap(res.procedure, data)` repeats the run. Arguments that are not
        options, such as `learner=`, must be given again.

        Examples
        --------
        >>> res.procedure.family, res.procedure.seed
        ('binomial', 1)
        """
        return self._run.procedure

    @property
    def partial(self) -> bool:
        """Whether an interrupt cut the run short.

        If True, the tables rest on the replicates that had finished, and `extend` continues the run.

        Examples
        --------
        >>> res.partial
        False
        """
        return self._run.replicates.partial

    @cached_property
    def selection(self) -> Selection:
        """The model that the procedure selected on the original data.

        It is a `Selection`, with the coefficients, predictions and plots of that one model.

        Examples
        --------
        >>> res.selection.terms
        ('age', 'sbp')
        """
        run = self._run
        return Selection(run.procedure, run.design, run.original, run.metrics)

    def replicate(self, i: int) -> Selection:
        """Run one replicate again, and return its model.

        Use it to look into a replicate that failed, or that chose an odd model.

        Parameters
        ----------
        i : int
            The number of the replicate, counted from 0.

        Returns
        -------
        Selection
            The model selected on that resample. If the replicate failed, its `failure` says why.

        Examples
        --------
        >>> res.replicate(0).terms
        ('smoker', 'sbp')
        """
        run, count = self._run, len(self._run.replicates)
        if arguments.whole("i", i, 0) >= count:
            raise GlmstabError(f"There is no replicate {i}: they are numbered from 0 to {count - 1}.")
        fitted, stored = run.job.learner.fit_one(run.design, run.scheme.draw([i])), run.replicates.selected
        if run.loaded and stored is not None and not np.array_equal(stored[[i]], fitted.fits.selected):  # type: ignore[arg-type]
            message = f"Run again here, replicate {i} selects other terms than were stored, which `selected()` gives."
            warnings.warn(message, GlmstabWarning, stacklevel=2)
        return Selection(run.procedure, run.design, fitted, run.metrics, f"replicate {i}")

    def resamples(self) -> Ints | list[Ints]:
        """Return the rows that each replicate drew.

        They can be passed to `bootstrap` as `resamples=`. A scheme that simulates responses draws no rows, and is
        refused.

        Returns
        -------
        ndarray or list of ndarray
            For each replicate, 0-based positions among the analysed rows. It is a matrix with one row per replicate,
            or a list if the lengths differ, as they do with clusters of unequal size.

        Examples
        --------
        >>> [len(rows) for rows in res.resamples()[:3]]
        [614, 576, 554]
        """
        run = self._run
        if run.scheme.simulates:
            raise GlmstabError("Each replicate has every row once, with simulated responses, so it has no resample.")
        numbers, size = run.replicates.numbers, run.job.batch_size
        rows = [each for at in range(0, len(numbers), size) for each in run.scheme.positions(numbers[at : at + size])]
        return np.array(rows) if len(set(map(len, rows))) == 1 else rows

    def failures(self) -> pd.DataFrame:
        """List the replicates that failed, and why.

        The option `failures` decides how they count in the other tables.

        Returns
        -------
        DataFrame
            One row per failed `replicate`, with the column `reason`.

        Examples
        --------
        >>> len(res.failures())
        0

        This learner fails whenever a resample lacks the first clinic:

        >>> def first_clinic(train):
        ...     if "C01" not in set(train.clinic):
        ...         raise ValueError("no C01")
        ...     return lambda frame: [train.y.mean()] * len(frame)
        >>> short = "y ~ age | B=5, cluster=clinic, seed=1"
        >>> gs.bootstrap(short, clinics, learner=first_clinic).failures()
                               reason
        replicate
        0          ValueError: no C01
        """
        replicates = self._run.replicates
        failed = replicates.failure != ""
        index = pd.Index(replicates.numbers[failed], name="replicate")
        return pd.DataFrame({"reason": pd.Series(replicates.failure[failed], index, dtype=str)})
