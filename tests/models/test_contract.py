"""What every kind of model in the registry must satisfy. A new kind needs no new line here."""

import pickle
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from pytest import approx

import glmstab as gs
from glmstab.fit import Aliasing, Likelihood, Neighbours, finish, fit
from glmstab.models import KINDS
from tests.datasets import given_resamples
from tests.models.samples import TERMS, VARIANTS, batch_of, name_of, procedure, sample

every_variant = pytest.mark.parametrize("variant", VARIANTS, ids=name_of)
one_per_kind = {variant[2].split("(")[0].split(",")[0]: variant for variant in reversed(VARIANTS)}
every_kind = pytest.mark.parametrize("name", KINDS)


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


def fitted(variant, n=150, count=3, seed=0):
    batch = batch_of(variant, sample(seed, n), count)
    likelihood, every = batch.likelihood, np.arange(count)
    return likelihood, fit(likelihood, every, np.ones((count, likelihood.matrix.p), bool))


@every_variant
def test_derivatives_agree_with_finite_differences(variant):
    likelihood, models = fitted(variant, 400)
    at, beta = (models.replicate, models.columns), models.optimum * np.linspace(0.99, 1.01, models.beta.shape[1])
    _, score, hessian = likelihood.evaluate(*at, beta, True)
    exact = likelihood.convex and not hasattr(likelihood, "_theta")
    for j, step in enumerate(1e-6 * np.eye(beta.shape[1])):
        above, below = (likelihood.evaluate(*at, beta + sign * step, False) for sign in (1, -1))
        assert (below[0] - above[0]) / 4e-6 == approx(score[:, j], rel=1e-4, abs=1e-4)
        if exact:
            assert (below[1] - above[1]) / 2e-6 == approx(hessian[:, j], rel=1e-3, abs=1e-3)


@every_variant
def test_counts_are_the_rows_written_out(variant):
    data, (rows,) = sample(1, 200), given_resamples(200, 1)
    text = procedure(variant, options="fixed")
    counted, written = gs.bootstrap(text, data, resamples=[rows]), gs.select(text, data.take(rows))
    ours = counted.replicate(0)
    assert ours.coefficients.tolist() == approx(written.coefficients.tolist(), abs=1e-5)
    assert [ours.deviance, *ours.auxiliary] == approx([written.deviance, *written.auxiliary], rel=1e-5)
    assert ours._fitted.standard_errors == approx(written._fitted.standard_errors, rel=1e-3)
    for column, scored in (("training", data.take(rows)), ("test", data)):
        assert counted.scores()[column].tolist() == approx(written.evaluate(scored).tolist(), abs=2e-4)


@every_variant
@pytest.mark.parametrize(("n", "strength"), [(30, 0.25), (90, 0.25), (1200, 0.1)])
def test_no_bound_exceeds_a_fitted_deviance(variant, n, strength):
    batch, random = batch_of(variant, sample(n, n, strength), 24), np.random.default_rng(n)
    likelihood, terms, every = batch.likelihood, batch.design.terms, np.arange(24)
    if not (likelihood.self_concordant or likelihood.quadratic or likelihood.dual_floor or likelihood.unpenalised):
        return
    aliasing, selected = Aliasing(likelihood, np.ones((24, len(terms.owner)), bool)), random.random((24, 6)) < 0.6
    parents = aliasing.fit(every, terms.columns(selected))
    near = Neighbours(aliasing, terms, parents, selected, np.ones_like(selected))
    parent, term = np.nonzero(near.regular)
    deviance, floors = near.fit(parent, term).deviance, np.array([bound(parent, term) for bound in near.bounds])
    assert np.isfinite(deviance).mean() > 0.95 and not (floors > deviance + 1e-7).any()
    if n == 1200:  # and they are near enough to be of use
        assert np.median((deviance - floors.max(0)) / np.abs(deviance - parents.deviance[parent])) < 0.35


@every_variant
def test_borders_and_row_parts_add_up_to_the_whole(variant):
    likelihood, whole = fitted(variant)
    if likelihood.hessian_is_information:
        outside = np.arange(likelihood.matrix.p - 4, likelihood.matrix.p)
        parents = fit(likelihood, whole.replicate, np.tile(np.arange(likelihood.matrix.p) < outside[0], (3, 1)))
        asked = parents, outside, np.array([0, 0, 1, 2])
        own, plain = likelihood.borders(*asked), Likelihood.borders(likelihood, *asked)
        assert own.score == approx(plain.score) and own.cross == approx(plain.cross)
        assert own.band[:, 0] == approx(plain.band[:, 0]) and own.band[:, :, 0] == approx(plain.band[:, :, 0])
    at, real = (whole.replicate, whole.columns, whole.optimum), whole.columns[0] < likelihood.matrix.p
    scores, roots = likelihood.row_parts(*at)
    assert np.abs(scores.sum(1)).max() < 1e-2 * np.abs(scores).max() or likelihood.bounded
    if roots.shape[3] == len(real):
        assert np.einsum("mnrj,mnrk->mjk", roots, roots) == approx(likelihood.information(*at), rel=1e-6, abs=1e-6)


@every_variant
def test_reported_estimates_give_the_deviance_back(variant):
    batch = batch_of(variant, sample(2, 300), 3)
    likelihood, every, active = batch.likelihood, np.arange(3), np.ones((3, batch.likelihood.matrix.p), bool)
    final = finish(Aliasing(likelihood, active), batch.design.terms, every, np.ones((3, 6), bool))
    held = likelihood.held_out_deviance(likelihood, every, active, final.scoring, final.auxiliary)
    if "cox" in variant[2]:  # what rows add to a partial likelihood is no deviance of their own
        held = likelihood.deviance_under(every, active, final.scoring, final.auxiliary)
    assert held == approx(final.deviance, rel=1e-6)


@every_variant
def test_each_search_agrees_with_fitting_every_candidate(variant):
    data, resamples = sample(3, 140), given_resamples(140, 2)
    results = {
        search: gs.bootstrap(
            procedure(variant, options=f"{search}, k=1.5, ties=first"), data, resamples=resamples, metrics="none"
        )
        for search in ("backward", "forward", "both", "exhaustive")
    }
    subsets = (frozenset(terms) for size in range(7) for terms in combinations(range(6), size))
    models = [model for model in subsets if 5 not in model or {0, 4} <= model]
    batch = batch_of(variant, data, 1)
    likelihood = batch.likelihood.subset(
        np.zeros(2, int), np.array([np.bincount(rows, minlength=140) for rows in resamples], float)
    )
    columns = batch.design.terms.columns(np.array([[term in model for term in range(6)] for model in models]))
    for number in range(2):
        fits = fit(likelihood, np.full(len(models), number), columns)
        scale = (
            likelihood.dispersion(fits.replicate, fits.columns, fits.optimum)[-1] if likelihood.shares_dispersion else 1
        )
        value = dict(
            zip(
                models,
                likelihood.minus_two_log_l(fits.replicate, fits.deviance) / scale + 1.5 * columns.sum(1),
                strict=True,
            )
        )

        def stepwise(model, allowed, value=value):
            best = min(
                [model, *(other for other in models if len(other ^ model) == 1 and allowed(other, model))],
                key=value.get,
            )
            return model if best == model else stepwise(best, allowed)

        naive = {
            "backward": stepwise(models[-1], frozenset.__lt__),
            "forward": stepwise(models[0], frozenset.__gt__),
            "both": stepwise(models[-1], frozenset.__ne__),
            "exhaustive": min(models, key=value.get),
        }
        assert {
            search: frozenset(np.flatnonzero(result.selected().iloc[number])) for search, result in results.items()
        } == naive


@cache
def run(name, options=""):
    horizon = "horizon=12, " * ("horizon" in KINDS[name].supports)
    level = "alpha=0.2, " * (name.startswith("quasi") and options.startswith(("abe", "fastbw")))
    return gs.bootstrap(
        procedure(one_per_kind[name], options=f"{horizon}{level}B=12, seed=1, {options}"), sample(4, 180, 0.5)
    )


OPTIONS = [
    *("abe", "fastbw", "candidates=[x, x + f, 1]", "screen(top=3), decorrelate(0.5)", "cv(folds=3)", "probes=1"),
    *("alpha=0.2", "alpha=0.2, test=wald, both", "alpha=0.2, test=robust", "max_terms=2, keep=z", "impute=median"),
    *("cluster=count", "strata=site", "freq=w", "resample=pairs", "resample=cv(folds=4)", "resample=block(length=5)"),
]


@every_kind
@pytest.mark.parametrize("options", OPTIONS)
def test_it_works_with(name, options):
    result = run(name, options.replace("cluster=count", "cluster=entry"))
    table = result.performance()
    assert result.failures().empty and str(result) and str(result.selection)
    assert np.isfinite(table.drop(index="slope")[["corrected", "lower", "upper"]]).all(axis=None)
    assert result.calibration().corrected.notna().any()


@every_kind
def test_its_tables_are_whole_and_survive_storing(name):
    result, new = run(name), sample(5, 60)
    stored = pickle.loads(pickle.dumps(result))
    for each in (result, stored):
        assert each.coefficients().full_se.notna().all() and each.instability().notna().all(axis=None)
    assert str(stored) == str(result)
    assert stored.calibration().to_numpy() == approx(result.calibration().to_numpy(), nan_ok=True)
    for kept, original in (
        (stored.selection, result.selection),
        (pickle.loads(pickle.dumps(result.shrunken())), result.shrunken()),
    ):
        assert kept.predict(new).to_numpy() == approx(original.predict(new).to_numpy())
        assert kept.evaluate(new).tolist() == approx(original.evaluate(new).tolist())
    assert str(result.extend(3)) == str(gs.bootstrap(result.procedure, sample(4, 180, 0.5), B=15))


@every_kind
def test_a_shrunken_model_has_the_slope_that_undoes_its_shrinkage(name):
    result, data = run(name, "fixed"), sample(4, 180, 0.5)
    slope, shrunken = result.performance().corrected["slope"], result.shrunken()
    assert shrunken.coefficients["x"] == approx(slope * result.selection.coefficients["x"])
    assert shrunken.evaluate(data)["slope"] == approx(1 / slope, rel=1e-2 if name == "negbin" else 1e-5)
    assert shrunken.deviance > result.selection.deviance or name == "negbin"


ASKING = {
    "likelihood criteria": "bic",
    "qaic": "qaic",
    "F test": "alpha=0.1, test=f",
    "firth": "firth",
    "event": "event=1",
    "lasso": "lasso(lambda=0.02)",
    "parametric": "resample=parametric",
    "residuals": "resample=residual",
    "horizon": "horizon=12",
}


@every_kind
@pytest.mark.parametrize("feature", [*ASKING, "strata", "learner"])
def test_what_it_declares_runs_and_the_rest_is_refused(name, feature):
    text = procedure(one_per_kind[name], TERMS[:2] + ["strata(site)"] * (feature == "strata"), ASKING.get(feature, ""))
    learner = (lambda train: lambda frame: np.full(len(frame), 0.5)) if feature == "learner" else None
    if feature in KINDS[name].supports:
        assert gs.bootstrap(text, sample(4, 180), B=3, seed=1, learner=learner).failures().empty
    else:
        with pytest.raises(gs.GlmstabError, match=name):
            gs.bootstrap(text, sample(4, 180), B=3, learner=learner)
