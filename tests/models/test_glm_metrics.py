"""The batched metrics against statsmodels, scikit-learn and brute force."""

import warnings

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special
from sklearn import metrics as sk

from glmstab.errors import GlmstabError
from glmstab.metrics import Scorer
from glmstab.metrics.smoother import smooth
from glmstab.models import KINDS
from glmstab.models.choice import choose_metrics
from glmstab.models.glm.scores import GLMPredictions

THETA = 2.5
LOGISTIC = KINDS["binomial"]()
LINKS = {
    "identity": sm.families.links.Identity,
    "log": sm.families.links.Log,
    "logit": sm.families.links.Logit,
    "probit": sm.families.links.Probit,
    "cloglog": sm.families.links.CLogLog,
    "cauchit": sm.families.links.Cauchy,
    "sqrt": sm.families.links.Sqrt,
    "inverse": sm.families.links.InversePower,
    "1/mu^2": sm.families.links.InverseSquared,
}
FAMILIES = {
    "gaussian": sm.families.Gaussian,
    "binomial": sm.families.Binomial,
    "poisson": sm.families.Poisson,
    "negbin": lambda link: sm.families.NegativeBinomial(link, alpha=1 / THETA),
    "gamma": sm.families.Gamma,
    "inverse.gaussian": sm.families.InverseGaussian,
}


def score(names, y, linear, counts=None, family=LOGISTIC, weights=None, trials=None, offset=None):
    """Each metric's scores, for one row of `linear` or for several."""
    y, batch = np.asarray(y, float), np.atleast_2d(np.asarray(linear, float))
    theta = np.full((len(batch), 1, 1), THETA) if family.name == "negbin" else None
    metrics = choose_metrics(names, family)
    scorer = Scorer(metrics, np.ones(len(y)) if weights is None else weights, trials)
    predictions = GLMPredictions(family, y, family.link.mean(batch), batch, offset, theta)
    (scores,) = scorer.score(predictions, np.ones(len(y)) if counts is None else np.asarray(counts, float))
    return dict(zip((metric.name for metric in metrics), scores.T if np.ndim(linear) == 2 else scores[0], strict=True))


def simulate(family, random, n=300):
    mean = random.uniform(0.2, 0.5, n) * (1 if family.name == "binomial" else 10)
    draw = {"binomial": lambda: random.binomial(1, mean), "gaussian": lambda: random.normal(mean)}
    draw |= dict.fromkeys(["poisson", "negbin"], lambda: random.poisson(mean))
    y = draw.get(family.name, lambda: random.gamma(8, mean / 8))()
    return y.astype(float), family.link.linear(mean * random.uniform(0.9, 1.3, n))


@pytest.mark.parametrize("with_offset", [False, True])
@pytest.mark.parametrize(("name", "link"), [(name, link) for name in FAMILIES for link in KINDS[name].links])
def test_every_family_and_link_agrees_with_statsmodels(name, link, with_offset):
    family, random = KINDS[name](link), np.random.default_rng(1)
    y, linear = simulate(family, random)
    offset = linear * random.uniform(0, 0.2, len(y)) if with_offset else None
    weights, counts = random.uniform(0.5, 2, len(y)), random.poisson(1, len(y))
    ours = score(["deviance", "r2", "oe", "citl", "slope"], y, linear, counts, family, weights, offset=offset)

    rows = np.repeat(np.arange(len(y)), counts)
    fixed = offset if with_offset else np.zeros(len(y))
    y, linear, weights, fixed = y[rows], linear[rows], weights[rows], fixed[rows]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        theirs, ones = FAMILIES[name](LINKS[link]()), np.ones((len(y), 1))

        def fit(columns, base, start):
            model = sm.GLM(y, columns, theirs, offset=base, var_weights=weights)
            return model.fit(start_params=start, tol=1e-12, tol_criterion="params")

        line = fit(np.c_[ones, linear - fixed], fixed, [0, 1])
        shift, null = fit(ones, linear, [0]), fit(ones, fixed, [np.mean(linear - fixed)])
    mean = theirs.link.inverse(linear)
    deviance = theirs.deviance(y, mean, weights)
    expected = {
        "deviance": deviance / weights.sum(),
        "r2": 1 - deviance / null.deviance,
        "oe": weights @ y / (weights @ mean),
        "citl": shift.params[0],
        "slope": line.params[1],
    }
    if (name, link) == ("binomial", "log"):
        expected["citl"] = np.log(expected["oe"])
    assert ours == pytest.approx(expected, rel=1e-6, abs=1e-8)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 80), st.sampled_from([0, 1, 8]))
def test_binomial_metrics_agree_with_scikit_learn(seed, n, digits):
    random = np.random.default_rng(seed)
    y, linear = np.r_[0, 1, random.integers(2, size=n - 2)], random.normal(size=n).round(digits)
    counts, weights = np.r_[1, 1, random.poisson(1, n - 2)], random.uniform(0.1, 3, n)
    p, both = special.expit(linear), {"sample_weight": counts * weights}
    expected = {
        "auc": sk.roc_auc_score(y, linear, **both),
        "brier": sk.brier_score_loss(y, p, **both),
        "log_loss": sk.log_loss(y, p, **both),
        "misclassification": 1 - sk.accuracy_score(y, p >= 0.5, **both),
        "mae": sk.mean_absolute_error(y, p, **both),
    }
    assert score(list(expected), y, linear, counts, weights=weights) == pytest.approx(expected)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([0.001, 1, 30, 300]))
def test_the_slope_is_found_from_any_start_and_exists_just_when_the_classes_overlap(seed, scale):
    random = np.random.default_rng(seed)
    x = random.normal(size=10).round(1)
    y = np.r_[0, 1, random.random(8) < special.expit(3 * x[2:])]
    ours = score(["slope", "citl"], y, scale * x)
    if x[y == 0].max() > x[y == 1].min() and x[y == 1].max() > x[y == 0].min():
        assert ours["slope"] * scale == pytest.approx(sm.Logit(y, sm.add_constant(x)).fit(disp=0).params[1], abs=1e-6)
    else:
        assert np.isnan(ours["slope"])
    if scale < 300:
        balance = lambda a: y @ special.expit(-scale * x - a) - (1 - y) @ special.expit(scale * x + a)  # noqa: E731
        assert ours["citl"] == pytest.approx(optimize.brentq(balance, -200, 200), abs=1e-6)


def test_grouped_trials_score_as_the_single_trials():
    random = np.random.default_rng(2)
    trials, linear = random.integers(1, 9, 40), random.normal(size=40)
    events = random.binomial(trials, special.expit(linear))
    single = np.concatenate([np.arange(size) < count for size, count in zip(trials, events, strict=True)])
    names = ["rms", *(name for name in LOGISTIC.metric_names if name not in ("mse", "mae", "deviance"))]
    grouped = score(names, events / trials, linear, weights=trials * 1.0, trials=trials * 1.0)
    assert grouped == pytest.approx(score(names, single, np.repeat(linear, trials)))


def test_counts_score_as_repeated_rows_whatever_the_batch():
    random = np.random.default_rng(3)
    y, linear = random.integers(2, size=700), random.normal(size=(200, 700))
    linear[::2] = linear[::2].round(1)
    counts, names = random.poisson(1, linear.shape), ["rms", *LOGISTIC.metric_names]
    batch = score(names, y, linear, counts)
    for index in (0, 77, 199):
        alone = score(names, np.repeat(y, counts[index]), np.repeat(linear[index], counts[index]))
        assert {name: values[index] for name, values in batch.items()} == pytest.approx(alone, abs=1e-7)


def test_predictions_equal_but_for_rounding_tie():
    y, linear = [0, 1, 0, 1, 1], np.array([0.3, 0.1 + 0.2, -1e-17, 1e-17, 2])
    assert score(["auc"], y, linear)["auc"] == pytest.approx(4 / 6)


def test_the_empty_model_has_no_slope_and_chance_discrimination():
    ours = score(["rms", "auc", "citl"], [0, 0, 0, 1], special.logit(0.25) + np.array([0, 4e-16, 0, 0]))
    assert [name for name, value in ours.items() if np.isnan(value)] == ["Intercept", "Slope", "Emax"]
    assert [ours[name] for name in ("auc", "citl", "R2", "g", "gp")] == pytest.approx([0.5, 0, 0, 0, 0], abs=1e-12)


@pytest.mark.parametrize("y", [0, 1])
def test_one_class_leaves_only_the_mean_losses(y):
    ours = score(None, [y, y, 1 - y], [-1, 0, 1], [1, 2, 0])
    assert [name for name, value in ours.items() if not np.isnan(value)] == ["brier", "log_loss"]


@pytest.mark.parametrize("scale", [1, -1, 40])
def test_recalibrated_indexes_take_their_limit_under_separation(scale):
    ours = score("rms", [0, 0, 0, 1, 1, 1], scale * np.array([-2, 0, 0, 0, 1, 3]))
    ratio = 2 * np.log(2) + 2 * (np.log(1 / 3) + 2 * np.log(2 / 3)) / 6
    limit = np.array([0, 1 / 3, 1 / 3, 1 / 3, 1, 1])
    assert np.isnan([ours["Slope"], ours["Intercept"], ours["g"]]).all()
    assert ours["D"] == pytest.approx(ratio - 1 / 6)
    assert ours["gp"] == pytest.approx(np.abs(limit - limit[:, None]).sum() / 30)


def test_a_count_slope_needs_an_event_below_the_largest_prediction():
    poisson = KINDS["poisson"]()
    assert np.isnan(score(["slope"], [0, 0, 3, 1], [0, 1, 2, 2], family=poisson)["slope"])
    assert score(["slope"], [0, 3, 0], [0, 1, 2], family=poisson)["slope"] == pytest.approx(0, abs=1e-7)


def test_a_wild_prediction_counts_only_where_its_row_is_scored():
    gamma, y = KINDS["gamma"](), [1.0, 2, 4, 3]
    assert score(None, y, [1, 0.6, 0.3, -1], [1, 1, 1, 0], gamma) == pytest.approx(
        score(None, y[:3], [1, 0.6, 0.3], family=gamma)
    )
    y, linear = np.array([1, 2, 4, 3]), np.array([0, 0.5, 1, 250])
    expected = sm.GLM(y, sm.add_constant(linear), sm.families.Poisson()).fit().params[1]
    assert score(["slope"], y, linear, family=KINDS["poisson"]())["slope"] == pytest.approx(expected)


@pytest.mark.parametrize(("scale", "level"), [(1e-9, 0), (1e9, 0), (1, 1e8)])
def test_gaussian_scores_do_not_depend_on_units(scale, level):
    random, gaussian = np.random.default_rng(4), KINDS["gaussian"]()
    x = random.normal(size=50)
    y = x + random.normal(size=50)
    plain, moved = (
        score(["r2", "slope", "rms"], a * y + b, a * x + b, family=gaussian) for a, b in [(1, 0), (scale, level)]
    )
    assert [moved["r2"], moved["slope"], moved["g"] / scale] == pytest.approx([plain["r2"], plain["slope"], plain["g"]])


@pytest.mark.parametrize("name", ["binomial", "gaussian", "poisson", "negbin", "gamma"])
def test_no_information_values_are_scores_over_all_pairs(name):
    family, random = KINDS[name](), np.random.default_rng(5)
    y, linear = simulate(family, random, 30)
    weights = random.uniform(0.5, 2, 30)
    names = ["mse", "mae", "deviance", "r2"] + ["brier", "log_loss", "misclassification"] * (name == "binomial")
    metrics = choose_metrics(names, family, loss=lambda y, p: (y - p) ** 4)
    theta = np.array([THETA]) if name == "negbin" else None
    predictions = GLMPredictions(family, y, family.link.mean(linear)[None], linear[None], None, theta)
    scored = Scorer(metrics, weights).scored(predictions, np.ones(30))
    pairs = np.outer(weights, weights).ravel()
    expected = score(names, np.repeat(y, 30), np.tile(linear, 30), family=family, weights=pairs)
    expected["loss"] = np.average((np.repeat(y, 30) - np.tile(predictions.mean[0], 30)) ** 4, weights=pairs)
    assert {metric.name: metric.no_information(scored) for metric in metrics} == pytest.approx(expected)


def test_the_smoother_is_lowess_without_robustness_steps():
    random = np.random.default_rng(6)
    linear = random.normal(size=200)
    p = special.expit(linear)
    y, at = random.binomial(1, p) * 1.0, np.linspace(p.min(), p.max(), 9)
    scored = Scorer((), np.ones(200)).scored(GLMPredictions(LOGISTIC, y, p[None], linear[None]), np.ones(200))
    assert smooth(scored.calibrations()[""], at)[0] == pytest.approx(sm.nonparametric.lowess(y, p, it=0, xvals=at))
    gaps = sm.nonparametric.lowess(y, p, it=0, return_sorted=False) - p
    assert score(["ici"], y, linear)["ici"] == pytest.approx(np.abs(gaps).mean(), abs=2e-4)


@pytest.mark.parametrize(
    ("names", "family", "message"),
    [(["auc"], "poisson", "no metric `auc`"), ("rms", "gamma", "no such model"), (["mce"], "gaussian", "are mse, mae")],
)
def test_a_metric_that_does_not_fit_is_refused(names, family, message):
    with pytest.raises(GlmstabError, match=message):
        choose_metrics(names, KINDS[family]())


def test_emax_is_the_largest_gap_on_the_whole_grid():
    random, grid = np.random.default_rng(7), np.arange(1, 2000) / 2000
    x = random.normal(size=200)
    linear = np.exp(random.normal(0, 2, (500, 1))) * x + random.normal(0, 3, (500, 1))
    ours = score("rms", random.binomial(1, special.expit(x)), linear)
    recalibrated = special.expit(ours["Intercept"][:, None] + ours["Slope"][:, None] * special.logit(grid))
    assert ours["Emax"] == pytest.approx(np.abs(recalibrated - grid).max(axis=1), abs=1e-12)
