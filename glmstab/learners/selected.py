"""The model selected on one resample, in the detail that a user can ask for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, Floats
from glmstab.errors import GlmstabError
from glmstab.fit import Final, Matrix, Problem, fit
from glmstab.fit.likelihood import aic
from glmstab.learners.batch import Batch, predictions
from glmstab.learners.learner import Estimates, Fits, Fitted


def deviance_and_aic(batch: Batch, mean: Floats, rank: int, theta: float) -> tuple[float, float]:
    """As R's `glm` reports them, for (n,) means on a batch of one."""
    problem = batch.problem
    used = problem.weights[0] > 0
    deviance = problem.weights[0, used] @ problem.family.unit_deviance(problem.y.reshape(-1)[used], mean[used], theta)
    return float(deviance), aic(problem, mean, rank, theta, batch.design.trials)


@dataclass(frozen=True, eq=False)
class SelectedModel:
    batch: Batch  # of one resample
    fits: Fits
    final: Final | None
    penalised: bool  # whether the coefficients are other than those of maximum likelihood

    @property
    def _estimates(self) -> Estimates:
        assert self.fits.estimates is not None
        return self.fits.estimates

    @property
    def _selected(self) -> Bools:
        assert self.fits.selected is not None
        return self.fits.selected[0]

    @property
    def _columns(self) -> Bools:
        return self.batch.design.terms.columns(self._selected[None])[0]

    def fitted(self, path: Callable[[], pd.DataFrame] | None = None, penalty: float | None = None) -> Fitted:
        final, problem = self.final, self.batch.problem
        if final is None or not self.fits.usable[0]:
            return Fitted(self.fits, self.predict)
        mean, rank, theta = self.batch.predictions(final.limiting)[0][0], int(final.rank[0]), float(final.theta[0])
        used, left = problem.weights[0] > 0, problem.size[0] - rank
        gap, variance = (problem.y.reshape(-1) - mean)[used], problem.family.variance(mean[used], theta)
        pearson = problem.weights[0, used] @ (gap**2 / np.maximum(variance, 1e-300))
        deviance, criterion = deviance_and_aic(self.batch, mean, rank, theta)
        errors = np.sqrt(final.variances[0] * final.dispersion[0])
        return Fitted(
            self.fits,
            self.predict,
            deviance,
            rank,
            criterion,
            float(pearson / left) if left > 0 else np.nan,
            np.where(np.isnan(self._estimates.coefficients[0]), np.nan, errors),
            self._columns,
            self.batch.learned,
            penalty,
            path,
            self.statsmodels,
            self.shrink,
        )

    def predict(self, newdata: pd.DataFrame) -> Floats:
        if not self.fits.usable[0]:
            raise GlmstabError(f"There is no model to predict with: {self.fits.failure[0]}.")
        learned = self.batch.learned.apply(newdata, terms=self._selected)
        return predictions(self.batch.design, learned, self._estimates.scoring)[0][0]

    def statsmodels(self) -> Any:
        from glmstab.fit.statsmodels_glm import statsmodels_glm

        assert self.final is not None
        design, X = self.batch.design, self.batch.learned.X
        columns = self._columns & ~self.final.aliased[0]
        frame = pd.DataFrame(
            (X if X.ndim == 2 else X[0])[:, columns], design.index, np.array(design.terms.column_labels)[columns]
        )
        return statsmodels_glm(
            self.batch.problem,
            frame,
            design.response_label,
            self.fits.linear[0],
            float(self.final.theta[0]),
            self.penalised,
        )

    def shrink(self, slope: float) -> Fitted:
        assert self.final is not None
        batch, old = self.batch, self._estimates
        scoring, coefficients = slope * old.scoring, slope * old.coefficients
        with np.errstate(all="ignore"):
            if batch.design.terms.intercept:
                old_problem, matrix = batch.problem, Matrix(np.ones((batch.design.n, 1)), intercept=True)
                kind = type(old_problem) if old_problem.has_auxiliary else Problem
                rest = batch.predictions(scoring)[1]
                problem = kind(matrix, old_problem.family, old_problem.y, rest, old_problem.prior, old_problem.counts)
                level = fit(problem, np.zeros(1, np.intp), np.ones((1, 1), bool), precision=1e-16)
                if np.isnan(level.deviance[0]):
                    raise GlmstabError(f"No intercept fits the coefficients shrunken by {slope:.3g}.")
                shift = matrix.raw_coefficients(level.columns, level.optimum)[0, 0]
                scoring[0, 0] += shift
                coefficients[0, 0] += shift
            mean, linear = batch.predictions(scoring)
            unknown = np.full_like(scoring, np.nan)
            fits = replace(self.fits, mean=mean, linear=linear, estimates=Estimates(coefficients, unknown, scoring))
            return SelectedModel(
                batch, fits, replace(self.final, variances=unknown, limiting=scoring), penalised=True
            ).fitted()
