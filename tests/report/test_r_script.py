import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from glmstab.report import r_script
from tests import datasets

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


def awkward(n=240):
    rng = np.random.default_rng(1)
    levels = ['a"); stop("x', "back\\slash", "line\nbreak", "Köln", "NA"]
    data = pd.DataFrame({name: rng.normal(size=n) for name in ("body mass", "a`b", "if", "größe", "rows", 'x"\nq(1)#')})
    data["the site"] = rng.choice(levels, n)
    data["grade"] = pd.Categorical(rng.choice(["lo", "mid", "hi"], n), ["lo", "mid", "hi"], ordered=True)
    data["2nd outcome"] = np.where(data["body mass"] + rng.logistic(size=n) > 0, "it's", "no")
    return data.assign(w=rng.integers(1, 4, n))


def in_r(script, folder):
    path = folder / "check.R"
    path.write_text(script, encoding="utf-8")
    done = subprocess.run(["Rscript", path], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@needs_r
@pytest.mark.parametrize(
    ("procedure", "data"),
    [
        ("low ~ .", datasets.birthwt),
        ("low ~ ns(age, 3) + lwt * race + smoke | both, bic, start=lwt, keep=smoke, strata=race", datasets.birthwt),
        ("Claims ~ District + Group + Age + offset(log(Holders)) | poisson, forward, k=3", datasets.insurance),
        ("cbind(ncases, ncontrols) ~ agegp + alcgp + tobgp | k=8, parametric", datasets.esoph),
        ("log(mpg) ~ 0 + wt + poly(hp, 2) + qsec + drat | weights=gear, freq=carb", datasets.mtcars),
        ("Days ~ Eth + Sex + Lrn | negbin", datasets.quine),
        ('`2nd outcome` ~ . | link=cloglog, event="it\'s", weights=w, both', awkward),
    ],
)
def test_r_selects_the_same_models(procedure, data, tmp_path):
    output = in_r(gs.bootstrap(procedure, data(), B=4, seed=1).to_r(), tmp_path)
    assert output.endswith("the same model in 4 of 4 resamples.\nFull agreement.\n"), output


@needs_r
def test_the_script_reports_a_difference_and_what_it_leaves_out(tmp_path, monkeypatch):
    monkeypatch.setattr(r_script, "MAX_NUMBERS", 64)
    script = gs.bootstrap("mpg ~ wt + hp + drat | B=5, seed=1", datasets.mtcars()).to_r()
    output = in_r(script.replace("function(model) 2", "function(model) 100"), tmp_path)
    assert "0 of 2 resamples.\n  different: 2\nThose are the first of the run's 5" in output
    assert "Full agreement" not in output


@pytest.mark.parametrize(
    "option",
    [
        *("exhaustive", "fixed", "lasso(q=1)", "candidates=[wt, 1]", "aicc", "alpha=0.1", "quasipoisson"),
        *("screen(top=2)", "decorrelate(0.9)", "hierarchy=weak", "max_terms=1", "ties=last"),
    ],
)
def test_an_option_that_r_lacks_is_named(option):
    result = gs.bootstrap(f"carb ~ wt * hp | {option}, B=2, seed=1, metrics=none", datasets.mtcars())
    with pytest.raises(gs.GlmstabError) as refusal:
        result.to_r()
    assert f"no counterpart for `{option}`" in str(refusal.value)


def test_python_functions_are_named():
    result = gs.bootstrap("mpg ~ sin(wt) | B=2, seed=1", datasets.mtcars(), functions={"sin": np.sin})
    with pytest.raises(gs.GlmstabError, match="`sin` from `functions=`"):
        result.to_r()
