"""The table of a selected model's coefficients."""

import numpy as np
import pandas as pd

from glmstab.errors import GlmstabError
from glmstab.learners.selected import SelectedModel
from glmstab.summaries.arguments import choice, confidence_level
from glmstab.summaries.model.profile import profile_limits
from glmstab.summaries.model.wald import as_ratios, critical_value


def coefficient_table(model: SelectedModel, exp: bool, level: float, interval: str) -> pd.DataFrame:
    assert model.final is not None
    estimates, columns = model.estimates.coefficients[0], model.columns
    variances, df = model.uncertainty(SelectedModel.own_estimates)
    errors = np.where(np.isnan(estimates), np.nan, np.sqrt(variances))
    if choice("interval", interval, ("wald", "profile")) == "wald":
        lower, upper = estimates + np.array([[-1], [1]]) * critical_value(df, level) * errors
    else:
        _check_profile(model)
        lower, upper = np.where(np.isnan(estimates), np.nan, profile_limits(model, confidence_level(level)))
    with np.errstate(all="ignore"):
        figures = estimates, errors, estimates / errors, model.estimates.p_values[0], lower, upper
    labels = pd.Index(np.array(model.batch.design.terms.column_labels, object)[columns], name="coefficient")
    names = ["estimate", "se", "statistic", "p", "lower", "upper"]
    return as_ratios(pd.DataFrame(np.transpose(figures)[columns], labels, names), model, exp)


def _check_profile(model: SelectedModel) -> None:
    assert model.final is not None
    if model.final.solved is None:
        which = "Penalised and shrunken" if model.penalised else "Pooled and averaged"
        raise GlmstabError(f"{which} estimates maximise no likelihood, so there is none to profile.")
    if model.batch.robust:
        raise GlmstabError(
            "Profile limits trust the likelihood, which this model's jackknife does not.",
            fix='Use interval="wald", whose limits are the jackknife\'s.',
        )
