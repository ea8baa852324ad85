"""The model selected on one resample, in the detail that a user can ask for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, DesignMatrix, Floats, dense
from glmstab.design import Learned
from glmstab.errors import GlmstabError
from glmstab.fit import Final
from glmstab.fit.pooling import by_rubin
from glmstab.learners.batch import Batch, linear_predictor, p_values
from glmstab.learners.learner import FORM, WEIGHT, Estimates, Fits, Fitted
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
class Combination:
    """The models behind an average, or behind a model that is pooled over imputed data sets, or both."""

    parts: list[list["SelectedModel"]]  # for each data set, each member of the average
    weights: Floats  # of the members

    @np.errstate(invalid="ignore")  # an infinite coefficient has no variance
    def uncertainty(self, of: Callable[["SelectedModel"], tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
        """The variances of what `of` gives with its variances for one model, and their degrees of freedom.

        Over members it is Burnham and Anderson's (2004) unconditional variance, and over data sets Rubin's total.
        """
        every = np.array([[np.broadcast_arrays(*of(part)) for part in own] for own in self.parts])
        values, variances = np.moveaxis(every, (2, 1), (0, -1))
        means = values @ self.weights
        within = (variances + (values - means[..., None]) ** 2) @ self.weights
        first = self.parts[0][0]
        assert first.final is not None
        if len(self.parts) == 1:
            return within[0], first.final.df if first.batch.robust else np.full(1, np.inf)
        total, df = by_rubin(means[None], within[None], first.batch.complete_df(np.zeros(1, np.intp), first.final))
        return total[0], df[0]

    def mean(self, of: Callable[["SelectedModel"], float]) -> float:
        return float(np.mean([[of(part) for part in own] for own in self.parts] @ self.weights))


@dataclass(frozen=True, eq=False)
class SelectedModel:
    batch: Batch  # of one resample
    fits: Fits
    final: Final | None
    combination: Combination | None = None

    @property
    def penalised(self) -> bool:
        """Whether its coefficients are no optimum of the likelihood, nor a mean of such, and so have no errors."""
        return self.final is not None and self.final.solved is None and self.combination is None

    @property
    def averages(self) -> bool:
        return self.combination is not None and WEIGHT in self.fits.by_term

    def uncertainty(self, of: Callable[["SelectedModel"], tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
        """The variances of what `of` gives with its variances for a plain model, and their degrees of freedom."""
        assert self.final is not None
        return (of(self)[1], self.final.df) if self.combination is None else self.combination.uncertainty(of)

    def own_estimates(self) -> tuple[Floats, Floats]:
        """(p,) the coefficients and their variances, both 0 for a column that it lacks."""
        assert self.final is not None
        return self.estimates.coefficients[0], np.where(self.columns, self.final.variances[0], 0)

    def with_errors(self) -> "SelectedModel":
        """A combination, with the variances and the p-values that its parts give."""
        assert self.final is not None
        variances, df = self.uncertainty(SelectedModel.own_estimates)
        variances = np.where(self.columns, variances, np.nan)[None]
        estimates = replace(self.estimates, p_values=p_values(self.estimates.coefficients, variances, df))
        return replace(
            self, fits=replace(self.fits, estimates=estimates), final=replace(self.final, variances=variances)
        )

    @property
    def offered(self) -> Bools | None:
        """(1, p) as `Task` takes it."""
        forms = self.fits.by_term.get(FORM)
        return None if forms is None else self.batch.design.terms.offered(forms.astype(np.intp))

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
        terms = self.batch.design.terms
        if self.combination is not None:
            return np.any([part.columns for part in self.combination.parts[0]], axis=0)
        return (terms.columns(self.selected[None]) & (True if self.offered is None else self.offered))[0]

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
        deviance, criterion = self._deviance_and_aic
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
            penalised=self.penalised,
            details=self,
            statsmodels=None if self.combination else self.statsmodels,
            shrink=self.shrink,
        )

    @cached_property
    def _deviance_and_aic(self) -> tuple[float, float]:
        """Over imputations, their means. An average has no one number of parameters, and so no AIC."""
        assert self.final is not None
        if self.combination is None or self.averages:
            deviance, aic = deviance_and_aic(self.batch, self.final, self._limit)
            return deviance, np.nan if self.averages else aic
        mean = self.combination.mean
        return mean(lambda part: part._deviance_and_aic[0]), mean(lambda part: part._deviance_and_aic[1])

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
