"""Small awkward samples, against sums written out row by row and against linear programs."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import linalg, optimize, special

import glmstab as gs
from glmstab.fit import Matrix
from glmstab.models import KINDS
from glmstab.models.base import TIMES
from tests.models.samples import sample


def awkward_times(random, n):
    y = np.zeros(n, TIMES)
    y["time"], y["status"] = random.integers(1, random.choice([4, 12, 60]), n), random.random(n) < 0.7
    y["start"] = random.choice([-np.inf, 0]) if random.random() < 0.4 else np.floor(y["time"] * random.random(n))
    y["stratum"] = np.resize(np.arange(random.integers(1, 4)), n)
    y["status"][0] = 1
    return y


def at_risk(y, event):
    return (y["stratum"] == event["stratum"]) & (y["start"] < event["time"]) & (y["time"] >= event["time"])


def cox_by_hand(y, X, weights, beta, efron):
    """The deviance, score and information."""
    eta, total, score, information = X @ beta, 0.0, 0.0 * beta, 0.0 * np.outer(beta, beta)
    for stratum, time in {(row["stratum"], row["time"]) for row in y if row["status"]}:
        tied = (y["stratum"] == stratum) & (y["time"] == time) & (y["status"] == 1)
        risky, mean_weight = at_risk(y, y[tied][0]), weights[tied].mean()
        total, score = total + weights[tied] @ eta[tied], score + weights[tied] @ X[tied]
        for earlier in range(tied.sum()):
            logs = (eta + np.log(weights * (1 - efron * tied * earlier / tied.sum())))[risky]
            shares = special.softmax(logs)
            mean = shares @ X[risky]
            total, score = total - mean_weight * special.logsumexp(logs), score - mean_weight * mean
            information += mean_weight * (X[risky] - mean).T * shares @ (X[risky] - mean)
    return -2 * total, score, information


@pytest.mark.parametrize("seed", range(40))
def test_the_partial_likelihood_holds_for_risks_of_any_size(seed):
    random, n, ties = np.random.default_rng(seed), 40, ("efron", "breslow")[seed % 2]
    y, X, weights = awkward_times(random, n), random.normal(size=(n, 3)), random.uniform(0.5, 2, n)
    counts, beta = random.multinomial(n, np.ones(n) / n) + np.eye(n)[0], random.normal(size=3) * [1, 40, 3000][seed % 3]
    matrix, rows, columns = (
        Matrix(X, False, absorbs=True),
        np.repeat(np.arange(n), counts.astype(int)),
        np.arange(3)[None],
    )
    likelihood = KINDS["cox"](settings={"ties": ties}).likelihood(matrix, y, None, weights, counts[None])
    ours = likelihood.evaluate(np.zeros(1, int), columns, beta[None] * matrix.scale, True)
    theirs = cox_by_hand(y[rows], X[rows] / matrix.scale, weights[rows], beta * matrix.scale, ties == "efron")
    for found, expected in zip(ours, theirs, strict=True):
        assert found[0] == approx(expected, rel=1e-9, abs=1e-8)
    scores = likelihood.row_parts(np.zeros(1, int), columns, 0 * beta[None])[0][0]
    assert scores[:, -1].sum() == approx(0, abs=1e-9)  # martingale residuals


@pytest.mark.parametrize("seed", range(25))
def test_the_concordance_counts_every_pair(seed):
    random, n = np.random.default_rng(seed), 50
    y, linear = awkward_times(random, n), random.normal(size=(1, n)).round(seed % 3)
    weights, kind = random.integers(0, 3, n) * random.uniform(0.5, 2, n), KINDS["cox"]()
    predictor = kind.predictor(kind, kind.rows_of_learner(y, linear, None), np.ones((1, n)), np.ones(n))
    right = pairs = 0
    for event, own, weight in zip(y, linear[0], weights, strict=True):
        others = (
            weights * at_risk(y, event) * ((y["time"] > event["time"]) | (y["status"] == 0)) * weight * event["status"]
        )
        right, pairs = right + others @ (1 + np.sign(own - linear[0])) / 2, pairs + others.sum()
    assert predictor.predictions.scored(np.ones(n), weights).concordance[0] == approx(right / pairs)


def constraints(family, data, X):
    """Rows G and E such that the likelihood never falls along a direction v just if G v >= 0 and E v = 0."""
    if family == "cox":
        y = data[["entry", "time", "status", "site"]].set_axis(TIMES.names, axis=1).to_records(index=False)
        return np.vstack([X[event] - X[at_risk(y, y[event])] for event in np.flatnonzero(y.status)]), X[:0]
    if family == "exponential":
        X = np.c_[X, np.ones(len(X))]
        return X[data.status == 0], X[data.status == 1]
    level = np.unique(data.grade.cat.codes, return_inverse=True)[1]
    cuts = np.eye(level.max())
    upper, lower = level < level.max(), level > 0
    G = np.vstack([np.c_[-X[upper], cuts[level[upper]]], np.c_[X[lower], -cuts[level[lower] - 1]]])
    return G, G[:0]


@pytest.mark.parametrize("family", ["cox", "exponential", "ordinal"])
def test_a_coefficient_is_finite_just_if_no_direction_of_divergence_moves_it(family):
    response = {"cox": "Surv(entry, time, status)", "exponential": "Surv(time, status)", "ordinal": "grade"}[family]
    separated = 0
    for seed in range(60):
        data = sample(seed, 9 + seed % 8, strength=1.5).assign(site=lambda d: d.site % 2)
        X = np.c_[data.x, data.z, data.f == "b", data.f == "c", data.g == "q"].astype(float)
        if data.g.nunique() < 2 or data.grade.nunique() < 3 or not data.status.any():
            continue
        fit = gs.select(f"{response} ~ x + z + f + g{' + strata(site)' * (family == 'cox')} | {family}, fixed", data)
        G, E = constraints(family, data, X)
        if linalg.null_space(np.vstack([G, E])).size:
            assert fit.rank < 5 + (family == "exponential")
            continue
        moves = [
            max(
                -optimize.linprog(sign * np.eye(G.shape[1])[j], -G, np.zeros(len(G)), E, np.zeros(len(E)), (-1, 1)).fun
                for sign in (1, -1)
            )
            for j in range(5)
        ]
        assert np.isfinite(fit.coefficients.iloc[-5:]).tolist() == [move < 1e-7 for move in moves], seed
        separated += max(moves) > 1e-7
    assert separated >= 8


@pytest.mark.parametrize(
    "model", ["Surv(time, status) ~ {} | cox", "Surv(time, status) ~ {} | lognormal", "grade ~ {} | ordinal"]
)
def test_the_jackknife_is_near_the_one_that_fits_again(model):
    data, text = sample(1, 400).assign(group=np.arange(400) % 25), model.format("x + z + g") + ", fixed"
    whole = gs.select(f"{text}, cluster=group", data)
    changes = pd.DataFrame(
        gs.select(text, data[data.group != each]).coefficients - whole.coefficients for each in range(25)
    )
    assert whole._fitted.standard_errors == approx(np.sqrt(24 / 25 * (changes**2).sum()).to_numpy(), rel=0.03)
