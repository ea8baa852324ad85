"""An equation's source code must give what `predict` gives, with no glmstab; and its text must be complete."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import glmstab as gs
from tests import datasets
from tests.models.samples import VARIANTS, procedure, sample
from tests.oracle.rscript import HERE, ask_r

pytestmark = pytest.mark.filterwarnings("ignore::glmstab.GlmstabWarning")

RIGHT_SIDES = [
    "rcs(x, 5) * f + ns(u, 4) + offset(o)",
    "bs(x, df = 6) + bs(z, degree = 1, knots = c(0, 1)) + poly(u, 3) + poly(o, 2, raw = TRUE)",
    "ns(x, 2):ns(z, 2) + ns(u, 1) + rcs(log(u), c(-2, -1, 0)):g",
    "scale(x) * scale(z, scale = F) + I((u - mean(u))^2 / sd(u)) + log(u, 2) + sqrt(abs(x)) + offset(o - median(o))",
    "f * g + ordered(site) + relevel(f, 'b'):z + factor(w, labels = c('one', 'two', 'three'))",
    "f/x + g:u - 1",
    "cut(x, 3) + cut(z, quantile(z), include.lowest = TRUE) + cut(u, c(0, 1, 2, 5), right = FALSE)",
    "(x > 0) + I(z < 0 & u >= 1) + I(!(f == 'a') | w != 2) + I(f %in% c('b')):z + I(site %in% c(0, 2))",
    "pmin(x, 1) + pmax(z, u, 0.5, na.rm = TRUE) + ifelse(x > z, u, -z) + I(w %% 2) + I(count %/% 5) + I(2^-u)",
    "ifelse(x > 1, 'high', f) + as.numeric(rank) + (rank >= 'C') + cbind(z, u^2) + exp(-u) + log1p(w)",
    "x + is.na(x) + f + is.na(g) + factor(site) + flag + as.numeric(digits) + day",
    "round(x) + round(round(u, 2), 1) + floor(z) + ceiling(u) + sign(z) + sin(x) + cos(z) + qlogis(plogis(o) / 2)",
    "pol(x, 3) + lsp(z, c(1, 0)) * C(g, sum) + C(f, helmert) + as.integer(3 * u) + as.integer(digits)",
    "interaction(f, g, sep = ':') + interaction(w, u > 1, drop = TRUE):o + as.character(site) + as.integer(rank)",
    "as.numeric(as.character(x)) + as.integer(interaction(f, flag, lex.order = TRUE)) + as.numeric(C(g, poly))",
]
CASES = [
    *(
        f"amount ~ {side} | gamma(link=log), fixed{impute}"
        for side in RIGHT_SIDES
        for impute in ("", ", impute=median")
    ),
    *(f"amount ~ {side} | fixed, impute=mice(m=2, iterations=1), gamma(link=log)" for side in RIGHT_SIDES[:9:2]),
    "binary ~ x + is.na(x) + f + factor(site) + flag + day + z + g + u | impute=mice(m=2, iterations=1), seed=1",
    "binary ~ fp(x) + fp(u, df=2) + fp(z) + f | mfp(select=1, alpha=0.9)",
    "amount ~ interaction(f, g) + round(x, 1) + pol(z) + as.character(site) | fixed, impute=mice(m=2, iterations=1)",
    "amount ~ f * ns(x, 3) + rank + poly(z, 4, raw = TRUE) + cbind(u, o):g | split, k=0.5",
    "amount ~ f * ns(x, 3) + C(g, sum) | split, k=0.5, impute=median",
    "binary ~ x + z + u + f | average",
    *(procedure(variant, ["rcs(x, 3)", "f", "z:g"], "fixed") for variant in VARIANTS),
    "Surv(time, status) ~ x + strata(g, site) | horizon=10",
    "binary ~ x + z + u + f | lasso(lambda=0.01)",
    "binary ~ u | k=99",
]


def study(seed, n, gaps):
    """New rows reach further than the old, where a spline is a straight line."""
    data, random = sample(seed, n), np.random.default_rng(seed)
    data = data.assign(x=data.x * seed, rank=data.grade, flag=data.z > 0, digits=data["count"].astype(str))
    data["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(data["count"] * 7, "D")
    return data.mask((random.random(data.shape) < gaps) & data.columns.isin(["x", "z", "f", "g"]))


def asked(text):
    selection = gs.select(text, study(1, 400, 0.03))
    types, new = selection._fitted.fits.predictor.types, study(3, 40, 0.1).drop(columns="grade")
    new = new.assign(g=new.g.fillna("p")) if "strata(g" in text else new
    return selection, new, {type: {"time": 12} if type == "survival" else {} for type in types}


def as_function(source):
    assert "glmstab" not in source
    exec(source, space := {})
    return space["predict"]


@pytest.mark.parametrize("text", CASES)
def test_python_equals_predict(text):
    selection, new, types = asked(text)
    predict = as_function(selection.equation("python"))
    for type, time in types.items():
        expected = selection.predict(new, type, **time).to_numpy()
        assert np.isfinite(expected).mean() > 0.3
        assert predict(new, type, **time).to_numpy() == approx(expected, rel=1e-8, abs=1e-10, nan_ok=True)
    assert selection.equation() and selection.equation("latex")


_RUN = """
paths <- commandArgs(trailingOnly = TRUE)
answers <- lapply(jsonlite::read_json(paths[1]), function(case) {
  new <- read.csv(text = case$new, na.strings = "", stringsAsFactors = TRUE, check.names = FALSE, encoding = "UTF-8")
  eval(parse(text = case$source))
  answer <- function(type) if (type == "survival") predict(new, type, 12) else predict(new, type)
  lapply(case$types, function(type) as.vector(t(answer(type))))
})
jsonlite::write_json(answers, paths[2], digits = NA, na = "null")
"""


def in_r(cases, folder):
    (folder / "run.R").write_text(_RUN)
    spelled = {True: "TRUE", False: "FALSE"}
    questions = [
        {
            "source": selection.equation("r"),
            "new": new.assign(**{c: new[c].map(spelled) for c in new.select_dtypes(bool)}).to_csv(index=False),
            "types": list(types),
        }
        for selection, new, types in cases
    ]
    return [[np.array(each, float) for each in answer] for answer in ask_r(HERE / folder / "run.R", questions)]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_equals_predict(tmp_path):
    cases = [*map(asked, CASES), awkward()]
    for (selection, new, types), answers in zip(cases, in_r(cases, tmp_path), strict=True):
        for (type, time), answer in zip(types.items(), answers, strict=True):
            expected = selection.predict(new, type, **time).to_numpy().ravel()
            assert answer == approx(expected, rel=1e-8, abs=1e-10, nan_ok=True), selection.procedure


def awkward():
    """Names and levels that would be code, if they were not quoted."""
    levels = ['"); stop("x', "'+__import__('sys').exit()+'", "a\\b\n{0}$_%&#", "größer"]
    data = (
        sample(2, 200)
        .assign(**{"it's": np.resize(levels, 200)})
        .rename(columns={"x": "lambda", "z": "2 fill()", "u": "eta"})
    )
    data["grade"] = data.grade.cat.rename_categories([*levels, "}"])
    selection = gs.select("grade ~ `it's` + rcs(lambda, 3) + `2 fill()` + eta | fixed", data)
    return selection, data.head(9), {"response": {}}


def test_labels_stay_text():
    selection, new, _ = awkward()
    pd.testing.assert_frame_equal(
        as_function(selection.equation("python"))(new), selection.predict(new), check_names=False
    )
    with pytest.raises(ValueError, match="unknown level 'other'"):
        as_function(selection.equation("python"))(new.assign(**{"it's": "other"}))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    body = "\n".join(each[0].equation("latex") for each in [*map(asked, [*CASES[1:22:2], *CASES[-7:]]), awkward()])
    page = rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "page.tex").write_text(page)
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "page.tex"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout[-800:]


def test_a_reader_can_work_out_a_prediction_from_the_text():
    selection = gs.select("Surv(rfstime, status) ~ rcs(age, 3) + grade | fixed, horizon=1826", datasets.gbsg())
    text = selection.equation()
    assert "with knots at 40, 53, 65" in text

    def formula(start):
        found = re.search(rf"{re.escape(start)}(.*(\n {{4,}}.*)*)", text)[1]
        return " ".join(found.split()).replace("^", "**").split(",")[0]

    spline = eval(formula("For 53 <= age < 65:\n  f1 = "), {"age": 60})
    eta = eval(formula("  eta = ").replace('[grade = "2"]', "0").replace('[grade = "3"]', "1"), {"f1": spline})
    expected = selection.predict({"age": 60, "grade": "3"}, "survival")[0]
    assert np.exp(-float(formula("H0(1826) = ")) * np.exp(eta)) == approx(expected, rel=1e-5)


def test_a_shrunken_model_and_a_replicate_have_their_own_equations():
    result = gs.bootstrap(
        "Surv(rfstime, status) ~ ns(age, 3) + scale(nodes) + grade | B=20, seed=1", data := datasets.gbsg()
    )
    for selection in (result.shrunken(), result.replicate(3)):
        ours = as_function(selection.equation("python"))(data, "survival", 900)
        assert ours.to_numpy() == approx(selection.predict(data, "survival", time=900).to_numpy(), rel=1e-8)


def test_code_that_glmstab_cannot_see_is_refused():
    selection = gs.select("amount ~ sin(x) | fixed", sample(1, 50), functions={"sin": np.sin})
    assert "sin(x)" in selection.equation()
    with pytest.raises(gs.GlmstabError, match="`sin` from `functions=`"):
        selection.equation("r")
