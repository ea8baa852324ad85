"""A batch of resamples with their learned design: ready to be fitted, and to predict."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from scipy import special

from glmstab.arrays import Bools, Floats, Ints, Texts
from glmstab.design import Design, Learned
from glmstab.fit import Final, Firth, Matrix, NegativeBinomial, Problem
from glmstab.learners.learner import Estimates
from glmstab.resample import Resamples

CONSTANT_RESPONSE = "constant response"
NO_WEIGHT = "no row with any weight"


@dataclass(frozen=True, eq=False)
class Batch:
    design: Design
    resamples: Resamples
    firth: bool = False
    shared: Matrix | None = None  # the solver's form of a design that learns nothing, made once for all batches

    @cached_property
    def learned(self) -> Learned:
        return self.design.learn(self.resamples.counts, self.resamples.generator)

    @property
    def y(self) -> Floats:
        return self.learned.y if self.resamples.responses is None else self.resamples.responses

    @cached_property
    def problem(self) -> Problem:
        family, learned = self.design.family, self.learned
        kind = Firth if self.firth else NegativeBinomial if family.name == "negbin" else Problem
        matrix = self.shared or Matrix(learned.X, self.design.terms.intercept)
        return kind(matrix, family, self.y, learned.offset, self.design.weights, self.resamples.counts)

    def failures(self) -> Texts:
        """(b,) why a resample cannot be searched at all, or ""."""
        weights, y = self.problem.weights, self.y
        heaviest = weights.argmax(1)
        some = y[heaviest] if y.ndim == 1 else y[np.arange(len(y)), heaviest]
        constant = np.vecdot(weights, y != some[:, None]) == 0
        if self.design.family.distribution == "binomial":
            constant &= (some == 0) | (some == 1)  # equal proportions still hold both outcomes
        failure = np.where(constant, CONSTANT_RESPONSE, "").astype(object)
        failure[self.problem.total_weight == 0] = NO_WEIGHT
        return np.where(self.learned.failure != "", self.learned.failure, failure)

    def part(self, replicates: Ints) -> tuple[Problem, Learned, Resamples]:
        if len(replicates) == len(self.resamples):
            return self.problem, self.learned, self.resamples
        dimensions = {"X": 3, "y": 2, "offset": 2, "failure": 1, "absent": 2}
        batched = {
            field.name: value[replicates]
            for field in fields(self.learned)
            if np.ndim(value := getattr(self.learned, field.name)) == dimensions.get(field.name)
        }
        return self.problem.subset(replicates), replace(self.learned, **batched), self.resamples.take(replicates)

    def predictions(self, scoring: Floats) -> tuple[Floats, Floats]:
        """(b, n) means and linear predictors."""
        return predictions(self.design, self.learned, scoring)

    def estimates(self, replicates: Ints, selected: Bools, final: Final) -> Estimates:
        # Without its reference level, a factor's other coefficients would compare with something else than they say.
        absent = self.learned.absent[replicates] & selected
        unanchored = np.column_stack([absent, absent.any(1)])[:, self.design.terms.owner]
        coefficients = np.where(final.entangled & unanchored, np.nan, final.coefficients)
        z = -np.abs(coefficients) / np.sqrt(final.variances * final.dispersion[:, None])
        tested, p_values = ~np.isnan(z), np.full(z.shape, np.nan)
        if self.design.family.estimates_dispersion:
            left = np.broadcast_to((self.problem.size[replicates] - final.rank)[:, None], z.shape)
            p_values[tested] = 2 * special.stdtr(left[tested], z[tested])
        else:
            p_values[tested] = 2 * special.ndtr(z[tested])
        return Estimates(coefficients, p_values, final.scoring)


def predictions(design: Design, learned: Learned, scoring: Floats) -> tuple[Floats, Floats]:
    linear = scoring @ learned.X.T if learned.X.ndim == 2 else (learned.X @ scoring[:, :, None])[:, :, 0]
    if learned.offset is not None:
        linear += learned.offset
    with np.errstate(all="ignore"):
        return linear if design.family.link.name == "identity" else design.family.link.mean(linear), linear


def predict(design: Design, resamples: Resamples, scoring: Floats) -> tuple[Floats, Floats, Floats, Floats | None]:
    """The response, means, linear predictors and offset of replicates, again from their stored coefficients."""
    batch = Batch(design, resamples)
    return batch.y, *batch.predictions(scoring), batch.learned.offset
