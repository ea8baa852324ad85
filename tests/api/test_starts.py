"""A start from which a search can make no move."""

import pytest

import glmstab as gs
from glmstab.binding import wiring


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("start=1", "has none.*Use `forward` or `both`"),
        ("start=age + trt, keep=age * trt", "only kept terms.*Use `forward` or `both`"),
        ("forward, start=.", "has them all.*Use `backward` or `both`"),
        ("forward, start=age, max_terms=1", "as many as `max_terms`"),
    ],
)
def test_a_start_that_allows_no_move_is_refused(options, said):
    with pytest.raises(gs.GlmstabError, match=f"(?s){said}") as raised:
        gs.bootstrap(f"y ~ age * trt + sex | {options}", gs.example("clinics"))
    assert raised.value.span


def test_a_run_that_was_stored_with_such_a_start_still_opens(monkeypatch, tmp_path):
    with monkeypatch.context() as earlier:
        earlier.setattr(wiring, "refuse_dead_end", lambda rules: None)
        result = gs.bootstrap("y ~ age + trt | start=1, B=5, seed=1", gs.example("clinics"))
    result.save(tmp_path / "run")
    assert str(gs.load(tmp_path / "run")) == str(result)
