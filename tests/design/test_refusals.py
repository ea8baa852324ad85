import numpy as np
import pandas as pd
import pytest

import glmstab as gs

DATA = pd.DataFrame(
    {
        "y": [0.5, 1.5, 0.25, 3.0, 2.0, 4.5, 1.0, 2.5],
        "x": [1.0, 2, 4, 3, 6, 7, 9, 8],
        "k": [0, 1, 2, 0, 1, 1, 0, 3],
        "g": list("abcdabcd"),
        "h": [10, 20, 30, 40] * 2,
        "same": "one",
        "far": [1, 2, np.inf, 4, 5, 6, 7, 8],
        "gap": [1, np.nan, 1, 2, 2, 3, 3, 3],
        "empty": np.nan,
        "lists": [[1]] * 8,
    },
    index=list("ABCDEFGH"),
)

# The procedure, what the message says, and what the carets are under.
REFUSALS = [
    ("y ~ xx", "no column `xx`", "xx"),
    ("y ~ x + k - kk", "no column `kk`", "kk"),
    ("y ~ x | cluster=gg", "Did you mean `g`", "gg"),
    ("y ~ lgo(x)", "Did you mean `log`", "lgo(x)"),
    ("y ~ ns(x, dff=2)", "no argument `dff`", "dff=2"),
    ("y ~ ns(x, 2.5)", "whole number from 1 to 100 for `df`", "ns(x, 2.5)"),
    ("y ~ sqrt(x, 2)", "too many arguments", "sqrt(x, 2)"),
    ("y ~ cut(x)", "needs the argument `breaks`", "cut(x)"),
    ("y ~ log(g)", "`g` is text", "g"),
    ("y ~ I(x == c(1, 2))", "%in%", "c(1, 2)"),
    ("y ~ x + mean(x)", "is a constant", "mean(x)"),
    ("y ~ x + 2", "`2` is not a term", "2"),
    ("y ~ x^0.5", "I(x^0.5)", "0.5"),
    ("y ~ log(.)", "only among the terms", "."),
    ("y ~ x * offset(k)", "only be added", "offset(k)"),
    ('y ~ relevel(g, "e")', "not one of the factor's levels", '"e"'),
    ("y ~ same", "the one level `one`", "same"),
    ("y ~ lists", "cannot be used", "lists"),
    ("y ~ far", "`far` is infinite in row C", "far"),
    ("y ~ ns(far, 2)", "`far` is infinite in row C", "far"),
    ("far ~ x", "`far` is infinite in row C", "far"),
    ("k ~ x + offset(log(k)) | poisson", "`offset(log(k))` is infinite in row A (and 2 more)", "offset(log(k))"),
    ("y ~ poly(k, 4)", "more than 4 distinct values", "poly(k, 4)"),
    ("y ~ cut(x, quantile(x))", "include.lowest=TRUE", "cut(x, quantile(x))"),
    ("y ~ x | poisson", "`y` is 0.5 in row A (and 4 more), but a poisson response must be a whole number", "y"),
    ("y ~ x | negbin", "must be a whole number", "y"),
    ("-k ~ x | quasipoisson", "is -1 in row B", "-k"),
    ("k ~ x | binomial", "`k` is 2 in row C", "k"),
    ("k ~ x | quasibinomial", "between 0 and 1", "k"),
    ("k/3 ~ x | binomial", "`weights=`", "k/3"),
    ("k ~ x | gamma", "`k` is 0 in row A", "k"),
    ("k ~ x | inverse.gaussian", "must be positive", "k"),
    ("cbind(k, 2 - k) ~ x", "is -1 in row H, but its failures", "cbind(k, 2 - k)"),
    ("cbind(k, k) ~ x | poisson", "has two columns", "cbind(k, k)"),
    ("g ~ x", "has 4 levels", "g"),
    ("g ~ x | gaussian", "holds labels", "g"),
    ("g ~ x | event=e", "is never `e`", "e"),
    ("y ~ x | weights=g", "`g` is text", "g"),
    ("k ~ x | freq=y", "`freq` needs whole numbers", "y"),
    ("y ~ x | cluster=gap", "`gap` is missing in row B", "gap"),
    ("y ~ x | strata=gap", "`gap` is missing in row B", "gap"),
    ("y ~ x + factor(h) | cluster=h", "`strata=`", "factor(h)"),
    ("y ~ x:g | cluster=h", "one level for each cluster", "g"),
    ("y ~ x + k | keep=x + h", "`h` is not a term of the formula", "h"),
    ("y ~ x | resample=block(length=2, order=g)", "its order is not known", "g"),
    ("y ~ I(g > 2)", "cannot be compared with a number", "g"),
    ("y ~ x + empty", "No rows are left: empty missing in 8", None),
    ("y ~ x + empty | impute=median", "no values that are not missing", "empty"),
]


@pytest.mark.parametrize(("procedure", "message", "marked"), REFUSALS, ids=[case[0] for case in REFUSALS])
def test_bad_input_is_refused_with_its_cause_marked(procedure, message, marked):
    with pytest.raises(gs.GlmstabError) as caught:
        gs.bootstrap(procedure, DATA, B=2)
    span = caught.value.span
    assert message in str(caught.value)
    assert (span and span.text[span.start : span.end]) == marked


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.ones((3, 2)), "not ndarray"),
        ({"y": [1, 2], "x": [1]}, "same length"),
        (DATA[:0], "no rows"),
        (DATA[["y", "x", "x"]], "several columns named `x`"),
    ],
)
def test_what_is_no_table_is_refused(data, message):
    with pytest.raises(gs.GlmstabError, match=message):
        gs.select("y ~ x", data)


@pytest.mark.parametrize(
    ("formula", "columns", "message"),
    [
        ("y ~ .^6", 200, "more than 500,000 products"),
        ("y ~ .^2", 500, "more than 100,000 terms"),
        ("y ~ (.^4):(.^4):(.^4)", 13, "products"),
        ("y ~ x0 %in% .", 30, "at most 20 variables"),
        ("y ~ factor(x0):factor(x1):factor(x2)", 3, "1,000,001 columns"),
    ],
)
def test_formulas_past_the_limits_are_refused(formula, columns, message):
    data = pd.DataFrame(np.random.RandomState(1).normal(size=(100, columns + 1))).add_prefix("x")
    with pytest.raises(gs.GlmstabError, match=message):
        gs.select(formula, data.rename(columns={f"x{columns}": "y"}))
