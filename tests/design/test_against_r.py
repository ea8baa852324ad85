import numpy as np
import pytest

import glmstab as gs
from tests.design import cases
from tests.oracle.rscript import recorded

FITS, SUBMODELS, TRANSFORMS = recorded("formulas"), recorded("submodels"), recorded("transforms")


def floats(cells):
    return np.array(cells, dtype=float)


@pytest.mark.parametrize("case", cases.FORMULAS)
def test_a_formula_fits_as_in_r(case, frames):
    data, family, formula = cases.FORMULAS[case]
    train, new = cases.split(frames(data))
    r = FITS[case]
    fit = gs.select(f"{formula} | {family}, fixed", train)
    assert list(fit.terms) == [term for term in r["terms"] if term != formula.partition(" ~")[0]]
    assert list(fit.coefficients.index) == r["columns"]
    assert fit.rank == r["rank"]
    assert (fit.deviance, fit.aic) == pytest.approx((r["deviance"], r["aic"]), rel=1e-7)
    np.testing.assert_allclose(fit.coefficients, floats(r["coefficients"]), rtol=1e-5, atol=1e-7)
    if r["predictions"] is not None:
        np.testing.assert_allclose(fit.predict(new), floats(r["predictions"]), rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("formula", cases.RECODED)
def test_each_hierarchical_submodel_has_the_columns_that_r_gives_it(formula, frames, design_of):
    design = design_of(formula, frames("simulated"), hierarchy="strong", nested=False)
    selected = np.array([[flag == "1" for flag in model] for model in SUBMODELS[formula]])
    for columns, expected in zip(design.terms.columns(selected), SUBMODELS[formula].values(), strict=True):
        # R orders the variables of a term by their first mention in the sub-model.
        ours = [sorted(label.split(":")) for label in np.array(design.terms.column_labels)[columns]]
        assert sorted(ours) == sorted(sorted(label.split(":")) for label in expected)


@pytest.mark.parametrize(("data", "transform"), cases.TRANSFORMS)
def test_a_transform_is_learned_as_r_learns_it_from_the_repeated_rows(data, transform, frames, design_of, counts_of):
    frame, (original, *resampled) = frames(data), TRANSFORMS[f"{data}: {transform}"]
    if original is None:
        with pytest.raises(gs.GlmstabError, match=r"cannot be learned|not distinct"):
            design_of(f"y ~ {transform}", frame)
        return
    counts = counts_of(cases.resamples_of(frame), len(frame))
    learned = design_of(f"y ~ {transform}", frame).learn(counts)
    for X, drawn, failure, expected in zip(learned.X, counts > 0, learned.failure, [original, *resampled], strict=True):
        assert not failure
        if expected is None:  # R stops. Here the transform loses columns, or rows at a tied lowest break are a level
            assert np.linalg.matrix_rank(X[drawn]) < X.shape[1] or "include.lowest" in transform
        # R's `bs` gives NaN beyond a boundary that is tied with a knot.
        if expected is not None and None not in expected:
            ours, theirs = cases.fingerprint(len(frame)) @ X[:, 1:], floats(expected)
            np.testing.assert_allclose(ours[: len(theirs)], theirs, rtol=1e-8, atol=1e-8)
            assert not ours[len(theirs) :].any()


def test_levels_are_in_rs_order(design_of):
    design = design_of("y ~ 0 + x", {"y": np.arange(len(cases.LABELS)) / 2, "x": cases.LABELS})
    assert [label[1:] for label in design.terms.column_labels] == recorded("collation")["levels"]
