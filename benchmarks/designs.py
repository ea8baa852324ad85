"""Studies with a known truth: each draws a data set, and a large sample of new rows from the same population.

The rules for the default estimate and its interval were chosen on `TUNING`. The docs report `HELD_OUT`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from tests import datasets

NEW_ROWS = 20_000
_EFFECTS = np.array([1, -0.7, 0.5, 0.4, -0.3])  # of the first five columns; the others are noise
_SIGNAL = {"no": 0, "weak": 0.4, "moderate": 0.9, "strong": 1.7}  # about the SD of the true linear predictor
_NEIGHBOUR_CORRELATION = 0.3
_SURVIVAL = ("cox", "weibull", "lognormal")  # all get Weibull times, of which about half are censored


@dataclass(frozen=True)
class Simulated:
    """Correlated columns, every third one binary. With clusters, every second column describes the cluster."""

    family: str
    rows: int
    columns: int
    signal: str
    clusters: int = 0

    def __str__(self) -> str:
        clusters = f" in {self.clusters} clusters" * bool(self.clusters)
        return f"{self.family}, {self.rows:,} x {self.columns}{clusters}, {self.signal} signal"

    @property
    def procedure(self) -> str:
        response = "Surv(y, event)" if self.family in _SURVIVAL else "y"
        return f"{response} ~ . | {self.family}" + ", cluster=centre" * bool(self.clusters)

    def sample(self, random: np.random.Generator) -> pd.DataFrame:
        return self._draw(random, self.rows, self.clusters)

    def new_rows(self, random: np.random.Generator) -> pd.DataFrame:
        rows = NEW_ROWS if self.columns < 100 else NEW_ROWS // 4
        return self._draw(random, rows, rows // 2 * bool(self.clusters))

    def _draw(self, random: np.random.Generator, rows: int, clusters: int) -> pd.DataFrame:
        x = random.standard_normal((self.columns, rows))
        intercepts, extra = np.zeros(rows), {}
        if clusters:
            shares = random.gamma(3, size=clusters)
            sizes = 1 + random.multinomial(rows - clusters, shares / shares.sum())
            extra["centre"] = centre = np.repeat(np.arange(clusters), sizes)
            x[1::2] = x[1::2, :clusters][:, centre]
            intercepts = 0.7 * random.standard_normal(clusters)[centre]
        for j in range(2, self.columns):
            x[j] = _NEIGHBOUR_CORRELATION * x[j - 2] + np.sqrt(1 - _NEIGHBOUR_CORRELATION**2) * x[j]
        x[2::3] = 2.0 * (x[2::3] > 0.4) - 0.7
        linear = intercepts + _SIGNAL[self.signal] * _EFFECTS @ x[: len(_EFFECTS)] / np.linalg.norm(_EFFECTS)
        if self.family == "binomial":
            y = random.binomial(1, expit(linear - 0.7))
        elif self.family == "poisson":
            y = random.poisson(np.exp(0.5 + 0.4 * linear))
        elif self.family == "ordinal":
            y = np.digitize(linear + random.logistic(size=rows), [-1.5, 0, 1.2])
        elif self.family in _SURVIVAL:
            times = random.exponential(np.exp(-linear)) ** 0.7, random.uniform(0, 2, rows)
            y, extra["event"] = np.minimum(*times), 1 * np.less(*times)
        else:
            y = linear + random.standard_normal(rows)
        return pd.DataFrame(x.T).add_prefix("x").assign(y=y, **extra)


@dataclass(frozen=True)
class Cohort:
    """A real cohort is the population, and a study draws its rows, or its clusters, with replacement."""

    package: str
    name: str
    procedure: str
    columns: str
    size: int  # rows, or clusters
    cluster: str | None = None

    def __str__(self) -> str:
        return f"`{self.package}::{self.name}`, {self.size:,} {'clusters' if self.cluster else 'rows'}"

    def sample(self, random: np.random.Generator) -> pd.DataFrame:
        cohort = self.new_rows(random)
        if self.cluster is None:
            return cohort.iloc[random.integers(len(cohort), size=self.size)]
        members = list(cohort.groupby(self.cluster, observed=True).indices.values())
        drawn = [members[each] for each in random.integers(len(members), size=self.size)]
        numbers = np.repeat(np.arange(self.size), list(map(len, drawn)))
        return cohort.iloc[np.concatenate(drawn)].assign(**{self.cluster: numbers})

    @cache  # noqa: B019  (the cohorts are constants)
    def _complete(self) -> pd.DataFrame:
        return datasets.load(self.package, self.name)[self.columns.split()].dropna()

    def new_rows(self, random: np.random.Generator) -> pd.DataFrame:
        return self._complete()


def forest(family: str) -> Any:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    return (RandomForestClassifier if family == "binomial" else RandomForestRegressor)(40, max_features="sqrt")


def pruned_forest(family: str) -> Any:
    return forest(family).set_params(min_samples_leaf=10, n_estimators=20)


def nearest_neighbours(family: str) -> Any:
    from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

    return (KNeighborsClassifier if family == "binomial" else KNeighborsRegressor)(7)


def booster(family: str) -> Any:
    from lightgbm import LGBMClassifier, LGBMRegressor

    kind = LGBMClassifier if family == "binomial" else LGBMRegressor
    return kind(n_estimators=60, num_leaves=8, min_child_samples=5, n_jobs=1, verbose=-1)


@dataclass(frozen=True)
class Design:
    """Backward selection by AIC on 200 bootstrap samples, unless `options` or a `learner` say otherwise."""

    population: Simulated | Cohort
    options: dict[str, Any] = field(default_factory=dict)
    learner: Callable[[str], Any] | None = None

    def __str__(self) -> str:
        shown = {name: value for name, value in self.options.items() if name != "B"}
        how = [f"`{value}`" if isinstance(value, str) else f"`{name}={value}`" for name, value in shown.items()]
        return ", ".join(
            [str(self.population), *how, *([self.learner.__name__.replace("_", " ")] if self.learner else [])]
        )

    @property
    def slow(self) -> bool:
        return (
            self.learner is not None
            or self.options.get("search") in ("lasso", "ridge", "forward")
            or "shrink" in self.options
        )

    def keywords(self) -> dict[str, Any]:
        learner = {"learner": self.learner(self.population.family)} if self.learner else {}
        return {"B": 30 if self.slow else 200, **self.options, **learner}


_DEATHS = "death age sex kappa lambda creatinine sample.yr"
_WAGES = "wage education experience ethnicity smsa region parttime"
_VISITS = "visits health chronic adl age gender married school income insurance"
_SCHOOLS = "mAch school minrty sx ses meanses sector"
_BREAST = "death age meno size grade nodes pgr er hormon chemo"
_FOLLOW_UP = "dtime " + _BREAST
_EXAMS = "normexam school schgend schavg standLRT sex"

TUNING = (
    Design(Simulated("binomial", 100, 8, "no")),
    Design(Simulated("binomial", 100, 20, "weak")),
    Design(Simulated("binomial", 120, 8, "strong")),
    Design(Simulated("binomial", 200, 10, "moderate")),
    Design(Simulated("binomial", 1000, 15, "strong")),
    Design(Simulated("binomial", 300, 8, "moderate", 12)),
    Design(Simulated("binomial", 1000, 10, "weak", 100)),
    Design(Simulated("gaussian", 100, 10, "no")),
    Design(Simulated("gaussian", 100, 40, "moderate")),
    Design(Simulated("gaussian", 300, 15, "strong")),
    Design(Simulated("gaussian", 400, 8, "moderate", 20)),
    Design(Simulated("poisson", 150, 8, "moderate")),
    Design(Simulated("poisson", 300, 8, "weak", 30)),
    Design(Cohort("survival", "flchain", "death ~ . | binomial", _DEATHS, 300)),
    Design(Cohort("AER", "CPS1988", "log(wage) ~ . | gaussian", _WAGES, 200)),
    Design(Cohort("mlmRev", "Hsb82", "mAch ~ . | gaussian, cluster=school", _SCHOOLS, 20, "school")),
    Design(Simulated("binomial", 100, 300, "moderate"), {"screen": "screen(top=10)"}),
    Design(Simulated("gaussian", 100, 200, "moderate"), {"search": "lasso"}),
    Design(Simulated("binomial", 150, 8, "moderate"), learner=forest),
    Design(Simulated("gaussian", 200, 10, "moderate"), learner=booster),
    Design(Simulated("gaussian", 60, 25, "moderate")),
    Design(Simulated("binomial", 100, 45, "weak"), {"screen": "screen(top=5)"}),
    Design(Simulated("gaussian", 100, 45, "weak"), {"screen": "screen(top=5)"}),
    Design(Simulated("binomial", 120, 30, "no")),
    Design(Simulated("binomial", 200, 8, "moderate"), learner=pruned_forest),
    Design(Simulated("gaussian", 150, 6, "moderate"), learner=nearest_neighbours),
    Design(Simulated("binomial", 200, 10, "moderate"), {"resample": "cv(folds=10)"}),
    Design(Simulated("gaussian", 150, 10, "moderate"), {"resample": "subsample"}),
    Design(Simulated("binomial", 150, 12, "no")),
    Design(Simulated("binomial", 150, 25, "moderate")),
    Design(Simulated("binomial", 600, 6, "no", 60)),
    Design(Simulated("gaussian", 300, 12, "weak"), learner=pruned_forest),
    Design(Simulated("binomial", 200, 70, "moderate"), {"search": "forward"}),
    Design(Simulated("binomial", 160, 55, "strong"), {"search": "forward"}),
)

HELD_OUT = (
    Design(Simulated("binomial", 200, 9, "no")),
    Design(Simulated("binomial", 100, 10, "moderate")),
    Design(Simulated("binomial", 180, 28, "moderate")),
    Design(Simulated("binomial", 300, 12, "strong"), {"criterion": "bic"}),
    Design(Simulated("binomial", 1000, 10, "weak")),
    Design(Simulated("binomial", 400, 10, "moderate", 30)),
    Design(Simulated("binomial", 500, 7, "no", 40)),
    Design(Simulated("gaussian", 100, 15, "weak")),
    Design(Simulated("gaussian", 1000, 20, "moderate")),
    Design(Simulated("gaussian", 240, 6, "strong", 12)),
    Design(Simulated("gaussian", 800, 10, "weak", 100)),
    Design(Simulated("poisson", 100, 10, "no")),
    Design(Simulated("poisson", 500, 12, "strong")),
    Design(Cohort("survival", "rotterdam", "death ~ . | binomial", _BREAST, 400)),
    Design(Cohort("AER", "NMES1988", "visits ~ . | poisson", _VISITS, 500)),
    Design(Cohort("mlmRev", "Exam", "normexam ~ . | gaussian, cluster=school", _EXAMS, 15, "school")),
    Design(Simulated("gaussian", 100, 400, "moderate"), {"screen": "screen(top=8)"}),
    Design(Simulated("binomial", 120, 200, "strong"), {"search": "lasso"}),
    Design(Simulated("binomial", 120, 10, "no"), learner=forest),
    Design(Simulated("binomial", 250, 8, "moderate"), learner=booster),
    Design(Simulated("gaussian", 150, 10, "strong"), learner=forest),
    Design(Simulated("gaussian", 400, 9, "moderate"), learner=pruned_forest),
    Design(Simulated("binomial", 140, 45, "moderate"), {"search": "forward"}),
    Design(Simulated("binomial", 200, 6, "strong", 15)),
    Design(Simulated("poisson", 600, 8, "moderate", 50)),
    Design(Simulated("poisson", 200, 10, "moderate"), {"search": "fixed"}),
    Design(Simulated("gaussian", 300, 8, "moderate", 30), {"resample": "cv(folds=30)"}),
    Design(Simulated("binomial", 300, 10, "moderate"), {"resample": "pairs"}),
    Design(Simulated("cox", 200, 10, "no"), {"horizon": 0.8}),
    Design(Simulated("cox", 150, 15, "moderate"), {"horizon": 0.8}),
    Design(Simulated("cox", 500, 8, "strong", 25), {"horizon": 0.8}),
    Design(Cohort("survival", "rotterdam", "Surv(dtime, death) ~ . | cox", _FOLLOW_UP, 300), {"horizon": 1826}),
    Design(Simulated("weibull", 200, 10, "moderate"), {"horizon": 0.8}),
    Design(Simulated("lognormal", 300, 8, "weak")),
    Design(Simulated("ordinal", 150, 12, "moderate")),
    Design(Simulated("ordinal", 400, 8, "weak", 30)),
    Design(Simulated("binomial", 200, 12, "moderate"), {"search": "ridge"}),
    Design(Simulated("binomial", 200, 12, "moderate"), {"shrink": True}),
)
