"""The model selected on one resample, in the detail that a user can ask for."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, DesignMatrix, Floats, dense
from glmstab.design import Learned
from glmstab.errors import GlmstabError
from glmstab.fit import Final
from glmstab.learners.batch import Batch, linear_predictor
from glmstab.learners.learner import Estimates, Fits, Fitted
from glmstab.learners.shrinkage import shrunken
from glmstab.metrics import Predictions
from glmstab.models import Rows
from glmstab.models.base import Reported


def at_limit(batch: Batch, final: Final) -> Predictions:
    """The fitted values of one model on a batch of one, or under separation their limits."""
    return batch.predictor(final.limiting, final.auxiliary).predictions


def deviance_and_aic(batch: Batch, final: Final, limit: Predictions) -> tuple[float, float]:
    return batch.design.kind.deviance_and_aic(batch.likelihood, final, limit, batch.design.trials)


@dataclass(frozen=True, eq=False)
class SelectedModel:
    batch: Batch  # of one resample
    fits: Fits
    final: Final | None

    @property
    def estimates(self) -> Estimates:
        assert self.fits.estimates is not None
        return self.fits.estimates

    @property
    def selected(self) -> Bools:
        assert self.fits.selected is not None
        return self.fits.selected[0]

    @property
    def columns(self) -> Bools:
        return self.batch.design.terms.columns(self.selected[None])[0]

    @property
    def X(self) -> DesignMatrix:
        X = self.batch.learned.X
        return X if X.ndim == 2 else X[0]

    @property
    def estimated(self) -> Bools:
        """(p,) its columns that are not aliased."""
        assert self.final is not None
        return self.columns & ~self.final.aliased[0]

    @cached_property
    def covariance(self) -> Floats:
        """Of the `estimated` coefficients; NaN for those that have no standard error."""
        assert self.final is not None
        likelihood, solved = self.batch.likelihood, self.final.solved
        known = np.isfinite(self.final.variances[0, self.estimated])
        if solved is None:
            return np.full((len(known),) * 2, np.nan)
        raw = likelihood.matrix.raw_covariance(solved.columns[0], likelihood.reported_covariance(*solved)[0])
        return np.where(known & known[:, None], raw, np.nan)

    @cached_property
    def origin(self) -> tuple[Floats, float]:
        """The (p,) row and the offset at which the linear predictor is reported as 0."""
        likelihood, used, row = self.batch.likelihood, self.estimates.scoring[0] != 0, np.zeros(len(self.columns))
        row[used], offset = self.batch.design.kind.origin(self.X[:, used], likelihood.offset, likelihood.weights[0])
        return row, offset

    def fitted(self) -> Fitted:
        final = self.final
        if final is None or not self.fits.usable[0]:
            return Fitted(self.fits, self.on_rows, self.batch.resamples)
        deviance, criterion = deviance_and_aic(self.batch, final, self._limit)
        reference = float(self.origin[0] @ self.estimates.scoring[0] + self.origin[1])
        return Fitted(
            replace(self.fits, predictor=replace(self.fits.predictor, reference=reference)),
            self.on_rows,
            self.batch.resamples,
            deviance=deviance,
            rank=int(final.rank[0]),
            aic=criterion,
            dispersion=self.dispersion,
            standard_errors=np.where(np.isnan(self.estimates.coefficients[0]), np.nan, np.sqrt(final.variances[0])),
            columns=self.columns,
            learned=self.batch.learned,
            jackknifed=self.batch.robust,
            penalised=final.solved is None,
            details=self,
            statsmodels=self.statsmodels,
            shrink=self.shrink,
        )

    @cached_property
    def _limit(self) -> Predictions:
        assert self.final is not None
        return at_limit(self.batch, self.final)

    @property
    def dispersion(self) -> float | None:
        assert self.final is not None
        return self.batch.design.kind.pearson_dispersion(self.batch.likelihood, self._limit, int(self.final.rank[0]))

    def on_rows(self, newdata: Any, new: Learned | None) -> Rows:
        new = new or self.batch.learned.apply(newdata, terms=self.selected)
        return Rows(new.y, linear_predictor(new, self.estimates.scoring), new.offset)

    def statsmodels(self) -> Any:
        assert self.final is not None
        final, design, likelihood = self.final, self.batch.design, self.batch.likelihood
        design.kind.require("statsmodels", "", None)
        columns, rank = self.estimated, int(final.rank[0])
        labels = np.array(design.terms.column_labels)[columns]
        parameters = rank + int(likelihood.other_parameters[0])

        def log_likelihood(means: Floats | None) -> float:
            mean = self._limit.mean.copy()
            if means is not None:
                mean[likelihood.weights > 0] = means
            return parameters - deviance_and_aic(self.batch, final, replace(self._limit, mean=mean))[1] / 2

        def columns_for(newdata: Any) -> tuple[Floats, Floats | None]:
            new = self.batch.learned.apply(newdata, terms=self.selected)
            return new.X[:, columns], new.offset

        # Without its aliased columns, only the limiting coefficients reproduce the fit.
        coefficients = final.limiting if final.aliased.any() else final.scoring
        reported = Reported(
            X=pd.DataFrame(dense(self.X[:, columns]), design.index, labels),
            response=design.response_label,
            coefficients=coefficients[0, columns],
            covariance=self.covariance,
            jackknifed=self.batch.robust and final.solved is not None,
            df=float(final.df[0]),
            dispersion=self.dispersion if likelihood.estimates_dispersion and self.dispersion is not None else 1.0,
            auxiliary=final.auxiliary[0],
            rank=rank,
            deviance=deviance_and_aic(self.batch, final, self._limit)[0],
            parameters=parameters,
            log_likelihood=log_likelihood,
            columns_for=columns_for,
        )
        return design.kind.statsmodels(likelihood, reported)

    def shrink(self, slope: float) -> Fitted:
        assert self.final is not None
        with np.errstate(all="ignore"):
            estimates, final = shrunken(self.batch, np.zeros(1, np.intp), self.estimates, np.full(1, slope))
            if not final.converged[0]:
                fix = self.batch.design.kind.against_separation if self.final.separated.any() else None
                raise GlmstabError(f"The model cannot be fitted with its coefficients times {slope:.3g}.", fix=fix)
            predictor = self.batch.predictor(estimates.scoring, final.auxiliary)
            fits = replace(self.fits, predictor=predictor, estimates=estimates)
            return replace(SelectedModel(self.batch, fits, final).fitted(), shrinkage=slope)
