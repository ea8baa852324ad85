"""A batch of resamples with their learned design: ready to be fitted, and to predict."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse, special

from glmstab.arrays import Bools, DesignMatrix, Floats, Ints, Responses, Texts, rows_of
from glmstab.design import Design, Learned
from glmstab.fit import Final, Jackknife, Likelihood, Matrix
from glmstab.fit.datasets import ONE, DataSets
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
    given: Learned | None = None  # in place of what the resamples would learn
    datasets: DataSets = ONE

    @cached_property
    def learned(self) -> Learned:
        return self.given or self.design.learn(self.resamples.counts, self.resamples.generator)

    @cached_property
    def imputed(self) -> "Batch":
        """What is fitted: a row for each imputed data set of each resample. Without those it is the batch itself."""
        if self.design.datasets == 1 or self.given is not None:
            return self
        sets, given = DataSets(self.design.datasets), self.design.imputations(self.learned, self.resamples.generator)
        return replace(
            self, resamples=self.resamples.take(np.arange(len(given.counts)) // sets.count), given=given, datasets=sets
        )

    def only(self, replicate: int) -> "Batch":
        """One row, as a batch of its own."""
        if len(self.resamples) == 1:
            return self
        _, learned, resample = self.part(np.array([replicate]))
        return replace(self, resamples=resample, given=learned, datasets=ONE)

    @property
    def y(self) -> Responses:
        return self.learned.y if self.resamples.responses is None else self.resamples.responses

    @cached_property
    def likelihood(self) -> Likelihood:
        design, learned = self.design, self.learned
        matrix = self.shared or matrix_for(design, learned.X)
        likelihood = design.kind.likelihood(matrix, self.y, learned.offset, learned.weights, self.resamples.counts)
        return design.kind.with_firth(likelihood) if self.firth else likelihood

    def likelihood_on(self, matrix: Matrix, offset: Floats, replicates: Ints, penalised: bool = True) -> Likelihood:
        """For some of the replicates, which may repeat, with other columns and an (m, n) offset besides their own."""
        design, own = self.design, rows_of(self.learned.offset, replicates)
        rows = rows_of(self.y, replicates), offset if own is None else offset + own, self.learned.weights
        likelihood = design.kind.likelihood(matrix, *rows, self.resamples.counts[replicates])
        return design.kind.with_firth(likelihood) if self.firth and penalised else likelihood

    def failures(self) -> Texts:
        """(b,) why a resample cannot be searched at all, or ""."""
        failure = self.likelihood.failures()
        failure[self.likelihood.total_weight == 0] = NO_WEIGHT
        return self.datasets.worst(np.where(self.learned.failure != "", self.learned.failure, failure))

    def part(self, replicates: Ints) -> tuple[Likelihood, Learned, Resamples]:
        if len(replicates) == len(self.resamples):
            return self.likelihood, self.learned, self.resamples
        dimensions = {"X": 3, "y": 2, "offset": 2, "failure": 1, "absent": 2, "counts": 2}
        batched = {
            name: value[replicates]
            for name, ndim in dimensions.items()
            if np.ndim(value := getattr(self.learned, name)) == ndim
        }
        return (
            self.likelihood.subset(replicates),
            replace(self.learned, **batched, state=None),
            self.resamples.take(replicates),
        )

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
        return design.kind.predictor(design.kind, rows, self.resamples.counts, self.learned.weights, own)

    def estimates(self, replicates: Ints, selected: Bools, final: Final) -> Estimates:
        # Without its reference level, a factor's other coefficients would compare with something else than they say.
        absent = self.learned.absent[replicates] & selected
        unanchored = np.column_stack([absent, absent.any(1)])[:, self.design.terms.owner]
        coefficients = np.where(final.entangled & unanchored, np.nan, final.coefficients)
        return Estimates(coefficients, p_values(coefficients, final.variances, final.df[:, None]), final.scoring)

    def complete_df(self, replicates: Ints, final: Final) -> Floats:
        """(m,) the degrees of freedom from which pooled ones are found."""
        return final.df if self.robust else self.likelihood.complete_df(replicates, final.rank)


def p_values(coefficients: Floats, variances: Floats, df: Floats) -> Floats:
    """Of Wald tests; NaN where there is none."""
    z = -np.abs(coefficients) / np.sqrt(variances)
    tested, found = ~np.isnan(z), np.full(z.shape, np.nan)
    if np.isinf(df).all():
        found[tested] = 2 * special.ndtr(z[tested])
    else:
        found[tested] = 2 * special.stdtr(np.broadcast_to(df, z.shape)[tested], z[tested])
    return found


def linear_predictor(learned: Learned, scoring: Floats) -> Floats:
    linear = scoring @ learned.X.T if learned.X.ndim == 2 else (learned.X @ scoring[:, :, None])[:, :, 0]
    linear = np.ascontiguousarray(linear)
    if learned.offset is not None:
        linear += learned.offset
    return linear
