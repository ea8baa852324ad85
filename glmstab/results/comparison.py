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
    """What `compare` returns: each procedure's `Result` by name, and their paired differences."""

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
        """Each procedure's performance, and its corrected value less that of `reference` (by default the first).

        `difference_lower` and `difference_upper` are confidence limits at `level` for the difference between the two
        selected models on new data. `difference_mc_se` is only the error that more replicates would remove.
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
        """What `print` and a notebook show."""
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
