"""`whole_path` and `alternate`, against searches that refit every model."""

import pytest

import glmstab as gs
from tests import datasets

DATA = datasets.load("MASS", "UScrime")
TERMS = ["M", "Ed", "Po1", "Po2", "LF", "U1", "U2", "Ineq"]
ROWS = datasets.given_resamples(len(DATA), 8)


def aic_of(data):
    return lambda terms: gs.select(f"y ~ {' + '.join(['1', *sorted(terms)])} | fixed", data).aic


def whole_path(aic, drops):
    path = [frozenset(TERMS if drops else ())]
    while moves := [path[-1] ^ {term} for term in TERMS if (term in path[-1]) == drops]:
        path.append(min(moves, key=aic))
    return min((model for model in path if len(model) <= 5), key=aic)


def alternating(aic):
    model, untried = frozenset(), set(TERMS)
    while (larger := min([model, *(model | {term} for term in untried)], key=aic)) != model:
        untried -= larger
        model = min([larger, *(larger - {term} for term in larger)], key=aic)
    return model


@pytest.mark.parametrize(
    ("options", "search"),
    [
        ("forward, whole_path, max_terms=5", lambda aic: whole_path(aic, False)),
        ("backward, whole_path, max_terms=5", lambda aic: whole_path(aic, True)),
        ("both, start=1, alternate", alternating),
    ],
)
def test_each_replicate_is_the_plain_search(options, search):
    result = gs.bootstrap(f"y ~ {' + '.join(TERMS)} | {options}", DATA, resamples=ROWS)
    for rows, (_, chosen) in zip(ROWS, result.selected().iterrows(), strict=True):
        assert set(chosen.index[chosen]) == search(aic_of(DATA.iloc[rows]))
    assert result.selection.path().AIC.iloc[-1] == pytest.approx(result.selection.aic)
