"""A real Ctrl-C keeps the finished batches, wherever it lands."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from glmstab.engine.progress import Progress

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

WIDE = pd.DataFrame(np.random.default_rng(1).normal(size=(100, 71)), columns=["y", *(f"x{j}" for j in range(70))])


@pytest.fixture(autouse=True)
def usual_handler():
    """A test run in the background starts with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def interrupt_soon():
    threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()


@pytest.mark.parametrize(
    ("search", "n_jobs"), [("lasso(q=9)", 1), ("forward, max_terms=1", 1), ("forward, max_terms=1", 2)]
)
def test_an_interrupt_keeps_the_finished_batches(monkeypatch, search, n_jobs):
    advance = Progress.advance

    def interrupt_after_the_first(progress, count):
        monkeypatch.setattr(Progress, "advance", advance)
        interrupt_soon()

    monkeypatch.setattr(Progress, "advance", interrupt_after_the_first)
    procedure = f"y ~ . | {search}, seed=1, metrics=none"
    with pytest.warns(gs.GlmstabWarning, match="Interrupted after"):
        result = gs.bootstrap(procedure, WIDE, B=5000, n_jobs=n_jobs)
    assert result.partial
    assert result.selected().equals(gs.bootstrap(procedure, WIDE, B=len(result.selected()), n_jobs=1).selected())


def test_an_interrupt_in_the_lassos_compiled_code_is_a_keyboard_interrupt():
    gs.select("y ~ . | lasso", WIDE)
    for _ in range(5):
        with pytest.raises(KeyboardInterrupt):
            interrupt_soon()
            for _ in range(1000):
                gs.select("y ~ . | lasso", WIDE)


@pytest.mark.parametrize("disguise", [None, RuntimeError])
def test_an_interrupt_that_a_learner_hides_still_ends_the_run_and_spoils_no_replicate(study, disguise):
    calls = []

    def learner(train):
        calls.append(None)
        if len(calls) == 6:
            with suppress(KeyboardInterrupt):
                os.kill(os.getpid(), signal.SIGINT)
                time.sleep(10)
            if disguise:
                raise disguise
        return lambda frame: frame.a

    with pytest.warns(gs.GlmstabWarning, match="Interrupted after 2 replicates"):
        result = gs.bootstrap("y ~ a | B=40", study, learner=learner, n_jobs=1)
    assert result.failures().empty
