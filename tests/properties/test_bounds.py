"""The tables of one run agree with each other, and every frequency lies where a frequency can."""

import numpy as np
import pytest

from tests.properties.studies import BY_COLUMN, PROCEDURES, name, run, study

SLACK = 1e-12
FAILING = [("rare", f"backward, failures={rule}") for rule in ("count", "drop", "null", "full")]


@pytest.fixture(scope="module", params=PROCEDURES + BY_COLUMN + FAILING + [("normal", "B=exact")], ids=name)
def result(request):
    response, options = request.param
    if response == "rare":
        result = run(request.param, study(7, n=30).assign(rare=np.arange(30) < 2), "a + b + g + a:g", B=40)
        assert len(result.failures())
        return result
    if options == "B=exact":
        return run((response, "cluster=site"), study(7).assign(site=np.arange(160) // 40), B="exact")
    return run(request.param, study(7), B=16)


def test_joint_frequencies_lie_within_frechets_bounds(result):
    alone, both = result.inclusion().frequency.to_numpy(), result.coselection().to_numpy()
    assert ((alone >= 0) & (alone <= 1)).all()
    np.testing.assert_allclose(both.diagonal(), alone)
    np.testing.assert_allclose(both, both.T)
    assert (both <= np.minimum.outer(alone, alone) + SLACK).all()
    assert (both >= np.add.outer(alone, alone) - 1 - SLACK).all()


def test_models_and_sizes_add_up_to_inclusion(result):
    inclusion, models, sizes = result.inclusion(), result.models(), result.sizes()
    failed = models.frequency.get("<failed>", 0)
    assert models.frequency.sum() == pytest.approx(1) and models.frequency.round(12).is_monotonic_decreasing
    assert sizes.frequency.sum() == pytest.approx(1 - failed)
    assert sizes.frequency @ sizes.index == pytest.approx(inclusion.frequency.sum())
    np.testing.assert_allclose(inclusion.upper, inclusion.frequency + failed)
    for term, frequency in inclusion.frequency.items():
        assert models.frequency[[term in model.split(" + ") for model in models.index]].sum() == pytest.approx(
            frequency
        )


def test_groups_and_pairs_agree(result):
    group, pair = result.groups({"both": ["a", "b"]}).loc["both"], result.pairs().loc[("a", "b")]
    assert (group["any"], group["all"]) == pytest.approx((pair.either, pair.frequency))
    assert not (result.stability().value > 1 + SLACK).any()


def test_every_replicate_obeys_the_constraints(result):
    selected, procedure = result.selected(), result.procedure
    parts = {"strong": selected.a & selected.g, "weak": selected.a | selected.g, "none": True}[procedure.hierarchy]
    assert (parts | ~selected["a:g"]).all()
    assert selected.sum(axis=1).max() <= (procedure.max_terms or selected.shape[1])
    assert procedure.keep is None or selected[procedure.keep.name].all()


def test_coefficients_are_ordered_and_their_shares_bounded(result):
    table = result.coefficients().dropna(subset="median")
    assert ((table.lower <= table["median"]) & (table["median"] <= table.upper)).all()
    shares = table[["positive", "significant", "frequency"]].fillna(0)
    assert ((shares >= 0) & (shares <= 1 + SLACK)).all(axis=None)
