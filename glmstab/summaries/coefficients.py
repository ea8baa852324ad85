"""The coefficients over the replicates: Heinze, Wallisch and Dunkler's table, with shares of sign and significance."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from glmstab.arrays import Bools, Floats, Ints
from glmstab.engine import Run
from glmstab.errors import GlmstabError
from glmstab.learners import Batch, fit_model, jackknifes, stated
from glmstab.learners.learner import FORM, Estimates
from glmstab.summaries import arguments
from glmstab.summaries.quantiles import quantiles
from glmstab.summaries.tally import Tally

# Past this many columns, a model with more columns than rows is not worth the fit: it is mostly aliased.
_ALWAYS_FITTED = 100
_CELLS_AT_ONCE = 5_000_000


def coefficients_table(run: Run, tally: Tally, level: float, alpha: float) -> pd.DataFrame:
    tail = (1 - arguments.number("level", level, 0, 1)) / 2
    alpha = arguments.number("alpha", alpha, 0, 1)
    stored, original, terms = run.replicates.estimates, run.original.fits.estimates, tally.terms
    if stored is None or original is None:
        raise GlmstabError("A learner of your own has no coefficients to tabulate.", fix="See `inclusion()`.")
    tally = tally.with_models()
    full, full_se = _largest_model(run)
    inside, tested = _columns_in(run, tally), not (run.procedure.shrinks or run.procedure.average)
    if tested and jackknifes(run.procedure, run.design):
        stored = replace(stored, p_values=_jackknifed_p_values(run, tally))
    parts = [
        _describe(
            stored.columns(block), inside[:, block].toarray(), tally.weights, full[block], full_se[block], tail, alpha
        )
        for block in tally.blocks(len(full))
    ]
    columns = {"full": full, "full_se": full_se, "selected": original.coefficients[0]}
    columns |= {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if not tested:
        columns["significant"][:] = np.nan
    table = pd.DataFrame(columns, pd.Index(list(terms.column_labels), name="coefficient"))
    if not (terms.recodes or terms.flexible):
        return table
    used = terms.largest | (columns["selected"] != 0)
    return table[used | (columns["frequency"] > 0)]


def _forms(run: Run, replicates: Ints | slice) -> Floats | None:
    return run.replicates.by_term[FORM][replicates].toarray() if FORM in run.replicates.by_term else None


def _columns_in(run: Run, tally: Tally) -> sparse.csc_array:
    """(b, p) the columns of each replicate's model."""
    step, parts = max(1, _CELLS_AT_ONCE // max(len(tally.terms.owner), 1)), []
    for at in (slice(start, start + step) for start in range(0, len(tally.failed), step)):
        columns, forms = tally.terms.columns(tally.selected[at].toarray()), _forms(run, at)
        parts.append(
            sparse.csr_array(columns if forms is None else columns & tally.terms.offered(forms.astype(np.intp)))
        )
    return sparse.vstack(parts).tocsc()


def _jackknifed_p_values(run: Run, tally: Tally) -> sparse.csr_array:
    """(b, p) from each replicate's selected model, fitted again. A run leaves these, which are dear, until now."""
    parts, numbers = [], run.replicates.numbers
    for resamples in run.job.batches(numbers):
        selected = tally.selected[at := numbers.searchsorted(resamples.numbers)].toarray()
        with np.errstate(all="ignore"):
            found = stated(Batch(run.design, resamples, run.procedure.firth, robust=True), selected, _forms(run, at))
        parts.append(sparse.csr_array(np.where(tally.terms.columns(selected), found.estimates.p_values, 0)))
    return sparse.vstack(parts, format="csr")


def _largest_model(run: Run) -> tuple[Floats, Floats]:
    """Its coefficients and their standard errors; NaN where it lacks the column or cannot be fitted."""
    design = run.design
    everything = np.ones(len(design.terms.labels), bool)
    columns, robust = design.terms.largest, jackknifes(run.procedure, design)
    if columns.sum() <= design.n or len(columns) <= _ALWAYS_FITTED:
        fitted = fit_model(design, everything, run.scheme.original(), run.procedure.firth, robust)
        if fitted.fits.usable[0] and fitted.fits.estimates is not None and fitted.standard_errors is not None:
            full = np.where(columns, fitted.fits.estimates.coefficients[0], np.nan)
            return full, np.where(np.isfinite(full), fitted.standard_errors, np.nan)
    return np.full(len(columns), np.nan), np.full(len(columns), np.nan)


def _describe(
    estimates: Estimates, inside: Bools, weights: Floats, full: Floats, full_se: Floats, tail: float, alpha: float
) -> dict[str, np.ndarray]:
    """A coefficient is 0 where its term was left out. Where it was aliased, the replicate says nothing of it."""
    values, counted = estimates.coefficients, (weights > 0)[:, None]
    known = ~np.isnan(values) & counted
    chosen = known & inside
    median, lower, upper = quantiles(values, weights, (0.5, tail, 1 - tail))
    values = np.where(known, values, 0)
    reference = np.where(np.isfinite(full), full, np.nan)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        total, times = weights @ known, weights @ chosen
        return {
            "median": median,
            "lower": lower,
            "upper": upper,
            "positive": weights @ (values > 0) / times,
            "significant": weights @ (chosen & (estimates.p_values < alpha)) / times,
            "rmsd_ratio": np.sqrt(weights @ np.where(known, values - reference, 0) ** 2 / total) / full_se,
            "bias": weights @ values / times / np.where(reference == 0, np.nan, reference) - 1,
            "frequency": times / total,
            "infinite": np.isinf(values).sum(axis=0),
            "n": known.sum(axis=0),
        }
