"""How long batches are, under a clock that each replicate moves by a set time."""

from types import SimpleNamespace

import numpy as np
import pytest

from glmstab.engine import pacing


def pacer(monkeypatch, seconds_each, may_be_slow):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def reduced(batch, reduce):
        clock.now += seconds_each * len(batch)

    job = SimpleNamespace(may_be_slow=may_be_slow, batch_size=100, reduced=reduced)
    return pacing.Pacer(job, np.split(np.arange(300), 3))


def sizes(pacer):
    batches = []
    while pacer.waiting:
        batches.append(pacer.run_next(None)[0])
    assert np.concatenate(batches).tolist() == list(range(300))
    return list(map(len, batches))


def test_a_quick_run_keeps_its_batches_whatever_the_clock_says(monkeypatch):
    assert sizes(pacer(monkeypatch, 0, False)) == sizes(pacer(monkeypatch, 0.009, False)) == [100, 100, 100]
    assert sizes(pacer(monkeypatch, 0, True)) == sizes(pacer(monkeypatch, 0.009, True)) == [1, 1, 32, 66, 100, 100]


@pytest.mark.parametrize(("seconds_each", "most"), [(1 / 4, 4), (0.5, 2), (5, 1)])
def test_no_batch_of_a_slow_run_takes_over_a_second_or_one_replicate(monkeypatch, seconds_each, most):
    assert max(sizes(pacer(monkeypatch, seconds_each, True))) == most
    for_workers = pacer(monkeypatch, seconds_each, True)
    for_workers.run_next(None)
    batches = for_workers.recut(3)
    assert max(map(len, batches)) == (2 * most if seconds_each < 1 else 1)
    assert np.concatenate(batches).tolist() == [*range(1, 300)] and (len(batches) % 3 == 0 or most == 1)
