"""Constant expressions, and the options that take them."""

import math

import pytest

import glmstab as gs
from glmstab.language import parse_expression
from glmstab.language.constants import number_of
from tests.oracle.rscript import recorded


@pytest.mark.parametrize(("text", "expected"), recorded("language")["constants"].items())
def test_a_constant_has_rs_value(text, expected):
    assert number_of(parse_expression(text)) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        *("n", "log(n)", "n^0", "1^n", "'1'", "TRUE", "1 < 2", "!1", "1:3", "sin(1)", "log()", "log(1, 2, 3)"),
        *("log(y=2)", "log(x=2, x=3)", "qchisq(0.95)", "qchisq(0.95, 1, 0)", "qchisq(0.95, 1, lower.tail=n)"),
        *("1/0", "0/0", "Inf", "log(0)", "sqrt(-1)", "(-8)^(1/3)", "exp(1000)", "9^9^9", "qchisq(2, 1)", "round(1, n)"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_what_has_no_finite_value_is_no_constant(text):
    assert number_of(parse_expression(text)) is None


def test_options_take_constants_and_print_their_values():
    p = gs.parse("Surv(t, d) ~ x | k=log(150), horizon=5*365.25, B=2*500, screen(alpha=0.05/3), seed=2^10")
    assert (p.k, p.horizon, p.B, p.screen.alpha, p.seed) == (math.log(150), 1826.25, 1000, 0.05 / 3, 1024)
    assert gs.parse(str(p)) == p
    assert gs.parse("y ~ x | lasso(lambda=exp(-3))").search.lambda_ == pytest.approx(math.exp(-3))


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("k=log(n)", "write `bic`"),
        ("k=log(nrow(d))", "write `bic`"),
        ("k=log(0.5)", "at least 0"),
        ("B=1000/3", "whole number"),
        ("alpha=3/2", "below 1"),
    ],
)
def test_a_constant_must_suit_its_option(option, said):
    with pytest.raises(gs.GlmstabError, match=said):
        gs.parse(f"y ~ x | {option}")
