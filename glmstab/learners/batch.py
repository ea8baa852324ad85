"""A batch of resamples with their learned design: ready to be fitted, and to predict."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from scipy import sparse, special

from glmstab.arrays import Bools, DesignMatrix, Floats, Ints, Responses, Texts, rows_of
from glmstab.design import Design, Learned
from glmstab.fit import Final, Jackknife, Likelihood, Matrix
from glmstab.fit.sparse_matrix import SparseMatrix
from glmstab.learners.learner import Estimates
from glmstab.models import Predictor, Rows
from glmstab.resample import Resamples

NO_WEIGHT = "no row with any weight"


def matrix_for(design: Design, X: DesignMatrix) -> Matrix:
    held = SparseMatrix if sparse.issparse(X) else Matrix
    return held(X, design.terms.intercept, len(design.kind.auxiliary_names), design.kind.absorbs_intercept)


@dataclass(frozen=True, eq=False)
class Batch:
    design: Design
    resamples: Resamples
    firth: bool = False
    shared: Matrix | None = None  # the solver's form of a design that learns nothing, made once for all batches
    robust: bool = False  # whether standard errors are the jackknife's

    @cached_property
    def learned(self) -> Learned:
        return self.design.learn(self.resamples.counts, self.resamples.generator)

    @property
    def y(self) -> Responses:
        return self.learned.y if self.resamples.responses is None else self.resamples.responses

    @cached_property
    def likelihood(self) -> Likelihood:
        design, learned = self.design, self.learned
        matrix = self.shared or matrix_for(design, learned.X)
        likelihood = design.kind.likelihood(matrix, self.y, learned.offset, design.weights, self.resamples.counts)
        return design.kind.with_firth(likelihood) if self.firth else likelihood

    def likelihood_on(self, matrix: Matrix, offset: Floats, replicates: Ints, penalised: bool = True) -> Likelihood:
        """For some of the replicates, which may repeat, with other columns and an (m, n) offset besides their own."""
        design, own = self.design, rows_of(self.learned.offset, replicates)
        rows = rows_of(self.y, replicates), offset if own is None else offset + own, design.weights
        likelihood = design.kind.likelihood(matrix, *rows, self.resamples.counts[replicates])
        return design.kind.with_firth(likelihood) if self.firth and penalised else likelihood

    def failures(self) -> Texts:
        """(b,) why a resample cannot be searched at all, or ""."""
        failure = self.likelihood.failures()
        failure[self.likelihood.total_weight == 0] = NO_WEIGHT
        return np.where(self.learned.failure != "", self.learned.failure, failure)

    def part(self, replicates: Ints) -> tuple[Likelihood, Learned, Resamples]:
        if len(replicates) == len(self.resamples):
            return self.likelihood, self.learned, self.resamples
        dimensions = {"X": 3, "y": 2, "offset": 2, "failure": 1, "absent": 2}
        batched = {
            field.name: value[replicates]
            for field in fields(self.learned)
            if np.ndim(value := getattr(self.learned, field.name)) == dimensions.get(field.name)
        }
        return self.likelihood.subset(replicates), replace(self.learned, **batched), self.resamples.take(replicates)

    def jackknife(self, replicates: Ints) -> Jackknife | None:
        """What gives standard errors that respect the clusters, if they are wanted."""
        if not self.robust:
            return None
        return Jackknife.of(self.design.clusters, self.resamples.counts[replicates], self.design.population)

    def predictor(self, scoring: Floats, auxiliary: Floats | None, usable: Bools | None = None) -> Predictor:
        """From (b, p) coefficients and (b, q) auxiliary parameters. Replicates that are not `usable` predict NaN."""
        design, linear = self.design, linear_predictor(self.learned, scoring)
        if usable is not None:
            linear[~usable] = np.nan
        rows, own = Rows(self.y, linear, self.learned.offset), auxiliary if design.kind.auxiliary_names else None
        return design.kind.predictor(design.kind, rows, self.resamples.counts, design.weights, own)

    def estimates(self, replicates: Ints, selected: Bools, final: Final) -> Estimates:
        # Without its reference level, a factor's other coefficients would compare with something else than they say.
        absent = self.learned.absent[replicates] & selected
        unanchored = np.column_stack([absent, absent.any(1)])[:, self.design.terms.owner]
        coefficients = np.where(final.entangled & unanchored, np.nan, final.coefficients)
        z = -np.abs(coefficients) / np.sqrt(final.variances)
        tested, p_values = ~np.isnan(z), np.full(z.shape, np.nan)
        if np.isinf(final.df).all():
            p_values[tested] = 2 * special.ndtr(z[tested])
        else:
            p_values[tested] = 2 * special.stdtr(np.broadcast_to(final.df[:, None], z.shape)[tested], z[tested])
        return Estimates(coefficients, p_values, final.scoring)


def linear_predictor(learned: Learned, scoring: Floats) -> Floats:
    linear = scoring @ learned.X.T if learned.X.ndim == 2 else (learned.X @ scoring[:, :, None])[:, :, 0]
    linear = np.ascontiguousarray(linear)
    if learned.offset is not None:
        linear += learned.offset
    return linear
