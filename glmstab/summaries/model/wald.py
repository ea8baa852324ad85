"""Estimates with limits from the covariance of a selected model's coefficients."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from glmstab.arrays import DesignMatrix, Floats, dense, in_parts
from glmstab.errors import GlmstabError
from glmstab.fit import Aliasing
from glmstab.language.syntax import Call
from glmstab.learners.selected import SelectedModel
from glmstab.procedure import Procedure
from glmstab.summaries.arguments import confidence_level

_ESTIMABLE = 1e-6  # what a combination may have along a null vector, beside the size of its parts


def critical_value(df: Floats, level: float) -> Floats:
    """Student's, which for infinite degrees of freedom is the normal's."""
    return special.stdtrit(df, (1 + confidence_level(level)) / 2)


def standard_errors(model: SelectedModel, rows: DesignMatrix, origin: Floats | float = 0) -> tuple[Floats, Floats]:
    """(m,) of the (m, p) combinations `rows - origin`, with their degrees of freedom."""

    def of(part: SelectedModel) -> tuple[Floats, Floats]:
        scoring = part.estimates.scoring[0]
        return rows @ scoring - np.sum(origin * scoring), plain_errors(part, rows, origin) ** 2

    variances, df = model.uncertainty(of)
    return np.sqrt(variances), df


def plain_errors(model: SelectedModel, rows: DesignMatrix, origin: Floats | float) -> Floats:
    """The same for one fit. NaN for a combination that needs a separated or aliased coefficient."""
    estimated, null = model.estimated, _null_vectors(model)
    unknown, covariance = np.isnan(model.covariance.diagonal()), np.nan_to_num(model.covariance)
    errors = np.empty(rows.shape[0])
    for at in in_parts(len(errors), rows.shape[1]):
        some = (dense(rows[at]) - origin) * model.columns
        own = some[:, estimated]
        aliased = (np.abs(some @ null.T) > _ESTIMABLE * (np.abs(some) @ np.abs(null.T))).any(1)
        variances = np.vecdot(own @ covariance, own).clip(0)
        errors[at] = np.where(aliased | own[:, unknown].any(1), np.nan, np.sqrt(variances))
    return errors


def _null_vectors(model: SelectedModel) -> Floats:
    """(d, p) the changes in the raw coefficients that the fitted rows cannot see."""
    if np.array_equal(model.estimated, model.columns):
        return np.zeros((0, len(model.columns)))
    likelihood, wanted = model.batch.likelihood, model.columns[None]
    return likelihood.matrix.in_raw_units(Aliasing(likelihood, wanted).null_vectors(np.zeros(1, np.intp), wanted)[0])


def as_ratios(table: pd.DataFrame, model: SelectedModel, exp: Any) -> pd.DataFrame:
    """With `exp`, the exponentials of the estimates and their limits. A standard error stays that of the logarithm."""
    if not isinstance(exp, bool | np.bool_):
        raise GlmstabError(f"`exp` must be True or False, not {exp!r}.")
    if not exp:
        return table
    if ratio_name(model) is None:
        raise GlmstabError(
            f"Under the {model.batch.design.kind.description}, a coefficient's exponential is no ratio of anything.",
            fix="Leave out `exp`.",
        )
    with np.errstate(over="ignore"):
        return table.assign(**{name: np.exp(table[name]) for name in ("estimate", "lower", "upper")})


def ratio_name(model: SelectedModel) -> str | None:
    design = model.batch.design
    node = design.recipe.response.node
    logged = isinstance(node, Call) and node.function == "log" and len(node.arguments) == 1
    return "ratio of geometric means" if logged and design.kind.least_squares else design.kind.ratio


def caveat(procedure: Procedure, model: SelectedModel, what: str) -> str:
    """What a reader must know of some limits or tests."""
    assert model.final is not None
    instead = "The bootstrap's `coefficients()` shows how far the estimates move when the whole procedure is repeated."
    if model.penalised:
        return f"Penalised and shrunken estimates have no standard errors. {instead}"
    said = []
    if model.batch.robust:
        said.append(f"are from the jackknife over {'rows' if model.batch.design.clusters is None else 'clusters'}")
    if model.combination is not None and len(model.combination.parts) > 1:
        said.append(f"are pooled over {len(model.combination.parts)} imputations")
    if model.averages:
        said.append("include the spread between the averaged models, but not the choice of those. " + instead[:-1])
    elif procedure.selects:
        said.append(f"ignore the selection, so they flatter. {instead[:-1]}")
    return f"{what} {', and '.join(said)}." if said else ""
