"""The batched searches skip most fits, and must still select what refitting every candidate selects."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import glmstab as gs
from tests.search.naive import FAMILIES, Naive, random_data

TERMS = ["x", "z", "u", "f", "g", "x:g", "f:g"]

procedures = st.fixed_dictionaries(
    {
        "family": st.sampled_from(list(FAMILIES)),
        "k": st.sampled_from([1, 2, 4]),
        "hierarchy": st.sampled_from(["strong", "weak", "none"]),
        "keep": st.sampled_from([(), (), ("u",), ("g",)]),
        "weighted": st.booleans(),
    }
)
seeds, sizes = st.integers(0, 10**6), st.sampled_from([60, 150, 700])


def selections(seed, n, search, replicates, family, k, hierarchy, keep, weighted):
    """For each resample, glmstab's terms and a naive selector on the same rows."""
    data = random_data(seed, family, n)
    rows = np.random.default_rng(seed).integers(n, size=(replicates, n))
    text = f"y ~ {' + '.join(TERMS)}{' + offset(o)' * weighted} | {family}, {search}{', weights=w' * weighted}"
    result = gs.bootstrap(
        text, data, resamples=rows, k=k, hierarchy=hierarchy, keep=list(keep) or None, metrics="none", ties="first"
    )
    assert result.failures().empty
    for drawn, (_, chosen) in zip(rows, result.selected().iterrows(), strict=True):
        yield set(chosen.index[chosen]), Naive(data.iloc[drawn], TERMS, family, k, hierarchy, keep, weighted)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(seeds, sizes, st.sampled_from(["backward", "forward", "both"]), procedures)
def test_stepwise_search(seed, n, direction, procedure):
    for ours, naive in selections(seed, n, direction, 3, **procedure):
        assert ours == naive.stepwise(direction)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(seeds, sizes, st.sampled_from([2, 4, 7]), procedures)
def test_exhaustive_search(seed, n, max_terms, procedure):
    for ours, naive in selections(seed, n, f"exhaustive, max_terms={max_terms}", 2, **procedure):
        assert ours == naive.exhaustive(max_terms)
