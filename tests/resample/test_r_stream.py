import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from tests.oracle.record_sample import CASES
from tests.oracle.rscript import recorded
from tests.resample.drawing import scheme_of

ANSWERS = recorded("sample")


@pytest.mark.parametrize("name", CASES)
def test_resamples_are_those_that_r_draws(name):
    case = CASES[name]
    units = {key: case[key] for key in ("cluster", "strata") if key in case}
    data = pd.DataFrame({"y": np.sin(np.arange(case["n"])), **units})
    scheme = f"{'bootstrap' if case['replace'] else 'subsample'}(size={case['size']})"
    result = gs.bootstrap(
        f"y ~ 1 | fixed, metrics=none, resample={scheme}, rng=R(sample={case['sampler']})",
        data,
        B=case["B"],
        seed=case["seed"],
        **{key: key for key in units},
    )
    assert [int(((np.asarray(rows) + 1) ** 2 % 1000003).sum()) for rows in result.resamples()] == ANSWERS[name]


@pytest.mark.parametrize("options", ["", "strata=region", "resample=subsample"])
def test_the_stream_can_be_read_in_any_order(study, options):
    options = ", ".join(filter(None, ["rng=R", options]))
    in_order = scheme_of(options, study).draw(range(300)).counts
    scheme = scheme_of(options, study)
    for numbers in [[299], [7, 3, 200], range(100, 140), [0], *([number] for number in range(290, 250, -1))]:
        assert np.array_equal(scheme.draw(numbers).counts, in_order[list(numbers)])


@pytest.mark.parametrize("scheme", ["pairs", "cv", "block(length=3)", "parametric", "residual", "wild"])
def test_a_scheme_with_no_counterpart_in_r_is_refused(study, scheme):
    with pytest.raises(gs.GlmstabError, match=r"(?s)R.*\^"):
        gs.bootstrap(f"y ~ a | resample={scheme}, rng=R", study)
