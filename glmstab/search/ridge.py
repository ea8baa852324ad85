"""Ridge regression for any likelihood, on glmnet's scale of penalties."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmstab.arrays import TINY, Bools, Floats, Ints
from glmstab.fit import Likelihood, Solutions
from glmstab.fit.final import FULL_PRECISION
from glmstab.fit.likelihood import IMPOSSIBLE
from glmstab.fit.linalg import diagonal
from glmstab.fit.newton import Effort, Start, newton
from glmstab.fit.solver import SEARCH_PRECISION

_STEPS_PER_DECADE = 6
# Penalties over the curvature of the deviance: from one that leaves next to nothing, to one that changes nothing.
_PENALTIES = 10 ** np.arange(2, -5.01, -1 / _STEPS_PER_DECADE)


@dataclass(frozen=True, eq=False)
class RidgeProblem:
    """Each replicate minimises its deviance over its total weight, plus lambda times the sum of `factor * b^2`."""

    likelihood: Likelihood
    active: Bools  # (b, p)
    factor: Floats  # (b, p) for the raw coefficients

    def fit(
        self, replicate: Ints, penalty: Floats, beta: Floats | None = None, precision: float = FULL_PRECISION
    ) -> Solutions:
        """For (m,) replicates, each at its own lambda. `beta` is a start."""
        likelihood, columns = self.likelihood, self._columns[replicate]
        weights = (penalty * likelihood.total_weight[replicate])[:, None] * self._factors[replicate]
        beta = likelihood.null_start(replicate, columns) if beta is None else beta
        return newton(likelihood, Start(replicate, columns, beta, penalty=weights), Effort(precision))

    def estimates(self, models: Solutions) -> tuple[Floats, Floats]:
        """The raw coefficients, and the auxiliary parameters."""
        likelihood, columns, beta = self.likelihood, models.columns, models.optimum
        return likelihood.coefficients(columns, beta), likelihood.auxiliary(models.replicate, columns, beta)

    def tuned(self, held_out: Floats, rule: str) -> Floats:
        """(b,) lambda.min or lambda.1se, from (b, folds, n) counts. NaN where no penalty can be fitted to every fold.

        The penalty falls until the held-out deviance has not been lower for a whole decade.
        """
        (count, folds, n), likelihood = held_out.shape, self.likelihood
        source = np.arange(count).repeat(folds)
        rest = likelihood.subset(source, likelihood.counts[source] - held_out.reshape(-1, n))
        training = RidgeProblem(rest, self.active[source], self.factor[source])
        held, penalties = (
            rest.subset(np.arange(len(source)), held_out.reshape(-1, n)),
            self._scale[:, None] * _PENALTIES,
        )
        losses, going = np.full((count, len(_PENALTIES), folds), np.inf), np.arange(count)
        beta = rest.null_start(np.arange(len(source)), training._columns)
        for step in range(len(_PENALTIES)):
            at = (going[:, None] * folds + np.arange(folds)).ravel()
            models = training.fit(at, penalties[source[at], step], beta[at], SEARCH_PRECISION)
            fitted = ~np.isnan(models.deviance)
            beta[at[fitted]] = models.optimum[fitted]
            loss = rest.held_out_deviance(held, at, training.active[at], *training.estimates(models))
            loss = np.nan_to_num(loss, nan=IMPOSSIBLE, posinf=IMPOSSIBLE)
            losses[going, step] = np.where(fitted, loss, np.inf).reshape(-1, folds)
            if not len(going := going[step - losses[going].sum(2).argmin(1) < _STEPS_PER_DECADE]):
                break
        totals, each = losses.sum(2), np.arange(count)
        best = totals.argmin(1)
        if rule == "1se":
            shares = (held.total_weight / likelihood.total_weight[source]).reshape(count, folds)
            gaps = losses[each, best] / (shares + TINY) - totals[each, best, None]
            error = np.sqrt(np.vecdot(shares, gaps**2) / (np.count_nonzero(shares, axis=1) - 1))
            best = (totals <= (totals[each, best] + error)[:, None]).argmax(1)
        return np.where(np.isfinite(totals[each, best]), penalties[each, best], np.nan)

    @cached_property
    def _columns(self) -> Ints:
        return self.likelihood.columns(np.arange(len(self.active)), self.active)

    @cached_property
    def _factors(self) -> Floats:
        """(b, k) for the solver's parameters."""
        matrix = self.likelihood.matrix
        padded = np.pad(self.factor / matrix.scale**2, ((0, 0), (0, matrix.auxiliaries + 1)))
        return np.take_along_axis(padded, self._columns, axis=1)

    @property
    def _scale(self) -> Floats:
        """(b,) about the lambda that halves a coefficient, were it the only one."""
        likelihood, each, columns = self.likelihood, np.arange(len(self.active)), self._columns
        curvature = diagonal(likelihood.evaluate(each, columns, likelihood.null_start(each, columns), True)[2])
        penalised = self._factors > 0
        return np.vecdot(curvature, penalised) / (self._factors.sum(1) * likelihood.total_weight + TINY)
