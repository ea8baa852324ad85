"""Results do not depend on workers or backend, even when a worker dies."""

import os
import threading
from collections import Counter

import joblib
import numpy as np
import pandas as pd
import pytest
import threadpoolctl

import glmstab as gs
from glmstab.engine import batches

TEXT = "event ~ ns(a, 2) + b * region + c | ties=random, cluster=clinic, B=24, seed=1"


@pytest.fixture(autouse=True)
def one_pool():
    """Workers whose BLAS starts with two threads. One setting for every test lets them share one pool."""
    with joblib.parallel_config(backend="loky", inner_max_num_threads=2):
        yield


def assert_same(result, other):
    assert result.selected().equals(other.selected())
    pd.testing.assert_frame_equal(result.scores(), other.scores(), rtol=1e-6, atol=1e-8)


def reporting(describe):
    """A learner that, as in a notebook, cannot be imported. It reports from workers by way of its failures."""
    here = os.getpid()

    def learner(train):
        if os.getpid() != here:
            raise RuntimeError(describe())
        return lambda frame: np.full(len(frame), train.y.mean())

    return learner


@pytest.mark.parametrize("backend", [{}, {"backend": "threading"}])
@pytest.mark.parametrize("rng", [None, "R"])
def test_workers_change_nothing(study, backend, rng):
    with joblib.parallel_config(**backend):
        shared = gs.bootstrap(TEXT, study, n_jobs=2, rng=rng)
    assert_same(shared, gs.bootstrap(TEXT, study, n_jobs=1, rng=rng))


def test_a_local_learner_runs_on_workers_with_one_blas_thread(study):
    learner = reporting(lambda: {pool["num_threads"] for pool in threadpoolctl.threadpool_info()})
    with joblib.parallel_config(n_jobs=2):
        reasons = gs.bootstrap("y ~ a | B=8", study, learner=learner).failures().reason
    assert list(reasons) == ["RuntimeError: {1}"] * 8


def test_by_default_only_a_long_job_moves_to_workers(study, monkeypatch):
    learner = reporting(os.getpid)
    assert gs.bootstrap("y ~ a | B=40", study, learner=learner).failures().empty
    monkeypatch.setattr(batches, "_TRIAL_SECONDS", 0)
    monkeypatch.setattr(batches, "_worth_starting", lambda seconds, batches: 2)
    assert list(gs.bootstrap("y ~ a | B=40", study, learner=learner).failures().index) == list(range(2, 40))


def test_a_learner_that_cannot_be_sent_stays_here_unless_workers_were_asked_for(study, monkeypatch):
    lock = threading.Lock()
    learner = reporting(lambda: lock)
    monkeypatch.setattr(batches, "_TRIAL_SECONDS", 0)
    monkeypatch.setattr(batches, "_worth_starting", lambda seconds, batches: 2)
    assert gs.bootstrap("y ~ a | B=40", study, learner=learner).failures().empty
    with pytest.raises(gs.GlmstabError, match="cannot be sent to workers"):
        gs.bootstrap("y ~ a | B=40", study, learner=learner, n_jobs=2)


def test_an_error_in_a_worker_arrives_as_it_was_raised(study):
    with pytest.raises(gs.GlmstabError, match=r"Replicate \d failed .* RuntimeError: no"):
        gs.bootstrap("y ~ a | B=8, failures=error", study, learner=reporting(lambda: "no"), n_jobs=2)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=50,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


def test_a_dask_cluster_changes_nothing(study, client):
    with joblib.parallel_config(backend="dask"):
        shared = gs.bootstrap(TEXT, study)
    assert_same(shared, gs.bootstrap(TEXT, study))


def test_dask_sends_the_job_once_to_a_worker_and_survives_the_death_of_one(study, client, tmp_path):
    here, arrivals, death = os.getpid(), tmp_path / "arrivals", tmp_path / "death"

    class Learner:
        def __init__(self):
            self.calls = 0

        def __setstate__(self, state):
            self.calls = 0
            with arrivals.open("a") as file:
                print(os.getpid(), file=file)

        def __call__(self, train):
            self.calls += 1
            if os.getpid() != here and self.calls == 20 and not death.exists():
                death.touch()
                os._exit(1)
            return lambda frame: np.full(len(frame), train.y.mean())

    with joblib.parallel_config(backend="dask"):
        shared = gs.bootstrap("y ~ a | B=200, seed=1", study, learner=Learner())
    assert death.exists()
    assert set(Counter(arrivals.read_text().split()).values()) == {1}
    assert shared.failures().empty
    pd.testing.assert_frame_equal(
        shared.scores(), gs.bootstrap("y ~ a | B=200, seed=1", study, learner=Learner()).scores()
    )


def test_a_batch_that_dask_gives_up_on_ends_the_run(study, client):
    client.wait_for_workers(2)  # with one, joblib would run the job here
    client.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0))
    with joblib.parallel_config(backend="dask"), pytest.raises(gs.GlmstabError, match="Dask gave up"):
        gs.bootstrap("y ~ a | B=1", study, learner=reporting(lambda: os._exit(1)))
