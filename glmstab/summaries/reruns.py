"""Tables that need the selection run again on the same resamples: with other penalties, or with probes."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, Floats
from glmstab.design import Design
from glmstab.design.probes import add_probes
from glmstab.engine import Run, replicate
from glmstab.errors import GlmstabError
from glmstab.learners import Batch, builtin_learner, kept_terms
from glmstab.procedure import Lasso, Procedure, forms
from glmstab.summaries import arguments
from glmstab.summaries.tally import Tally

_K = (1, 2, 3, 4, 6, 9, 13)
_ALPHA = (0.001, 0.01, 0.05, 0.1, 0.157, 0.25, 0.5)
_LAMBDAS = 8


def _rerun(run: Run, procedure: Procedure, design: Design) -> Tally:
    procedure = procedure.updated(shrink=None)  # which changes no selection
    job = replace(run.job, learner=builtin_learner(procedure, design), design=design)
    return Tally.of(replace(run, job=job, replicates=replicate(job, run.replicates.numbers)))


def path_table(
    run: Run, tally: Tally, penalties: float | Iterable[float] | None, known: dict[float, Floats]
) -> pd.DataFrame:
    """Inclusion frequencies at each penalty. `known` holds those already run, and gains the others."""
    name = _penalty_name(run)
    given = _default_penalties(run, name) if penalties is None else arguments.several("penalties", penalties)
    values = sorted({arguments.number("penalties", value, -math.inf, math.inf) for value in given})
    procedures = {value: _with_penalty(run.procedure, name, value) for value in values}
    for value, procedure in procedures.items():
        if value not in known:
            known[value] = _rerun(run, procedure, run.design).inclusion.frequency
    return pd.DataFrame(np.array([known[value] for value in values]), pd.Index(values, name=name), tally.index())


def _penalty_name(run: Run) -> str:
    procedure = run.procedure
    if not (run.original.has_coefficients and procedure.searching.selects):
        raise GlmstabError(
            f"`{procedure.search.name}` selects nothing."
            if run.original.has_coefficients
            else "A learner of your own has no penalty to vary.",
            fix="A stability path needs a search, or `lasso`.",
        )
    if procedure.criterion and procedure.criterion.name == "qaic" and "likelihood criteria" in run.design.kind.supports:
        raise GlmstabError(
            "A plain penalty `k` would not allow for overdispersion, as `qaic` does.",
            procedure.span_of("criterion"),
            f"Use the family `quasi{run.design.kind.name}`, under which it does.",
        )
    if isinstance(procedure.search, forms.Mfp):
        return "select"
    return "lambda" if isinstance(procedure.search, Lasso) else "k" if procedure.levels is None else "alpha"


def _default_penalties(run: Run, name: str) -> list[float]:
    procedure = run.procedure
    if isinstance(procedure.search, forms.Mfp):
        return [*_ALPHA, procedure.search.select]
    if name == "alpha":
        return [*_ALPHA, *(procedure.levels or ())]
    if name == "k":
        bic = procedure.criterion is not None and procedure.criterion.name == "bic"
        return [*_K, math.log(_sample_size(run)) if bic else 2 if procedure.k is None else procedure.k]
    assert isinstance(procedure.search, Lasso)
    kept = int(kept_terms(procedure, run.design).sum())
    nothing_enters = procedure.updated(
        search=f"lasso(alpha={procedure.search.alpha!r}, q=1)", max_terms=kept, shrink=None
    )
    largest = builtin_learner(nothing_enters, run.design).fit_one(run.design, run.scheme.original()).penalty
    if not (chosen := run.original.penalty) or not largest:
        raise GlmstabError("No term can enter this lasso, so it has no range of penalties.", fix="Give `penalties`.")
    return [float(f"{value:.3g}") for value in np.geomspace(largest, min(chosen, largest / 20), _LAMBDAS)]


def _sample_size(run: Run) -> float:
    return float(Batch(run.design, run.scheme.original()).likelihood.sample_size[0])


def _with_penalty(procedure: Procedure, name: str, value: float) -> Procedure:
    if isinstance(lasso := procedure.search, Lasso):
        return procedure.updated(search=f"lasso(alpha={lasso.alpha!r}, lambda={value!r})", shrink=None)
    if isinstance(mfp := procedure.search, forms.Mfp):
        return procedure.updated(search=f"mfp(select={value!r}, alpha={mfp.alpha!r})")
    return procedure.updated(**{name: value}, enter=None, stay=None)


def probes_table(run: Run, tally: Tally, free: Bools) -> pd.DataFrame:
    """A second pass in which each `free` term has permuted copies, so the run itself never sees them."""
    copies, count = run.procedure.probes, len(free)
    if not copies:
        raise GlmstabError("This run has no probes.", fix="Add `probes=1` to the procedure.")
    frequency, error, beside = np.full((3, count), np.nan)
    if free.any():
        second = _rerun(run, run.procedure, add_probes(run.design, copies, free))
        beside = second.inclusion.frequency[:count]
        terms = np.flatnonzero(free)
        probes = count + np.arange(copies * len(terms)).reshape(copies, -1)
        frequency[terms] = second.inclusion.frequency[probes].mean(axis=0)
        for block in second.blocks(len(terms)):  # copies share a replicate, so their mean is what varies
            shares = np.mean([second.columns(copy) for copy in probes[:, block]], axis=0)
            error[terms[block]] = run.scheme.mean_error(shares, second.numbers, second.weights)
    columns = {"frequency": tally.inclusion.frequency, "probe": frequency, "mc_se": error, "beside_probes": beside}
    return pd.DataFrame(columns, tally.index())
