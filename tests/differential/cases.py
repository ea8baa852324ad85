"""A random data set and a stepwise procedure for it. A case depends on the seed and its number alone."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from glmstab.models import KINDS
from tests.datasets import for_r

FAMILIES = {"binomial": 0.38, "gaussian": 0.22, "poisson": 0.22, "gamma": 0.1, "inverse.gaussian": 0.08}
OTHER_KINDS = {"cox": 0.3, "weibull": 0.12, "lognormal": 0.08, "loglogistic": 0.05, "ordinal": 0.25, "negbin": 0.2}
TRAITS = {
    "tiny": 0.2,
    "rare events": 0.15,
    "collinear": 0.2,
    "badly scaled": 0.2,
    "outlier": 0.1,
    "empty cells": 0.25,
    "separation": 0.15,
    "offset": 0.2,
    "weights": 0.25,
    "resampled": 0.25,
}
_NOT_CONVEX = {
    "binomial": ("cauchit",),
    "gaussian": ("log", "inverse"),
    "gamma": ("identity",),
    "inverse.gaussian": ("identity", "log"),
}
BATCH = 16  # a resampled case is the first of this many, so that it meets the shortcuts that batches take


@dataclass(frozen=True)
class Case:
    data: pd.DataFrame
    traits: tuple[str, ...]
    response: str
    terms: tuple[str, ...]
    family: str
    link: str
    direction: str
    k: float | None  # None for BIC
    keep: tuple[str, ...]
    start: tuple[str, ...]
    resamples: np.ndarray | None

    @property
    def has_local_minima(self):
        """Whether the deviance is not convex in the coefficients."""
        return self.link in _NOT_CONVEX.get(self.family, ())

    def formula(self, terms):
        return f"{self.response} ~ {' + '.join([*terms, *['offset(o)'] * ('o' in self.data)]) or 1}"

    def stating(self, *options):
        weights = ["weights=w"] * ("w" in self.data)
        family = f"{self.family}(link={self.link})" if self.link else self.family
        return f"{self.formula(self.terms)} | {', '.join([family, *weights, *options])}"

    @property
    def procedure(self):
        keep = [f"keep={' + '.join(self.keep)}"] * bool(self.keep)
        start = [f"start={' + '.join(self.start) or 1}"] * (self.direction == "both")
        return self.stating(self.direction, "bic" if self.k is None else f"k={self.k}", *keep, *start)

    def question(self):
        return {
            "data": for_r(self.data),
            "rows": list(range(len(self.data))) if self.resamples is None else self.resamples[0].tolist(),
            "largest": self.formula(self.terms),
            "start": self.formula(self.start),
            "keep": with_margins(self.keep, self.terms),
            **{name: getattr(self, name) for name in ("family", "link", "direction", "k")},
        }


def draw(seed, number, large=False, others=False):
    """A `large` case has up to 3,000 rows, and a factor of 30 to 60 levels, some of them rare.

    The `others` are the kinds of model that R's `glm` does not fit.
    """
    random = np.random.RandomState([seed, number])
    traits = tuple(trait for trait, share in TRAITS.items() if random.rand() < share)
    family = str(random.choice(list(FAMILIES), p=list(FAMILIES.values())))
    link = KINDS[family].links[0] if random.rand() < 0.65 else str(random.choice(KINDS[family].links[1:]))
    if others:
        family = str(random.choice(list(OTHER_KINDS), p=list(OTHER_KINDS.values())))
        link = str(random.choice(KINDS[family].links)) if family == "ordinal" else "log" * (family == "negbin")
        traits = tuple(trait for trait in traits if trait != "tiny")  # where R's fitters have no answer to audit by
    n = random.randint(6, 16) if "tiny" in traits else int(np.exp(random.uniform(np.log(20), np.log(150))))

    data, signal = _predictors(random, random.randint(400, 3001) if large else n, traits)
    pairs, n = [":".join(pair) for pair in combinations(data, 2)], len(data)
    if large:
        size = random.randint(30, 61)
        codes = random.choice(size, n, p=random.dirichlet(np.full(size, 0.8)))
        data["c"] = pd.Categorical([f"c{code:02}" for code in codes])
        signal = 0.3 * (signal + random.choice([0, 0.5, 1.5]) * random.randn(size)[codes])
    count = min(len(pairs), random.randint(3) + ("empty cells" in traits))
    terms = (*data, *(pairs[at] for at in sorted(random.permutation(len(pairs))[:count])))
    if "empty cells" in traits and "a:b" not in terms:
        terms = (*terms, "a:b")
    response = _add_response(random, data, signal, family, link, traits)
    if "weights" in traits:
        data["w"] = [random.randint(1, 5, n), random.randint(0, 4, n), random.lognormal(0, 1, n)][random.randint(3)]
        data["w"] += others * (data["w"] == 0)  # `coxph` and `survreg` refuse a weight of 0

    direction = str(random.choice(["backward", "forward", "both"]))
    keep = (str(random.choice(terms)),) if random.rand() < 0.25 else ()
    some = [term for term in terms if random.rand() < 0.4]
    start = {"backward": terms, "forward": keep, "both": terms if random.rand() < 0.5 else (*keep, *some)}[direction]
    k = [2, 2, None, round(random.uniform(0.5, 6), 2)][random.randint(4)]
    resamples = random.randint(n, size=(BATCH, n)) if "resampled" in traits else None
    return Case(data, traits, response, terms, family, link, direction, k, keep, with_margins(start, terms), resamples)


def with_margins(some, terms):
    return tuple(term for term in terms if any(set(term.split(":")) <= set(other.split(":")) for other in some))


def _predictors(random, n, traits):
    """The predictors, and a sum of their effects that has a spread of about 1."""
    columns = {f"x{at}": random.randn(n) for at in range(1, random.randint(2, 5) + ("collinear" in traits))}
    if random.rand() < 0.3:
        columns["x1"] = np.round(columns["x1"])
    if "collinear" in traits:
        *others, last = columns
        noise = random.choice([0, 0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-9])
        columns[last] = sum(random.choice([-1, 2]) * columns[name] for name in others[:2]) + noise * random.randn(n)
    signal = sum(random.choice([0, 0.3, 0.8]) * values for values in columns.values())
    if "outlier" in traits:
        columns["x1"][random.randint(n)] = random.choice([-30, 10, 200])
    if "badly scaled" in traits:
        for name, values in columns.items():
            columns[name] = (values + random.choice([0, 0, 50, 2000])) * 10.0 ** random.randint(-6, 9)
    for name in "ab"[: 2 if "empty cells" in traits else random.randint(3)]:
        size = random.randint(2, 5)
        codes = random.choice(size, n, p=random.dirichlet(np.full(size, 1 if "empty cells" in traits else 8)))
        codes[random.permutation(n)[:2]] = 0, 1
        columns[name] = pd.Categorical.from_codes(codes, list("pqrs"[:size])).remove_unused_categories()
        signal = signal + random.choice([0, 0.7]) * random.randn(size)[codes]
    return pd.DataFrame(columns), signal


def _add_response(random, data, signal, family, link, traits):
    """Adds the response's columns, and any offset, to the data; gives the response as a formula writes it."""
    n, rare = len(data), "rare events" in traits
    if "offset" in traits and link not in ("inverse", "1/mu^2"):
        data["o"] = random.uniform(0, 1, n) * (-0.3 if (family, link) == ("binomial", "log") else 1)
        signal = signal + data["o"].to_numpy()
    silent = (signal < np.median(signal)) if "a" not in data or random.rand() < 0.5 else (data["a"] == "q").to_numpy()
    alive = ~silent if "separation" in traits else np.ones(n, bool)
    if family == "binomial":
        chance = special.expit(signal * (8 if "separation" in traits else 1) - 2.5 * rare - (link == "log")) * alive
        if random.rand() < 0.75:
            data["y"] = random.binomial(1, chance)
            return "y"
        trials = random.randint(1, 12, n)
        data["y"] = random.binomial(trials, chance)
        data["m"] = trials - data["y"]
        return "cbind(y, m)"
    if family == "negbin":
        theta = random.choice([1, 10, 1e6])
        data["y"] = random.poisson(
            np.exp(1 - 2 * rare + 0.5 * signal.clip(-5, 5)) * random.gamma(theta, 1 / theta, n) * alive
        )
        return "y"
    if family == "ordinal":
        latent = np.where(alive, signal + random.logistic(size=n), -np.inf)
        data["y"] = np.searchsorted(np.quantile(latent[alive], [0.4, 0.6, 0.95 if rare else 0.8]), latent)
        return "y"
    if family in OTHER_KINDS:
        times = random.weibull(1.5, n) * np.exp(-0.5 * signal.clip(-5, 5))
        data["y"] = np.ceil(8 * times) if random.rand() < 0.4 else times
        data["status"] = (random.rand(n) < (0.25 if rare else 0.75)) * alive * 1
        return "Surv(y, status)"
    if family == "poisson":
        level = -1.5 if rare else random.choice([0.5, 2, 6])
        data["y"] = random.poisson(np.exp(level + 0.5 * signal) * alive)
        return "y"
    if (family, link) == ("gaussian", "identity"):
        values = signal + random.choice([1, 1, 0.01]) * random.randn(n)
    else:
        shape = random.choice([3, 10, 100])
        values = np.exp(1 + 0.25 * signal) * random.gamma(shape, 1 / shape, n)
    data["y"] = values * (10.0 ** random.randint(-4, 7) if "badly scaled" in traits and "o" not in data else 1)
    return "y"
