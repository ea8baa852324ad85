"""The public calls, and what they refuse."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from glmstab.procedure import OPTIONS


def test_the_readme_line_runs_without_a_heavy_import():
    heavy = ["scipy.optimize", "statsmodels", "matplotlib", "numba", "sklearn", "joblib", "tqdm", "cloudpickle"]
    script = f"""
import sys, pandas, formulaic
before = set(sys.modules)
import glmstab as gs
print(gs.bootstrap("y ~ age * trt | aic, hierarchy, B=500, cluster=clinic", gs.example("clinics")))
assert callable(gs.select)
assert not (loaded := set({heavy}) & set(sys.modules) - before), loaded
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=Path(gs.__file__).parents[1]
    )
    assert done.stderr == ""
    assert "500 bootstrap samples of whole clusters" in done.stdout


def test_help_lists_every_option():
    assert all(f"{option.name}, as in" in gs.bootstrap.__doc__ for option in OPTIONS.values())


def test_select_gives_what_bootstrap_selects_on_the_original_data(study):
    text = "event ~ a + b + c | cv(folds=4), cluster=clinic, seed=3, B=2"
    assert gs.select(text, study).coefficients.equals(gs.bootstrap(text, study).selection.coefficients)


@pytest.mark.parametrize(
    ("options", "cause", "message"),
    [
        ("cluster=clinic, strata=event", "event", "`clinic` .* more than one level of `event`"),
        ("cluster=one", "one", "at least two clusters"),
        ("strata=id", "id", "Every stratum holds just one"),
        ("resample=pairs, strata=lone", "lone", "cannot be halved"),
        ("resample=cv(folds=13), cluster=clinic", "cv(folds=13)", "12 clusters cannot fill 13 folds"),
        ("resample=block(length=20, order=month)", "20", "length is 20"),
        ("resample=block(length=2, order=month), cluster=clinic", "clinic", "more than one value of `month`"),
        ("resample=residual, cluster=clinic", None, "cluster"),
        ("resample=parametric, freq=one", None, "freq"),
        ("resample=wild(from=month)", "month", "month"),
        ("B=exact, cluster=clinic", "exact", "12 clusters have 1,352,078 distinct resamples"),
        ("B=exact", "exact", "60 rows have about 4.8e34 distinct"),
        ("B=auto(se=0.00001)", None, "1,000,000"),
    ],
)
def test_a_scheme_that_cannot_work_is_refused_with_a_caret(study, options, cause, message):
    data = study.assign(one=1, id=np.arange(60), lone=np.arange(60) == 0)
    with pytest.raises(gs.GlmstabError, match=message) as caught:
        gs.bootstrap(f"y ~ a | {options}", data)
    span = caught.value.span
    assert "^" in span.excerpt() and cause in (None, span.text[span.start : span.end])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"resamples": [np.arange(1, 61)]}, "R counts from 1"),
        ({"resamples": [[0, 1], [2, -1]]}, "Resample 1 holds position -1"),
        ({"resamples": [[0.5, 1]]}, "whole numbers"),
        ({"resamples": [[np.nan, 1]]}, "whole numbers"),
        ({"resamples": [[True] * 60]}, "mask"),
        ({"resamples": [0, 1, 2]}, "not a list"),
        ({"resamples": [[[0], [1, 2]]]}, "not a list"),
        ({"resamples": [[]]}, "one or more"),
        ({"resamples": []}, "empty"),
        ({"resamples": 500}, "rows of positions"),
        ({"resamples": [[0, 1]], "B": 3}, "holds 1"),
        ({"resamples": [[0, 1]], "resample": "pairs"}, "none to draw"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"n_jobs": "all"}, "n_jobs"),
        ({"progress": "yes"}, "progress"),
        ({"njobs": 2}, "Did you mean `n_jobs`"),
        ({"learner": len, "prepare": len}, "would not reach"),
    ],
)
def test_a_bad_keyword_is_refused(study, keywords, message):
    with pytest.raises(gs.GlmstabError, match=message):
        gs.bootstrap("y ~ a", study, **keywords)


@pytest.mark.parametrize("options", ["resample=pairs", "cv(folds=5)"])
def test_too_many_units_to_deal_are_refused(options):
    table = pd.DataFrame({"y": [0, 1, 0, 1], "x": [0, 0, 1, 1], "n": [7e8, 3e8, 7e8, 3e8]})
    with pytest.raises(gs.GlmstabError, match="at most 999,999,999 units"):
        gs.bootstrap(f"y ~ x | freq=n, {options}", table)


def test_a_failure_on_the_original_data_raises(study):
    with pytest.raises(gs.GlmstabError, match="`y` has the same value in every analysed row"):
        gs.bootstrap("y ~ a", study.assign(y=3.0))


def test_select_refuses_keywords_about_replicates(study):
    with pytest.raises(gs.GlmstabError, match="`n_jobs` has no use here"):
        gs.select("y ~ a", study, n_jobs=2)


def test_responses_that_could_be_illegal_are_refused():
    data = pd.DataFrame({"y": [1.0, 1, 2, 1, 30, 2]})
    with pytest.raises(gs.GlmstabError, match=r"row 4 .* must be positive"):
        gs.bootstrap("y ~ 1 | gamma, resample=wild", data)


def test_compare_shares_rows_resamples_and_any_stated_scheme(study):
    data = study.assign(b=study.b.mask(study.index < 4)).set_axis([0] * 60)
    compared = gs.compare({"small": "y ~ a | cluster=clinic", "large": "y ~ a + b | bic"}, data, B=20)
    alone = gs.bootstrap("y ~ a | cluster=clinic, B=20", data[4:], seed=compared["large"].procedure.seed)
    assert compared["small"].scores().equals(alone.scores())
    assert all(map(np.array_equal, compared["small"].resamples(), compared["large"].resamples()))
    assert "4 rows dropped" in " ".join(str(compared["small"]).split())


def test_compare_runs_all_procedures_as_long_as_the_least_precise_needs(study):
    compared = gs.compare({"sure": "y ~ a", "unsure": "y ~ a + b"}, study, B="auto(se=0.02)", seed=1)
    assert len(compared["sure"].selected()) == len(compared["unsure"].selected()) > 100


def test_compare_takes_a_learner_for_one_procedure(study):
    def mean(train):
        return lambda frame: np.full(len(frame), train.y.mean())

    compared = gs.compare({"null": "y ~ 1", "mean": ("y ~ 1", {"learner": mean})}, study, B=10, metrics="mse")
    assert compared["mean"].scores().to_numpy() == pytest.approx(compared["null"].scores().to_numpy())


@pytest.mark.parametrize(
    ("procedures", "message"),
    [
        (["y ~ a", "y ~ b"], "by name"),
        ({"a": "y ~ a | B=5", "b": "y ~ b | B=6"}, "differ in `B`"),
        ({"a": "y ~ a", "b": "y ~ bb"}, "In procedure `b`"),
        ({"a": "y ~ a | B=5", "b": "c ~ b"}, "cannot be paired"),
    ],
)
def test_procedures_that_cannot_be_compared_are_refused(study, procedures, message):
    with pytest.raises(gs.GlmstabError, match=message):
        gs.compare(procedures, study)
