"""Record glmnet's answers on given resamples of real data: python -m tests.oracle.record_lasso [CASE...]"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tests import datasets
from tests.oracle.rscript import HERE, ask_r, record, recorded


@dataclass(frozen=True)
class Case:
    load: Callable
    formula: str
    family: str
    penalty: str | float = "min"
    alpha: float = 1
    q: int | None = None
    keep: tuple[str, ...] = ()
    weights: str | None = None
    folds: int = 10
    count: int = 12

    @property
    def procedure(self):
        tuning = f", folds={self.folds}" if isinstance(self.penalty, str) else ""
        rule = f"q={self.q}" if self.q else f"lambda={self.penalty}{tuning}"
        search = f"lasso(alpha={self.alpha}, {rule})" if self.alpha else f"ridge({rule})"
        options = [self.family + "(ties=breslow)" * (self.family == "cox" and not self.alpha), search, "hierarchy=none"]
        options += [f"keep={' + '.join(self.keep)}"] * bool(self.keep)
        options += [f"weights={self.weights}"] * bool(self.weights)
        return f"{self.formula} | {', '.join(options)}"

    def given_folds(self, n):
        return np.random.RandomState(2).permutation(n) % self.folds

    def question(self):
        data = self.load()
        names = ("formula", "family", "penalty", "alpha", "q", "keep", "weights")
        return {
            **{name: getattr(self, name) for name in names},
            "data": datasets.for_r(data),
            "folds": self.given_folds(len(data)).tolist(),
            "resamples": datasets.given_resamples(len(data), self.count).tolist(),
        }


def wide():
    """More columns than rows."""
    return datasets.ad_data().iloc[:90].drop(columns=["Genotype", "male"])


def wide_counts():
    return wide().copy().assign(count=lambda d: np.round(np.exp(d.tau) / 50)).drop(columns=["tau", "Class"])


def wide_times():
    return (
        wide().copy().assign(time=lambda d: np.exp(-d.tau), status=np.arange(90) % 4 > 0).drop(columns=["tau", "Class"])
    )


BIRTHWT = "low ~ age + lwt + race + smoke + ptd + ht + ui + ftv"
INSURANCE = "Claims ~ District + Group + Age + offset(log(Holders))"
SPLINES = "log(medv) ~ crim + zn + indus + chas + poly(nox, 2) + rm + age + ns(lstat, df = 3)"

CASES = {
    "pima-min": Case(datasets.pima, "type ~ .", "binomial", count=30),
    "pima-1se": Case(datasets.pima, "type ~ .", "binomial", "1se", folds=5),
    "pima-fixed": Case(datasets.pima, "type ~ .", "binomial", 0.03),
    "pima-net-keep": Case(datasets.pima, "type ~ .", "binomial", alpha=0.3, keep=("bp", "age")),
    "pima-weights": Case(datasets.pima, "type ~ npreg + glu + bp + skin + bmi", "binomial", "1se", weights="age"),
    "pima-offset": Case(datasets.pima, "type ~ npreg + bp + skin + bmi + offset((glu - 140) / 30)", "binomial"),
    "pima-no-intercept": Case(datasets.pima, "type ~ 0 + npreg + glu + bp + skin + ped", "binomial"),
    "birthwt-factors": Case(datasets.birthwt, BIRTHWT, "binomial"),
    "birthwt-interactions": Case(datasets.birthwt, "low ~ (age + lwt + race + smoke)^2", "binomial", 0.02),
    "esoph-cbind": Case(datasets.esoph, "cbind(ncases, ncontrols) ~ agegp + alcgp + tobgp", "binomial", "1se"),
    "uscrime-min": Case(datasets.uscrime, "y ~ .", "gaussian"),
    "uscrime-net": Case(datasets.uscrime, "y ~ .", "gaussian", 40, alpha=0.5, keep=("Ed",)),
    "uscrime-q": Case(datasets.uscrime, "y ~ .", "gaussian", q=4),
    "mtcars-small-folds": Case(
        datasets.mtcars, "mpg ~ disp + hp + drat + wt + qsec", "gaussian", "1se", folds=11, count=30
    ),
    "swiss-no-intercept": Case(datasets.swiss, "Fertility ~ 0 + .", "gaussian", alpha=0.5, folds=4),
    "boston-splines": Case(datasets.boston, SPLINES, "gaussian", "1se"),
    "boston-weights-offset": Case(
        datasets.boston,
        "medv ~ crim + zn + indus + nox + age + tax + lstat + offset(5 * rm)",
        "gaussian",
        alpha=0.7,
        weights="dis",
    ),
    "insurance-offset": Case(datasets.insurance, INSURANCE, "poisson", folds=5),
    "insurance-keep": Case(datasets.insurance, INSURANCE, "poisson", 2, keep=("Age",)),
    "ornstein-net": Case(datasets.ornstein, "interlocks ~ log(assets) + nation + sector", "poisson", "1se", 0.5),
    "wide-binomial": Case(wide, "Class ~ .", "binomial", count=8),
    "wide-net": Case(wide, "Class ~ .", "binomial", "1se", 0.2, count=3),
    "wide-q": Case(wide, "Class ~ .", "binomial", q=10),
    "wide-gaussian": Case(wide, "tau ~ . - Class", "gaussian", count=6),
    "wide-poisson": Case(wide_counts, "count ~ .", "poisson", count=6),
    "ridge-factors": Case(datasets.birthwt, BIRTHWT, "binomial", 0.05, 0, count=3),
    "ridge-keep": Case(datasets.pima, "type ~ .", "binomial", 0.1, 0, keep=("glu",), count=2),
    "ridge-gaussian": Case(
        datasets.boston, "medv ~ crim + nox + offset(5 * rm)", "gaussian", 2, 0, weights="dis", count=2
    ),
    "ridge-no-intercept": Case(datasets.swiss, "Fertility ~ 0 + .", "gaussian", 3, 0, count=2),
    "ridge-poisson": Case(datasets.insurance, INSURANCE, "poisson", 2, 0, count=2),
    "ridge-wide": Case(wide, "Class ~ .", "binomial", 0.5, 0, keep=("tau",), count=2),
    "ridge-cox": Case(datasets.rossi, "Surv(week, arrest) ~ .", "cox", 0.2, 0, count=2),
    # Times are small, since glmnet puts a censored time after a tied event by adding 2e-14 to it.
    "cox-min": Case(datasets.gbsg, "Surv(rfstime / 365, status) ~ .", "cox"),
    "cox-1se-ties": Case(datasets.rossi, "Surv(week, arrest) ~ .", "cox", "1se", folds=5),
    "cox-net-keep": Case(
        datasets.pbc, "Surv(time / 365, status == 2) ~ . - age", "cox", 0.1, 0.4, keep=("sex",), weights="age"
    ),
    "cox-fixed-offset": Case(
        datasets.veteran, "Surv(time, status) ~ trt + celltype + age + offset(-karno / 30)", "cox", 0.05
    ),
    "cox-q": Case(datasets.mgus2, "Surv(futime, death) ~ .", "cox", q=3),
    "cox-strata": Case(
        datasets.veteran, "Surv(time / 365, status) ~ trt + karno + age + prior + strata(celltype)", "cox", 0.04
    ),
    "cox-start-stop": Case(
        datasets.heart, "Surv(start / 365, stop / 365, event) ~ age + year + surgery + transplant", "cox", 0.02
    ),
    "wide-cox": Case(wide_times, "Surv(time, status) ~ .", "cox", 0.1, count=4),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        answer = ask_r("lasso.R", CASES[name].question())
        answers = (recorded("lasso") if (HERE / "answers" / "lasso.json").exists() else {}) | {name: answer}
        record("lasso", {name: answers[name] for name in CASES if name in answers})
        print(name, flush=True)
