"""A batch of resamples with their learned design: ready to be fitted, and to predict."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from glmstab.arrays import Bools, Floats, Ints, Texts
from glmstab.design import Design, Learned
from glmstab.families.links import EDGE
from glmstab.fit import Final, Firth, Jackknife, Matrix, NegativeBinomial, Problem
from glmstab.learners.learner import Estimates
from glmstab.resample import Resamples

CONSTANT_RESPONSE = "constant response"
NO_WEIGHT = "no row with any weight"


class Predicted(NamedTuple):
    mean: Floats  # (b, n)
    linear: Floats  # (b, n)
    outside: Bools | None  # (b, n) where the model's own mean was impossible; None under a link that allows any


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

    def jackknife(self, replicates: Ints) -> Jackknife | None:
        """What gives standard errors that respect the clusters, if they are wanted."""
        if not self.robust:
            return None
        return Jackknife.of(self.design.clusters, self.resamples.counts[replicates], self.design.population)

    def predictions(self, scoring: Floats, new: Learned | None = None) -> Predicted:
        """For the analysed rows, or for `new` ones. A mean that the family cannot have is brought back into range."""
        family, linear = self.design.family, linear_predictor(new or self.learned, scoring)
        (low, high), outside = family.linear_range, None
        if np.isfinite([low, high]).any():
            outside = (linear <= low) | (linear >= high)
            if family.discrete:
                edge = family.link.linear(np.array(EDGE if np.isfinite(low) else 1 - EDGE))
            else:  # no edge has a finite deviance, so the furthest that the fitted rows went must do
                fitted = linear if new is None else linear_predictor(self.learned, scoring)
                edge = np.where(self.resamples.counts * self.design.weights > 0, fitted, np.inf).min(1, keepdims=True)
            linear = np.where(outside, edge, linear)
        with np.errstate(all="ignore"):
            return Predicted(linear if family.link.name == "identity" else family.link.mean(linear), linear, outside)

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
    if learned.offset is not None:
        linear += learned.offset
    return linear


def predict(design: Design, resamples: Resamples, scoring: Floats) -> tuple[Floats, Floats, Floats, Floats | None]:
    """The response, means, linear predictors and offset of replicates, again from their stored coefficients."""
    batch = Batch(design, resamples)
    mean, linear, _ = batch.predictions(scoring)
    return batch.y, mean, linear, batch.learned.offset
