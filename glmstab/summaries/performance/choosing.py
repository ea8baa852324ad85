"""The rule that picks an estimator for each metric. `benchmarks/simulation.py` measures it against a known truth."""

from dataclasses import replace

import numpy as np

from glmstab.arrays import Bools, dense
from glmstab.summaries.performance.averages import weighted_mean, winsorised
from glmstab.summaries.performance.estimators import Estimate, blended, estimate, no_information
from glmstab.summaries.performance.study import Study
from glmstab.summaries.quantiles import quantiles

_DISTINCT_SHARE = 0.632  # of the rows, in a bootstrap sample
_MEMORISES = 1.5  # a typical replicate's squared error on the original data, over that on its own resample
_OVERFITS = 1.6  # the same ratio for the share of discordant pairs, 1 - AUC
_PERFECT = 1 - 1e-9  # an AUC
_APART = 1  # spreads between the ordinary and the out-of-bag estimate, within which the choice hardly matters
_ROUGH = 0.02  # the share of a regression's variance that a polynomial may leave unexplained, as of a spline's
_EXACT = 1e-4  # in place of the share of the rows that are left over, where none are
_ENOUGH_ROWS, _MOST_COLUMNS = 3000, 500  # for that polynomial's fit
_NEGLIGIBLE = 0.1  # a mean change in the replicates' scores, over their spread
_FEWEST_FOR_A_MEDIAN = 10  # replicates


def chosen_estimate(study: Study, method: str | None) -> Estimate:
    return study.remember(_default) if method is None else study.remember(estimate, method)


def _default(study: Study) -> Estimate:
    plain, ported = estimate(study, "optimism"), np.array([metric.ported for metric in study.metrics])
    if ported.all():
        return plain
    ranks = np.array([metric.ranks for metric in study.metrics])
    found = _guarded(study, method := main_method(study.whole))
    if method == "optimism" and _bootstraps(study) and ranks.any() and study.whole.remember(_overfits):
        found = found.unless(ranks, _guarded(study, ".632+"))
    if study.whole.original_scored.is_flat[0]:  # the empty model ranks new rows exactly as it ranks these: not at all
        found = _floored(study, found, ranks)
    return found.unless(ported, plain)


def main_method(study: Study) -> str:
    """The estimator for most metrics, and for the calibration curve."""
    if not _bootstraps(study):
        return "optimism"
    if study.remember(_memorises):
        return "oob"
    return ".632+" if is_wide(study) else "optimism"


def _bootstraps(study: Study) -> bool:
    """Whether the test score is on the original data, of which each replicate has seen about two thirds."""
    scheme = study.job.scheme
    return not (scheme.out_of_bag or scheme.simulates)


def is_wide(study: Study) -> bool:
    """Whether the candidates could reproduce every distinct row of a resample."""
    design = study.job.design
    columns = design.terms.largest.sum() - design.terms.intercept
    trials = study.population.sum() if design.trials is None else study.population @ design.trials
    return bool(columns > _DISTINCT_SHARE * trials)


def _memorises(study: Study) -> bool:
    """Whether the procedure fits the rows that it has seen better than a regression would.

    The original data, which test a replicate, are mostly such rows, so the ordinary correction would then flatter.
    """
    if study.replicates.estimates is not None:  # a built-in model does so only by separating all its rows
        concordance = study.kind.concordance if study.selection_separated else None
        return concordance is not None and bool(concordance.score(study.original_scored)[0] > _PERFECT)
    if not is_wide(study) and _is_regression(study):
        return False
    scored, column = study.scoring_too(study.kind.error)
    squares = np.column_stack([scored.scores.training[:, column], scored.scores.test[:, column]])
    ((training, test),) = quantiles(squares, study.replicates.probability, [0.5])
    if test > _MEMORISES * training or is_wide(study):
        return bool(test > _MEMORISES * training)
    plain, left_out = estimate(scored, "optimism"), estimate(scored, "oob")
    return bool(left_out.median[column] - plain.median[column] > _APART * plain.spread[column])


def _is_regression(study: Study) -> bool:
    """Whether the original predictions are, on the scale of the link, all but a polynomial in the formula's columns."""
    X, linear = study.job.design.X, study.original.fitted_part[0]
    if not np.isfinite(linear).all():
        return False
    step = max(1, X.shape[0] // max(_ENOUGH_ROWS, 2 * X.shape[1]))
    X, linear = dense(X[::step]), linear[::step] - linear[::step].mean()
    X = X[:, np.ptp(X, axis=0) > 0]
    X, (first, second) = (X - X.mean(axis=0)) / X.std(axis=0), np.triu_indices(X.shape[1], 1)
    basis, room = [np.ones((len(X), 1)), X], min(len(X) // 2, _MOST_COLUMNS)
    if 4 * X.shape[1] <= room:
        basis += [X**2, X**3, X**4]
    if 4 * X.shape[1] + len(first) <= room:
        basis.append(X[:, first] * X[:, second])
    coefficients, _, rank, _ = np.linalg.lstsq(columns := np.hstack(basis), linear)
    residuals = linear - columns @ coefficients
    return bool(residuals @ residuals <= _ROUGH * (linear @ linear) * max(1 - rank / len(X), _EXACT))


def _overfits(study: Study) -> bool:
    """Whether the replicates rank their own rows so well that the AUC's optimism has no room to show in full."""
    if study.kind.concordance is None:
        return False
    scored, column = study.scoring_too(study.kind.concordance)
    plain = estimate(scored, "optimism")
    return bool(1 - plain.test[column] > _OVERFITS * (1 - plain.training[column]))


def _guarded(study: Study, method: str) -> Estimate:
    """An estimate that a few wild replicates cannot decide."""
    can_be_wild = np.array([metric.can_be_wild for metric in study.metrics])

    def before_blending(study: Study) -> Estimate:
        return estimate(study, "optimism" if method == "optimism" else "oob")

    found, bounded = before_blending(study), np.zeros_like(can_be_wild)
    if can_be_wild.any() and study.separated.any():
        within = before_blending(study.remember(Study.with_bounds))
        change = weighted_mean(np.abs(within.each - found.each), found.weights)
        bounded = can_be_wild & (change > _NEGLIGIBLE * within.spread)
        # If the selected model is separated too, it is as certain as they are, and may fail on new data as badly.
        found = found.unless(bounded, replace(within, extremes=found.each) if study.selection_separated else within)
    swayed = can_be_wild & (found.n >= _FEWEST_FOR_A_MEDIAN) & (found.mad > 0)
    swayed &= np.abs(found.corrected - found.median) > found.mad
    if swayed.any():
        found = found.unless(swayed, _by_median(study, found))
    if method == ".632+":
        found = blended(study, found, method)
    for word, metrics in (("bounded", bounded), ("median", swayed)):
        found = found.unless(metrics, found.qualified(word))
    return _floored(study, found, (bounded | swayed | (method == ".632+")) & can_be_wild)


def _by_median(study: Study, found: Estimate) -> Estimate:
    moved = found.moved_to(found.median, winsorised(found.each, found.median, found.mad))
    extremes = np.where(np.isnan(found.extremes), found.each, found.extremes)
    return replace(moved, test=found.training + found.median - study.apparent, extremes=extremes)


def _floored(study: Study, found: Estimate, metrics: Bools) -> Estimate:
    """A resample can overfit far worse than the original data. So estimates stop at the no-information score."""
    if not metrics.any():
        return found
    chance = study.remember(no_information)
    beyond = metrics & (study.signs * found.corrected > study.signs * chance)
    beyond &= study.signs * chance >= study.signs * study.apparent
    return found.unless(beyond, found.moved_to(chance).qualified("floored"))
