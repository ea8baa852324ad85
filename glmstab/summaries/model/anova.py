"""A test of each term that a selected model could lose, as R's `drop1` gives it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from glmstab.arrays import Floats, Ints
from glmstab.errors import GlmstabError
from glmstab.fit import Neighbours, Solutions
from glmstab.fit.final import FULL_PRECISION
from glmstab.fit.updates import for_wald_tests, wald_statistics
from glmstab.learners.selected import SelectedModel
from glmstab.search import Constraints, Task
from glmstab.summaries.arguments import choice

_NAMES = {"lr": "Likelihood-ratio tests", "f": "F tests", "wald": "Wald tests"}


def anova(model: SelectedModel, test: str | None) -> tuple[pd.DataFrame, str]:
    """The table, and the name of its tests."""
    assert model.final is not None
    if model.final.solved is None:
        raise GlmstabError(
            "Penalised and shrunken estimates have no tests.", fix="Test the terms of the model without the penalty."
        )
    batch, terms, selected = model.batch, model.batch.design.terms, model.selected[None]
    likelihood, test = batch.likelihood, _chosen(model, test)
    task = Task(likelihood, Constraints(terms, "strong", np.zeros(len(terms.labels), bool)), selected)
    with np.errstate(all="ignore"):
        whole = task.aliasing.fit(task.everyone, model.columns[None], FULL_PRECISION)
        near = Neighbours(task.aliasing, terms, whole, selected, task.constraints.droppable(selected))
        parent, term = np.nonzero(near.movable)
        df: Ints
        df, left = (near.parent_rank[:, None] - near.rank)[parent, term], model.final.df[0]
        if test == "wald":
            statistic, df = _wald(model, whole, term)
        else:
            smaller = near.fit(parent, term, FULL_PRECISION).deviance if len(term) else np.zeros(0)
            statistic = _by_deviances(model, smaller, whole.deviance, test).clip(0)
        if test == "lr" or np.isinf(left):
            p = special.chdtrc(df, statistic)
        else:
            # Hotelling's T-squared, for a covariance that comes from so many clusters.
            shrink, left = ((left + 1 - df) / left, left + 1 - df) if batch.robust else (1, left)
            statistic = statistic * shrink / df
            p = special.fdtrc(df, left, statistic)
    figures = {"df": df, "statistic": np.where(df > 0, statistic, np.nan), "p": np.where(df > 0, p, np.nan)}
    name = _NAMES[test] + ", as F ratios," * (test == "wald" and bool(np.isfinite(model.final.df[0])))
    return pd.DataFrame(figures, pd.Index([terms.labels[each] for each in term], name="term", dtype=object)), name


def _chosen(model: SelectedModel, test: str | None) -> str:
    batch, dispersed = model.batch, model.batch.likelihood.estimates_dispersion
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
