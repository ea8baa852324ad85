"""Each scheme against a known distribution or identity."""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import glmstab as gs
from glmstab.resample import Bootstrap, Units
from tests.resample.drawing import counts_of, scheme_of

SCHEMES = [
    "",
    "cluster=clinic",
    "strata=region",
    "cluster=clinic, strata=region",
    "resample=bootstrap(size=0.5)",
    "resample=subsample",
    "resample=subsample(size=0.7), cluster=clinic, strata=region",
    "resample=pairs",
    "resample=pairs, cluster=clinic",
    "resample=cv(folds=5)",
    "resample=cv(folds=3), cluster=clinic, strata=region",
    "resample=block(length=4, order=month)",
    "resample=block(length=3), strata=region",
    "resample=parametric",
    "resample=residual, strata=region",
    "resample=wild, cluster=clinic",
    "rng=R",
]


def draws(options, data, count=4000):
    return scheme_of(options, data).draw(range(count)).counts


@pytest.mark.parametrize("options", SCHEMES)
def test_a_replicate_depends_on_the_seed_and_its_number_alone(study, options):
    scheme = scheme_of(options, study)
    whole, numbers = scheme.draw(range(60)), [41, 42, 43, 0, 59, 7, 7]
    some, other = scheme.draw(numbers), scheme_of(options, study, seed=2).draw(numbers)
    varying = "responses" if scheme.simulates else "counts"
    assert np.array_equal(getattr(some, varying), getattr(whole, varying)[numbers])
    assert not np.array_equal(getattr(some, varying), getattr(other, varying))


@pytest.mark.parametrize("options", SCHEMES)
def test_the_spread_across_seeds_is_the_reported_error(study, options):
    # One long run cut into short ones stands for that many seeds, and spares as many calls.
    runs, size = 120, 120
    result = gs.bootstrap(f"y ~ a + b + c | {options or 'aic'}, metrics=none", study, B=runs * size, seed=3)
    chosen = result.selected()[["b", "c"]].to_numpy().reshape(runs, size, 2)
    scheme, numbers = result._run.scheme, np.arange(size)
    errors = np.array([scheme.mean_error(run, numbers, np.ones(size)) for run in chosen])
    ratio = chosen.mean(axis=1).var(axis=0, ddof=1) / (errors**2).mean(axis=0)
    assert (np.abs(np.log(ratio)) < 3.5 * np.sqrt(2 / runs)).all()
    whole = scheme.mean_error(chosen.reshape(-1, 2), np.arange(runs * size), np.ones(runs * size))
    assert result.inclusion().mc_se[["b", "c"]].to_numpy() == pytest.approx(whole)


def test_seeds_give_independent_runs(study):
    scheme = scheme_of("", study)
    means = [replace(scheme, seed=seed).draw(range(50)).counts[:, 0].mean() for seed in range(400)]
    assert np.var(means) == pytest.approx((1 - 1 / 60) / 50, rel=0.2)


def test_bootstrap_counts_are_multinomial(study):
    counts = draws("", study)
    assert (counts.sum(axis=1) == 60).all()
    assert np.abs(np.cov(counts.T) - (np.eye(60) - 1 / 60)).max() < 0.1
    assert (counts == 0).mean() == pytest.approx((1 - 1 / 60) ** 60, abs=0.003)


def test_clusters_stay_whole_and_strata_keep_their_sizes(study):
    by_clinic = pd.DataFrame(draws("cluster=clinic, strata=region", study).T).groupby(study.clinic)
    assert by_clinic.min().equals(by_clinic.max())
    drawn = by_clinic.first()
    assert (drawn[:4].sum() == 4).all() and (drawn[4:].sum() == 8).all()
    assert drawn.var(axis=1).to_numpy() == pytest.approx([3 / 4] * 4 + [7 / 8] * 8, rel=0.12)


@pytest.mark.parametrize(
    ("scheme", "variance"), [("bootstrap(size=0.25)", 1 / 15), ("subsample(size=0.25)", (1 - 14 / 59) / 15)]
)
def test_a_smaller_sample_has_the_textbook_variance_of_its_mean(study, scheme, variance):
    counts = draws(f"resample={scheme}", study, 10000)
    assert (counts.sum(axis=1) == 15).all()
    assert (counts @ study.y / 15).var() == pytest.approx(variance * study.y.var(ddof=0), rel=0.05)


def test_pairs_are_complementary_halves_of_each_stratum(study):
    odd = study[1:].reset_index(drop=True)
    counts = draws("resample=pairs, strata=region", odd, 200)
    assert (counts[::2] + counts[1::2]).max() == 1
    for rows in odd.groupby("region").indices.values():
        assert (counts[:, rows].sum(axis=1) == len(rows) // 2).all()


def test_each_repeat_of_cross_validation_holds_out_each_row_once(study):
    held = 1 - draws("resample=cv(folds=7), strata=region", study, 70).reshape(10, 7, 60)
    assert (held.sum(axis=1) == 1).all()
    for rows in [*study.groupby("region").indices.values(), np.arange(60)]:
        assert np.ptp(held[:, :, rows].sum(axis=2)) <= 1
    assert not np.array_equal(held[0], held[1])


def test_a_fold_a_cluster_leaves_out_each_once_with_no_monte_carlo_error(study):
    result = gs.bootstrap("y ~ a + b + c | resample=cv(folds=12), cluster=clinic", study)
    assert np.array_equal(counts_of(result, 60), study.clinic.to_numpy() != np.arange(12)[:, None])
    assert (result.inclusion().mc_se == 0).all()
    assert result.procedure.B == 12


def test_blocks_are_runs_of_periods_with_uniform_starts(study):
    by_month = pd.DataFrame(draws("resample=block(length=6, order=month)", study, 10000).T).groupby(study.month)
    assert by_month.min().equals(by_month.max())
    # Three whole blocks and the first two periods of a fourth, each starting at one of 15 places.
    start, month = np.arange(15)[:, None], np.arange(20)
    whole, cut = (((start <= month) & (month < start + length)).astype(float) for length in (6, 2))
    drawn = by_month.first().to_numpy()
    assert drawn.mean(axis=1) == pytest.approx(3 * whole.mean(axis=0) + cut.mean(axis=0), abs=0.04)
    assert np.cov(drawn) == pytest.approx(3 * np.cov(whole.T, ddof=0) + np.cov(cut.T, ddof=0), abs=0.05)


def test_blocks_stay_inside_their_series(study):
    counts = draws("resample=block(length=7), strata=region", study, 200)
    for rows in study.groupby("region").indices.values():
        assert (counts[:, rows].sum(axis=1) == len(rows)).all()


@pytest.mark.parametrize(("scheme", "share"), [("bootstrap", 0.32), ("subsample", 0.16), ("pairs", 0.16)])
def test_the_bootstrap_inflates_noise_and_half_samples_do_not(scheme, share):
    shares = []
    for seed in range(20):
        data = pd.DataFrame(np.random.default_rng(seed).normal(size=(900, 16))).add_prefix("x")
        result = gs.bootstrap(f"x0 ~ . | resample={scheme}, B=20, metrics=none", data, seed=seed)
        shares.append(result.inclusion().frequency.mean())
    assert np.mean(shares) == pytest.approx(share, abs=0.035)


@pytest.mark.parametrize("options", ["", "cluster=clinic", "strata=region", "resample=bootstrap(size=0.6)", "freq=n"])
def test_exact_resamples_have_the_probabilities_of_brute_force(options):
    data = pd.DataFrame(
        {"y": [1.0, 2, 4, 8, 16], "clinic": list("abbca"), "region": list("xyxyy"), "n": [1, 2, 0, 1, 1]}
    )
    scheme = scheme_of(options, data, B="exact")
    rows = np.flatnonzero(data.n) if "freq" in options and scheme.units.population.size == 4 else np.arange(5)
    pools = {
        "cluster=clinic": [[[0, 4], [1, 2], [3]]] * 3,
        "strata=region": [[[0], [2]]] * 2 + [[[1], [3], [4]]] * 3,
        "freq=n": [[[0], [1], [1], [3], [4]]] * 5,
    }.get(options, [[[row] for row in range(5)]] * (3 if options else 5))
    ways = Counter(tuple(np.bincount(np.concatenate(draw), minlength=5)[rows]) for draw in itertools.product(*pools))
    resamples = scheme.draw(range(scheme.limit))
    assert len(resamples) == len(ways)
    found = dict(zip(map(tuple, resamples.counts), resamples.probability, strict=True))
    assert found == {counts: count / ways.total() for counts, count in ways.items()}


@pytest.mark.parametrize("scheme", ["bootstrap", "subsample", "pairs", "cv(folds=4)"])
def test_frequencies_draw_what_the_expanded_rows_draw(scheme):
    table = pd.DataFrame({"y": [0, 1, 0, 1], "x": [0, 0, 1, 1], "n": [70, 30, 55, 45]})
    rows = table.loc[table.index.repeat(table.n)]
    options = {"resample": scheme, "B": 40, "seed": 1}
    short, long = gs.bootstrap("y ~ x | freq=n", table, **options), gs.bootstrap("y ~ x", rows, **options)
    assert np.array_equal(counts_of(short, 4), np.add.reduceat(counts_of(long, 200), [0, 70, 100, 155], axis=1))
    assert short.selected().equals(long.selected())
    assert short.scores().to_numpy() == pytest.approx(long.scores().to_numpy(), nan_ok=True, abs=1e-6)


@pytest.mark.parametrize(("scheme", "share", "spread"), [("bootstrap", 1, 1), ("pairs", 0.5, 0.25), ("cv", 0.9, 0.09)])
def test_millions_of_units_are_drawn_a_row_at_a_time(scheme, share, spread):
    n = np.array([4e6, 1e6, 3e6, 2e6])
    table = pd.DataFrame({"y": [0.0, 1, 2, 3], "n": n, "sex": list("ffmm")})
    counts = draws(f"freq=n, strata=sex, resample={scheme}", table, 4000)
    assert (counts[:, :2].sum(axis=1) == share * 5e6).all()
    assert counts.mean(axis=0) == pytest.approx(share * n, rel=1e-4)
    assert counts.var(axis=0) == pytest.approx(spread * n * (1 - n / 5e6), rel=0.15)


def test_the_units_of_a_row_are_left_out_as_often_as_separate_rows():
    table = pd.DataFrame({"y": [0.0, 1, 2], "n": [1, 9, 40]})
    left_out = scheme_of("freq=n", table).draw(range(20000)).left_out
    assert left_out.mean(axis=0) == pytest.approx(table.n.to_numpy() * (1 - 1 / 50) ** 50, rel=0.03)


@pytest.mark.parametrize("options", ["", "cluster=clinic, strata=region", "rng=R"])
def test_a_resample_is_resampled_by_the_same_unit(study, options):
    outer = scheme_of(options, study)
    inner, counts = outer.within(3), outer.draw([3]).counts[0]
    resamples = inner.draw(range(5000))
    assert np.array_equal(inner.original().counts[0], counts) and np.array_equal(resamples.population, counts)
    size = np.where(study.clinic < 4, 4, 8) if "cluster" in options else 60
    assert resamples.counts.mean(axis=0) == pytest.approx(counts, rel=0.06)
    assert resamples.counts.var(axis=0) == pytest.approx(counts * (1 - counts / size), rel=0.12)
    assert inner.seed != outer.within(4).seed


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(0, 11), min_size=2, max_size=40), st.integers(1, 3), st.integers(2, 5))
def test_inner_folds_keep_units_whole_and_are_balanced_in_each_stratum(labels, strata, count):
    clusters = np.unique(labels, return_inverse=True)[1]
    resamples = Bootstrap(Units(np.ones(len(labels)), clusters, clusters % strata), 1).draw(range(4))
    folds = resamples.folds(count)
    assert np.array_equal(folds < 0, resamples.counts == 0)
    assert np.array_equal(resamples.take([2]).folds(count), folds[[2]])
    assert np.array_equal(resamples.fold_counts(count).sum(axis=1), resamples.counts)
    for row in folds:
        dealt = np.unique(np.column_stack([clusters, row])[row >= 0], axis=0)
        assert len(dealt) == len(set(dealt[:, 0]))
        for some in [dealt, *(dealt[dealt[:, 0] % strata == stratum] for stratum in range(strata))]:
            assert np.ptp(np.bincount(some[:, 1], minlength=count)) <= 1


def test_inner_folds_split_a_row_of_many_units():
    scheme = Bootstrap(Units(np.array([50.0, 1, 149])), 1)
    assert (scheme.original().fold_counts(10).sum(axis=2) == 20).all()
    resamples = scheme.draw(range(50))
    held = resamples.fold_counts(10)
    assert np.array_equal(held.sum(axis=1), resamples.counts)
    assert ((held[:, :, 1] > 0).sum(axis=1) <= 1).all()
    assert stats.chisquare(held[:, :, 2].sum(axis=0)).pvalue > 1e-4
