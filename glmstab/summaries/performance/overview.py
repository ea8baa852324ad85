"""What the printed summary and the methods paragraph say about performance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glmstab.engine import Run
from glmstab.summaries.performance.study import study_of
from glmstab.summaries.performance.tables import performance

# How far each headline metric runs from chance to perfection; disagreement is judged as a share of that.
_RANGES = {"auc": 0.5, "Dxy": 1.0, "r2": 1.0, "R-square": 1.0}
_DISAGREEMENT = 0.1
_LARGE_OPTIMISM = 0.08
_OFTEN, _EXTREME = 0.05, 0.02  # shares of the replicates
_ON_LINK_SCALE = ["log_loss", "deviance", "r2", "citl", "slope", "R2", "Intercept", "Slope", "Emax", "D", "U", "Q", "g"]


@dataclass(frozen=True, eq=False)
class PerformanceSummary:
    heading: str
    table: pd.DataFrame
    notes: tuple[str, ...]


def performance_summary(run: Run) -> PerformanceSummary | None:
    """The default table, with .632+ beside it if the two disagree or if there are more columns than rows."""
    if not run.metrics:
        return None
    table = performance(run)
    notes = _undefined_note(run, table) + (_certainty_note(run, table) or _separation_note(run, table))
    trusted = table.index.difference(_ON_LINK_SCALE) if _often_separated(run) else table.index
    notes += _extremes_note(run, trusted)
    if run.scheme.out_of_bag:
        table = table.drop(columns=["test", "optimism"]).rename(columns={"corrected": "out-of-bag"})
        return PerformanceSummary("Performance, out-of-bag", table, notes)
    headline = _headline(run, table)
    if headline and not run.scheme.simulates:
        name, extent = headline
        wide = len(run.design.terms.column_labels) > run.design.population.sum()
        if wide or _may_disagree(run, table, name, extent):
            plus, corrected = performance(run, ".632+").corrected, table.corrected[name]
            disagree = abs(plus[name] - corrected) > max(_DISAGREEMENT * extent, 2 * table.mc_se[name])
            if disagree or wide:
                table.insert(list(table).index("corrected") + 1, ".632+", plus)
            if disagree:
                notes += (
                    f"The corrected {name} ({corrected:.3g}) and .632+ ({plus[name]:.3g}) disagree. The ordinary "
                    "correction is unreliable when a procedure overfits this much; report both.",
                )
    return PerformanceSummary("Performance, corrected for optimism", table, notes)


def describe_validation(run: Run) -> str:
    """A sentence for a paper's methods; empty if nothing was scored."""
    if not run.metrics:
        return ""
    names = ", ".join(metric.name for metric in run.metrics)
    if run.scheme.out_of_bag:
        return f"Performance ({names}) was measured out-of-bag, on the rows that each resample left out."
    test = "fresh responses simulated at the same design" if run.scheme.simulates else "the original data"
    return (
        f"Apparent performance ({names}) was corrected for optimism, estimated as the mean difference between the "
        f"performance of each replicate's model on its own resample and on {test}."
    )


def _headline(run: Run, table: pd.DataFrame) -> tuple[str, float] | None:
    """The metric by which the estimators are compared, and its range."""
    for name, extent in _RANGES.items():
        if name in table.index:
            return name, extent
    return next(((m.name, abs(table.test[m.name])) for m in run.metrics if m.row_losses), None)


def _may_disagree(run: Run, table: pd.DataFrame, name: str, extent: float) -> bool:
    """Whether .632+ is worth computing. It costs a fifth of a built-in search, and little beside a user's learner."""
    kept = run.replicates.scores.means
    if kept is not None and len(kept) == len(run.replicates):
        return True
    # A model that all but memorises its rows is also right on most test rows, so its optimism looks small.
    memorises = name in _RANGES and table.optimism[name] > (1 - table.training[name]) / 2
    return memorises or table.optimism[name] > _LARGE_OPTIMISM * extent


def _certainty_note(run: Run, table: pd.DataFrame) -> tuple[str, ...]:
    fits, affected = run.original.fits, table.index.intersection(_ON_LINK_SCALE)
    if fits.estimates is not None or run.design.family.distribution != "binomial" or not len(affected):
        return ()
    if not ((fits.mean == 0) | (fits.mean == 1)).any():
        return ()
    return (f"The learner predicts probabilities of exactly 0 or 1, so do not trust {', '.join(affected)}.",)


def _often_separated(run: Run) -> bool:
    events, weights = run.replicates.events, run.replicates.probability
    if "separated" not in events:
        return False
    return bool(np.average(np.diff(events["separated"].indptr) > 0, weights=weights) > _OFTEN)


def _separation_note(run: Run, table: pd.DataFrame) -> tuple[str, ...]:
    affected = table.index.intersection(_ON_LINK_SCALE)
    if not len(affected) or not _often_separated(run):
        return ()
    instead = ", ".join(table.index.intersection(["auc", "brier", "Dxy", "B"]))
    return (
        f"Separated fits make extreme predictions, so the few scored rows that contradict them can dominate "
        f"{', '.join(affected)}.{f' Read {instead} instead.' * bool(instead)}",
    )


def _extremes_note(run: Run, names: pd.Index) -> tuple[str, ...]:
    """Of metrics whose mean test score the most extreme replicates move by more than the others' standard deviation."""
    weights, swayed = run.replicates.probability, {}
    for metric, test in zip(run.metrics, study_of(run).scores.test.T, strict=True):
        defined = np.flatnonzero(np.isfinite(test))
        if metric.name not in names or not (few := int(_EXTREME * len(defined))):
            continue
        ordered = defined[np.argsort(np.abs(test[defined] - np.median(test[defined])), kind="stable")]
        rest = ordered[:-few]
        with np.errstate(over="ignore", invalid="ignore"):
            mean, usual = (np.average(test[rows], weights=weights[rows]) for rows in (defined, rest))
            spread = np.sqrt(np.average((test[rest] - usual) ** 2, weights=weights[rest]))
        if abs(mean - usual) > max(spread, 0.01 * abs(usual), 1e-3):
            swayed[metric.name] = run.replicates.numbers[ordered[-1]]
    if not swayed:
        return ()
    return (
        f"A few extreme replicates dominate {', '.join(swayed)}, so do not quote their correction. "
        f"See `scores()` and `replicate({next(iter(swayed.values()))})`.",
    )


def _undefined_note(run: Run, table: pd.DataFrame) -> tuple[str, ...]:
    scarce = table.index[table.n.to_numpy() < run.replicates.usable.sum() / 2]
    if not len(scarce):
        return ()
    causes = "an empty model, predictions that separate the responses, or too few rows to score"
    return (f"Undefined in most replicates: {', '.join(scarce)} (see n). The usual causes are {causes}.",)
