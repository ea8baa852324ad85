"""The jobs that are timed: data, a procedure, and the R code that does the same for one resample.

To profile one: `data = TARGETS[name].load()`, then `TARGETS[name].run(data)`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

import glmstab as gs
from tests import datasets

_EFFECTS = (0.8, -0.5, 0.3, 0.2, 0.1, 0.1)


def simulated(n: int, p: int, family: str = "binomial", seed: int = 1) -> pd.DataFrame:
    """Normal x1 to xp, with a correlation of 0.5 between neighbours, and a `y` that depends on the first six.

    A survival time comes with an `event`, which is 0 for about a third of the rows.
    """
    random = np.random.default_rng(seed)
    X = np.asfortranarray(random.standard_normal((n, p)))
    for j in range(1, p):
        X[:, j] = 0.5 * X[:, j - 1] + np.sqrt(0.75) * X[:, j]
    eta = X[:, :6] @ _EFFECTS[:p] - 0.7
    draw = {
        "binomial": lambda: (random.random(n) < 1 / (1 + np.exp(-eta))).astype(int),
        "gaussian": lambda: eta + random.standard_normal(n),
        "poisson": lambda: random.poisson(np.exp(eta + 1)),
        "negbin": lambda: random.poisson(np.exp(eta + 1) * random.gamma(2, 1 / 2, n)),
        "gamma": lambda: np.exp(eta / 2) * random.gamma(4, 1 / 4, n),
        "survival": lambda: random.exponential(np.exp(-eta)),
        "ordinal": lambda: np.digitize(eta + random.logistic(size=n), [-2.2, -1.2, -0.2, 0.8]),
    }
    frame = pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(p)], copy=False)
    frame.insert(0, "y", draw[family]())
    if family == "survival":
        censored_at = random.exponential(4, n)
        frame = frame.assign(y=np.minimum(frame["y"], censored_at), event=(frame["y"] < censored_at).astype(int))
    return frame


@dataclass(frozen=True)
class Workload:
    """`peer` calls a function of peers.R, which gives the work of one replicate."""

    title: str
    load: Callable[[], pd.DataFrame]
    formula: str
    options: str
    B: int
    peer: str | None = None
    peer_name: str = ""
    target: float = 2

    @property
    def procedure(self) -> str:
        return f"{self.formula} | {self.options}, B={self.B}, seed=1"

    def run(self, data: pd.DataFrame) -> str:
        return str(gs.bootstrap(self.procedure, data, n_jobs=1))


def _sum(first: int, last: int) -> str:
    return " + ".join(f"x{j}" for j in range(first, last + 1))


_LOGISTIC = partial(simulated, 500, 15)
_GAUSSIAN = partial(simulated, 500, 15, "gaussian")
_SURVIVAL = partial(simulated, 500, 15, "survival")
_SPLINES = f"y ~ ns(x1, df = 3) + ns(x2, df = 3) + ns(x3, df = 3) + {_sum(4, 15)}"

TARGETS = {
    "logistic": Workload(
        "Logistic, backward AIC, 500 x 15", _LOGISTIC, "y ~ .", "binomial, backward, aic", 1000,
        "step_glm(binomial)", "step(glm())", 400,
    ),
    "logistic-rms": Workload(
        "Logistic, backward AIC, 500 x 15", _LOGISTIC, f"y ~ {_sum(1, 15)}", "binomial, backward, aic", 1000,
        "rms_validate(bw = TRUE, type = 'individual')", 'rms::validate(bw=TRUE, type="individual")', 25,
    ),
    "logistic-large": Workload(
        "Logistic, backward AIC, 20,000 x 25", partial(simulated, 20_000, 25), "y ~ .", "binomial, backward, aic", 200,
        "step_glm(binomial)", "step(glm())", 600,
    ),
    "gaussian": Workload(
        "Gaussian, backward AIC, 500 x 15", _GAUSSIAN, "y ~ .", "gaussian, backward, aic", 5000,
        "step_lm()", "step(lm())", 300,
    ),
    "birthwt": Workload(
        "birthwt, six variables and their two-way terms, both", datasets.birthwt,
        "low ~ (age + lwt + race + smoke + ht + ui)^2", "binomial, both, aic", 1000,
        "step_glm(binomial, direction = 'both')", "step(glm())", 100,
    ),
    "fixed-rms": Workload(
        "Logistic, fixed, metrics=rms, 500 x 15", _LOGISTIC, f"y ~ {_sum(1, 15)}", "binomial, fixed, metrics=rms", 1000,
        "rms_validate()", "rms::validate", 12,
    ),
    "splines": Workload(
        "Logistic, backward AIC, 500 x 15, three ns terms", _LOGISTIC, _SPLINES, "binomial, backward, aic", 1000,
        "step_glm(binomial)", "step(glm())", 100,
    ),
    "negbin": Workload(
        "Negative binomial, quine, all two-way terms", datasets.quine, "Days ~ (Eth + Sex + Age + Lrn)^2",
        "negbin, backward, aic", 1000, "step_negbin()", "stepAIC(glm.nb())", 50,
    ),
    "cox": Workload(
        "Cox, backward AIC, 500 x 15", _SURVIVAL, "Surv(y, event) ~ .", "cox, backward, aic", 1000,
        "step_cox()", "step(coxph())", 250,
    ),
    "cox-rms": Workload(
        "Cox, backward AIC, 500 x 15", _SURVIVAL, f"Surv(y, event) ~ {_sum(1, 15)}", "cox, backward, aic", 1000,
        "rms_validate(bw = TRUE, type = 'individual', fitter = cph)", 'rms::validate(bw=TRUE, type="individual")', 7,
    ),
    "weibull": Workload(
        "Weibull, backward AIC, 500 x 15", _SURVIVAL, "Surv(y, event) ~ .", "weibull, backward, aic", 1000,
        "step_weibull()", "stepAIC(survreg())", 200,
    ),
    "ordinal": Workload(
        "Ordinal, five levels, backward AIC, 500 x 15", partial(simulated, 500, 15, "ordinal"), "y ~ .",
        "ordinal, backward, aic", 1000, "step_ordinal()", "stepAIC(polr())", 800,
    ),
    "exhaustive-15": Workload(
        "Gaussian, exhaustive, 500 x 15", _GAUSSIAN, "y ~ .", "gaussian, exhaustive, aic", 1000,
        "best_subsets()", "leaps::regsubsets", 5,
    ),
    "exhaustive-30": Workload(
        "Gaussian, exhaustive, 500 x 30", partial(simulated, 500, 30, "gaussian"), "y ~ .", "gaussian, exhaustive, aic",
        1000, "best_subsets()", "leaps::regsubsets", 5,
    ),
    "exhaustive-logistic": Workload(
        "Logistic, exhaustive, 500 x 15", _LOGISTIC, "y ~ .", "binomial, exhaustive, aic", 1000,
        "every_subset(binomial())", "every subset by glm.fit, from a sample of subsets", 5000,
    ),
    "lasso": Workload(
        "Logistic lasso, 10 folds, 500 x 15", _LOGISTIC, "y ~ .", "binomial, lasso(folds=10)", 500,
        "tuned_lasso('binomial')", "cv.glmnet", 4,
    ),
    "lasso-wide": Workload(
        "Logistic lasso, 10 folds, 200 x 2,000", partial(simulated, 200, 2000), "y ~ .", "binomial, lasso(folds=10)",
        100, "tuned_lasso('binomial')", "cv.glmnet", 2,
    ),
}  # fmt: skip
