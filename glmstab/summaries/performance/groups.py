"""Performance within subgroups or centres; with a fold per cluster, internal-external validation."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from glmstab import engine
from glmstab.arrays import Bools, Floats, Ints
from glmstab.design import Design
from glmstab.design.expr.source import Source
from glmstab.design.rows import read_groups
from glmstab.engine import Run
from glmstab.errors import GlmstabError
from glmstab.language.syntax import Name
from glmstab.metrics import Predictions
from glmstab.resample import Folds, Resamples, Units
from glmstab.summaries.arguments import confidence_level
from glmstab.summaries.performance.fixed import Tested
from glmstab.summaries.performance.meta_analysis import random_effects
from glmstab.summaries.performance.pooling import pools
from glmstab.summaries.performance.study import Study
from glmstab.summaries.performance.tables import scored_study, table_of

POOLED = "(random effects)"
_MOST_GROUPS = 500


def by_group(run: Run, by: Any, method: str | None, interval: str | None, level: float, metrics: Any) -> pd.DataFrame:
    if interval is not None:
        raise GlmstabError(f'interval="{interval}" is for all the rows together.', fix="Remove `interval` or `by`.")
    study, (members, labels) = scored_study(run, metrics), _groups(run, by)
    scheme, clusters = run.scheme, run.design.clusters
    centres = clusters is not None and all(np.ptp(clusters[rows]) == 0 for rows in members)
    with np.errstate(all="ignore"):
        if centres and isinstance(scheme, Folds) and scheme.complete and method in (None, "oob"):
            tables = _internal_external(study, members, confidence_level(level))
        else:
            tables = [table_of(each, method, None, level) for each in study.remember(_subgroups, _Key(by, members))]
    sizes = [_sizes(run.design, rows) for rows in [*members, np.arange(run.design.n)]]
    tables = [pd.DataFrame(size, table.index).join(table) for size, table in zip(sizes, tables, strict=False)]
    return pd.concat(tables, keys=[*labels, POOLED][: len(tables)], names=[by])


def _groups(run: Run, by: Any) -> tuple[list[Ints], pd.Index]:
    design = run.design
    if not isinstance(by, str):
        raise GlmstabError(f"`by` must be the name of a column, not {type(by).__name__}.")
    if run.loaded and by not in design.frame:
        raise GlmstabError(
            f"A stored result holds only the columns that its procedure uses, and `{by}` is none of them."
        )
    codes, labels = read_groups(Source(design.frame, design.index), Name(by), "by")
    assert codes is not None and labels is not None
    if len(labels) > min(_MOST_GROUPS, design.n / 2):
        raise GlmstabError(
            f"`{by}` has {len(labels):,} values, too many to be groups.", fix="Cut it into a few ranges."
        )
    return np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1]), labels


def _sizes(design: Design, rows: Ints) -> dict[str, int]:
    events = design.kind.events(design.y[rows], design.units[rows])
    return {"rows": round(design.population[rows].sum())} | ({} if events is None else {"events": round(events[0])})


@dataclass(frozen=True)
class _Key:
    """By which a study remembers its subgroups."""

    by: str
    members: list[Ints] = field(compare=False)


@dataclass(frozen=True, eq=False)
class _Subgroup(Study):
    """The same replicates, scored on some of the rows."""

    parent: Study = field(kw_only=True)
    rows: Ints = field(kw_only=True)

    @property
    def whole(self) -> Study:
        return self.parent

    def least_spread(self) -> Floats | float:
        """A resample has a cluster's rows or lacks them all, so it shows nothing of how a few clusters' rows vary."""
        if self.parent.job.design.clusters is None:
            return 0
        return np.nan_to_num(_tested(self.job.design, self.job.scheme.units, self.original).errors(self.metrics)[0])

    def _batches(self, among: Ints | None = None) -> Iterator[tuple[Resamples, Predictions, Bools]]:
        return map(self.restricted, replace(self.parent, bounded=self.bounded)._batches(among))

    def restricted(self, batch: tuple[Resamples, Predictions, Bools]) -> tuple[Resamples, Predictions, Bools]:
        return batch[0].of_rows(self.rows), batch[1].of_rows(self.rows), batch[2]


def _subgroups(study: Study, key: _Key) -> list[_Subgroup]:
    """One pass over the replicates scores them all."""
    job, groups = study.job, []
    for rows in key.members:
        own = replace(
            job, design=job.design.of_rows(rows), scheme=replace(job.scheme, units=job.scheme.units.of_rows(rows))
        )
        shared = study.metrics, study.replicates, study.original.of_rows(rows), study.selection_separated
        groups.append(_Subgroup(own, *shared, parent=study, rows=rows))
    parts = [[group.scoring.of(*group.restricted(batch)) for group in groups] for batch in study._batches()]
    scores = (engine.join(list(each)) for each in zip(*parts, strict=True))
    return [replace(g, replicates=replace(g.replicates, scores=s)) for g, s in zip(groups, scores, strict=True)]


def _tested(design: Design, units: Units, predictions: Predictions) -> Tested:
    return Tested(predictions, units, design.weights, design.trials)


def _internal_external(study: Study, members: list[Ints], level: float) -> list[pd.DataFrame]:
    """Each centre is an external validation of the model that the others chose. The last table pools them."""
    design, units, tables = study.job.design, study.job.scheme.units, []
    pool = next(pools(study), None)
    place = np.full(design.n, -1)
    if pool is not None:
        place[pool.rows[0]] = np.arange(pool.rows.shape[1])
    for rows in members:
        own = design.of_rows(rows), units.of_rows(rows)
        apparent = _tested(*own, study.original.of_rows(rows))
        if pool is None or (place[rows] < 0).all():  # its fold failed
            table = apparent.table(study.metrics, level) * np.nan
        else:
            table = _tested(*own, pool.predictions.of_rows(place[rows].clip(0))).table(study.metrics, level)
        table = table.drop(columns="n").rename(columns={"estimate": "corrected"})
        tables.append(pd.DataFrame({"apparent": apparent.scores(study.metrics)}, table.index).join(table))
    scores, errors = (np.array([table[name] for table in tables]).T for name in ("corrected", "se"))
    pooled = [random_effects(*each, level) for each in zip(study.metrics, scores, errors, strict=True)]
    return [*tables, pd.DataFrame(pooled, tables[0].index)]
