"""New responses at a fixed design, from a fitted model."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.resample import streams
from glmstab.resample.resamples import Resamples
from glmstab.resample.scheme import Scheme


class Simulator:
    """A distribution of each row's response about its mean."""

    @property
    def variance(self) -> Floats:
        """(n,) at a dispersion and a weight of 1."""
        raise NotImplementedError

    @property
    def lowest(self) -> float:
        """What a response must lie above."""
        raise NotImplementedError

    @property
    def counts_trials(self) -> bool:
        """Whether a response is the share of successes in as many trials as its weight."""
        raise NotImplementedError

    def draw(self, random: np.random.Generator, rows: Ints, weights: Floats, dispersion: float) -> Floats:
        """(2, rows) independent responses. One of weight w is the mean of w responses of weight 1."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class GeneratingModel:
    """The model that responses come from. A row of weight 0 keeps its observed response."""

    name: str  # such as "the largest model"
    simulator: Simulator
    y: Floats  # (n,)
    mean: Floats  # (n,)
    weights: Floats  # (n,) prior weights; for a binomial response, its trials
    rank: int
    auxiliary: Floats | None = None  # (q,) what the simulator was made from, with the means

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.weights > 0)

    @cached_property
    def scale(self) -> Floats:
        """Each weighted row's standard deviation at dispersion 1."""
        return np.sqrt(self.simulator.variance[self.rows] / self.weights[self.rows])

    @cached_property
    def residuals(self) -> Floats:
        """The weighted rows' Pearson residuals, inflated so that their mean square is the unbiased dispersion."""
        size = len(self.rows)
        return (self.y - self.mean)[self.rows] / self.scale * np.sqrt(size / (size - self.rank))

    @cached_property
    def dispersion(self) -> float:
        return float(np.mean(self.residuals**2))


@dataclass(frozen=True, eq=False)
class Simulated(Scheme):
    source: GeneratingModel

    @property
    def simulates(self) -> bool:
        return True

    @property
    def floats_needed(self) -> int:
        return 5 * len(self.source.y)

    @abstractmethod
    def _simulate(self, numbers: Ints) -> Floats:
        """(b, 2, weighted rows) two independent sets of responses a replicate."""

    def counts(self, numbers: Ints) -> Floats:
        return np.tile(self.units.population, (len(numbers), 1))

    def draw(self, numbers: Ints | range | list[int]) -> Resamples:
        resamples, source = super().draw(numbers), self.source
        both = self._simulate(resamples.numbers)
        if len(source.rows) < len(source.y):
            simulated, both = both, np.tile(source.y, (len(both), 2, 1))
            both[:, :, source.rows] = simulated
        responses, fresh = np.ascontiguousarray(both.swapaxes(0, 1), float)
        return replace(resamples, responses=responses, fresh_responses=fresh)


@dataclass(frozen=True, eq=False)
class Parametric(Simulated):
    @property
    def description(self) -> str:
        return f"sets of responses simulated from {self.source.name}"

    def _simulate(self, numbers: Ints) -> Floats:
        source = self.source
        mean, weights = source.mean[source.rows], source.weights[source.rows]
        shape = (len(numbers), 2, len(mean))
        if source.simulator.counts_trials and (weights == 1).all():
            return (streams.uniforms(self.seed, "responses", numbers, 2 * len(mean)).reshape(shape) < mean) * 1.0
        responses = np.empty(shape)
        for pair, random in zip(responses, streams.generators(self.seed, "responses", numbers), strict=True):
            pair[:] = source.simulator.draw(random, source.rows, weights, source.dispersion)
        return responses


@dataclass(frozen=True, eq=False)
class Residual(Simulated):
    """Centred Pearson residuals are drawn with replacement, each from the row's own stratum."""

    @property
    def description(self) -> str:
        within = "" if self.units.strata is None else " within strata"
        return f"sets of responses from {self.source.name} and its residuals, resampled{within}"

    @cached_property
    def _pools(self) -> tuple[Floats, Ints, Ints]:
        """The residuals stratum by stratum; then for each row, where its stratum starts among them and its size."""
        strata, residuals = self.units.stratum_of_cell[self.source.rows], self.source.residuals
        sizes = np.bincount(strata)
        centred = residuals - np.bincount(strata, residuals)[strata] / sizes[strata]
        return centred[np.argsort(strata, kind="stable")], (np.cumsum(sizes) - sizes)[strata], sizes[strata]

    @property
    def lowest(self) -> Floats:
        """The smallest response that each weighted row can get."""
        pool, starts, _ = self._pools
        firsts, stratum = np.unique(starts, return_inverse=True)
        return self.source.mean[self.source.rows] + self.source.scale * np.minimum.reduceat(pool, firsts)[stratum]

    def _simulate(self, numbers: Ints) -> Floats:
        source = self.source
        pool, starts, sizes = self._pools
        picks = streams.uniforms(self.seed, "responses", numbers, 2 * len(pool)).reshape(len(numbers), 2, -1)
        picks *= sizes
        return source.mean[source.rows] + source.scale * pool[picks.astype(np.intp) + starts]


@dataclass(frozen=True, eq=False)
class Wild(Simulated):
    """Each row keeps its own residual, with a random sign that all the rows of a cluster share."""

    @property
    def description(self) -> str:
        each = "row" if self.units.clusters is None else "cluster"
        return f"sets of responses from {self.source.name} and its residuals, with a random sign a {each}"

    @property
    def lowest(self) -> Floats:
        return self.source.mean[self.source.rows] - np.abs(self.source.scale * self.source.residuals)

    def _simulate(self, numbers: Ints) -> Floats:
        source, cells = self.source, len(self.units.stock)
        heads = streams.uniforms(self.seed, "responses", numbers, 2 * cells).reshape(len(numbers), 2, cells) < 0.5
        signs = 2.0 * heads.take(self.units.cell_of_row[source.rows], axis=2) - 1
        return source.mean[source.rows] + signs * (source.scale * source.residuals)
