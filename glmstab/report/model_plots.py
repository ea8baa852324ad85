"""Which plots show a selected model, and a run's curves."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from glmstab.design.expr.values import column_names
from glmstab.engine import Run
from glmstab.errors import GlmstabError, did_you_mean
from glmstab.learners.selected import SelectedModel
from glmstab.models import Predictor
from glmstab.procedure import Procedure
from glmstab.report import plots
from glmstab.summaries.model.covariates import Covariates
from glmstab.summaries.model.effects import curves, effects, replicates_curves
from glmstab.summaries.model.nomogram import nomogram
from glmstab.summaries.model.wald import ratio_name

_MOST_PANELS, _USUAL_PANELS = 24, 6


def of_model(
    kind: str, procedure: Procedure, model: SelectedModel, predictor: Predictor, at: Mapping[str, Any] | None
) -> list[plots.Draw]:
    design = model.batch.design
    covariates, axis = Covariates(design, model.selected, at), design.kind.linear_predictor_is
    if not covariates:
        raise GlmstabError("The model has no terms, so it has no effects to draw.")
    limits = "95% limits that ignore the selection" if procedure.selects else "95% limits"
    if kind == "nomogram":
        offsets = {
            name: covariates.typical[name]
            for node in design.recipe.offsets
            for name in column_names(node)
            if name in covariates.typical
        }
        return [plots.nomogram(nomogram(model, predictor, covariates), offsets)]
    if kind == "forest":
        ratio = ratio_name(model)
        return [plots.forest(effects(model, covariates, bool(ratio), 0.95), ratio, axis, limits)]
    if len(covariates) > _MOST_PANELS:
        raise GlmstabError(f"The model has {len(covariates)} columns, too many for a panel each.", fix='Draw "forest".')
    tables = curves(model, covariates, list(covariates), 0.95)
    return plots.effects(tables, covariates, axis, limits)


def of_replicates(run: Run, named: list[Any] | None) -> list[plots.Draw]:
    """For some terms or columns. By default, for the selected model's first columns, and first those with curves."""
    design, model = run.design, run.original.details
    if model is None:
        raise GlmstabError("A learner of your own has no coefficients from which to draw curves.")
    labels, covariates = np.array(design.terms.labels, object), Covariates(design, np.ones_like(model.selected))
    if named is None:
        names = sorted(Covariates(design, model.selected), key=lambda name: not covariates[name].continuous)
    else:
        for name in (name for name in named if name not in covariates and name not in labels):
            fix = did_you_mean(str(name), [*covariates, *labels])
            raise GlmstabError(f"`{name}` is neither a term of the formula nor one of its columns.", fix=fix)
        names = [
            each for name in named for each in ([name] if name in covariates else Covariates(design, labels == name))
        ]
    names = list(dict.fromkeys(names))[: _USUAL_PANELS if named is None else None]
    if not 0 < len(names) <= _MOST_PANELS:
        raise GlmstabError(
            f"There are {len(names)} columns to draw.", fix=f"Name from 1 to {_MOST_PANELS} with `terms=`."
        )
    return plots.curves(replicates_curves(run, covariates, names), covariates, design.kind.linear_predictor_is)
