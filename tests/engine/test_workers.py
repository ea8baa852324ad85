"""Results do not depend on workers or backend, even when a worker dies."""

import importlib
import os
import sys
import threading
import warnings
from collections import Counter
from functools import partial
from itertools import pairwise

import joblib
import numpy as np
import pandas as pd
import pytest
import threadpoolctl

import glmstab as gs
from glmstab.engine import batches
from glmstab.engine.parcel import pack
from glmstab.engine.replicates import keep

TEXT = "event ~ ns(a, 2) + b * region + c | ties=random, cluster=clinic, B=24, seed=1"


@pytest.fixture(autouse=True)
def one_pool():
    """Workers whose BLAS starts with two threads. One setting for every test lets them share one pool."""
    with joblib.parallel_config(backend="loky", inner_max_num_threads=2):
        yield


def assert_same(result, other):
    assert result.selected().equals(other.selected())
    pd.testing.assert_frame_equal(result.scores(), other.scores(), rtol=1e-6, atol=1e-8)


def mean_of(train):
    return lambda frame: np.full(len(frame), train.y.mean())


@pytest.fixture
def reporting(tmp_path):
    """Makes learners that, as in a notebook, cannot be imported. `reporting.lines()` is what they said on workers."""
    here, log = os.getpid(), tmp_path / "log"
    log.touch()

    def make(describe):
        def learner(train):
            if os.getpid() != here:
                with log.open("a") as file:
                    print(describe(), file=file)
            return mean_of(train)

        return learner

    make.lines = lambda: log.read_text().splitlines()
    return make


@pytest.fixture
def every_job_is_long(monkeypatch):
    monkeypatch.setattr(batches, "_TRIAL_SECONDS", 0)
    monkeypatch.setattr(batches, "_worth_starting", lambda seconds, batches: 2)


@pytest.mark.parametrize("backend", [{}, {"backend": "threading"}])
@pytest.mark.parametrize("rng", [None, "R"])
def test_workers_change_nothing(study, backend, rng):
    with joblib.parallel_config(**backend):
        shared = gs.bootstrap(TEXT, study, n_jobs=2, rng=rng)
    assert_same(shared, gs.bootstrap(TEXT, study, n_jobs=1, rng=rng))


def test_a_local_learner_runs_on_workers_with_one_blas_thread(study, reporting):
    learner = reporting(lambda: {pool["num_threads"] for pool in threadpoolctl.threadpool_info()})
    with joblib.parallel_config(n_jobs=2):
        gs.bootstrap("y ~ a | B=8", study, learner=learner)
    assert set(reporting.lines()) == {"{1}"}


def test_by_default_only_a_long_job_moves_to_workers(study, reporting, request):
    gs.bootstrap("y ~ a | B=40", study, learner=reporting(os.getpid))
    assert not reporting.lines()
    request.getfixturevalue("every_job_is_long")
    gs.bootstrap("y ~ a | B=40", study, learner=reporting(os.getpid))
    assert len(reporting.lines()) == 38 + len(set(reporting.lines()))  # each worker also repeats the first


def test_a_learner_that_cannot_be_sent_stays_here_unless_workers_were_asked_for(study, reporting, every_job_is_long):
    lock = threading.Lock()
    learner = reporting(lambda: lock)
    assert len(gs.bootstrap("y ~ a | B=40", study, learner=learner).scores().index.unique(0)) == 40
    assert not reporting.lines()
    with pytest.raises(gs.GlmstabError, match="cannot be sent to workers"):
        gs.bootstrap("y ~ a | B=40", study, learner=learner, n_jobs=2)


def test_an_error_in_a_worker_arrives_as_it_was_raised(study):
    def learner(train):
        if len(train) < 60:
            raise RuntimeError("no")
        return mean_of(train)

    with pytest.raises(gs.GlmstabError, match=r"Replicate 1 failed .* RuntimeError: no"):
        gs.bootstrap("y ~ a | failures=error", study, learner=learner, n_jobs=2, resamples=[range(60), range(50)])


def test_a_built_in_search_needs_no_trial(study):
    run = gs.bootstrap(TEXT, study)._run
    assert not pack(run.job, partial(keep, run.score), None, True).has_users_code


MODULE = """
import functools
import numpy as np
import helpers

SCALE = 1

@functools.cache
def step():
    return {step}

def shift(total):
    # Not in the first resample, where the workers' trial would notice it.
    return (SCALE * step() + helpers.offset()) * (total > 0)

class Learner:
    def __call__(self, train):
        return lambda frame: frame.a + shift(len(train) < 60)

keywords = dict(
    learner=Learner(),
    loss=lambda y, p: (y - p + shift(abs(p.mean() - y.mean()) > 1e-9)) ** 2,
    prepare=lambda train: lambda frame: frame.assign(a=np.cos(frame.a + shift(len(train) < 60))),
    functions=dict(bent=lambda x: np.cos(x + shift(1))),
)
"""
RESAMPLES = [range(60), *(range(size) for size in range(40, 50))]


@pytest.fixture
def modules(tmp_path, monkeypatch):
    """Writes a module `mine`, which uses a module `helpers`."""

    def write(step, offset, text=MODULE):
        (tmp_path / "mine.py").write_text(text.format(step=step))
        (tmp_path / "helpers.py").write_text(f"import mine\ndef offset():\n    return {offset}")
        importlib.invalidate_caches()

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield write
    del sys.modules["mine"], sys.modules["helpers"]


@pytest.mark.filterwarnings("error::glmstab.GlmstabWarning")
@pytest.mark.parametrize(
    ("keyword", "n_jobs"), [("learner", None), ("learner", 2), ("loss", 2), ("prepare", 2), ("functions", 2)]
)
def test_workers_run_a_module_as_it_is_loaded_here(study, modules, every_job_is_long, keyword, n_jobs):
    def scores():
        given = {keyword: mine.keywords[keyword], "resamples": RESAMPLES, "seed": 1}
        procedure = "y ~ bent(a) | fixed" if keyword == "functions" else "y ~ a | fixed"
        here, shared = (gs.bootstrap(procedure, study, n_jobs=n, **given).scores() for n in (1, n_jobs))
        pd.testing.assert_frame_equal(shared, here)
        return here

    modules(step=0, offset=0)
    mine = importlib.import_module("mine")
    first = scores()
    modules(step=1, offset=0.5)
    assert scores().equals(first)  # edited, and not reloaded
    importlib.reload(mine)
    second = scores()
    importlib.reload(mine.helpers)
    third = scores()
    mine.SCALE = 2
    assert not any(one.equals(other) for one, other in pairwise([first, second, third, scores()]))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (("    return (SCALE", "    import helpers\n    return (SCALE"), "would have to import `helpers`"),
        (("SCALE = 1", "SCALE = 1\nhelpers.lock = __import__('threading').Lock()"), "cannot be copied"),
        (("Learner:", "Learner:\n    def __reduce__(self):\n        return 'it'"), "`mine.it` cannot be copied"),
    ],
)
def test_a_module_that_cannot_be_copied_stays_here(study, modules, change, reason):
    modules(step=1, offset=1, text=MODULE.replace(*change) + "it = keywords['learner']")
    given = {"learner": importlib.import_module("mine").it, "resamples": RESAMPLES, "seed": 1}
    with pytest.warns(gs.GlmstabWarning, match=f"stays in this process.*{reason}"):
        shared = gs.bootstrap("y ~ a", study, n_jobs=2, **given)
    assert shared.scores().equals(gs.bootstrap("y ~ a", study, n_jobs=1, **given).scores())


def settings():
    import sklearn

    try:
        warnings.warn("careful", UserWarning, stacklevel=1)
    except UserWarning:
        strict = True
    else:
        strict = False
    libraries = sklearn.get_config()["transform_output"], pd.get_option("display.precision"), np.geterr()["under"]
    return strict, *libraries, os.environ.get("STUDY_ARM"), os.getcwd(), sys.path[0]


@pytest.mark.filterwarnings("ignore:careful")
def test_workers_take_on_this_processs_settings_and_then_put_back_their_own(study, reporting, tmp_path):
    import sklearn

    def on_idle_workers():
        return set(
            joblib.Parallel(2)(joblib.delayed(lambda: (os.getcwd(), os.getenv("STUDY_ARM")))() for _ in range(8))
        )

    before = on_idle_workers()
    with (
        pytest.MonkeyPatch.context() as patch,
        sklearn.config_context(transform_output="pandas"),
        pd.option_context("display.precision", 2),
        np.errstate(under="warn"),
        warnings.catch_warnings(action="error", category=UserWarning),
    ):
        patch.setenv("STUDY_ARM", "treated")
        patch.chdir(tmp_path)
        patch.syspath_prepend(tmp_path)
        gs.bootstrap("y ~ a | B=8", study, learner=reporting(settings), n_jobs=2)
    assert set(reporting.lines()) == {str((True, "pandas", 2, "warn", "treated", str(tmp_path), str(tmp_path)))}
    assert on_idle_workers() == before


@pytest.mark.filterwarnings("error::glmstab.GlmstabWarning")
@pytest.mark.parametrize("backend", [{}, {"backend": "threading"}])
def test_a_pipeline_that_needs_pandas_output_runs_on_workers(study, backend):
    import sklearn
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    learner = make_pipeline(StandardScaler(), make_column_transformer(("passthrough", ["a"])), Ridge())
    with sklearn.config_context(transform_output="pandas"), joblib.parallel_config(**backend):
        here, shared = (gs.bootstrap("y ~ a + b | B=6, seed=1", study, learner=learner, n_jobs=n) for n in (1, 2))
    assert shared.failures().empty
    pd.testing.assert_frame_equal(shared.scores(), here.scores())


@pytest.mark.parametrize(("state", "n_jobs"), [("memory", 2), ("global stream", None)])
def test_a_learner_whose_state_does_not_travel_stays_here(study, every_job_is_long, state, n_jobs):
    def scores(n_jobs):
        calls = []
        np.random.seed(1)

        def learner(train):
            calls.append(None)
            shift = {"global stream": np.random.random() * (len(calls) > 5), "memory": len(calls)}[state]
            return lambda frame: frame.a + shift

        return gs.bootstrap("y ~ a | B=12, seed=1", study, learner=learner, n_jobs=n_jobs).scores()

    with warnings.catch_warnings(record=True, action="always") as caught:
        assert scores(n_jobs).equals(scores(1))
    assert sum("got another result" in str(warning.message) for warning in caught) == (n_jobs == 2)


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


def test_a_batch_that_dask_gives_up_on_ends_the_run(study, client, reporting):
    client.wait_for_workers(2)  # with one, joblib would run the job here
    client.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0))
    with joblib.parallel_config(backend="dask"), pytest.raises(gs.GlmstabError, match="Dask gave up"):
        gs.bootstrap("y ~ a | B=2", study, learner=reporting(lambda: os._exit(1)))
