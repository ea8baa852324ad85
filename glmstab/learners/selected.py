"""The model selected on one resample, in the detail that a user can ask for."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, Floats
from glmstab.design import Learned
from glmstab.errors import GlmstabError, GlmstabWarning
from glmstab.fit import Final, Matrix, Problem, fit
from glmstab.fit.likelihood import aic, other_parameters
from glmstab.learners.batch import Batch, linear_predictor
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

    def fitted(self) -> Fitted:
        final = self.final
        if final is None or not self.fits.usable[0]:
            return Fitted(self.fits, self.predict, self.batch.resamples)
        rank, theta = int(final.rank[0]), float(final.theta[0])
        deviance, criterion = deviance_and_aic(self.batch, self._mean, rank, theta)
        return Fitted(
            self.fits,
            self.predict,
            self.batch.resamples,
            deviance=deviance,
            rank=rank,
            aic=criterion,
            dispersion=self._dispersion,
            standard_errors=np.where(np.isnan(self._estimates.coefficients[0]), np.nan, np.sqrt(final.variances[0])),
            columns=self._columns,
            learned=self.batch.learned,
            on_rows=self.on_rows,
            jackknifed=self.batch.robust,
            penalised=final.solver_covariance is None,
            statsmodels=self.statsmodels,
            shrink=self.shrink,
        )

    @cached_property
    def _mean(self) -> Floats:
        """(n,) the fitted means, or under separation their limits."""
        assert self.final is not None
        return self.batch.predictions(self.final.limiting).mean[0]

    @property
    def _dispersion(self) -> float:
        assert self.final is not None
        problem, mean = self.batch.problem, self._mean
        used, left = problem.weights[0] > 0, problem.size[0] - self.final.rank[0]
        gap, variance = (problem.y.reshape(-1) - mean)[used], problem.family.variance(mean[used], self.final.theta[0])
        return float(problem.weights[0, used] @ (gap**2 / np.maximum(variance, 1e-300)) / left) if left > 0 else np.nan

    def predict(self, newdata: pd.DataFrame) -> Floats:
        if not self.fits.usable[0]:
            raise GlmstabError(f"There is no model to predict with: {self.fits.failure[0]}.")
        return self.on_rows(self.batch.learned.apply(newdata, terms=self._selected))[0][0]

    def on_rows(self, new: Learned) -> tuple[Floats, Floats]:
        mean, linear, outside = self.batch.predictions(self._estimates.scoring, new)
        if outside is not None and outside.any():
            message = (
                f"The model gives {outside.sum():,} of {outside.size:,} rows a mean that the "
                f"{self.batch.design.family.name} family cannot have, so they were brought back into its range."
            )
            warnings.warn(message, GlmstabWarning, stacklevel=4)
        return mean, linear

    def statsmodels(self) -> Any:
        from glmstab.fit.statsmodels_glm import Reported, statsmodels_glm

        assert self.final is not None
        final, design, problem, X = self.final, self.batch.design, self.batch.problem, self.batch.learned.X
        columns, rank, theta = self._columns & ~final.aliased[0], int(final.rank[0]), float(final.theta[0])
        labels = np.array(design.terms.column_labels)[columns]
        frame = pd.DataFrame((X if X.ndim == 2 else X[0])[:, columns], design.index, labels)
        covariance, known = np.full((len(labels),) * 2, np.nan), np.isfinite(final.variances[0, columns])
        if final.solver_covariance is not None:
            raw = problem.matrix.raw_covariance(*(part[0] for part in final.solver_covariance))
            covariance = np.where(known & known[:, None], raw, np.nan)
        parameters = rank + other_parameters(problem)

        def log_likelihood(means: Floats | None) -> float:
            mean = self._mean.copy()
            if means is not None:
                mean[problem.weights[0] > 0] = means
            return parameters - aic(problem, mean, rank, theta, design.trials) / 2

        def columns_for(newdata: Any) -> tuple[Floats, Floats | None]:
            new = self.batch.learned.apply(newdata, terms=self._selected)
            return new.X[:, columns], new.offset

        # Without its aliased columns, only the limiting coefficients reproduce the fit.
        coefficients = final.limiting if final.aliased.any() else final.scoring
        reported = Reported(
            coefficients[0, columns],
            covariance,
            self.batch.robust and final.solver_covariance is not None,
            float(final.df[0]),
            self._dispersion if problem.family.estimates_dispersion else 1.0,
            theta,
            deviance_and_aic(self.batch, self._mean, rank, theta)[0],
            parameters,
            log_likelihood,
            columns_for,
        )
        return statsmodels_glm(problem, frame, design.response_label, reported, rank)

    def shrink(self, slope: float) -> Fitted:
        assert self.final is not None
        batch, old = self.batch, self._estimates
        scoring, coefficients = slope * old.scoring, slope * old.coefficients
        with np.errstate(all="ignore"):
            if batch.design.terms.intercept:
                old_problem, matrix = batch.problem, Matrix(np.ones((batch.design.n, 1)), intercept=True)
                kind = type(old_problem) if old_problem.has_auxiliary else Problem
                rest = linear_predictor(batch.learned, scoring)
                problem = kind(matrix, old_problem.family, old_problem.y, rest, old_problem.prior, old_problem.counts)
                level = fit(problem, np.zeros(1, np.intp), np.ones((1, 1), bool), precision=1e-16)
                if np.isnan(level.deviance[0]):
                    raise GlmstabError(f"No intercept fits the coefficients shrunken by {slope:.3g}.")
                shift = matrix.raw_coefficients(level.columns, level.optimum)[0, 0]
                scoring[0, 0] += shift
                coefficients[0, 0] += shift
            mean, linear, _ = batch.predictions(scoring)
            unknown = np.full_like(scoring, np.nan)
            fits = replace(self.fits, mean=mean, linear=linear, estimates=Estimates(coefficients, unknown, scoring))
            # Under separation the limit is no one set of coefficients, so it is the stand-in that is shrunken.
            limiting = slope * self.final.limiting + (scoring - slope * old.scoring)
            limiting = scoring if self.final.separated.any() else limiting
            final = replace(self.final, variances=unknown, scoring=scoring, limiting=limiting, solver_covariance=None)
            return SelectedModel(batch, fits, final).fitted()
