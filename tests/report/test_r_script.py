import os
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


def in_r(script, folder, **environment):
    path = folder / "check.R"
    path.write_text(script, encoding="utf-8")
    done = subprocess.run(["Rscript", path], env=os.environ | environment, capture_output=True, encoding="utf-8")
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
        (
            "Surv(time, status) ~ pol(age) + lsp(karno, 60) + round(diagtime, -1) + interaction(trt, prior)"
            " + C(celltype, 'sum') + C(age > 60, helmert) + strat(karno > 50) | subset=age >= 40",
            datasets.veteran,
        ),
        ('`2nd outcome` ~ . | link=cloglog, event="it\'s", weights=w, both', awkward),
        ("Surv(time, status) ~ trt + karno * age + prior + strata(celltype) | both, bic", datasets.veteran),
        ("Surv(start, stop, event) ~ age + year + surgery | cox(ties=breslow), forward, cluster=id", datasets.heart),
        (
            "Surv(time, status == 1) ~ sex + age + year + ulcer + offset(age / 99) | weights=thickness",
            datasets.melanoma,
        ),
        ("Surv(time, status) ~ age + sex + ph.karno + wt.loss | loglogistic, bic", datasets.lung),
        ("rating ~ temp * contact + bottle | both", datasets.wine),
        ("carb ~ qsec + am + vs | ordinal(link=probit), k=1", datasets.mtcars),
    ],
)
def test_r_selects_the_same_models(procedure, data, tmp_path):
    output = in_r(gs.bootstrap(procedure, data(), B=4, seed=1).to_r(), tmp_path)
    assert output.endswith("the same model in 4 of 4 resamples.\nFull agreement.\n"), output


NAMES = [
    "NA",
    "x²",
    "NULL",
    "NaN",
    "NA_real_",
    "...",
    "..1",
    "_a",
    "(weights)",
    ".response",
    "年齢",
    "a\u202eb",
    "T",
    "c",
]


def misread(n=150):
    """Names that R reserves or cannot parse, and text that it would treat otherwise than glmstab does."""
    rng = np.random.default_rng(2)
    data = pd.DataFrame(rng.normal(size=(n, len(NAMES))), columns=NAMES)
    place, dose = rng.integers(3, size=(2, n))
    data["site"] = np.array(["århus", "Köln\x01", "≥65\u202e"])[place]
    data["dose"] = np.array(["1", "10", "2"])[dose]
    data["grade"] = pd.Categorical.from_codes(rng.integers(2, size=n), ["9", "5"])
    data["w²"] = rng.integers(1, 4, n)
    return data.assign(y=data["NA"] + data["x²"] + 0.3 * place + 0.3 * (dose == 1) + rng.normal(size=n))


def test_the_script_uses_only_names_that_r_reads_in_any_locale():
    script = gs.bootstrap("y ~ . - dose - site + relevel(site, 2) | B=1, seed=1", misread()).to_r()
    assert all(line.isascii() or line.startswith("#") for line in script.splitlines())
    assert '# .column1 is the column "NA".' in script
    assert 'candidates <- c(".column1", ".column2",' in script


@needs_r
@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize(
    "formula",
    [
        ". - dose + `NA`:`x²` + offset(`...` / 9) | gaussian, weights=`w²`",
        '`NA` + relevel(site, "århus") + as.numeric(dose) + relevel(ifelse(c > 0, "up", "down"), ref="up")',
        '`x²` + as.numeric(factor(site)) + I(site == "Köln\x01") + as.numeric(ifelse(T > 0, grade, "0"))',
    ],
)
def test_r_reads_awkward_names_and_text_as_glmstab_does(formula, locale, tmp_path):
    result = gs.bootstrap(f"y ~ {formula}", misread(), B=3, seed=1)
    deviance = "rows <- analysed; cat(sprintf('%.9f', deviance(fit(seq_along(candidates)))))"
    *_, verdict, in_full = in_r(result.to_r() + deviance, tmp_path, LC_ALL=locale).splitlines()
    assert verdict == "Full agreement."
    assert float(in_full) == pytest.approx(gs.select(f"y ~ {formula}", misread(), search="fixed").deviance)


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
