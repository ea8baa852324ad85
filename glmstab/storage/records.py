"""What is stored of a selection and of a run: their inputs and their outcomes, and nothing that these decide."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from glmstab.design import Design
from glmstab.design.expr.values import column_names
from glmstab.design.imputation.plan import Elsewhere
from glmstab.engine import Run
from glmstab.engine.replicates import Replicates
from glmstab.learners.learner import Fitted
from glmstab.metrics import Metric
from glmstab.procedure import Procedure
from glmstab.resample import Given, Scheme
from glmstab.storage.archive import Pickled, Record
from glmstab.storage.frames import frame_record, index_record

GENERATING_MODEL = ("name", "y", "mean", "weights", "rank", "auxiliary")
ESTIMATES = ("coefficients", "p_values", "scoring")
SCORES = ("training", "test", "tested_weight", "means")


def selection_record(procedure: Procedure, design: Design, fitted: Fitted, metrics: tuple[Metric, ...]) -> Record:
    learner = None if fitted.users is None else fitted.users.learner
    return {
        "procedure": str(procedure),
        "states_B": procedure.states("B"),
        "data": data_record(procedure, design, design.ids, design.preparation and design.preparation.inputs, learner),
        "metrics": [[metric.name, own(metric.loss, "`loss=`")] for metric in metrics],
        "learner": own(learner, "`learner=`"),
        "fit": fit_record(fitted),
    }


def run_record(run: Run) -> Record:
    return selection_record(run.procedure, run.design, run.original, run.metrics) | {
        "scheme": scheme_record(run.scheme.rows if isinstance(run.scheme, Given) else None, run.scheme),
        "fingerprint": fingerprint(run.scheme, len(run.replicates)),
        "replicates": replicates_record(run.replicates),
        "n_jobs": run.job.n_jobs,
        "progress": run.job.progress,
    }


def data_record(procedure: Procedure, design: Design, ids: Any, inputs: Any, learner: Any) -> Record:
    """Only the columns in use are stored. A learner that is a function may use any."""
    frame, whole = design.frame, learner is not None and not hasattr(learner, "fit")
    if not whole:
        used = {*design.recipe.schema, *procedure.columns, *(inputs or ())}
        named = {*column_names(procedure.formula.response), *column_names(procedure.formula.right)}
        frame = frame.loc[:, frame.columns.isin(used.difference(ids) | named)]
        # `. - name` needs only that there is such a column.
        frame = frame.assign(**{name: np.nan for name in named - used if name in frame})
    if isinstance(imputation := getattr(design.recipe, "imputation", None), Elsewhere):
        frame = imputation.given.restacked(frame.columns)
    functions = design.recipe.functions.items()
    return {
        "frame": frame_record(frame, keep_objects=whole),
        "index": index_record(design.index),
        "positions": design.positions,
        "outside": getattr(design, "outside", 0),
        "dropped": design.dropped,
        "dropped_by": list(design.dropped_by.items()),
        "notes": design.notes,
        "family_inferred": design.family_inferred,
        "ids": ids,
        "terms": design.terms.labels,
        "nested": bool(getattr(design.terms, "lines", ())),  # version 0.1.0 made no line part of a spline
        "functions": [[name, own(function, f"The function `{name}`", essential=True)] for name, function in functions],
        "prepare": design.preparation and own(design.preparation.step, "`prepare=`", essential=True),
        "prepare_reads": inputs,
    }


def fit_record(fitted: Fitted) -> Record:
    fits, resample, route = fitted.fits, fitted.resample, fitted.route
    return {
        "resample": {name: getattr(resample, name) for name in ("numbers", "counts", "responses", "units", "replaced")},
        "failure": str(fits.failure[0]),
        "usable": fits.usable,
        "predicted": fits.predicted,
        "selected": fits.selected,
        "screened": fits.screened,
        "estimates": fits.estimates and {name: getattr(fits.estimates, name) for name in ESTIMATES},
        "auxiliary": fits.auxiliary,
        "events": list(fits.events.items()),
        "by_term": fits.by_term,
        "members": fitted.members and fitted.members._asdict(),
        "penalised": fitted.penalised,
        "route": route and {"start": route.start, "moves": route.moves},
        "figures": {name: getattr(fitted, name) for name in ("deviance", "rank", "aic", "penalty", "shrinkage")},
        "model": own(fitted.users and fitted.users.model, "The learner's fitted model"),
    }


def scheme_record(given: Any, scheme: Any) -> Record:
    """Drawn resamples follow from the seed. Simulated responses also need the model that they come from."""
    source = getattr(scheme, "source", None)
    return {
        "given": given and {"rows": np.concatenate(given), "lengths": np.array([*map(len, given)])},
        "generating_model": source and {name: getattr(source, name) for name in GENERATING_MODEL},
    }


def fingerprint(scheme: Scheme, count: int) -> list[float]:
    """Numbers that change if the first or the last resample does."""
    drawn = scheme.draw(sorted({0, count - 1}))
    values = drawn.counts if drawn.responses is None else drawn.responses
    return (np.abs(values) @ np.sqrt(np.arange(1, values.shape[1] + 1))).tolist()


def replicates_record(replicates: Replicates) -> Record:
    codes, reasons = pd.factorize(replicates.failure)
    estimates, scores = replicates.estimates, replicates.scores
    return {
        "numbers": replicates.numbers,
        "probability": replicates.probability,
        "failure": {"codes": codes, "reasons": reasons.tolist()},
        "usable": replicates.usable,
        "selected": _sparse(replicates.sparse_selected),
        "screened": _sparse(replicates.sparse_screened),
        "estimates": estimates and {name: _sparse(getattr(estimates, name)) for name in ESTIMATES},
        "auxiliary": replicates.auxiliary,
        "events": [[kind, _sparse(met)] for kind, met in replicates.events.items()],
        "scores": scores and {name: getattr(scores, name) for name in SCORES},
        "partial": replicates.partial,
        "by_term": {name: _sparse(values) for name, values in replicates.by_term.items()},
    }


def own(value: Any, name: str, essential: bool = False) -> Pickled | None:
    return None if value is None else Pickled(value, name, essential)


def _sparse(matrix: csr_array | None) -> Record | None:
    if matrix is None:
        return None
    return {"values": matrix.data, "columns": matrix.indices, "row_ends": matrix.indptr, "shape": matrix.shape}
