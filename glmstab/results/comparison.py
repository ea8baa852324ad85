"""Several procedures run on the same resamples."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from glmstab.document import Document
from glmstab.engine import Run
from glmstab.errors import GlmstabError, did_you_mean
from glmstab.report.comparison import of_comparison
from glmstab.results.readable import readable
from glmstab.results.result import Result
from glmstab.results.shown import Shown
from glmstab.storage import restoring
from glmstab.storage.archive import Record
from glmstab.storage.frames import cell_from, cell_record
from glmstab.summaries.performance import paired_differences


class Comparison(Shown, Mapping[str, Result]):
    """Several procedures run on the same resamples, as `compare` returns them.

    It is a read-only dict from each procedure's name to its `Result`, as in `both["small"]`, with the usual `keys()`,
    `values()`, `items()` and `get()`. Print it for a summary.

    Examples
    --------
    The examples of the methods use `both`:

    >>> import glmstab as gs
    >>> clinics = gs.example("clinics")
    >>> procedures = {"small": "y ~ age + trt", "large": "y ~ age + trt + sbp"}
    >>> both = gs.compare(procedures, clinics, B=200, cluster="clinic", seed=1)

    Each result is there by name:

    >>> list(both)
    ['small', 'large']
    >>> both["small"].selection.terms
    ('age', 'trt')
    """

    def __init__(self, results: Mapping[str, Result]) -> None:
        self._results = dict(results)
        (first, reference), *others = self._results.items()
        for name, result in others:
            if unlike := _unlike(result._run, reference._run):
                raise GlmstabError(
                    f"`{name}` and `{first}` cannot be paired: they differ in their {unlike}.",
                    fix="Give the options that all must share as keywords of `compare`.",
                )

    def __getitem__(self, name: str) -> Result:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @readable
    def performance(self, reference: str | None = None, *, level: float = 0.95) -> pd.DataFrame:
        """Tabulate each procedure's corrected performance, and its difference from a reference.

        The differences are paired by resample. A metric whose scale differs between two procedures, such as the
        deviance of two families, gets no difference.

        Parameters
        ----------
        reference : str, optional
            The name of the procedure that the others are compared with. By default, the first.
        level : float, default 0.95
            The confidence level.

        Returns
        -------
        DataFrame
            One row per `procedure` and `metric`, with the columns of `Result.performance` and these:

            - `difference`: its corrected score minus the reference's, over the replicates in which both are defined.
              Where those are not all, it can differ from the gap between the two values of `corrected`.
            - `difference_lower`, `difference_upper`: confidence limits for the difference between the two selected
              models on new data.
            - `difference_mc_se`: the Monte Carlo standard error of `difference`, which more replicates would remove.
            - `n_paired`: the number of replicates in which both scores are defined.

        Examples
        --------
        >>> large = both.performance().loc["large"]
        >>> large[["difference", "difference_lower", "difference_upper"]]
                  difference  difference_lower  difference_upper
        metric
        auc            0.032            -0.025             0.089
        brier         -0.004            -0.012             0.003
        log_loss      -0.010            -0.027             0.007
        r2             0.016            -0.010             0.042
        citl          -0.003            -0.049             0.043
        slope         -0.010            -0.771             0.752
        """
        reference = next(iter(self)) if reference is None else reference
        if reference not in self:
            fix = did_you_mean(str(reference), map(str, self))
            raise GlmstabError(f"No procedure is named `{reference}`.", fix=fix)
        tables = {
            name: result.performance(level=level).join(paired_differences(result._run, self[reference]._run, level))
            for name, result in self.items()
        }
        return pd.concat(tables, names=["procedure"])

    def summary(self) -> Document:
        """Return the summary that `print` and a notebook show.

        It holds each procedure's selected model, its corrected performance, and its differences from the first.

        Returns
        -------
        Document
            It prints as text, and has `to_html()`, `to_markdown()` and `to_latex()`.

        Examples
        --------
        >>> print(both.summary())  # doctest: +ELLIPSIS
        small: y ~ age + trt | binomial, backward, aic, hierarchy, B=200,
        ...
        Performance, with differences from small:
                         Apparent  Corrected  Difference   Lower  Upper    n
        auc       small     0.582      0.567                             200
                  large     0.613      0.599       0.032  -0.025  0.089  200
        ...
        >>> markdown = both.summary().to_markdown()
        """
        runs = {name: result._run for name, result in self.items()}
        return of_comparison(runs, self.performance() if all(run.metrics for run in runs.values()) else None)

    def _record(self) -> Record:
        return {"kind": "comparison", "results": [[cell_record(name), each._record()] for name, each in self.items()]}

    def _restore(self, record: Record) -> None:
        self._results = {cell_from(name): Result(restoring.run_from(each)) for name, each in record["results"]}

    def _migrate(self, attributes: dict[str, Any]) -> None:
        self._results = attributes["_results"]  # each has migrated itself


def _unlike(run: Run, reference: Run) -> str | None:
    """What keeps two runs from being paired, if anything."""
    design, other = run.design, reference.design
    ours, theirs = design.kind.outcome(design.y), other.kind.outcome(other.y)
    if ours.dtype != theirs.dtype or not np.array_equal(ours, theirs):
        return "response"
    if not np.array_equal(design.weights, other.weights):
        return "weights"
    return None if run.scheme is reference.scheme and len(run.replicates) == len(reference.replicates) else "resamples"
