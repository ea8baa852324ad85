"""Tables about the model that the user takes away: its calibration, its instability and its shrinkage."""

from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

import numpy as np
import pandas as pd

from glmstab.arrays import Floats, dense
from glmstab.engine import Run
from glmstab.metrics import Calibration, Scored
from glmstab.metrics.smoother import smooth
from glmstab.summaries.arguments import number
from glmstab.summaries.performance.averages import central, weighted_mean
from glmstab.summaries.performance.choosing import chosen_estimate, main_method
from glmstab.summaries.performance.estimators import monte_carlo_error
from glmstab.summaries.performance.pooling import pool_size, pools
from glmstab.summaries.performance.study import Study, study_of

_POINTS = 50
_EQUAL = 1e-9  # relative, between predictions
_TRIMMED = 4  # the most extreme predictions at each end, which the curve does not reach; as in rms
_BLOCK = 1_000_000  # predictions summarised at a time
_IN_MEMORY = 2**27  # bytes of predictions, beyond which they wait in a temporary file


def calibration(run: Run) -> pd.DataFrame:
    return study_of(run).remember(_calibration).copy()


def instability(run: Run, level: float = 0.95) -> pd.DataFrame:
    return study_of(run).remember(_instability, number("level", level, 0, 1)).copy()


def corrected_slope(run: Run) -> float:
    return study_of(run).remember(_corrected_slope)


def _corrected_slope(study: Study) -> float:
    ported = [column for column, metric in enumerate(study.metrics) if metric.ported and metric.name == "Slope"]
    scored, column = (study, ported[0]) if ported else study.scoring_too(study.kind.metrics["slope"])
    return float(chosen_estimate(scored, None).corrected[column])


def _grid(curve: Calibration) -> Floats:
    predicted = np.sort(curve.predicted[0, np.ravel(curve.weights) > 0])
    trimmed = _TRIMMED if len(predicted) > 5 * _TRIMMED else 0
    low, high = predicted[trimmed], predicted[-1 - trimmed]
    return np.linspace(low, high, _POINTS if high - low > _EQUAL * abs(high) else 1)


def _calibration(study: Study) -> pd.DataFrame:
    scoring, replicates = study.scoring, study.replicates
    grids = {name: _grid(curve) for name, curve in study.original_scored.calibrations().items()}

    def smoothed(scored: Scored) -> Floats:
        return np.hstack([smooth(curve, grids[name]) for name, curve in scored.calibrations().items()])

    apparent = smoothed(study.original_scored)[0]
    curves = np.full((len(replicates), len(apparent)), np.nan)
    weights = replicates.probability
    if study.job.scheme.out_of_bag:
        size, weights = pool_size(study), weights * replicates.usable * study.scores.tested_weight
        for some in pools(study):
            curves[some.numbers] = smoothed(some.scored())
        curves = np.where(replicates.usable[:, None], curves[np.arange(len(curves)) // size], np.nan)
    else:
        left_out = main_method(study) != "optimism"
        for resamples, predictions in study.revisit():
            tested = (predictions, resamples.left_out) if left_out else scoring.tested(resamples, predictions)
            curve = smoothed(scoring.scorer.scored(*tested))
            if not left_out:
                curve += apparent - smoothed(scoring.scorer.scored(predictions, resamples.counts))
            curves[replicates.numbers.searchsorted(resamples.numbers)] = curve
    columns = {
        "apparent": apparent,
        "corrected": weighted_mean(curves, weights[:, None]),
        "mc_se": monte_carlo_error(study, curves, weights[:, None]),
        "n": (~np.isnan(curves)).sum(axis=0),
    }
    points = [(name, point) for name, grid in grids.items() for point in grid]
    table = pd.DataFrame(columns, pd.MultiIndex.from_tuples(points, names=["at_least", "predicted"]))
    return table if len(grids) > 1 else table.droplevel("at_least")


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
