"""From records to a selection and a run. The design is built again, and checked against the stored predictions."""

import inspect
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from glmstab.binding.schemes import build_scheme, units_of
from glmstab.binding.simulating import simulating
from glmstab.binding.wiring import BoundProcedure, Extras, design_for, job_for
from glmstab.design import Design
from glmstab.engine import Run
from glmstab.engine.replicates import Replicates, StoredEstimates
from glmstab.errors import GlmstabError
from glmstab.learners import Batch
from glmstab.learners.builtin import Builtin
from glmstab.learners.learner import Estimates, Fits, Fitted, Route
from glmstab.learners.rules import Rules
from glmstab.learners.user import UserLearner, recalled
from glmstab.metrics import user_metric
from glmstab.models.choice import choose_metrics
from glmstab.procedure import Procedure, parse
from glmstab.resample import Bootstrap, GeneratingModel, Given, Scheme
from glmstab.search import Members
from glmstab.seeding import estimators_in
from glmstab.storage.archive import Lost, Pickled, Record
from glmstab.storage.frames import frame_from, index_from
from glmstab.storage.records import fingerprint
from glmstab.summaries.performance import ScoreBatch
from glmstab.summaries.performance.scoring import Scores

_SAME = 1e-6  # relative; far above what another processor or library rounds differently


def selection_from(record: Record) -> tuple[BoundProcedure, Fitted]:
    procedure = parse(record["procedure"])
    procedure = procedure if record["states_B"] else procedure.updated(B=None)
    design = _design(procedure, record["data"])
    standard = {metric.name: metric for metric in choose_metrics(procedure.metrics, design.kind)}
    metrics = tuple(
        standard[name] if loss is None else replace(user_metric(loss.value), name=name)
        for name, loss in compress(record["metrics"], _available(record))
    )
    given = _value(record["learner"])
    learner = Builtin(Rules(procedure, design)) if given is None else UserLearner.restored(given, procedure, design)
    model = BoundProcedure(procedure, design, learner, metrics, procedure.seed or 0)
    return model, _fitted(model, learner, record["fit"])


def run_from(record: Record) -> Run:
    model, original = selection_from(record)
    scheme, replicates = _scheme(model, record["scheme"]), _replicates(record["replicates"], _available(record))
    if record["fingerprint"] and not np.allclose(record["fingerprint"], fingerprint(scheme, len(replicates)), _SAME, 0):
        raise GlmstabError(
            f"NumPy {np.__version__} draws other resamples from the seed than those that were run.",
            fix="Open it with the NumPy that it was saved with.",
        )
    job = job_for(model, scheme, record["n_jobs"], record["progress"])
    score = ScoreBatch(model.design, scheme, model.metrics)
    return Run(model.procedure, job, replicates, original, model.metrics, score, loaded=True)


def _available(record: Record) -> list[bool]:
    """Which of the metrics can still be computed."""
    return [not isinstance(_value(loss), Lost) for _, loss in record["metrics"]]


def _design(procedure: Procedure, record: Record) -> Design:
    step, functions = _value(record["prepare"]), {name: each.value for name, each in record["functions"]}
    extras = Extras(prepare=None if step is None else (step, record["prepare_reads"]), functions=functions)
    frame, index = frame_from(record["frame"]), index_from(record["index"])
    frame = frame.set_axis(index[np.arange(len(frame)) % len(index)])  # imputed copies are stacked
    design = design_for(procedure, frame, extras, ids=tuple(record["ids"]), nested=record.get("nested", False))
    if design.n != len(index) or list(design.terms.labels) != list(record["terms"]):
        raise _read_otherwise()
    return replace(
        design,
        positions=record["positions"],
        outside=record.get("outside", 0),
        dropped=record["dropped"],
        dropped_by=dict(record["dropped_by"]),
        notes=tuple(record["notes"]),
        family_inferred=record["family_inferred"],
    )


def _fitted(model: BoundProcedure, learner: Builtin | UserLearner, record: Record) -> Fitted:
    design, predicted, estimates = model.design, record["predicted"], record["estimates"]
    resample = replace(Bootstrap(units_of(design), model.seed).original(), **record["resample"])
    if isinstance(learner, UserLearner):
        predictor = recalled(design, resample, predicted)
    elif estimates is None or estimates["scoring"].shape[1] != len(design.terms.owner):
        raise _read_otherwise()
    else:
        predictor = Batch(design, resample).predictor(estimates["scoring"], record["auxiliary"])
    fits = Fits(
        np.array([record["failure"]], object),
        record["usable"],
        predictor,
        record["selected"],
        record["screened"],
        estimates and Estimates(**estimates),
        dict(record["events"]),
        record.get("by_term", {}),
    )
    if isinstance(learner, UserLearner):
        made = _value(record["model"])
        return learner.as_recorded(design, resample, fits, None if isinstance(made, Lost) else made)
    route = record["route"] and Route(record["route"]["start"], tuple(record["route"]["moves"]))
    members = Members(**record["members"]) if record.get("members") else None
    fitted = learner.as_recorded(resample, fits, route, members, record["penalised"])
    moved = fitted.fits.events.get("out of range", np.zeros(1, bool)).any()  # a rule of the reading version's
    if (
        record["usable"][0]
        and not moved
        and not np.allclose(fitted.fits.predicted, predicted, _SAME, _SAME * np.abs(predicted).mean())
    ):
        raise _read_otherwise()
    return replace(fitted, **record["figures"])


def _scheme(model: BoundProcedure, record: Record) -> Scheme:
    units = units_of(model.design)
    if given := record["given"]:
        return Given(units, model.seed, tuple(np.split(given["rows"], given["lengths"].cumsum()[:-1])))
    if source := record["generating_model"]:
        simulator = model.design.kind.simulator(source["mean"], source["auxiliary"])
        return simulating(model.procedure.resample, units, model.seed, GeneratingModel(simulator=simulator, **source))
    return build_scheme(model.procedure, model.design, model.seed)


def _replicates(record: Record, metrics: list[bool]) -> Replicates:
    estimates, failure, scores = record["estimates"], record["failure"], record["scores"]
    return Replicates(
        record["numbers"],
        record["probability"],
        np.array(failure["reasons"], object)[failure["codes"]],
        record["usable"],
        record["selected"] and _sparse(record["selected"]),
        record["screened"] and _sparse(record["screened"]),
        estimates and StoredEstimates(**{name: _sparse(each) for name, each in estimates.items()}),
        record["auxiliary"],
        {kind: _sparse(met) for kind, met in record["events"]},
        scores and Scores(**scores | {part: scores[part][:, metrics] for part in ("training", "test")}),
        record["partial"],
        {name: _sparse(values) for name, values in record.get("by_term", {}).items()},
    )


def _sparse(record: Record) -> csr_array:
    return csr_array((record["values"], record["columns"], record["row_ends"]), shape=tuple(record["shape"]))


def _value(own: Pickled | None) -> Any:
    return None if own is None else _with_new_parameters(own.value)


def _with_new_parameters(value: Any) -> Any:
    """An estimator from an older library lacks the parameters added since, and cannot even be cloned without them."""
    for estimator in estimators_in(value):
        for name, parameter in inspect.signature(type(estimator)).parameters.items():
            if parameter.default is not parameter.empty and not hasattr(estimator, name):
                setattr(estimator, name, parameter.default)
        _with_new_parameters(vars(estimator))
    return value


def _read_otherwise() -> GlmstabError:
    return GlmstabError(
        "The stored data no longer give the columns that the model was fitted to.",
        fix="Has a function in `prepare=` or `functions=` changed since, or does it draw random numbers?",
    )
