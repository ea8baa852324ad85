"""Several procedures run on the same resamples."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from glmstab.document import Block, Code, Document, Facts, Footnote, Table
from glmstab.engine import Run
from glmstab.errors import GlmstabError, did_you_mean
from glmstab.results.result import Result
from glmstab.summaries.performance import paired_differences

_SHOWN = {
    "apparent": "Apparent",
    "corrected": "Corrected",
    "difference": "Difference",
    "difference_mc_se": "MC SE",
    "n_paired": "n",
}


class Comparison(Mapping[str, Result]):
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

    def performance(self, reference: str | None = None) -> pd.DataFrame:
        """Each procedure's performance, and its corrected value less that of `reference` (by default the first).

        `difference_mc_se` is the Monte Carlo error of the paired difference. It is no test of which is better.
        """
        reference = next(iter(self)) if reference is None else reference
        if reference not in self:
            fix = did_you_mean(str(reference), map(str, self))
            raise GlmstabError(f"No procedure is named `{reference}`.", fix=fix)
        tables = {
            name: result.performance().join(paired_differences(result._run, self[reference]._run))
            for name, result in self.items()
        }
        return pd.concat(tables, names=["procedure"])

    def summary(self) -> Document:
        """What `print` and a notebook show."""
        first, run = next((name, result._run) for name, result in self.items())
        count = f"{len(run.replicates):,} {run.scheme.description}"
        blocks: list[Block] = [Code(str(name), str(result.procedure)) for name, result in self.items()]
        blocks.append(
            Facts((("Data", f"{run.design.n:,} rows, complete for all"), ("Resampling", f"the same {count}")))
        )
        if failed := [f"{name}: {len(result.failures())}" for name, result in self.items() if len(result.failures())]:
            blocks.append(Facts((("Failed", "; ".join(failed)),)))
        if all(result._run.metrics for result in self.values()):
            table = self.performance().swaplevel()
            table = table.loc[table.index.unique("metric"), list(_SHOWN)].rename(columns=_SHOWN)
            kind = "out-of-bag" if run.scheme.out_of_bag else "corrected for optimism"
            blocks.append(Table.from_frame(table, f"Performance, {kind}"))
            blocks.append(
                Footnote(f"Differences are from {first}. Their Monte Carlo error is no test of which is better.")
            )
        return Document(tuple(blocks))

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().to_html()


def _unlike(run: Run, reference: Run) -> str | None:
    """What keeps two runs from being paired, if anything."""
    design, other = run.design, reference.design
    if not np.array_equal(design.y, other.y):
        return "response"
    if not np.array_equal(design.weights, other.weights):
        return "weights"
    return None if run.scheme is reference.scheme and len(run.replicates) == len(reference.replicates) else "resamples"
