"""Seeded data, and procedures that between them use every family, search, criterion and scheme."""

import numpy as np
import pandas as pd
from scipy import special

import glmstab as gs

TERMS = "a + b + c + f + g + a:g"

# The response, then the options.
PROCEDURES = [
    ("normal", "backward, aic"),
    ("normal", "both, alpha=0.1, test=f, weights=w, resample=wild"),
    ("normal", "exhaustive, aicc, resample=residual"),
    ("normal", "forward, cv(folds=4), resample=block(length=5, order=month)"),
    ("normal", "backward, ebic, screen(top=4), decorrelate(0.7), resample=pairs"),
    ("binary", "both, bic, cluster=site"),
    ("binary", "backward, firth, strata=binary"),
    ("binary", "forward, link=probit, max_terms=3, resample=subsample(size=0.8)"),
    ("binary", "fastbw, metrics=rms, rng=R"),
    ("binary", "backward, link=cloglog, alpha=0.157, test=wald, resample=cv(folds=4)"),
    ("cbind(wins, losses)", "exhaustive, keep=g, resample=parametric"),
    ("cbind(wins, losses)", "backward, quasibinomial, resample=bootstrap(size=0.8)"),
    ("count", "poisson, candidates=[a + b, a + f, a * g, 1], resample=parametric(from=selected)"),
    ("count", "negbin, backward, cluster=site"),
    ("count", "quasipoisson, both, weights=w"),
    ("positive", "gamma(link=log), backward, k=3"),
    ("positive", "inverse.gaussian(link=log), forward, bic"),
    ("positive", "gamma, fixed"),
]
# Their rules read single columns, so by design they depend on how a factor is coded.
BY_COLUMN = [
    ("normal", "abe, alpha=0.2"),
    ("binary", "abe(tau=0.1), keep=a"),
    ("normal", "lasso(folds=4)"),
    ("binary", "lasso(lambda=0.03, refit=true), cluster=site"),
    ("count", "poisson, lasso(alpha=0.5, q=3), resample=pairs"),
    ("count", "poisson, both, hierarchy=none"),
    ("normal", "exhaustive, hierarchy=weak"),
]


def study(seed, n=160):
    """Weak effects, so that the selection varies between resamples."""
    random = np.random.default_rng(seed)
    a, noise, c = random.normal(size=(3, n))
    b = 0.6 * a + 0.8 * noise
    f, g = random.integers(3, size=n), random.integers(2, size=n)
    linear = 0.4 * a + 0.15 * b + 0.25 * (f == 2) + 0.2 * g + 0.2 * a * g
    trials = random.integers(2, 7, n)
    wins = random.binomial(trials, special.expit(linear / 2))
    return pd.DataFrame(
        {
            "a": a,
            "b": b,
            "c": c,
            "f": pd.Categorical.from_codes(f, ["low", "mid", "top"]),
            "g": pd.Categorical.from_codes(g, ["off", "on"]),
            "w": random.uniform(0.5, 2, n),
            "site": np.arange(n) // 5,
            "month": random.permutation(n),
            "normal": linear + random.normal(size=n),
            "binary": random.binomial(1, special.expit(1.5 * linear)),
            "wins": wins,
            "losses": trials - wins,
            "count": random.poisson(random.gamma(3, np.exp(linear / 2 + 0.5) / 3)),
            "positive": random.gamma(6, np.exp(linear / 4) / 6),
        }
    )


def run(procedure, data, terms=TERMS, **options):
    response, said = procedure
    return gs.bootstrap(f"{response} ~ {terms} | {said}", data, **{"B": 12, "seed": 3} | options)


def name(procedure):
    return " | ".join(procedure)


def models(result):
    """Each replicate's model, free of the order of its terms and of the variables in an interaction."""
    selected = result.selected()
    return [{frozenset(term.split(":")) for term in selected.columns[row]} for row in selected.to_numpy()]


def assert_same(result, other, tolerance=1e-6):
    assert result.failures().empty and other.failures().empty
    assert models(result) == models(other)
    np.testing.assert_allclose(result.selection.predict(), other.selection.predict(), rtol=tolerance, atol=tolerance)
    np.testing.assert_allclose(result.scores(), other.scores(), rtol=tolerance, atol=tolerance)
    pd.testing.assert_frame_equal(result.performance(), other.performance(), rtol=tolerance, atol=tolerance)
