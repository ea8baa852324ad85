from itertools import product

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from glmstab.design.probes import add_probes
from glmstab.language import parse_expression


@pytest.mark.parametrize("formula", ["y ~ (x + z + t + k + a + b)^6", "y ~ x:z:t:k:a:b + a:b + x + c:a", "y ~ 1"])
def test_margins_are_all_pairs_of_a_term_and_its_part(formula, frames, design_of):
    terms = design_of(formula, frames("simulated")).terms
    pairs = product(enumerate(terms.variables), repeat=2)
    assert terms.margins.tolist() == [[term, part] for (term, whole), (part, some) in pairs if some < whole]


@pytest.mark.parametrize("formula", ["y ~ a * b * x", "y ~ a/b", "y ~ 0 + a * x", "y ~ (a + b + o)^2", "y ~ 0 + x"])
def test_recoding_adds_nothing_where_no_term_depends_on_another(formula, frames, design_of):
    plain, recoded = (design_of(formula, frames("simulated"), hierarchy=each) for each in ("none", "strong"))
    assert not recoded.terms.recodes
    assert recoded.terms.column_labels == plain.terms.column_labels


def cell_effects(design, term):
    columns, effects = design.terms.effects(design.terms.labels.index(term))
    return effects @ np.linalg.lstsq(design.X, design.y)[0][columns]


def test_effects_are_those_of_the_table_of_cell_means(frames, design_of):
    data = frames("simulated")
    design = design_of("y ~ c * o", data)
    means = data.pivot_table("y", index="o", columns="c").to_numpy()
    of_o, of_c = means.mean(axis=1) - means.mean(), means.mean(axis=0) - means.mean()
    np.testing.assert_allclose(cell_effects(design, "o"), of_o)
    np.testing.assert_allclose(cell_effects(design, "c"), of_c)
    np.testing.assert_allclose(cell_effects(design, "c:o"), (means - of_o[:, None] - of_c - means.mean()).ravel())
    np.testing.assert_allclose(cell_effects(design_of("y ~ c/o", data), "c:o"), (means - means.mean(axis=0)).ravel())
    np.testing.assert_allclose(cell_effects(design_of("y ~ c:o", data), "c:o"), (means - means.mean()).ravel())


@pytest.mark.parametrize("formula", ["y ~ c * b * x", "y ~ poly(x, 2) * c + c:b", "y ~ 0 + b + c", "y ~ x:b + x:c"])
def test_effects_do_not_depend_on_the_reference_level(formula, frames, design_of):
    data = frames("simulated")
    first, second = (
        design_of(formula, data.assign(c=pd.Categorical(data.c, c))) for c in (["c1", "c2", "c3"], ["c3", "c1", "c2"])
    )
    for term in first.terms.labels:
        np.testing.assert_allclose(np.sort(cell_effects(first, term)), np.sort(cell_effects(second, term)), atol=1e-10)


@pytest.mark.parametrize(
    ("named", "labels"),
    [("b:a", ["a:b"]), ("a * b", ["a", "b", "a:b"]), ("1", []), (". - a:b - a", ["b", "ns(x, df = 2)"])],
)
def test_term_lists_follow_the_algebra(named, labels, frames, design_of):
    design = design_of("y ~ a * b + ns(x, df=2)", frames("simulated"))
    assert np.array(design.terms.labels)[design.term_mask(parse_expression(named))].tolist() == labels


def test_labels_that_r_would_repeat_are_told_apart(design_of):
    design = design_of("y ~ x + x1", {"y": [1, 2, 4.0], "x": ["0", "1", "1"], "x1": [1, 2, 5]})
    assert design.terms.column_labels == ("(Intercept)", "x1", "x1.1")


def probe_columns(design, seeds):
    counts = np.ones((len(seeds), design.n))
    return design.learn(counts, lambda index, purpose: np.random.default_rng(seeds[index])).X


def test_probes_are_permuted_afresh_and_keep_their_terms_together(frames, design_of):
    real = design_of("y ~ z + x * b", frames("simulated"))
    design = add_probes(real, 2, np.array([False, True, True, True]))
    assert design.terms.labels[4:7] == ("probe1(x)", "probe1(b)", "probe1(x:b)")
    assert design.probe_of.tolist() == [-1] * 4 + [1, 2, 3] * 2
    assert design.terms.margins.tolist() == [[3, 1], [3, 2], [6, 4], [6, 5], [9, 7], [9, 8]]
    X = probe_columns(design, [1, 2])
    np.testing.assert_array_equal(X[1], probe_columns(design, [2])[0])
    np.testing.assert_array_equal(X[0, :, :5], real.X)
    copies = [X[0, :, 5:8], X[0, :, 8:], X[1, :, 5:8], real.X[:, 2:]]
    assert len({copy.tobytes() for copy in copies}) == 4
    assert all(sorted(copy.tolist()) == sorted(copies[-1].tolist()) for copy in copies)


def test_a_probe_of_a_cluster_level_term_is_permuted_by_cluster(design_of):
    cluster = np.repeat(np.arange(12), np.arange(12) % 3 + 2)
    data = {"y": np.sin(np.arange(36)), "size": cluster**2, "x": np.arange(36), "cluster": cluster}
    X = probe_columns(add_probes(design_of("y ~ size + x", data, cluster="cluster"), 1, np.ones(2, bool)), [1])[0]
    by_cluster = pd.Series(X[:, 3]).groupby(cluster)
    assert (by_cluster.nunique() == 1).all()
    assert sorted(by_cluster.first()) == (np.arange(12) ** 2).tolist() != by_cluster.first().tolist()


def test_probes_are_refused_for_a_frequency_table(frames, design_of):
    with pytest.raises(gs.GlmstabError, match="freq"):
        gs.parse("y ~ x | probes=1, freq=k")
