"""What the printed summary says about performance."""

from dataclasses import dataclass

import pandas as pd

from glmstab.engine import Run
from glmstab.models import ModelKind
from glmstab.summaries.performance.choosing import is_wide
from glmstab.summaries.performance.study import study_of
from glmstab.summaries.performance.tables import performance

_HEADINGS = {"optimism": "corrected for optimism", "oob": "out-of-bag", ".632+": "by .632+"}
_GUARDS = {
    "bounded": "separated fits are scored as if no more certain than half an event in all the data",
    "median": "the median replicate stands in for the mean, which a few wild ones would decide",
    "floored": "the estimate is held at the no-information score",
}


@dataclass(frozen=True, eq=False)
class PerformanceSummary:
    heading: str
    table: pd.DataFrame
    remark: str
    notes: tuple[str, ...]


def performance_summary(run: Run) -> PerformanceSummary | None:
    if not run.metrics:
        return None
    table = performance(run)
    estimators = by_estimator(table)
    main = max(estimators, key=lambda name: len(estimators[name]))
    remarks = meanings(run.design.kind, table)
    if main != "optimism" and not run.scheme.out_of_bag:
        remarks.append(f"The ordinary correction would flatter, as {_why_not_optimism(run, main)}.")
    elif ".632+" in estimators and main != ".632+":
        remarks.append(f"{spelled(estimators['.632+'])} by .632+, as the procedure overfits heavily.")
    remarks += guard_sentences(table)
    if any(metric.ported for metric in run.metrics):  # the columns of rms::validate
        columns = ["apparent", "training", "test", "optimism", "corrected", "lower", "upper", "n"]
    else:
        columns = ["apparent", "optimism", "corrected", "lower", "upper", "mc_se", "n"]
    shown = table[columns]
    if run.scheme.out_of_bag:
        shown = shown.drop(columns=["test", "optimism"], errors="ignore").rename(columns={"corrected": "out-of-bag"})
    heading = f"Performance, {_HEADINGS[main]}, with 95% limits"
    return PerformanceSummary(heading, shown, " ".join(remarks), _undefined_note(run, table))


def spelled(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def by_estimator(table: pd.DataFrame) -> dict[str, list[str]]:
    """The metrics that each estimator gave."""
    found: dict[str, list[str]] = {}
    for name, method in zip(table.index, table["method"], strict=True):
        found.setdefault(method.partition(",")[0], []).append(name)
    return found


def guard_sentences(table: pd.DataFrame) -> list[str]:
    methods = dict(zip(table.index, table["method"], strict=True))
    found = {guard: [name for name, method in methods.items() if guard in method] for guard in _GUARDS}
    return [f"For {spelled(names)}, {_GUARDS[guard]}." for guard, names in found.items() if names]


def _why_not_optimism(run: Run, method: str) -> str:
    if method == "oob":
        return (
            "the model separates all its rows"
            if study_of(run).selection_separated
            else "the learner memorises its rows"
        )
    return "the candidates are too many for the rows" if is_wide(study_of(run)) else "the procedure overfits heavily"


def meanings(kind: ModelKind, table: pd.DataFrame) -> list[str]:
    timed = [name for name in table.index if name in ("auc", "brier", "oe", "ici")]
    said = [f"r2 is {kind.r2_is}."] if "r2" in table.index else []
    if kind.horizon is not None and timed:
        said.append(
            f"{spelled(timed)} {'are' if timed[1:] else 'is'} at time {kind.horizon:g}, weighted for censoring."
        )
    return said


def _undefined_note(run: Run, table: pd.DataFrame) -> tuple[str, ...]:
    scarce = table.index[table.n.to_numpy() < run.replicates.usable.sum() / 2]
    if not len(scarce):
        return ()
    causes = "an empty model, predictions that separate the responses, or too few rows to score"
    return (f"Undefined in most replicates: {', '.join(scarce)} (see n). The usual causes are {causes}.",)
