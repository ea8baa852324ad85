"""A test of each term that a selected model could lose, as R's `drop1` gives it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from glmstab import powers
from glmstab.arrays import Floats, Ints
from glmstab.errors import GlmstabError
from glmstab.fit import Neighbours, Solutions
from glmstab.fit.final import FULL_PRECISION
from glmstab.fit.separation import undetermined_by_separation
from glmstab.fit.updates import for_wald_tests, wald_statistics
from glmstab.learners.learner import FORM
from glmstab.learners.selected import SelectedModel
from glmstab.search import Constraints, PooledTests, Task
from glmstab.summaries.arguments import choice

_NAMES = {"lr": "Likelihood-ratio tests", "f": "F tests", "wald": "Wald tests"}
_POOLED_NAMES = {
    "lr": "Pooled likelihood-ratio tests (D3), as F ratios,",
    "wald": "Pooled Wald tests (D1), as F ratios,",
}


def anova(model: SelectedModel, test: str | None) -> tuple[pd.DataFrame, str]:
    """The table, and the name of its tests."""
    assert model.final is not None
    if model.averages:
        raise GlmstabError("An average of models has no tests.", fix="See `table()` and `ranking()`.")
    if model.penalised:
        raise GlmstabError(
            "Penalised and shrunken estimates have no tests.", fix="Test the terms of the model without the penalty."
        )
    batch, terms, test = model.batch.imputed, model.batch.design.terms, _chosen(model, test)
    if not terms.labels:
        nothing = pd.Index([], name="term", dtype=object)
        return pd.DataFrame(index=nothing, columns=["df", "statistic", "p"], dtype=float), _NAMES[test]
    selected, columns = (np.tile(each, (batch.datasets.count, 1)) for each in (model.selected, model.columns))
    constraints = Constraints(terms, "strong", np.zeros(len(terms.labels), bool))
    task = Task(batch.likelihood, constraints, selected, datasets=batch.datasets, offered=columns)
    with np.errstate(all="ignore"):
        whole = task.aliasing.fit(task.everyone, columns, FULL_PRECISION)
        near = Neighbours(task.aliasing, terms, whole, selected, constraints.droppable(selected))
        parent, term = batch.datasets.nonzero(near.movable)
        labels = pd.Index([terms.labels[each] for each in term[parent == 0]], name="term", dtype=object)
        if batch.datasets.count > 1:
            tests = PooledTests(task, 1, 1, test, batch.jackknife(task.everyone))
            return _pooled(tests, near, parent, term).set_axis(labels), _POOLED_NAMES[test]
        df: Ints
        df, left = (near.parent_rank[:, None] - near.rank)[parent, term], model.final.df[0]
        if test == "wald":
            statistic, df = _wald(model, whole, term)
        else:
            smaller = near.fit(parent, term, FULL_PRECISION).deviance if len(term) else np.zeros(0)
            statistic = _by_deviances(model, smaller, whole.deviance, test).clip(0)
        df = df + _powers_chosen(model)[term]
        if test == "lr" or np.isinf(left):
            p = special.chdtrc(df, statistic)
        else:
            # Hotelling's T-squared, for a covariance that comes from so many clusters.
            shrink, left = ((left + 1 - df) / left, left + 1 - df) if batch.robust else (1, left)
            statistic = statistic * shrink / df
            p = special.fdtrc(df, left, statistic)
    figures = {"df": df, "statistic": np.where(df > 0, statistic, np.nan), "p": np.where(df > 0, p, np.nan)}
    name = _NAMES[test] + ", as F ratios," * (test == "wald" and bool(np.isfinite(model.final.df[0])))
    return pd.DataFrame(figures, labels), name


def _pooled(tests: PooledTests, near: Neighbours, parent: Ints, term: Ints) -> pd.DataFrame:
    if not len(term):
        return pd.DataFrame(columns=["df", "df2", "statistic", "p"], dtype=float)
    if tests.test == "wald":
        found = tests.by_wald(near.parents, parent, term)
    else:
        found = tests.by_ratio(near.parents[parent], near.fit(parent, term, FULL_PRECISION))
    separated = tests.task.terms_with(undetermined_by_separation(tests.task.likelihood, near.parents)).sum(0) > 0
    known = np.where((found.df > 0) & ~(separated[term[parent == 0]] & (tests.test == "wald")), 1, np.nan)
    figures = {"df2": found.denominator, "statistic": found.statistic, "p": np.exp(found.log_p)}
    return pd.DataFrame({"df": found.df} | {name: values * known for name, values in figures.items()})


def _powers_chosen(model: SelectedModel) -> Ints:
    """(T,) each counts as a degree of freedom."""
    forms = model.fits.by_term.get(FORM, np.full((1, len(model.selected)), powers.LINEAR))[0].astype(np.intp)
    return np.where(forms == powers.LINEAR, 0, powers.DEGREES[forms])


def _chosen(model: SelectedModel, test: str | None) -> str:
    batch, dispersed = model.batch, model.batch.likelihood.estimates_dispersion
    if model.combination is not None:
        test = choice("test", test or "wald", tuple(_POOLED_NAMES))
    if test is None:
        return "wald" if batch.robust or batch.firth else "f" if dispersed else "lr"
    if choice("test", test, tuple(_NAMES)) != "wald" and (batch.robust or batch.firth):
        why = "its errors are the jackknife's" if batch.robust else "its likelihood is penalised"
        raise GlmstabError(f"This model's deviances cannot be compared, as {why}.", fix='Use test="wald".')
    if test == "f":
        batch.design.kind.require("F test", "", None)
    return test


def _by_deviances(model: SelectedModel, smaller: Floats, whole: Floats, test: str) -> Floats:
    assert model.final is not None
    likelihood, first = model.batch.likelihood, np.zeros(1, np.intp)
    if test == "f":
        return (smaller / whole - 1) * model.final.df[0]
    if likelihood.tests_by_log_l:
        return likelihood.minus_two_log_l(first, smaller) - likelihood.minus_two_log_l(first, whole)
    return (smaller - whole) / (model.dispersion if likelihood.estimates_dispersion and model.dispersion else 1)


def _wald(model: SelectedModel, whole: Solutions, term: Ints) -> tuple[Floats, Ints]:
    """NaN for a term with a coefficient that has no standard error."""
    assert model.final is not None and model.final.solved is not None
    likelihood, terms, (columns, beta, covariance) = (
        model.batch.likelihood,
        model.batch.design.terms,
        model.final.solved,
    )
    at_estimates = replace(whole, columns=columns, beta=beta, step=np.zeros_like(beta))
    tested = for_wald_tests(likelihood, at_estimates, covariance)
    statistic, df = wald_statistics(likelihood.matrix, terms, tested, np.zeros_like(term), term)
    lacking = terms.totals(np.isnan(model.final.variances) & model.estimated)[0, term] > 0
    return np.where(lacking, np.nan, statistic), df
