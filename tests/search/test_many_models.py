"""Rankings, averages and fractional polynomials, against MuMIn, leaps and mfp."""

from itertools import compress

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import glmstab as gs
from glmstab.powers import FORMS
from tests.oracle.record_many_models import CASES
from tests.oracle.rscript import recorded

R = recorded("many_models")


def asking(ask):
    return pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.ask == ask])


def selected(name, more):
    return gs.select(f"{CASES[name].formula} | {CASES[name].options}, {more}", CASES[name].load())


def terms_of(table):
    return [set(label.split(" + ")) - {"1"} for label in table.index]


@asking("ranking")
def test_the_ranking_is_that_of_dredge(name):
    table = selected(name, "backward").ranking()
    assert terms_of(table) == list(map(set, R[name]["terms"]))
    assert approx(np.array(R[name]["figures"]), abs=1e-5) == table[["df", "criterion", "delta", "weight"]].to_numpy().T


@asking("ranking")
def test_the_average_is_that_of_model_avg(name):
    case, theirs = CASES[name], R[name]
    result = gs.bootstrap(
        f"{case.formula} | {case.options}, average(delta=4)", case.load(), resamples=[np.arange(len(case.load()))]
    )
    table, weights = result.selection.table(), result.inclusion().weight
    assert table.estimate.to_dict() == approx(theirs["coefficients"], rel=1e-5)
    assert table.se.to_dict() == approx(theirs["errors"], rel=1e-5)
    assert weights[weights > 0].to_dict() == approx(theirs["weights"]) and set(result.selection.terms) == set(
        theirs["weights"]
    )


@asking("by_size")
def test_the_best_of_each_size_are_those_of_regsubsets(name):
    model, theirs = selected(name, "exhaustive"), R[name]
    table = model.ranking(by="size")[1:]
    assert terms_of(table) == list(map(set, theirs["terms"]))
    assert [*table.deviance, *table.criterion] == approx([*theirs["rss"], *theirs["adjr2"]])
    assert set(model.terms) == set(theirs["terms"][np.argmax(theirs["adjr2"])]) == terms_of(model.ranking(1))[0]


@asking("powers")
def test_the_powers_are_those_of_mfp(name):
    case = CASES[name]
    answered = [each != "error" for each in R[name]]  # it stops at a fit that overflows
    resamples, answers = case.resamples()[answered], list(compress(R[name], answered))
    result = gs.bootstrap(f"{case.formula} | {case.options}", case.load(), resamples=resamples, metrics="none")
    theirs = pd.DataFrame([{key: tuple(own) for key, own in each["powers"].items()} for each in answers])
    forms = result._run.replicates.by_term["form"].toarray().astype(int)
    ours = pd.DataFrame(forms, columns=list(result.selection.powers)).map(FORMS.__getitem__)
    ours = ours.where(result.selected().to_numpy(), ours.map(lambda _: ()))
    assert len(answers) > 80 and (ours == theirs[ours.columns]).all(axis=None)
    assert result.replicate(0).powers == theirs.loc[0].to_dict()
    assert result.replicate(0).deviance == approx(answers[0]["deviance"])
    for variable, column in theirs.items():
        labels = column.map(lambda form: {(): "out", (1,): "linear"}.get(form) or f"fp({', '.join(map(str, form))})")
        counts = result.forms()["count"][variable]
        assert counts[counts > 0].to_dict() == labels.value_counts().to_dict()
