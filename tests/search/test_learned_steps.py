"""Cross-validation against a plain loop, and that no step of a search sees the rows that a resample left out."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import glmstab as gs
from tests import datasets

SWISS = ["Agriculture", "Examination", "Education", "Catholic"]
PIMA = ["glu", "bp", "bmi", "ped"]
FAMILIES = {
    "gaussian": sm.families.Gaussian(),
    "binomial": sm.families.Binomial(),
    "poisson": sm.families.Poisson(),
    "gamma(link=log)": sm.families.Gamma(sm.families.links.Log()),
}


def cross_validated_deviance(rows, terms, family, fold):
    X, y, w = np.column_stack([np.ones(len(rows)), rows[terms]]), rows.y.to_numpy(), rows.w.to_numpy()
    total = 0
    for held in (fold == one for one in np.unique(fold)):
        fit = sm.GLM(y[~held], X[~held], family, var_weights=w[~held]).fit(tol=1e-10)
        total += family.deviance(y[held], fit.predict(X[held]), w[held])
    return total


def backward(terms, loss):
    """The losses along the way, and the terms that are left."""
    losses = [loss(terms)]
    while terms:
        best, smaller = min((loss(rest), rest) for rest in ([t for t in terms if t != term] for term in terms))
        if best >= losses[-1]:
            break
        terms = smaller
        losses.append(best)
    return losses, terms


def with_response(family):
    if family == "binomial":
        return datasets.pima().assign(y=lambda d: 1 * (d.type == "Yes")), PIMA
    return datasets.swiss().assign(y=lambda d: d.Fertility.round()), SWISS


@pytest.mark.parametrize("family", FAMILIES)
def test_cv_with_a_fold_for_each_cluster_is_a_plain_loop(family):
    data, terms = with_response(family)
    data = data.assign(site=data.index % 6, w=1 + data.index % 4)
    procedure = f"y ~ {' + '.join(terms)} | {family}, cv(folds=6), cluster=site, weights=w, metrics=none, B=3, seed=4"
    result = gs.bootstrap(procedure, data)
    for number, positions in enumerate(result.resamples()):
        rows = data.iloc[positions]
        losses, left = backward(
            terms, lambda some, rows=rows: cross_validated_deviance(rows, some, FAMILIES[family], rows.site.to_numpy())
        )
        assert result.selected().loc[number].to_dict() == {term: term in left for term in terms}
        assert result.replicate(number).path()["CV deviance"].to_numpy() == pytest.approx(losses, rel=1e-5)


def press(rows, terms):
    """Squared errors, with all copies of each row left out in turn."""
    X, y, total = np.column_stack([np.ones(len(rows)), rows[terms]]), rows.Fertility.to_numpy(), 0
    for held in (rows.index == one for one in rows.index.unique()):
        total += ((y[held] - X[held] @ np.linalg.lstsq(X[~held], y[~held])[0]) ** 2).sum()
    return total


@pytest.mark.parametrize("search", ["backward", "exhaustive"])
def test_cv_leaves_out_all_copies_of_a_row_together(search):
    data, resamples = datasets.swiss(), datasets.given_resamples(47, 8)
    result = gs.bootstrap(f"Fertility ~ {' + '.join(SWISS)} | cv(folds=47), {search}", data, resamples=resamples)
    subsets = [[term for at, term in enumerate(SWISS) if bits >> at & 1] for bits in range(16)]
    for number, positions in enumerate(resamples):

        def loss(terms, rows=data.iloc[positions]):
            return press(rows, terms)

        best = min(subsets, key=loss) if search == "exhaustive" else backward(SWISS, loss)[1]
        assert result.selected().loc[number].to_dict() == {term: term in best for term in SWISS}


def shuffled(data, rows):
    changed = data.copy()
    for shift, name in enumerate(data, start=1):
        changed.loc[rows, name] = np.roll(data.loc[rows, name].to_numpy(), shift)
    return changed


def wild(data, rows):
    changed = shuffled(data, rows).astype({"age": float, "lwt": float})
    changed.loc[rows, ["age", "lwt"]] = np.random.RandomState(0).lognormal(9, 2, (len(rows), 2))
    changed.loc[rows, "low"] = 1
    return changed


@pytest.mark.parametrize("change", [shuffled, wild])
@pytest.mark.parametrize(
    "options",
    [
        "screen(alpha=0.2)",
        "screen(top=3), forward",
        "decorrelate(0.15)",
        "cv(folds=5)",
        "screen(top=4), decorrelate(0.3), exhaustive, cv(folds=3)",
        "abe",
        "fastbw",
        "quasibinomial",
        "firth",
    ],
)
def test_rows_left_out_of_a_resample_do_not_reach_it(options, change):
    data = datasets.birthwt()
    left_out = np.arange(0, len(data), 4)
    resamples = np.random.RandomState(2).choice(np.setdiff1d(data.index, left_out), (16, len(data)))
    procedure = f"low ~ age + lwt + race + smoke + ui + I(age * lwt) | {options}, seed=1, metrics=none"
    before, after = (gs.bootstrap(procedure, frame, resamples=resamples) for frame in (data, change(data, left_out)))
    assert after.failures().empty
    assert len(before.models()) > 1
    pd.testing.assert_frame_equal(before.selected(), after.selected())
    for number in (0, 1):
        pd.testing.assert_series_equal(
            before.replicate(number).coefficients, after.replicate(number).coefficients, rtol=1e-6, atol=0
        )
    columns = ["median", "lower", "upper"]
    pd.testing.assert_frame_equal(before.coefficients()[columns], after.coefficients()[columns], rtol=1e-6, atol=0)
