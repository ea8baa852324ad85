"""The performance of one model on rows that it has not seen, where only the rows are random."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from glmstab.arrays import Floats, in_parts
from glmstab.metrics import Metric, Predictions, Scored, Scorer
from glmstab.resample import Bootstrap, Units

_SCORED = 2_000_000  # predictions, over all the samples from which an error is found
_FEWEST_SAMPLES, _MOST_DRAWS = 50, 400


@dataclass(frozen=True, eq=False)
class Tested:
    predictions: Predictions  # a batch of one
    units: Units
    weights: Floats  # (n,) prior weights times trials
    trials: Floats | None

    @cached_property
    def scored(self) -> Scored:
        return self.predictions.scored(self.units.population, self.weights, self.trials)

    def scores(self, metrics: tuple[Metric, ...]) -> Floats:
        return Scorer(metrics, self.weights, self.trials).score(self.predictions, self.units.population)[0, 0]

    def errors(self, metrics: tuple[Metric, ...]) -> tuple[Floats, Floats]:
        """The scores' standard errors, and their degrees of freedom.

        They are the jackknife's, which leaves out a row or a cluster at a time. Many are left out in random groups.
        """
        units, scorer = self.units, Scorer(metrics, self.weights, self.trials)
        groups = min(units.total, self._affordable)
        if groups < 2:
            return np.full(len(metrics), np.nan), np.ones(len(metrics))
        with np.errstate(all="ignore"):
            left = units.population - Bootstrap(units, 0).original().fold_counts(groups)[0]
            scores = self._under(scorer.measure, lambda at: left[at], groups)
            variances = scores.var(axis=0) * (groups - 1)
            df = np.full(len(metrics), np.inf if units.clusters is None and groups == units.total else groups - 1)
            for place, metric in enumerate(metrics):
                if metric.variance is not None:
                    variances[place] = metric.variance(self.scored, units.clusters)
                    df[place] = np.inf if units.clusters is None else units.total - 1
            return np.sqrt(variances), df

    def table(self, metrics: tuple[Metric, ...], level: float) -> pd.DataFrame:
        scores, (errors, df) = self.scores(metrics), self.errors(metrics)
        steps = np.array([[-1], [1]]) * special.stdtrit(df, (1 + level) / 2) * errors
        ratios = np.array([metric.calibrates and metric.limits[0] == 0 for metric in metrics])
        with np.errstate(all="ignore"):
            ends = np.where(ratios, scores * np.exp(steps / scores), scores + steps)
        lower, upper = np.clip(ends, *np.transpose([metric.limits for metric in metrics]))
        columns = {
            "estimate": scores,
            "lower": lower,
            "upper": upper,
            "se": errors + 0 * scores,
            "n": int(self.units.population.sum()),
        }
        return pd.DataFrame(columns, pd.Index([metric.name for metric in metrics], name="metric"))

    def band(self, curve: Callable[[Scored], Floats], level: float) -> Floats:
        """(3, points) a curve, and its pointwise limits from a bootstrap, as a smoother is too rough to jackknife."""
        draws, bootstrap = min(self._affordable, _MOST_DRAWS), Bootstrap(self.units, 0)
        with np.errstate(all="ignore"):
            middle = curve(self.scored)[0]
            curves = self._under(curve, lambda at: bootstrap.counts(np.arange(draws)[at]), draws)
        reach = (
            special.stdtrit(min(draws, self.units.total) - 1, (1 + level) / 2) * pd.DataFrame(curves).std().to_numpy()
        )
        return np.array([middle, middle - reach, middle + reach])

    @property
    def _affordable(self) -> int:
        return max(_FEWEST_SAMPLES, _SCORED // len(self.weights))

    def _under(self, score: Callable[[Scored], Floats], counts_of: Callable[[slice], Floats], count: int) -> Floats:
        found = []
        for at in in_parts(count, 16 * len(self.weights)):
            counts = counts_of(at)
            copies = self.predictions.take(np.zeros(len(counts), np.intp))
            found.append(score(copies.scored(counts, self.weights, self.trials)))
        return np.vstack(found)
