"""Estimates of performance on new data: by optimism, out-of-bag, .632 and .632+."""

from dataclasses import dataclass

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.errors import GlmstabError
from glmstab.metrics import Scorer
from glmstab.resample import Resamples, Units
from glmstab.summaries.performance.averages import weighted_mean
from glmstab.summaries.performance.study import Study

METHODS = ("optimism", "oob", ".632", ".632+")
_IN_BAG = 0.632
_OUT_OF_BAG = 0.368


@dataclass(frozen=True, eq=False)
class Estimate:
    corrected: Floats  # (metrics,)
    n: Ints  # (metrics,) the replicates behind it


@dataclass(frozen=True, eq=False)
class Corrections:
    """Each replicate's own estimate, whose weighted mean is the default one."""

    values: Floats  # (B, metrics); NaN where undefined
    weights: Floats  # (B, metrics)
    defined: Floats  # (B, metrics) the weights, but 0 where the replicate's scores are undefined

    def mean_error(self, study: Study) -> Floats:
        scheme, numbers = study.job.scheme, study.replicates.numbers
        if (self.weights == self.weights[:, :1]).all():
            return scheme.mean_error(self.values, numbers, self.weights[:, 0])
        columns = zip(self.values.T, self.weights.T, strict=True)
        return np.array([scheme.mean_error(values, numbers, weights) for values, weights in columns])


def corrections(study: Study) -> Corrections:
    scores, probability = study.scores, study.replicates.probability[:, None]
    if study.job.scheme.out_of_bag:
        # A mean loss is pooled over held-out rows, so that a small fold does not count as much as a large one.
        pooled = [metric.row_losses is not None for metric in study.metrics]
        weights = probability * np.where(pooled, scores.tested_weight[:, None], 1)
        return Corrections(scores.test, weights, weights * ~np.isnan(scores.test))
    gaps, weights = scores.test - scores.training, np.broadcast_to(probability, scores.test.shape)
    return Corrections(study.apparent + gaps, weights, weights * ~np.isnan(gaps))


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
    if method == "optimism" or study.job.scheme.out_of_bag:
        each = study.remember(corrections)
        return Estimate(weighted_mean(each.values, each.weights), np.count_nonzero(each.defined, axis=0))
    out_of_bag = study.remember(_out_of_bag)
    if method == "oob":
        return out_of_bag
    blend = _OUT_OF_BAG * study.apparent + _IN_BAG * out_of_bag.corrected
    if method == ".632+":
        blend += study.signs * _overfitting_penalty(study, out_of_bag.corrected)
    return Estimate(blend, out_of_bag.n)


def _overfitting_penalty(study: Study, out_of_bag: Floats) -> Floats:
    """Efron and Tibshirani's (1997) addition to .632, with every metric turned into a loss."""
    chance = [np.nan if m.no_information is None else m.no_information(study.original_scored) for m in study.metrics]
    apparent, out_of_bag, no_information = study.signs * np.array([study.apparent, out_of_bag, chance])
    excess = np.minimum(out_of_bag, no_information) - apparent
    rate = np.where(out_of_bag >= no_information, 1, excess / (no_information - apparent))
    return np.where(excess > 0, excess * _OUT_OF_BAG * _IN_BAG * rate / (1 - _OUT_OF_BAG * rate), 0)


def _left_out(units: Units, resamples: Resamples) -> Floats:
    """(b, n) out-of-bag counts. Where the data are an outer resample, its copies of a unit are units of their own."""
    if units.copies is None:
        return resamples.left_out
    copies = np.maximum(units.copies[units.cell_of_row], 1)
    draws = resamples.counts * copies / np.maximum(resamples.population, 1)
    return resamples.population * (1 - 1 / copies) ** draws


def _out_of_bag(study: Study) -> Estimate:
    """For a mean loss, the mean over rows of each row's mean when left out; else the mean over replicates."""
    design, metrics = study.job.design, study.metrics
    row_losses = {column: metric.row_losses for column, metric in enumerate(metrics) if metric.row_losses}
    others = [column for column in range(len(metrics)) if column not in row_losses]
    scorer = Scorer(tuple(metrics[column] for column in others), design.weights, design.trials)
    n = np.zeros(len(metrics), int)
    sums, shares = np.zeros((2, len(metrics)))
    row_sums, row_shares = np.zeros((2, len(row_losses), design.n))
    for resamples, predictions in study.revisit():
        left_out, probability = _left_out(study.job.scheme.units, resamples), resamples.probability
        (scores,) = scorer.score(predictions, left_out)
        sums[others] += probability @ np.where(np.isnan(scores), 0, scores)
        shares[others] += probability @ ~np.isnan(scores)
        n[others] += (~np.isnan(scores)).sum(axis=0)
        any_left_out = left_out @ design.weights > 0
        for place, (column, rows) in enumerate(row_losses.items()):
            losses = rows(predictions) * left_out
            defined = any_left_out
            if np.isnan(losses).any():
                losses[left_out == 0] = 0
                defined = defined & ~np.isnan(losses).any(axis=1)
                losses[~defined] = 0
            row_sums[place] += probability @ losses
            row_shares[place] += (probability * defined) @ left_out
            n[column] += defined.sum()
    corrected = sums / shares
    corrected[list(row_losses)] = weighted_mean((row_sums / row_shares).T, (study.population * design.weights)[:, None])
    return Estimate(corrected, n)
