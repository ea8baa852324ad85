"""Selection done the slow and obvious way: copy the rows, and refit every candidate with statsmodels."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import statsmodels.api as sm

FAMILIES = {
    "gaussian": sm.families.Gaussian(),
    "binomial": sm.families.Binomial(),
    "poisson": sm.families.Poisson(),
    "binomial(link=probit)": sm.families.Binomial(sm.families.links.Probit()),
}


def random_data(seed, family, n):
    """Correlated numbers x, z and u, factors f and g with a rare level, weights w and an offset o."""
    random = np.random.default_rng(seed)
    x = random.normal(size=n)
    data = pd.DataFrame({"x": x, "z": 0.6 * x + random.normal(size=n), "u": random.exponential(size=n)})
    data["f"] = random.permutation(np.resize(list("aaaabbbbbc"), n))
    data["g"] = random.choice(list("pq"), n)
    data["w"], data["o"] = random.integers(1, 4, n), random.normal(0, 0.3, n)
    effects = random.normal(0, 0.5, 4) * (random.random(4) < 0.7)
    eta = np.c_[x, data.f == "b", data.g == "q", x * (data.g == "q")] @ effects
    data["y"] = {
        "gaussian": eta + random.normal(size=n),
        "poisson": random.poisson(np.exp(eta + 0.5)),
    }.get(family, (random.logistic(size=n) < eta).astype(int))
    return data


class Naive:
    """`terms` are in R's order, and a model is a frozenset of them."""

    def __init__(self, data, terms, family, k, hierarchy="strong", keep=(), weighted=False):
        self.data, self.terms, self.family, self.k = data, terms, family, k
        self.hierarchy, self.weighted, self.fits = hierarchy, weighted, {}
        self.keep = frozenset(keep)

    def columns(self, term):
        block = np.ones((len(self.data), 1))
        for name in term.split(":"):
            levels = {"f": "bc", "g": "q"}.get(name)
            values = self.data[name].to_numpy()[:, None]
            own = values == np.array(list(levels), object) if levels else values
            block = (block[:, :, None] * own[:, None, :]).reshape(len(block), -1)
        return block

    def fit(self, model):
        """The criterion, up to a constant, and the rank."""
        if model not in self.fits:
            X = np.hstack([np.ones((len(self.data), 1)), *(self.columns(t) for t in self.terms if t in model)])
            basis, sizes, _ = np.linalg.svd(X, full_matrices=False)
            basis = basis[:, sizes > 1e-9 * sizes[0]]
            extras = {"var_weights": self.data.w.to_numpy(), "offset": self.data.o.to_numpy()} if self.weighted else {}
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                fit = sm.GLM(self.data.y.to_numpy(), basis, FAMILIES[self.family], **extras).fit(tol=1e-11)
            minus_two_log_l = len(X) * np.log(fit.deviance) if self.family == "gaussian" else fit.deviance
            self.fits[model] = minus_two_log_l + self.k * basis.shape[1], basis.shape[1]
        return self.fits[model]

    def allowed(self, model):
        rule = {"strong": all, "weak": any, "none": lambda parts: True}[self.hierarchy]
        return self.keep <= model and all(rule(part in model for part in t.split(":")) for t in model if ":" in t)

    def stepwise(self, direction):
        model = self.keep if direction == "forward" else frozenset(self.terms)
        while True:
            best, rank = self.fit(model)
            drops = [model - {t} for t in self.terms if t in model and direction != "forward"]
            adds = [model | {t} for t in self.terms if t not in model and direction != "backward"]
            drops, adds = filter(self.allowed, drops), filter(self.allowed, adds)
            moves = [*drops, *(larger for larger in adds if self.fit(larger)[1] > rank)]
            if redundant := [move for move in moves if self.fit(move)[1] == rank]:
                model = redundant[-1]
                continue
            chosen = self.first_best([model, *moves])
            if self.fit(chosen)[0] >= best:
                return model
            model = chosen

    def exhaustive(self, max_terms):
        sizes = range(min(max_terms, len(self.terms)) + 1)
        models = (frozenset(terms) for size in sizes for terms in combinations(self.terms, size))
        return self.first_best(list(filter(self.allowed, models)))

    def first_best(self, models):
        values = np.array([self.fit(model)[0] for model in models])
        return models[np.argmax(values <= values.min() + 1e-7)]
