"""Under `cluster=`, standard errors and tests respect the clusters."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats

import glmstab as gs


def clustered(seed, clusters=30, size=20):
    """`z` and `noise` are of the cluster, and so is a part of each response."""
    random = np.random.default_rng(seed)
    site = random.permutation(np.repeat(np.arange(clusters), size))
    z, noise, own = random.normal(size=(3, clusters))[:, site]
    x = random.normal(size=len(site))
    linear = x / 2 + z / 2 + 0.8 * own
    responses = {"y": linear + random.normal(size=len(x)), "event": random.binomial(1, special.expit(linear))}
    return pd.DataFrame({"site": site, "x": x, "z": z, "noise": noise, **responses})


def by_refitting(data, response, family, groups):
    """The jackknife's covariance, with each group left out in turn."""

    def fit(rows):
        return sm.GLM(rows[response], sm.add_constant(rows[["x", "z"]]), family).fit(tol=1e-12).params.to_numpy()

    changes = np.array([fit(data[groups != group]) for group in np.unique(groups)]) - fit(data)
    return changes.T @ changes * (len(changes) - 1) / len(changes)


@pytest.mark.parametrize(
    ("response", "family", "tolerance"), [("y", sm.families.Gaussian(), 1e-8), ("event", sm.families.Binomial(), 0.02)]
)
def test_standard_errors_are_the_jackknifes(response, family, tolerance):
    data = clustered(1).iloc[:450]  # of unequal sizes
    result = gs.bootstrap(f"{response} ~ x + z | fixed, cluster=site, B=5, seed=1", data)
    errors, model = np.sqrt(np.diag(by_refitting(data, response, family, data.site))), result.selection.model
    np.testing.assert_allclose(result.coefficients().full_se, errors, rtol=tolerance)
    np.testing.assert_allclose(model.bse, errors, rtol=tolerance)
    np.testing.assert_allclose(model.pvalues, 2 * stats.t.sf(abs(model.params / model.bse), 29))
    np.testing.assert_allclose(model.conf_int()[1], model.params + stats.t.ppf(0.975, 29) * model.bse)
    assert f"{model.bse['z']:.3f}" in str(result.selection) and "jackknife" in str(result.selection)


def test_a_term_of_the_cluster_gets_its_true_standard_error():
    runs = [gs.bootstrap("y ~ x + z | fixed, cluster=site, B=200, seed=1", clustered(seed)) for seed in range(20)]
    typical = pd.DataFrame([run.coefficients().loc["z"] for run in runs]).median()
    assert typical.full_se == pytest.approx(np.sqrt((0.64 + 1 / 20) / 30), rel=0.15)
    assert typical.rmsd_ratio == pytest.approx(1, abs=0.1)


def test_a_replicates_tests_take_each_drawn_cluster_as_a_cluster():
    data = clustered(3, clusters=12)
    result = gs.bootstrap("y ~ x + z | fixed, cluster=site, B=20, seed=1", data)
    significant = []
    for at, rows in enumerate(result.resamples()):
        drawn = data.iloc[np.sort(rows)]
        drawn = drawn.assign(site=drawn.site * 100 + drawn.groupby(level=0).cumcount())
        written_out = gs.select("y ~ x + z | fixed, cluster=site", drawn).model
        np.testing.assert_allclose(result.replicate(at).model.bse, written_out.bse)
        significant.append(written_out.pvalues < 0.05)
    np.testing.assert_allclose(result.coefficients().significant, np.mean(significant, axis=0))


def test_the_robust_test_keeps_its_level_where_the_likelihood_ratio_does_not():
    kept = {
        test: np.mean(
            [
                "noise" in gs.select(f"y ~ x + noise | cluster=site, alpha=0.05, test={test}", clustered(seed)).terms
                for seed in range(80)
            ]
        )
        for test in ("robust", "lr")
    }
    assert kept["robust"] <= 0.1 and kept["lr"] > 0.35


def test_without_clusters_the_robust_test_leaves_out_each_row():
    data = clustered(4, clusters=8, size=5)
    model = gs.select("y ~ x + z | alpha=0.999, test=robust", data).model
    np.testing.assert_allclose(model.cov_params(), by_refitting(data, "y", sm.families.Gaussian(), data.index))


def test_aic_ignores_the_clusters_as_in_r():
    data = clustered(5)
    assert (
        gs.select("y ~ x + z + noise | cluster=site", data).path().equals(gs.select("y ~ x + z + noise", data).path())
    )


def test_what_one_cluster_alone_decides_has_no_standard_error():
    data = clustered(6).assign(alone=lambda frame: frame.site == 0)
    errors = gs.select("y ~ x + alone | fixed, cluster=site", data).model.bse
    assert list(errors.isna()) == [False, False, True]
