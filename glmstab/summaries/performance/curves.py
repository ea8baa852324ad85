"""Tables about the model that the user takes away: its calibration, net benefit, instability and shrinkage."""

from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Floats, dense
from glmstab.engine import Run
from glmstab.summaries.arguments import number
from glmstab.summaries.performance.averages import central, weighted_mean
from glmstab.summaries.performance.choosing import chosen_estimate, main_method
from glmstab.summaries.performance.estimators import monte_carlo_error
from glmstab.summaries.performance.grids import (
    Curve,
    benefit_curve,
    benefit_without_a_model,
    calibration_curve,
    checked_thresholds,
)
from glmstab.summaries.performance.pooling import pool_size, pools
from glmstab.summaries.performance.study import Study, study_of

_BLOCK = 1_000_000  # predictions summarised at a time
_IN_MEMORY = 2**27  # bytes of predictions, beyond which they wait in a temporary file


def calibration(run: Run) -> pd.DataFrame:
    return study_of(run).remember(_calibration).copy()


def calibrated_rows(run: Run) -> tuple[dict[str, Floats], Floats]:
    """The original model's (n,) predictions behind each calibration curve, and the rows' numbers of units."""
    study = study_of(run)
    predicted = {name: each.predicted[0] for name, each in study.original_scored.calibrations().items()}
    return predicted, np.ravel(study.population)


def net_benefit(run: Run, thresholds: Any) -> pd.DataFrame:
    return study_of(run).remember(_net_benefit, checked_thresholds(thresholds)).copy()


def instability(run: Run, level: float = 0.95) -> pd.DataFrame:
    return study_of(run).remember(_instability, number("level", level, 0, 1)).copy()


def corrected_slope(run: Run) -> float:
    return study_of(run).remember(_corrected_slope)


def _corrected_slope(study: Study) -> float:
    ported = [column for column, metric in enumerate(study.metrics) if metric.ported and metric.name == "Slope"]
    scored, column = (study, ported[0]) if ported else study.scoring_too(study.kind.metrics["slope"])
    return float(chosen_estimate(scored, None).corrected[column])


def _calibration(study: Study) -> pd.DataFrame:
    curve = calibration_curve(study.original_scored)
    apparent, curves, weights = _over_replicates(study, curve)
    columns = {
        "apparent": apparent,
        "corrected": weighted_mean(curves, weights[:, None]),
        "mc_se": monte_carlo_error(study, curves, weights[:, None]),
        "n": (~np.isnan(curves)).sum(axis=0),
    }
    return pd.DataFrame(columns, curve.index)


def _net_benefit(study: Study, thresholds: tuple[float, ...] | None) -> pd.DataFrame:
    curve = benefit_curve(study.original_scored, thresholds)
    apparent, curves, weights = _over_replicates(study, curve)
    columns = {"apparent": apparent, "corrected": weighted_mean(curves, weights[:, None])}
    return pd.DataFrame(columns | benefit_without_a_model(study.original_scored, curve), curve.index)


def _over_replicates(study: Study, curve: Curve) -> tuple[Floats, Floats, Floats]:
    """A curve as it appears, (B, points) each replicate's estimate of it on new data, and their (B,) weights."""
    scoring, replicates, apparent = study.scoring, study.replicates, curve(study.original_scored)[0]
    curves = np.full((len(replicates), len(apparent)), np.nan)
    weights = replicates.probability
    if study.job.scheme.out_of_bag:
        size, weights = pool_size(study), weights * replicates.usable * study.scores.tested_weight
        for some in pools(study):
            curves[some.numbers] = curve(some.scored())
        return apparent, np.where(replicates.usable[:, None], curves[np.arange(len(curves)) // size], np.nan), weights
    left_out = main_method(study) != "optimism"
    for resamples, predictions in study.revisit():
        tested = (predictions, resamples.left_out) if left_out else scoring.tested(resamples, predictions)
        found = curve(scoring.scorer.scored(*tested))
        if not left_out:
            found += apparent - curve(scoring.scorer.scored(predictions, resamples.counts))
        curves[replicates.numbers.searchsorted(resamples.numbers)] = found
    return apparent, curves, weights


def _instability(study: Study, level: float) -> pd.DataFrame:
    design, prediction = study.job.design, study.original.mean[0]
    probability = study.replicates.probability[study.replicates.usable]
    lower, upper, gap = np.full((3, design.n), np.nan)
    for rows, means in _predictions_by_rows(study) if len(probability) else ():
        gaps = means - prediction[rows, None]
        gap[rows] = np.abs(gaps, out=gaps) @ (probability / probability.sum())
        lower[rows], upper[rows] = central(means.T, probability, level)
    columns = {"prediction": prediction, "lower": lower, "upper": upper, "mean_gap": gap}
    return pd.DataFrame(columns, design.index)


def _predictions_by_rows(study: Study) -> Iterator[tuple[slice, Floats]]:
    """Blocks of rows, each with its (rows, usable replicates) predictions."""
    design, replicates = study.job.design, study.replicates
    count = int(replicates.usable.sum())
    size = max(1, _BLOCK // count)
    blocks = [slice(start, min(start + size, design.n)) for start in range(0, design.n, size)]
    mean_of = design.kind.inverse_link
    if replicates.estimates is not None and mean_of and not (design.learns or design.recipe.offset_learned):
        scoring = replicates.estimates.scoring[replicates.usable]
        filled = scoring.shape[0] * scoring.shape[1] <= max(4 * scoring.nnz, _BLOCK)
        coefficients = scoring.toarray().T if filled else scoring.T
        for rows in blocks:
            linear = dense(design.X[rows] @ coefficients)
            yield rows, mean_of(linear if design.offset is None else linear + design.offset[rows, None])
        return
    # Predictions come a replicate at a time and are wanted a row at a time, so they are filed by block of rows.
    with SpooledTemporaryFile(_IN_MEMORY) as store:
        done = 0
        for _, predictions in study.revisit():
            for rows in blocks:
                store.seek(8 * (rows.start * count + done * (rows.stop - rows.start)))
                store.write(predictions.mean[:, rows].tobytes())
            done += len(predictions)
        for rows in blocks:
            width = rows.stop - rows.start
            store.seek(8 * rows.start * count)
            yield rows, np.frombuffer(store.read(8 * width * done)).reshape(done, width).T.copy()
