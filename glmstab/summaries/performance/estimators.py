"""Estimates of performance on new data: by optimism, out-of-bag, .632 and .632+."""

from dataclasses import dataclass, fields, replace

import numpy as np

from glmstab.arrays import Bools, Floats, Ints, Texts
from glmstab.errors import GlmstabError
from glmstab.resample import Resamples, Units
from glmstab.summaries.performance.averages import median_and_mad, standard_deviation, weighted_mean, winsorised
from glmstab.summaries.performance.pooling import pool_size, pooled_scores
from glmstab.summaries.performance.study import Study

METHODS = ("optimism", "oob", ".632", ".632+")
_IN_BAG = 0.632
_OUT_OF_BAG = 0.368


@dataclass(frozen=True, eq=False)
class Estimate:
    """Each array's last axis runs over the metrics."""

    method: Texts
    corrected: Floats
    training: Floats
    test: Floats
    spread: Floats  # the standard deviation from which its interval is made
    # (B, metrics) each replicate's own estimate, NaN where undefined. Their weighted mean is `corrected`.
    each: Floats
    weights: Floats
    median: Floats  # of the replicates' own scores, before any blending
    mad: Floats
    extremes: Floats  # (B, metrics) the replicates' estimates where some are wild, and otherwise NaN

    @property
    def n(self) -> Ints:
        return np.count_nonzero(~np.isnan(self.each) & (self.weights > 0), axis=0)

    def unless(self, metrics: Bools, other: "Estimate") -> "Estimate":
        """The other estimate for some metrics, and this one for the rest."""
        names = (field.name for field in fields(self))
        return Estimate(*(np.where(metrics, getattr(other, name), getattr(self, name)) for name in names))

    def moved_to(self, corrected: Floats, each: Floats | None = None) -> "Estimate":
        each = self.each if each is None else each
        shift = corrected - weighted_mean(each, self.weights)
        return replace(self, corrected=corrected, each=each + np.where(np.isfinite(shift), shift, 0))

    def named(self, method: str) -> "Estimate":
        return replace(self, method=np.full(len(self.corrected), method, object))

    def qualified(self, word: str) -> "Estimate":
        return replace(self, method=self.method + f", {word}")


def monte_carlo_error(study: Study, each: Floats, weights: Floats) -> Floats:
    scheme, numbers = study.job.scheme, study.replicates.numbers
    error = scheme.mean_error(each, numbers, weights[:, 0])
    # The replicates of a pool share one score, whether or not the scheme knows them for a group.
    return error * np.sqrt(max(1, pool_size(study) / scheme.group)) if scheme.out_of_bag else error


def check_method(study: Study, method: str) -> None:
    scheme = study.job.scheme
    if method != "optimism" and scheme.simulates:
        raise GlmstabError(
            f'method="{method}" needs rows that are left out, and simulated responses leave none out.',
            fix="Use the default method, which tests on fresh responses.",
        )
    if method.startswith(".632") and scheme.out_of_bag:
        raise GlmstabError(
            f'method="{method}" is for bootstrap samples as large as the data, not {scheme.description}.',
            fix="Use the default method, which is out-of-bag under this scheme, or `resample=bootstrap`.",
        )


def estimate(study: Study, method: str) -> Estimate:
    if study.job.scheme.out_of_bag:
        return study.remember(_held_out)
    if method == "optimism":
        return study.remember(_by_optimism)
    out_of_bag = study.remember(_out_of_bag)
    return out_of_bag if method == "oob" else blended(study, out_of_bag, method)


def _averaged(study: Study, method: str, each: Floats, weights: Floats, test: Floats) -> Estimate:
    """The weighted mean of the replicates' (B, metrics) estimates, under (B,) weights."""
    probability, table = study.replicates.probability, np.broadcast_to(weights[:, None], each.shape)
    median, mad = median_and_mad(each, probability)
    defined = table * ~np.isnan(each)
    return Estimate(
        np.full(len(median), method, object),
        weighted_mean(each, table),
        weighted_mean(study.scores.training, defined),
        weighted_mean(test, defined),
        standard_deviation(winsorised(each, median, mad), probability),
        each,
        table,
        median,
        mad,
        np.full(each.shape, np.nan),
    )


def _by_optimism(study: Study) -> Estimate:
    """Without an apparent score, as for the slope of an empty model, there is an optimism but nothing to correct."""
    each = np.nan_to_num(study.apparent) + study.scores.test - study.scores.training
    found = _averaged(study, "optimism", each, study.replicates.probability, study.scores.test)
    return replace(found, corrected=found.corrected + 0 * study.apparent)


def _held_out(study: Study) -> Estimate:
    """Under a scheme of smaller resamples. A pool counts by the weight of its rows."""
    each, varied = study.remember(pooled_scores)
    found = _averaged(study, "oob", each, study.replicates.probability * study.scores.tested_weight, each)
    return replace(found, spread=np.fmax(found.spread, standard_deviation(varied, np.ones(len(varied)))))


def no_information(study: Study) -> Floats:
    """(metrics,) the original model's score if the responses had nothing to do with its predictions; NaN if unknown."""
    return np.array(
        [np.nan if m.no_information is None else m.no_information(study.original_scored) for m in study.metrics]
    )


def blended(study: Study, out_of_bag: Estimate, method: str) -> Estimate:
    """.632, or with Efron and Tibshirani's (1997) addition .632+, for which every metric is turned into a loss."""
    apparent, bagged = study.signs * study.apparent, study.signs * out_of_bag.corrected
    blend, slope = _OUT_OF_BAG * apparent + _IN_BAG * bagged, np.full(len(apparent), _IN_BAG)
    if method == ".632+":
        chance = study.signs * study.remember(no_information)
        excess = np.minimum(bagged, chance) - apparent
        rate = np.where(excess > 0, np.where(bagged >= chance, 1, excess / (chance - apparent)), 0)
        blend += np.where(rate > 0, excess * _OUT_OF_BAG * _IN_BAG * rate / (1 - _OUT_OF_BAG * rate), 0)
        slope = np.where(rate < 1, slope / (1 - _OUT_OF_BAG * rate) ** 2, slope)  # in the out-of-bag score
    return out_of_bag.moved_to(study.signs * blend, slope * out_of_bag.each).named(method)


def _left_out(units: Units, resamples: Resamples) -> Floats:
    """(b, n) out-of-bag counts. Where the data are an outer resample, its copies of a unit are units of their own."""
    if units.copies is None:
        return resamples.left_out
    copies = np.maximum(units.copies[units.cell_of_row], 1)
    draws = resamples.counts * copies / np.maximum(resamples.population, 1)
    return resamples.population * (1 - 1 / copies) ** draws


def _out_of_bag(study: Study) -> Estimate:
    """For a mean loss, the mean over rows of each row's mean when left out; else the mean over replicates."""
    design, replicates = study.job.design, study.replicates
    row_losses = {column: metric.row_losses for column, metric in enumerate(study.metrics) if metric.row_losses}
    each = np.full((len(replicates), len(study.metrics)), np.nan)
    row_sums, row_shares = np.zeros((2, len(row_losses), design.n))
    for resamples, predictions in study.revisit():
        left_out, probability = _left_out(study.job.scheme.units, resamples), resamples.probability
        scores = study.scoring.scorer.measure(study.scoring.scorer.scored(predictions, left_out))
        each[replicates.numbers.searchsorted(resamples.numbers)] = scores
        for place, (column, rows) in enumerate(row_losses.items()):
            counted = left_out * ~np.isnan(scores[:, column, None])
            row_sums[place] += probability @ np.where(counted > 0, rows(predictions) * counted, 0)
            row_shares[place] += probability @ counted
    found = _averaged(study, "oob", each, replicates.probability, study.scores.test)
    corrected = found.corrected.copy()
    corrected[list(row_losses)] = weighted_mean((row_sums / row_shares).T, (study.population * design.weights)[:, None])
    # A replicate scores a share h of the rows, which gives (1 - h) / h times the variance of a score on new data.
    return replace(found.moved_to(corrected), spread=found.spread * np.sqrt(_OUT_OF_BAG / _IN_BAG))
