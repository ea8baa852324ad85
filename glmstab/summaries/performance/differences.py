"""Paired differences in performance between two runs on the same resamples."""

import numpy as np
import pandas as pd
from scipy import special

from glmstab.arrays import Floats
from glmstab.engine import Run
from glmstab.summaries.arguments import number
from glmstab.summaries.performance.averages import median_and_mad, standard_deviation, weighted_mean, winsorised
from glmstab.summaries.performance.choosing import chosen_estimate
from glmstab.summaries.performance.estimators import Estimate, monte_carlo_error
from glmstab.summaries.performance.intervals import degrees_of_freedom, doubts, inflation
from glmstab.summaries.performance.pooling import pooled_scores
from glmstab.summaries.performance.study import Study
from glmstab.summaries.performance.tables import metric_index, scored_study

# Than one estimate's limits, as a sample that favours a term also overrates it. Chosen in `benchmarks/differences.py`.
_WIDER = 1.2


def paired_differences(run: Run, reference: Run, level: float) -> pd.DataFrame:
    """Corrected performance less the reference's, over the replicates in which both are defined."""
    study, other = scored_study(run), scored_study(reference)
    mine, theirs = chosen_estimate(study, None), chosen_estimate(other, None)
    place = metric_index(other).get_indexer(metric_index(study))
    if run is not reference:  # a deviance, say, has its family's scale
        place[[metric.basis != other.metrics[at].basis for metric, at in zip(study.metrics, place, strict=True)]] = -1
    t = special.stdtrit(degrees_of_freedom(study, mine), (1 + number("level", level, 0, 1)) / 2)
    with np.errstate(all="ignore"):
        comparable = (place >= 0) & ~np.isnan(mine.corrected + theirs.corrected[place])
        gaps = mine.each - np.where(comparable, theirs.each[:, place], np.nan)
        difference, error = weighted_mean(gaps, mine.weights), monte_carlo_error(study, gaps, mine.weights)
        spread = standard_deviation(_varied(study, mine) - _varied(other, theirs)[:, place], run.replicates.probability)
        if run.scheme.out_of_bag:  # the splits show how the models vary, and the draws how their test rows do
            draws = study.remember(pooled_scores)[1] - other.remember(pooled_scores)[1][:, place]
            splits = np.nan_to_num(standard_deviation(gaps, run.replicates.probability))
            spread = np.hypot(standard_deviation(draws, np.ones(len(draws))), splits)
        # What may be left of each estimate's bias cancels as far as the two are alike.
        doubt = np.abs(doubts(study, mine) - doubts(other, theirs)[:, place]).max(axis=0)
        reach = t * np.hypot(_WIDER * inflation(study) * spread, doubt)
    columns = {
        "difference": difference,
        "difference_lower": difference - reach,
        "difference_upper": difference + reach,
        "difference_mc_se": error,
        "n_paired": np.count_nonzero(~np.isnan(gaps) & (mine.weights > 0), axis=0),
    }
    return pd.DataFrame(columns, metric_index(study))


def _varied(study: Study, found: Estimate) -> Floats:
    """(B, metrics) values that vary as the estimate's error does, and that pair with another run's."""
    probability = study.replicates.probability
    each = winsorised(found.each, *median_and_mad(found.each, probability))
    return each * np.nan_to_num(found.spread / standard_deviation(each, probability), nan=1)
