"""Information criteria, and what any criterion must offer a search."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from glmstab.arrays import Bools, Floats, Ints
from glmstab.fit import Solutions
from glmstab.search.race import Race
from glmstab.search.task import Task

NO_DISPERSION = "the largest model leaves no residuals from which to estimate the dispersion"
_LEAST_DISPERSION = 1e-12  # at a mean weight of 1


@dataclass(frozen=True, eq=False)
class Criterion:
    """A rule that judges models, bound to one task. Array arguments broadcast against each other."""

    task: Task

    def merits(self, race: Race, contenders: Bools, ceiling: Floats) -> Floats:
        """(m, T) as `Race.run` gives them. Staying has merit 0, and lower is better."""
        raise NotImplementedError

    def of_models(self, models: Solutions, selected: Bools) -> Floats:
        """(m,) the criterion of whole models, up to a constant of each replicate; NaN where a fit failed."""
        raise NotImplementedError

    def admits(self, replicate: Ints, rank: Ints) -> Bools:
        return self.task.unsaturated(replicate, rank)

    @property
    def needs_dispersion(self) -> bool:
        return False

    @cached_property
    def judged_by_ratio(self) -> Bools:
        """(b, T) marks the terms for which separation made a search give up Wald's test for the likelihood ratio."""
        return np.zeros_like(self.task.scope)

    @cached_property
    def dispersion(self) -> Floats:
        """(b,) one for all models of a replicate: Pearson's, from its largest model."""
        largest, likelihood = self.task.largest, self.task.likelihood
        dispersion = likelihood.dispersion(largest.replicate, largest.columns, largest.optimum)
        # Counts that a model reproduces leave a trace of dispersion, as its coefficients stop short of infinity.
        least = _LEAST_DISPERSION * likelihood.total_weight / likelihood.size if not likelihood.fits_variance else 0
        return np.where((dispersion > least) & (self.task.faults(largest) == ""), dispersion, np.nan)


@dataclass(frozen=True, eq=False)
class Information(Criterion):
    """Minus twice the log likelihood, plus a penalty. `name` is aic, bic, aicc, qaic, adjr2, ebic or k."""

    name: str
    k: float = 2
    gamma: float = 0

    @property
    def needs_dispersion(self) -> bool:
        return self.name == "qaic" or self.task.likelihood.shares_dispersion

    def minus_two_log_l(self, replicate: Ints, deviance: Floats) -> Floats:
        if self.needs_dispersion:
            return deviance / self.dispersion[replicate]
        return self.task.likelihood.minus_two_log_l(replicate, deviance)

    def per_parameter(self, replicate: Ints) -> Floats | float:
        return np.log(self.task.likelihood.sample_size[replicate]) if self.name in ("bic", "ebic") else float(self.k)

    def penalty(self, replicate: Ints, rank: Ints, size: Ints) -> Floats:
        """For models with `rank` coefficients and `size` terms."""
        likelihood, penalty = self.task.likelihood, rank * self.per_parameter(replicate)
        if self.name == "adjr2":  # which ranks models as the residual mean square does
            return -likelihood.size[replicate] * np.log(np.maximum(likelihood.size[replicate] - rank, 1))
        if self.name == "aicc":
            count = rank + likelihood.other_parameters[replicate]
            return penalty + 2 * count * (count + 1) / np.maximum(likelihood.sample_size[replicate] - count - 1, 1)
        if self.name == "ebic":
            # The log of the number of models of this size, among the terms that are not kept.
            kept = self.task.constraints.kept
            inside, outside = np.maximum(size - kept.sum(), 0), np.maximum(len(kept) - size, 0)
            penalty = penalty - 2 * self.gamma * (special.betaln(inside + 1, outside + 1) + np.log1p(inside + outside))
        return penalty

    def admits(self, replicate: Ints, rank: Ints) -> Bools:
        admitted = super().admits(replicate, rank)
        if self.name != "aicc":
            return admitted
        likelihood = self.task.likelihood
        return admitted & ((likelihood.sample_size - likelihood.other_parameters)[replicate] - rank > 1)

    def of_models(self, models: Solutions, selected: Bools) -> Floats:
        rank = models.rank(self.task.likelihood.matrix)
        return self.minus_two_log_l(models.replicate, models.deviance) + self.penalty(
            models.replicate, rank, selected.sum(1)
        )

    def merits(self, race: Race, contenders: Bools, ceiling: Floats) -> Floats:
        near = race.near
        replicate = near.parents.replicate[:, None]
        size = near.selected.sum(1, keepdims=True) + np.where(near.selected, -1, 1)
        rest = self.penalty(replicate, near.rank, size) - self.of_models(near.parents, near.selected)[:, None]
        mean = self.task.datasets.mean
        return race.run(lambda deviance: mean(self.minus_two_log_l(replicate, deviance) + rest), contenders, ceiling)
