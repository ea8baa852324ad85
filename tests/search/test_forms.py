"""A variable is out, a line or a curve; and separate levels to enter and to stay."""

from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import glmstab as gs


def study(seed, n=150):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.uniform(0.2, 3, (n, 3)), columns=["a", "b", "c"])
    signal = 1.5 * np.log(data.a) + 0.5 * data.b
    return data.assign(y=signal + random.normal(size=n) / 2, flag=1 * (random.logistic(size=n) < 2 * signal - 2))


@pytest.mark.parametrize("curve", ["rcs({}, 4)", "ns({}, 3)", "bs({}, 4)", "poly({}, 3)"])
@pytest.mark.parametrize("seed", range(2))
def test_the_best_of_out_line_and_curve_is_found(curve, seed):
    data, sides = study(seed), [("1", name, curve.format(name)) for name in "abc"]
    best = min(gs.select(f"y ~ {' + '.join(each)} | fixed", data).aic for each in product(*sides))
    largest = " + ".join(term for side in sides for term in side[1:])
    assert gs.select(f"y ~ {largest} | exhaustive", data).aic == approx(best)
    assert gs.select(f"y ~ {largest} | both", data).aic == approx(best)


def test_forms_counts_the_replicates():
    result = gs.bootstrap("y ~ a + rcs(a, 3) + b + rcs(b, 3) + c | B=60, seed=1", study(0))
    forms, chosen = result.forms(), result.selected()
    assert forms.loc["b", "count"].to_dict() == {
        "out": (~chosen.b).sum(),
        "linear": (chosen.b & ~chosen["rcs(b, 3)"]).sum(),
        "rcs(b, 3)": chosen["rcs(b, 3)"].sum(),
    }
    assert forms.frequency["b", "linear"] > 0.3 and forms.frequency["a", "rcs(a, 3)"] > 0.9
    assert forms.groupby("variable").original.sum().eq(1).all() and "b: linear" in str(result)


def columns(powers):
    first, second = (f"a^{power}" if power else "log(a)" for power in powers)
    return f"I({first}) + I({second}{' * log(a)' * (first == second)})"


@pytest.mark.parametrize(
    "model", ["flag ~ b + {} | binomial", "flag ~ b + {} | binomial(link=probit)", "y ~ b + {} | gaussian"]
)
def test_the_best_two_powers_are_those_of_brute_force(model):
    data = study(3)
    pairs = list(combinations_with_replacement([-2, -1, -0.5, 0, 0.5, 1, 2, 3], 2))
    deviances = [gs.select(f"{model.format(columns(pair))}, fixed", data).deviance for pair in pairs]
    found = gs.select(f"{model.format('fp(a)')}, mfp(select=1, alpha=1)", data)
    assert found.powers["a"] == pairs[np.argmin(deviances)] and found.deviance == approx(min(deviances))


def test_a_value_outside_the_domain_takes_the_least_that_was_seen():
    data = study(0, 400)
    model = gs.select("y ~ fp(a) + fp(b)", data)
    assert model.powers == {"a": (0,), "b": (1,)}
    outside, least = model.predict(pd.DataFrame({"a": [-1, data.a.min()], "b": -2}))
    assert outside == approx(least) and least < model.predict({"a": data.a.min(), "b": 0.2}).item()


def test_a_run_keeps_its_powers(tmp_path):
    result = gs.bootstrap("y ~ fp(a) + fp(b, df=2) + c | B=10, seed=1", study(1))
    result.save(tmp_path / "run.zip")
    pd.testing.assert_frame_equal(gs.load(tmp_path / "run.zip").forms(), result.forms())
    lines = sum(result.replicate(i).powers["b"] == (1,) for i in range(10))
    assert result.forms().loc[("b", "linear"), "count"] == lines
    assert result.stability_path([0.001, 0.9])["c"].is_monotonic_increasing
    assert "fractional polynomial procedure" in result.methods()


def p_value(data, terms, term):
    return gs.select(f"y ~ {' + '.join({*terms, term})} | fixed", data).anova("f").p[term]


@pytest.mark.parametrize("seed", range(4))
def test_a_search_ends_when_no_term_may_enter_and_all_may_stay(seed):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.normal(size=(60, 6)) + random.normal(size=(60, 1)), columns=list("abcdef"))
    data["y"] = data.sum(axis=1) / 5 + random.normal(size=60)
    terms = gs.select("y ~ . | enter=0.05, stay=0.3, test=f", data).terms
    assert terms and all(p_value(data, terms, term) <= 0.3 for term in terms)
    assert all(p_value(data, terms, term) > 0.05 for term in set("abcdef") - set(terms))
