from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from glmstab.errors import GlmstabError
from glmstab.language import quote_name, quote_text
from glmstab.procedure import OPTIONS, Block, Lasso, Subsample, options_help, options_page, parse


@pytest.mark.parametrize(
    ("options", "canonical"),
    [
        ("", "backward, aic, hierarchy, B=1000"),
        (
            "seed=1, cluster=clinic, B=500, hierarchy, aic, poisson",
            "poisson, backward, aic, hierarchy, B=500, cluster=clinic, seed=1",
        ),
        ("Family=Gamma(Link=LOG), BOTH, b=1e3", "gamma, link=log, both, aic, hierarchy, B=1000"),
        ("quasipoisson", "quasipoisson, backward, qaic, hierarchy, B=1000"),
        ("inverse.gaussian(link=1/mu^2), fixed", "inverse.gaussian, link=1/mu^2, fixed, B=1000"),
        ("binomial(link='probit'), fixed, metrics=rms", "binomial, link=probit, fixed, B=1000, metrics=rms"),
        ("alpha=.157, hierarchy=FALSE", "backward, alpha=0.157, test=lr, hierarchy=none, B=1000"),
        ("fastbw, alpha=0.05", "fastbw, alpha=0.05, test=wald, hierarchy, B=1000"),
        ("lasso(alpha=1, lambda=min, folds=10, refit=false)", "lasso, hierarchy, B=1000"),
        ("lasso(lambda=1SE, refit=T)", "lasso(lambda=1se, refit=true), hierarchy, B=1000"),
        ("candidates=[a+b, a, 1], k=0", "candidates=[a + b, a, 1], k=0, hierarchy, B=1000"),
        ("cv(5), resample=cv", "backward, cv(folds=5), hierarchy, resample=cv(folds=10), B=1000"),
        ("fixed, decorrelate=.9, screen(top=4), keep=a", "screen(top=4), decorrelate(0.9), fixed, keep=a, B=1000"),
        ("fixed, cluster='my id', strata=`Sex`", "fixed, B=1000, cluster=`my id`, strata=Sex"),
        ("fixed, wild(from=[full])", "fixed, resample=wild(from=[full]), B=1000"),
        ("fixed, parametric(from=NULL)", "fixed, resample=parametric(from=null), B=1000"),
        ("fixed, event='not cured', metrics=none", 'event="not cured", fixed, B=1000, metrics=none'),
        ("fixed, rng=r, B=auto", "fixed, B=auto(se=0.01), rng=R"),
        ("fixed, seed=18446744073709551615", "fixed, B=1000, seed=18446744073709551615"),
        ("keep=c('a', 'a:b', 'x-1')", "backward, aic, hierarchy, keep=a + a:b + `x-1`, B=1000"),
    ],
)
def test_the_canonical_string(options, canonical):
    procedure = parse(f"y~a*b | {options}")
    assert str(procedure) == f"y ~ a * b | {canonical}"
    assert parse(str(procedure)) == procedure


@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        ({"B": np.int64(500), "seed": np.uint8(1), "cluster": "my id"}, "B=500, seed=1, cluster=`my id`"),
        ({"keep": ["a", "log(b)", "body mass"]}, "keep=a + log(b) + `body mass`"),
        ({"keep": pd.Index(["a", "b"]), "start": "a + b"}, "keep=a + b, start=a + b"),
        ({"start": [], "search": "both"}, "both, start=1"),
        ({"candidates": ["a + b", ["a"], [], "b"]}, "candidates=[a + b, a, 1, b]"),
        ({"metrics": ("auc", "brier"), "criterion": "bic"}, "bic, metrics=[auc, brier]"),
        ({"metrics": []}, "metrics=none"),
        ({"k": np.float32(3.84), "hierarchy": False}, "k=3.84, hierarchy=none"),
        ({"alpha": 1e-9, "hierarchy": np.True_, "firth": True}, "alpha=1e-9, firth"),
        ({"resample": "subsample(size=0.5)", "B": "auto(se=0.02)"}, "subsample, B=auto(0.02)"),
        ({"resample": Subsample(size=0.7), "search": Lasso(q=3)}, "subsample(size=0.7), lasso(q=3)"),
        ({"screen": {"top": 4}, "decorrelate": 0.9}, "screen(top=4), decorrelate(0.9)"),
        ({"screen": "alpha=0.2", "family": "binomial(link=probit)"}, "screen(alpha=0.2), binomial, link=probit"),
        ({"event": "a, b"}, "event='a, b'"),
        ({"event": True}, "event=TRUE"),
        ({"event": -1}, "event=-1"),
        ({"cluster": None, "seed": None}, ""),
    ],
)
def test_keywords_say_what_the_string_says(keywords, options):
    assert parse("y ~ a * b", **keywords) == parse(f"y ~ a * b | {options}")


@pytest.mark.parametrize(
    ("options", "keywords", "outcome"),
    [
        ("B=5, seed=2", {"B": 9}, "B=9, seed=2"),
        ("aic", {"k": 3}, "k=3"),
        ("alpha=0.1, test=wald", {"criterion": "bic"}, "bic"),
        ("alpha=0.1, test=wald", {"alpha": 0.2}, "alpha=0.2, test=wald"),
        ("candidates=[a, b]", {"search": "forward"}, "forward"),
        ("cluster=g", {"cluster": None}, ""),
        ("", {"search": "fixed"}, "fixed"),
        ("", {"family": "quasipoisson"}, "quasipoisson, qaic"),
    ],
)
def test_a_keyword_wins_over_the_string(options, keywords, outcome):
    text = f"y ~ a * b | {options}"
    assert parse(text, **keywords) == parse(text).updated(**keywords) == parse(f"y ~ a * b | {outcome}")


def test_values_are_plain():
    p = parse("y ~ . | block(length=12, order=month), weights=w, event=01, B=exact", B=20)
    assert (p.resample, p.columns, p.event, p.B) == (Block(length=12, order="month"), ("w", "month"), "01", 20)
    assert [(span := p.span_of(name)).text[span.start : span.end] for name in ("order", "weights")] == ["month", "w"]
    assert (p.states("B"), p.states("search"), p.span_of("cluster")) == (True, False, None)


def test_a_family_that_is_inferred_later_is_checked_against_the_string():
    with pytest.raises(GlmstabError, match=r"no probit link\.\n.*link=probit\n +\^{11}\n"):
        parse("y ~ x | link=probit").updated(family="gaussian")


names = st.text(min_size=1, max_size=4).filter(lambda name: "\0" not in name) | st.sampled_from(
    ["a", "full", "TRUE", ".", "Inf", "1", "c", "none"]
)
columns = names.map(quote_name)
shares = st.floats(0, 1, exclude_min=True, exclude_max=True).map(repr)
terms = st.recursive(
    columns | st.builds("log({} + {})".format, columns, shares) | names.map(quote_text),
    lambda inner: st.builds("{}{}{}".format, inner, st.sampled_from("+:*-/"), inner) | inner.map("({})^2".format),
    max_leaves=4,
)
options = st.one_of(
    st.sampled_from([option.example for option in OPTIONS.values()]),
    st.sampled_from([f"{option.name}={word}" for option in OPTIONS.values() for word in option.kind.words]),
    st.builds("{}={}".format, st.sampled_from(["cluster", "strata", "weights", "freq", "event"]), columns),
    st.builds("{}={}".format, st.sampled_from(["keep", "start"]), terms),
    st.builds("{}={}".format, st.sampled_from(["k", "alpha", "decorrelate"]), shares),
    st.builds("keep=[{}, {}]".format, terms, terms),
    st.builds("candidates=[{}, {}]".format, terms, terms),
    st.builds("wild(from=[{}])".format, terms),
    st.builds("lasso(alpha={}, lambda={})".format, shares, shares),
    st.builds("block(length=2, order={})".format, columns),
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(columns, terms, st.lists(options, max_size=3))
def test_every_procedure_survives_str_and_parse(response, right, given):
    try:
        procedure = parse(f"{response} ~ {right} | {', '.join(given)}")
    except GlmstabError:
        assume(False)
    again = parse(str(procedure))
    assert (again, hash(again), str(again)) == (procedure, hash(procedure), str(procedure))
    assert again.explain() == procedure.explain()


def test_every_option_changes_the_explanation():
    needs = {"test": "y ~ a * b | alpha=0.1", "alternate": "y ~ a * b | both, start=1"}
    for option in OPTIONS.values():
        formula = needs.get(option.name, "y ~ a * b")
        text = f"{formula}{',' if '|' in formula else ' |'} {option.example}"
        assert parse(text).explain() != parse(formula).explain(), option.name
        assert option.example in options_help()


def test_the_explanation():
    assert parse("y ~ age * trt | poisson, keep=trt, B=500, cluster=clinic, seed=1").explain().splitlines() == [
        "Model:       y ~ age * trt is the largest model. The family is poisson, with the",
        "             log link.",
        "Data:        Incomplete rows are dropped once, before any fit.",
        "Selection:   Backward from all the terms by AIC; trt always kept; interactions",
        "             need their main effects; a tie keeps the current model.",
        "Resampling:  All this is repeated 500 times, on bootstrap samples of whole",
        "             clusters of clinic. Each replicate takes the terms in a random",
        "             order, so that ties favour none of them. A replicate that fails",
        "             stays in every denominator. The run stops if over a quarter fail.",
        "             The seed is 1.",
        "Performance: Corrected for optimism: the family's usual metrics.",
    ]


def test_names_stay_text_in_a_notebook():
    assert "<img>" not in parse("y ~ `<img>` | cluster=`<img>c`")._repr_html_()


def test_the_page_of_options_is_current():
    assert Path(__file__).parents[2].joinpath("docs", "reference", "options.md").read_text() == options_page() + "\n"
