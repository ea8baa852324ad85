"""How many replicates run, what becomes of failures and interrupts, and what is left untouched."""

import io
import itertools
import random
import sys
import time

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from glmstab.engine import job, progress
from tests.resample.drawing import counts_of

MODEL = "y ~ a + b + c"


def assert_same(result, other):
    assert result.selected().equals(other.selected())
    pd.testing.assert_frame_equal(result.scores(), other.scores(), rtol=1e-6, atol=1e-8)


def mean_learner(on_call):
    calls = itertools.count(-1)  # the original data come first

    def learner(train):
        on_call(next(calls))
        return lambda frame: np.full(len(frame), train.y.mean())

    return learner


@pytest.mark.parametrize("options", ["aic", "cluster=clinic", "resample=cv(folds=7)", "resample=wild", "rng=R"])
def test_an_extended_run_is_the_longer_run(study, options):
    short, long = (gs.bootstrap(f"{MODEL} | {options}, seed=1", study, B=B) for B in (25, 60))
    extended = short.extend(35)
    assert_same(extended, long)
    assert extended.procedure == long.procedure
    assert len(short.selected()) == 25


def test_extending_runs_only_the_new_replicates(study):
    calls = []
    gs.bootstrap(MODEL, study, B=10, learner=mean_learner(calls.append)).extend(5)
    assert len(calls) == 1 + 10 + 5


@pytest.mark.parametrize("count", [0, -1, 2.5, "10", True, 10**7])
def test_a_bad_extension_is_refused(study, count):
    with pytest.raises(gs.GlmstabError, match="replicates"):
        gs.bootstrap(MODEL, study, B=5).extend(count)


def test_an_enumeration_cannot_be_extended(study):
    with pytest.raises(gs.GlmstabError, match="only 35"):
        gs.bootstrap("y ~ 1 | B=exact", study[:4]).extend(1)


@pytest.mark.parametrize("options", ["aic", "ties=random, resample=pairs", "cv(folds=3), cluster=clinic"])
def test_the_batch_size_changes_nothing(study, monkeypatch, options):
    text = f"event ~ a * region + b + c | {options}, B=12, seed=1"
    whole = gs.bootstrap(text, study)
    monkeypatch.setattr(job, "BATCH_FLOATS", 1)
    assert_same(gs.bootstrap(text, study), whole)


@pytest.mark.parametrize("scheme", ["bootstrap", "pairs", "cv(folds=5)"])
def test_auto_runs_until_every_frequency_is_precise_and_not_much_longer(study, scheme):
    result = gs.bootstrap(f"{MODEL} | B=auto(se=0.012), resample={scheme}, seed=1, metrics=none", study)
    assert 0.009 < result.inclusion().mc_se.max() <= 0.012
    assert result.selected().equals(gs.bootstrap(result.procedure, study, B=len(result.selected())).selected())


def test_the_resolved_procedure_repeats_the_run(study):
    data = study.assign(event=study.event + 1)
    result = gs.bootstrap("event ~ a + b | B=20", data)
    assert result.procedure.family == "binomial"
    assert_same(gs.bootstrap(str(result.procedure), data), result)
    assert gs.bootstrap("event ~ a + b | B=20", data).procedure.seed != result.procedure.seed


def test_given_resamples_repeat_a_run(study):
    for options in ["cluster=clinic", "resample=subsample"]:
        result = gs.bootstrap(f"{MODEL} | {options}, B=15", study)
        again = gs.bootstrap(MODEL, study, resamples=result.resamples())
        assert_same(again, result)
        assert np.array_equal(counts_of(again, 60), counts_of(result, 60))
        assert again.procedure.B == 15


@pytest.mark.parametrize("options", ["aic", "rng=R", "resample=parametric", "ties=random", "cv(folds=3)"])
def test_the_callers_data_and_random_state_are_untouched(study, options):
    data, states = study.copy(), (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2])
    str(gs.bootstrap(f"{MODEL} | {options}, B=5", data))
    assert data.equals(study)
    assert states == (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2])


def test_failures_error_names_the_first_failed_replicate():
    data = pd.DataFrame({"y": [0, 0, 1, 0, 1], "x": [1, 2, 3, 4, 1]})
    resamples = [[0, 1, 2, 3, 4], [0, 1, 1, 3, 3], [0] * 5]
    assert list(gs.bootstrap("y ~ x", data, resamples=resamples).failures().index) == [1, 2]
    with pytest.raises(gs.GlmstabError, match="Replicate 1 failed"):
        gs.bootstrap("y ~ x | failures=error", data, resamples=resamples)


def interrupt_at(number):
    def on_call(call):
        if call == number:
            raise KeyboardInterrupt

    return on_call


def test_an_interrupt_leaves_the_finished_replicates_labelled_as_partial(study):
    with pytest.warns(gs.GlmstabWarning, match="Interrupted after 16 replicates") as caught:
        result = gs.bootstrap(MODEL, study, B=40, seed=1, learner=mean_learner(interrupt_at(20)))
    assert caught[0].filename == __file__
    assert "partial" in str(result).lower()
    assert result.procedure.B == 16
    whole = result.extend(24)
    assert "partial" not in str(whole).lower()
    assert whole.scores().equals(gs.bootstrap(MODEL, study, B=40, seed=1, learner=mean_learner(id)).scores())


@pytest.mark.parametrize(("B", "number"), [(40, 0), ("exact", 20)])
def test_an_interrupt_with_nothing_sound_to_show_is_raised(study, B, number):
    with pytest.raises(KeyboardInterrupt):
        gs.bootstrap(MODEL, study[:5], B=B, learner=mean_learner(interrupt_at(number)))


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stdout", "delay", "wanted", "shown"),
    [
        (Terminal, 0, None, True),
        (Terminal, 60, None, False),
        (io.StringIO, 0, None, False),
        (Terminal, 0, False, False),
        (io.StringIO, 60, True, True),
    ],
)
def test_a_bar_shows_for_a_long_run_that_is_not_piped(study, monkeypatch, stdout, delay, wanted, shown):
    monkeypatch.setattr(sys, "stdout", stdout())
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(progress, "_DELAY", delay)
    gs.bootstrap(MODEL, study, B=24, learner=mean_learner(lambda call: time.sleep(0.002)), progress=wanted)
    assert ("/24" in sys.stderr.getvalue()) == shown
    assert not sys.stdout.getvalue()
