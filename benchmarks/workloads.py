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


def _incomplete() -> pd.DataFrame:
    data = simulated(500, 15)
    return data.mask(
        data.columns.isin(["x1", "x2", "x3", "x4", "x5"]) & (np.random.default_rng(1).random(data.shape) < 0.2)
    )


_LOGISTIC = partial(simulated, 500, 15)
_GAUSSIAN = partial(simulated, 500, 15, "gaussian")
_SURVIVAL = partial(simulated, 500, 15, "survival")
_SPLINES = f"y ~ ns(x1, df = 3) + ns(x2, df = 3) + ns(x3, df = 3) + {_sum(4, 15)}"

TARGETS = {
    "logistic": Workload(
        "Logistic, backward AIC, 500 x 15", _LOGISTIC, "y ~ .", "binomial, backward, aic", 1000,
        "step_glm(binomial)", "step(glm())", 700,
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
        "step_glm(binomial)", "step(glm())", 200,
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
    "mice": Workload(
        "Five imputations and backward AIC, 500 x 15, a fifth of five columns missing", _incomplete, "y ~ .",
        "binomial, backward, aic, impute=mice(m=5, iterations=5)", 200, "imputing(m = 5, maxit = 5)", "mice", 40,
    ),
    "mfp": Workload(
        "Cox, gbsg, five fp terms", partial(datasets.load, "survival", "gbsg"),
        "Surv(rfstime, status) ~ fp(age) + fp(size) + fp(nodes) + fp(pgr) + fp(er) + meno + grade + hormon", "mfp", 100,
        "fractional(mfp::cox)", "mfp", 15,
    ),
    "exhaustive-15": Workload(
        "Gaussian, exhaustive, 500 x 15", _GAUSSIAN, "y ~ .", "gaussian, exhaustive, aic", 1000,
        "best_subsets()", "leaps::regsubsets", 2,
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


def _with_many_levels() -> pd.DataFrame:
    return simulated(5000, 9).assign(f=pd.Categorical(np.random.default_rng(1).integers(200, size=5000)))


def _by_fits(title: str, load: Callable[[], pd.DataFrame], procedure: str, B: int, peer: str, fits: float) -> Workload:
    """A whole search, whose target is to cost no more than so many R fits of the largest model."""
    return Workload(title, load, *procedure.split(" | "), B, peer, "one fit", 1 / fits)


_BROAD = partial(simulated, 2000, 60)
_LOGIT, _PROBIT = "one_fit(binomial())", "one_fit(binomial('probit'))"
TARGETS |= {
    "fits-probit": _by_fits("Probit, 500 x 15", _LOGISTIC, "y ~ . | binomial(link=probit)", 500, _PROBIT, 0.2),
    "fits-cloglog": _by_fits(
        "Cloglog, 500 x 15", _LOGISTIC, "y ~ . | binomial(link=cloglog)", 500, "one_fit(binomial('cloglog'))", 0.2
    ),
    "fits-gamma": _by_fits(
        "Gamma with the log link, 500 x 15", partial(simulated, 500, 15, "gamma"), "y ~ . | gamma(link=log)", 1000,
        "one_fit(Gamma('log'))", 0.1,
    ),
    "fits-firth": _by_fits(
        "`firth`, 500 x 15", _LOGISTIC, "y ~ . | binomial, firth", 200, "one_fit(binomial(), brglm2::brglmFit)", 0.2
    ),
    "fits-broad": _by_fits("Logistic, 2,000 x 60", _BROAD, "y ~ . | binomial", 100, _LOGIT, 0.5),
    "fits-broad-probit": _by_fits("Probit, 2,000 x 60", _BROAD, "y ~ . | binomial(link=probit)", 40, _PROBIT, 2),
    "fits-broad-negbin": _by_fits(
        "Negative binomial, 2,000 x 60", partial(_BROAD, "negbin"), "y ~ . | negbin", 8, "one_negbin()", 2
    ),
    "fits-levels": _by_fits(
        "A 200-level factor and nine numbers, 5,000 rows", _with_many_levels, "y ~ . | binomial", 40, _LOGIT, 0.5
    ),
    "fits-caravan": _by_fits(
        "`ISLR::Caravan`, `Purchase ~ .`", partial(datasets.load, "ISLR", "Caravan"), "Purchase ~ . | binomial", 4,
        _LOGIT, 2,
    ),
    "fits-hmda": _by_fits(
        "`AER::HMDA`, `deny ~ .^2`", partial(datasets.load, "AER", "HMDA"), "deny ~ .^2 | binomial", 5, _LOGIT, 3
    ),
    "fits-midwest": _by_fits(
        "`ggplot2::midwest`, `percbelowpoverty ~ .`", partial(datasets.load, "ggplot2", "midwest"),
        "percbelowpoverty ~ . | gaussian", 12, "one_fit(gaussian())", 3,
    ),
}  # fmt: skip
